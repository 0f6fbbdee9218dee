package ledger

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

var rules = []dag.Rule{
	{},
	{Overdue: 5 * time.Millisecond},
	{Selection: dag.Weighted, Alpha: 0.4, Bias: 1.25},
	{Selection: dag.Weighted, Alpha: 0.4, Bias: 1.25, Overdue: 5 * time.Millisecond},
}

// history plays random writes, deliveries, confirmations and restarts from a snapshot.
func history(t *rapid.T) *world {
	w := newWorld(t, dag.Thresholds{Register: rapid.IntRange(1, 8).Draw(t, "register"), Business: rapid.IntRange(1, 5).Draw(t, "business")})
	w.rule = rapid.SampledFrom(rules).Draw(t, "rule")
	terminal, anyone := rapid.SampledFrom(origins[:2]), rapid.SampledFrom(origins)
	var registered []Write
	for range rapid.IntRange(20, 150).Draw(t, "steps") {
		at := terminal.Draw(t, "terminal")
		step := rapid.IntRange(0, 12).Draw(t, "step")
		if step == 0 || len(registered) == 0 {
			registered = append(registered, w.registration(rapid.Bool().Draw(t, "autoConfirm")))
			w.write(at, registered[len(registered)-1])
			continue
		}
		r := &registered[rapid.IntRange(0, len(registered)-1).Draw(t, "device")]
		switch {
		case step <= 4: // refused if the device is elsewhere, retired or unconfirmed
			_, _ = w.try(at, slices.Repeat([]Write{reading(r.Device)}, step)...)
		case step <= 7:
			for to, from := w.states[anyone.Draw(t, "to")], anyone.Draw(t, "from"); w.deliver(to, from) && rapid.Bool().Draw(t, "more"); {
				continue
			}
		case step == 8:
			w.confirm()
		case step == 9:
			_, _ = w.try(at, Write{Kind: rapid.SampledFrom([]journal.Kind{journal.Offline, journal.Online, journal.Retire, journal.Forget, journal.Count}).Draw(t, "kind"), Device: r.Device})
		case step == 10:
			r.Generation++
			w.write(at, *r)
		case step == 11:
			w.write("cloud", levelTwo)
		default:
			origin := anyone.Draw(t, "restarted")
			w.states[origin] = restored(t, w.states[origin], origin)
		}
	}
	w.settle()
	return w
}

func encoded(t failer, s *State) []byte {
	var data bytes.Buffer
	if err := s.Snapshot().Encode(&data); err != nil {
		t.Fatalf("snapshot: %v", err)
	}
	return data.Bytes()
}

func restored(t failer, s *State, as string) *State {
	config := s.Config()
	config.Self = as
	again, err := Restore(config, bytes.NewReader(encoded(t, s)))
	if err != nil {
		t.Fatalf("restore: %v", err)
	}
	return again
}

func TestAnyOrderAndAnySnapshotGiveTheSameState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := history(t)
		whole := New(Config{Self: "reader", Cloud: "cloud", Thresholds: w.states["a"].Config().Thresholds})
		w.catchUp(whole)
		w.states["newcomer"] = restored(t, w.states["cloud"], "newcomer")
		for origin, s := range w.states {
			if diff := cmp.Diff(essence(whole), essence(s)); diff != "" {
				t.Fatalf("%s differs from a reader of the whole logs:\n%s", origin, diff)
			}
		}
	})
}

// The model prunes nothing and never saturates.
func TestPruningChangesNoWeightAndNoConfirmation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := history(t)
		entries, confirmations := map[journal.Ref]journal.Entry{}, map[journal.Ref]int{}
		for _, log := range w.logs {
			for _, batch := range log {
				for _, e := range batch.Entries {
					for subject := range e.Confirms() {
						confirmations[subject]++
					}
					if e.Kind.IsTransaction() {
						entries[e.Ref] = e
					}
				}
			}
		}
		weights := map[journal.Ref]int{}
		var visit func(journal.Ref, map[journal.Ref]bool)
		visit = func(ref journal.Ref, seen map[journal.Ref]bool) {
			if e, ok := entries[ref]; ok && !seen[ref] {
				seen[ref] = true
				weights[ref]++
				for _, link := range append(slices.Clone(e.Parents), e.Subject) {
					visit(link.Ref, seen)
				}
			}
		}
		for ref := range entries {
			visit(ref, map[journal.Ref]bool{})
		}

		s := w.states["a"]
		thresholds := s.Config().Thresholds
		for ref, e := range entries {
			threshold, want := thresholds.Business, 0
			if e.Kind == journal.Register {
				threshold = thresholds.Register
			}
			if weights[ref] >= threshold && !e.AutoConfirm {
				want = 1
			}
			if confirmations[ref] != want {
				t.Fatalf("%s weighs %d of %d, and has %d confirmations", ref, weights[ref], threshold, confirmations[ref])
			}
			_, weight, held := s.Transaction(ref)
			if pruned := e.Kind == journal.Reading && weights[ref] >= thresholds.Saturation(); held == pruned {
				t.Fatalf("%s weighs %d; held in memory: %v", ref, weights[ref], held)
			}
			if held && weight != min(weights[ref], thresholds.Saturation()) {
				t.Fatalf("%s weighs %d, want %d", ref, weight, weights[ref])
			}
			if len(e.Parents) != 2 || e.Parents[0] == e.Parents[1] {
				t.Fatalf("%s approves %v", ref, e.Parents)
			}
			for _, parent := range e.Parents {
				if e.Kind == journal.Register && entries[parent.Ref].Kind == journal.Reading {
					t.Fatalf("registration %s approves reading %s", ref, parent.Ref)
				}
			}
		}
		if want := uint64(len(entries) + 2); s.Counts().Total() != want {
			t.Fatalf("%d transactions, want %d", s.Counts().Total(), want)
		}
	})
}

func TestMemoryHoldsOnlyTheFrontier(t *testing.T) {
	w := newWorld(t, dag.Thresholds{Register: 30, Business: 5})
	device := w.registration(true)
	w.write("a", device)
	for range 1000 {
		w.write("a", reading(device.Device), reading(device.Device), reading(device.Device))
		w.settle()
	}
	for origin, s := range w.states {
		if s.nodes.count() > 100 || len(s.pruned.transactions) > maxRecent || s.Counts().Confirmed() < 2950 {
			t.Errorf("%s holds %d and remembers %d, with counts %+v", origin, s.nodes.count(), len(s.pruned.transactions), s.Counts())
		}
		for tx := range s.Transactions() {
			if tx.Record.Kind == journal.Reading && (tx.Record.Payload == nil) != (tx.Confirmed() && origin != "cloud") {
				t.Fatalf("%s has payload %q for %s; confirmed: %v", origin, tx.Record.Payload, tx.Record.Ref, tx.Confirmed())
			}
		}
	}
}

func FuzzRestore(f *testing.F) {
	w := newWorld(f, dag.Thresholds{Register: 3, Business: 2})
	device := w.registration(true)
	w.write("a", device)
	w.write("a", reading(device.Device))
	f.Add(encoded(f, w.states["a"]))
	w.write("a", levelTwo)
	f.Add(encoded(f, w.states["a"]))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Restore(w.states["a"].Config(), bytes.NewReader(data)); err == nil && restored(t, s, "a").Counts() != s.Counts() {
			t.Error("a restored state doesn't survive another snapshot")
		}
	})
}
