package dag

import "math/rand/v2"

// Registrations have a tip set of their own, so that identities form a sub-DAG
// that never leads through a reading, and that pruning never touches.
const (
	allTips      = 0 // approved by nothing
	identityTips = 1 // identities that no registration approves
)

// tipSet adds, removes and draws in constant time.
type tipSet[T any] struct {
	which int
	nodes []*Node[T]
}

func (s *tipSet[T]) add(n *Node[T]) {
	s.nodes = append(s.nodes, n)
	n.slot[s.which] = len(s.nodes)
}

func (s *tipSet[T]) remove(n *Node[T]) {
	slot := n.slot[s.which]
	if slot == 0 {
		return
	}
	end := len(s.nodes) - 1
	last := s.nodes[end]
	s.nodes[slot-1], last.slot[s.which] = last, slot
	s.nodes[end], n.slot[s.which] = nil, 0
	s.nodes = s.nodes[:end]
}

// Tips counts the transactions that nothing approves.
func (g *Graph[T]) Tips() int { return len(g.tips[allTips].nodes) }

// Select draws two distinct tips, uniformly, for a new transaction to approve.
// If there is only one, second is nil. The graph must not be empty.
func (g *Graph[T]) Select(identity bool, random *rand.Rand) (first, second *Node[T]) {
	tips := g.tips[allTips].nodes
	if identity {
		tips = g.tips[identityTips].nodes
	}
	if len(tips) == 1 {
		return tips[0], nil
	}
	i := random.IntN(len(tips))
	j := (i + 1 + random.IntN(len(tips)-1)) % len(tips)
	return tips[i], tips[j]
}
