package ledger

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
)

func TestPayloadsPastTheBudgetStayInTheLog(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 3, Business: 2})
	meter := w.registration(true)
	w.write("a", levelTwo, meter)
	large := reading(meter.Device)
	large.Payload = make([]byte, 60<<10)
	check := func(when string, s *State, wantUnloaded bool) {
		t.Helper()
		held, unloaded := 0, 0
		for _, n := range s.nodes.each() {
			held, unloaded = held+len(n.Value.Record.Payload), unloaded+n.Value.Unloaded
			if size := n.Value.PayloadSize(); !n.Value.identity() && !n.Value.Confirmed() && size != len(large.Payload) {
				t.Fatalf("%s, %s has a payload of %d bytes", when, n.Value.Record.Ref, size)
			}
		}
		if held != s.payloadBytes || held > DefaultLimits.PayloadBytes || unloaded > 3*len(large.Payload) != wantUnloaded {
			t.Errorf("%s, %d bytes are held and %d are counted, and %d are in the log alone", when, held, s.payloadBytes, unloaded)
		}
	}
	w.write("a", slices.Repeat([]Write{large}, 200)...)
	check("with the cloud away", w.states["a"], true)
	check("after a restore", restored(t, w.states["a"], "a"), true)
	w.settle()
	for _, origin := range origins {
		check("once they are confirmed", w.states[origin], false)
	}
}

func TestASnapshotStaysAsItWasWhileTheStateGoesOn(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 4, Business: 2})
	meter := w.registration(true)
	w.write("a", levelTwo, meter)
	w.write("a", slices.Repeat([]Write{reading(meter.Device)}, 50)...)
	a := w.states["a"]
	snapshot, want := a.Snapshot(), essence(a)
	w.settle()
	w.write("a", keyed(reading(meter.Device), "later", ""), Write{Kind: journal.Forget, Device: meter.Device})

	var data bytes.Buffer
	if err := snapshot.Encode(&data); err != nil {
		t.Fatal(err)
	}
	s, err := Restore(a.Config(), &data)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, essence(s)); diff != "" || len(s.requests.order) > 0 || s.payloadBytes != 50*len(reading(meter.Device).Payload) {
		t.Errorf("it has %d keys and %d bytes of payloads, and differs:\n%s", len(s.requests.order), s.payloadBytes, diff)
	}
}

func TestTheBacklogIsWhatWaitsOnlyForTheCloud(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	own, other := w.registration(true), w.registration(true)
	w.write("b", other)
	w.write("b", slices.Repeat([]Write{reading(other.Device)}, 10)...)
	a := w.states["a"]
	w.catchUp(a)
	w.write("a", own)
	w.write("a", slices.Repeat([]Write{reading(own.Device)}, 24)...)
	earlier := w.now
	w.write("a", slices.Repeat([]Write{reading(own.Device)}, 7)...)

	if got, want := a.Backlog(earlier), (Backlog{All: 37, Late: 20}); got != want || a.LackingWeight() != 4 {
		t.Errorf("got %+v, want %+v; %d lack weight, want the newest 4", got, want, a.LackingWeight())
	}
	if got := restored(t, a, "a").Backlog(time.Time{}); got.All != 37 || got.Late != 27 {
		t.Errorf("after a restore: %+v", got)
	}
	w.settle()
	if got, want := a.Backlog(w.now), (Backlog{Cleared: 27, LastConfirmation: w.now}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// churn registers and forgets devices at a terminal, with a key for each write, as over HTTP.
func (w *world) churn(cycles int) (first Write) {
	for i := range cycles {
		device := w.registration(true)
		name := device.Profile.Name
		w.write("a", keyed(device, name, ""), keyed(Write{Kind: journal.Forget, Device: device.Device}, "forget "+name, ""))
		if i == 0 {
			first = device
		}
	}
	return first
}

func TestALongForgottenDeviceIsStillKnown(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	first := w.churn(2 * leastCompaction)
	a, registration := w.states["a"], w.logs["a"][0].Entries[0]
	if _, _, held := a.Transaction(registration.Ref); !held {
		t.Fatal("a registration was dropped at level 1")
	}
	for range 5 { // b names the first registration as a parent, and a learns that only later.
		w.deliver(w.states["b"], "a")
		w.write("b", w.registration(true))
	}
	w.write("a", levelTwo)

	for _, s := range []*State{a, restored(t, a, "a")} {
		w.states["a"] = s
		d, known := s.Device(first.Device)
		if _, _, held := s.Transaction(registration.Ref); held || !known || !d.Forgotten || d.Registration != registration.Link() || !s.Confirmed(d) {
			t.Errorf("held whole: %v; the device is %+v", held, d)
		}
		if !bytes.Equal(s.DeviceKey(registration.Ref), registration.DeviceKey) {
			t.Error("its key is lost")
		}
		if _, err := w.try("a", reading(first.Device)); problem.From(err).Reason != "device_not_found" {
			t.Errorf("its reading got %v", err)
		}
		all := len(slices.Collect(s.AllDevices()))
		for range s.LongForgotten(0) {
			all++
		}
		if all != 2*leastCompaction {
			t.Errorf("%d devices are listed", all)
		}
	}
	if w.settle(); w.states["a"].Head("b") != w.states["b"].Head("b") {
		t.Error("it can't read a log that names the registration")
	}
}

func TestAForgottenDeviceCostsLessThan500Bytes(t *testing.T) {
	const cycles = 5000
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	w.write("a", levelTwo)
	before := liveHeap()
	for range cycles / 100 {
		w.churn(100)
		w.logs["a"] = nil
	}
	if each := (liveHeap() - before) / cycles; each >= 500 {
		t.Errorf("each costs %d bytes", each)
	}
	runtime.KeepAlive(w)
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
