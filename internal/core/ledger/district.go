package ledger

import (
	"math"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Never is the last step of an incident that doesn't end.
const Never = math.MaxUint64

// District is what a terminal's log says about one run of a district.
//
// The clock ticks before the readings of a step are made, and an incident, an edit or a relay counts from the step
// after the clock's. So nothing can change a step that has begun, and its readings are the same whoever makes them, and whenever.
type District struct {
	Terminal string `cbor:"1,keyasint"`
	Run      string `cbor:"2,keyasint"`
	// Plan is nil until the transformer has registered. It is never changed in place.
	Plan      *registry.Plan    `cbor:"3,keyasint,omitempty"`
	Clock     journal.ClockTick `cbor:"4,keyasint"`
	Incidents []Stamped         `cbor:"5,keyasint,omitempty"`
	Meters    []DistrictMeter   `cbor:"6,keyasint"` // by place
}

// Stamped is an incident with the steps that it covers: those after From, up to and including To.
type Stamped struct {
	Incident registry.Incident `cbor:"1,keyasint"`
	From     uint64            `cbor:"2,keyasint"`
	To       uint64            `cbor:"3,keyasint"`
	// Listed means that the plan has it. One that a command has added, or an edit has ended, is not listed.
	Listed bool `cbor:"4,keyasint,omitempty"`
}

// Covers reports whether the incident is in force in a step.
func (s *Stamped) Covers(step uint64) bool { return s.From < step && step <= s.To }

// DistrictMeter is how far one of a district's meters has come.
type DistrictMeter struct {
	GUID  registry.GUID  `cbor:"1,keyasint,omitzero"`
	Tally registry.Tally `cbor:"2,keyasint,omitzero"`
	// Latest is the position of its latest reading.
	Latest    uint64 `cbor:"3,keyasint,omitempty"`
	RelayOpen bool   `cbor:"4,keyasint,omitempty"`
	// Switched lists the steps after which the relay has switched, as far back as some meter has yet to send. It is never changed in place.
	Switched []uint64 `cbor:"5,keyasint,omitempty"`
}

// OpenIn reports whether the relay is open in a step.
func (m *DistrictMeter) OpenIn(step uint64) bool {
	before, _ := slices.BinarySearch(m.Switched, step)
	return m.RelayOpen != ((len(m.Switched)-before)%2 == 1)
}

// Clone returns a copy that stays as it is while the state goes on.
func (d *District) Clone() *District {
	clone := *d
	clone.Incidents, clone.Meters = slices.Clone(d.Incidents), slices.Clone(d.Meters)
	return &clone
}

func (d *District) meter(place int) *DistrictMeter {
	if missing := place + 1 - len(d.Meters); missing > 0 {
		d.Meters = append(d.Meters, make([]DistrictMeter, missing)...)
	}
	return &d.Meters[place]
}

// Edit takes in a plan. An incident that the plan no longer lists ends now, or never begins.
func (d *District) Edit(plan *registry.Plan) {
	d.Plan, d.Clock.Finished = plan, d.Clock.Finished && plan.Clock.End <= d.Clock.Step
	d.meter(plan.Grid.Customers())
	added := slices.Clone(plan.Incidents)
	for i := range d.Incidents {
		if s := &d.Incidents[i]; s.Listed {
			if at := slices.Index(added, s.Incident); at >= 0 {
				added = slices.Delete(added, at, at+1)
			} else {
				s.To, s.Listed = min(s.To, d.Clock.Step), false
			}
		}
	}
	d.Incidents = slices.DeleteFunc(d.Incidents, func(s Stamped) bool { return !s.Listed && s.To <= s.From })
	for _, incident := range added {
		s := d.Stamp(incident)
		s.Listed = true
		d.Incidents = append(d.Incidents, s)
	}
}

// Stamp returns the steps that an incident would cover if it were added now: all that it touches, but for those that have begun.
func (d *District) Stamp(incident registry.Incident) Stamped {
	grid := d.Plan.Grid
	s := Stamped{Incident: incident, From: max(d.Clock.Step, uint64(incident.At/grid.Interval)), To: Never}
	if incident.For > 0 && incident.AtOnce {
		s.To = s.From + grid.StepsIn(incident.For)
	} else if incident.For > 0 {
		s.To = max(s.From, grid.StepsIn(incident.At+incident.For))
	}
	return s
}

// SetRelay switches a meter's relay, from the next step on.
func (d *District) SetRelay(place int, open bool) {
	m := d.meter(place)
	if m.RelayOpen == open {
		return
	}
	if last := len(m.Switched) - 1; last >= 0 && m.Switched[last] == d.Clock.Step { // back again, before a step has seen it
		m.Switched = m.Switched[:last]
	} else {
		m.Switched = append(slices.Clip(m.Switched), d.Clock.Step)
	}
	m.RelayOpen = open
}

// Advance moves the clock, and forgets the switchings that no reading will need.
func (d *District) Advance(tick journal.ClockTick) {
	oldest := d.Clock.Step
	for i := range d.Meters {
		oldest = min(oldest, d.Meters[i].Tally.Step)
	}
	for i := range d.Meters {
		if m := &d.Meters[i]; len(m.Switched) > 0 {
			past, _ := slices.BinarySearch(m.Switched, oldest)
			m.Switched = m.Switched[past:]
		}
	}
	d.Clock = tick
}
