package generator

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func TestAHouseholdsRegisterFollowsItsPowerAndStandsBehindAnOpenRelay(t *testing.T) {
	d := ledger.Device{Profile: &registry.Profile{Simulation: registry.Simulation{Interval: time.Minute}}}
	var kWh float64
	for ; d.Sequence < 500; d.Sequence++ {
		d.Controls.RelayOpen = d.Sequence/100 == 2
		m := Meter(&d.Profile.Simulation, nil)(d, time.Time{}, journal.SecondLevel)
		var reading struct{ Metrics map[string]float64 }
		if err := json.Unmarshal(m.Payload, &reading); err != nil {
			t.Fatal(err)
		}
		if d.Energy, kWh = m.Energy, kWh+reading.Metrics["active_power_kw"]/60; math.Abs(reading.Metrics["import_kwh"]-kWh) > 1e-6 {
			t.Fatalf("after %v kWh the reading is %s", kWh, m.Payload)
		}
	}
	if m := Meter(&d.Profile.Simulation, nil)(d, time.Time{}, journal.FirstLevel); kWh < 1 || m.Energy != 0 {
		t.Errorf("it has counted %v kWh, and at level 1 it gives %+v", kWh, m)
	}
}

func TestBoundsHoldAfterNoiseAndAPhaseShiftsAWave(t *testing.T) {
	sun := registry.Generator{Sine: &registry.Sine{Amplitude: 4, Period: 4 * time.Second, Phase: 90}, Min: new(0.0), Max: new(3.0)}
	for n, want := range []float64{3, 0, 0, 0, 3} {
		if got := generate(sun, 1, uint64(n), time.Second); math.Abs(got-want) > 1e-9 {
			t.Errorf("value %d is %v, want %v", n, got, want)
		}
	}
	sun.Noise = 100
	for n := range uint64(100) {
		if got := generate(sun, 1, n, time.Second); got < 0 || got > 3 {
			t.Errorf("with noise, value %d is %v", n, got)
		}
	}
}
