package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// An append is one statement. Its first row takes its epoch from the origin's
// row, under a shared lock; for a deposed writer that is NULL, which fails the
// whole statement. The primary key on position is the second guard.
//
// It is NULL too if the log doesn't reach the batch, as when MySQL has gone back
// to a backup within an epoch: the gap would damage the log for good. Only through
// a derived table with a LIMIT may an INSERT read the table that it writes. It
// must not look for position 0: that locks the gap where other new logs begin.
const (
	appendInto = `INSERT INTO entries
		(epoch, origin_id, ledger_id, position, kind, time_us, created_us, tx_id, reading_of, payload_size,
		 device_at, parent1_at, parent2_at, auto_confirm, lasting, body, hash, signed_at, signature) VALUES `
	fence = `(SELECT epoch FROM origins WHERE id = ? AND (swept >= ? OR EXISTS
		(SELECT 1 FROM (SELECT 1 FROM entries WHERE origin_id = ? AND position = ? AND position > 0 LIMIT 1) AS previous))
		AND epoch = ? LOCK IN SHARE MODE)`
	fencedRow = `(` + fence + `,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`
	laterRow  = `,(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`
)

// Append commits a batch to this origin's log. It returns nil if the batch is
// in the log, and ErrFenced if it never will be. After any other error the
// outcome is unknown, and the only way to learn it is to append the identical
// batch again: reading back would miss a lost statement that commits later.
func (l *Ledger) Append(ctx context.Context, epoch uint64, b journal.Batch) error {
	args := append(make([]any, 0, 4+19*len(b.Entries)), l.self.ID, b.Previous.Position, l.self.ID, b.Previous.Position)
	for i := range b.Entries {
		e := &b.Entries[i]
		var signature []byte
		if i == len(b.Entries)-1 {
			signature = b.Signature
		}
		c := columnsOf(e)
		args = append(args, epoch, l.self.ID, l.id, c.Position, uint64(c.Kind), c.TimeUS, c.CreatedUS, c.TxID, c.ReadingOf, c.PayloadSize,
			c.DeviceAt, c.Parent1At, c.Parent2At, c.AutoConfirm, c.Lasting, e.Body, b.Chains[i][:], b.Head.Position, signature)
	}
	query := func() string { return appendInto + fencedRow + strings.Repeat(laterRow, len(b.Entries)-1) }
	var err error
	if len(b.Entries) == journal.MaxGroup { // as most are under load, when parsing would be a third of MySQL's work
		err = l.db.appends.execPrepared(ctx, query, args...)
	} else {
		_, err = l.db.appends.ExecContext(ctx, query(), args...)
	}
	if n := errorNumber(err); n != errNullInColumn && n != errDuplicateKey {
		return err
	}

	// Refused, for good. An earlier try may have committed all the same.
	var found int64
	err = l.logORM(ctx).Table("entries").
		Where("origin_id = ? AND position = ? AND hash = ?", l.self.ID, b.Head.Position, blob(b.Head.Hash[:])).Count(&found).Error
	if err == nil && found == 0 {
		return ErrFenced
	}
	return err
}

// A page of a log has up to so many rows, and ends with the group that takes it past so many bytes.
const (
	pageRows  = 2 * journal.MaxGroup
	pageBytes = 2 << 20
)

// Groups returns the next page of an origin's log, after a position at which a
// group ends. At the end of the log there are none. If retention has taken what
// comes next, the error is ErrSwept.
func (l *Ledger) Groups(ctx context.Context, origin string, after uint64) ([]journal.Group, error) {
	o, err := l.origin(ctx, origin)
	if err != nil {
		return nil, err
	}
	// MySQL sends all the rows that were asked for, so a page of large entries asks for few.
	limit := min(max(pageBytes/int(l.rowBytes.Load()+1), 16), pageRows)
	groups, err := l.page(ctx, o, after, limit)
	if err == nil && len(groups) == 0 && limit < pageRows {
		groups, err = l.page(ctx, o, after, pageRows)
	}
	if _, gap := errors.AsType[*MismatchError](err); gap || err == nil && len(groups) == 0 {
		if swept, err := l.Swept(ctx, origin); err != nil {
			return nil, err
		} else if swept > after {
			return nil, fmt.Errorf("%w: the log of %s up to position %d", ErrSwept, origin, swept)
		}
	}
	return groups, err
}

func (l *Ledger) page(ctx context.Context, o originRow, after uint64, limit int) ([]journal.Group, error) {
	origin := o.Name
	rows, err := l.logORM(ctx).Table("entries").Select("position, body, hash, signature").
		Where("origin_id = ? AND position > ?", o.ID, after).Order("position").Limit(limit).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var groups []journal.Group
	g := journal.Group{Origin: origin}
	for read, size := 1, 0; (size < pageBytes || len(g.Bodies) > 0) && rows.Next(); read++ {
		var body, hash []byte
		if err := rows.Scan(&g.Head.Position, &body, &hash, &g.Signature); err != nil {
			return nil, err
		}
		if after++; g.Head.Position != after {
			return nil, damaged("position %d is missing from the log of %s", after, origin)
		}
		g.Bodies, size = append(g.Bodies, body), size+len(body)
		l.rowBytes.Store(int64(size / read))
		if g.Signature != nil {
			copy(g.Head.Hash[:], hash)
			groups, g = append(groups, g), journal.Group{Origin: origin}
		}
	}
	if rows.Err() == nil && len(groups) == 0 && len(g.Bodies) > 0 && limit == pageRows {
		return nil, damaged("the log of %s has no signature up to position %d", origin, after)
	}
	return groups, rows.Err()
}
