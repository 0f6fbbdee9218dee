package duty

import (
	"context"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// Offline is a terminal's duty to record that a device is offline, once it has
// been silent for its TTL. That is an entry, so every pod learns it.
// It also has Liveness forget the devices that are no longer this terminal's.
type Offline struct {
	State    *state.Ledger
	Liveness *state.Liveness
}

// lapsesAtOnce leaves room in the writer's queue when a large fleet falls silent.
const lapsesAtOnce = 4096

// Run is a writer.Duty.
func (d Offline) Run(ctx context.Context, t *writer.Term) {
	var w lapseWatch
	for round := 0; pace.Sleep(ctx, 250*time.Millisecond); round++ {
		if round%20 == 0 {
			d.prune()
		}
		if t.Refusing() {
			continue // no reading is being taken, so silence says nothing
		}
		var last *writer.Submission
		for _, device := range d.lapsed(&w) {
			last = t.Submit(ledger.Write{Kind: journal.Offline, Device: device})
		}
		if last != nil {
			_, _ = last.Wait(ctx) // what has failed is submitted again the next time
		}
	}
}

func (d Offline) prune() {
	d.State.Read(func(s *ledger.State) {
		own := s.DeviceCounts(s.Config().Self, nil).All
		d.Liveness.Prune(own, func(guid registry.GUID) bool {
			device, known := s.Device(guid)
			return known && !device.Retired && device.Terminal() == s.Config().Self
		})
	})
}

// lapseWatch spares most rounds a look at every device.
type lapseWatch struct {
	seen ledger.Seen
	// earliest is the first moment at which one of the devices that have been seen could lapse.
	earliest time.Time
}

func (d Offline) lapsed(w *lapseWatch) (devices []registry.GUID) {
	now := time.Now()
	if !now.Before(w.earliest) {
		w.seen = ledger.Seen{}
	}
	var changes ledger.Changes
	if d.State.Read(func(s *ledger.State) { changes = w.seen.Follow(s) }); changes.Whole {
		w.earliest = now.Add(time.Hour)
	}
	d.Liveness.Advance()
	for device, own := range changes.Each {
		if !own || !device.Online {
			continue
		}
		left := d.Liveness.Remaining(device.GUID, device.Profile)
		if left < w.earliest.Sub(now) {
			w.earliest = now.Add(left)
		}
		if left < 0 {
			devices = append(devices, device.GUID)
		}
	}
	slices.SortFunc(devices, registry.GUID.Compare)
	return devices[:min(len(devices), lapsesAtOnce)]
}
