package ledger

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Limits bound what waits in a ledger. Only tests and the simulation use others than DefaultLimits.
type Limits struct {
	// Backlog is how many transactions may wait for the cloud before terminals turn readings
	// away. It is also how many may lack weight before writers rescue tips, whatever their Rule says,
	// and how many readings of one terminal may wait for other terminals before that one turns more away.
	Backlog int
	// Lag is how many readings of one terminal may wait, in its queue or for the cloud, while the cloud confirms.
	Lag int
	// PayloadBytes bounds the payloads that a State holds for the readings in its DAG. Those past it stay in the log alone.
	PayloadBytes int
}

// DefaultLimits are those of a Config that has none.
var DefaultLimits = Limits{Backlog: 50_000, Lag: 2048, PayloadBytes: 8 << 20}

// due follows the transactions that have their weight, and wait only for the cloud.
type due struct {
	all uint64
	// queue has them in the order in which they got their weight: at the cloud all
	// of them, and at a terminal its own. Some of it has been confirmed since.
	queue     []dueSince
	waiting   int    // how much of the queue has not
	confirmed uint64 // how much of it ever has been

	lastConfirmation time.Time
}

type dueSince struct {
	node *node
	time time.Time
}

func (d dueSince) confirmed() bool { return d.node.Value.Confirmed() }

func (s *State) queues(n *node) bool { return s.IsCloud() || n.Value.Record.Origin == s.config.Self }

func (s *State) noteConfirmable(n *node, now time.Time) {
	if n.Value.Confirmed() || n.Value.Record.Kind == journal.Genesis {
		return
	}
	if s.due.all++; s.queues(n) {
		s.due.queue = append(s.due.queue, dueSince{n, now})
		s.due.waiting++
	}
}

func (s *State) noteConfirmed(n *node, now time.Time) {
	d := &s.due
	if d.lastConfirmation = now; !s.graph.Confirmable(n) { // the cloud has seen descendants that this pod has not
		return
	}
	if d.all--; !s.queues(n) {
		return
	}
	d.waiting--
	d.confirmed++
	for len(d.queue) > 0 && d.queue[0].confirmed() {
		d.queue[0], d.queue = dueSince{}, d.queue[1:]
	}
	if len(d.queue) > 2*d.waiting+journal.MaxGroup { // one at the front is never confirmed
		d.queue = slices.DeleteFunc(d.queue, dueSince.confirmed)
	}
}

// Due yields the transactions that the cloud should confirm, oldest first. A terminal yields only its own.
func (s *State) Due() iter.Seq[*Transaction] {
	return func(yield func(*Transaction) bool) {
		for _, d := range s.due.queue {
			if !d.confirmed() && !yield(d.node.Value) {
				return
			}
		}
	}
}

// LackingWeight counts the pending transactions that are below their threshold. Only new transactions can help those.
func (s *State) LackingWeight() uint64 {
	rest := s.counts.Pending - s.due.all
	return rest - min(rest, uint64(s.Awaiting().All)) // the cloud may have confirmed some that still wait here
}

// Awaiting counts the readings that have their weight, and wait for more terminals to approve them.
func (s *State) Awaiting() dag.Awaiting { return s.graph.Awaiting(s.config.Self) }

// Backlog is what waits for the cloud, as a terminal sees it.
type Backlog struct {
	// All counts the transactions, of any terminal, that have their weight and are not confirmed.
	All uint64
	// Late counts those that are this terminal's, and have waited for longer than their way to the cloud and back takes.
	Late int
	// Cleared grows by one whenever one of this terminal's stops waiting.
	Cleared uint64
	// LastConfirmation is when this State last applied one, or zero.
	LastConfirmation time.Time
}

// Backlog says what waits for the cloud. A transaction is late if it had its weight by lateAt.
func (s *State) Backlog(lateAt time.Time) Backlog {
	d := &s.due
	early := len(d.queue) - sort.Search(len(d.queue), func(i int) bool { return d.queue[i].time.After(lateAt) })
	return Backlog{All: d.all, Late: max(0, d.waiting-early), Cleared: d.confirmed, LastConfirmation: d.lastConfirmation}
}
