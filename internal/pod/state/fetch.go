package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

// ErrNoSuchEntry means that MySQL's copy of a log ends before the entry that was asked for.
var ErrNoSuchEntry = errors.New("no such entry is stored")

// Fetch reads the logs from MySQL as far as floor, with all that those entries depend on.
func (l *Ledger) Fetch(ctx context.Context, floor journal.Positions) error {
	if l.covers(floor) {
		return nil
	}
	select {
	case l.fetching <- struct{}{}:
		defer func() { <-l.fetching }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := l.fetch(ctx, floor)
	if errors.Is(err, mysql.ErrSwept) {
		if err = l.skipDeleted(ctx, err); err == nil {
			err = l.fetch(ctx, floor)
		}
	}
	return err
}

func (l *Ledger) fetch(ctx context.Context, floor journal.Positions) error {
	f := fetcher{into: l, pages: map[string][]journal.Group{}, waiting: map[string]bool{}}
	for _, origin := range slices.Sorted(maps.Keys(floor)) {
		if err := f.reach(ctx, journal.Ref{Origin: origin, Position: floor[origin]}); err != nil {
			return err
		}
	}
	return nil
}

// CatchUp reads every log to its end.
func (l *Ledger) CatchUp(ctx context.Context) error {
	origins, err := l.store.Origins(ctx)
	if err != nil {
		return err
	}
	ends := journal.Positions{}
	for _, o := range origins {
		ends[o.Name] = o.Position
	}
	return l.Fetch(ctx, ends)
}

// refreshInterval is the least time from the start of one Refresh to the next.
const refreshInterval = 20 * time.Millisecond

// refresh is the last CatchUp that was made for clients.
type refresh struct {
	turn  chan struct{} // guards the rest
	began time.Time
	err   error
}

// Refresh is CatchUp for a client's request. The requests that wait share one, so MySQL gets no more work however many there are.
func (l *Ledger) Refresh(ctx context.Context) error {
	r, asked := &l.refresh, time.Now()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.began.After(asked) {
		return r.err
	}
	if wait := time.Until(r.began.Add(refreshInterval)); wait > 0 {
		pace.Sleep(ctx, wait)
	}
	began, err := time.Now(), l.CatchUp(ctx)
	if ctx.Err() == nil {
		r.began, r.err = began, err
	}
	return err
}

// fetcher merges the logs. It keeps a page of each, and turns to another log
// whenever the one at hand names an entry that hasn't been applied.
type fetcher struct {
	into    *Ledger
	pages   map[string][]journal.Group
	waiting map[string]bool // logs that are held up by another
}

func (f *fetcher) reach(ctx context.Context, to journal.Ref) error {
	if f.waiting[to.Origin] {
		return mysql.Damaged(fmt.Errorf("entry %s is needed by one that it needs", to))
	}
	f.waiting[to.Origin] = true
	defer delete(f.waiting, to.Origin)

	for {
		position := f.into.head(to.Origin).Position
		if position >= to.Position {
			return nil
		}
		if len(f.pages[to.Origin]) == 0 {
			page, err := f.into.store.Groups(ctx, to.Origin, position)
			if errors.Is(err, mysql.ErrUnknownOrigin) || err == nil && len(page) == 0 {
				return fmt.Errorf("%w: %s", ErrNoSuchEntry, to)
			} else if err != nil {
				return err
			}
			f.pages[to.Origin] = page
		}
		g := f.pages[to.Origin][0]
		f.pages[to.Origin] = f.pages[to.Origin][1:]

		if g.Head.Position <= position { // a stream has brought it meanwhile
			continue
		}
		key, err := f.into.store.PublicKey(ctx, g.Origin)
		if err != nil {
			return err
		}
		if err := g.Verify(key); err != nil {
			return mysql.Damaged(err)
		}
		if err := f.into.open(g, func(missing journal.Ref) error { return f.reach(ctx, missing) }); err != nil {
			return err
		}
		if f.into.Fetched != nil {
			first, _ := journal.Decode(g.Bodies[0]) // which has just been applied
			f.into.Fetched(g.Origin, time.UnixMicro(first.Time), len(g.Bodies))
		}
	}
}
