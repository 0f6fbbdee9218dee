package generator

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
)

type householdMetrics struct {
	Voltage     float64 `json:"voltage_v"`
	Current     float64 `json:"current_a"`
	Temperature float64 `json:"temperature_c"`
	ActivePower float64 `json:"active_power_kw"`
	// Import is nil in a log of level 1, which has no place for the register.
	Import *float64 `json:"import_kwh,omitempty"`
}

const millijoulesPerKWh = 3.6e9

// householdMeter adds a reading's power, for the length of an interval, to the device's register.
func householdMeter(d ledger.Device, now time.Time, level int) (m ledger.Measurement) {
	metrics := household(seedOf(d), d.Sequence-d.SeriesFrom)
	if level >= journal.SecondLevel {
		if m.Energy = d.Energy; !d.Controls.RelayOpen {
			m.Energy += int64(math.Round(metrics.ActivePower * d.Interval().Seconds() * 1e6))
		}
		metrics.Import = new(round(float64(m.Energy)/millijoulesPerKWh, 6))
	}
	m.Payload = payload(d, now.UnixMicro(), metrics)
	return m
}

// household is a single-phase meter: a base load that drifts, and an appliance
// that is on for a minute's worth of readings now and then. The voltage sags
// and the meter warms with the current.
func household(seed, n uint64) householdMetrics {
	draw := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
	house, spell, instant := draw(0), draw(1<<63|n/60), draw(n+1)
	drift := math.Sin(2 * math.Pi * (float64(n)/900 + house.Float64()))

	current := (1.5 + 2*house.Float64()) * (1 + 0.3*drift + 0.04*(instant.Float64()-0.5))
	if spell.Float64() < 0.25 {
		current += 4 + 6*spell.Float64()
	}
	current = round(current, 2)
	voltage := round(232-1.5*drift-0.35*current+instant.Float64()-0.5, 1)
	powerFactor := 0.92 + 0.07*house.Float64()
	return householdMetrics{
		Voltage: voltage, Current: current,
		Temperature: round(24+6*house.Float64()+2*drift+0.2*current, 1),
		ActivePower: round(voltage*current*powerFactor/1000, 3),
	}
}

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
