// Package simulator sends the heartbeats and readings of the devices that Device resources
// have claimed, runs their commands, keeps their firmware up to date, renews their Leases, and runs the clocks of districts. It runs on their terminal's
// active, and goes through the gate as a real device does. Next: package gate.
package simulator

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

const (
	// reviewInterval is how soon a new or changed device is noticed.
	reviewInterval = 100 * time.Millisecond

	renewers = 4
	backlog  = 1024
)

// Simulator simulates one terminal's claimed devices.
type Simulator struct {
	Gate *gate.Gate
	// ReadState shows the pod's state, for the list of devices.
	ReadState func(func(*ledger.State))
	Random    *rand.Rand
	// Now is the clock of the log's entries.
	Now func() time.Time
	// Suspended reports whether the ledger has paused all simulated readings.
	Suspended func() bool
	// Copies is how many readings a device sends where one is due. It may be nil, for 1.
	Copies func() int
	// RenewLease renews a Device's Lease. A renewal that fails is made good by the next.
	RenewLease func(ctx context.Context, device string)
}

// run is one call of Run.
type run struct {
	Simulator
	due      []gate.Reading
	alive    []registry.GUID // whose plain heartbeats are due
	skipped  int             // readings that were due and are not offered
	copies   int             // of each reading
	renewals chan string
	unloaded chan gate.Reading // of devices whose recordings are not in memory
}

// Run simulates until ctx ends. Like a real device, it doesn't repeat what was refused: the gate counts that, and the next reading comes soon.
func (s Simulator) Run(ctx context.Context) {
	r := run{Simulator: s, copies: 1, renewals: make(chan string, backlog), unloaded: make(chan gate.Reading, backlog)}
	var helpers sync.WaitGroup
	defer helpers.Wait()

	// A slow API server holds up no heartbeat: renewals queue, and past a bound are dropped.
	defer close(r.renewals)
	for range renewers {
		helpers.Go(func() {
			for name := range r.renewals {
				s.RenewLease(ctx, name)
			}
		})
	}
	// Nor does a slow MySQL: a reading whose recording must first be loaded is sent from here.
	defer close(r.unloaded)
	helpers.Go(func() {
		for reading := range r.unloaded {
			s.Gate.Record(ctx, gate.FromSimulator, reading)
		}
	})

	var devices schedule
	var seen ledger.Seen
	var reviewed time.Time
	var shortest time.Duration
	for {
		now := time.Now()
		if now.Sub(reviewed) >= reviewInterval {
			var changes ledger.Changes
			s.ReadState(func(state *ledger.State) { changes = seen.Follow(state) })
			devices.review(changes, now, s.Random)
			if reviewed, shortest = now, devices.shortestSleep(); s.Copies != nil {
				r.copies = s.Copies()
			}
		}
		wait := reviewInterval
		for len(devices.deadlines) > 0 {
			first := devices.deadlines[0]
			if until := first.at.Sub(now); until > 0 {
				wait = min(wait, max(until, shortest))
				break
			}
			r.act(first.device, now)
			devices.acted()
		}
		s.Gate.StillThere(r.alive...)
		r.alive = r.alive[:0]
		for readings := range slices.Chunk(r.due, journal.MaxGroup) { // so that the writer begins on the first while the gate has the next
			s.Gate.Record(ctx, gate.FromSimulator, readings...)
		}
		if r.skipped > 0 {
			s.Gate.Skipped(r.skipped)
			r.skipped = 0
		}
		if r.due = r.due[:0]; !pace.Sleep(ctx, wait) {
			return
		}
	}
}

// act does what is due of one device.
func (r *run) act(d *device, now time.Time) {
	settings := &d.Profile.Simulation
	restarting := d.Controls.QuietUntil != 0 && d.Controls.Restarting(r.Now())
	if !d.heartbeat.After(now) {
		d.heartbeat, _ = after(d.heartbeat, settings.Heartbeat, now)
		if !restarting && !d.Unreachable && r.heartbeat(d) && settings.Lease {
			offer(r.renewals, d.Profile.Name)
		}
	}
	if d.reading.After(now) {
		return
	}
	var skipped int
	if d.reading, skipped = after(d.reading, d.interval, now); !d.Profile.Simulated() || r.Suspended() || restarting {
		return
	}
	if settings.Member != nil || settings.Recording != "" && !settings.Loop && r.Gate.ReplayHasEnded(d.GUID) {
		return
	}
	r.skipped += skipped
	if reading := (gate.Reading{Device: d.GUID}); r.Gate.CanSimulate(d.Profile) {
		for range r.copies {
			r.due = append(r.due, reading)
		}
	} else if !offer(r.unloaded, reading) {
		r.skipped++
	}
}

// heartbeat sends a simulated device's heartbeat. It reports whether the device has been heard since the last call.
func (r *run) heartbeat(d *device) bool {
	switch {
	case !d.Profile.Simulated():
		last := d.heard
		d.heard = r.Gate.LastHeard(d.GUID)
		return d.Online && d.heard.After(last)
	case d.Online && d.Controls.Installing != "": // Only a heartbeat with a count is an entry, and so can report the new version.
		r.Gate.Heartbeat(d.GUID, gate.HeartbeatRequest{Messages: 1}, journal.Request{})
	case d.Online:
		r.alive = append(r.alive, d.GUID)
	default:
		r.Gate.Reconnect(d.GUID, journal.Request{})
	}
	return true
}

// offer queues something, and reports whether the queue had room for it.
func offer[T any](queue chan<- T, item T) bool {
	select {
	case queue <- item:
		return true
	default:
		return false
	}
}
