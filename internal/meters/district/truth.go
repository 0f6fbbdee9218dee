package district

import (
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Tallies returns every meter's tally at the district's present step, by place, whether or not the meter has sent that far.
func (m *Model) Tallies(d *ledger.District) []registry.Tally {
	tallies := make([]registry.Tally, len(m.flows.meters))
	var behind []int
	first := d.Clock.Step
	for place := range tallies {
		if tallies[place] = d.Meters[place].Tally; tallies[place].Step < d.Clock.Step {
			behind, first = append(behind, place), min(first, tallies[place].Step)
		}
	}
	at := &m.flows
	for step := first + 1; step <= d.Clock.Step; step++ {
		// Only the transformer's flow depends on all the others, and it is never far behind.
		solved := tallies[registry.TransformerPlace].Step < step
		if solved {
			m.solve(d, step)
		} else {
			m.moveTo(&at.interval, step)
			at.moveTo(d, step)
		}
		for _, place := range behind {
			if t := &tallies[place]; t.Step < step {
				f := &at.meters[place]
				if !solved {
					f = m.draw(d, place-1, at)
				}
				*t = m.add(*t, f, at.of(place-1).stuck)
				t.Step = step
			}
		}
	}
	return tallies
}

// StepTruth returns what one step adds to each meter's tally, by place. It reuses the slice that it is given.
func (m *Model) StepTruth(d *ledger.District, step uint64, into []registry.Tally) []registry.Tally {
	at := m.solve(d, step)
	into = into[:0]
	for place := range at.meters {
		into = append(into, m.add(registry.Tally{Step: step}, &at.meters[place], at.of(place-1).stuck))
	}
	return into
}

// Affects reports whether an incident concerns the meter at a place. An outage concerns the transformer too.
func (m *Model) Affects(incident *registry.Incident, place int) bool {
	if incident.Kind != registry.Outage {
		return incident.Meter == place-1
	}
	return incident.Phase == "" || m.hasThreePhases(place) || m.Customers[place-1].PhaseName() == incident.Phase
}

// Books is a district's energy, in joules. Supplied is the sum of the next four.
type Books struct {
	// Supplied is what has passed the transformer's meter, and Metered the customers' meters: import less export.
	Supplied, Metered, Lost, Stolen, Missed int64
	// Fed is all that has entered the lines: the transformer's import, and the customers' export.
	Fed int64
}

// BooksOf sums up the tallies of one step.
func BooksOf(tallies []registry.Tally) Books {
	transformer := tallies[registry.TransformerPlace]
	b := Books{Supplied: transformer.Import - transformer.Export, Lost: transformer.Lost, Fed: transformer.Import}
	for _, t := range tallies[1:] {
		b.Metered, b.Stolen, b.Missed, b.Fed = b.Metered+t.Import-t.Export, b.Stolen+t.Stolen, b.Missed+t.Missed, b.Fed+t.Export
	}
	return b
}

// Voltages returns the voltage at each place in the district's present step: its phase's, or the mean of the three.
func (m *Model) Voltages(d *ledger.District) []float64 {
	at := m.solve(d, d.Clock.Step)
	voltages := make([]float64, len(at.meters))
	for place, f := range at.meters {
		if voltages[place] = f.voltage[0] + f.voltage[1] + f.voltage[2]; m.hasThreePhases(place) {
			voltages[place] /= 3
		}
	}
	return voltages
}
