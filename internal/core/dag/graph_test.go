package dag

import (
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The model keeps every edge, and finds a weight by listing every ancestor of every transaction.
func TestWeightsAndTipsMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		thresholds := Thresholds{Register: rapid.IntRange(1, 12).Draw(t, "register"), Business: rapid.IntRange(1, 12).Draw(t, "business")}
		g := New[int](thresholds)
		var nodes []*Node[int]
		var ancestors []map[int]bool
		approved, confirmable := map[int]bool{}, map[int]int{}
		for i := range rapid.IntRange(1, 80).Draw(t, "size") {
			var edges Edges[int]
			mine := map[int]bool{i: true}
			for edge := range min(i, 3) {
				to := rapid.IntRange(0, i-1).Draw(t, "edge")
				if edge == 2 {
					edges.Anchor = nodes[to]
				} else {
					edges.Parents, approved[to] = append(edges.Parents, nodes[to]), true
				}
				for a := range ancestors[to] {
					mine[a] = true
				}
			}
			n, growth := g.Insert(i, rapid.Bool().Draw(t, "identity"), edges, time.Time{})
			nodes, ancestors = append(nodes, n), append(ancestors, mine)
			for _, r := range growth.Confirmable {
				confirmable[r.Value]++
			}
		}

		for i, n := range nodes {
			weight := 0
			for _, set := range ancestors {
				if set[i] {
					weight++
				}
			}
			if want := min(weight, thresholds.Saturation()); n.Weight() != want {
				t.Fatalf("transaction %d weighs %d, want %d", i, n.Weight(), want)
			}
			if confirmable[i] > 1 || (confirmable[i] == 1) != (weight >= g.threshold(n)) {
				t.Fatalf("transaction %d, of weight %d, was called confirmable %d times", i, weight, confirmable[i])
			}
		}
		if want := len(nodes) - len(approved); g.Tips() != want {
			t.Fatalf("%d tips, want %d", g.Tips(), want)
		}
	})
}

func TestSelectionIsUniformOverDistinctTips(t *testing.T) {
	const tips, draws = 5, 50_000
	g, random := New[int](Thresholds{Register: 30, Business: 5}), rand.New(rand.NewPCG(1, 1))
	for i := range tips {
		g.Insert(i, false, Edges[int]{}, time.Time{})
	}
	s := g.Selector(Rule{}, random)
	s.Begin(time.Time{})
	pairs := map[[2]int]int{}
	for range draws {
		parents := s.Select(false)
		pairs[[2]int{parents[0].Value, parents[1].Value}]++
	}
	for pair, n := range pairs {
		if want := draws / (tips * (tips - 1)); pair[0] == pair[1] || n < want*9/10 || n > want*11/10 {
			t.Errorf("%v was drawn %d times, want about %d of each distinct pair", pair, n, want)
		}
	}
}
