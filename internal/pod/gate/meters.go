package gate

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/generator"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

// meters makes devices' meters, and keeps the recordings that they play in memory.
type meters struct {
	store      Store
	recordings *otter.Cache[string, *replay.Player]
}

func newMeters(store Store) *meters {
	return &meters{store: store, recordings: otter.Must(&otter.Options[string, *replay.Player]{
		MaximumWeight: 64 << 20,
		Weigher:       func(_ string, p *replay.Player) uint32 { return uint32(p.Size()) },
	})}
}

// of returns a device's meter. It fails only if the device's recording can't be had.
func (m *meters) of(ctx context.Context, p *registry.Profile) (ledger.Meter, error) {
	player, err := m.player(ctx, p)
	return generator.Meter(&p.Simulation, player), err
}

// player is nil for a device that replays nothing.
func (m *meters) player(ctx context.Context, p *registry.Profile) (*replay.Player, error) {
	if p.Simulation.Recording == "" {
		return nil, nil
	}
	return m.recordings.Get(ctx, p.Simulation.Recording, otter.LoaderFunc[string, *replay.Player](m.load))
}

// CanSimulate reports whether Record can make a device's simulated reading at once, without first loading its recording from MySQL.
func (g *Gate) CanSimulate(p *registry.Profile) bool {
	if p.Simulation.Recording == "" {
		return true
	}
	_, ok := g.meters.recordings.GetIfPresent(p.Simulation.Recording)
	return ok
}

// ReplayHasEnded reports whether a device has played all of a recording that is in memory. If the log doesn't say so yet, and can, it soon will.
func (g *Gate) ReplayHasEnded(guid registry.GUID) bool {
	d, _ := g.device(guid)
	player, loaded := g.meters.recordings.GetIfPresent(d.Profile.Simulation.Recording)
	ended := d.ReplayEnded || loaded && generator.HasEnded(d, player)
	if ended && !d.ReplayEnded && !g.Upgrading() {
		g.submit(ledger.Write{Kind: journal.ReplayEnded, Device: guid, Basis: d.Profile})
	}
	return ended
}

func (m *meters) load(ctx context.Context, digest string) (*replay.Player, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	r, err := m.store.Recording(ctx, digest)
	if err != nil {
		return nil, err
	}
	return replay.Open(r)
}
