package simulator

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

// readingsAtOnce is how many readings a district offers before it waits for their commit.
const readingsAtOnce = 2 * journal.MaxGroup

// RunDistricts runs the clock of each of the terminal's districts, until ctx ends.
func (s Simulator) RunDistricts(ctx context.Context) {
	var clocks sync.WaitGroup
	defer clocks.Wait()
	var running sync.Map // by the transformer's GUID
	for ok := true; ok; ok = pace.Sleep(ctx, reviewInterval) {
		s.ReadState(func(state *ledger.State) {
			for _, d := range state.Transformers() {
				if d.Terminal() != state.Config().Self {
					continue
				}
				if _, known := running.LoadOrStore(d.GUID, nil); !known {
					clocks.Go(func() {
						defer running.Delete(d.GUID)
						(&clock{Simulator: s, transformer: d.GUID}).run(ctx)
					})
				}
			}
		})
	}
}

// clock runs one district. It decides each thing from the state alone, so a new active goes on where the last one stopped.
type clock struct {
	Simulator
	transformer registry.GUID
	model       *district.Model

	// These are as of the last look.
	district *ledger.District
	meters   []ledger.Device // by place; with no Profile if it isn't live
}

func (c *clock) run(ctx context.Context) {
	for ctx.Err() == nil && c.look() {
		pace.Sleep(ctx, c.act(ctx))
	}
}

// look reads the district, and reports whether it is still there.
func (c *clock) look() (live bool) {
	c.ReadState(func(state *ledger.State) {
		d, _ := state.Device(c.transformer)
		of := state.DistrictOf(d)
		if live = of != nil && !d.Retired && d.Terminal() == state.Config().Self; !live {
			return
		}
		c.district, c.meters = of.Clone(), c.meters[:0]
		for place := range of.Plan.Grid.Customers() + 1 {
			if d, live := state.MeterOf(of, place); live && state.Confirmed(d) {
				c.meters = append(c.meters, d)
			} else {
				c.meters = append(c.meters, ledger.Device{})
			}
		}
	})
	if live && c.model == nil {
		c.model = district.New(c.district.Plan.Grid)
	}
	return live
}

// act does the next thing, and returns how long to wait before another look.
func (c *clock) act(ctx context.Context) (wait time.Duration) {
	if c.Suspended() {
		return reviewInterval
	}
	// A meter's last reading before an incident comes first, and then the entry that takes it offline, and only then the next step.
	pending := c.Gate.Record(ctx, gate.FromSimulator, c.owed()...)
	if len(pending) == 0 {
		pending = c.takeOffline()
	}
	if len(pending) == 0 {
		tick, wait := c.nextTick()
		if wait > 0 {
			return min(wait, reviewInterval)
		}
		pending = []gate.Pending{c.Gate.Tick(c.meters[registry.TransformerPlace], c.district.Clock.Step, tick)}
	}
	for _, p := range pending {
		if _, err := p.Wait(ctx); err != nil { // the gate has counted it, and the next look finds it again
			wait = reviewInterval / 2
		}
	}
	if wait > 0 {
		c.Gate.AwaitRoom(ctx)
	}
	return wait
}

// present reports whether a meter is there to send. One that isn't sends what it has missed when it is back.
func (c *clock) present(place int) bool {
	d := &c.meters[place]
	return d.Profile != nil && !d.Profile.Simulation.Suspend && !d.Controls.Restarting(c.Now())
}

func (c *clock) owed() (readings []gate.Reading) {
	for r := range c.model.Owed(c.district, c.present) {
		readings = append(readings, gate.Reading{
			Device: c.meters[r.Place].GUID, Payload: r.Payload(), MeasuredAt: r.MeasuredAt.UnixMicro(), Tally: new(r.Tally), AfterStep: r.AfterStep,
		})
		if len(readings) == readingsAtOnce {
			break
		}
	}
	return readings
}

func (c *clock) takeOffline() (pending []gate.Pending) {
	for place, unreachable := range c.model.Unreachable(c.district) {
		if unreachable && c.meters[place].Online {
			pending = append(pending, c.Gate.TakeOffline(c.meters[place].GUID))
		}
	}
	return pending
}

func (c *clock) nextTick() (tick journal.ClockTick, wait time.Duration) {
	d := c.district
	switch {
	case d.Clock.Finished, !c.present(registry.TransformerPlace):
		return tick, reviewInterval
	case d.Clock.Step == 0 && slices.ContainsFunc(c.meters, func(d ledger.Device) bool { return d.Profile == nil }): // all begin together
		return tick, reviewInterval
	case d.Clock.Step >= d.Plan.Clock.End:
		for range c.model.Owed(d, func(int) bool { return true }) {
			return tick, reviewInterval
		}
		return journal.ClockTick{Step: d.Clock.Step, Due: d.Clock.Due, Finished: true}, 0
	case d.Plan.Clock.Paused:
		return tick, reviewInterval
	}
	return district.NextTick(d, c.Now(), uint64(max(1, readingsAtOnce/len(c.meters))))
}
