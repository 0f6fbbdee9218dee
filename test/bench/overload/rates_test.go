package overload

import (
	"fmt"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/cputime"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/test/bench"
	"github.com/fusionsim/fusionsim/test/harness"
)

const (
	// warmUp is the start of a load that no rate counts, since its first readings can't be confirmed yet.
	warmUp = time.Second
	// keepingUp is the share of an offered rate at which a bed counts as having no queue.
	keepingUp = 0.95

	recovery    = 5 * time.Second
	lightRate   = 900
	lightWindow = 3 * time.Second
	// lightTail follows that window, since a reading gains its weight only from later ones.
	lightTail = 2 * time.Second
)

// sustain runs a load for a period after its warm-up, and returns the rate that was confirmed.
// That is never more than was accepted meanwhile, so clearing a backlog doesn't raise it.
func (r *run) sustain(l load, period time.Duration) float64 {
	l.begin()
	defer l.end()
	time.Sleep(warmUp)
	before := r.statuses()
	time.Sleep(period)
	accepted, confirmed := rates(before, r.statuses())
	return min(accepted, confirmed)
}

// peak is the best confirmed rate of any step of a search, and the best of those in which the bed kept up.
type peak struct{ best, keepingUp float64 }

// search raises the offered rate by half until the bed falls behind, and then halves the gap twice. Each step starts from rest.
func (r *run) search(from source) peak { return r.searchAt(from, *firstRate, 1.5, 2) }

// searchAt is search from any rate, by any factor.
func (r *run) searchAt(from source, first, factor float64, halvings int) (found peak) {
	keepsUp := func(rate float64) bool {
		l := from.prepare(rate)
		confirmed := r.sustain(l, *step)
		a := l.account()
		confirmed = min(confirmed, float64(a.sent)/a.seconds)
		r.settle()
		fmt.Printf("%s: offered %.0f/s, confirmed %.0f/s\n", r.title, rate, confirmed)
		if found.best = max(found.best, confirmed); confirmed < keepingUp*rate {
			return false
		}
		found.keepingUp = max(found.keepingUp, confirmed)
		return true
	}
	low, high := 0.0, first
	for keepsUp(high) {
		low, high = high, factor*high
	}
	for range halvings {
		if middle := (low + high) / 2; keepsUp(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	if found.best == 0 {
		r.T.Fatal("no step confirmed anything")
	}
	return found
}

// newLightLoad has devices of its own, which are silent during an overload.
func newLightLoad(r *run) posters { return posters{r, r.registerEverywhere("light", 3)} }

// above asks for a little more than a multiple, so that reaching it isn't a matter of rounding.
func above(rate float64) float64 { return 1.02 * rate }

func (r *run) judgeOffered(offered, multiple, peak float64) {
	r.judge("really offered", fmt.Sprintf("%.0f× the peak", multiple), offered >= multiple*peak, "%.0f/s, %.2f×", offered, offered/peak)
}

// noteGenerator counts all of this process, which also runs the sandbox's node and its Services.
func (r *run) noteGenerator(cpu contract.CPU) {
	r.note("the generator's share of the machine's CPU", "%.0f%%, with the machine %.0f%% busy", 100*cpu.Process/cpu.MachineTotal, 100*cpu.MachineBusy/cpu.MachineTotal)
}

// overload offers a multiple of the peak for a stage, pauses, and offers a light load.
func (r *run) overload(from source, light posters, multiple, peak float64) {
	heavy, probe := from.prepare(above(multiple*peak)), light.prepare(lightRate)
	before, w, cpu := r.offers(), r.watch(), cputime.Read()
	confirmed := r.sustain(heavy, *stage)
	ended, cpu := time.Now(), cputime.Read().Since(cpu)
	time.Sleep(recovery)
	probed := time.Now()
	probe.begin()
	time.Sleep(lightWindow + lightTail)
	probe.end()
	sent, lightly := heavy.account(), probe.account()
	r.settle()
	after, stored := r.offers(), r.readingsSince(w.began)
	posted, simulated := after[gate.FromHTTP].since(before[gate.FromHTTP]), after[gate.FromSimulator].since(before[gate.FromSimulator])

	r.judge("confirmed", "90% of the peak", confirmed >= 0.9*peak, "%.0f/s, %.0f%%", confirmed, 100*confirmed/peak)
	if sent.answers == nil {
		r.judgeOffered(float64(simulated.accepted+simulated.refused)/sent.seconds, multiple, peak)
		r.judgeSimulated(sent, simulated, stored-posted.accepted)
	} else {
		r.judgeOffered(float64(sent.sent)/sent.seconds, multiple, peak)
		r.noteGenerator(cpu)
		sent.answers.add(*lightly.answers) // The pods' counters can't tell the two loads apart.
		r.judgePosted(sent.sent+lightly.sent, *sent.answers, posted, stored)
	}
	r.judgeRecovery(bench.ConfirmationTimes(r.T, r.db, probed, lightWindow), lightly)
	r.judgeMemory("largest pod's peak memory", harness.OfLedger)
	w.judgeLapses(ended, light.devices...)
	w.judgeFailovers()
}

func (r *run) judgeSimulated(due account, counted offers, stored int) {
	off := counted.accepted + counted.refused - due.sent
	r.judge("accepted + refused", fmt.Sprintf("%d that were due, ± %d for the clock", due.sent, due.margin), max(off, -off) <= due.margin,
		"%d + %d = %d", counted.accepted, counted.refused, counted.accepted+counted.refused)
	r.judge("readings in the ledger", "those accepted, exactly", stored == counted.accepted, "%d", stored)
}

func (r *run) judgePosted(sent int, answers tally, counted offers, stored int) {
	r.judge("accepted + refused, by the client", fmt.Sprintf("%d that were offered, exactly", sent), answers.accepted+answers.refused == sent,
		"%d + %d, and %d with another answer or none", answers.accepted, answers.refused, answers.failed)
	r.judge("accepted + refused, by the pods", "the client's, exactly", counted == offers{answers.accepted, answers.refused}, "%d + %d", counted.accepted, counted.refused)
	r.judge("readings in the ledger", "those accepted, exactly", stored == answers.accepted, "%d", stored)
}

func (r *run) judgeRecovery(times bench.Sample, light account) {
	figure := fmt.Sprintf("%.0f s later, at %d/s, from acceptance to confirmation", recovery.Seconds(), lightRate)
	const target = "p99 under 250 ms, none refused"
	if len(times) == 0 {
		r.judge(figure, target, false, "none accepted")
		return
	}
	p99, refused := times.Percentile(99), light.sent-light.answers.accepted
	r.judge(figure, target, p99 < 250*time.Millisecond && refused == 0, "p50 %s, p99 %s, %d refused", bench.Show(times.Percentile(50)), bench.Show(p99), refused)
}
