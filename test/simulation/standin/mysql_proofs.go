package standin

import (
	"context"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

func (s *store) Chain(ctx context.Context, origin string, from, to uint64) ([]journal.Chained, error) {
	return statement(ctx, s.database, "chain", func(m *MySQL) (chain []journal.Chained, _ error) {
		o, err := m.origin(origin)
		for position := from; err == nil && position <= to; position++ {
			if r := o.at(position); r != nil {
				if chain = append(chain, journal.Chained{Position: position, ID: r.ID, Chain: r.head.Hash}); r.last {
					chain[len(chain)-1].Signature = r.signature
				}
			}
		}
		return chain, err
	})
}

func (s *store) Confirmation(ctx context.Context, tx journal.Link) ([]journal.Entry, error) {
	return statement(ctx, s.database, "confirmation", func(m *MySQL) ([]journal.Entry, error) {
		if r := m.row(m.archive.confirmations[tx.Ref]); r != nil {
			return []journal.Entry{r.Entry}, nil
		}
		return nil, nil
	})
}
