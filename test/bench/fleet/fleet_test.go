// Package fleet measures what a large DeviceFleet costs, in a sandbox, and prints
// the figures beside their targets. Run it with `make bench-fleet`.
package fleet

import (
	"flag"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/bench"
	"github.com/fusionsim/fusionsim/test/harness"
)

var devices = flag.Int("devices", 10000, "the size of the large fleet; the small one is a tenth of it")

const (
	readingInterval = 10 * time.Second
	ttl             = 5 * time.Second // a Device's default, with a heartbeat every 2 s
	leased          = 200
	// steady is how long an undisturbed fleet is watched. Every device sends two readings in it.
	steady = 2 * readingInterval
	// aftermath is long enough for a device that nobody hears to lapse, and for its status to say so.
	aftermath = 2 * ttl
)

// cost is what it takes to bring a fleet Online and keep it there. Memory is the peak, in MiB.
type cost struct{ seconds, operator, pods float64 }

// Each size has a sandbox of its own, so that neither inherits the other's memory or data.
func BenchmarkFleet(b *testing.B) {
	var (
		report bench.Scorecard
		small  cost
	)
	b.Run("small", func(b *testing.B) { small = start(b, &report).launch(*devices / 10) })
	b.Run("large", func(b *testing.B) {
		r := start(b, &report)
		large := r.launch(*devices)
		for _, c := range []struct {
			what  string
			ratio float64
		}{{"time", large.seconds / small.seconds}, {"operator memory", large.operator / small.operator}, {"pod memory", large.pods / small.pods}} {
			report.Judge("Growth of "+c.what+" for 10 times the devices", "10× at most", c.ratio <= 10, "%.1f×", c.ratio)
		}
		r.addSingles()
		r.addLeased()
		r.failOver("killed", "fusion1", syscall.SIGKILL)
		r.failOver("frozen", "fusion2", syscall.SIGSTOP)
		r.restartOperator()
	})
	report.Print(b, fmt.Sprintf("Three terminals and a cloud of two pods each. A heartbeat every 2 s and a reading every %s.", readingInterval))
}

// launch applies a fleet, and watches it come Online and stay so.
func (r *run) launch(size int) cost {
	name := fmt.Sprintf("%d devices: ", size)
	before, began := r.writes(), time.Now()
	r.applyFleet("meters", size, false)
	took, launched := time.Since(began), r.writes()
	r.report.Judge(name+"all Online", "3 min", took <= 3*time.Minute, "%.1f s", took.Seconds())
	r.report.Note(name+"API server writes to get there", "%.2f per device", (launched-before)/float64(size))

	r.watchDevices()
	readings, began := r.readings(), time.Now()
	time.Sleep(steady)
	writes, readings, seconds := r.writes()-launched, r.readings()-readings, time.Since(began).Seconds()
	due := float64(size) / readingInterval.Seconds()
	r.report.Judge(name+"readings stored", fmt.Sprintf("%.0f/s, within 5%%", due), readings/seconds >= 0.95*due, "%.0f/s", readings/seconds)
	r.report.Judge(name+"API server writes, Leases aside", "under 10/s", writes/seconds < 10, "%.1f/s", writes/seconds)
	r.judgeLapses(name + "wrongly offline")

	c := cost{seconds: took.Seconds(), operator: bench.PeakMemory(r.Bed, harness.OperatorNamespace, ofOperator), pods: bench.PeakMemory(r.Bed, r.Name, harness.OfLedger)}
	r.report.Judge(name+"operator's peak memory", "under 300 MiB", c.operator < 300, "%.0f MiB", c.operator)
	r.report.Note(name+"largest pod's peak memory", "%.0f MiB", c.pods)
	return c
}

func (r *run) addSingles() {
	var slowest time.Duration
	for i := range 10 {
		slowest = max(slowest, r.addDevice(fmt.Sprint("single", i)))
	}
	r.report.Judge("One more Device has its GUID, slowest of 10", "1 s", slowest <= time.Second, "%d ms", slowest.Milliseconds())
}

// addLeased leaves its devices running, so they also go through what follows.
func (r *run) addLeased() {
	r.applyFleet("leased", leased, true)
	var oldest time.Duration
	for end := time.Now().Add(aftermath); time.Now().Before(end); {
		time.Sleep(2 * time.Second)
		oldest = max(oldest, r.oldestRenewal())
	}
	name := fmt.Sprintf("%d more with Leases: ", leased)
	r.report.Judge(name+"oldest renewal", "under "+ttl.String(), oldest < ttl, "%.1f s", oldest.Seconds())
	r.judgeLapses(name + "wrongly offline")
}

func (r *run) failOver(how, terminal string, signal syscall.Signal) {
	old := r.Terminal(terminal).Status
	r.Signal(old.ActivePod, signal)
	harness.Await(r.Namespace, terminal, "to fail over", func(t *v1alpha1.FusionTerminal) bool { return t.Status.Epoch > old.Epoch && t.Status.ActivePod != "" })
	time.Sleep(aftermath)
	r.judgeLapses("Wrongly offline when an active is " + how)
}

func (r *run) restartOperator() {
	peak := bench.PeakMemory(r.Bed, harness.OperatorNamespace, ofOperator)
	before := r.writes()
	_, err := r.Cluster.Run(r.T.Context(), "", "kubectl", "delete", "pods", "--namespace="+harness.OperatorNamespace, "--selector="+ofOperator)
	harness.Check(r.T, err)
	took := r.addDevice("newcomer")
	time.Sleep(aftermath)
	r.judgeLapses("Wrongly offline through an operator restart")
	r.report.Note("After that restart, a new Device has its GUID", "%.1f s", took.Seconds())
	r.report.Note("API server writes in that restart", "%.0f", r.writes()-before)
	peak = max(peak, bench.PeakMemory(r.Bed, harness.OperatorNamespace, ofOperator))
	r.report.Judge("Operator's peak memory, restart included", "under 300 MiB", peak < 300, "%.0f MiB", peak)
}
