package gate

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// refusal is the error for a reading that is turned away for overload.
type refusal struct {
	problem *problem.Error
	cause   contract.Cause
}

func (r *refusal) Error() string { return r.problem.Error() }
func (r *refusal) Unwrap() error { return r.problem }

// refusals are made once, since an overloaded pod gives them many times a second.
type refusals struct {
	cloudBehind, backlogBehind, cloudAway, awaitingTerminals, queueFull, tooManyRequests, simulatorBehind, rateExceeded *refusal
}

func newRefusals(origin string) refusals {
	overloaded := func(cause contract.Cause, reason, format string) *refusal {
		return &refusal{problem.New(problem.Unavailable, reason, format, origin), cause}
	}
	return refusals{
		cloudBehind:       overloaded(contract.CloudBehind, contract.RefusalOverloaded, "readings come to %s faster than the cloud confirms them"),
		backlogBehind:     overloaded(contract.CloudBehind, contract.RefusalBacklogFull, "the backlog at %s is at its limit, and the cloud is still confirming it"),
		cloudAway:         overloaded(contract.CloudAway, contract.RefusalBacklogFull, "the backlog at %s is at its limit, and no confirmations come: the cloud is away, or cut off"),
		awaitingTerminals: overloaded(contract.AwaitingTerminals, contract.RefusalBacklogFull, "too many readings of %s wait for other terminals to approve them, as consensus.minTerminals asks"),
		queueFull:         overloaded(contract.QueueFull, contract.RefusalOverloaded, "readings come to %s faster than it commits them to MySQL"),
		tooManyRequests:   overloaded(contract.TooManyRequests, contract.RefusalOverloaded, "requests come to a pod of %s faster than it can answer them"),
		simulatorBehind:   overloaded(contract.SimulatorBehind, contract.RefusalOverloaded, "simulated readings at %s could not be made in time"),
		rateExceeded:      &refusal{problem.New(problem.TooMany, reasonRateExceeded, "a device at %s posts more than %d times a second", origin, MaxRate), contract.RateExceeded},
	}
}

// of returns the refusal that an error stands for, or nil if it has nothing to do with overload.
func (r *refusals) of(err error) *refusal {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own
	}
	switch problem.From(err).Reason {
	case contract.RefusalOverloaded: // from the writer
		return r.queueFull
	case reasonRateExceeded:
		return r.rateExceeded
	}
	return nil
}

const (
	// reportFor is how long after a refusal the pod reports that it doesn't accept all readings.
	reportFor = 10 * time.Second
	// sameCauseFor keeps causes that take turns from changing the report all the time.
	sameCauseFor = 2 * time.Second
)

// tally is what a pod has turned away.
type tally struct {
	mu       sync.Mutex
	counts   map[contract.Cause]uint64
	reported *refusal
	lastSame time.Time // when the reported refusal was last given
	last     time.Time // when any was
}

// add counts readings, and reports whether that begins a report or changes its cause.
func (t *tally) add(r *refusal, n int, now time.Time) (news bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[contract.Cause]uint64{}
	}
	t.counts[r.cause] += uint64(n)
	news = now.Sub(t.last) > reportFor || r != t.reported && now.Sub(t.lastSame) > sameCauseFor
	if t.last = now; news || r == t.reported {
		t.reported, t.lastSame = r, now
	}
	return news
}

func (t *tally) read(now time.Time) (counts map[contract.Cause]uint64, reported *refusal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.last) <= reportFor {
		reported = t.reported
	}
	return maps.Clone(t.counts), reported
}

// refused counts readings that have got an error.
func (g *Gate) refused(from Source, err error, n int) {
	if problem.Is(err, problem.Misdirected) { // they go on to the active, which counts them
		return
	}
	g.config.Count(from, problem.From(err).Reason, n)
	if r := g.refusals.of(err); r != nil && g.tally.add(r, n, time.Now()) {
		g.config.Log.Warn("turning readings away", "cause", r.cause, "detail", r.Error())
	}
}

// Skipped counts simulated readings that fell due, and that the simulator could not offer in time.
func (g *Gate) Skipped(n int) { g.refused(FromSimulator, g.refusals.simulatorBehind, n) }

// TurnedAway takes it as a sign of life that devices' readings were turned away, here or on their way here.
func (g *Gate) TurnedAway(devices ...registry.GUID) {
	for _, guid := range devices {
		if d, _ := g.device(guid); d.Check(guid, g.config.Origin) == nil {
			g.config.Liveness.Heard(d.GUID)
		}
	}
}

// Overload says what this pod has turned away.
func (g *Gate) Overload() contract.Overload {
	counts, r := g.tally.read(time.Now())
	if full := g.backlogFull(); full != nil { // also if nobody sends
		r = full
	}
	accepting := contract.Check{OK: true, Reason: "Accepting", Message: "no reading has been turned away lately"}
	if r != nil {
		accepting = contract.Check{Reason: string(r.cause), Message: r.Error()}
	}
	return contract.Overload{Accepting: &accepting, TurnedAway: counts}
}
