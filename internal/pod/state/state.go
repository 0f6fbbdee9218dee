// Package state keeps one pod's copy of the ledger. A group reaches it from the
// pod's own writer, from another pod's stream, or from MySQL, and all three
// enter through one Apply. What it has applied goes to the streams. Next: package stream.
package state

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

// streamPatience is how long an entry may be on its way before it is read from MySQL instead.
const streamPatience = 200 * time.Millisecond

// Store is the part of MySQL from which a pod reads the ledger.
type Store interface {
	Origins(ctx context.Context) ([]mysql.Origin, error)
	PublicKey(ctx context.Context, origin string) (ed25519.PublicKey, error)
	Groups(ctx context.Context, origin string, after uint64) ([]journal.Group, error)
	Swept(ctx context.Context, origin string) (uint64, error)
	Snapshots(ctx context.Context, origin string) ([]mysql.Snapshot, error)
	LoadSnapshot(ctx context.Context, s mysql.Snapshot, w io.Writer) error
	Entries(ctx context.Context, origin string, positions []uint64) ([]journal.Entry, error)
}

// Ledger is a ledger.State that many goroutines can use.
type Ledger struct {
	// Fetched, if set before any use, is told of each group that is read from MySQL, and when that was made.
	Fetched func(origin string, made time.Time, entries int)

	config ledger.Config
	store  Store
	recent *stream.Buffer
	now    func() time.Time
	log    *slog.Logger

	mu       sync.RWMutex
	state    *ledger.State
	restored bool
	changed  pace.Signal
	commands pace.Signal

	// fetching admits one catch-up at a time. It is a channel so that a waiter can give up.
	fetching chan struct{}
	refresh  refresh
}

// New returns a ledger at genesis, which adds all that it applies to recent.
func New(config ledger.Config, from Store, recent *stream.Buffer, now func() time.Time, log *slog.Logger) *Ledger {
	return &Ledger{config: config, store: from, recent: recent, now: now, log: log, state: ledger.New(config), fetching: make(chan struct{}, 1), refresh: refresh{turn: make(chan struct{}, 1)}}
}

// Read calls read with the state, which holds still until read returns.
func (l *Ledger) Read(read func(*ledger.State)) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	read(l.state)
}

// Changed returns a channel that closes at the next change.
func (l *Ledger) Changed() <-chan struct{} { return l.changed.Next() }

// CommandsChanged returns a channel that closes when one of this origin's commands is next issued or ended.
func (l *Ledger) CommandsChanged() <-chan struct{} { return l.commands.Next() }

// Recent returns the groups of a log that follow a position, if they are still in memory. The first may begin before it.
func (l *Ledger) Recent(after journal.Ref) []journal.Group { return l.recent.After(after) }

// Positions says how far each log has been read.
func (l *Ledger) Positions() (p journal.Positions) {
	l.Read(func(s *ledger.State) { p = s.Positions() })
	return p
}

func (l *Ledger) head(origin string) (h journal.Head) {
	l.Read(func(s *ledger.State) { h = s.Head(origin) })
	return h
}

// Apply applies a committed batch, unless it has been applied already.
func (l *Ledger) Apply(b journal.Batch) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b.Head.Position <= l.state.Head(b.Origin).Position {
		return nil
	}
	if err := l.state.Apply(b, l.now()); err != nil {
		return err
	}
	l.recent.Add(b.Group)
	l.changed.Notify()
	if b.Origin == l.config.Self && slices.ContainsFunc(b.Entries, func(e journal.Entry) bool { return e.Order != nil }) {
		l.commands.Notify()
	}
	return nil
}

// Receive applies a group from another origin's stream, if that origin has signed it.
func (l *Ledger) Receive(ctx context.Context, g journal.Group) error {
	if g.Head.Position <= l.head(g.Origin).Position {
		return nil
	}
	key, err := l.store.PublicKey(ctx, g.Origin)
	if err != nil {
		return err
	}
	if err := g.Verify(key); err != nil {
		return err
	}
	return l.ReceiveChecked(ctx, g)
}

// ReceiveChecked applies a group whose signature this pod's own active has
// checked. What must come before the group is waited for, or read from MySQL.
func (l *Ledger) ReceiveChecked(ctx context.Context, g journal.Group) error {
	if err := l.Fetch(ctx, journal.Positions{g.Origin: g.Follows()}); err != nil {
		return err
	}
	return l.open(g, func(missing journal.Ref) error {
		return l.Reach(ctx, journal.Positions{missing.Origin: missing.Position})
	})
}

// open applies a group that is next in its log, and calls get for each entry of another log that it lacks.
func (l *Ledger) open(g journal.Group, get func(journal.Ref) error) error {
	head := l.head(g.Origin)
	if g.Head.Position <= head.Position {
		return nil
	}
	b, err := g.Open(head)
	if err != nil {
		return mysql.Damaged(err)
	}
	for {
		err := l.Apply(b)
		missing, ok := errors.AsType[*ledger.MissingError](err)
		_, invalid := errors.AsType[*ledger.InvalidError](err)
		switch {
		case err == nil:
			return nil
		case invalid:
			return mysql.InvalidEntry(err)
		case !ok:
			return mysql.Damaged(err)
		}
		if err := get(missing.Ref); err != nil {
			return err
		}
	}
}

// Reach returns once the logs have been read as far as floor. It gives the
// streams a moment, and then turns to MySQL.
func (l *Ledger) Reach(ctx context.Context, floor journal.Positions) error {
	var timeout <-chan time.Time
	for {
		changed := l.Changed()
		if l.covers(floor) {
			return nil
		}
		if timeout == nil {
			timeout = time.After(streamPatience)
		}
		select {
		case <-changed:
		case <-timeout:
			return l.Fetch(ctx, floor)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *Ledger) covers(floor journal.Positions) bool {
	for origin, position := range floor {
		if l.head(origin).Position < position {
			return false
		}
	}
	return true
}
