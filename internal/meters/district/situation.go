package district

import (
	"strings"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// situation is the incidents that are in force in a step.
type situation struct {
	out      [3]bool
	troubled map[int]trouble // by customer
}

// trouble is what is wrong at one meter.
type trouble struct {
	theft         float64
	silent, stuck bool
	drift         time.Duration
}

func situationAt(d *ledger.District, step uint64) (s situation) {
	s.moveTo(d, step)
	return s
}

func (s *situation) moveTo(d *ledger.District, step uint64) {
	s.out = [3]bool{}
	clear(s.troubled)
	for i := range d.Incidents {
		stamped := &d.Incidents[i]
		if !stamped.Covers(step) {
			continue
		}
		incident := &stamped.Incident
		t := s.troubled[incident.Meter]
		switch incident.Kind {
		case registry.Outage:
			for phase := range s.out {
				s.out[phase] = s.out[phase] || strings.HasPrefix(Phases[phase:], incident.Phase)
			}
			continue
		case registry.Theft:
			t.theft += (1 - t.theft) * incident.Share
		case registry.Silence:
			t.silent = true
		case registry.Stuck:
			t.stuck = true
		case registry.ClockDrift:
			t.drift += time.Duration(float64(incident.PerDay) * float64(step-stamped.From) * d.Plan.Grid.Interval.Seconds() / dayLength)
		}
		if s.troubled == nil {
			s.troubled = map[int]trouble{}
		}
		s.troubled[incident.Meter] = t
	}
}

func (s *situation) of(number int) trouble { return s.troubled[number] }

// unpowered reports whether the meter at a place has no phase left. The transformer's is on the supply's side of the fuses.
func (m *Model) unpowered(s *situation, place int) bool {
	if place == registry.TransformerPlace {
		return false
	}
	if phase := m.Customers[place-1].Phase; phase != AllPhases {
		return s.out[phase]
	}
	return s.out == [3]bool{true, true, true}
}

// Unreachable reports, by place, which meters an incident keeps offline at the district's present step.
func (m *Model) Unreachable(d *ledger.District) []bool {
	now, unreachable := situationAt(d, d.Clock.Step), make([]bool, len(m.flows.meters))
	for place := range unreachable {
		unreachable[place] = m.unpowered(&now, place) || now.of(place-1).silent
	}
	return unreachable
}
