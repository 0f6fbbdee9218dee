package district

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func payloads(readings []sent) (all []string) {
	for _, s := range readings {
		all = append(all, s.at.UTC().Format(time.RFC3339Nano)+s.payload)
	}
	return all
}

func TestAnOutageBringsALastGaspAndThenNothing(t *testing.T) {
	// It covers every interval that it touches: steps 41 to 43.
	r := start(t, usual(7, 50, june15), registry.Incident{Kind: registry.Outage, Phase: "B", At: 10*time.Hour + time.Minute, For: 35 * time.Minute}).to(42, 1)
	onB, onA, shop := r.first(func(c Customer) bool { return c.Phase == 1 }), r.first(func(c Customer) bool { return c.Phase == 0 }), r.first(func(c Customer) bool { return c.Shop })
	if out := r.Unreachable(r.District); !out[onB] || out[onA] || out[shop] || out[registry.TransformerPlace] {
		t.Errorf("these are unreachable: %v", out)
	}
	r.to(day96, 1)
	before, gasp, after := r.sent[onB][39], r.sent[onB][40], r.sent[onB][41]
	if gasp.event != "last_gasp" || gasp.at.Sub(before.at) != 200*time.Millisecond || gasp.v["voltage_v"] != 0 || gasp.v["import_kwh"] != before.v["import_kwh"] || after.step != 44 || after.event != "" {
		t.Errorf("the meter sends %v", payloads(r.sent[onB][39:42]))
	}
	if s, transformer := r.sent[shop][41], r.sent[0][41]; len(r.sent[onA]) != day96 || s.v["voltage_b_v"] != 0 || s.v["voltage_a_v"] < 200 || transformer.v["current_b_a"] != 0 || transformer.v["voltage_b_v"] < 200 {
		t.Errorf("a shop sends %s, and the transformer %s", s.payload, transformer.payload)
	}
}

func TestSilenceTheftStuckAndDriftChangeOnlyWhatTheyShould(t *testing.T) {
	grid := usual(7, 20, june15)
	grid.Solar = 0
	plain := start(t, grid).to(day96, 1)
	during := func(i registry.Incident) registry.Incident {
		i.At, i.For = 10*time.Hour, 2*time.Hour
		return i
	}
	r := start(t, grid, during(registry.Incident{Kind: registry.Silence, Meter: 0}), during(registry.Incident{Kind: registry.Theft, Meter: 1, Share: 0.6}),
		during(registry.Incident{Kind: registry.Stuck, Meter: 2}), during(registry.Incident{Kind: registry.ClockDrift, Meter: 3, PerDay: -48 * time.Minute})).to(45, 1)
	if silent := r.Tallies(r.District)[1]; silent != start(t, grid).to(45, 1).Meters[1].Tally {
		t.Errorf("the truth of a silent meter is %+v", silent)
	}
	r.to(day96, 1)
	for _, place := range []int{registry.TransformerPlace, 1, 5} {
		if !slices.Equal(payloads(r.sent[place]), payloads(plain.sent[place])) {
			t.Errorf("the readings of place %d have changed", place)
		}
	}
	for i := range day96 {
		arrives, seen, gains, drift := uint64(i+1), 1.0, plain.net(3)[uint64(i+1)], time.Duration(0)
		if 40 <= i && i < 48 {
			arrives, seen, gains, drift = 49, 0.4, 0, time.Duration(39-i)*30*time.Second
		}
		thief, stuck := r.sent[2][i].v["active_power_kw"], r.sent[3][i].v["active_power_kw"]
		if r.sent[1][i].arrived != arrives || math.Abs(thief-seen*plain.sent[2][i].v["active_power_kw"]) > 0.001 ||
			math.Abs(r.net(3)[uint64(i+1)]-gains) > 3e-6 || stuck != plain.sent[3][i].v["active_power_kw"] || r.sent[4][i].at.Sub(plain.sent[4][i].at) != drift {
			t.Errorf("step %d is wrong: %v", i+1, payloads([]sent{r.sent[1][i], r.sent[2][i], r.sent[3][i], r.sent[4][i]}))
		}
	}
}

func TestReadingsDontDependOnHowFarEachTickGoes(t *testing.T) {
	play := func(most uint64) *run {
		r := start(t, usual(2, 20, june15),
			registry.Incident{Kind: registry.Silence, Meter: 4, At: 2 * time.Hour, For: 30 * time.Hour}, registry.Incident{Kind: registry.Outage, At: 20 * time.Hour, For: 6 * time.Hour},
			registry.Incident{Kind: registry.Outage, Phase: "A", At: 26 * time.Hour, For: time.Hour})
		r.to(30, most).SetRelay(5, true)
		r.to(60, most).SetRelay(5, false)
		return r.to(2*day96, most)
	}
	slow, fast := play(1), play(50)
	for place := range slow.sent {
		if !slices.Equal(payloads(slow.sent[place]), payloads(fast.sent[place])) {
			t.Errorf("place %d differs", place)
		}
	}
	if backfilled := slow.sent[5]; backfilled[29].relay != "closed" || backfilled[30].relay != "open" || backfilled[60].relay != "closed" || len(slow.Meters[5].Switched) != 0 {
		t.Errorf("the silent meter's relay was %s, %s, %s, and %v is still kept", backfilled[29].relay, backfilled[30].relay, backfilled[60].relay, slow.Meters[5].Switched)
	}
}

func TestTheClockKeepsItsSpeedAndWaitsAfterADelay(t *testing.T) {
	r := start(t, usual(1, 5, june15))
	r.Plan.Clock.Speed = 9000 // a step each 100 ms
	for _, c := range []struct {
		at, wait int // in ms
		step     uint64
	}{{0, 0, 1}, {40, 60, 1}, {130, 0, 2}, {150, 50, 2}, {410, 0, 5}, {5000, 0, 8}, {5000, 50, 8}, {1000, 100, 8}} {
		tick, wait := NextTick(r.District, june15.Add(time.Duration(c.at)*time.Millisecond), 100)
		if wait == 0 {
			r.Advance(tick)
		}
		if wait != time.Duration(c.wait)*time.Millisecond || r.Clock.Step != c.step {
			t.Errorf("at %d ms it is at step %d and waits %s, want %d and %d ms", c.at, r.Clock.Step, wait, c.step, c.wait)
		}
	}
}

func TestIncidentsThatComeLateAreNamed(t *testing.T) {
	r := start(t, usual(1, 5, june15))
	r.Advance(journal.ClockTick{Step: 8})
	edited := *r.Plan
	edited.Incidents = []registry.Incident{
		{Kind: registry.Stuck, At: time.Hour}, {Kind: registry.Outage, At: time.Hour, For: time.Hour}, {Kind: registry.Silence, AtOnce: true}, {Kind: registry.Silence, At: 2 * time.Hour},
	}
	r.Edit(&edited)
	want := []string{"the stuck register of meter 0, due at 1h0m0s, was added later and began at 2h0m0s", "the outage of all phases, due at 1h0m0s, was added after its end and never began"}
	if got := Late(r.District); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestIncidentsAreReadAsUsersWriteThem(t *testing.T) {
	for text, want := range map[string]any{
		`{"at": "0s", "outage": {}}`:                        registry.Incident{Kind: registry.Outage},
		`{"for": "45m", "theft": {"meter": 4, "share": 1}}`: registry.Incident{Kind: registry.Theft, AtOnce: true, For: 45 * time.Minute, Meter: 4, Share: 1},
		`{"clockDrift": {"meter": 0, "perDay": "-5m"}}`:     registry.Incident{Kind: registry.ClockDrift, AtOnce: true, PerDay: -5 * time.Minute},
		`{}`: "exactly one of", `{"outage": {}, "stuck": {"meter": 1}}`: "exactly one of", `{"stuck": {}}`: "needs a meter", `{"stuck": {"meter": 5}}`: "0 to 4",
		`{"outage": {"phases": "A"}}`: "phases", `{"outage": {"phase": "AB"}}`: "not A, B or C", `{"at": "1d", "outage": {}}`: `"1d" is not a duration`,
		`{"at": "-1h", "outage": {}}`: "from 0s", `{"for": "0s", "outage": {}}`: "1s at least", `{"theft": {"meter": 1, "share": 60}}`: "1 at most", `{"clockDrift": {"meter": 1}}`: "needs a perDay",
	} {
		got, err := ParseIncident([]byte(text))
		if err == nil {
			err = CheckIncident(got, usual(1, 5, june15))
		}
		if cause, refused := want.(string); refused && (err == nil || !strings.Contains(err.Error(), cause)) || !refused && (err != nil || got != want) {
			t.Errorf("%s gives %+v and %v, want %v", text, got, err, want)
		}
	}
}
