package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
	"github.com/fusionsim/fusionsim/internal/lab/experiment"
)

// modelFlags are the flags of simulate that make a dagsim.Config.
type modelFlags struct {
	dagsim.Config
	selection, distribution, attack string
}

func (f *modelFlags) declare(flags *pflag.FlagSet) {
	f.Thresholds.Register = 30 // Weights saturate where they do in a Ledger with the default registerThreshold.
	flags.Uint64Var(&f.Seed, "seed", 1, "The seed of all that is random")
	flags.IntVar(&f.Terminals, "terminals", 0, "How many honest terminals share the rate; 0 is Popov's model")
	flags.Float64Var(&f.Rate, "rate", 500, "Transactions a second, without an attacker's")
	flags.DurationVar(&f.Delay, "delay", 100*time.Millisecond, "How long a transaction is hidden from the others, on average")
	flags.StringVar(&f.distribution, "distribution", "Constant", "Of the delays: Constant, Uniform or Exponential")
	flags.IntVar(&f.Transactions, "transactions", 200_000, "How many transactions to make")
	flags.StringVar(&f.selection, "selection", "Uniform", "Uniform or Weighted")
	flags.IntVar(&f.Parents, "parents", 2, "How many tips a transaction approves, from 2 to 8")
	flags.Float64Var(&f.Alpha, "alpha", 0.4, "How much a Weighted walk prefers the heavier child")
	flags.BoolVar(&f.Rescue, "rescue", true, "Draw one parent among the tips that have waited for ten delays; off with --lazy, unless it is given")
	flags.IntVar(&f.Thresholds.Business, "threshold", 5, "The weight at which a transaction is confirmed")
	flags.IntVar(&f.Thresholds.Terminals, "min-terminals", 1, "How many terminals must have approved it too, its own included")
	flags.Float64Var(&f.Lazy, "lazy", 0, "The share of the rate that comes from a lazy terminal, which approves only old transactions")
	flags.StringVar(&f.attack, "attack", "none", "One more terminal that approves only its own: none, spam or withhold")
	flags.Float64Var(&f.AttackRate, "attack-rate", 0, "Its transactions a second (default: the rate for spam, and a tenth of it for withhold)")
	flags.DurationVar(&f.Hold, "hold", dag.HoldFor, "The time between two releases of a terminal that withholds")
}

// config reads the words among the flags, in any case.
func (f modelFlags) config() (dagsim.Config, error) {
	c := f.Config
	var known bool
	if c.Selection, known = map[string]dag.Selection{"uniform": dag.Uniform, "weighted": dag.Weighted}[strings.ToLower(f.selection)]; !known {
		return c, fmt.Errorf("--selection must be Uniform or Weighted, not %q", f.selection)
	}
	distributions := map[string]dagsim.Distribution{"constant": dagsim.Constant, "uniform": dagsim.Uniform, "exponential": dagsim.Exponential}
	if c.Distribution, known = distributions[strings.ToLower(f.distribution)]; !known {
		return c, fmt.Errorf("--distribution must be Constant, Uniform or Exponential, not %q", f.distribution)
	}
	if c.Attack, known = map[string]dag.Behavior{"none": "", "spam": dag.Spam, "withhold": dag.Withhold}[strings.ToLower(f.attack)]; !known {
		return c, fmt.Errorf("--attack must be none, spam or withhold, not %q; for a lazy terminal, give --lazy a share", f.attack)
	}
	if c.Parents == 0 || c.Thresholds.Terminals == 0 || c.Hold == 0 { // which a Config would take for its default
		return c, errors.New("none of --parents, --min-terminals and --hold can be 0")
	}
	return c, nil
}

// sweepable lists the flags that --sweep takes, each with a suffix.
func sweepable(suffix string) (names []string) {
	for _, p := range new(dagsim.Config).Parameters() {
		names = append(names, p.Flag+suffix)
	}
	return names
}

// parseSweep splits the text of one --sweep, such as rate=100,200.
func parseSweep(text string) (name string, values []string, _ error) {
	name, list, _ := strings.Cut(text, "=")
	name, values = strings.TrimPrefix(strings.TrimSpace(name), "--"), strings.Split(list, ",")
	isMalformed := func(value string) bool { return strings.TrimSpace(value) == "" || strings.Contains(value, "=") }
	if flags := sweepable(""); !slices.Contains(flags, name) || slices.ContainsFunc(values, isMalformed) {
		return "", nil, fmt.Errorf("--sweep %.40q must be one flag and its values, such as rate=100,200; the flags are %s", text, strings.Join(flags, ", "))
	}
	return name, values, nil
}

// plan makes a setting for each combination of the sweeps' values. The last sweep's change fastest.
func (f *simulateFlags) plan(given *pflag.FlagSet) (plan experiment.Plan, _ error) {
	grid := []modelFlags{f.modelFlags}
	for _, sweep := range f.sweeps {
		name, values, err := parseSweep(sweep)
		if err != nil {
			return plan, err
		}
		if given.Changed(name) || slices.Contains(plan.Swept, name) {
			return plan, fmt.Errorf("%s is given twice: put all its values in one --sweep", name)
		}
		if grid, err = widen(grid, name, values); err != nil {
			return plan, fmt.Errorf("--sweep %s: %w", name, err)
		}
		plan.Swept = append(plan.Swept, name)
	}
	// The formula for a lazy share is of uniform selection alone.
	plain := !given.Changed("rescue") && !slices.Contains(plan.Swept, "rescue") && slices.ContainsFunc(grid, func(f modelFlags) bool { return f.Lazy > 0 })
	for _, flags := range grid {
		flags.Rescue = flags.Rescue && !plain
		c, err := flags.config()
		if err != nil {
			return plan, err
		}
		plan.Settings = append(plan.Settings, c)
	}
	plan.Runs = f.runs
	return plan, errors.Join(checkUsed(plan, given), plan.Check())
}

// widen gives each setting each of a flag's values.
func widen(grid []modelFlags, name string, values []string) (wider []modelFlags, _ error) {
	if len(grid)*len(values) > experiment.MaxRuns {
		return nil, fmt.Errorf("there would be more than %d settings", experiment.MaxRuns)
	}
	var setting modelFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	setting.declare(flags)
	for _, base := range grid {
		first := len(wider)
		for _, value := range values {
			setting = base
			if err := flags.Set(name, strings.ToLower(strings.TrimSpace(value))); err != nil {
				return nil, err
			} else if slices.Contains(wider[first:], setting) {
				return nil, fmt.Errorf("it has %s twice", value)
			}
			wider = append(wider, setting)
		}
	}
	return wider, nil
}

// checkUsed refuses a flag that would have no effect in any setting. One --alpha beside Uniform passes, as it does in a Ledger.
func checkUsed(plan experiment.Plan, given *pflag.FlagSet) error {
	for _, flag := range []struct {
		name, needs string
		used        func(dagsim.Config) bool
	}{
		{"alpha", "--selection Weighted", func(c dagsim.Config) bool {
			return c.Selection == dag.Weighted || !slices.Contains(plan.Swept, "alpha")
		}},
		{"attack-rate", "--attack", func(c dagsim.Config) bool { return !c.Attack.Honest() }},
		{"hold", "--attack withhold", func(c dagsim.Config) bool { return c.Attack == dag.Withhold }},
	} {
		if (given.Changed(flag.name) || slices.Contains(plan.Swept, flag.name)) && !slices.ContainsFunc(plan.Settings, flag.used) {
			return fmt.Errorf("--%s needs %s", flag.name, flag.needs)
		}
	}
	return nil
}
