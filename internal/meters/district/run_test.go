package district

import (
	"math"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

const day96 = 96

var june15 = time.Date(2026, 6, 15, 0, 0, 0, 0, time.UTC)

// usual has the defaults of a District.
func usual(seed int64, households int, start time.Time) registry.Grid {
	g := registry.Grid{
		Seed: seed, Voltage: 220, Households: households, Shops: households / 16, Solar: households / 5, Chargers: households / 10,
		Interval: 15 * time.Minute, Start: start.Unix(),
	}
	g.KVA = 50 * math.Ceil(3.5*float64(g.Customers())/50)
	return g
}

// sent is a reading as its receiver has it.
type sent struct {
	at            time.Time
	step, arrived uint64
	v             map[string]float64
	relay, event  string
	payload       string
}

// run is a district whose meters send as soon as they can.
type run struct {
	*Model
	*ledger.District
	t    *testing.T
	sent [][]sent // by place
}

func start(t *testing.T, grid registry.Grid, incidents ...registry.Incident) *run {
	r := &run{Model: New(grid), District: new(ledger.District), t: t, sent: make([][]sent, grid.Customers()+1)}
	r.Edit(&registry.Plan{Grid: grid, Clock: registry.Clock{Speed: 1, End: 1 << 16}, Incidents: incidents})
	if err := Check(r.Plan); err != nil {
		t.Fatal(err)
	}
	return r
}

// to ticks up to a step, by so many at most.
func (r *run) to(step, most uint64) *run {
	for r.Clock.Step < step {
		r.Advance(journal.ClockTick{Step: min(step, r.Clock.Step+most, NextStop(r.District))})
		for reading := range r.Owed(r.District, func(int) bool { return true }) {
			if reading.AfterStep != r.Meters[reading.Place].Tally.Step {
				r.t.Fatalf("place %d is at step %d, and a reading follows %d", reading.Place, r.Meters[reading.Place].Tally.Step, reading.AfterStep)
			}
			r.Meters[reading.Place].Tally = reading.Tally
			s := sent{at: reading.MeasuredAt, step: reading.Tally.Step, arrived: r.Clock.Step, v: make(map[string]float64, len(reading.Values)), payload: string(reading.Payload())}
			if s.relay = reading.Relay(); reading.LastGasp {
				s.event = LastGaspEvent
			}
			for i, units := range reading.Values {
				s.v[Fields[i].Name] = float64(units) / math.Pow10(Fields[i].Decimals)
			}
			r.sent[reading.Place] = append(r.sent[reading.Place], s)
		}
	}
	return r
}

// series returns one field of a meter's readings.
func (r *run) series(place int, field string) (values []float64) {
	for _, s := range r.sent[place] {
		values = append(values, s.v[field])
	}
	return values
}

// net returns what a meter's registers have gained in each step in which it has sent: import less export.
func (r *run) net(place int) map[uint64]float64 {
	gained, before := map[uint64]float64{}, 0.0
	for _, s := range r.sent[place] {
		now := s.v["import_kwh"] - s.v["export_kwh"]
		gained[s.step], before = now-before, now
	}
	return gained
}

func (r *run) first(is func(Customer) bool) (place int) {
	for number, c := range r.Customers {
		if is(c) {
			return number + 1
		}
	}
	r.t.Fatal("the district has no such customer")
	return 0
}

func mean(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum / float64(len(x))
}

func correlation(x, y []float64) float64 {
	mx, my := mean(x), mean(y)
	var xy, xx, yy float64
	for i := range x {
		xy, xx, yy = xy+(x[i]-mx)*(y[i]-my), xx+(x[i]-mx)*(x[i]-mx), yy+(y[i]-my)*(y[i]-my)
	}
	return xy / math.Sqrt(xx*yy)
}
