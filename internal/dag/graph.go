// Package dag keeps the shape of the ledger: which transaction approves which,
// their weights, and the tips that the next one can approve. It has no I/O,
// clock or randomness of its own.
package dag

// Thresholds are the weights at which transactions can be confirmed.
type Thresholds struct {
	Register int
	Business int
}

// Saturation is the weight past which nothing is counted. It is at least 2, so
// that a saturated reading is never a tip.
func (t Thresholds) Saturation() int { return max(t.Register, t.Business, 2) }

// Node is one transaction. T is whatever its owner knows about it.
type Node[T any] struct {
	Value T

	identity bool // a registration or genesis, not a reading
	weight   int
	// approves holds the parents and the anchor. It is dropped at saturation,
	// so that a live node never keeps a pruned past in memory.
	approves []*Node[T]
	visit    uint64
	slot     [2]int // in each tip set: 1 + its index, or 0
}

// Weight is 1 plus the number of distinct descendants, up to saturation.
func (n *Node[T]) Weight() int { return n.weight }

// Graph is a DAG of transactions. It holds only the tips: its owner keeps the
// nodes, and prunes a saturated one by letting go of it.
type Graph[T any] struct {
	thresholds Thresholds
	tips       [2]tipSet[T]
	visit      uint64
	stack      []*Node[T]
	growth     Growth[T]
}

// New returns an empty graph.
func New[T any](t Thresholds) *Graph[T] {
	return &Graph[T]{thresholds: t, tips: [2]tipSet[T]{{which: allTips}, {which: identityTips}}}
}

// Growth is what an insert did to weights. It is valid until the next insert.
type Growth[T any] struct {
	Ripe      []*Node[T] // just reached their threshold
	Saturated []*Node[T] // just reached saturation
}

// Edges are what a transaction approves. A pruned parent is left out: it is
// saturated, and so is all that lies behind it.
type Edges[T any] struct {
	Parents []*Node[T]
	// Anchor is a reading's registration. It gains weight, but stays a tip if it was one.
	Anchor *Node[T]
}

// Insert adds a transaction, as a tip. An identity is a registration or genesis.
func (g *Graph[T]) Insert(value T, identity bool, edges Edges[T]) (*Node[T], Growth[T]) {
	n := &Node[T]{Value: value, identity: identity}
	n.link(edges)
	for _, parent := range edges.Parents {
		g.tips[allTips].remove(parent)
		if identity {
			g.tips[identityTips].remove(parent)
		}
	}
	g.tips[allTips].add(n)
	if identity {
		g.tips[identityTips].add(n)
	}
	g.propagate(n)
	return n, g.growth
}

func (n *Node[T]) link(edges Edges[T]) {
	n.approves = append(make([]*Node[T], 0, len(edges.Parents)+1), edges.Parents...)
	if edges.Anchor != nil {
		n.approves = append(n.approves, edges.Anchor)
	}
}

// propagate adds 1 to from and to each of its ancestors. Every ancestor of a
// saturated node is saturated, so the walk stops at those, and no node is
// visited more than Saturation times in its life.
func (g *Graph[T]) propagate(from *Node[T]) {
	g.visit++
	g.growth = Growth[T]{Ripe: g.growth.Ripe[:0], Saturated: g.growth.Saturated[:0]}
	saturation := g.thresholds.Saturation()
	g.stack = append(g.stack[:0], from)
	for len(g.stack) > 0 {
		n := g.stack[len(g.stack)-1]
		g.stack = g.stack[:len(g.stack)-1]
		for _, a := range n.approves {
			if a.visit != g.visit && a.weight < saturation {
				a.visit = g.visit
				g.stack = append(g.stack, a)
			}
		}
		n.weight++
		if n.weight == g.threshold(n) {
			g.growth.Ripe = append(g.growth.Ripe, n)
		}
		if n.weight == saturation {
			n.approves = nil
			g.growth.Saturated = append(g.growth.Saturated, n)
		}
	}
}

func (g *Graph[T]) threshold(n *Node[T]) int {
	if n.identity {
		return g.thresholds.Register
	}
	return g.thresholds.Business
}

// Ripe reports whether the node is heavy enough to be confirmed.
func (g *Graph[T]) Ripe(n *Node[T]) bool { return n.weight >= g.threshold(n) }

// Saturated reports whether the node's weight can grow no more.
func (g *Graph[T]) Saturated(n *Node[T]) bool { return n.weight >= g.thresholds.Saturation() }

// Standing is a node's place in the graph, apart from its edges.
type Standing struct {
	Weight      int  `cbor:"1,keyasint"`
	Tip         bool `cbor:"2,keyasint,omitempty"`
	IdentityTip bool `cbor:"3,keyasint,omitempty"`
}

// Standing returns what Restore needs.
func (n *Node[T]) Standing() Standing {
	return Standing{Weight: n.weight, Tip: n.slot[allTips] != 0, IdentityTip: n.slot[identityTips] != 0}
}

// Restore adds a node as it once stood, and changes no other. Restore parents before their children.
func (g *Graph[T]) Restore(value T, identity bool, edges Edges[T], s Standing) *Node[T] {
	n := &Node[T]{Value: value, identity: identity, weight: s.Weight}
	if !g.Saturated(n) {
		n.link(edges)
	}
	if s.Tip {
		g.tips[allTips].add(n)
	}
	if s.IdentityTip {
		g.tips[identityTips].add(n)
	}
	return n
}
