package district

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func TestTheBooksBalanceInEveryIntervalAndRegistersFollowPower(t *testing.T) {
	for seed := range int64(18) {
		grid := usual(seed, []int{1, 2, 7, 50, 130, 940}[seed%6], june15.AddDate(0, 0, 41*int(seed)).Add(time.Duration(seed)*7*time.Minute))
		grid.Interval = []time.Duration{15 * time.Minute, time.Hour, time.Minute, 7 * time.Second}[seed%4]
		last := grid.Customers() - 1
		at := func(step int) time.Duration { return time.Duration(step) * grid.Interval }
		r := start(t, grid,
			registry.Incident{Kind: registry.Outage, Phase: "B", At: at(10), For: at(3)}, registry.Incident{Kind: registry.Outage, At: at(12), For: at(4)},
			registry.Incident{Kind: registry.Theft, Meter: last, Share: 0.6, At: at(20)}, registry.Incident{Kind: registry.Silence, At: at(8), For: at(20)},
			registry.Incident{Kind: registry.Stuck, Meter: last / 2, At: at(30), For: at(5)})
		r.to(25, 1).SetRelay(1, true)
		r.to(27, 1).SetRelay(1, false)
		r.to(27, 1)
		truths := [][]registry.Tally{nil}
		for step := uint64(1); step <= 27; step++ { // while the silent meter keeps the relay's past
			truths = append(truths, r.StepTruth(r.District, step, nil))
		}
		for step := uint64(28); step <= 48; step++ {
			truths = append(truths, r.to(step, 1).StepTruth(r.District, step, nil))
		}

		gap := r.net(registry.TransformerPlace)
		for place, readings := range r.sent {
			net := r.net(place)
			for i, s := range readings {
				if place > 0 {
					gap[s.step] -= net[s.step]
				}
				if i > 0 && (s.v["import_kwh"] < readings[i-1].v["import_kwh"] || s.v["export_kwh"] < readings[i-1].v["export_kwh"]) {
					t.Fatalf("seed %d: a register of place %d falls at step %d", seed, place, s.step)
				}
				if byPower := s.v["active_power_kw"]*grid.Interval.Hours() - float64(truths[s.step][place].Missed)/3.6e6; math.Abs(byPower-net[s.step]) > 3e-6 {
					t.Fatalf("seed %d: place %d gains %v kWh at step %d, and its power says %v", seed, place, net[s.step], s.step, byPower)
				}
			}
		}
		for step := uint64(1); step <= 48; step++ {
			b := BooksOf(truths[step])
			if hidden := float64(b.Lost+b.Stolen+b.Missed) / 3.6e6; math.Abs(gap[step]-hidden) > max(0.001*float64(b.Fed)/3.6e6, 3e-6) {
				t.Fatalf("seed %d, step %d: the meters leave %v kWh unexplained, and the truth has %v", seed, step, gap[step], hidden)
			}
		}
		if b := BooksOf(r.Tallies(r.District)); b.Supplied != b.Metered+b.Lost+b.Stolen+b.Missed || b.Stolen == 0 || b.Missed == 0 {
			t.Errorf("seed %d: the books are %+v", seed, b)
		}
	}
}

func TestAUsualDistrictKeepsItsVoltageAndLosesAFewPercent(t *testing.T) {
	for seed := range int64(60) {
		households := []int{50, 50, 50, 80, 50, 50, 50, 50, 50, 300}[seed%10]
		r := start(t, usual(seed, households, june15.AddDate(0, 0, 37*int(seed)))).to(day96, 1)
		for place := range r.sent {
			if voltages := r.series(place, "voltage_v"); slices.Min(voltages) < 198 || slices.Max(voltages) > 235.4 {
				t.Errorf("seed %d: place %d has from %v to %v V", seed, place, slices.Min(voltages), slices.Max(voltages))
			}
		}
		if b := BooksOf(r.Tallies(r.District)); b.Lost*100 < 2*b.Fed || b.Lost*100 > 6*b.Fed {
			t.Errorf("seed %d: it loses %.2f%%", seed, 100*float64(b.Lost)/float64(b.Fed))
		}
	}
}

func TestHouseholdsFollowThePublishedShapeOnlyInTheirMean(t *testing.T) {
	published := map[time.Month][]float64{ // BDEW H0, on a weekday
		time.January: {58, 43, 40, 39, 39, 47, 90, 129, 134, 123, 116, 118, 131, 130, 115, 105, 105, 129, 166, 187, 168, 141, 117, 86},
		time.July:    {74, 55, 50, 47, 49, 59, 98, 130, 142, 144, 139, 142, 158, 153, 132, 119, 115, 122, 142, 165, 167, 158, 145, 112},
	}
	for seed := range int64(6) {
		month := []time.Month{time.January, time.July}[seed%2]
		grid := usual(seed, 500, time.Date(2026, month, 14, 0, 0, 0, 0, time.FixedZone("", 8*3600)))
		grid.Shops, grid.Solar, grid.Chargers, grid.Offset = 0, 0, 0, 8*3600
		r := start(t, grid).to(2*day96, 1)
		all, hourly := make([]float64, day96), make([]float64, 24)
		for place := 1; place <= 500; place++ {
			for i, kW := range r.series(place, "active_power_kw")[:day96] {
				all[i], hourly[i/4] = all[i]+kW, hourly[i/4]+kW
			}
		}
		if c := correlation(hourly, published[month]); c < 0.9 {
			t.Errorf("seed %d: the mean correlates at %.3f with the shape of %s", seed, c, month)
		}
		var withMean, withNextDay []float64
		for place := 1; place <= 500; place++ {
			own := r.series(place, "active_power_kw")
			withMean, withNextDay = append(withMean, correlation(own[:day96], all)), append(withNextDay, correlation(own[:day96], own[day96:]))
		}
		if slices.Max(withMean) > 0.85 || mean(withMean) > 0.6 || mean(withNextDay) > 0.5 {
			t.Errorf("seed %d: a household correlates with the mean at up to %.2f and %.2f on average, and with its next day at %.2f", seed, slices.Max(withMean), mean(withMean), mean(withNextDay))
		}
	}
}

func TestShopsPanelsAndCarsKeepTheirHours(t *testing.T) {
	r := start(t, usual(3, 50, june15))
	var panels [2][]float64
	var byHour [24]struct{ shop, cars, sun float64 }
	for step := uint64(1); step <= 6*day96; step++ {
		hour, found := &byHour[(step-1)%day96/4], 0
		for number, truth := range r.StepTruth(r.District, step, nil)[1:] {
			switch c := r.Customers[number]; {
			case c.Shop:
				hour.shop += float64(truth.Used)
			case c.Charger:
				hour.cars += float64(truth.Used)
			case c.Panels > 0 && found < 2:
				hour.sun, panels[found], found = hour.sun+float64(truth.Generated), append(panels[found], float64(truth.Generated)), found+1
			}
		}
	}
	if byHour[13].shop < 4*byHour[3].shop || byHour[21].cars < 3*byHour[13].cars || byHour[1].sun != 0 || byHour[12].sun < 2*byHour[7].sun {
		t.Errorf("by the hour: %+v", byHour)
	}
	if noon := []float64{panels[0][48], panels[0][48+day96], panels[0][48+2*day96], panels[0][48+3*day96]}; correlation(panels[0], panels[1]) < 0.999 || slices.Max(noon) < 1.1*slices.Min(noon) {
		t.Errorf("two panels correlate at %v, and one gives %v at noon", correlation(panels[0], panels[1]), noon)
	}
}

func TestVoltageSagsWithLoadAndDistanceAndLossesGrowWithTheSquare(t *testing.T) {
	grid := usual(5, 60, june15)
	grid.Shops, grid.Solar, grid.Chargers = 0, 0, 0
	r := start(t, grid).to(day96, 1)
	var distances, voltages, squares, losses, loads []float64
	for number, c := range r.Customers {
		distances, voltages = append(distances, c.Distance), append(voltages, mean(r.series(number+1, "voltage_v")))
	}
	for _, s := range r.sent[registry.TransformerPlace] {
		lost := float64(r.StepTruth(r.District, s.step, nil)[0].Lost)/900 - 60*MeterPower
		squares, losses, loads = append(squares, math.Log(s.v["current_a"])), append(losses, math.Log(lost)), append(loads, s.v["active_power_kw"])
	}
	low, high := slices.Index(squares, slices.Min(squares)), slices.Index(squares, slices.Max(squares))
	if power := (losses[high] - losses[low]) / (squares[high] - squares[low]); power < 1.7 || power > 2.3 {
		t.Errorf("losses grow with the current to the power of %.2f", power)
	}
	far := 1 + slices.Index(distances, slices.Max(distances))
	if byDistance, byLoad := correlation(distances, voltages), correlation(loads, r.series(far, "voltage_v")); byDistance > -0.7 || byLoad > -0.5 {
		t.Errorf("voltage correlates with distance at %.2f, and with load at %.2f", byDistance, byLoad)
	}

	grid.Solar = 60
	sunny := start(t, grid).to(day96, 1)
	noon := slices.Index(sunny.series(0, "active_power_kw"), slices.Min(sunny.series(0, "active_power_kw")))
	if at, transformer := sunny.sent[far][noon], sunny.sent[0][noon]; transformer.v["export_kwh"] == 0 || at.v["voltage_v"] <= transformer.v["voltage_v"] || at.v["power_factor"] >= 0 {
		t.Errorf("with panels everywhere, the far end has %s, and the transformer %s", at.payload, transformer.payload)
	}
}

func TestAnOpenRelayTakesItsLoadOffTheTransformer(t *testing.T) {
	grid := usual(1, 20, june15)
	closed, opened := start(t, grid).to(60, 1), start(t, grid).to(50, 1)
	shop := opened.first(func(c Customer) bool { return c.Shop })
	opened.SetRelay(shop, true)
	opened.to(55, 1).SetRelay(shop, false)
	opened.to(60, 1)
	for i, s := range opened.sent[shop] {
		isOpen, load := 50 <= i && i < 55, closed.sent[shop][i].v["active_power_kw"]
		relief := closed.sent[0][i].v["active_power_kw"] - opened.sent[0][i].v["active_power_kw"]
		if isOpen != (s.relay == "open") || isOpen && (s.v["current_a"] != 0 || s.v["voltage_v"] < 200 || math.Abs(relief-load) > 0.1*load) || !isOpen && relief != 0 {
			t.Errorf("step %d: the shop would draw %v kW, the transformer is relieved of %v, and the reading is %s", s.step, load, relief, s.payload)
		}
	}
}

func TestAPayloadIsAPlainObject(t *testing.T) {
	r := Reading{Values: []int64{2301, 0, -1500, 20, -999, 5000, 1_250_000, 1}, RelayOpen: true, LastGasp: true}
	const want = `{"voltage_v":230.1,"current_a":0,"active_power_kw":-1.5,"reactive_power_kvar":0.02,"power_factor":-0.999,` +
		`"frequency_hz":50,"import_kwh":1.25,"export_kwh":0.000001,"relay":"open","event":"last_gasp"}`
	if got := string(r.Payload()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestDecimalsAndNames(t *testing.T) {
	for units, want := range map[int64]string{0: "0", 5: "0.005", -5: "-0.005", 1200: "1.2", -1_000_000: "-1000", 230_105: "230.105"} {
		if got := string(AppendDecimal(nil, units, 3)); got != want {
			t.Errorf("%d thousandths are written %s", units, got)
		}
	}
	for name, want := range map[string]int{"a-b-transformer": 0, "a-b-0": 1, "a-b-12": 13, "a-b-012": -1, "a-b-+1": -1, "a-b-x": -1, "7": -1} {
		if district, place := ParseDeviceName(name); want >= 0 && (district != "a-b" || place != want) || want < 0 && district != "" {
			t.Errorf("%s is place %d of %q", name, place, district)
		}
	}
}
