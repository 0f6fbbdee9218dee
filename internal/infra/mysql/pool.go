package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync/atomic"
	"time"
)

// pool sends statements in the order in which they came, and counts them.
type pool struct {
	*sql.DB
	calls atomic.Uint64
	turns chan struct{} // as many as there are connections
	// readOnly is called when the server refuses a statement for being read-only.
	readOnly func()
	// renewing is since when connections have had a short life. It is nil while they have their usual one.
	renewing atomic.Pointer[time.Time]
	prepared atomic.Pointer[sql.Stmt]
}

const (
	// connectionLife bounds how long a connection can stay on a server that its address no longer leads to.
	connectionLife = time.Minute
	// After a sign of a switchover, connections live for shortLife, until there has been no such sign for renewFor.
	shortLife = 100 * time.Millisecond
	renewFor  = 3 * time.Second
)

func newPool(connector driver.Connector, size int, readOnly func()) *pool {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(10 * time.Second)
	db.SetConnMaxLifetime(connectionLife)
	return &pool{DB: db, turns: make(chan struct{}, size), readOnly: readOnly}
}

// reconnect has every connection replaced before its next statement, and breaks none that is in use.
// After a switchover, the address leads to the new primary, while open connections stay on the old one.
func (db *DB) reconnect() {
	for _, p := range []*pool{db.appends, db.logs, db.shared} {
		p.renewing.Store(new(time.Now()))
		p.SetConnMaxLifetime(shortLife)
	}
}

// await returns when it is a statement's turn, or when ctx ends, which the statement then reports.
// database/sql gives a free connection to a random waiter, so under load some would wait until they time out.
func (p *pool) await(ctx context.Context) (done func()) {
	p.calls.Add(1)
	if since := p.renewing.Load(); since != nil && time.Since(*since) > renewFor && p.renewing.CompareAndSwap(since, nil) {
		p.SetConnMaxLifetime(connectionLife)
	}
	select {
	case p.turns <- struct{}{}:
		return func() { <-p.turns }
	case <-ctx.Done():
		return func() {}
	}
}

func (p *pool) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	defer p.await(ctx)()
	result, err := p.DB.ExecContext(ctx, query, args...)
	return result, p.noteReadOnly(err)
}

// execPrepared runs a statement that the server parses once for each connection. A pool keeps one such, so every call must give the same query.
func (p *pool) execPrepared(ctx context.Context, query func() string, args ...any) (err error) {
	defer p.await(ctx)()
	statement := p.prepared.Load() //nolint:sqlclosecheck // It lasts as long as the pool.
	if statement == nil {
		if statement, err = p.PrepareContext(ctx, query()); err != nil {
			return p.noteReadOnly(err)
		}
		p.prepared.Store(statement)
	}
	_, err = statement.ExecContext(ctx, args...)
	return p.noteReadOnly(err)
}

func (p *pool) noteReadOnly(err error) error {
	if isReadOnly(err) {
		p.readOnly()
	}
	return err
}

func (p *pool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	defer p.await(ctx)()
	return p.DB.QueryContext(ctx, query, args...) //nolint:sqlclosecheck // The caller closes them.
}

func (p *pool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	defer p.await(ctx)()
	return p.DB.QueryRowContext(ctx, query, args...)
}

// Usage returns how many statements have been sent, and how many connections are open.
func (db *DB) Usage() (calls uint64, connections int) {
	for _, p := range []*pool{db.appends, db.logs, db.shared} {
		calls += p.calls.Load()
		connections += p.Stats().OpenConnections
	}
	return calls, connections
}
