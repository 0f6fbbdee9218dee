package store

import (
	"context"
	"database/sql"
	"sync/atomic"
)

// counted is a pool that counts the statements that are sent through it, and sends them in turn.
type counted struct {
	*sql.DB
	calls atomic.Uint64
	turns chan struct{} // as many as there are connections
}

// await returns when it is a statement's turn, or when ctx ends, which the statement then reports.
// database/sql gives a free connection to a random waiter, so under load some would wait until they time out.
func (c *counted) await(ctx context.Context) (done func()) {
	c.calls.Add(1)
	select {
	case c.turns <- struct{}{}:
		return func() { <-c.turns }
	case <-ctx.Done():
		return func() {}
	}
}

func (c *counted) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	defer c.await(ctx)()
	return c.DB.ExecContext(ctx, query, args...)
}

func (c *counted) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	defer c.await(ctx)()
	return c.DB.QueryContext(ctx, query, args...) //nolint:sqlclosecheck // The caller closes them.
}

func (c *counted) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	defer c.await(ctx)()
	return c.DB.QueryRowContext(ctx, query, args...)
}

// Usage returns how many statements have been sent, and how many connections are open.
func (db *DB) Usage() (calls uint64, connections int) {
	for _, pool := range []*counted{db.appends, db.logs, db.shared} {
		calls += pool.calls.Load()
		connections += pool.Stats().OpenConnections
	}
	return calls, connections
}
