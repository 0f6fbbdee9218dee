package mysql

import (
	"context"
	"math"

	"gorm.io/gorm"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Archived is a transaction as MySQL has it, pruned elsewhere or not.
type Archived struct {
	Entry       journal.Entry
	Signature   []byte // of its group
	ConfirmedAt int64  // when the cloud confirmed it, or zero
}

// Cursor is a place in a list of transactions, which runs from newest to oldest. In the archive, Time is when a reading was measured.
type Cursor struct {
	Time int64
	journal.Ref
}

// Cursor returns the transaction's place in the archive.
func (a Archived) Cursor() Cursor { return Cursor{Time: a.Entry.Measured(), Ref: a.Entry.Ref} }

// Transaction returns the transaction with an ID, if there is one.
func (l *Ledger) Transaction(ctx context.Context, id journal.Hash) ([]Archived, error) {
	return l.archived(ctx, l.entries(ctx, "by_tx").Where("e.tx_id = ? AND e.kind IN (?, ?)", blob(id[:]), journal.Register, journal.Reading))
}

// TransactionAt returns the transaction at a place in a log, if there is one.
func (l *Ledger) TransactionAt(ctx context.Context, ref journal.Ref) ([]Archived, error) {
	o, err := l.origin(ctx, ref.Origin)
	if err != nil {
		return nil, err
	}
	return l.archived(ctx, l.entries(ctx, "PRIMARY").Where("e.origin_id = ? AND e.position = ?", o.ID, ref.Position))
}

// MaxPageBytes is the size of the payloads past which a page of transactions ends.
const MaxPageBytes = 4 << 20

// Readings returns a device's readings, newest first, from after the cursor if there is one. It returns fewer
// than limit only if there are no more, or if those before the last one have more than MaxPageBytes.
func (l *Ledger) Readings(ctx context.Context, device registry.GUID, after *Cursor, limit int) ([]Archived, error) {
	query := l.entries(ctx, "by_device").Where("e.reading_of = ?", blob(device[:]))
	if after != nil {
		o, err := l.origin(ctx, after.Origin)
		if err != nil {
			return nil, err
		}
		query = query.Where("e.time_us <= ? AND (e.time_us, e.origin_id, e.position) < (?, ?, ?)", after.Time, after.Time, o.ID, after.Position)
	}
	return l.archived(ctx, query.Order("e.time_us DESC, e.origin_id DESC, e.position DESC").Limit(limit))
}

func (l *Ledger) entries(ctx context.Context, index string) *gorm.DB {
	return l.orm(ctx).Table("entries AS e FORCE INDEX ("+index+")").Where("e.ledger_id = ?", l.id)
}

func (l *Ledger) archived(ctx context.Context, query *gorm.DB) (found []Archived, _ error) {
	const signature = "(SELECT signature FROM entries WHERE origin_id = e.origin_id AND position = e.signed_at)"
	rows, err := withConfirmedAt(query.WithContext(ctx), "e.body, "+signature, math.MaxInt64).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		var a Archived
		var body []byte
		if err := rows.Scan(&body, &a.Signature, &a.ConfirmedAt); err != nil {
			return nil, err
		}
		if a.Entry, err = journal.Decode(body); err != nil {
			return nil, Damaged(err)
		}
		if found = append(found, a); size > MaxPageBytes {
			break
		}
		size += len(a.Entry.Payload)
	}
	return found, rows.Err()
}

// Entries returns the entries at some positions of a log, in its order. It leaves out those that retention has taken.
func (l *Ledger) Entries(ctx context.Context, origin string, positions []uint64) ([]journal.Entry, error) {
	o, err := l.origin(ctx, origin)
	if err != nil {
		return nil, err
	}
	var bodies [][]byte
	// Not among clients' queries, since confirmations wait for this.
	if err := l.logORM(ctx).Table("entries").Where("origin_id = ? AND position IN ?", o.ID, positions).Order("position").Pluck("body", &bodies).Error; err != nil {
		return nil, err
	}
	return decodeAll(bodies)
}

func decodeAll(bodies [][]byte) (entries []journal.Entry, err error) {
	entries = make([]journal.Entry, len(bodies))
	for i, body := range bodies {
		if entries[i], err = journal.Decode(body); err != nil {
			return nil, Damaged(err)
		}
	}
	return entries, nil
}
