package generator

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

func TestTheDefaultMeterIsBelievable(t *testing.T) {
	currents := map[float64]bool{}
	for seed := range uint64(20) {
		for n := range uint64(2000) {
			m := household(seed, n)
			factor := m.ActivePower * 1000 / (m.Voltage * m.Current)
			if m.Voltage < 220 || m.Voltage > 240 || m.Current <= 0 || m.Current > 16 || factor < 0.91 || factor > 1 || m.Temperature > 40 {
				t.Fatalf("seed %d, reading %d: %+v, with a power factor of %.3f", seed, n, m, factor)
			}
			currents[m.Current] = true
		}
	}
	if len(currents) < 500 {
		t.Errorf("there are only %d different currents", len(currents))
	}
}

func TestGenerators(t *testing.T) {
	s := generated(map[string]registry.Generator{
		"sine":     {Sine: &registry.Sine{Mean: 230, Amplitude: 4, Period: 4 * time.Second}},
		"counter":  {Counter: &registry.Counter{Step: 0.01}},
		"constant": {Constant: new(1.23456789e-7)},
		"huge":     {Counter: &registry.Counter{Start: 1e308, Step: 1e308}},
	}, time.Second)
	for n, want := range map[uint64]string{
		0: `{"constant":1.23456789e-7,"counter":0,"huge":1e+308,"sine":230}`,
		1: `{"constant":1.23456789e-7,"counter":0.01,"huge":null,"sine":234}`,
		3: `{"constant":1.23456789e-7,"counter":0.03,"huge":null,"sine":226}`,
	} {
		if got, err := json.Marshal(s(7, n)); string(got) != want {
			t.Errorf("reading %d is %s, %v; want %s", n, got, err, want)
		}
	}
}

func TestAWalkHasIndependentStepsAndKeepsItsBounds(t *testing.T) {
	const steps = 20_000
	var squares, products, last float64
	bounded := registry.Generator{Walk: &registry.Walk{Start: 3, Step: 1, Min: new(0.0), Max: new(5.0)}}
	for n := range uint64(steps) {
		step := walk(7, n+1) - walk(7, n)
		squares, products, last = squares+step*step, products+step*last, step
		if x := generate(bounded, 7, n, time.Second); x < 0 || x > 5 || n == 0 && x != 3 {
			t.Fatalf("reading %d is %v", n, x)
		}
	}
	if variance, correlation := squares/steps, products/squares; math.Abs(variance-1) > 0.05 || math.Abs(correlation) > 0.03 {
		t.Errorf("the steps have variance %.3f and correlation %.3f", variance, correlation)
	}
}

func TestTheSameSeedGivesTheSameReadings(t *testing.T) {
	read := func(serial uint64, seed *int64) string {
		// Through an entry's bytes, as a standby gets it: a zero is not an absence.
		e, err := journal.Decode(journal.NewEntry(journal.Record{Kind: journal.Update, Profile: &registry.Profile{Simulation: registry.Simulation{
			Interval: time.Second, Seed: seed,
			Metrics: map[string]registry.Generator{"x": {Walk: &registry.Walk{Step: 1, Min: new(0.0)}, Noise: 0.5}},
		}}}).Body)
		if err != nil || e.Profile.Simulation.Metrics["x"].Walk.Min == nil {
			t.Fatalf("the profile came back as %+v, %v", e.Profile, err)
		}
		m := Meter(&e.Profile.Simulation, nil)(ledger.Device{GUID: registry.NewGUID(1, serial, 0), Profile: e.Profile, Sequence: 9}, time.Unix(0, 0), journal.TopLevel)
		return string(m.Payload)
	}
	if a, b := read(1, new(int64(0))), read(2, new(int64(0))); a != b {
		t.Errorf("one seed gives %s and %s", a, b)
	}
	if read(1, new(int64(0))) == read(1, new(int64(1))) || read(1, nil) == read(2, nil) {
		t.Error("other seeds, or other unseeded devices, give the same reading")
	}
}

func TestReplayEndsOrLoops(t *testing.T) {
	unix := replay.TimeOptions{Columns: []string{"t"}, Layout: "unix"}
	for _, c := range []struct {
		time       replay.TimeOptions
		loop       bool
		want       string
		measuredAt int64
	}{
		{replay.TimeOptions{}, true, `{"sequence":8,"device_name":"m","captured_at":1,"metrics":{"t":1770000000,"电压":230.10}}`, 0},
		{unix, true, `{"sequence":8,"device_name":"m","captured_at":1770000120,"metrics":{"t":"1770000000","电压":230.10}}`, 1770000120e6},
		{unix, false, "", 0},
	} {
		file, err := replay.Parse([]byte("t,电压\n1770000000,230.10\n1770000060,\n"), replay.Options{Time: c.time})
		if err != nil {
			t.Fatal(err)
		}
		player, err := replay.Open(file.Recording)
		if err != nil {
			t.Fatal(err)
		}
		d := ledger.Device{Profile: &registry.Profile{Name: "m"}, SeriesFrom: 5, Sequence: 7}
		d.Profile.Simulation = registry.Simulation{Recording: "digest", Loop: c.loop}
		if got := Meter(&d.Profile.Simulation, player)(d, time.Unix(1, 0), journal.TopLevel); string(got.Payload) != c.want || got.MeasuredAt != c.measuredAt {
			t.Errorf("got %s at %d, want %s at %d", got.Payload, got.MeasuredAt, c.want, c.measuredAt)
		}
	}
}
