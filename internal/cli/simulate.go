package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/internal/contract/version"
	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
	"github.com/fusionsim/fusionsim/internal/lab/experiment"
	"github.com/fusionsim/fusionsim/internal/lab/svgplot"
)

type simulateFlags struct {
	modelFlags
	figures
	runs   int
	sweeps []string
	figure string
}

func simulateCommand(o *options) *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Grow a DAG on virtual time, without a cluster",
		Long: `Grow a DAG with the code that the pods run, on virtual time and without signatures.
Readings arrive at random (a Poisson process), and the same flags give the same digest.

Without --terminals it is Popov's model: every transaction is hidden from everyone
for the delay. A terminal sees its own transactions at once.

With --runs or --sweep it runs each combination of settings with several seeds, on all
cores, and gives means with 95% confidence intervals.`,
		Example: `  # 2 × rate × delay = 100 tips, and a first approval after 2 × delay
  kubectl fusionsim simulate --seed 1 --rate 500 --delay 100ms

  # Four settings with 30 seeds each, and theory beside them
  kubectl fusionsim simulate --runs 30 --sweep rate=50,200 --sweep parents=2,4 --csv tips.csv --plot tips.svg

  # A terminal that confirms its own transactions, unless a second must approve them
  kubectl fusionsim simulate --terminals 3 --attack spam --runs 5 --sweep min-terminals=1,2`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return interrupted(cmd, f.simulate(cmd, o.output(cmd))) },
	}
	flags := cmd.Flags()
	f.declare(flags)
	flags.IntVar(&f.runs, "runs", 1, "How many times to run each setting, with the seeds from --seed on")
	flags.StringArrayVar(&f.sweeps, "sweep", nil, "A flag and its values, such as rate=100,200,400; give it once for each flag")
	flags.StringVar(&f.figure, "figure", "meanTips", "What the plot of --runs or --sweep shows")
	f.addFlags(flags, "the tips and the unconfirmed over time, or the means of --runs or --sweep,")
	choices(cmd, "selection", "Uniform", "Weighted")
	choices(cmd, "distribution", "Constant", "Uniform", "Exponential")
	choices(cmd, "attack", "none", "spam", "withhold")
	choices(cmd, "figure", experiment.FigureNames()...)
	choices(cmd, "sweep", sweepable("=")...)
	cmd.AddCommand(simulateDistrictCommand(o))
	return cmd
}

func (f *simulateFlags) simulate(cmd *cobra.Command, out output) error {
	plan, err := f.plan(cmd.Flags())
	if err != nil {
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	if cmd.Flags().Changed("runs") || len(f.sweeps) > 0 {
		return f.sweep(cmd, plan, out)
	} else if cmd.Flags().Changed("figure") {
		return errors.New("--figure needs --runs or --sweep")
	}
	return f.once(cmd, plan.Settings[0], out)
}

func (f *simulateFlags) once(cmd *cobra.Command, c dagsim.Config, out output) error {
	rows := [][]any{{"seconds", "transactions", "tips", "unconfirmed"}}
	tips, unconfirmed := svgplot.Line{Name: "tips"}, svgplot.Line{Name: "unconfirmed"}
	meter := out.meter()
	result, err := dagsim.Run(c, func(s dagsim.Sample) error {
		rows = append(rows, []any{fmt.Sprintf("%.6f", s.Time.Seconds()), s.Transactions, s.Tips, s.Unconfirmed})
		tips.Add(s.Time.Seconds(), float64(s.Tips))
		unconfirmed.Add(s.Time.Seconds(), float64(s.Unconfirmed))
		meter("%d of %d transactions", s.Transactions, c.Transactions)
		return cmd.Context().Err()
	})
	if err != nil {
		return err
	}

	chart := svgplot.Chart{
		Title: fmt.Sprintf("%s selection, %v transactions a second, %s of delay, seed %d", f.selection, c.Rate, c.Delay, c.Seed),
		X:     "virtual seconds", Y: "transactions", Lines: []svgplot.Line{tips, unconfirmed},
	}
	if expected, known := c.ExpectedTips(); known {
		theory := svgplot.Line{Name: "tips in theory", Dashed: true}
		theory.Add(0, expected)
		theory.Add(result.Seconds, expected)
		chart.Lines = append(chart.Lines, theory)
	}
	return errors.Join(out.print(simulation{result, c.Seed, experiment.ParametersOf(c), version.Get()}), f.save(rows, chart))
}

type simulation struct {
	dagsim.Result
	Seed       uint64         `json:"seed"`
	Parameters map[string]any `json:"parameters"`
	Version    string         `json:"version"`
}

func (s simulation) table() [][]any {
	times := func(mean, p99 *float64) string {
		if mean == nil {
			return "none"
		}
		return fmt.Sprintf("%.3f s on average, %.3f s at p99", *mean, *p99)
	}
	percent := func(share *float64) string {
		if share == nil {
			return "none"
		}
		return fmt.Sprintf("%.2f%%", 100**share)
	}
	class := func(c dagsim.Class) string {
		return fmt.Sprintf("%d; confirmation: %s; left behind: %s; confirmed without honest approval: %s",
			c.Transactions, times(c.MeanConfirmation, c.P99Confirmation), percent(c.LeftBehind), percent(c.WithoutHonestApproval))
	}
	rows := [][]any{
		{"Transactions:", fmt.Sprintf("%d in %.1f virtual seconds", s.Transactions, s.Seconds)},
		{"Tips:", fmt.Sprintf("%.1f on average, %d at the end", s.MeanTips, s.FinalTips)},
		{"First approval:", times(s.MeanFirstApproval, s.P99FirstApproval)},
		{"Confirmation:", times(s.MeanConfirmation, s.P99Confirmation)},
		{"Unconfirmed:", fmt.Sprintf("%.2f%% of all, %.2f%% of the older half", 100*s.Unconfirmed, 100*s.Starved)},
	}
	if s.Dishonest.Transactions > 0 {
		rows = append(rows, []any{"Honest:", class(s.Honest)}, []any{"Dishonest:", class(s.Dishonest)})
	}
	return append(rows, []any{"Parameters:", describeParameters(s.Parameters, nil)}, []any{"Seed:", s.Seed}, []any{"Version:", s.Version}, []any{"Digest:", s.Digest})
}
