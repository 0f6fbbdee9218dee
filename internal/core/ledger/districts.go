package ledger

import (
	"cmp"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// districts holds every run that there has been, as the registry holds retired devices. Each
// follows from its terminal's log alone, so a meter that registers again goes on where it was.
type districts struct {
	byRun    map[runKey]*District
	byDevice map[memberKey]membership
}

type (
	runKey    struct{ terminal, run string }
	memberKey struct {
		terminal string
		device   registry.GUID
	}
	membership struct {
		*District
		place int
	}
)

func newDistricts() districts {
	return districts{byRun: map[runKey]*District{}, byDevice: map[memberKey]membership{}}
}

func (all districts) add(d *District) {
	all.byRun[runKey{d.Terminal, d.Run}] = d
	for place := range d.Meters {
		if guid := d.Meters[place].GUID; guid != (registry.GUID{}) {
			all.byDevice[memberKey{d.Terminal, guid}] = membership{d, place}
		}
	}
}

func (all districts) list() (list []*District) {
	for _, d := range all.byRun {
		list = append(list, d.Clone())
	}
	slices.SortFunc(list, func(a, b *District) int {
		return cmp.Or(cmp.Compare(a.Terminal, b.Terminal), cmp.Compare(a.Run, b.Run))
	})
	return list
}

func (all districts) join(e *journal.Entry, member *registry.Member) {
	key := runKey{e.Origin, member.Run}
	if all.byRun[key] == nil {
		all.byRun[key] = &District{Terminal: e.Origin, Run: member.Run}
	}
	d := all.byRun[key]
	d.meter(member.Place).GUID, all.byDevice[memberKey{e.Origin, e.Device}] = e.Device, membership{d, member.Place}
	if member.Plan != nil {
		d.Edit(member.Plan)
	}
}

func (all districts) apply(e *journal.Entry) {
	if e.Profile != nil && e.Profile.Simulation.Member != nil {
		all.join(e, e.Profile.Simulation.Member)
	}
	if e.Kind == journal.Reading && e.Tally == nil {
		return
	}
	switch m, isMember := all.byDevice[memberKey{e.Origin, e.Device}]; {
	case !isMember:
	case e.Kind == journal.Register:
		m.SetRelay(m.place, false)
	case e.Kind == journal.Reading:
		m.Meters[m.place].Tally, m.Meters[m.place].Latest = *e.Tally, e.Position
	case e.Kind == journal.Tick:
		m.Advance(*e.Tick)
	case e.Kind == journal.Result && e.Outcome.Controls != nil:
		m.SetRelay(m.place, e.Outcome.Controls.RelayOpen)
	case e.Kind == journal.Result && e.Outcome.Incident != nil && m.Plan != nil:
		m.Incidents = append(m.Incidents, m.Stamp(*e.Outcome.Incident))
	}
}

// DistrictOf returns the district that a device is a meter of, or nil. It is valid until the state changes.
func (s *State) DistrictOf(d Device) *District {
	if d.Profile == nil || d.Profile.Simulation.Member == nil {
		return nil
	}
	return s.districts.byRun[runKey{d.Terminal(), d.Profile.Simulation.Member.Run}]
}

// MeterOf returns the device at a place of a district, if it is live there.
func (s *State) MeterOf(of *District, place int) (Device, bool) {
	d, _ := s.Device(of.Meters[place].GUID)
	return d, !d.Retired && s.DistrictOf(d) == of
}

// Transformers returns the transformer of each live district, by the district's name.
func (s *State) Transformers() (transformers []Device) {
	for _, of := range s.districts.byRun {
		if d, live := s.MeterOf(of, registry.TransformerPlace); live && of.Plan != nil {
			transformers = append(transformers, d)
		}
	}
	slices.SortFunc(transformers, func(a, b Device) int {
		return cmp.Or(cmp.Compare(a.Profile.Simulation.Member.District, b.Profile.Simulation.Member.District), slices.Compare(b.GUID[:], a.GUID[:]))
	})
	return transformers
}

// errDistrictMoved refuses what was worked out from a district's earlier state, as after a commit whose outcome was unknown.
var errDistrictMoved = problem.New(problem.Unavailable, "district_changed", "the district has moved on meanwhile; try again")

// tick admits a step of the clock that follows the one before. A group has one at most, since its caller waits for each.
func (d *Draft) tick(r *journal.Record, device Device, w Write) error {
	of := d.state.DistrictOf(device)
	if of == nil || of.Clock.Step != w.AfterStep || !w.Basis.Equal(device.Profile) {
		return errDistrictMoved
	}
	r.Tick = w.Tick
	return nil
}

// tally admits the reading of a district's meter that follows its last one, so that no step is skipped or doubled.
func (d *Draft) tally(r *journal.Record, device Device, w Write) error {
	of := d.state.DistrictOf(device)
	if of == nil {
		return errDistrictMoved
	}
	last, drafted := d.tallied[device.GUID]
	if !drafted {
		last = of.Meters[device.Profile.Simulation.Member.Place].Tally.Step
	}
	if last != w.AfterStep || w.Tally.Step > of.Clock.Step {
		return errDistrictMoved
	}
	if d.tallied == nil {
		d.tallied = map[registry.GUID]uint64{}
	}
	r.Tally, d.tallied[device.GUID] = w.Tally, w.Tally.Step
	return nil
}
