// Package poll asks MySQL once a second who may write each log, and how long
// each is. From that an idle active learns that it was fenced, and reads the
// entries that no stream has brought, such as those of a terminal that died as it committed.
// A standby also learns here that its active has lost MySQL.
package poll

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// ErrRewound means that MySQL has lost entries that this pod has applied. The pod's state is then false, and it must start again.
var ErrRewound = errors.New("MySQL no longer has what this pod has read from it: it was emptied, or restored from a backup, or reads go to a writable replica that lags")

const (
	// Interval is the time between two polls.
	Interval = time.Second
	timeout  = 3 * time.Second
	// keptPolls reach further back than the slowest link.
	keptPolls = 64
)

// poll is how long the logs were in MySQL at one time.
type poll struct {
	at   time.Time
	ends journal.Positions
}

// Poller polls for one pod.
type Poller struct {
	Origin string
	Store  state.Store
	Health *mysql.Health
	State  *state.Ledger
	Writer *writer.Writer
	// Link is the simulated network to another origin. Polling doesn't bring entries sooner than it would.
	Link func(to string) stream.Link

	polls atomic.Pointer[[]poll]
}

// Run polls until ctx ends, and tells seen of each origin's row.
func (p *Poller) Run(ctx context.Context, seen func(mysql.Origin)) error {
	var polls []poll // oldest first
	var stored, epochs journal.Positions
	for ok := true; ok; ok = pace.Sleep(ctx, Interval) {
		term, _ := p.Writer.Term() // nil on a standby
		applied := p.State.Positions()
		read, cancel := context.WithTimeout(ctx, timeout)
		origins, err := p.Store.Origins(read)
		cancel()
		for _, row := range origins {
			seen(row)
		}
		// A replica that lags must not be taken for a primary that has lost entries.
		if err = cmp.Or(err, mysql.CheckPrimary(origins)); err == nil {
			ends, current := journal.Positions{}, journal.Positions{}
			for _, row := range origins {
				ends[row.Name], current[row.Name] = row.Position, row.Epoch
				if term != nil && row.Name == p.Origin {
					_ = term.Compare(row.Epoch) // the writer logs why its term has ended
				}
			}
			if _, joined := ends[p.Origin]; !joined || !ends.Covers(applied) || !ends.Covers(stored) || !current.Covers(epochs) {
				return ErrRewound
			}
			stored, epochs = ends, current
			polls = append(polls[max(0, len(polls)-keptPolls):], poll{time.Now(), ends})
			p.polls.Store(new(polls))
			if term != nil {
				due := p.due(polls)
				maps.DeleteFunc(due, func(origin string, _ uint64) bool { return p.Link(origin).Partitioned })
				err = p.State.Fetch(term.Context(), due)
			}
		}
		if !errors.Is(err, context.Canceled) {
			p.Health.NoteRead(err)
		}
	}
	return nil
}

// due says how far the streams should have brought each log by now.
func (p *Poller) due(polls []poll) journal.Positions {
	due, latest := journal.Positions{}, polls[len(polls)-1]
	for origin := range latest.ends {
		link := p.Link(origin)
		patience := Interval + link.Longest() + link.OtherHold
		for _, earlier := range polls {
			if latest.at.Sub(earlier.at) >= patience {
				due[origin] = earlier.ends[origin]
			}
		}
	}
	return due
}

// Lag says how many entries of each log this pod has yet to read, of those that
// were committed a moment ago, and whether any is later than its link explains.
func (p *Poller) Lag() (unread map[string]uint64, late bool) {
	polls := p.polls.Load()
	if polls == nil {
		return nil, false
	}
	unread, applied := map[string]uint64{}, p.State.Positions()
	for origin, end := range (*polls)[len(*polls)-1].ends {
		if end > applied[origin] {
			unread[origin] = end - applied[origin]
		}
	}
	return unread, !applied.Covers(p.due(*polls))
}
