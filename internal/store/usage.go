package store

import (
	"context"
	"database/sql"
	"sync/atomic"
)

// counted is a pool that counts the statements that are sent through it.
type counted struct {
	*sql.DB
	calls atomic.Uint64
}

func (c *counted) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	c.calls.Add(1)
	return c.DB.ExecContext(ctx, query, args...)
}

func (c *counted) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	c.calls.Add(1)
	return c.DB.QueryContext(ctx, query, args...)
}

func (c *counted) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	c.calls.Add(1)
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
