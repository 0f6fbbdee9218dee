package ledger

import (
	"iter"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

type node = dag.Node[*Transaction]

// nodes finds transactions by their log and position. Two maps with plain keys take half the time of one whose key is a Ref.
type nodes map[string]map[uint64]*node

func (all nodes) at(ref journal.Ref) *node { return all[ref.Origin][ref.Position] }

func (all nodes) put(ref journal.Ref, n *node) {
	if all[ref.Origin] == nil {
		all[ref.Origin] = map[uint64]*node{}
	}
	all[ref.Origin][ref.Position] = n
}

func (all nodes) remove(ref journal.Ref) { delete(all[ref.Origin], ref.Position) }

func (all nodes) count() (n int) {
	for _, ofLog := range all {
		n += len(ofLog)
	}
	return n
}

func (all nodes) each() iter.Seq2[journal.Ref, *node] {
	return func(yield func(journal.Ref, *node) bool) {
		for origin, ofLog := range all {
			for position, n := range ofLog {
				if !yield(journal.Ref{Origin: origin, Position: position}, n) {
					return
				}
			}
		}
	}
}
