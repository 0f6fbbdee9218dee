package standin

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

// archive is the indexes of the table entries. It names rows by their places, so it finds none that retention has deleted.
type archive struct {
	transactions  map[journal.Hash]journal.Ref
	confirmations map[journal.Ref]journal.Ref // by what they confirm
	readings      map[registry.GUID][]journal.Ref
	commands      map[registry.GUID][]journal.Ref
	// latest holds a command's result, or the command while it has none.
	latest map[journal.Hash]journal.Ref
}

func newArchive() archive {
	return archive{
		transactions: map[journal.Hash]journal.Ref{}, confirmations: map[journal.Ref]journal.Ref{}, readings: map[registry.GUID][]journal.Ref{},
		commands: map[registry.GUID][]journal.Ref{}, latest: map[journal.Hash]journal.Ref{},
	}
}

func (a *archive) index(r *row) {
	if r.Kind.IsTransaction() {
		a.transactions[r.ID] = r.Ref
	}
	for subject := range r.Confirms() {
		a.confirmations[subject] = r.Ref
	}
	switch r.Kind {
	case journal.Reading:
		a.readings[r.Device] = append(a.readings[r.Device], r.Ref)
	case journal.Command:
		a.commands[r.Device], a.latest[r.ID] = append(a.commands[r.Device], r.Ref), r.Ref
	case journal.Result:
		a.latest[r.Subject.ID] = r.Ref
	}
}

func (m *MySQL) row(at journal.Ref) *row {
	o, err := m.origin(at.Origin)
	if err != nil {
		return nil
	}
	return o.at(at.Position)
}

// confirmedAt returns the time of a transaction's confirmation, if the cloud's log has one up to a position.
func (m *MySQL) confirmedAt(of journal.Ref, cloudEnd uint64) int64 {
	if r := m.row(m.archive.confirmations[of]); r != nil && r.Position <= cloudEnd {
		return r.Time
	}
	return 0
}

func (m *MySQL) archived(places ...journal.Ref) (found []mysql.Archived) {
	for _, at := range places {
		if r := m.row(at); r != nil {
			found = append(found, mysql.Archived{Entry: r.Entry, Signature: r.signature, ConfirmedAt: m.confirmedAt(r.Ref, math.MaxUint64)})
		}
	}
	return found
}

func (s *store) Transaction(ctx context.Context, id journal.Hash) ([]mysql.Archived, error) {
	return statement(ctx, s.database, "transaction", func(m *MySQL) ([]mysql.Archived, error) { return m.archived(m.archive.transactions[id]), nil })
}

func (s *store) TransactionAt(ctx context.Context, at journal.Ref) ([]mysql.Archived, error) {
	return ofOrigin(ctx, s.database, "transaction", at.Origin, func(*origin) ([]mysql.Archived, error) { return s.server.archived(at), nil })
}

func (s *store) Readings(ctx context.Context, device registry.GUID, after *mysql.Cursor, limit int) ([]mysql.Archived, error) {
	return statement(ctx, s.database, "readings", func(m *MySQL) ([]mysql.Archived, error) {
		joined := func(name string) int {
			return slices.IndexFunc(m.origins, func(o *origin) bool { return o.Name == name })
		}
		newestFirst := func(a, b mysql.Cursor) int {
			return cmp.Or(cmp.Compare(b.Time, a.Time), joined(b.Origin)-joined(a.Origin), cmp.Compare(b.Position, a.Position))
		}
		found := m.archived(m.archive.readings[device]...)
		if after != nil {
			if _, err := m.origin(after.Origin); err != nil {
				return nil, err
			}
			found = slices.DeleteFunc(found, func(a mysql.Archived) bool { return newestFirst(*after, a.Cursor()) >= 0 })
		}
		slices.SortFunc(found, func(a, b mysql.Archived) int { return newestFirst(a.Cursor(), b.Cursor()) })
		for i, size := 0, 0; i < len(found); i++ {
			if i+1 == limit || size > mysql.MaxPageBytes {
				return found[:i+1], nil
			}
			size += len(found[i].Entry.Payload)
		}
		return found, nil
	})
}

func (s *store) Entries(ctx context.Context, name string, positions []uint64) ([]journal.Entry, error) {
	return ofOrigin(ctx, s.database, "entries", name, func(o *origin) (entries []journal.Entry, _ error) {
		for _, position := range slices.Compact(slices.Sorted(slices.Values(positions))) {
			if r := o.at(position); r != nil {
				entries = append(entries, r.Entry)
			}
		}
		return entries, nil
	})
}

func (db *database) ListLogs(ctx context.Context, _, _ string) (contract.Logs, error) {
	return statement(ctx, db, "list logs", func(m *MySQL) (contract.Logs, error) {
		if m.member == nil {
			return contract.Logs{}, &mysql.MismatchError{Reason: "NoLedger", Message: "MySQL has no ledger"}
		}
		var removals map[string]journal.Removal
		for _, o := range m.origins {
			for _, r := range o.rows {
				if r != nil && r.Kind == journal.Cut {
					removals = r.Removals
				}
			}
		}
		logs := contract.Logs{
			Incarnation: incarnation, RegisterThreshold: m.member.RegisterThreshold, BusinessThreshold: m.member.BusinessThreshold, Origins: map[string]contract.Log{},
			MinTerminals: m.member.MinTerminals,
		}
		for _, o := range m.origins {
			logs.Origins[o.Name] = contract.Log{PublicKey: o.key, End: o.Position, Removed: removals[o.Name]}
		}
		for _, o := range m.origins {
			o.hold(logs.Origins[contract.Cloud].End, removals[o.Name].Head.Position)
		}
		return logs, nil
	})
}

// ReadLog gives all the rest of a log as one page.
func (db *database) ReadLog(ctx context.Context, _, _ string, q contract.LogQuery) (contract.LogPage, error) {
	return ofOrigin(ctx, db, "read log", q.Origin, func(o *origin) (contract.LogPage, error) {
		for _, each := range db.server.origins {
			if h, held := each.holds[q.CloudEnd]; held {
				each.hold(q.CloudEnd, h.position)
			}
		}
		page, cut := contract.LogPage{Through: q.Log.End}, q.Log.Removed.Head.Position
		if o.swept > max(q.After, cut) {
			return page, &mysql.MismatchError{Reason: "Swept", Message: "retention has just run: try again"}
		}
		for position := q.After + 1; position <= q.Log.End; position++ {
			r := o.at(position)
			if r == nil || position <= cut && !r.Lasting() || !q.Filter.Selects(&r.Record) {
				continue
			}
			read := contract.Row{Position: position, Body: r.Body, Hash: r.head.Hash[:], ConfirmedAt: db.server.confirmedAt(r.Ref, q.CloudEnd)}
			if r.last {
				read.Signature = r.signature
			}
			page.Rows = append(page.Rows, read)
		}
		return page, nil
	})
}
