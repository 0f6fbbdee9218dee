package district

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// lastGaspAfter is how long after the start of an outage a meter measures for the last time.
const lastGaspAfter = 200 * time.Millisecond

// Reading is what one meter sends for one step.
type Reading struct {
	Place      int
	MeasuredAt time.Time
	// Tally is the meter's after this reading, and AfterStep the step of its reading before.
	Tally     registry.Tally
	AfterStep uint64

	RelayOpen, LastGasp bool
	// Values are by their place in Fields, in units of a field's last decimal. A single-phase meter has only the first few.
	Values []int64
}

// Field is a number in a reading.
type Field struct {
	Name     string
	Decimals int
}

// Fields lists the numbers of a three-phase meter, beginning with those that every meter has.
var Fields = func() []Field {
	fields := []Field{
		{"voltage_v", 1}, {"current_a", 3}, {"active_power_kw", 3}, {"reactive_power_kvar", 3}, {"power_factor", 3},
		{"frequency_hz", 2}, {"import_kwh", EnergyDecimals}, {"export_kwh", EnergyDecimals},
	}
	for _, p := range []string{"a", "b", "c"} {
		fields = append(fields, Field{"voltage_" + p + "_v", 1}, Field{"current_" + p + "_a", 3},
			Field{"active_power_" + p + "_kw", 3}, Field{"reactive_power_" + p + "_kvar", 3}, Field{"power_factor_" + p, 3})
	}
	return fields
}()

// EnergyDecimals are more than a real meter shows, so that even a short interval's books balance.
const EnergyDecimals = 6

// InEnergyUnits converts joules to the last decimal of a number of kWh.
func InEnergyUnits(joules int64) int64 { return whole(float64(joules) / 3.6) }

// Owed yields, step by step, the readings that the meters have yet to send up to the district's present step. A meter that is
// silent or without power keeps its readings for later, and so does one for which present is false. A reading is valid until the next.
func (m *Model) Owed(d *ledger.District, present func(place int) bool) iter.Seq[*Reading] {
	return func(yield func(*Reading) bool) {
		now, before := situationAt(d, d.Clock.Step), situationAt(d, max(d.Clock.Step, 1)-1)
		var senders []Reading
		first := d.Clock.Step
		for place := range m.flows.meters {
			t := d.Meters[place].Tally
			if t.Step < d.Clock.Step && !now.of(place-1).silent && (!m.unpowered(&now, place) || !m.unpowered(&before, place)) && present(place) {
				senders, first = append(senders, Reading{Place: place, Tally: t}), min(first, t.Step)
			}
		}
		values := make([]int64, 0, len(Fields))
		for step := first + 1; step <= d.Clock.Step; step++ {
			now.moveTo(d, step)
			before.moveTo(d, step-1)
			var at *flows
			for i := range senders {
				r := &senders[i]
				if r.LastGasp = m.unpowered(&now, r.Place); r.Tally.Step >= step || r.LastGasp && m.unpowered(&before, r.Place) {
					continue
				}
				if at == nil {
					at = m.solve(d, step)
				}
				if m.measure(r, at, values); !yield(r) {
					return
				}
			}
		}
	}
}

func (m *Model) measure(r *Reading, at *flows, values []int64) {
	f, trouble := &at.meters[r.Place], at.of(r.Place-1)
	r.AfterStep, r.Tally, r.RelayOpen = r.Tally.Step, m.add(r.Tally, f, trouble.stuck), f.open
	r.Tally.Step = at.step
	r.MeasuredAt = time.Unix(m.Grid.Start, 0).Add(time.Duration(at.step)*m.Grid.Interval + trouble.drift.Round(time.Millisecond))
	frequency := whole(100 * at.frequency)
	if r.LastGasp {
		r.MeasuredAt, frequency = r.MeasuredAt.Add(lastGaspAfter-m.Grid.Interval), 0
	}
	registers := []int64{frequency, InEnergyUnits(r.Tally.Import), InEnergyUnits(r.Tally.Export)}

	if !m.hasThreePhases(r.Place) {
		r.Values = append(f.phase(m.Customers[r.Place-1].Phase).appendTo(values), registers...)
		return
	}
	phases := [3]electrical{f.phase(0), f.phase(1), f.phase(2)}
	var total electrical
	for _, p := range phases {
		total = electrical{total.voltage + p.voltage/3, total.current + p.current/3, total.active + p.active, total.reactive + p.reactive}
	}
	r.Values = append(total.appendTo(values), registers...)
	for _, p := range phases {
		r.Values = p.appendTo(r.Values)
	}
}

// electrical is one phase at a meter, or all three: their mean voltage and current, and the sums of their power.
type electrical struct {
	voltage, current float64
	active, reactive int64
}

func (f *flow) phase(phase int) electrical {
	e := electrical{voltage: f.voltage[phase], active: f.active[phase], reactive: f.reactive[phase]}
	if e.voltage > 0 {
		e.current = e.apparent() / e.voltage
	}
	return e
}

func (e electrical) apparent() float64 {
	active, reactive := float64(e.active), float64(e.reactive)
	return math.Sqrt(active*active + reactive*reactive)
}

func (e electrical) appendTo(values []int64) []int64 {
	factor := 1.0
	if apparent := e.apparent(); apparent > 0 {
		factor = float64(e.active) / apparent
	}
	return append(values, whole(10*e.voltage), whole(1000*e.current), e.active, e.reactive, whole(1000*factor))
}

// Relay is the state of the reading's relay, as the command relay names it.
func (r *Reading) Relay() string {
	if r.RelayOpen {
		return "open"
	}
	return "closed"
}

// LastGaspEvent is the value of a last gasp's field event. No other reading has that field.
const LastGaspEvent = "last_gasp"

// Payload is the reading's JSON.
func (r *Reading) Payload() []byte {
	text := append(make([]byte, 0, 28*len(r.Values)), '{')
	for i, value := range r.Values {
		text = append(append(append(text, '"'), Fields[i].Name...), `":`...)
		text = append(AppendDecimal(text, value, Fields[i].Decimals), ',')
	}
	if text = append(append(text, `"relay":"`...), r.Relay()...); r.LastGasp {
		text = append(text, `","event":"`+LastGaspEvent...)
	}
	return slices.Clip(append(text, `"}`...))
}

// AppendDecimal writes a number that is given in units of its last decimal, without zeros at its end.
func AppendDecimal(text []byte, units int64, decimals int) []byte {
	for ; decimals > 0 && units%10 == 0; decimals-- {
		units /= 10
	}
	if units < 0 {
		text, units = append(text, '-'), -units
	}
	scale := int64(math.Pow10(decimals))
	if text = strconv.AppendInt(text, units/scale, 10); decimals > 0 {
		point := len(text)
		text = strconv.AppendInt(text, scale+units%scale, 10) // a 1, and then the decimals with their leading zeros
		text[point] = '.'
	}
	return text
}
