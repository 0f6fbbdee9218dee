package dagsim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
)

// The limits of a Config.
const (
	MaxTerminals    = 100
	MaxTransactions = 10_000_000
	// MaxWork bounds transactions × graphs: each terminal has a graph, and so has the cloud.
	MaxWork = 50_000_000

	maxDelay         = time.Hour
	minRate, maxRate = 0.01, 1e7
)

// Distribution says how the delays of transactions differ. Each has the mean Config.Delay.
type Distribution string

// The distributions. The empty one is Constant.
const (
	Constant    Distribution = "Constant"
	Uniform     Distribution = "Uniform" // from 0 to twice the mean
	Exponential Distribution = "Exponential"
)

// Config is one experiment.
type Config struct {
	Seed uint64
	// Terminals each see their own transactions at once. With none, every
	// transaction is hidden from everyone for the delay, as in Popov's "The Tangle".
	Terminals    int
	Rate         float64 // Poisson arrivals a second, of all terminals together but an attacker
	Delay        time.Duration
	Distribution Distribution
	Transactions int // of all, an attacker included
	Thresholds   dag.Thresholds
	Selection    dag.Selection
	Parents      int // zero means 2
	Alpha        float64
	Rescue       bool

	// Lazy is the share of Rate that comes from one more terminal, which is lazy.
	Lazy float64
	// Attack is the behavior of yet another, if there is one: dag.Spam or dag.Withhold.
	Attack dag.Behavior
	// AttackRate is its transactions a second. Zero means a tenth of Rate, times the behavior's Copies.
	AttackRate float64
	// Hold is the time between a withholding terminal's releases. Zero means dag.HoldFor.
	Hold time.Duration
}

// withDefaults fills in what is zero, and zeroes what has no effect.
func (c Config) withDefaults() Config {
	c.Distribution, c.Parents, c.Thresholds.Terminals = cmp.Or(c.Distribution, Constant), cmp.Or(c.Parents, 2), cmp.Or(c.Thresholds.Terminals, 1)
	c.AttackRate, c.Hold = cmp.Or(c.AttackRate, c.Rate*float64(c.Attack.Copies())/10), cmp.Or(c.Hold, dag.HoldFor)
	if c.Attack.Hold() == 0 {
		c.Hold = 0
	}
	if c.Attack.Honest() {
		c.Attack, c.AttackRate = "", 0
	}
	return c
}

// Work is the transactions times the graphs that each enters.
func (c Config) Work() int { return c.Transactions * c.graphs() }

func (c Config) graphs() int {
	if c.Attack.Honest() {
		return c.Terminals + 1
	}
	return c.Terminals + 2
}

// Check says what is out of range.
func (c Config) Check() error {
	return cmp.Or(c.checkTraffic(), c.withDefaults().checkRules(), c.checkAttack())
}

func (c Config) checkTraffic() error {
	switch {
	case c.Terminals < 0 || c.Terminals > MaxTerminals:
		return fmt.Errorf("terminals must be from 0 to %d", MaxTerminals)
	case !(c.Rate >= minRate && c.Rate <= maxRate): // NaN fails too
		return fmt.Errorf("rate must be from %v to %.0f a second", minRate, maxRate)
	case c.Delay < 0 || c.Delay > maxDelay:
		return errors.New("delay must be from 0s to 1h")
	case !slices.Contains([]Distribution{"", Constant, Uniform, Exponential}, c.Distribution):
		return errors.New("distribution must be Constant, Uniform or Exponential")
	case c.Transactions < 1 || c.Transactions > MaxTransactions:
		return fmt.Errorf("transactions must be from 1 to %d", MaxTransactions)
	case c.Work() > MaxWork:
		return fmt.Errorf("with %d terminals, transactions must be %d at most", c.Terminals, MaxWork/c.graphs())
	}
	return nil
}

func (c Config) checkRules() error {
	switch needed := c.Thresholds.Terminals; {
	case c.Thresholds.Business < 1 || c.Thresholds.Business > dag.MaxThreshold:
		return fmt.Errorf("threshold must be from 1 to %d", dag.MaxThreshold)
	case !(c.Alpha >= 0 && c.Alpha <= dag.MaxExponent):
		return fmt.Errorf("alpha must be from 0 to %d", dag.MaxExponent)
	case c.Parents < 2 || c.Parents > dag.MaxParents:
		return fmt.Errorf("parents must be from 2 to %d", dag.MaxParents)
	case needed < 1 || needed > dag.MaxTerminals:
		return fmt.Errorf("min-terminals must be from 1 to %d", dag.MaxTerminals)
	case needed > 1 && c.Terminals == 0:
		return errors.New("min-terminals needs terminals to count: give terminals of 1 or more")
	case needed > 1 && needed > c.graphs()-1+int(math.Ceil(c.Lazy)):
		return fmt.Errorf("min-terminals is %d, and there are not so many terminals, so nothing would be confirmed", needed)
	}
	return nil
}

func (c Config) checkAttack() error {
	switch {
	case !(c.Lazy >= 0 && c.Lazy <= 1):
		return errors.New("lazy must be a share from 0 to 1, such as 0.3")
	case !c.Attack.Honest() && c.Attack != dag.Spam && c.Attack != dag.Withhold:
		return errors.New("attack must be none, spam or withhold; for a lazy terminal, give lazy a share")
	case c.AttackRate != 0 && !(c.AttackRate >= minRate && c.AttackRate <= maxRate):
		return fmt.Errorf("attack-rate must be from %v to %.0f a second", minRate, maxRate)
	case c.Hold < 0 || c.Hold > maxDelay:
		return errors.New("hold must be from 0s to 1h")
	}
	if c = c.withDefaults(); float64(c.Transactions)/(c.Rate+c.AttackRate) < 2*c.Hold.Seconds() {
		return fmt.Errorf("the run would end before the attacker has released twice, each %s: give more transactions, or a shorter hold", c.Hold)
	}
	return nil
}

// Parameter is one setting, as output shows it.
type Parameter struct {
	Flag  string
	Name  string
	Value any
}

// Parameters lists all that decides a run but its seed.
func (c Config) Parameters() []Parameter {
	c = c.withDefaults()
	return []Parameter{
		{"terminals", "terminals", c.Terminals}, {"rate", "rate", c.Rate}, {"delay", "delaySeconds", c.Delay.Seconds()},
		{"distribution", "distribution", string(c.Distribution)}, {"transactions", "transactions", c.Transactions},
		{"selection", "selection", map[dag.Selection]string{dag.Uniform: "Uniform", dag.Weighted: "Weighted"}[c.Selection]},
		{"parents", "parents", c.Parents}, {"alpha", "alpha", c.Alpha}, {"rescue", "rescue", c.Rescue},
		{"threshold", "threshold", c.Thresholds.Business}, {"min-terminals", "minTerminals", c.Thresholds.Terminals},
		{"lazy", "lazy", c.Lazy}, {"attack", "attack", cmp.Or(string(c.Attack), "none")}, {"attack-rate", "attackRate", c.AttackRate}, {"hold", "holdSeconds", c.Hold.Seconds()},
	}
}

// ExpectedTips is the mean number of tips in theory, if there is a formula for these settings and that gives a bound.
//
// Of the tips, λh are still hidden, and r can be seen. A terminal also takes for tips the λh that hidden transactions have
// approved. So a transaction removes a·r/(r+λh) tips on average, where a = k(1−q), and adds one. These balance at r = λh/(a−1).
//
// That needs λh to be well above k. With a lazy share many tips become overdue. Rescue then draws among those few, which is not uniform.
func (c Config) ExpectedTips() (tips float64, known bool) {
	c = c.withDefaults()
	a := float64(c.Parents) * (1 - c.Lazy)
	if c.Terminals > 0 || c.Selection != dag.Uniform || c.Distribution != Constant || c.Attack != "" || c.Rescue && c.Lazy > 0 || a <= 1 || c.Rate*c.Delay.Seconds() < 2*float64(c.Parents) {
		return 0, false
	}
	return a * c.Rate * c.Delay.Seconds() / (a - 1), true
}
