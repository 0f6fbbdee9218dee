package simulator

import (
	"context"
	"fmt"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/command"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

// RunCommands has the simulated devices carry out their commands, until ctx ends. A command has no
// effect but its result's entry, and the log takes only one. So it runs once, whatever fails and when.
func (s Simulator) RunCommands(ctx context.Context) {
	for {
		due, changed := s.Gate.DueCommands(true)
		s.runOldest(ctx, due)
		select {
		case <-changed:
		case <-time.After(reviewInterval): // a device may be back, or a write may be worth another try
		case <-ctx.Done():
			return
		}
	}
}

// runOldest runs the first command of each of some devices. The next must see what that one has set.
func (s Simulator) runOldest(ctx context.Context, due []gate.Due) {
	var results []gate.Pending
	var reads []func()
	busy := map[registry.GUID]bool{}
	for _, c := range due {
		if busy[c.Device] || len(busy) == journal.MaxGroup {
			continue
		}
		busy[c.Device] = true
		outcome := s.outcomeOf(c)
		if c.Order.Name != command.Read || outcome.Status != journal.Succeeded {
			results = append(results, s.Gate.Finish(c, outcome))
			continue
		}
		wait := s.Gate.ReadFor(ctx, c.Command)
		reads = append(reads, func() {
			if reading, err := wait(); !gate.Passing(err) {
				results = append(results, s.Gate.Finish(c, outcomeOfRead(reading, err)))
			}
		})
	}
	for _, finish := range reads {
		finish()
	}
	for _, p := range results {
		_, _ = p.Wait(ctx) // a command that is still pending is run again
	}
}

func (s Simulator) outcomeOf(c gate.Due) (outcome *journal.Outcome) {
	if member := c.To.Profile.Simulation.Member; member != nil {
		s.ReadState(func(state *ledger.State) { outcome = command.InDistrict(c.Order, state.DistrictOf(c.To), member.Place) })
	}
	if outcome == nil {
		outcome = command.Run(c.Order, c.To.Profile, c.To.Controls, s.Now())
	}
	return outcome
}

func outcomeOfRead(reading *journal.Entry, err error) *journal.Outcome {
	if err != nil {
		return command.Failure(problem.From(err).Reason, err)
	}
	return &journal.Outcome{Status: journal.Succeeded, Result: fmt.Appendf(nil, `{"tx_id":"%s","values":%s}`, reading.ID, reading.Payload)}
}
