package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func keyed(w Write, key, content string) Write {
	w.Request = journal.NewRequest(key, []byte(content))
	return w
}

func TestRefusalsNameTheirCause(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	waiting, here, there, retired := w.registration(false), w.registration(true), w.registration(true), w.registration(true)
	here.Profile.Simulation.Interval = 1
	w.write("a", waiting)
	w.write("a", here, retired, Write{Kind: journal.Retire, Device: retired.Device})
	w.write("b", there)
	w.write("a", keyed(reading(here.Device), "k", "one"))
	w.settle()
	rival := here
	rival.Profile = &registry.Profile{Name: "rival", Identity: here.Profile.Identity, Simulation: here.Profile.Simulation}

	for _, c := range []struct {
		write          Write
		reason, detail string
	}{
		{reading(registry.NewGUID(9, 9, 0)), "device_not_found", "000000000009"},
		{reading(retired.Device), "device_not_found", retired.Device.String()},
		{reading(there.Device), "device_terminal_mismatch", "terminal b"},
		{reading(waiting.Device), "registration_pending", "weight 4 of 30"},
		{keyed(reading(here.Device), "k", "two"), "idempotency_key_reused", "different request"},
		{there, "identity_taken", "terminal b"},
		{rival, "identity_taken", "Device " + here.Profile.Name},
	} {
		before := w.states["a"].Head("a")
		_, err := w.try("a", c.write)
		if f := problem.From(err); f.Reason != c.reason || !strings.Contains(f.Detail, c.detail) || w.states["a"].Head("a") != before {
			t.Errorf("got %s: %s; want %s, with %q, and no entry", f.Reason, f.Detail, c.reason, c.detail)
		}
	}
}

func TestAKeyedWriteTakesEffectOnce(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	device := w.registration(true)
	if first, again := w.write("a", device, device), w.write("a", device); first != 1 || again != 1 {
		t.Fatalf("a repeated registration is at %d and %d", first, again)
	}
	write := keyed(reading(device.Device), "k", "one")
	inOneGroup, later := w.write("a", write, write), w.write("a", write)
	w.states["a"] = restored(t, w.states["a"], "a")
	if afterRestore := w.write("a", write); inOneGroup != 2 || later != 2 || afterRestore != 2 {
		t.Fatalf("a repeated reading is at %d, %d and %d", inOneGroup, later, afterRestore)
	}

	for i := range Window - 1 {
		w.states["a"].requests.add(answered{Key: journal.NewRequest(fmt.Sprint(i), nil).Key, Position: 1})
	}
	if got := w.write("a", write); got != 2 {
		t.Errorf("at the edge of the window the reading is at %d", got)
	}
	w.write("a", keyed(reading(device.Device), "one more", ""))
	if got := w.write("a", write); got != 4 {
		t.Errorf("past the window the reading is at %d, want a new entry", got)
	}
}

func TestATransactionIsConfirmedOnce(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	device := w.registration(true)
	w.write("a", device)
	for range 40 { // enough for the first to be pruned, and the last to be held
		w.write("a", reading(device.Device))
	}
	w.settle()
	before := w.states["cloud"].Head("cloud")
	for _, e := range w.logs["cloud"][0].Entries {
		w.write("cloud", Write{Kind: journal.Confirm, Subject: e.Subject})
	}
	if after := w.states["cloud"].Head("cloud"); after != before {
		t.Errorf("repeated confirmations took the log from position %d to %d", before.Position, after.Position)
	}
}

func TestOnlyTheCloudConfirms(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	forged := journal.NewEntry(journal.Record{Ref: journal.Ref{Origin: "b", Position: 1}, Kind: journal.Confirm, Subject: Genesis()[0].Link()})
	if err := w.states["a"].Apply(journal.Seal(testKey, journal.Head{}, []journal.Entry{forged}), w.now); err == nil {
		t.Error("a terminal's confirmation was applied")
	}
}

func TestARetriedRegistrationUndoesNoLaterOne(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	first := w.registration(true)
	first.Profile.Bootstrap = true
	second, renamed := first, first
	second.Profile, renamed.Profile = new(*first.Profile), new(*first.Profile)
	second.Profile.Info, renamed.Profile.Name = `{"v":2}`, "another"
	w.write("a", keyed(first, "1", ""), Write{Kind: journal.Offline, Device: first.Device})
	w.write("a", keyed(second, "2", ""))
	w.write("a", keyed(first, "1", ""))
	if d, _ := w.states["a"].Device(first.Device); d.Profile.Info != `{"v":2}` || !d.Online || d.Registration.Position != 1 {
		t.Errorf("the device is %+v, with %+v", d, d.Profile)
	}
	// Its key comes from its name, and the cloud checks readings against the key that was registered.
	if _, err := w.try("a", keyed(renamed, "3", "")); !problem.Is(err, problem.Conflict) {
		t.Errorf("renaming a bootstrap identity: %v", err)
	}
}

func TestADeviceThatMayNotBeThereStartsOffline(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	device := w.registration(true)
	device.Profile.Simulation.Interval, device.Profile.PublicKey = 1, make([]byte, 32)
	for _, step := range []struct {
		write           Write
		online, awaited bool
	}{
		{device, false, true},
		{Write{Kind: journal.Online, Device: device.Device}, true, false},
		{Write{Kind: journal.Offline, Device: device.Device}, false, false},
	} {
		w.write("a", step.write)
		if d, _ := w.states["a"].Device(device.Device); d.Online != step.online || d.Awaited != step.awaited {
			t.Errorf("after kind %d the device is %+v", step.write.Kind, d)
		}
	}
}

func TestASimulatedReadingThatAnUpdateHasOvertakenIsRefused(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 1, Business: 1})
	registration := w.registration(true)
	w.write("a", registration)
	w.settle()
	before := registration.Profile.Simulation
	measured := Write{Kind: journal.Reading, Device: registration.Device, Series: &before, Measure: func(Device, time.Time, int) Measurement { return Measurement{Payload: []byte(`{}`)} }}
	w.write("a", measured)

	changed := *registration.Profile
	changed.Simulation.Recording = "another"
	w.write("a", Write{Kind: journal.Update, Device: registration.Device, Profile: &changed, Generation: 1})
	if _, err := w.try("a", measured); err == nil || problem.From(err).Reason != "device_changed" {
		t.Errorf("got %v", err)
	}
}
