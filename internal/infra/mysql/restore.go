package mysql

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/fusionsim/fusionsim/internal/contract/backup"
)

// Restore loads a backup beside a ledger, which goes on running. Only when all of it is there does it take the
// ledger's name, as Detach does, and give it to the new data. So a Restore that is cut off has changed nothing, and the next one clears up after it.
func (db *DB) Restore(ctx context.Context, namespace, name string, r io.Reader) error {
	header, parts, err := backup.Read(r)
	if err != nil {
		return err
	}
	if newest := newestMigration(); header.Schema > newest {
		return fmt.Errorf("the backup has schema %d, and this version knows only %d: upgrade first", header.Schema, newest)
	}
	if err := db.migrate(ctx); err != nil {
		return err
	}
	if _, err := detach(db.orm.WithContext(ctx), namespace, staged+name); err != nil {
		return err
	}
	into, err := db.stage(ctx, namespace, name, header)
	if err != nil {
		return err
	}
	for part, err := range parts {
		if err == nil && !part.End {
			err = into.load(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	return db.inTransaction(ctx, false, func(tx *gorm.DB) error {
		if _, err := detach(tx, namespace, name); err != nil {
			return err
		}
		result := tx.Exec("UPDATE ledgers SET name = ? WHERE id = ? AND name = ?", name, into.ledger, staged+name)
		if result.Error == nil && result.RowsAffected == 0 {
			return fmt.Errorf("another restore or a reset of %s has begun meanwhile", name)
		}
		return result.Error
	})
}

// staging is a ledger that is being loaded. It has IDs of its own, since other ledgers may have taken those in the backup.
type staging struct {
	db      *DB
	ledger  uint32
	origins map[string]uint32   // by the ID in the backup
	columns map[string][]string // by table
}

func (db *DB) stage(ctx context.Context, namespace, name string, header backup.Header) (*staging, error) {
	orm := db.orm.WithContext(ctx)
	ledger := ledgerRow{
		Namespace: namespace, Name: staged + name, RegisterThreshold: header.RegisterThreshold, BusinessThreshold: header.BusinessThreshold, FirstLevel: header.FirstLevel,
		MinTerminals: max(header.MinTerminals, 1),
	}
	err := orm.Create(&ledger).Error
	s := &staging{db: db, ledger: ledger.ID, origins: map[string]uint32{}, columns: map[string][]string{}}
	for _, o := range header.Origins {
		row := originRow{LedgerID: ledger.ID, Name: o.Name, PublicKey: o.PublicKey, Epoch: o.Epoch, Pod: o.Pod, Failovers: o.Failovers, Swept: o.Swept}
		if err == nil {
			err = orm.Create(&row).Error
		}
		s.origins[strconv.FormatUint(uint64(o.ID), 10)] = row.ID
	}
	for _, t := range tables {
		if err == nil {
			s.columns[t.name], err = t.columns(orm)
		}
	}
	return s, err
}

// load inserts a part. Names from the file enter the statement only if the schema has them, and every row is given to the new ledger.
func (s *staging) load(ctx context.Context, part backup.Part) error {
	known := s.columns[part.Table]
	if len(part.Columns) == 0 || len(part.Rows) == 0 || slices.ContainsFunc(part.Columns, func(name string) bool { return !slices.Contains(known, name) }) {
		return fmt.Errorf("the backup has a table or a column that this version doesn't know: %.64q, with %.500q", part.Table, strings.Join(part.Columns, " "))
	}
	args := make([]any, 0, len(part.Rows)*len(part.Columns))
	for _, row := range part.Rows {
		if len(row) != len(part.Columns) {
			return fmt.Errorf("the backup is damaged: a row of %s has %d values for %d columns", part.Table, len(row), len(part.Columns))
		}
		for i, value := range row {
			switch part.Columns[i] {
			case ofLedger:
				args = append(args, s.ledger)
			case ofOrigin:
				id, ok := s.origins[string(value)]
				if !ok {
					return fmt.Errorf("the backup is damaged: a row of %s belongs to no origin", part.Table)
				}
				args = append(args, id)
			default:
				args = append(args, value)
			}
		}
	}
	row := ",(?" + strings.Repeat(",?", len(part.Columns)-1) + ")"
	_, err := s.db.appends.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", part.Table, quoted(part.Columns), strings.Repeat(row, len(part.Rows))[1:]), args...)
	return err
}
