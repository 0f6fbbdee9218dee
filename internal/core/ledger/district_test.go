package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func TestAnEditNeverChangesAStepThatHasBegun(t *testing.T) {
	hours := func(at, length int) registry.Incident {
		return registry.Incident{Kind: registry.Outage, At: time.Duration(at) * time.Hour, For: time.Duration(length) * time.Hour}
	}
	now := registry.Incident{Kind: registry.Stuck, AtOnce: true, For: 90 * time.Minute}
	d := new(District)
	for _, c := range []struct {
		step   uint64
		listed []registry.Incident
		want   [][2]uint64
	}{
		{0, []registry.Incident{hours(1, 1), hours(3, 0), hours(9, 1)}, [][2]uint64{{1, 2}, {3, Never}, {9, 10}}},
		{5, []registry.Incident{now, hours(3, 0)}, [][2]uint64{{1, 2}, {3, Never}, {5, 7}}},                  // the past stays, and what was to come is gone
		{6, []registry.Incident{now, hours(3, 5), now}, [][2]uint64{{1, 2}, {3, 6}, {5, 7}, {6, 8}, {6, 8}}}, // one gets an end, and one is there twice
		{7, nil, [][2]uint64{{1, 2}, {3, 6}, {5, 7}, {6, 7}, {6, 7}}},
	} {
		d.Advance(journal.ClockTick{Step: c.step})
		d.Edit(&registry.Plan{Grid: registry.Grid{Households: 1, Interval: time.Hour}, Incidents: c.listed})
		var got [][2]uint64
		for _, s := range d.Incidents {
			got = append(got, [2]uint64{s.From, s.To})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("at step %d the incidents cover %v, want %v", c.step, got, c.want)
		}
	}
}

func TestARelayCountsFromTheNextStepAndLeavesAnEarlierCopyAlone(t *testing.T) {
	d := new(District)
	d.Advance(journal.ClockTick{Step: 2})
	d.SetRelay(1, true)
	d.Advance(journal.ClockTick{Step: 4})
	d.SetRelay(1, false)
	before := d.Clone()
	d.SetRelay(1, true) // which no step sees
	d.Advance(journal.ClockTick{Step: 5})
	d.SetRelay(1, false)
	for step, want := range []struct{ before, now bool }{{}, {}, {}, {true, true}, {true, true}, {false, true}, {}} {
		if b, n := before.Meters[1].OpenIn(uint64(step)), d.Meters[1].OpenIn(uint64(step)); b != want.before || n != want.now {
			t.Errorf("in step %d it was open: %v, and is: %v", step, b, n)
		}
	}
}
