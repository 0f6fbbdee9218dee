package dag

import "slices"

// MaxTerminals is the largest Thresholds.Terminals, as in a Ledger's spec.
const MaxTerminals = 16

// awaits reports whether a terminal's approval would bring the node closer to having enough.
func (n *Node[T]) awaits(terminal string) bool {
	return n.approvers != nil && !slices.Contains(n.approvers, terminal)
}

// awaiting counts the readings that have their weight, and lack terminals.
type awaiting struct {
	all              int
	made, approvedBy map[string]int // by terminal
}

func newAwaiting() awaiting { return awaiting{made: map[string]int{}, approvedBy: map[string]int{}} }

// countAwaiting goes before and after each change to a node, with -1 and then 1.
func (g *Graph[T]) countAwaiting(n *Node[T], step int) {
	if n.approvers == nil || n.weight < g.threshold(n) {
		return
	}
	g.awaiting.all += step
	g.awaiting.made[n.approvers[0]] += step
	for _, terminal := range n.approvers {
		g.awaiting.approvedBy[terminal] += step
	}
}

// Awaiting counts the readings that have their weight, and wait for more terminals to approve them.
type Awaiting struct {
	All int
	// Own are one terminal's, and Unapproved are those that it could still help.
	Own, Unapproved int
}

// Awaiting counts them as a terminal sees them.
func (g *Graph[T]) Awaiting(terminal string) Awaiting {
	a := &g.awaiting
	return Awaiting{All: a.all, Own: a.made[terminal], Unapproved: a.all - a.approvedBy[terminal]}
}
