package stream

import (
	"math/rand/v2"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Link is a simulated network between two origins. The zero Link is the real one.
type Link struct {
	Delay       time.Duration
	Jitter      time.Duration // the most that is added to Delay, uniformly
	Partitioned bool

	// Hold is the time between two releases of what this end sends, and OtherHold the same of the other end. See dag.Withhold.
	Hold, OtherHold time.Duration
}

// Then returns the way through this link and another, at whose end the other origin is.
func (l Link) Then(other Link) Link {
	return Link{Delay: l.Delay + other.Delay, Jitter: l.Jitter + other.Jitter, Partitioned: l.Partitioned || other.Partitioned, Hold: l.Hold, OtherHold: other.Hold}
}

// Longest is the most time that a group spends on the link.
func (l Link) Longest() time.Duration { return l.Delay + l.Jitter }

// maxLineBytes bounds the groups on one line. The reader finds those that had no room in MySQL, and no sooner than they would have come.
const maxLineBytes = 8 << 20

// line holds the groups that are on their way. None overtakes another, as on a TCP connection.
type line struct {
	groups  []travelling
	bytes   int
	holding bool
}

type travelling struct {
	group   journal.Group
	arrives time.Time
}

func (l *line) enter(groups []journal.Group, link Link, now time.Time) {
	if link.Hold > 0 {
		now = dag.Release(now, link.Hold)
	} else if l.holding { // A terminal that stops withholding releases all that it has.
		for i, due := 0, now.Add(link.Longest()); i < len(l.groups); i++ {
			if l.groups[i].arrives.After(due) {
				l.groups[i].arrives = due
			}
		}
	}
	l.holding = link.Hold > 0
	for _, g := range groups {
		if l.bytes < maxLineBytes {
			l.groups, l.bytes = append(l.groups, travelling{g, now.Add(link.Delay + rand.N(link.Jitter+1))}), l.bytes+g.Size()
		}
	}
}

// leave appends to buffer the groups that have arrived.
func (l *line) leave(buffer []journal.Group, now time.Time) []journal.Group {
	for len(l.groups) > 0 && !l.groups[0].arrives.After(now) {
		buffer, l.bytes = append(buffer, l.groups[0].group), l.bytes-l.groups[0].group.Size()
		l.groups[0], l.groups = travelling{}, l.groups[1:]
	}
	return buffer
}

// next returns a channel that receives when the next group arrives, or nil if none is on its way.
func (l *line) next() <-chan time.Time {
	if len(l.groups) == 0 {
		return nil
	}
	return time.After(time.Until(l.groups[0].arrives))
}
