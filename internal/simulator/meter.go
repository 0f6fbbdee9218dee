// Package simulator plays the devices that Device resources have claimed: their
// heartbeats, their Leases and their readings. They all share their terminal's active pod.
package simulator

import (
	"encoding/json"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"github.com/fusionsim/fusionsim/internal/ledger"
)

type reading struct {
	Sequence   uint64  `json:"sequence"`
	DeviceName string  `json:"device_name"`
	CapturedAt float64 `json:"captured_at"`
	Metrics    metrics `json:"metrics"`
}

type metrics struct {
	Voltage     float64 `json:"voltage_v"`
	Current     float64 `json:"current_a"`
	Temperature float64 `json:"temperature_c"`
	ActivePower float64 `json:"active_power_kw"`
}

// Measure returns a device's reading, as JSON. Its metrics depend only on the
// device's seed and the sequence number, so they carry on across a failover,
// and an experiment can be repeated.
func Measure(d ledger.Device, sequence uint64, now time.Time) []byte {
	payload, _ := json.Marshal(reading{ // holds nothing that JSON can't
		Sequence: sequence, DeviceName: d.Profile.Name, CapturedAt: float64(now.UnixMicro()) / 1e6,
		Metrics: household(seedOf(d), sequence),
	})
	return payload
}

func seedOf(d ledger.Device) uint64 {
	if s := d.Profile.Simulation; s.Seeded {
		return uint64(s.Seed)
	}
	h := fnv.New64a()
	h.Write(d.GUID[:])
	return h.Sum64()
}

// household is a single-phase meter: a base load that drifts, and an appliance
// that is on for a minute's worth of readings now and then. The voltage sags
// and the meter warms with the current.
func household(seed, sequence uint64) metrics {
	draw := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
	house, spell, instant := draw(0), draw(1<<63|sequence/60), draw(sequence)
	drift := math.Sin(2 * math.Pi * (float64(sequence)/900 + house.Float64()))

	current := (1.5 + 2*house.Float64()) * (1 + 0.3*drift + 0.04*(instant.Float64()-0.5))
	if spell.Float64() < 0.25 {
		current += 4 + 6*spell.Float64()
	}
	current = round(current, 2)
	voltage := round(232-1.5*drift-0.35*current+instant.Float64()-0.5, 1)
	powerFactor := 0.92 + 0.07*house.Float64()
	return metrics{
		Voltage: voltage, Current: current,
		Temperature: round(24+6*house.Float64()+2*drift+0.2*current, 1),
		ActivePower: round(voltage*current*powerFactor/1000, 3),
	}
}

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
