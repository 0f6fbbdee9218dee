package fleet

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/cputime"
	"github.com/fusionsim/fusionsim/test/bench"
	"github.com/fusionsim/fusionsim/test/harness"
)

var (
	compact = flag.Int("compact", 100_000, "the size of the large compact fleet; the small one is a tenth of it")
	crashes = flag.Int("crashes", 6, "how many times an active of the large one is killed")
)

func BenchmarkCompactFleet(b *testing.B) {
	report := bench.Scorecard{Echo: true}
	var small time.Duration
	b.Run("small", func(b *testing.B) { small = start(b, &report).launchCompact(*compact / 10) })
	b.Run("large", func(b *testing.B) {
		r := start(b, &report)
		ratio := r.launchCompact(*compact).Seconds() / small.Seconds()
		report.Judge("Growth of that time for 10 times the devices", "12× at most", ratio <= 12, "%.1f×", ratio)

		time.Sleep(aftermath) // for the first snapshots, and the rows of device_sessions
		readings, began, cpu := r.readings(), time.Now(), cputime.Read()
		time.Sleep(aftermath)
		cpu, due := cputime.Read().Since(cpu), float64(*compact)/60
		rate := (r.readings() - readings) / time.Since(began).Seconds()
		report.Judge("Readings stored", fmt.Sprintf("%.0f/s, within 5%%", due), rate >= 0.95*due, "%.0f/s, with the machine %.0f%% busy", rate, 100*cpu.MachineBusy/cpu.MachineTotal)
		bench.SaveProfiles(r.Bed, "compact-heap", 0)
		r.crashCompact()
	})
	report.Print(b, "Three terminals and a cloud of two pods each. A heartbeat every 2 s and a reading a minute.")
}

func (r *run) launchCompact(size int) time.Duration {
	began := time.Now()
	r.Apply(fmt.Sprintf(`{apiVersion: fusionsim.dev/v1alpha1, kind: DeviceFleet, metadata: {name: meters},
  spec: {mode: Compact, replicas: %d, terminalNames: [fusion1, fusion2, fusion3], template: {spec: {telemetry: {interval: 1m}}}}}`, size))
	r.poll(100*time.Millisecond, func() bool {
		return int(harness.Read[v1alpha1.DeviceFleet](r.Namespace, "meters").Status.Online) == size
	})
	took := time.Since(began)
	r.report.Judge(fmt.Sprintf("%d compact devices: all online", size), "60 s", took <= time.Minute, "%.1f s", took.Seconds())
	r.report.Note(fmt.Sprintf("%d compact devices: the largest pod's peak memory by then", size), "%.0f MiB", bench.PeakMemory(r.Bed, r.Name, harness.OfLedger))
	return took
}

// crashCompact kills the terminals' actives in turn, under a client's writes.
func (r *run) crashCompact() {
	var gaps bench.Sample
	peak := bench.PeakMemory(r.Bed, r.Name, harness.OfLedger) // a killed pod takes its figure with it
	for trial := range *crashes {
		var result struct{ GapSeconds float64 }
		out, err := r.Cluster.Run(r.T.Context(), "", "kubectl", "fusionsim", "drill", fmt.Sprint("fusion", trial%3+1), "--fault=crash", "--output=json", "--namespace="+r.Name)
		harness.Check(r.T, cmp.Or(err, json.Unmarshal([]byte(out), &result)))
		gaps = append(gaps, time.Duration(result.GapSeconds*float64(time.Second)))
		r.AwaitReady()
		peak = max(peak, bench.PeakMemory(r.Bed, r.Name, harness.OfLedger))
	}
	time.Sleep(aftermath)
	r.report.Judge(fmt.Sprintf("The gap in writes at a crash: p95 of %d", *crashes), "250 ms", gaps.Percentile(95) <= 250*time.Millisecond, "%s; p50 %s", bench.Show(gaps.Percentile(95)), bench.Show(gaps.Percentile(50)))
	lapses := r.lapsesIn("meters")
	r.report.Judge("Wrongly offline, the crashes included", "none", lapses == 0, "%d", lapses)
	r.report.Judge("The largest pod's peak memory", "under 300 MiB", peak < 300, "%.0f MiB", peak)
	r.report.Note("The operator's peak memory", "%.0f MiB", bench.PeakMemory(r.Bed, harness.OperatorNamespace, ofOperator))
	r.report.Note("A pod's start, from its process to ready", "%s", bench.Show(bench.ReplaceStandby(r.Bed, "fusion1")))
}

// lapsesIn counts the Offline entries of a fleet's devices. Those of the drills do lapse.
func (r *run) lapsesIn(fleet string) (n int) {
	harness.Check(r.T, r.db.QueryRowContext(r.T.Context(), `SELECT COUNT(*) FROM entries WHERE kind = ?
		AND NOT EXISTS (SELECT 1 FROM (SELECT guid FROM sessions WHERE device_name NOT LIKE ? LIMIT 1000) AS others WHERE LOCATE(guid, body) > 0)`, journal.Offline, fleet+"-%").Scan(&n))
	return n
}
