package wire

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/fusionsim/fusionsim/internal/core/series"
)

// Quantity is something that a meter measures. A reading names the whole meter's as voltage_v, and a phase's as voltage_a_v.
type Quantity struct{ name, unit string }

// The quantities.
var (
	Voltage       = Quantity{"voltage", "_v"}
	Current       = Quantity{"current", "_a"}
	ActivePower   = Quantity{"active_power", "_kw"}
	ReactivePower = Quantity{"reactive_power", "_kvar"}
	PowerFactor   = Quantity{"power_factor", ""}
	Frequency     = Quantity{"frequency", "_hz"}
	Import        = Quantity{"import", "_kwh"}
	Export        = Quantity{"export", "_kwh"}
)

// Total is the phase of a whole meter. The others are 1, 2 and 3.
const Total = 0

func (q Quantity) metric(phase int) string {
	return q.name + []string{"", "_a", "_b", "_c"}[phase] + q.unit
}

// Values is one reading.
type Values struct {
	metric func(string) json.RawMessage
	// SinglePhase means that it has no value by phase. The meter's own are then those of phase 1, whichever phase it is on.
	SinglePhase bool
}

// ValuesOf reads a reading's JSON.
func ValuesOf(payload []byte) Values {
	v := Values{metric: series.Metrics(payload)}
	v.SinglePhase = !slices.ContainsFunc([]Quantity{Voltage, Current, ActivePower, ReactivePower, PowerFactor}, func(q Quantity) bool {
		return v.metric(q.metric(1)) != nil || v.metric(q.metric(2)) != nil || v.metric(q.metric(3)) != nil
	})
	return v
}

// Get returns a value in the unit of its name, if the reading has it. One that is too large for a float64 is infinite.
func (v Values) Get(q Quantity, phase int) (value float64, has bool) {
	if v.SinglePhase && phase == 1 {
		phase = Total
	}
	number := v.metric(q.metric(phase))
	value, _ = strconv.ParseFloat(string(number), 64)
	return value, number != nil
}
