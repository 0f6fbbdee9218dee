// Package dag keeps the shape of the ledger: which transaction approves which,
// their weights, and the tips that the next one can approve. It has no I/O,
// clock or randomness of its own.
package dag

import (
	"slices"
	"time"
)

// MaxThreshold is the largest threshold, as in a Ledger's spec.
const MaxThreshold = 1000

// Thresholds say when transactions can be confirmed.
type Thresholds struct {
	// Register and Business are the weights that a registration and a reading need.
	Register int
	Business int
	// Terminals is how many must have approved a reading, its own included. Zero means 1.
	Terminals int
}

// Saturation is the weight past which nothing is counted. It is at least 2, so
// that a saturated reading is never a tip.
func (t Thresholds) Saturation() int { return max(t.Register, t.Business, 2) }

// Node is one transaction. T is whatever its owner knows about it.
type Node[T any] struct {
	Value T

	weight int
	visit  uint64
	// approves holds the parents and the anchor, and children those whose parent
	// this is. A node with its full weight has no children, and a saturated one
	// has neither, so no chain of pruned readings stays in memory.
	approves, children []*Node[T]
	// approvers are the terminals that have approved a reading, its own first. It is nil once they are enough.
	approvers []string

	identity bool // a registration or genesis, not a reading
	favoured bool
	exposed  bool // it has a parent of full weight, or none at all
	tip      [scopes]bool
	slot     [scopes]int32 // in its bucket of the frontier: 1 + its index, or 0

	serial  uint64 // counts arrivals
	arrived time.Time
}

// Weight is 1 plus the number of distinct descendants, up to saturation.
func (n *Node[T]) Weight() int { return n.weight }

// Graph is a DAG of transactions. It holds the tips and what is not yet
// saturated. Its owner prunes a saturated reading by letting go of it.
type Graph[T any] struct {
	thresholds Thresholds
	saturation int
	tips       [scopes]tipSet[T]
	frontier   [scopes]frontier[T]
	serial     uint64
	reached    []*Node[T]
	growth     Growth[T]
	filled     []*Node[T] // by the last insert, to their full weight

	awaiting awaiting
	// roots are the transactions without parents, and latest is each terminal's newest. Only a terminal that misbehaves needs them.
	roots  []*Node[T]
	latest map[string]*[scopes]*Node[T]
}

// New returns an empty graph.
func New[T any](t Thresholds) *Graph[T] {
	g := &Graph[T]{thresholds: t, saturation: t.Saturation(), awaiting: newAwaiting(), latest: map[string]*[scopes]*Node[T]{}}
	for in := range scopes {
		g.frontier[in] = make(frontier[T], g.saturation+1)
	}
	return g
}

// Growth is what an insert did to weights. It is valid until the next insert.
type Growth[T any] struct {
	Confirmable []*Node[T] // just got their weight and their terminals
	Saturated   []*Node[T] // just got all that is counted of both
}

// Edges are what a transaction approves.
type Edges[T any] struct {
	// Terminal is the one that has made it.
	Terminal string
	// Parents has nil for a pruned one: it is saturated, and so is all that lies behind it.
	Parents []*Node[T]
	// Anchor is a reading's registration. It gains weight, but stays a tip if it was one.
	Anchor *Node[T]
}

// Insert adds a transaction that arrives now, as a tip. An identity is a registration or genesis.
func (g *Graph[T]) Insert(value T, identity bool, edges Edges[T], now time.Time) (*Node[T], Growth[T]) {
	g.serial++
	n := &Node[T]{Value: value, identity: identity, serial: g.serial, arrived: now}
	if !identity && g.thresholds.Terminals > 1 {
		n.approvers = append(make([]string, 0, g.thresholds.Terminals), edges.Terminal)
	}
	g.link(n, edges)
	g.remember(n, edges)
	for in := range n.scopes() {
		for _, parent := range edges.Parents {
			if parent != nil && parent.tip[in] {
				g.unfile(parent)
				g.tips[in].remove(parent)
				parent.tip[in] = false
				g.file(parent)
			}
		}
		g.addTip(n, in)
	}
	g.propagate(n, edges.Terminal)
	return n, g.growth
}

func (g *Graph[T]) link(n *Node[T], edges Edges[T]) {
	n.approves = make([]*Node[T], 0, len(edges.Parents)+1)
	n.exposed = len(edges.Parents) == 0
	for _, parent := range edges.Parents {
		full := parent == nil || g.full(parent)
		n.exposed = n.exposed || full
		if parent == nil || g.Saturated(parent) || slices.Contains(n.approves, parent) {
			continue
		}
		if n.approves = append(n.approves, parent); !full {
			parent.children = append(parent.children, n)
		}
	}
	if edges.Anchor != nil && !g.Saturated(edges.Anchor) {
		n.approves = append(n.approves, edges.Anchor)
	}
}

// propagate adds 1, and a terminal's approval, to from and to each of its ancestors. If a node gains
// nothing by that, neither does any of its ancestors, so the walk stops there. So no node is visited
// more often in its life than the saturation and Thresholds.Terminals together.
func (g *Graph[T]) propagate(from *Node[T], terminal string) {
	clear(g.growth.Confirmable)
	clear(g.growth.Saturated)
	g.growth = Growth[T]{Confirmable: g.growth.Confirmable[:0], Saturated: g.growth.Saturated[:0]}
	reached := g.reached[:0]
	reached = append(reached, from)
	for i := 0; i < len(reached); i++ {
		n := reached[i]
		for _, a := range n.approves {
			if a.visit != from.serial && (!g.full(a) || a.awaits(terminal)) {
				a.visit = from.serial
				reached = append(reached, a)
			}
		}
		g.approve(n, terminal)
	}
	clear(reached)
	g.reached = reached
	for _, n := range g.filled {
		g.expose(n)
	}
	clear(g.filled)
	g.filled = g.filled[:0]
	for _, n := range g.growth.Saturated {
		n.approves = nil
	}
}

func (g *Graph[T]) approve(n *Node[T], terminal string) {
	wasConfirmable := g.Confirmable(n)
	g.countAwaiting(n, -1)
	if !g.full(n) {
		g.unfile(n)
		n.weight++
		if g.file(n); g.full(n) {
			g.filled = append(g.filled, n)
		}
	}
	if n.awaits(terminal) {
		if n.approvers = append(n.approvers, terminal); len(n.approvers) >= g.thresholds.Terminals {
			n.approvers = nil
		}
	}
	g.countAwaiting(n, 1)
	if !wasConfirmable && g.Confirmable(n) {
		g.growth.Confirmable = append(g.growth.Confirmable, n)
	}
	if g.Saturated(n) {
		g.growth.Saturated = append(g.growth.Saturated, n)
	}
}

// expose lets walks begin at the children of a node that has reached its full weight.
func (g *Graph[T]) expose(n *Node[T]) {
	for _, child := range n.children {
		if g.Saturated(n) {
			child.approves = slices.DeleteFunc(child.approves, func(a *Node[T]) bool { return a == n })
		}
		if !child.exposed {
			g.unfile(child)
			child.exposed = true
			g.file(child)
		}
	}
	n.children = nil
}

func (g *Graph[T]) threshold(n *Node[T]) int {
	if n.identity {
		return g.thresholds.Register
	}
	return g.thresholds.Business
}

// Confirmable reports whether the node has the weight and the terminals to be confirmed.
func (g *Graph[T]) Confirmable(n *Node[T]) bool {
	return n.weight >= g.threshold(n) && n.approvers == nil
}

// full reports whether the node's weight can grow no more.
func (g *Graph[T]) full(n *Node[T]) bool { return n.weight >= g.saturation }

// Saturated reports whether no approval can change the node any more: it has its full weight, and enough terminals.
func (g *Graph[T]) Saturated(n *Node[T]) bool { return g.full(n) && n.approvers == nil }
