package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/fusionsim/fusionsim/internal/contract/backup"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// A part of a backup has up to so many rows, and ends with the row that takes it past so many bytes.
const (
	partRows  = 1000
	partBytes = 1 << 20
)

// inTransaction runs work in one transaction, which may last for hours. Only a pod that is not one of the ledger's may.
func (db *DB) inTransaction(ctx context.Context, readOnly bool, work func(*gorm.DB) error) error {
	connections := sql.OpenDB(db.patient)
	defer connections.Close()
	tx, err := connections.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: readOnly})
	if err != nil {
		return err
	}
	session, err := orm(tx)
	if err == nil {
		err = work(session.WithContext(ctx))
	}
	if err != nil {
		_ = tx.Rollback() // Closing the connection would do the same.
		return err
	}
	return tx.Commit()
}

// Backup writes all of a ledger as it is at one moment. It holds up no write, and
// doesn't migrate, so it also reads the schema of an earlier release.
func (db *DB) Backup(ctx context.Context, namespace, name string, w io.Writer) error {
	return db.inTransaction(ctx, true, func(tx *gorm.DB) error {
		ledger, err := findLedger(tx, namespace, name)
		if err != nil {
			return err
		}
		header, err := headerOf(tx, ledger)
		if err != nil {
			return err
		}
		owners := map[string][]uint32{ofLedger: {ledger.ID}}
		for _, o := range header.Origins {
			owners[ofOrigin] = append(owners[ofOrigin], o.ID)
		}
		return backup.Write(w, header, func(yield func(backup.Part, error) bool) {
			for _, t := range tables {
				if err := t.read(tx, owners[t.owner], func(p backup.Part) bool { return yield(p, nil) }); errors.Is(err, errStopped) {
					return
				} else if err != nil {
					yield(backup.Part{}, err)
					return
				}
			}
			yield(backup.Part{End: true}, nil)
		})
	})
}

func headerOf(tx *gorm.DB, ledger ledgerRow) (backup.Header, error) {
	header := backup.Header{
		Format: backup.Format, Namespace: ledger.Namespace, Ledger: ledger.Name, Time: time.Now(),
		RegisterThreshold: ledger.RegisterThreshold, BusinessThreshold: ledger.BusinessThreshold, FirstLevel: max(ledger.FirstLevel, journal.FirstLevel),
		MinTerminals: ledger.MinTerminals,
	}
	var err error
	if header.Schema, err = schemaVersion(tx); err != nil {
		return header, err
	}
	if newest := newestMigration(); header.Schema > newest {
		return header, fmt.Errorf("the database has schema %d, and this version knows only %d: use the image of a newer one", header.Schema, newest)
	}
	if err := tx.Table("origins").Where("ledger_id = ?", ledger.ID).Order("id").Scan(&header.Origins).Error; err != nil {
		return header, err
	}
	err = tx.Raw("SELECT COUNT(*) FROM entries WHERE origin_id IN (SELECT id FROM origins WHERE ledger_id = ?)", ledger.ID).Scan(&header.Entries).Error
	return header, err
}

// columns lists those that a backup has of the table. There are none if the schema is from before the table.
func (t table) columns(orm *gorm.DB) (names []string, err error) {
	if !t.transient {
		err = orm.Raw(`SELECT column_name FROM information_schema.columns
			WHERE table_schema = DATABASE() AND table_name = ? AND extra NOT LIKE '%VIRTUAL%' ORDER BY ordinal_position`, t.name).Scan(&names).Error
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == t.serial || name == t.omitted }), err
}

func quoted(columns []string) string { return "`" + strings.Join(columns, "`, `") + "`" }

var errStopped = errors.New("no more parts are wanted")

// read passes on the table's rows that belong to some owners.
func (t table) read(tx *gorm.DB, owners []uint32, send func(backup.Part) bool) error {
	columns, err := t.columns(tx)
	if err != nil || len(columns) == 0 {
		return err
	}
	rows, err := tx.Table(t.name).Select(quoted(columns)).Where(t.owner+" IN ?", owners).Order(t.serial).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	part, size, into := backup.Part{Table: t.name, Columns: columns}, 0, make([]any, len(columns))
	for more := rows.Next(); more; {
		row := make([][]byte, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for _, value := range row {
			size += len(value)
		}
		part.Rows = append(part.Rows, row)
		if more = rows.Next(); !more || size > partBytes || len(part.Rows) == partRows {
			if !send(part) {
				return errStopped
			}
			part.Rows, size = nil, 0
		}
	}
	return rows.Err()
}
