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
	for round := 0; pace.Sleep(ctx, 250*time.Millisecond); round++ {
		if round%20 == 0 {
			d.prune()
		}
		if t.Refusing() {
			continue // no reading is being taken, so silence says nothing
		}
		var last *writer.Submission
		for _, device := range d.lapsed() {
			last = t.Submit(ledger.Write{Kind: journal.Offline, Device: device})
		}
		if last != nil {
			_, _ = last.Wait(ctx) // what has failed is submitted again the next time
		}
	}
}

func (d Offline) prune() {
	d.State.Read(func(s *ledger.State) {
		d.Liveness.Prune(func(guid registry.GUID) bool {
			device, known := s.Device(guid)
			return known && !device.Retired && device.Terminal() == s.Config().Self
		})
	})
}

func (d Offline) lapsed() (devices []registry.GUID) {
	d.State.Read(func(s *ledger.State) {
		d.Liveness.Judge(func(lapsed func(registry.GUID, *registry.Profile) bool) {
			for device := range s.OwnDevices() {
				if device.Online && lapsed(device.GUID, device.Profile) {
					devices = append(devices, device.GUID)
				}
			}
		})
	})
	slices.SortFunc(devices, registry.GUID.Compare)
	return devices[:min(len(devices), lapsesAtOnce)]
}
