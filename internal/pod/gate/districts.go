package gate

import (
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

// checkMember refuses the claim of a district's meter that no pod could run.
func (g *Gate) checkMember(c contract.Claim) (err error) {
	refuse := func(format string, args ...any) error {
		return problem.New(problem.Invalid, "invalid_district", "District %s: "+format, append([]any{c.Member.District}, args...)...)
	}
	switch m := c.Member; {
	case m == nil:
		return nil
	case m.Place < 0 || m.Place > district.MaxCustomers || (m.Plan != nil) != (m.Place == registry.TransformerPlace):
		return refuse("%s is none of its meters", c.Name)
	case m.Plan == nil:
		return nil
	}
	if err := district.Check(c.Member.Plan); err != nil {
		return refuse("%v", err)
	}
	g.config.State.Read(func(s *ledger.State) {
		d, _ := s.DeviceByClaim(c.Name)
		running := s.DistrictOf(d)
		if running == nil || running.Run != c.Member.Run {
			return
		}
		edited := running.Clone()
		if edited.Edit(c.Member.Plan); running.Plan.Grid != c.Member.Plan.Grid {
			err = refuse("only its clock's speed, paused and duration, and its incidents, can change")
		} else if len(edited.Incidents) > district.MaxIncidents {
			err = refuse("it has had %d incidents, and may have %d in all", len(running.Incidents), district.MaxIncidents)
		}
	})
	return err
}

// Tick moves the clock of a transformer's district on from a step, unless the clock or the plan has changed meanwhile.
func (g *Gate) Tick(transformer ledger.Device, from uint64, tick journal.ClockTick) Pending {
	return g.submit(ledger.Write{Kind: journal.Tick, Device: transformer.GUID, Basis: transformer.Profile, AfterStep: from, Tick: &tick})
}

// TakeOffline records that an incident has made a district's meter unreachable.
func (g *Gate) TakeOffline(guid registry.GUID) Pending {
	return g.submit(ledger.Write{Kind: journal.Offline, Device: guid, Unreachable: true})
}

// latestOf stands in for the reading that the command read asks of a district's meter, which measures only by its clock.
func (g *Gate) latestOf(guid registry.GUID) (p Pending, isMember bool) {
	g.config.State.Read(func(s *ledger.State) {
		d, _ := s.Device(guid)
		if of := s.DistrictOf(d); of != nil {
			p.result.Ref, isMember = journal.Ref{Origin: of.Terminal, Position: of.Meters[d.Profile.Simulation.Member.Place].Latest}, true
		}
	})
	if isMember && p.result.Position == 0 {
		p.err = problem.New(problem.NotFound, "no_reading", "the meter has no reading yet")
	}
	return p, isMember
}
