package dag

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// Selection is a way to choose among the tips.
type Selection int

const (
	// Uniform gives every tip the same chance.
	Uniform Selection = iota
	// Weighted walks from the saturated frontier to a tip, and steps to a child
	// with a probability that is proportional to exp(Alpha·weight + Bias).
	Weighted
)

// Rule says how parents are selected. It binds only the origin that selects, and
// may change at any time. The zero Rule is uniform, with no rescue.
type Rule struct {
	Selection Selection
	// Parents is how many tips a transaction approves, up to MaxParents. Zero means 2.
	Parents int
	// Alpha is from 0 to MaxExponent.
	Alpha float64
	// Bias counts only where a reading's walk meets a favoured registration. It is within ±MaxExponent.
	Bias float64
	// Overdue is how long after its arrival a tip is rescued: one parent is drawn
	// uniformly among the overdue tips, if there are any. Zero is never.
	Overdue time.Duration

	// Behavior, unless it is honest, sets all that aside. Terminal is the one that selects.
	Behavior Behavior
	Terminal string
}

// MaxParents bounds a Rule's Parents.
const MaxParents = 8

// MaxExponent bounds a Rule's Alpha and Bias. A walk has long been greedy by then.
const MaxExponent = 100

// OverdueDelays is how many network delays a tip should wait before it is overdue.
const OverdueDelays = 10

// furtherWalks bounds the search for each parent after the first.
const furtherWalks = 3

// Selector selects parents for groups of new transactions. It only reads the
// graph, which must not change from Begin to the group's last Select.
//
// The transactions of a group see each other. Otherwise a group of 256 would be
// 256 tips, and none of it would be confirmed until several more had followed.
type Selector[T any] struct {
	graph   *Graph[T]
	rule    Rule
	random  *rand.Rand
	odds    odds
	views   [scopes]view[T]
	parents []*Node[T] // room for what Select returns
}

// Selector returns a Selector that follows a rule. Call Begin before each group.
func (g *Graph[T]) Selector(rule Rule, random *rand.Rand) *Selector[T] {
	rule.Parents = cmp.Or(rule.Parents, 2)
	s := &Selector[T]{graph: g, rule: rule, random: random, parents: make([]*Node[T], 0, rule.Parents)}
	if rule.Selection == Weighted {
		s.odds = newOdds(rule, g.saturation)
	}
	return s
}

// Begin starts a group, from the graph as it is now.
func (s *Selector[T]) Begin(now time.Time) {
	for in, tips := range s.graph.tips {
		overdue := 0
		if s.rule.Overdue > 0 {
			overdue = tips.arrivedBy(now.Add(-s.rule.Overdue))
		}
		s.views[in].reset(tips, overdue)
	}
}

// Select returns distinct parents for the group's next transaction: as many as the rule asks for, or
// fewer if it finds no more. They are valid until the next call. The graph must not be empty.
func (s *Selector[T]) Select(identity bool) []*Node[T] {
	in := everything
	if identity {
		in = identities
	}
	switch v := &s.views[in]; {
	case !s.rule.Behavior.Honest():
		return s.misbehave(in)
	case v.len() == 1:
		return append(s.parents, v.at(0))
	case s.rule.Selection == Uniform:
		return s.drawUniformly(v)
	}
	return s.walkToEach(in)
}

func (s *Selector[T]) drawUniformly(v *view[T]) []*Node[T] {
	tips := v.len()
	first := s.random.IntN(cmp.Or(v.overdue(), tips))
	parents := append(s.parents, v.at(first)) //nolint:gocritic // s.parents stays empty.
	for len(parents) < min(s.rule.Parents, tips) {
		if next := v.at((first + 1 + s.random.IntN(tips-1)) % tips); !slices.Contains(parents, next) {
			parents = append(parents, next)
		}
	}
	return parents
}

func (s *Selector[T]) walkToEach(in scope) []*Node[T] {
	parents, v := s.parents, &s.views[in]
	if overdue := v.overdue(); overdue > 0 { // Not the oldest: every terminal would rescue the same one.
		parents = append(parents, v.at(s.random.IntN(overdue)))
	} else {
		parents = append(parents, s.walk(in))
	}
	for missed := 0; len(parents) < s.rule.Parents && missed < furtherWalks; missed++ {
		if next := s.walk(in); !slices.Contains(parents, next) {
			parents, missed = append(parents, next), -1
		}
	}
	return parents
}

// Add makes a transaction part of the group, in place of the tips that Select
// gave it. A later Select may return it, as a node that is in no graph.
func (s *Selector[T]) Add(value T, identity bool, parents []*Node[T]) {
	n := &Node[T]{Value: value, identity: identity}
	for in := range n.scopes() {
		s.views[in].add(n, in, parents)
	}
}
