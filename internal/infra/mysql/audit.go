package mysql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// One page of an audit looks at so many positions, and holds so many rows and about so many bytes.
const (
	auditSpan  = 20_000
	auditRows  = 1000
	auditBytes = 4 << 20
)

// find opens a ledger for reading, whatever keys and thresholds it has.
func (db *DB) find(ctx context.Context, namespace, name string) (*Ledger, ledgerRow, error) {
	row, err := findLedger(db.orm.WithContext(ctx), namespace, name)
	return &Ledger{db: db, id: row.ID}, row, err
}

func findLedger(orm *gorm.DB, namespace, name string) (row ledgerRow, err error) {
	err = orm.Where("namespace = ? AND name = ?", namespace, name).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = &MismatchError{Reason: "NoLedger", Message: fmt.Sprintf("MySQL has no ledger %s/%s", namespace, name)}
	}
	return row, err
}

// ListLogs says where a ledger's logs end, and what retention has taken of them. Retention takes no more for as long as they are being read.
func (db *DB) ListLogs(ctx context.Context, namespace, name string) (contract.Logs, error) {
	l, row, err := db.find(ctx, namespace, name)
	if err != nil {
		return contract.Logs{}, err
	}
	// A Cut that comes before the hold may have been swept already. One that comes after the second look meets the hold.
	for {
		logs, err := l.logs(ctx, row)
		if err != nil {
			return logs, err
		}
		l.hold(ctx, logs)
		again, err := l.logs(ctx, row)
		if err != nil || maps.EqualFunc(logs.Origins, again.Origins, func(a, b contract.Log) bool { return a.Removed.Head == b.Removed.Head }) {
			return logs, err
		}
	}
}

func (l *Ledger) logs(ctx context.Context, row ledgerRow) (contract.Logs, error) {
	logs := contract.Logs{Incarnation: row.ID, RegisterThreshold: row.RegisterThreshold, BusinessThreshold: row.BusinessThreshold, Origins: map[string]contract.Log{}}
	if row.MinTerminals > 1 {
		logs.MinTerminals = row.MinTerminals
	}
	origins, err := l.Origins(ctx)
	if err != nil {
		return logs, err
	}
	var cut journal.Entry
	for _, o := range origins {
		if o.Name != contract.Cloud {
			continue
		}
		var newest struct{ Body []byte }
		if err := l.entries(ctx, "by_tx").Select("e.body").Where("e.tx_id = ? AND e.position <= ?", blob(cutMark[:]), o.Position).
			Order("e.position DESC").Limit(1).Scan(&newest).Error; err != nil {
			return logs, err
		}
		cut, _ = journal.Decode(newest.Body) // Without a Cut that can be read, the gaps show.
	}
	for _, o := range origins {
		key, err := l.PublicKey(ctx, o.Name)
		if err != nil {
			return logs, err
		}
		logs.Origins[o.Name] = contract.Log{PublicKey: key, End: o.Position, Removed: cut.Removals[o.Name]}
	}
	return logs, nil
}

// ReadLog returns rows as they are, damaged or not.
func (db *DB) ReadLog(ctx context.Context, namespace, name string, q contract.LogQuery) (page contract.LogPage, err error) {
	l, _, err := db.find(ctx, namespace, name)
	if err != nil {
		return page, err
	}
	if l.id != q.Incarnation {
		return page, &MismatchError{Reason: "Reset", Message: "the ledger was reset while it was being read"}
	}
	o, err := l.origin(ctx, q.Origin)
	if err != nil {
		return page, err
	}
	l.renewHold(ctx, q.CloudEnd)
	page.Through = min(q.After+auditSpan, q.Log.End)
	query := filtered(l.entries(ctx, "PRIMARY"), q.Filter).
		Where("e.origin_id = ? AND e.position > ? AND e.position <= ?", o.ID, q.After, page.Through).
		Where("e.lasting OR e.position > ?", q.Log.Removed.Head.Position) // a sweep may be under way
	query = withConfirmedAt(query, "e.*", q.CloudEnd)
	rows, err := query.Order("e.position").Limit(auditRows).Rows()
	if err != nil {
		return page, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		var r auditRow
		if err := query.ScanRows(rows, &r); err != nil {
			return page, err
		}
		page.Rows = append(page.Rows, r.checked())
		if size += len(r.Body); size > auditBytes || len(page.Rows) == auditRows {
			page.Through = r.Columns.Position
			break
		}
	}
	if err := errors.Join(rows.Err(), rows.Close()); err != nil {
		return page, err
	}

	swept, err := l.Swept(ctx, q.Origin)
	if err == nil && swept > max(q.After, q.Log.Removed.Head.Position) {
		err = &MismatchError{Reason: "Swept", Message: fmt.Sprintf(
			"the log of %s is marked as swept up to position %d, past its last cut: if this reader has paused for over %d s while retention ran, try again", q.Origin, swept, HoldSeconds)}
	}
	return page, err
}

func filtered(query *gorm.DB, f contract.Filter) *gorm.DB {
	if f.Transactions {
		query = query.Where("e.kind IN (?, ?)", journal.Register, journal.Reading)
	}
	if devices := f.AllDevices(); len(devices) > 0 {
		var either []clause.Expression
		for _, device := range devices {
			prefix := device[:]
			if device.Resource() == 0 {
				prefix = prefix[:len(prefix)-4]
			}
			either = append(either, gorm.Expr("SUBSTRING(e.body, e.device_at, ?) = ?", len(prefix), blob(prefix)))
		}
		query = query.Where("(?)", clause.Or(either...))
	}
	if f.Since != 0 {
		query = query.Where("COALESCE(e.created_us, e.time_us) >= ?", f.Since)
	}
	if f.Until != 0 {
		query = query.Where("COALESCE(e.created_us, e.time_us) < ?", f.Until)
	}
	return query
}

type auditRow struct {
	Columns               columns `gorm:"embedded"`
	Body, Hash, Signature []byte
	ConfirmedAt           int64
}

func (r *auditRow) checked() contract.Row {
	row := contract.Row{Position: r.Columns.Position, Body: r.Body, Hash: r.Hash, Signature: r.Signature, ConfirmedAt: r.ConfirmedAt}
	if e, err := journal.Decode(r.Body); err == nil && !reflect.DeepEqual(columnsOf(&e), r.Columns) {
		row.Flaw = "the columns of its row in MySQL don't agree with its body"
	}
	return row
}
