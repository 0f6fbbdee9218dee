package simulator_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/edge/simulator"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func runDistricts(p *podtest.Pod) writer.Duty {
	s := simulator.Simulator{Gate: p.Gate, ReadState: p.State.Read, Random: rand.New(rand.NewPCG(1, 1)), Now: time.Now, Suspended: func() bool { return false }}
	return func(ctx context.Context, _ *writer.Term) {
		var parts sync.WaitGroup
		for _, run := range []func(context.Context){s.Run, s.RunCommands, s.RunDistricts} {
			parts.Go(func() { run(ctx) })
		}
		parts.Wait()
	}
}

func halfADay(speed float64) registry.Plan {
	return registry.Plan{
		Grid:  registry.Grid{Seed: 7, KVA: 50, Voltage: 220, Households: 5, Shops: 1, Solar: 2, Chargers: 1, Interval: 15 * time.Minute, Start: 1781452800, Offset: 8 * 3600},
		Clock: registry.Clock{Speed: speed, End: 48},
		Incidents: []registry.Incident{
			{Kind: registry.Outage, At: 2 * time.Hour, For: 15 * time.Minute}, {Kind: registry.Theft, Meter: 1, Share: 0.5, At: 3 * time.Hour},
			{Kind: registry.Silence, Meter: 2, At: 4 * time.Hour, For: 5 * time.Hour}, {Kind: registry.ClockDrift, Meter: 3, PerDay: time.Hour},
		},
	}
}

// offline gives each meter's readings as the model alone makes them. It tells between of each step.
func offline(plan registry.Plan, between func(*ledger.District)) [][]string {
	model, d, payloads := district.New(plan.Grid), new(ledger.District), make([][]string, plan.Grid.Customers()+1)
	for d.Edit(&plan); d.Clock.Step < plan.Clock.End; between(d) {
		d.Advance(journal.ClockTick{Step: d.Clock.Step + 1})
		for r := range model.Owed(d, func(int) bool { return true }) {
			d.Meters[r.Place].Tally, payloads[r.Place] = r.Tally, append(payloads[r.Place], string(r.Payload()))
		}
	}
	return payloads
}

func clockOf(p *podtest.Pod, transformer registry.GUID) (clock journal.ClockTick) {
	d := p.Device(transformer)
	p.State.Read(func(s *ledger.State) { clock = s.DistrictOf(d).Clock })
	return clock
}

func finish(t *testing.T, p *podtest.Pod, meters []registry.GUID, want [][]string) {
	t.Helper()
	podtest.Eventually(t, "the district to finish", func() bool { return clockOf(p, meters[0]).Finished })
	for place, guid := range meters {
		if got := p.Payloads(guid); !slices.Equal(got, want[place]) {
			t.Errorf("place %d has sent %d readings, which are not the model's %d", place, len(got), len(want[place]))
		}
	}
}

func TestADistrictGivesTheModelsReadingsAtAnySpeedAndGoesOfflineWithItsIncidents(t *testing.T) {
	for _, speed := range []float64{30_000, 1e9} {
		t.Run(fmt.Sprint(speed), func(t *testing.T) {
			a := podtest.NewGrid(t).Lead("a", runDistricts).BeginTopLevel()
			meters := a.ClaimDistrict(halfADay(speed))
			finish(t, a, meters, offline(halfADay(speed), func(*ledger.District) {}))

			var story []string
			for position := uint64(1); position <= a.State.Positions()["a"]; position++ {
				for _, e := range event.Of(&podtest.Must(a.Store.Entries(t.Context(), "a", []uint64{position}))[0], func(registry.GUID) string { return "" }) {
					if r, is := e.Data.(event.Reading); e.DeviceID == meters[3].String() && is {
						story = append(story, r.MeasuredAt.Add(8*time.Hour).Format("15:04:05.9"))
					} else if e.DeviceID == meters[3].String() {
						story = append(story, string(e.Type))
					}
				}
			}
			for _, want := range []string{"02:00:00 02:00:00.2 device.offline device.online 02:30:00", "04:00:00 device.offline device.online 04:15:00"} {
				if told := strings.Join(story, " "); !strings.Contains(told, want) || strings.Count(told, "offline") != 2 {
					t.Errorf("%q is not in %q", want, told)
				}
			}
		})
	}
}

func TestADistrictSkipsAndDoublesNoStepThroughFailoversAndOverload(t *testing.T) {
	g := podtest.NewGrid(t)
	g.Limits = ledger.DefaultLimits
	g.Limits.Backlog, g.Limits.Lag = 40, 40
	a := g.Lead("a", runDistricts).BeginTopLevel()
	plan := halfADay(1e9)
	plan.Clock.End = 192
	meters := a.ClaimDistrict(plan)
	podtest.Eventually(t, "the gate to turn readings away", func() bool { return a.Counts()["simulator "+contract.RefusalBacklogFull] > 0 })
	if step := clockOf(a, meters[0]).Step; step > 16 {
		t.Errorf("without a cloud the clock has run on to step %d", step)
	}
	cloud := g.Lead(contract.Cloud, podtest.Confirm)
	for range 4 { // Each successor begins from a snapshot that was taken within a step.
		from := a.State.Positions()["a"]
		podtest.Eventually(t, "more readings", func() bool { cloud.CatchUp(); a.CatchUp(); return a.State.Positions()["a"] > from+100 })
		a.Stop()
		a = g.Standby("a")
		podtest.Check(a.State.Restore(t.Context()))
		a.Lead(runDistricts)
	}
	podtest.Eventually(t, "the end", func() bool { cloud.CatchUp(); a.CatchUp(); return clockOf(a, meters[0]).Finished })
	finish(t, a, meters, offline(plan, func(*ledger.District) {}))

	stale := gate.Reading{Device: meters[1], Payload: []byte("{}"), Tally: &registry.Tally{Step: 192}, AfterStep: 191}
	podtest.Settle(cloud, a)
	_, err := a.Gate.Record(t.Context(), gate.FromSimulator, stale)[0].Wait(t.Context())
	_, tickErr := a.Gate.Tick(a.Device(meters[0]), 191, journal.ClockTick{Step: 192}).Wait(t.Context())
	if podtest.Reason(err) != "district_changed" || podtest.Reason(tickErr) != "district_changed" {
		t.Errorf("a step that comes again gets %v and %v", err, tickErr)
	}
}

func TestCommandsAndEditsCountFromTheStepAfterThem(t *testing.T) {
	a := podtest.NewGrid(t).Lead("a", runDistricts).BeginTopLevel()
	plan := halfADay(1e9)
	plan.Clock.End = 20
	meters := a.ClaimDistrict(plan)
	podtest.Eventually(t, "five hours", func() bool { return clockOf(a, meters[0]).Finished })
	plan.Clock.End, plan.Clock.Paused = 48, true
	a.ClaimDistrict(plan)

	for _, c := range []struct {
		place      int
		body, want string
	}{
		{6, `{"name": "relay", "params": {"state": "open"}}`, "succeeded"},
		{0, `{"name": "incident", "params": {"for": "1h", "stuck": {"meter": 0}}}`, "succeeded"},
		{1, `{"name": "read"}`, `"values":` + a.Payloads(meters[1])[19]},
		{0, `{"name": "incident", "params": {"at": "1h", "outage": {}}}`, "already at 5h"},
		{0, `{"name": "incident", "params": {"stuck": {"meter": 6}}}`, "no meter 6"},
		{0, `{"name": "incident"}`, "exactly one of"},
		{1, `{"name": "incident", "params": {"outage": {}}}`, "only a district's transformer"},
		{0, `{"name": "relay", "params": {"state": "open"}}`, "has no relay"},
		{1, `{"name": "set_interval", "params": {"interval": "1s"}}`, "spec.interval"},
	} {
		id := a.Command(meters[c.place], c.body)
		podtest.Eventually(t, "its result", func() bool { return a.Outcome(id) != "pending" })
		if !strings.Contains(a.Outcome(id), c.want) {
			t.Errorf("%s: %s, want %s", c.body, a.Outcome(id), c.want)
		}
	}
	_, simulated := a.Gate.Record(t.Context(), gate.FromHTTP, gate.Reading{Device: meters[1]})[0].Wait(t.Context())
	_, reconnected := a.Gate.Reconnect(meters[3], journal.Request{}).Wait(t.Context())
	other := plan
	other.Grid.Seed++
	reasons := []string{podtest.Reason(simulated), podtest.Reason(reconnected), podtest.Reason(a.Gate.Claim(t.Context(), podtest.DistrictClaim(other, 0)))}
	if !slices.Equal(reasons, []string{"device_in_district", "device_unreachable", "invalid_district"}) || clockOf(a, meters[0]) != (journal.ClockTick{Step: 20, Due: clockOf(a, meters[0]).Due}) {
		t.Errorf("the refusals are %v, and the paused clock is at %+v", reasons, clockOf(a, meters[0]))
	}

	t.Log("A meter that is away as the clock goes on catches up when it is back, and only then has the district finished.")
	podtest.Check(a.Gate.Release(t.Context(), contract.Release{Name: "north-4", GUID: meters[5].String()}))
	plan.Clock.Paused = false
	a.Claim(podtest.DistrictClaim(plan, registry.TransformerPlace))
	podtest.Eventually(t, "the last step", func() bool { return len(a.Payloads(meters[0])) == 48 })
	early := podtest.Must(a.Authority.Truth("north"))
	a.Claim(podtest.DistrictClaim(plan, 5))
	finish(t, a, meters, offline(plan, func(d *ledger.District) {
		if d.Clock.Step == 20 {
			d.SetRelay(6, true)
			d.Incidents = append(d.Incidents, d.Stamp(registry.Incident{Kind: registry.Stuck, AtOnce: true, For: time.Hour}))
		}
	}))
	truth := podtest.Must(a.Authority.Truth("north"))
	if stuck := truth.Incidents[4]; early.Finished || !slices.Equal(early.Customers, truth.Customers) || truth.Customers[1].Stolen == 0 || truth.Customers[0].Missed == 0 ||
		stuck.DeviceName != "north-0" || stuck.Start.Format(time.RFC3339) != "2026-06-15T05:00:00+08:00" || stuck.End.Sub(stuck.Start) != time.Hour {
		t.Errorf("the truth was %+v, and is %+v", early, truth)
	}
	if counts := a.Counts(); !slices.Equal(slices.Sorted(maps.Keys(counts)), []string{"http device_in_district", "simulator recorded"}) {
		t.Errorf("the gate has counted %v", counts)
	}
}
