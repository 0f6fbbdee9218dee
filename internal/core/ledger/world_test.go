package ledger

import (
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

var testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// world is two terminals and a cloud, whose network the test plays.
type world struct {
	t      failer
	states map[string]*State
	logs   map[string][]journal.Batch
	random *rand.Rand
	rule   dag.Rule
	now    time.Time
	serial uint64
}

var origins = []string{"a", "b", "cloud"}

func newWorld(t failer, thresholds dag.Thresholds) *world {
	w := &world{t: t, states: map[string]*State{}, logs: map[string][]journal.Batch{}, random: rand.New(rand.NewPCG(1, 2)), now: time.Unix(1e9, 0)}
	for _, origin := range origins {
		w.states[origin] = New(Config{Self: origin, Cloud: "cloud", Thresholds: thresholds})
	}
	return w
}

// try commits the writes that are admitted, as one group, and returns what became of the last.
func (w *world) try(origin string, writes ...Write) (position uint64, err error) {
	w.t.Helper()
	w.now = w.now.Add(time.Millisecond)
	draft := w.states[origin].Draft(w.now, w.random, w.rule)
	for _, write := range writes {
		position, err = draft.Add(write)
	}
	if entries := draft.Finish(testKey); len(entries) > 0 {
		batch := journal.Seal(testKey, draft.Previous, entries)
		w.logs[origin] = append(w.logs[origin], batch)
		if !w.deliver(w.states[origin], origin) {
			w.t.Fatalf("%s can't apply its own group", origin)
		}
	}
	return position, err
}

func (w *world) write(origin string, writes ...Write) uint64 {
	w.t.Helper()
	position, err := w.try(origin, writes...)
	if err != nil {
		w.t.Fatalf("%s refused a write: %v", origin, err)
	}
	return position
}

func (w *world) registration(autoConfirm bool) Write {
	w.serial++
	name := fmt.Sprint("meter-", w.serial)
	return Write{
		Kind: journal.Register, Device: registry.NewGUID(1, w.serial, registry.Endpoint), Generation: 1, AutoConfirm: autoConfirm,
		Profile: &registry.Profile{Name: name, Identity: registry.Identity{Type: 1, Mark1: name}},
	}
}

func reading(device registry.GUID) Write {
	return Write{Kind: journal.Reading, Device: device, Payload: []byte(`{"v":230}`)}
}

func (w *world) confirm() {
	cloud := w.states["cloud"]
	for writes := range slices.Chunk(Confirmations(cloud.LevelOf("cloud"), slices.Collect(cloud.Due())), journal.MaxGroup) {
		w.write("cloud", writes...)
	}
}

var levelTwo = Write{Kind: journal.Level, Level: 2}

// deliver gives a state the next group of a log, through its bytes, and reports whether it could be applied.
func (w *world) deliver(to *State, from string) bool {
	w.t.Helper()
	for _, sent := range w.logs[from] {
		if sent.Previous != to.Head(from) {
			continue
		}
		batch, err := sent.Open(to.Head(from))
		if err == nil {
			err = to.Apply(batch, w.now)
		}
		if _, missing := errors.AsType[*MissingError](err); err != nil && !missing {
			w.t.Fatalf("applying a group of %s: %v", from, err)
		}
		return err == nil
	}
	return false
}

func (w *world) catchUp(s *State) {
	for progress := true; progress; {
		progress = false
		for _, from := range origins {
			progress = w.deliver(s, from) || progress
		}
	}
}

func (w *world) settle() {
	w.catchUp(w.states["cloud"])
	w.confirm()
	for _, s := range w.states {
		w.catchUp(s)
	}
}

// essence is what all who have read the same entries must agree on.
func essence(s *State) map[string]string {
	e := map[string]string{"counts": fmt.Sprint(s.Counts(), s.Tips(), s.Positions(), s.DeviceCounts("a", nil), s.DeviceCounts("b", nil), s.RegistrationProgress(), s.LackingWeight(), s.Level())}
	for ref, n := range s.nodes.each() {
		e[ref.String()] = fmt.Sprint(n.Value.ID, n.Standing(), n.Value.ConfirmedAt)
	}
	for guid, d := range s.devices.byGUID {
		e[guid.String()] = fmt.Sprint(d.Generation, d.Registration, *d.Profile, d.Sequence, d.Online, d.Retired, d.Forgotten, d.Counters, d.SeriesFrom, hex.EncodeToString(d.Unsent), d.LastSeen)
	}
	return e
}
