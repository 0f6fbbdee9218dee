package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Chain returns the rows of a log from one position to another, but for those that retention has taken.
func (l *Ledger) Chain(ctx context.Context, origin string, from, to uint64) (chain []journal.Chained, _ error) {
	o, err := l.origin(ctx, origin)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		Position            uint64
		ID, Hash, Signature []byte
	}
	err = l.entries(ctx, "PRIMARY").Select("e.position, UNHEX(SHA2(e.body, 256)) AS id, e.hash, e.signature").
		Where("e.origin_id = ? AND e.position BETWEEN ? AND ?", o.ID, from, to).Order("e.position").Scan(&rows).Error
	for _, r := range rows {
		chain = append(chain, journal.Chained{Position: r.Position, ID: journal.Hash(r.ID), Chain: journal.Hash(r.Hash), Signature: r.Signature})
	}
	return chain, err
}

// Confirmation returns the entry that confirms a transaction, if there is one.
func (l *Ledger) Confirmation(ctx context.Context, tx journal.Link) ([]journal.Entry, error) {
	var bodies [][]byte
	err := l.entries(ctx, "by_device").Where("e.reading_of = ? AND e.kind = ? AND ? BETWEEN e.parent1_at AND e.parent2_at",
		blob(blockKey(tx.Ref)), journal.ConfirmRange, tx.Position%journal.BlockSize).Limit(1).Pluck("e.body", &bodies).Error
	if err == nil && len(bodies) == 0 {
		err = l.entries(ctx, "by_tx").Where("e.tx_id = ? AND e.kind = ?", blob(tx.ID[:]), journal.Confirm).Limit(1).Pluck("e.body", &bodies).Error
	}
	if err != nil {
		return nil, err
	}
	return decodeAll(bodies)
}

// blockKey is the reading_of of every range in the block of a position.
func blockKey(at journal.Ref) []byte {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s:%d", at.Origin, at.Position/journal.BlockSize))
	return digest[:len(registry.GUID{})]
}
