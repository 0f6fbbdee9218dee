package district

import (
	"fmt"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// maxCatchUp is the most real time that a clock makes up for. After a longer delay it has waited, and goes on at its speed.
const maxCatchUp = 250 * time.Millisecond

// NextTick returns the clock's next tick, of some steps at most, or how long it is until one is due. The first is due at once.
func NextTick(d *ledger.District, now time.Time, most uint64) (tick journal.ClockTick, wait time.Duration) {
	period := max(1, time.Duration(float64(d.Plan.Grid.Interval)/d.Plan.Clock.Speed))
	// The last tick may be by a pod whose own clock is ahead.
	due := time.UnixMicro(min(d.Clock.Due, now.UnixMicro())).Add(period)
	if d.Clock.Step == 0 {
		due = now
	} else if due.After(now) {
		return tick, due.Sub(now)
	}
	late := min(now.Sub(due), maxCatchUp)
	steps := min(1+uint64(late/period), most, NextStop(d)-d.Clock.Step)
	return journal.ClockTick{Step: d.Clock.Step + steps, Due: now.Add(time.Duration(steps-1)*period - late).UnixMicro()}, 0
}

// NextStop returns the furthest step to which the clock may go in one tick. It stops wherever a meter may go offline or come back.
func NextStop(d *ledger.District) uint64 {
	stop := d.Plan.Clock.End
	for _, s := range d.Incidents {
		for _, step := range []uint64{s.From, s.From + 1, s.To} {
			if step > d.Clock.Step {
				stop = min(stop, step)
			}
		}
	}
	return stop
}

// Late describes each of the plan's incidents that the terminal learned of only after its time had come.
func Late(d *ledger.District) (late []string) {
	grid := d.Plan.Grid
	for _, s := range d.Incidents {
		switch i := s.Incident; {
		case !s.Listed || i.AtOnce || s.From == uint64(i.At/grid.Interval):
		case s.From == s.To:
			late = append(late, fmt.Sprintf("the %s, due at %s, was added after its end and never began", Describe(i), i.At))
		default:
			late = append(late, fmt.Sprintf("the %s, due at %s, was added later and began at %s", Describe(i), i.At, time.Duration(s.From)*grid.Interval))
		}
	}
	return late
}

// Describe says what an incident is, in a few words.
func Describe(i registry.Incident) string {
	switch {
	case i.Kind == registry.Stuck:
		return fmt.Sprintf("stuck register of meter %d", i.Meter)
	case i.Kind != registry.Outage:
		return fmt.Sprintf("%s of meter %d", i.Kind, i.Meter)
	case i.Phase == "":
		return "outage of all phases"
	}
	return "outage of phase " + i.Phase
}
