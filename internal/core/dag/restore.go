package dag

import "strings"

// Standing is a node's place in the graph, apart from its edges.
type Standing struct {
	Weight      int  `cbor:"1,keyasint"`
	Tip         bool `cbor:"2,keyasint,omitempty"`
	IdentityTip bool `cbor:"3,keyasint,omitempty"`
	// Approvers names the terminals that have approved a reading, with spaces between them, unless they are enough.
	Approvers string `cbor:"4,keyasint,omitempty"`
}

// Standing returns what Restore needs.
func (n *Node[T]) Standing() Standing {
	return Standing{Weight: n.weight, Tip: n.tip[everything], IdentityTip: n.tip[identities], Approvers: strings.Join(n.approvers, " ")}
}

// Rank orders nodes of equal weight so that a parent comes before its child. It is zero where that doesn't matter.
func (n *Node[T]) Rank() uint64 {
	if n.approvers == nil {
		return 0
	}
	return n.serial
}

// Restore adds a node as it once stood, and changes no weight. Restore parents
// before their children, and all before the first Insert.
//
// A restored tip is overdue: its arrival was timed on another pod's clock, and
// a rescue that comes early does no harm.
func (g *Graph[T]) Restore(value T, identity bool, edges Edges[T], s Standing) *Node[T] {
	g.serial++
	n := &Node[T]{Value: value, identity: identity, serial: g.serial, weight: min(max(s.Weight, 1), g.saturation)}
	if s.Approvers != "" {
		n.approvers = strings.Split(s.Approvers, " ")
	}
	if !g.Saturated(n) {
		g.link(n, edges)
	}
	g.remember(n, edges)
	g.countAwaiting(n, 1)
	if s.Tip {
		g.addTip(n, everything)
	}
	if s.IdentityTip {
		g.addTip(n, identities)
	}
	g.file(n)
	return n
}
