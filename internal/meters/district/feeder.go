package district

import (
	"math"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

const (
	// tap is the transformer's voltage without load, as a multiple of the nominal one.
	tap = 1.037
	// The transformer's resistance and reactance, as the share of the voltage that each takes at the rated current.
	transformerResistance, transformerReactance = 0.012, 0.038
	// lineReactance is a multiple of the line's resistance.
	lineReactance = 0.25
	// leastVoltage bounds the linear drop, which would otherwise pass zero under an absurd load.
	leastVoltage = 0.3
)

// MeterPower is what a meter itself takes from each of its phases, in watts. It doesn't measure that, so it counts as lost.
const MeterPower = 2

// flow is what passes one meter's place in a step. Powers are means over the step, in whole watts and var, so that sums are exact.
type flow struct {
	// These are as the meter sees them, by phase.
	active, reactive [3]int64
	voltage          [3]float64

	used, generated, stolen, lost int64
	// drawn and drawnReactive are what the line carries for it, theft included.
	drawn, drawnReactive [3]int64
	open                 bool
}

// flows is a whole district in one step.
type flows struct {
	interval
	situation
	frequency float64
	meters    []flow // by place
}

// shopShares divides a shop's load among the phases.
var shopShares = [3]float64{0.38, 0.33, 0.29}

// draw works out what a customer uses and makes. Loads take a constant power, whatever the voltage.
func (m *Model) draw(d *ledger.District, number int, at *flows) *flow {
	c, f := &m.Customers[number], &at.meters[number+1]
	if *f = (flow{open: d.Meters[number+1].OpenIn(at.step)}); f.open {
		return f
	}
	demand, share := m.demand(number, &at.interval), at.of(number).theft
	for phase := range 3 {
		part := 1.0
		if c.Shop {
			part = shopShares[(phase+number)%3]
		}
		if at.out[phase] || !c.Shop && phase != c.Phase {
			continue
		}
		used := whole(demand * part)
		stolen, generated := whole(float64(used)*share), whole(c.Panels*at.sunshine)
		f.used, f.stolen, f.generated = f.used+used, f.stolen+stolen, f.generated+generated
		f.drawn[phase], f.drawnReactive[phase] = used-generated, whole(float64(used)*c.reactive)
		f.active[phase], f.reactive[phase] = used-stolen-generated, whole(float64(used-stolen)*c.reactive)
	}
	return f
}

func whole(x float64) int64 { return int64(math.Round(x)) }

// solve works out a step. The result is valid until the next call.
func (m *Model) solve(d *ledger.District, step uint64) *flows {
	at := &m.flows
	m.moveTo(&at.interval, step)
	at.moveTo(d, step)
	middle, nominal := (at.from+at.to)/2, m.Grid.Voltage
	at.frequency = 50 + 0.05*smooth(mix(m.seed, ofFrequency), middle, 5*minute)

	transformer := &at.meters[registry.TransformerPlace]
	*transformer = flow{}
	for number := range m.Customers {
		f := m.draw(d, number, at)
		for phase := range 3 {
			transformer.active[phase] += f.drawn[phase]
			transformer.reactive[phase] += f.drawnReactive[phase]
		}
	}
	supply, rated := tap+0.006*smooth(mix(m.seed, ofSupply), middle, 2*hour), m.Grid.KVA*1000/3
	for phase := range 3 {
		drop := (transformerResistance*float64(transformer.active[phase]) + transformerReactance*float64(transformer.reactive[phase])) / rated
		transformer.voltage[phase] = nominal * max(leastVoltage, supply+0.002*smooth(mix(m.seed, ofPhase+uint64(phase)), middle, 30*minute)-drop)
		if at.out[phase] {
			continue
		}
		var lost float64
		for i := range m.lines {
			lost += m.along(&m.lines[i], phase, at)
		}
		transformer.active[phase] += whole(lost)
		transformer.lost += whole(lost)
	}
	return at
}

// along sets the voltages on one phase of a line, and returns its loss in watts. Currents are taken at the nominal voltage.
func (m *Model) along(l *line, phase int, at *flows) (lost float64) {
	var active, reactive int64 // of the customers from here on
	for _, number := range l.customers {
		active, reactive = active+at.meters[number+1].drawn[phase], reactive+at.meters[number+1].drawnReactive[phase]
	}
	nominal, voltage, distance := m.Grid.Voltage, at.meters[registry.TransformerPlace].voltage[phase], 0.0
	for _, number := range l.customers {
		c, f := &m.Customers[number], &at.meters[number+1]
		ohms, inPhase, across := l.ohmsPerMetre*(c.Distance-distance), float64(active)/nominal, float64(reactive)/nominal
		voltage, lost = voltage-ohms*(inPhase+lineReactance*across), lost+ohms*(inPhase*inPhase+across*across)
		active, reactive, distance = active-f.drawn[phase], reactive-f.drawnReactive[phase], c.Distance
		if c.Shop || c.Phase == phase {
			inPhase, across = float64(f.drawn[phase])/nominal, float64(f.drawnReactive[phase])/nominal
			f.voltage[phase] = max(voltage-c.serviceOhms*inPhase, leastVoltage*nominal)
			lost += c.serviceOhms*(inPhase*inPhase+across*across) + MeterPower
		}
	}
	return lost
}

// add returns a tally after a step with this flow.
func (m *Model) add(t registry.Tally, f *flow, stuck bool) registry.Tally {
	seconds := int64(m.Grid.Interval.Seconds())
	switch net := seconds * (f.active[0] + f.active[1] + f.active[2]); {
	case stuck:
		t.Missed += net
	case net > 0:
		t.Import += net
	default:
		t.Export -= net
	}
	t.Used, t.Generated, t.Stolen, t.Lost = t.Used+seconds*f.used, t.Generated+seconds*f.generated, t.Stolen+seconds*f.stolen, t.Lost+seconds*f.lost
	return t
}
