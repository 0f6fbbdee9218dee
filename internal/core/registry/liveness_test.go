package registry

import (
	"runtime"
	"testing"
	"time"
)

const round = 250 * time.Millisecond

var (
	registered = &Profile{}
	simulated  = &Profile{Simulation: Simulation{Interval: time.Second, TTL: DefaultTTL}}
	external   = &Profile{Simulation: simulated.Simulation, PublicKey: []byte{1}}
)

// watch is a terminal with one device.
type watch struct {
	*Liveness
	guid    GUID
	profile *Profile
	now     time.Time
}

func newWatch(p *Profile) *watch {
	return &watch{NewLiveness(), NewGUID(1, 1, Endpoint), p, time.Unix(1000, 0)}
}

// silence holds rounds until the device has lapsed, or for as long as limit, and returns how long that was.
func (w *watch) silence(limit time.Duration) time.Duration {
	began := w.now
	for w.Advance(w.now); w.Remaining(w.guid, w.profile) >= 0 && w.now.Sub(began) < limit; w.Advance(w.now) {
		w.now = w.now.Add(round)
	}
	return w.now.Sub(began)
}

func TestSilenceCountsOnlyWhileTheTerminalListens(t *testing.T) {
	w := newWatch(registered)
	if got := w.silence(time.Hour); got != DefaultTTL+round {
		t.Errorf("a new active judges after %v", got)
	}
	w.Heard(w.guid, w.now)
	if got := w.silence(time.Hour); got != DefaultTTL+round {
		t.Errorf("a device that was heard lapses after %v", got)
	}
	w.now = w.now.Add(time.Minute)
	if got := w.silence(time.Hour); got != DefaultTTL+round {
		t.Errorf("a terminal that was frozen judges after %v", got)
	}
}

func TestSilenceSaysNothingWhileMessagesWaitAtTheBroker(t *testing.T) {
	const before = DefaultTTL - round
	for _, c := range []struct {
		name         string
		profile      *Profile
		behind, want time.Duration // want is from the end of before until the device lapses
	}{
		{"registered", registered, time.Minute, time.Minute + DefaultTTL + round},
		{"external", external, time.Minute, time.Minute + DefaultTTL + round},
		{"simulated", simulated, time.Minute, 2 * round},
		// Otherwise a burst every few seconds would keep a dead device online for ever.
		{"behind for a moment", registered, 3 * round, 3 * round},
	} {
		w := newWatch(c.profile)
		w.Heard(w.guid, w.now)
		w.silence(before)
		w.SetBehind(true)
		got := w.silence(c.behind)
		w.SetBehind(false)
		if got += w.silence(time.Hour); got != c.want {
			t.Errorf("%s: lapses after %v, want %v", c.name, got, c.want)
		}
	}
}

func TestPruneGivesBackTheMemoryOfDevicesThatAreGone(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	w, before := newWatch(registered), heap()
	live := func(guid GUID) bool { return guid == w.guid }
	w.Heard(w.guid, w.now)
	var last GUID
	for i := range uint64(20_000) { // over 5 s, so that no single round drops half of them
		last = NewGUID(2, 1+i, Endpoint)
		w.Heard(last, w.now.Add(time.Duration(i)*250*time.Microsecond))
	}
	full, end := heap()-before, w.LastHeard(last).Add(keepHeard)
	for ; !w.now.After(end); w.now = w.now.Add(round) {
		w.Prune(w.now, 0, live)
	}
	if w.LastHeard(last).IsZero() {
		t.Error("a device that may be about to be registered is forgotten")
	}
	w.Prune(w.now, 0, live)
	if left := heap() - before; left > full/10 {
		t.Errorf("%d of %d bytes are left", left, full)
	}
	if !w.LastHeard(last).IsZero() || w.LastHeard(w.guid).IsZero() {
		t.Error("a device that is gone is kept, or a live one is forgotten")
	}
}

func TestATerminalThatIsBehindFromItsStartGivesNoVerdict(t *testing.T) {
	l, now, device := NewLiveness(), time.Now(), NewGUID(1, 1, Endpoint)
	l.SetBehind(true)
	l.Heard(device, now)
	if l.Advance(now); l.Remaining(device, new(Profile)) != DefaultTTL {
		t.Errorf("it has %s left", l.Remaining(device, new(Profile)))
	}
}
