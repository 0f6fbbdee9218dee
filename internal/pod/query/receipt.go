package query

import (
	"context"
	"errors"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/receipt"
)

// Receipt makes the receipt of the reading with an ID.
func (a *Authority) Receipt(ctx context.Context, id string) (*receipt.Receipt, error) {
	found, err := a.stored(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, transactionNotFound(id)
	case found[0].Entry.Kind != journal.Reading:
		return nil, problem.New(problem.Invalid, "not_a_reading", "transaction %s is not a reading, and only readings have receipts", id)
	}
	reading := &found[0].Entry
	confirmation, err := a.Store.Confirmation(ctx, reading.Link())
	if err == nil && len(confirmation) == 0 && !a.isSettled(reading.Ref) {
		return nil, problem.New(problem.Conflict, contract.RefusalNotConfirmed, "reading %s is not confirmed yet: later transactions must approve it first", id)
	}
	var r *receipt.Receipt
	if err == nil {
		r, err = a.prove(ctx, reading, confirmation)
	}
	if errors.Is(err, receipt.ErrGap) {
		return nil, problem.New(problem.NotFound, "proof_not_found", "retention has taken a part of the proof of reading %s", id)
	} else if err != nil {
		return nil, a.Health.Unavailable(err)
	}
	return r, nil
}

// isSettled reports whether a reading was confirmed so long ago that retention may have taken its confirmation.
func (a *Authority) isSettled(reading journal.Ref) (settled bool) {
	a.State.Read(func(s *ledger.State) { settled = reading.Position <= s.Removals()[reading.Origin].Head.Position })
	return settled
}

func (a *Authority) prove(ctx context.Context, reading *journal.Entry, confirmation []journal.Entry) (*receipt.Receipt, error) {
	registration, err := a.Store.TransactionAt(ctx, reading.Subject.Ref)
	if err != nil {
		return nil, err
	} else if len(registration) == 0 || len(confirmation) == 0 {
		return nil, receipt.ErrGap
	}
	r := &receipt.Receipt{Format: receipt.Format, Registration: registration[0].Entry.Body}
	if r.Reading, err = a.proofOf(ctx, reading, confirmation[0].LastConfirmed().Position); err == nil {
		r.Confirmation, err = a.proofOf(ctx, &confirmation[0], 0)
	}
	return r, err
}

func (a *Authority) proofOf(ctx context.Context, e *journal.Entry, through uint64) (receipt.Proof, error) {
	key, err := a.Store.PublicKey(ctx, e.Origin)
	if err != nil {
		return receipt.Proof{}, err
	}
	rows, err := a.Store.Chain(ctx, e.Origin, e.Position-1, e.Position+receipt.Reach)
	if err != nil {
		return receipt.Proof{}, err
	}
	var before journal.Head // of the first entry that is left, as the last cut has it
	a.State.Read(func(s *ledger.State) { before = s.Removals()[e.Origin].Head })
	if len(rows) > 0 && rows[0].Position < e.Position {
		before, rows = journal.Head{Position: rows[0].Position, Hash: rows[0].Chain}, rows[1:]
	}
	if before.Position != e.Position-1 {
		return receipt.Proof{}, receipt.ErrGap
	}
	return receipt.NewProof(e, before.Hash, rows, through, key)
}
