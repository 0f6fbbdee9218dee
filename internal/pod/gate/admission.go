package gate

import (
	"context"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/decode"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// awayAfter is how long the cloud may confirm nothing, beyond the time that its link takes, before it counts as away.
const awayAfter = time.Second

// room is how much more a terminal takes now, and the refusal for what comes after that.
type room struct {
	writer.Load
	full *refusal
}

// take reports whether there is room for a reading, and uses it. After one that doesn't fit, none does.
func (r *room) take(bytes int, queueFull *refusal) bool {
	if r.Writes > 0 && bytes > r.Bytes {
		r.Writes, r.full = 0, queueFull
	}
	r.Writes, r.Bytes = r.Writes-1, r.Bytes-bytes
	return r.Writes >= 0
}

// pacer holds a terminal to the pace at which the cloud confirms its readings.
type pacer struct {
	mu sync.Mutex
	// excess is how many may wait beyond Limits.Lag: those that came while the cloud was away.
	excess  float64
	cleared uint64
}

// allowed returns how many of the terminal's readings may wait, given how many do.
//
// While the cloud is away, any number may. When it is back, each two that it
// confirms make room for one, so the backlog shrinks and readings go on meanwhile.
func (p *pacer) allowed(waiting int, cleared uint64, away bool, limits ledger.Limits) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cleared > p.cleared {
		p.excess = max(0, p.excess-float64(cleared-p.cleared)/2)
	}
	if p.cleared = cleared; away {
		p.excess = float64(waiting)
		return waiting + limits.Backlog
	}
	return limits.Lag + int(p.excess)
}

// room is the least that the writer's queue, the cloud's pace and the backlog allow.
// Transactions that only lack weight count for nothing, since only new ones can give it to them.
func (g *Gate) room(term *writer.Term) room {
	var backlog ledger.Backlog
	var limits ledger.Limits
	var awaiting dag.Awaiting
	lateAt := g.config.Now().Add(-g.config.RoundTrip())
	g.config.State.Read(func(s *ledger.State) { backlog, limits, awaiting = s.Backlog(lateAt), s.Config().Limits, s.Awaiting() })
	away := lateAt.Sub(backlog.LastConfirmation) > awayAfter
	queued, free := term.QueuedReadings()

	r := room{Load: free, full: g.refusals.queueFull}
	lower := func(writes int, full *refusal) {
		if writes <= r.Writes {
			r.Writes, r.full = writes, full
		}
	}
	slowest, backlogFull := g.refusals.cloudBehind, g.refusals.backlogBehind
	if queued > backlog.Late {
		slowest = g.refusals.queueFull
	}
	if away {
		backlogFull = g.refusals.cloudAway
	}
	waiting := queued + backlog.Late
	lower(g.pacer.allowed(waiting, backlog.Cleared, away, limits)-waiting, slowest)
	lower(limits.Backlog-int(backlog.All)-queued, backlogFull)
	if awaiting.Own > 0 {
		// Only new readings approve those of others. Without a little room for that, terminals that are all at the limit would wait for each other for good.
		lower(max(limits.Backlog-awaiting.Own, min(awaiting.Unapproved, 1))-queued, g.refusals.awaitingTerminals)
	}
	return r
}

// AwaitRoom returns once a reading of any size would not be turned away for overload, or false if ctx ends first.
func (g *Gate) AwaitRoom(ctx context.Context) bool {
	for {
		changed := g.config.State.Changed()
		term, err := g.config.Writer.Term()
		if err != nil { // which the caller learns from Record
			return ctx.Err() == nil
		}
		if r := g.room(term); r.Writes > 0 && r.Bytes >= decode.MaxBody {
			return ctx.Err() == nil
		}
		select {
		case <-changed:
		case <-time.After(awayAfter / 4): // there is room too once the cloud counts as away
		case <-ctx.Done():
			return false
		}
	}
}

// backlogFull returns the refusal that any reading would get for the backlog, or nil.
func (g *Gate) backlogFull() *refusal {
	if term, err := g.config.Writer.Term(); err == nil && g.config.Origin != contract.Cloud {
		if r := g.room(term); r.Writes <= 0 && r.full.problem.Reason == contract.RefusalBacklogFull {
			return r.full
		}
	}
	return nil
}
