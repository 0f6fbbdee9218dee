package query

import (
	"context"
	"errors"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

func (a *Authority) readings(ctx context.Context, q Query) (page []Transaction, next string, err error) {
	guid, err := a.subjectOf(q)
	if err != nil {
		return nil, "", err
	}
	after, err := parseCursor(q.Cursor)
	if err != nil {
		return nil, "", err
	}
	found, err := a.Store.Readings(ctx, guid, after, q.Limit+1)
	if errors.Is(err, mysql.ErrUnknownOrigin) {
		return nil, "", invalidCursor(q.Cursor)
	} else if err != nil {
		return nil, "", a.Health.Unavailable(err)
	}
	found, next = firstPage(found, q.Limit, func(a mysql.Archived) (mysql.Cursor, int) { return a.Cursor(), len(a.Entry.Payload) })
	page, err = a.describeArchived(ctx, found)
	return page, next, err
}

// stored returns the transaction with an ID, if the ledger has it.
func (a *Authority) stored(ctx context.Context, text string) ([]mysql.Archived, error) {
	id, err := ParseID(text)
	if err != nil {
		return nil, err
	}
	hit, err := a.unknownTransactions.begin("transactions")
	if err != nil {
		return nil, err
	}
	found, err := a.Store.Transaction(ctx, id)
	if len(found) > 0 || err != nil {
		hit()
	}
	if err != nil {
		return nil, a.Health.Unavailable(err)
	}
	for _, genesis := range ledger.Genesis() { // which is in no log
		if genesis.ID == id {
			found = append(found, mysql.Archived{Entry: genesis})
		}
	}
	return found, nil
}

func (a *Authority) transaction(ctx context.Context, q Query) (Transaction, error) {
	found, err := a.stored(ctx, q.Subject)
	if err != nil {
		return Transaction{}, err
	}
	return a.describeOne(ctx, found, q.Subject)
}

func transactionNotFound(name string) error {
	return problem.New(problem.NotFound, "transaction_not_found", "the ledger has no transaction %s", name)
}

func (a *Authority) describeOne(ctx context.Context, found []mysql.Archived, name string) (Transaction, error) {
	if len(found) == 0 {
		return Transaction{}, transactionNotFound(name)
	}
	page, err := a.describeArchived(ctx, found)
	if err != nil {
		return Transaction{}, err
	}
	return page[0], nil
}

// describeArchived shows stored transactions, with their weights from the state.
func (a *Authority) describeArchived(ctx context.Context, found []mysql.Archived) ([]Transaction, error) {
	// Once the state has read them, one that it doesn't hold has been pruned.
	floor := journal.Positions{}
	for i := range found {
		if ref := found[i].Entry.Ref; ref.Origin != "" {
			floor.Raise(ref)
		}
	}
	if err := a.State.Reach(ctx, a.near(floor, "")); err != nil {
		return nil, a.Health.Unavailable(err)
	}
	page := make([]Transaction, len(found))
	a.State.Read(func(s *ledger.State) {
		for i, f := range found {
			tx := ledger.NewTransaction(f.Entry, f.Signature)
			tx.ConfirmedAt = max(tx.ConfirmedAt, f.ConfirmedAt)
			weight := s.Config().Thresholds.Saturation()
			if held, w, ok := s.Transaction(f.Entry.Ref); ok {
				tx.ConfirmedAt, weight = max(tx.ConfirmedAt, held.ConfirmedAt), w
			} else if f.Entry.Position > s.Head(f.Entry.Origin).Position { // it has yet to cross a link, and has no approvals here
				weight = 1
			}
			page[i] = describe(s, tx, weight)
		}
	})
	return page, a.addKeys(ctx, page)
}
