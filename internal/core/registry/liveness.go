package registry

import (
	"maps"
	"time"
)

const (
	// maxPause is the longest gap between two rounds of verdicts in which the
	// terminal is taken to have been listening.
	maxPause = time.Second
	// keepHeard is how long Prune keeps a device that is not live: a registration is heard before it is applied.
	keepHeard = 10 * time.Second
)

// Liveness knows when each device was last heard. Silence counts only while the
// terminal was there to listen, so a terminal that has just started, or was
// paused, gives every device a full TTL.
type Liveness struct {
	heard map[GUID]time.Time
	peak  int // the most entries that this map has held

	behind            bool
	simulated, others rounds
}

// rounds is a series of rounds of verdicts.
type rounds struct {
	since time.Time // when they began, or went on after a pause
	last  time.Time
}

func (r *rounds) advance(now time.Time) {
	if now.Sub(r.last) > maxPause {
		r.since = now
	}
	r.last = now
}

// NewLiveness returns a Liveness that has heard nobody.
func NewLiveness() *Liveness { return &Liveness{heard: map[GUID]time.Time{}} }

// Heard notes a sign of life.
func (l *Liveness) Heard(guid GUID, now time.Time) { l.heard[guid] = now }

// SetBehind says whether messages are waiting at a broker. While they are, rounds
// leave out the devices that are not simulated, so for those it is a pause.
func (l *Liveness) SetBehind(behind bool) { l.behind = behind }

// Advance begins a round of verdicts.
func (l *Liveness) Advance(now time.Time) {
	l.simulated.advance(now)
	if !l.behind {
		l.others.advance(now)
	}
}

// Remaining is how much of its TTL the device had left when its last round began. It is negative once the device has lapsed, which can't happen any sooner.
func (l *Liveness) Remaining(guid GUID, p *Profile) time.Duration {
	r := &l.others
	if p.Simulated() {
		r = &l.simulated
	}
	return p.TTL() - max(0, min(r.last.Sub(r.since), r.last.Sub(l.heard[guid]))) // It may have been heard since, or before any round.
}

// LastHeard returns the time of the device's last sign of life, or the zero time.
func (l *Liveness) LastHeard(guid GUID) time.Time { return l.heard[guid] }

// Prune forgets the devices that are not live, unless they were heard lately. While it knows of no more than there are live ones, it doesn't look.
func (l *Liveness) Prune(now time.Time, count int, live func(GUID) bool) {
	if len(l.heard) <= count {
		return
	}
	l.peak = max(l.peak, len(l.heard))
	maps.DeleteFunc(l.heard, func(guid GUID, at time.Time) bool { return now.Sub(at) > keepHeard && !live(guid) })
	if 2*len(l.heard) < l.peak { // a map never shrinks, and maps.Clone keeps its size
		l.heard, l.peak = maps.Collect(maps.All(l.heard)), len(l.heard)
	}
}
