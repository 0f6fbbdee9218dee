package ledger

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// fleet registers devices of a compact fleet on terminal a, each with ten metrics.
func (w *world) fleet(size int) (writes []Write) {
	for range size {
		write := w.registration(true)
		p := write.Profile
		p.Given, p.Identity.Mark1, p.Identity.Mark2 = "lab+"+p.Name, "lab", p.Name
		p.Simulation = registry.Simulation{Fleet: "meter", Revision: "1", Interval: time.Minute, Metrics: map[string]registry.Generator{}}
		for i := range 10 {
			p.Simulation.Metrics[fmt.Sprint("m", i)] = registry.Generator{Constant: new(1.0)}
		}
		writes = append(writes, write)
	}
	for group := range slices.Chunk(writes, journal.MaxGroup) {
		w.write("a", group...)
	}
	return writes
}

func TestTheRulesHoldForADeviceWhoseRegistrationIsKeptInBrief(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	w.write("a", levelTwo)
	first := w.fleet(3 * leastCompaction)[0]
	for _, s := range []*State{w.states["a"], restored(t, w.states["a"], "a")} {
		w.states["a"] = s
		d, _ := s.Device(first.Device)
		if _, _, held := s.Transaction(d.Registration.Ref); held || !s.Confirmed(d) || !d.Profile.Equal(first.Profile) || s.DeviceKey(d.Registration.Ref) == nil {
			t.Fatalf("held whole: %v; the device is %+v", held, d)
		}
		w.write("a", reading(first.Device))

		replay := w.logs["a"][len(w.logs["a"])-1].Entries[0].Record
		replay.Position++
		if err := s.Check(journal.Seal(testKey, s.Head("a"), []journal.Entry{journal.NewEntry(replay)})); err == nil || !strings.Contains(err.Error(), "replays sequence") {
			t.Errorf("a replayed reading gives %v", err)
		}
	}
	w.write("a", Write{Kind: journal.Retire, Device: first.Device}, Write{Kind: journal.Forget, Device: first.Device})
	if w.settle(); w.states["b"].DeviceCounts("a", nil) != (DeviceCounts{3*leastCompaction - 1, 3*leastCompaction - 1, 3*leastCompaction - 1}) {
		t.Errorf("b counts %+v", w.states["b"].DeviceCounts("a", nil))
	}
}

func TestACompactDeviceCostsLessThan1200Bytes(t *testing.T) {
	const size = 5000
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	w.write("a", levelTwo)
	before := liveHeap()
	w.fleet(size)
	w.logs["a"] = nil
	if each := (liveHeap() - before) / size; each >= 1200 {
		t.Errorf("each costs %d bytes", each)
	}
	runtime.KeepAlive(w)
}

func TestAFollowerHasTheTerminalsLiveDevicesHoweverFarBehindItWas(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 1, Business: 1})
	var seen Seen
	var copied map[registry.GUID]bool
	follow := func(wantCalls int) {
		t.Helper()
		calls, want := 0, map[registry.GUID]bool{}
		changes := seen.Follow(w.states["a"])
		if changes.Whole {
			copied = map[registry.GUID]bool{}
		}
		for d, own := range changes.Each {
			if calls++; own {
				copied[d.GUID] = d.Online
			} else {
				delete(copied, d.GUID)
			}
		}
		for d := range w.states["a"].OwnDevices() {
			want[d.GUID] = d.Online
		}
		if !maps.Equal(copied, want) || calls != wantCalls {
			t.Errorf("after %d calls, not %d, it has %v, want %v", calls, wantCalls, copied, want)
		}
	}
	one, two, three := w.registration(true), w.registration(true), w.registration(true)
	w.write("a", one, two, three)
	follow(3)
	follow(0)
	w.write("a", reading(one.Device), Write{Kind: journal.Offline, Device: one.Device}, Write{Kind: journal.Retire, Device: two.Device})
	w.write("b", w.registration(true))
	w.settle()
	follow(3)
	for range 2 * keptChanges / journal.MaxGroup {
		w.write("a", slices.Repeat([]Write{{Kind: journal.Online, Device: one.Device}, {Kind: journal.Offline, Device: one.Device}}, journal.MaxGroup/2)...)
	}
	follow(2)
	w.states["a"] = restored(t, w.states["a"], "a")
	follow(2)
}

func TestDevicesThatAReaderHasGotStayAsTheyWere(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 1, Business: 1})
	one, s := w.registration(true), w.states["a"]
	w.write("a", one)
	for sequence := range uint64(3) {
		all := s.Devices()
		w.write("a", reading(one.Device))
		if got := slices.Collect(all); got[0].Sequence != sequence {
			t.Errorf("it had %d readings, and is said to have had %d", sequence, got[0].Sequence)
		}
	}
}
