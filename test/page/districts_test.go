package page

import "testing"

func TestADistrictIsDrawnInItsOwnTime(t *testing.T) {
	t.Parallel()
	api := newGiven()
	customer := func(meter int, phase string, voltage float64, pairs ...any) object {
		return with(object{"meter": meter, "device_name": "n-" + string(rune('0'+meter)), "kind": "household", "phase": phase, "line": 0, "distance_m": 30 * (meter + 1), "voltage_v": voltage}, pairs...)
	}
	api.set("districts", answer{data: []object{{"name": "n"}}})
	api.set("districts/n/truth", answer{data: object{
		"name": "n", "transformer_id": "T", "transformer_kva": 200, "nominal_voltage_v": 220, "interval_s": 900, "speed": 1440, "loss_rate": 0.0312, "unmetered_rate": 0.05,
		"start": "2026-06-15T00:00:00+08:00", "simulated_time": "2026-06-15T10:15:00+08:00",
		"customers": []object{customer(0, "A", 228), customer(1, "B", 0), customer(2, "C", 210, "solar_kwp", 3), customer(3, "A", 203), customer(4, "ABC", 220, "kind", "shop")},
		"incidents": []object{
			{"kind": "outage", "phase": "B", "start": "2026-06-15T10:00:00+08:00", "end": "2026-06-15T10:15:00+08:00"},
			{"kind": "theft", "meter": 2, "start": "2026-06-15T10:15:00+08:00", "end": nil},
		},
	}})
	api.set("devices/T/readings", answer{data: []object{
		{"measured_at": "2026-06-15T02:15:00Z", "values": object{"active_power_a_kw": 7.5, "active_power_b_kw": 0, "active_power_c_kw": -1.5}},
		{"measured_at": "2026-06-15T02:00:00Z", "values": object{"active_power_a_kw": 7, "active_power_b_kw": 6, "active_power_c_kw": 5}},
	}})
	page := api.open(t)

	page.await("#district-losses, #district-time", `^Line loss 3.1%; by the meters 5.0%\n2026-06-15 10:15:00, at speed 1,440\n$`)
	page.await("#feeder .above, #feeder .below, #feeder .far-below", `^n-0: 228 V; phase A, 30 m\nn-2: 210 V; phase C, 90 m, panels\nn-3: 203 V`)
	page.await("#feeder .unpowered.troubled, #feeder .nominal.troubled", `^n-1: 0 V; phase B, 60 m, outage\nn-4: 220 V; phase ABC, 150 m, outage\n$`)
	page.await("#district-chart .u-series", `10:15:00\nA7.5\nB0.0\nC-1.5\n$`)
	api.set("districts", answer{data: []object{}})
	page.await("#district-section[hidden] h2", "District")
}
