package gate

import (
	"context"
	"errors"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

const (
	// maxFleet is that of a DeviceFleet's spec.
	maxFleet = 100_000
	// fleetStep is how many devices one call changes, so that it ends within the operator's patience.
	fleetStep = 2048
	// fleetWriters is how many of them are under way at once. They share statements and groups.
	fleetWriters = 2 * journal.MaxGroup
)

// fleetChange is a device that is not as its fleet wants it. Its kind is Register, Update or Retire.
type fleetChange struct {
	kind   journal.Kind
	number int
	guid   registry.GUID
}

// ClaimFleet makes the log agree with a compact fleet, in up to fleetStep devices. The state that it returns is that after them.
func (g *Gate) ClaimFleet(ctx context.Context, c contract.FleetClaim) (state contract.FleetState, err error) {
	var template Registration
	switch _, err = g.config.Writer.Term(); {
	case err != nil:
	case c.Fleet == "" || c.End < 0 || c.End > maxFleet || c.End > 0 && (c.First < 0 || c.Step < 1):
		err = problem.New(problem.Invalid, "invalid_call", "a fleet's claim needs a name, and a range of numbers below %d", maxFleet)
	case c.End > 0 && g.Upgrading():
		err = problem.ErrUpgrading
	case c.End > 0:
		template, err = g.checkClaim(ctx, c.Template)
	}
	if err != nil {
		return state, err
	}
	before, changes := g.surveyFleet(&c, template)
	if len(changes) == 0 {
		return before, nil
	}

	var conflict string
	var once sync.Once
	var writers errgroup.Group
	writers.SetLimit(fleetWriters)
	for _, change := range changes {
		writers.Go(func() error {
			err := g.changeMember(ctx, &c, template, change)
			if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Reason == contract.RefusalIdentityTaken {
				if !g.isMoving(&c, template, change.number) {
					once.Do(func() { conflict = refusal.Detail })
				}
				return nil // the others can do without it
			}
			return err
		})
	}
	err = writers.Wait()
	state, _ = g.surveyFleet(&c, template)
	state.Conflict, state.Advanced = conflict, state.Left < before.Left || state.Devices != before.Devices
	return state, err
}

// isMoving reports whether the fleet itself has a device at another terminal, which is about to retire it.
func (g *Gate) isMoving(c *contract.FleetClaim, template Registration, number int) (moving bool) {
	identity := template.Profile.Identity
	identity.Mark2 = c.Member(number).Name
	g.config.State.Read(func(s *ledger.State) {
		d, known := s.DeviceByIdentity(identity)
		moving = known && d.Profile.Simulation.Fleet == c.Fleet
	})
	return moving
}

// surveyFleet counts a fleet's devices here, and lists the next changes. Retirements come first, since another terminal may wait for them.
func (g *Gate) surveyFleet(c *contract.FleetClaim, template Registration) (state contract.FleetState, changes []fleetChange) {
	var later []fleetChange
	note := func(list *[]fleetChange, change fleetChange) {
		if state.Left++; len(*list) < fleetStep {
			*list = append(*list, change)
		}
	}
	present := make([]bool, c.End)
	state.Versions = map[string]int{}
	var own iter.Seq[ledger.Device]
	var unconfirmed map[journal.Ref]bool
	g.config.State.Read(func(s *ledger.State) { own, unconfirmed = s.OwnDevices(), s.Unconfirmed() })
	for d := range own {
		if d.Profile.Simulation.Fleet != c.Fleet {
			continue
		}
		confirmed := !unconfirmed[d.Registration.Ref]
		countMember(&state, d, confirmed)
		number := c.NumberOf(d.Profile.Name)
		if !c.Has(number) {
			note(&changes, fleetChange{kind: journal.Retire, guid: d.GUID})
			continue
		}
		switch present[number] = true; {
		case d.Profile.Identity.Type != template.Profile.Identity.Type || !d.Profile.SameKey(template.Profile): // and a later call registers it again
			note(&changes, fleetChange{kind: journal.Retire, guid: d.GUID})
		case !confirmed && template.AutoConfirm:
			note(&later, fleetChange{kind: journal.Register, number: number})
		case d.Profile.Simulation.Revision != c.Template.Revision:
			note(&later, fleetChange{journal.Update, number, d.GUID})
		}
	}
	for number := range present {
		if !present[number] && c.Has(number) {
			note(&later, fleetChange{kind: journal.Register, number: number})
		}
	}
	return state, append(changes, later[:min(len(later), fleetStep-len(changes))]...)
}

func countMember(state *contract.FleetState, d ledger.Device, confirmed bool) {
	if state.Devices++; !confirmed {
		state.Unconfirmed++
	} else if d.Online {
		state.Online++
	}
	if version := d.FirmwareVersion(); version != "" {
		state.Versions[version]++
	}
}

func (g *Gate) changeMember(ctx context.Context, c *contract.FleetClaim, template Registration, change fleetChange) (err error) {
	w := ledger.Write{Kind: change.kind, Device: change.guid}
	if change.kind != journal.Retire {
		r, err := registrationOf(c.Member(change.number))
		if err != nil {
			return err
		}
		r.Resources, r.Profile.Resources, r.Profile.Simulation.Fleet = nil, template.Profile.Resources, c.Fleet
		if w.Profile = r.Profile; change.kind == journal.Register {
			_, err = g.Register(ctx, r, journal.Request{})
			return err
		}
	}
	if _, err = g.changeDevice(w).Wait(ctx); problem.Is(err, problem.NotFound) { // another call was first
		return nil
	}
	return err
}
