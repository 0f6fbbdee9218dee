package dag

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// shareOf returns how often a tip is the first parent.
func shareOf(s *Selector[string], now time.Time, identity bool, tip string) float64 {
	const draws = 50_000
	s.Begin(now)
	drawn := 0
	for range draws {
		if s.Select(identity)[0].Value == tip {
			drawn++
		}
	}
	return float64(drawn) / draws
}

func TestTheOddsOfAWeightedWalk(t *testing.T) {
	// From the root, one branch has a weight of 3 and the other, a registration, of 1.
	g := New[string](Thresholds{Register: 30, Business: 5})
	add := func(name string, identity bool, parents ...*Node[string]) *Node[string] {
		n, _ := g.Insert(name, identity, Edges[string]{Parents: parents}, time.Time{})
		return n
	}
	root := add("root", true)
	add("heavy", false, add("second", false, add("first", false, root)))
	light := add("light", true, root)

	for _, c := range []struct {
		name         string
		alpha, bias  float64
		pending      bool
		registration bool
		want         float64
	}{
		{name: "alpha 0 is a fair coin", want: 0.5},
		{name: "weight draws the walk", alpha: 0.4, want: 1 / (1 + math.Exp(0.8))},
		{name: "a confirmed registration has no bias", alpha: 0.4, bias: 1.25, want: 1 / (1 + math.Exp(0.8))},
		{name: "a pending one has", alpha: 0.4, bias: 1.25, pending: true, want: 1 / (1 + math.Exp(0.8-1.25))},
		{name: "the largest alpha is greedy", alpha: MaxExponent, want: 0},
		{name: "a registration's walk enters no reading", alpha: 0.4, registration: true, want: 1},
	} {
		g.Favour(light, c.pending)
		s := g.Selector(Rule{Selection: Weighted, Alpha: c.alpha, Bias: c.bias}, rand.New(rand.NewPCG(1, 1)))
		if got := shareOf(s, time.Time{}, c.registration, "light"); math.Abs(got-c.want) > 0.01 {
			t.Errorf("%s: the light tip has a share of %.3f, want %.3f", c.name, got, c.want)
		}
	}
}

func TestTheRescueIsUniformAmongOverdueTips(t *testing.T) {
	g, start := New[string](Thresholds{Register: 30, Business: 5}), time.Unix(100, 0)
	for i, name := range []string{"oldest", "old", "young"} {
		g.Insert(name, false, Edges[string]{}, start.Add(time.Duration(i)*time.Second))
	}
	for _, selection := range []Selection{Uniform, Weighted} {
		s := g.Selector(Rule{Selection: selection, Overdue: time.Second}, rand.New(rand.NewPCG(1, 1)))
		for tip, want := range map[string]float64{"oldest": 0.5, "old": 0.5, "young": 0} {
			if got := shareOf(s, start.Add(2500*time.Millisecond), false, tip); math.Abs(got-want) > 0.01 {
				t.Errorf("rule %d: the %s tip has a share of %.3f, want %.1f", selection, tip, got, want)
			}
		}
	}
}
