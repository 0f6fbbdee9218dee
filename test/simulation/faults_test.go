package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/test/simulation/standin"
)

// fault is one fault as it happens. Faults overlap.
type fault struct {
	*testBed
	random *rand.Rand
	target *pod // mostly the one that holds its origin's Lease
	other  *pod
	lasts  time.Duration
}

// faults lists what can go wrong. Each function returns once its fault is over.
var faults = []struct {
	name   string
	weight int
	inject func(fault)
}{
	{"crashes, and restarts", 3, func(f fault) { f.crash(); f.wait(); f.replace(f.target, true) }},
	{"crashes, and is replaced", 1, func(f fault) { f.crash(); f.wait(); f.replace(f.target, false) }},
	{"is lost with its node", 1, func(f fault) {
		defer f.world.Impair(standin.Cut, f.target.Address, standin.Anywhere)()
		f.crash()
		f.wait()
		f.replace(f.target, false)
	}},
	{"is deleted", 1, func(f fault) { f.target.stop(); f.replace(f.target, false); <-f.target.stopped }},
	{"freezes", 3, func(f fault) { f.until(f.target.Freeze()) }},

	{"is cut off from everything", 1, impair(standin.Cut, standin.Anywhere)},
	{"is cut off from MySQL", 1, impair(standin.Cut, standin.MySQLServer)},
	{"is cut off from the API server", 2, impair(standin.Cut, standin.APIServer)},
	{"is cut off from another pod", 1, func(f fault) { f.until(f.world.Impair(standin.Cut, f.target.Address, f.other.Address)) }},
	{"loses messages to and from MySQL", 3, impair(standin.Lossy, standin.MySQLServer)},
	{"loses messages everywhere", 2, impair(standin.Lossy, standin.Anywhere)},
	{"has late messages to and from MySQL", 2, impair(standin.Slow, standin.MySQLServer)},
	{"has late messages everywhere", 1, impair(standin.Slow, standin.Anywhere)},
	{"and all others lose MySQL", 1, func(f fault) { f.until(f.world.Impair(standin.Cut, standin.Anywhere, standin.MySQLServer)) }},
	{"and all others lose the API server", 1, func(f fault) { f.until(f.world.Impair(standin.Cut, standin.Anywhere, standin.APIServer)) }},

	{"has its clock set wrong", 1, func(f fault) {
		most := time.Hour
		if f.logs.retention {
			most = 25 * time.Second // past a minute between two clocks, verify can't tell which weights retention has taken
		}
		f.target.SetSkew(between(f.random, -most, most))
		f.until(func() { f.target.SetSkew(0) })
	}},
	{"has a clock that runs too fast or too slow", 1, func(f fault) {
		f.edit(func() { f.target.clockRate = oneOf(f.random, 0.25, 4) })
		f.until(func() { f.edit(func() { f.target.clockRate = 1 }) })
	}},

	{"and all others see a device flood a terminal", 2, func(f fault) {
		operator, terminal := (&clients{testBed: f.testBed}).connect(fmt.Sprint("operator-", f.random.Uint32())), oneOf(f.random, terminals...)
		operator.claim(terminal, "simulated", 30*time.Millisecond)
		f.until(func() { operator.claim(terminal, "simulated", time.Second) })
	}},

	{"is asked to hand over", 1, func(f fault) {
		f.leases.Annotate(leaseOf(f.target.origin), contract.AnnotationSuccessor, contract.AnyPod)
	}},
	{"has its Lease deleted", 1, func(f fault) {
		f.leases.Delete(leaseOf(f.target.origin))
		f.until(func() { f.createLease(f.target.origin) })
	}},
	{"and all others see a terminal's spec.link change", 1, func(f fault) {
		link := &f.terminals[f.random.IntN(len(terminals))].Spec.Link
		f.edit(func() {
			link.Partitioned, link.Delay = f.random.IntN(2) == 0, metav1.Duration{Duration: between(f.random, 0, time.Second)}
		})
		f.until(func() { f.edit(func() { *link = v1alpha1.LinkSpec{} }) })
	}},
}

func impair(kind standin.Impairment, with string) func(fault) {
	return func(f fault) { f.until(f.world.Impair(kind, f.target.Address, with)) }
}

func (f fault) wait() { time.Sleep(f.lasts) }

func (f fault) until(mend func()) { f.wait(); mend() }

func (f fault) crash() { f.target.Kill(); f.target.stop() }

// injectFaults returns when so many faults have come and gone.
func (b *testBed) injectFaults(count int) {
	var byWeight []int
	for i, f := range faults {
		byWeight = append(byWeight, slices.Repeat([]int{i}, f.weight)...)
	}
	var injecting sync.WaitGroup
	for n := 0; n < count && !b.over(); n++ {
		r := b.random(fmt.Sprint("fault ", n))
		time.Sleep(between(r, 0, time.Second))
		kind, origin := faults[oneOf(r, byWeight...)], oneOf(r, origins...)
		f := fault{testBed: b, random: r, lasts: between(r, 0, oneOf(r, 500*time.Millisecond, 2*time.Second, 7*time.Second)), other: oneOf(r, b.podsOf("")...)}
		pods := b.podsOf(origin)
		f.target = oneOf(r, pods...)
		if i := slices.IndexFunc(pods, func(p *pod) bool { return p.name == b.holder(origin) }); r.IntN(4) > 0 && i >= 0 {
			f.target = pods[i]
		}
		b.note("FAULT", "%d: %s %s (%s)", n, f.target.name, kind.name, f.lasts.Round(time.Millisecond))
		injecting.Go(func() { kind.inject(f) })
	}
	injecting.Wait()
}
