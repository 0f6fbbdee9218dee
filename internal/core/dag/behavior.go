package dag

import "time"

// Behavior is how a terminal treats the rules that nobody can check: which parents it selects, how much it sends, and when.
// The values are those of a FusionTerminal's spec. The empty one is honest too.
type Behavior string

// The behaviors.
const (
	Honest Behavior = "honest"
	// Lazy approves the oldest transactions that there are, and so no tip.
	Lazy Behavior = "lazy"
	// Spam sends SpamFactor times as much, and approves only its own transactions.
	Spam Behavior = "spam"
	// Withhold approves only its own too, and lets others have them only every HoldFor.
	Withhold Behavior = "withhold"
)

// The measures of Spam and Withhold.
const (
	SpamFactor = 10
	HoldFor    = 10 * time.Second
)

// Honest reports whether the terminal keeps to its Rule.
func (b Behavior) Honest() bool { return b == "" || b == Honest }

// Copies is how many transactions the terminal makes where an honest one would make one.
func (b Behavior) Copies() int {
	if b == Spam {
		return SpamFactor
	}
	return 1
}

// Hold is the time between two releases of the terminal's transactions, or zero if it holds none back.
func (b Behavior) Hold() time.Duration {
	if b == Withhold {
		return HoldFor
	}
	return 0
}

// Release returns when others get what a terminal with some Hold has made at a time.
func Release(made time.Time, hold time.Duration) time.Time { return made.Truncate(hold).Add(hold) }

// remember notes a new node as a root, or as its terminal's latest.
func (g *Graph[T]) remember(n *Node[T], edges Edges[T]) {
	if len(edges.Parents) == 0 {
		g.roots = append(g.roots, n)
		return
	}
	latest := g.latest[edges.Terminal]
	if latest == nil {
		latest = new([scopes]*Node[T])
		g.latest[edges.Terminal] = latest
	}
	for in := range n.scopes() {
		latest[in] = n
	}
}

// misbehave selects the parents of a terminal that isn't honest.
func (s *Selector[T]) misbehave(in scope) []*Node[T] {
	if s.rule.Behavior != Lazy {
		if own := s.views[in].own; len(own) > 0 {
			return append(s.parents, own[len(own)-1])
		} else if latest := s.graph.latest[s.rule.Terminal]; latest != nil && latest[in] != nil {
			return append(s.parents, latest[in])
		}
	}
	return append(s.parents, s.graph.roots[:min(len(s.graph.roots), s.rule.Parents)]...)
}
