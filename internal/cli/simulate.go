package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
	"github.com/fusionsim/fusionsim/internal/lab/svgplot"
)

type simulateFlags struct {
	dagsim.Config
	figures
	selection string
}

func simulateCommand(o *options) *cobra.Command {
	// Weights saturate where they do in a Ledger with the default registerThreshold.
	f := simulateFlags{Config: dagsim.Config{Thresholds: dag.Thresholds{Register: 30}}}
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Grow a DAG on virtual time, without a cluster",
		Long: `Grow a DAG with the code that the pods run, on virtual time and without signatures.
Readings arrive at random (a Poisson process), and the same flags give the same digest.

Without --terminals it is Popov's model: every transaction is hidden from everyone
for the delay. A terminal sees its own transactions at once.`,
		Example: `  # 2 × rate × delay = 100 tips, and a first approval after 2 × delay
  kubectl fusionsim simulate --seed 1 --rate 500 --delay 100ms

  # See the weighted walk leave transactions behind
  kubectl fusionsim simulate --selection Weighted --rescue=false --plot tips.svg --csv tips.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return interrupted(cmd, f.simulate(cmd, o.output(cmd))) },
	}
	flags := cmd.Flags()
	flags.Uint64Var(&f.Seed, "seed", 1, "The seed of all that is random")
	flags.IntVar(&f.Terminals, "terminals", 0, "How many terminals share the rate; 0 is Popov's model")
	flags.Float64Var(&f.Rate, "rate", 500, "Transactions a second")
	flags.DurationVar(&f.Delay, "delay", 100*time.Millisecond, "How long a transaction is hidden from the others")
	flags.IntVar(&f.Transactions, "transactions", 200_000, "How many transactions to make")
	flags.StringVar(&f.selection, "selection", "Uniform", "Uniform or Weighted")
	flags.Float64Var(&f.Alpha, "alpha", 0.4, "How much a Weighted walk prefers the heavier child")
	flags.BoolVar(&f.Rescue, "rescue", true, "Draw one parent among the tips that have waited for ten delays")
	flags.IntVar(&f.Thresholds.Business, "threshold", 5, "The weight at which a transaction is confirmed")
	f.addFlags(flags, "the tips and the unconfirmed over time")
	choices(cmd, "selection", "Uniform", "Weighted")
	cmd.AddCommand(simulateDistrictCommand(o))
	return cmd
}

func (f *simulateFlags) simulate(cmd *cobra.Command, out output) error {
	selection, known := map[string]dag.Selection{"uniform": dag.Uniform, "weighted": dag.Weighted}[strings.ToLower(f.selection)]
	if !known {
		return fmt.Errorf("--selection must be Uniform or Weighted, not %q", f.selection)
	}
	if f.Selection = selection; selection == dag.Uniform && cmd.Flags().Changed("alpha") {
		return errors.New("--alpha needs --selection Weighted")
	}
	if err := f.check(); err != nil {
		return err
	}

	rows := [][]any{{"seconds", "transactions", "tips", "unconfirmed"}}
	tips, unconfirmed := svgplot.Line{Name: "tips"}, svgplot.Line{Name: "unconfirmed"}
	meter := out.meter()
	result, err := dagsim.Run(f.Config, func(s dagsim.Sample) error {
		rows = append(rows, []any{fmt.Sprintf("%.6f", s.Time.Seconds()), s.Transactions, s.Tips, s.Unconfirmed})
		tips.Add(s.Time.Seconds(), float64(s.Tips))
		unconfirmed.Add(s.Time.Seconds(), float64(s.Unconfirmed))
		meter("%d of %d transactions", s.Transactions, f.Transactions)
		return cmd.Context().Err()
	})
	if err != nil {
		return err
	}

	c := svgplot.Chart{
		Title: fmt.Sprintf("%s selection, %v transactions a second, %s of delay, seed %d", f.selection, f.Rate, f.Delay, f.Seed),
		X:     "virtual seconds", Y: "transactions", Lines: []svgplot.Line{tips, unconfirmed},
	}
	if f.Terminals == 0 && selection == dag.Uniform {
		known := svgplot.Line{Name: "2 × rate × delay", Dashed: true}
		known.Add(0, 2*f.Rate*f.Delay.Seconds())
		known.Add(result.Seconds, 2*f.Rate*f.Delay.Seconds())
		c.Lines = append(c.Lines, known)
	}
	return errors.Join(out.print(simulation{result}), f.save(rows, c))
}

type simulation struct{ dagsim.Result }

func (s simulation) table() [][]any {
	times := func(mean, p99 float64) string { return fmt.Sprintf("%.3f s on average, %.3f s at p99", mean, p99) }
	return [][]any{
		{"Transactions:", fmt.Sprintf("%d in %.1f virtual seconds", s.Transactions, s.Seconds)},
		{"Tips:", fmt.Sprintf("%.1f on average, %d at the end", s.MeanTips, s.FinalTips)},
		{"First approval:", times(s.MeanFirstApproval, s.P99FirstApproval)},
		{"Confirmation:", times(s.MeanConfirmation, s.P99Confirmation)},
		{"Unconfirmed:", fmt.Sprintf("%.2f%% of all, %.2f%% of the older half", 100*s.Unconfirmed, 100*s.Starved)},
		{"Digest:", s.Digest},
	}
}
