package simulator

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// device is one claimed device, and when it acts next.
type device struct {
	// These are as ledger.Device has them.
	GUID                registry.GUID
	Online, Unreachable bool
	Profile             *registry.Profile
	Controls            registry.Controls
	interval            time.Duration

	heartbeat, reading time.Time
	heard              time.Time // of an external device, when its Lease was last renewed
	index              int       // in the heap
}

func (d *device) next() time.Time {
	if d.heartbeat.Before(d.reading) {
		return d.heartbeat
	}
	return d.reading
}

// deadlines is a heap of devices, by who acts next.
type deadlines []deadline

// deadline repeats its device's next time, so that a comparison stays within the heap's own memory.
type deadline struct {
	at     time.Time
	device *device
}

func (h deadlines) Len() int           { return len(h) }
func (h deadlines) Less(i, j int) bool { return h[i].at.Before(h[j].at) }
func (h deadlines) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].device.index, h[j].device.index = i, j
}

func (h *deadlines) Push(item any) {
	d := item.(*device)
	d.index, *h = len(*h), append(*h, deadline{d.next(), d})
}

func (h *deadlines) Pop() any {
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return nil
}

// schedule is the terminal's claimed devices. Its work follows how many change or act, and not how many there are.
type schedule struct {
	byGUID    map[registry.GUID]*device
	deadlines deadlines
	paces     map[pacing]int // counts the devices
}

// pacing is how often a device acts.
type pacing struct{ reading, heartbeat time.Duration }

func (d *device) pacing() pacing { return pacing{d.interval, d.Profile.Simulation.Heartbeat} }

// acted moves the first device to its next time.
func (s *schedule) acted() {
	s.deadlines[0].at = s.deadlines[0].device.next()
	heap.Fix(&s.deadlines, 0)
}

// shortestSleep lets readings that fall due close together share a commit, a
// signature and a message to each pod, which together cost far more than one
// reading does. It is a hundredth of the shortest interval, and 5 ms at least. A
// busy terminal's is longer: a millisecond for each 30 readings a second, up to 50 ms.
func (s *schedule) shortestSleep() time.Duration {
	sleep, rate := reviewInterval, 0.0
	for p, devices := range s.paces {
		sleep = min(sleep, p.reading/100, p.heartbeat/10)
		rate += float64(devices) / p.reading.Seconds()
	}
	return max(sleep, 5*time.Millisecond, min(time.Duration(rate/30)*time.Millisecond, 50*time.Millisecond))
}

// review takes in the devices that have changed. One whose settings are the same keeps its times.
func (s *schedule) review(changes ledger.Changes, now time.Time, random *rand.Rand) {
	known, first := s.byGUID, s.byGUID == nil
	if changes.Whole {
		s.byGUID, s.deadlines, s.paces = map[registry.GUID]*device{}, nil, map[pacing]int{}
	}
	for current, own := range changes.Each {
		d := known[current.GUID]
		s.remove(current.GUID)
		settings := &current.Profile.Simulation
		if !own || !current.Profile.Claimed() || settings.Suspend && current.Profile.Simulated() {
			continue
		}
		if d == nil || d.Profile != current.Profile || d.interval != current.Interval() {
			// A random phase spreads many devices' readings over their interval.
			d = &device{heartbeat: now, reading: now.Add(time.Duration(random.Int64N(int64(current.Interval()))))}
			if settings.Fleet != "" && current.Online && first { // A new active gives it a whole TTL.
				d.heartbeat = now.Add(time.Duration(random.Int64N(int64(settings.Heartbeat))))
			}
		}
		d.GUID, d.Online, d.Unreachable, d.Profile, d.Controls, d.interval = current.GUID, current.Online, current.Unreachable, current.Profile, current.Controls, current.Interval()
		s.byGUID[d.GUID] = d
		s.paces[d.pacing()]++
		heap.Push(&s.deadlines, d)
	}
}

func (s *schedule) remove(guid registry.GUID) {
	if d := s.byGUID[guid]; d != nil {
		heap.Remove(&s.deadlines, d.index)
		if s.paces[d.pacing()]--; s.paces[d.pacing()] == 0 {
			delete(s.paces, d.pacing())
		}
		delete(s.byGUID, guid)
	}
}

// after returns the time after last. A short delay is caught up with, so that
// the rate holds; after a long pause, what was missed is skipped.
func after(last time.Time, interval time.Duration, now time.Time) (next time.Time, skipped int) {
	if behind := now.Sub(last); behind > time.Second {
		skipped = int(behind / interval)
	}
	return last.Add(time.Duration(skipped+1) * interval), skipped
}
