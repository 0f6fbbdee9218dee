package bench

import (
	"crypto/ed25519"
	"database/sql"
	"flag"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/infra/cputime"
	"github.com/fusionsim/fusionsim/test/harness"
)

var (
	readings   = flag.Int("readings", 10_000_000, "how far the ledger grows; it is first measured at a tenth of that")
	steadyRate = flag.Int("rate", 15_000, "the readings a second that are offered as it grows; give more than the machine can confirm")
)

const (
	perDevice = 10 // readings a second
	window    = 15 * time.Second
)

// growing is the demo's topology, with a fleet that can send at any rate.
type growing struct {
	*harness.Bed
	card *Scorecard
	db   *sql.DB
}

func BenchmarkLedger(b *testing.B) {
	card := &Scorecard{Echo: true}
	b.Cleanup(func() {
		card.Print(b, "Three terminals and a cloud of two pods each, with MySQL flushing each commit.")
	})
	g := growing{Bed: startSandbox(b).Bed(b), card: card}
	g.db = OpenDatabase(g.Bed)
	// The index of transaction IDs takes its inserts at random places. It must fit in memory, and its pages must not be written after each.
	_, err := g.Cluster.Sandbox.MySQL.Admin.ExecContext(b.Context(), "SET GLOBAL innodb_buffer_pool_size = 2 << 30, GLOBAL innodb_redo_log_capacity = 4 << 30")
	harness.Check(b, err)
	var flushes int
	if g.query("SELECT @@innodb_flush_log_at_trx_commit", &flushes); flushes != 1 {
		b.Fatal("MySQL doesn't flush each commit")
	}

	g.simulate()
	g.confirmationTime()
	small, large := g.measureAt(*readings/10), g.measureAt(*readings)
	card.Judge("Throughput, large beside small", "within 10%", large.rate >= 0.9*small.rate, "%.2f×", large.rate/small.rate)
	card.Note("The same, each as a share of the signature cap at its time", "%.2f×", large.rate/large.limit/(small.rate/small.limit))
	g.disk()
}

func (g growing) query(statement string, into ...any) {
	harness.Check(g.T, g.db.QueryRowContext(g.T.Context(), statement).Scan(into...))
}

// signatureCap is how many readings all cores could sign once and check twice in a second, with crypto/ed25519. It shows how fast the machine is just now.
func signatureCap() float64 {
	const period = 2 * time.Second
	key, message := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), make([]byte, 200)
	public := key.Public().(ed25519.PublicKey)
	var count atomic.Int64
	var cores sync.WaitGroup
	for range runtime.NumCPU() {
		cores.Go(func() {
			for end := time.Now().Add(period); time.Now().Before(end); count.Add(1) {
				signature := ed25519.Sign(key, message)
				ed25519.Verify(public, message, signature) // at the terminal
				ed25519.Verify(public, message, signature) // at the cloud
			}
		})
	}
	cores.Wait()
	return float64(count.Load()) / period.Seconds()
}

func (g growing) simulate() {
	for _, rule := range []string{"Uniform", "Weighted"} {
		began := time.Now()
		g.Kubectl("fusionsim", "simulate", "--rate=500", "--delay=100ms", "--transactions=1000000", "--selection="+rule)
		took := time.Since(began)
		g.card.Judge("`simulate`, a million transactions, "+rule, "10 s", took <= 10*time.Second, "%s", Show(took))
	}
}

func (g growing) suspend(on bool) {
	g.Kubectl("patch", "ledger", harness.Ledger, "--type=merge", fmt.Sprintf("--patch=spec: {suspend: %t}", on))
}

// send sets the readings a second, and returns once they flow.
func (g growing) send(rate int) {
	g.Apply(fmt.Sprintf(`{apiVersion: fusionsim.dev/v1alpha1, kind: DeviceFleet, metadata: {name: meters},
		spec: {mode: Compact, replicas: %d, terminalNames: [fusion1, fusion2, fusion3], template: {spec: {telemetry: {interval: %s}}}}}`, rate/perDevice, time.Second/perDevice))
	harness.Await(g.Namespace, "meters", "to be online", func(f *v1alpha1.DeviceFleet) bool { return int(f.Status.Online) == rate/perDevice })
	g.suspend(false)
	time.Sleep(3 * time.Second)
}

// confirmed counts what the terminal that is furthest behind has heard to be confirmed.
func (g growing) confirmed(api *harness.API) int {
	var fusions []struct {
		Summary struct{ Counts map[string]int }
	}
	api.Get("/api/fusions", &fusions, "Cache-Control", "no-cache")
	least := 1 << 62
	for _, f := range fusions {
		least = min(least, f.Summary.Counts["soft_deleted"]+f.Summary.Counts["hard_deleted"])
	}
	return least
}

type speed struct{ rate, cpu, limit float64 }

func (g growing) throughput() speed {
	api := g.Service()
	first, began, cpu := g.confirmed(api), time.Now(), cputime.Read()
	time.Sleep(window)
	count := float64(g.confirmed(api) - first)
	return speed{rate: count / time.Since(began).Seconds(), cpu: cputime.Read().Since(cpu).MachineBusy / count}
}

func (g growing) confirmationTime() {
	g.send(1000)
	from := time.Now()
	time.Sleep(window + 2*time.Second)
	g.suspend(true)
	times := ConfirmationTimes(g.T, g.db, from, window)
	g.card.Judge("At 1,000/s, from acceptance to confirmation", "p99 under 250 ms", times.Percentile(99) < 250*time.Millisecond,
		"p50 %s, p99 %s", Show(times.Percentile(50)), Show(times.Percentile(99)))
}

func (g growing) measureAt(size int) speed {
	g.send(*steadyRate)
	for api, patience := g.Service(), time.Now().Add(time.Duration(size)*time.Millisecond); g.confirmed(api) < size; time.Sleep(time.Second) {
		if time.Now().After(patience) {
			g.T.Fatal("the ledger grows by less than 1,000 readings a second")
		}
	}
	at, p := fmt.Sprintf("At %d readings: ", size), g.throughput()
	g.card.Note(at+"the machine's CPU time per reading", "%.0f µs", 1e6*p.cpu)
	peak := PeakMemory(g.Bed, g.Name, harness.OfLedger)
	g.card.Judge(at+"largest pod's peak memory", "under 150 MiB", peak < 150, "%.0f MiB", peak)
	g.suspend(true)
	took := ReplaceStandby(g.Bed, "fusion1") // Its snapshot is as old as the load has left it.
	g.AwaitReady()
	p.limit = signatureCap()
	g.card.Note(at+fmt.Sprintf("confirmed, of %d/s offered", *steadyRate), "%.0f/s, %.0f%% of the signature cap", p.rate, 100*p.rate/p.limit)
	g.card.Judge(at+"a pod's start, from its process to ready", "under 2 s", took < 2*time.Second, "%s", Show(took))
	return p
}

func (g growing) disk() {
	var count, bodies float64
	g.query("SELECT SUM(position) FROM (SELECT MAX(position) AS position FROM entries WHERE origin_id IN (SELECT id FROM origins WHERE name <> 'cloud') GROUP BY origin_id) AS ends", &count)
	g.query("SELECT AVG(LENGTH(body)) FROM (SELECT body FROM entries WHERE kind = 2 ORDER BY origin_id DESC, position DESC LIMIT 10000) AS latest", &bodies)
	admin := g.Cluster.Sandbox.MySQL.Admin
	_, err := g.db.ExecContext(g.T.Context(), "ANALYZE TABLE entries")
	harness.Check(g.T, err)
	var total float64
	var parts string
	harness.Check(g.T, admin.QueryRowContext(g.T.Context(), `SELECT SUM(stat_value) * @@innodb_page_size, GROUP_CONCAT(index_name, ' ', ROUND(stat_value * @@innodb_page_size / ?) SEPARATOR ', ')
		FROM mysql.innodb_index_stats WHERE database_name = ? AND table_name = 'entries' AND stat_name = 'size'`, count, g.Database.Name).Scan(&total, &parts))
	g.card.Judge("Bytes on disk per reading, with its indexes and its share of a confirmation", "750", total/count <= 750, "%.0f: %s; the entry itself has %.0f", total/count, parts, bodies)
}
