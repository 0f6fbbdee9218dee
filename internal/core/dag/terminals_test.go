package dag

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// restoredFrom makes a graph again from its nodes' standings, as a snapshot does.
func restoredFrom(t Thresholds, nodes []*Node[int], parents [][]int, made []string) (*Graph[int], []*Node[int]) {
	g, again := New[int](t), make([]*Node[int], len(nodes))
	for _, n := range slices.SortedFunc(slices.Values(nodes), func(a, b *Node[int]) int {
		return cmp.Or(b.weight-a.weight, cmp.Compare(a.Rank(), b.Rank()), b.Value-a.Value)
	}) {
		edges := Edges[int]{Terminal: made[n.Value]}
		for _, p := range parents[n.Value] {
			edges.Parents = append(edges.Parents, again[p])
		}
		again[n.Value] = g.Restore(n.Value, false, edges, n.Standing())
	}
	return g, again
}

func TestTerminalsAreCountedAsByBruteForceAlsoThroughARestore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		thresholds := Thresholds{Register: rapid.IntRange(1, 6).Draw(t, "register"), Business: rapid.IntRange(1, 6).Draw(t, "business"), Terminals: rapid.IntRange(1, 4).Draw(t, "terminals")}
		g := New[int](thresholds)
		var nodes []*Node[int]
		var parents [][]int
		var made []string
		var ancestors []map[int]bool
		confirmable, saturated := map[int]int{}, map[int]int{}
		for i := range rapid.IntRange(1, 60).Draw(t, "size") {
			edges, mine, to := Edges[int]{Terminal: rapid.SampledFrom([]string{"a", "a", "a", "b", "c", "d"}).Draw(t, "terminal")}, map[int]bool{i: true}, []int{}
			for range min(i, 2) {
				p := i - 1 - rapid.IntRange(0, i-1).Draw(t, "back")
				edges.Parents, to = append(edges.Parents, nodes[p]), append(to, p)
				maps.Copy(mine, ancestors[p])
			}
			n, growth := g.Insert(i, false, edges, time.Time{})
			nodes, parents, made, ancestors = append(nodes, n), append(parents, to), append(made, edges.Terminal), append(ancestors, mine)
			for _, n := range growth.Confirmable {
				confirmable[n.Value]++
			}
			for _, n := range growth.Saturated {
				saturated[n.Value]++
			}
			if rapid.IntRange(0, 9).Draw(t, "restore") == 9 {
				g, nodes = restoredFrom(thresholds, nodes, parents, made)
			}
		}

		var want Awaiting
		one := map[bool]int{true: 1}
		for i := range nodes {
			weight, approvers := 0, map[string]bool{}
			for j, set := range ancestors {
				if set[i] {
					weight, approvers[made[j]] = weight+1, true
				}
			}
			enough := len(approvers) >= thresholds.Terminals
			if confirmable[i] != one[enough && weight >= thresholds.Business] || saturated[i] != one[enough && weight >= thresholds.Saturation()] {
				t.Fatalf("%d, with weight %d and %v, was called confirmable %d times and saturated %d times", i, weight, approvers, confirmable[i], saturated[i])
			}
			if !enough && weight >= thresholds.Business {
				want = Awaiting{All: want.All + 1, Own: want.Own + one[made[i] == "b"], Unapproved: want.Unapproved + one[!approvers["b"]]}
			}
		}
		if got := g.Awaiting("b"); got != want {
			t.Fatalf("%+v wait, want %+v", got, want)
		}
	})
}

func TestALongChainThatWaitsCostsAnInsertNoMore(t *testing.T) {
	g := New[int](Thresholds{Register: 30, Business: 5, Terminals: 2})
	last, _ := g.Insert(0, true, Edges[int]{}, time.Time{})
	first := last
	for i := range 10_000 {
		last, _ = g.Insert(i, false, Edges[int]{Terminal: "a", Parents: []*Node[int]{last}}, time.Time{})
		if i == 0 {
			first = last
		}
	}
	if first.visit > 40 {
		t.Errorf("insert %d still visited the first", first.visit)
	}
	if _, growth := g.Insert(0, false, Edges[int]{Terminal: "b", Parents: []*Node[int]{last}}, time.Time{}); len(growth.Confirmable) != 9997 {
		t.Errorf("one approval has made %d confirmable", len(growth.Confirmable))
	}
}

func TestWhatEachBehaviorApproves(t *testing.T) {
	g := New[string](Thresholds{Register: 30, Business: 5})
	add := func(name, terminal string, identity bool, parents ...*Node[string]) *Node[string] {
		n, _ := g.Insert(name, identity, Edges[string]{Terminal: terminal, Parents: parents}, time.Time{})
		return n
	}
	add("tip", "b", false, add("own", "a", false, add("registration", "a", true, add("genesis", "", true))))
	for _, c := range []struct {
		behavior Behavior
		terminal string
		identity bool
		want     []string // of a group's first and second transaction
	}{
		{Honest, "a", false, []string{"tip", "new"}}, {Lazy, "a", false, []string{"genesis", "genesis"}},
		{Spam, "a", false, []string{"own", "new"}}, {Withhold, "a", true, []string{"registration", "new"}}, {Spam, "c", false, []string{"genesis", "new"}},
	} {
		s := g.Selector(Rule{Behavior: c.behavior, Terminal: c.terminal}, rand.New(rand.NewPCG(1, 1)))
		s.Begin(time.Time{})
		for _, want := range c.want {
			parents := s.Select(c.identity)
			if len(parents) != 1 || parents[0].Value != want {
				t.Errorf("%+v: it approves %s and %d more, want %s", c, parents[0].Value, len(parents)-1, want)
			}
			s.Add("new", c.identity, parents)
		}
	}
}
