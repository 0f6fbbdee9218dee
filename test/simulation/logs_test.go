package simulation

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/test/simulation/standin"
)

// committedLogs follows what MySQL commits, and keeps it all, whatever retention deletes.
type committedLogs struct {
	*history
	retention bool
	limits    ledger.Limits
	// oldPods is set while the operator has yet to report that every pod reads level 2.
	oldPods atomic.Bool

	mu      sync.Mutex
	state   *ledger.State // as the cloud would have it, had it read everything at once
	heads   map[string]journal.Head
	entries map[journal.Ref]*journal.Entry
	keys    map[requestAt]journal.Ref
	epochs  map[string]uint64
	results
}

// requestAt is an idempotency key, which belongs to one terminal, and a reading's part in a batch.
type requestAt struct {
	origin string
	key    [16]byte
	part   uint16
}

func newCommittedLogs(h *history, spec v1alpha1.LedgerSpec, limits ledger.Limits, upgraded bool) *committedLogs {
	thresholds := dag.Thresholds{Register: int(spec.Consensus.RegisterThreshold), Business: int(spec.Consensus.BusinessThreshold), Terminals: int(spec.Consensus.MinTerminals)}
	l := &committedLogs{
		history: h, limits: limits, retention: spec.Retention.Duration > 0, state: ledger.New(ledger.Config{Self: contract.Cloud, Cloud: contract.Cloud, Thresholds: thresholds}),
		heads: map[string]journal.Head{}, entries: map[journal.Ref]*journal.Entry{}, keys: map[requestAt]journal.Ref{}, epochs: map[string]uint64{},
		results: results{finished: map[journal.Hash]bool{}, lastRun: map[registry.GUID]uint64{}},
	}
	l.oldPods.Store(upgraded)
	return l
}

func (l *committedLogs) observe(a standin.Append) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.note("mysql", "%s:%d-%d %.8s in epoch %d: %s", a.Origin, a.Previous.Position+1, a.Head.Position, a.Head.Hash, a.Epoch, a.Outcome)
	if a.Outcome == standin.Refused && a.Epoch == a.CurrentEpoch {
		l.violate(wrongFence, "in its own epoch %d, %s appended at position %d, and its log ends at %d", a.Epoch, a.Origin, a.Previous.Position+1, l.heads[a.Origin].Position)
	}
	if a.Outcome != standin.Committed {
		return
	}
	if a.Epoch != a.CurrentEpoch {
		l.violate(deposedWrote, "%s committed in epoch %d, after epoch %d had begun", a.Origin, a.Epoch, a.CurrentEpoch)
	}
	if a.Previous != l.heads[a.Origin] {
		l.violate(fork, "%s committed after position %d, and its log had reached %d", a.Origin, a.Previous.Position, l.heads[a.Origin].Position)
	} else if err := l.state.Apply(a.Batch, time.Now()); err != nil {
		l.violate(unsound, "%v", err)
	}
	l.checkIdentities()
	l.checkLevel(a.Batch)
	l.checkBacklog(a.Origin)
	l.heads[a.Origin], l.epochs[a.Origin] = a.Head, a.Epoch
	for i := range a.Entries {
		e := &a.Entries[i]
		if e.Kind == journal.Result {
			l.checkResult(e)
		}
		if l.entries[e.Ref] = e; e.Request == (journal.Request{}) {
			continue
		}
		request := requestAt{e.Origin, e.Request.Key, e.Part}
		if first, ok := l.keys[request]; ok {
			l.violate(doubled, "%s has the idempotency key of %s", e.Ref, first)
		}
		l.keys[request] = e.Ref
	}
}

// checkAcknowledged looks for each write where its answer said that it was.
func (l *committedLogs) checkAcknowledged(writes []write) {
	for _, w := range writes {
		if w.batch > 0 {
			l.checkBatch(w)
		}
		if w.lapsed || w.batch > 0 {
			continue
		}
		e := l.entries[w.version]
		if e == nil || e.Request.Key != journal.NewRequest(w.key, nil).Key {
			l.violate(lost, "%s was acknowledged at %s, and is not there", w.key, w.version)
		} else if w.device != nil && (e.Sequence != w.sequence || e.Device.String() != w.device.guid) {
			l.violate(wrongAnswer, "%s was acknowledged as reading %d of %s, and is reading %d of %s", w.key, w.sequence, w.device.guid, e.Sequence, e.Device)
		}
	}
}

// checkIdentities checks that no identity has two live devices.
func (l *committedLogs) checkIdentities() {
	live := map[registry.Identity]registry.GUID{}
	for d := range l.state.Devices() {
		if other, ok := live[d.Profile.Identity]; ok {
			l.violate(doubled, "identity %s is both %s and %s", d.Profile.Identity, d.GUID, other)
		}
		live[d.Profile.Identity] = d.GUID
	}
}

// checkLevel checks that nothing is committed that an old pod can't read, while there may be one.
func (l *committedLogs) checkLevel(b journal.Batch) {
	for _, e := range b.Entries {
		if (e.Kind == journal.Level || e.NeedsLevel() > journal.FirstLevel) && l.oldPods.Load() {
			l.violate(tooNew, "%s, of kind %d, needs level 2", e.Ref, e.Kind)
		}
	}
}

// checkBacklog bounds a terminal's readings that are pending. One limit's worth may wait for the
// cloud. As many may lack weight before tips are rescued, and more come until that has had its effect.
func (l *committedLogs) checkBacklog(origin string) {
	pending := 0
	for tx := range l.state.Due() {
		if tx.Record.Origin == origin && tx.Record.Kind == journal.Reading {
			pending++
		}
	}
	if pending > 4*l.limits.Backlog {
		l.violate(unbounded, "%d readings of %s wait for the cloud, and the limit is %d", pending, origin, l.limits.Backlog)
	}
}

// failovers counts the changes of an active, up to the last that has written.
func (l *committedLogs) failovers() (n int) {
	for _, epoch := range l.epochs {
		n += int(epoch) - 1
	}
	return n
}
