package duty

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// forgeries returns the readings that their devices didn't sign, given the key of each registration.
// A batch costs far less than its signatures one by one, so those are checked only if it fails.
func forgeries(batch *registry.BatchVerifier, due []*ledger.Transaction, keys map[journal.Ref]ed25519.PublicKey) (forged []journal.Link) {
	check := func(some []*ledger.Transaction) bool {
		for _, tx := range some {
			if r := &tx.Record; r.Kind == journal.Reading {
				batch.Add(keys[r.Subject.Ref], r.SignedBytes(), r.DeviceSignature)
			}
		}
		return batch.Verify()
	}
	if check(due) {
		return nil
	}
	for i, tx := range due {
		if !check(due[i : i+1]) {
			forged = append(forged, tx.Link())
		}
	}
	return forged
}

// A pass takes up to so many transactions, and ends with the one that takes it past so many bytes of payloads.
const (
	maxPass      = 1024
	maxPassBytes = 2 << 20
)

// A pass over what is due lasts at least so long for each that it holds, unless it
// is large. No client waits on them, so under load they gather into a few large groups.
const (
	gathering    = 500 * time.Microsecond
	maxGathering = 40 * time.Millisecond
)

// retryPause follows a pass that could not be committed.
const retryPause = 200 * time.Millisecond

// Confirm is the cloud's duty to confirm each transaction that has reached its
// threshold. A reading that its device didn't sign stays pending for good.
type Confirm struct {
	State *state.Ledger
	Now   func() time.Time
	Log   *slog.Logger
	// Confirmed is told how long each reading that it has confirmed had waited.
	Confirmed func(waited time.Duration)
}

// pass is some of what is due, in a form that can be checked outside the state's lock.
type pass struct {
	due   []*ledger.Transaction
	bytes int
	keys  map[journal.Ref]ed25519.PublicKey // by registration
	level int                               // of the cloud's log
}

// Run is a writer.Duty.
func (d Confirm) Run(ctx context.Context, t *writer.Term) {
	forged, batch := map[journal.Ref]bool{}, new(registry.BatchVerifier)
	for failing := false; ctx.Err() == nil; {
		changed := d.State.Changed()
		var p pass
		d.State.Read(func(s *ledger.State) { p = collect(s, forged) })
		if len(p.due) == 0 {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}

		began := time.Now()
		err := d.State.LoadPayloads(ctx, p.due)
		if err == nil && slices.ContainsFunc(p.due, func(tx *ledger.Transaction) bool { return tx.Unloaded > 0 }) {
			err = errors.New("MySQL no longer has one of them")
		}
		if err != nil && !failing && ctx.Err() == nil {
			d.Log.Warn("can't read back the readings that are to be confirmed", "error", err)
		}
		if failing = err != nil; failing || !d.confirm(ctx, t, p, forgeries(batch, p.due, p.keys), forged) {
			pace.Sleep(ctx, retryPause)
		} else if len(p.due) < journal.MaxGroup && p.bytes < maxPassBytes {
			pace.Sleep(ctx, min(time.Duration(len(p.due))*gathering, maxGathering)-time.Since(began))
		}
	}
}

// confirm adds the forgeries that were found to the others, confirms the rest, and reports whether that was committed.
func (d Confirm) confirm(ctx context.Context, t *writer.Term, p pass, found []journal.Link, forged map[journal.Ref]bool) bool {
	for _, link := range found {
		forged[link.Ref] = true
		d.Log.Error("a reading has a false device signature, and won't be confirmed", "tx", link.ID.String(), "at", link.String())
	}
	sound := slices.DeleteFunc(p.due, func(tx *ledger.Transaction) bool { return forged[tx.Record.Ref] })
	for _, s := range t.SubmitAll(nil, ledger.Confirmations(p.level, sound)...) {
		if _, err := s.Wait(ctx); err != nil {
			return false
		}
	}
	now := d.Now()
	for _, tx := range sound {
		if tx.Record.Kind == journal.Reading {
			d.Confirmed(max(0, now.Sub(time.UnixMicro(tx.Record.Time)))) // a terminal's clock can be ahead
		}
	}
	return true
}

func collect(s *ledger.State, forged map[journal.Ref]bool) pass {
	p := pass{keys: map[journal.Ref]ed25519.PublicKey{}, level: s.LevelOf(s.Config().Cloud)}
	for tx := range s.Due() {
		if forged[tx.Record.Ref] {
			continue
		}
		p.keys[tx.Record.Subject.Ref] = s.DeviceKey(tx.Record.Subject.Ref)
		if p.due, p.bytes = append(p.due, tx), p.bytes+tx.PayloadSize(); len(p.due) == maxPass || p.bytes >= maxPassBytes {
			break
		}
	}
	return p
}
