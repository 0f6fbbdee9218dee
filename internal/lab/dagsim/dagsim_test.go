package dagsim

import (
	"math"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
)

func popov(rate float64) Config {
	return Config{
		Seed: 1, Rate: rate, Delay: 100 * time.Millisecond, Transactions: 60_000,
		Thresholds: dag.Thresholds{Register: 30, Business: 5}, Alpha: 0.4, Rescue: true,
	}
}

func run(t *testing.T, c Config) Result {
	t.Helper()
	r, err := Run(c, func(Sample) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Popov, "The Tangle", version 1.4, section 3.
func TestUniformSelectionGivesTheKnownAnswers(t *testing.T) {
	for _, lambdaH := range []float64{50, 200} {
		c := popov(lambdaH / 0.1)
		r := run(t, c)
		if math.Abs(r.MeanTips/(2*lambdaH)-1) > 0.05 || math.Abs(*r.MeanFirstApproval/(2*c.Delay.Seconds())-1) > 0.05 {
			t.Errorf("λh = %v gives %.1f tips and a first approval after %.3f s, want 2λh and 2h", lambdaH, r.MeanTips, *r.MeanFirstApproval)
		}
	}
}

func TestAFewTerminalsHaveFewerTips(t *testing.T) {
	c := popov(500)
	c.Terminals = 3
	if r := run(t, c); r.MeanTips > 50 || r.MeanTips < 3 || r.Starved > 0 {
		t.Errorf("got %+v", r)
	}
}

// Published experiments quote digests, so a later version must give these too.
func TestASeedGivesTheSameDAG(t *testing.T) {
	c := popov(500)
	c.Transactions = 5000
	weighted, other := c, c
	weighted.Selection, weighted.Terminals, other.Seed = dag.Weighted, 3, 2
	for want, c := range map[string]Config{"144c53f544c5d30f": c, "b9c139a2f51cf0a9": weighted, "ff44a8f873a5ce7c": other} {
		if got := run(t, c).Digest; got[:16] != want {
			t.Errorf("%+v has digest %s, want %s…", c, got, want)
		}
	}
}

func TestOnlyTheRescueKeepsTransactionsFromStarving(t *testing.T) {
	for _, terminals := range []int{0, 3} {
		c := popov(500)
		c.Terminals, c.Transactions = terminals, 30_000
		for _, c.Selection = range []dag.Selection{dag.Uniform, dag.Weighted} {
			if r := run(t, c); r.Starved > 0 {
				t.Errorf("%+v starves %v", c, r.Starved)
			}
		}
	}
	c := popov(500)
	c.Selection, c.Rescue = dag.Weighted, false
	if r := run(t, c); r.Starved < 0.05 {
		t.Errorf("without the rescue, the weighted walk starves only %v", r.Starved)
	}
}

func TestWithNoDelayTheDAGIsAChain(t *testing.T) {
	c := popov(10)
	c.Delay, c.Transactions = 0, 100
	var last Sample
	r, err := Run(c, func(s Sample) error { last = s; return nil })
	// The newest has yet to reach the cloud, and four more lack their weight.
	if err != nil || r.FinalTips != 1 || r.Unconfirmed != 0.05 || last.Transactions != 100 {
		t.Errorf("got %+v after %+v, %v", r, last, err)
	}
}

func TestSettingsOutOfRangeAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Config){
		"rate": func(c *Config) { c.Rate = math.NaN() }, "delay": func(c *Config) { c.Delay = -1 },
		"alpha": func(c *Config) { c.Alpha = math.Inf(1) }, "transactions": func(c *Config) { c.Transactions = 0 },
		"parents": func(c *Config) { c.Parents = 9 }, "lazy": func(c *Config) { c.Lazy = 30 }, "attack": func(c *Config) { c.Attack = dag.Lazy },
		"min-terminals": func(c *Config) { c.Thresholds.Terminals = 2 }, "distribution": func(c *Config) { c.Distribution = "Normal" },
		"work": func(c *Config) { c.Terminals, c.Transactions = MaxTerminals, MaxTransactions },
	} {
		c := popov(500)
		if spoil(&c); c.Check() == nil {
			t.Errorf("a bad %s passes", name)
		}
	}
}

func TestTheTipsAreThoseOfTheFormulaForAnyParentsAndLazyShare(t *testing.T) {
	for _, k := range []int{2, 3, 4, 8} {
		for _, q := range []float64{0, 0.1, 0.2, 0.3} {
			c := popov(1000)
			c.Parents, c.Lazy, c.Transactions, c.Rescue = k, q, 50_000, q == 0
			a := float64(k) * (1 - q)
			want := a * 100 / (a - 1)
			if expected, _ := c.ExpectedTips(); math.Abs(expected/want-1) > 1e-9 {
				t.Errorf("k = %d and q = %v: it expects %v tips, not %v", k, q, expected, want)
			}
			if r := run(t, c); math.Abs(r.MeanTips/want-1) > 0.05 {
				t.Errorf("k = %d and q = %v give %.1f tips, want %.1f", k, q, r.MeanTips, want)
			}
		}
	}
}

func TestPastTheCriticalLazyShareTheTipsGrowWithoutBound(t *testing.T) {
	for k, q := range map[int]float64{2: 0.6, 4: 0.85} {
		c := popov(1000)
		c.Parents, c.Lazy, c.Rescue = k, q, false
		want, before := (1-float64(k)*(1-q))*float64(c.Transactions), run(t, c).FinalTips // each adds a tip, and removes k(1−q) at most
		c.Transactions *= 2
		more := run(t, c).FinalTips - before
		if _, bounded := c.ExpectedTips(); bounded || math.Abs(float64(more)/want-1) > 0.05 {
			t.Errorf("with k = %d and q = %v, as many transactions again add %d tips, want about %.0f", k, q, more, want)
		}
	}
}

func TestASecondTerminalKeepsAnAttackerFromConfirmingItself(t *testing.T) {
	for attack, least := range map[dag.Behavior]float64{dag.Spam: 0.9, dag.Withhold: 0.8} {
		c := popov(500)
		c.Terminals, c.Attack, c.Transactions = 3, attack, 30_000
		open := run(t, c)
		c.Thresholds.Terminals = 2
		guarded := run(t, c)
		if *open.Dishonest.WithoutHonestApproval < least || *guarded.Dishonest.WithoutHonestApproval != 0 || *guarded.Honest.LeftBehind != 0 || open.Digest != guarded.Digest {
			t.Errorf("%s: %v are confirmed without honest approval, and with the rule %v", attack, *open.Dishonest.WithoutHonestApproval, *guarded.Dishonest.WithoutHonestApproval)
		}
		if waited := *open.Dishonest.MeanConfirmation; (attack == dag.Withhold) != (waited > 4 && waited < 6) {
			t.Errorf("%s: its transactions wait %v s", attack, waited)
		}
	}
}

func TestDelaysOfAnyDistributionHaveTheirMean(t *testing.T) {
	digests := map[string]bool{}
	for _, distribution := range []Distribution{Constant, Uniform, Exponential} {
		c := popov(500)
		c.Distribution, c.Thresholds.Business, c.Transactions = distribution, 1, 20_000 // so that each is confirmed as it arrives
		r := run(t, c)
		p99 := map[Distribution]float64{Constant: 0.1, Uniform: 0.198, Exponential: 0.4605}[distribution]
		if digests[r.Digest] = true; math.Abs(*r.MeanConfirmation/0.1-1) > 0.03 || math.Abs(*r.P99Confirmation/p99-1) > 0.05 {
			t.Errorf("%s delays have the mean %v and the p99 %v", distribution, *r.MeanConfirmation, *r.P99Confirmation)
		}
	}
	if len(digests) != 3 {
		t.Error("two give the same DAG")
	}
}

func TestAFigureOverNoSamplesIsNil(t *testing.T) {
	c := popov(500)
	c.Transactions = 1
	if r := run(t, c); r.MeanConfirmation != nil || r.P99FirstApproval != nil || r.Dishonest.LeftBehind != nil || *r.Honest.LeftBehind != 1 {
		t.Errorf("got %+v", r)
	}
}
