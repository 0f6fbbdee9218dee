package cli

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
	"github.com/fusionsim/fusionsim/internal/lab/experiment"
)

func (f *simulateFlags) sweep(cmd *cobra.Command, plan experiment.Plan, out output) error {
	if !slices.Contains(experiment.FigureNames(), f.figure) {
		return fmt.Errorf("--figure must be one of %s", strings.Join(experiment.FigureNames(), ", "))
	}
	meter := out.meter()
	report, err := plan.Run(cmd.Context(), runtime.GOMAXPROCS(0), func(ended, all int) { meter("%d of %d runs", ended, all) })
	if err != nil {
		return err
	}
	return errors.Join(out.print(sweepReport{report, f.figure}), f.save(report.Tidy(), report.Chart(f.figure)))
}

type sweepReport struct {
	*experiment.Report
	figure string
}

// table has the figures that most experiments are about, and the one that is plotted.
func (r sweepReport) table() [][]any {
	columns := []string{"meanTips", "meanFirstApprovalSeconds", "meanConfirmationSeconds", "starved"}
	if slices.ContainsFunc(r.Settings, func(s experiment.Setting) bool { return s.Figures["dishonest.withoutHonestApproval"].Runs > 0 }) {
		columns = []string{"meanTips", "honest.meanConfirmationSeconds", "honest.leftBehind", "dishonest.meanConfirmationSeconds", "dishonest.leftBehind", "dishonest.withoutHonestApproval"}
	}
	if !slices.Contains(columns, r.figure) {
		columns = append(columns, r.figure)
	}
	var heading []any
	for _, name := range slices.Concat(r.Swept, []string{"expectedTips"}, columns) {
		heading = append(heading, name)
	}
	rows := [][]any{heading}
	for _, s := range r.Settings {
		var row []any
		for _, name := range r.Swept {
			row = append(row, s.Parameters[name])
		}
		row = append(row, showEstimate(experiment.Estimate{Mean: s.ExpectedTips}))
		for _, name := range columns {
			row = append(row, showEstimate(s.Figures[name]))
		}
		rows = append(rows, row)
	}
	fixed := r.Settings[0].Parameters
	varying := slices.Clone(r.Swept)
	for name, value := range fixed { // An attacker's rate follows a swept one.
		if slices.ContainsFunc(r.Settings, func(s experiment.Setting) bool { return s.Parameters[name] != value }) {
			varying = append(varying, name)
		}
	}
	return append(rows, nil,
		[]any{fmt.Sprintf("Means over the seeds %d to %d, ± half the 95%% confidence interval. Version %s.", r.Seeds[0], r.Seeds[len(r.Seeds)-1], r.Version)},
		[]any{"In all settings: " + describeParameters(fixed, varying)})
}

func showEstimate(e experiment.Estimate) string {
	number := func(x float64, digits int) string {
		if x >= 1000 {
			return fmt.Sprintf("%.0f", x)
		}
		return fmt.Sprintf("%.*g", digits, x)
	}
	switch {
	case e.Mean == nil:
		return "-"
	case e.High == nil:
		return number(*e.Mean, 4)
	}
	return number(*e.Mean, 4) + " ± " + number(*e.High-*e.Mean, 3)
}

// describeParameters writes them in their usual order, but for some.
func describeParameters(values map[string]any, except []string) string {
	var words []string
	for _, p := range new(dagsim.Config).Parameters() {
		if !slices.Contains(except, p.Name) {
			words = append(words, fmt.Sprint(p.Name, "=", values[p.Name]))
		}
	}
	return strings.Join(words, " ")
}
