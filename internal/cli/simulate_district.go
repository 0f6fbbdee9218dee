package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/internal/lab/districtsim"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// maxDistrictRows keeps a slip in the duration from filling the disk. It is three years of 1,000 meters, and about 18 GB.
const maxDistrictRows = 110_000_000

type districtFlags struct {
	readings, truth string
	duration        time.Duration
}

func simulateDistrictCommand(o *options) *cobra.Command {
	var f districtFlags
	cmd := &cobra.Command{
		Use:   "district FILE",
		Short: "Write a District's readings and its truth as CSV, without a cluster",
		Long: `Run the District in FILE, or in the standard input for -, as fast as it goes.
The readings are those that a terminal would record. The truth has what the meters
can't know, for each meter and interval: its phase, true use, theft and losses.`,
		Example: `  # Writes north-readings.csv and north-truth.csv
  kubectl fusionsim simulate district examples/district.yaml

  # A year, with the readings compressed and without the truth
  kubectl fusionsim simulate district examples/district.yaml --duration 8760h --readings /dev/stdout --truth /dev/null | gzip >year.csv.gz`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return interrupted(cmd, f.simulate(cmd, args[0], o.output(cmd)))
		},
	}
	cmd.Flags().StringVar(&f.readings, "readings", "", "The file for the readings (default NAME-readings.csv)")
	cmd.Flags().StringVar(&f.truth, "truth", "", "The file for the truth (default NAME-truth.csv)")
	cmd.Flags().DurationVar(&f.duration, "duration", 0, "The simulated time, in place of clock.duration")
	return cmd
}

func (f *districtFlags) read(cmd *cobra.Command, in io.Reader) (run districtsim.Run, _ error) {
	d, err := districtsim.Read(in)
	if err != nil {
		return run, err
	}
	if cmd.Flags().Changed("duration") {
		d.Spec.Clock.Duration = &metav1.Duration{Duration: f.duration}
	} else if d.Spec.Clock.Duration == nil {
		return run, errors.New("its clock has no duration: give one there, or with --duration")
	}
	if d.CreationTimestamp.IsZero() {
		d.CreationTimestamp = metav1.Now()
	}
	if run.Plan, err = workload.DistrictPlan(d); err != nil {
		return run, err
	}
	if rows := run.Plan.Clock.End * uint64(run.Plan.Grid.Customers()+1); rows > maxDistrictRows {
		return run, fmt.Errorf("it would have %d readings, and the limit is %d: shorten the duration, or lengthen the interval", rows, maxDistrictRows)
	}
	run.Name = d.Name
	return run, nil
}

func (f *districtFlags) simulate(cmd *cobra.Command, name string, out output) error {
	var run districtsim.Run
	if err := readInput(name, cmd.InOrStdin(), func(in io.Reader) (err error) {
		run, err = f.read(cmd, in)
		return err
	}); err != nil {
		return err
	}
	report := districtReport{ReadingsFile: cmp.Or(f.readings, run.Name+"-readings.csv"), TruthFile: cmp.Or(f.truth, run.Name+"-truth.csv")}
	if err := checkApart(name, report.ReadingsFile, report.TruthFile); err != nil {
		return err
	}
	if err := checkWritable(report.ReadingsFile, report.TruthFile); err != nil {
		return err
	}
	out.keepResultsOutOf(report.ReadingsFile)
	out.keepResultsOutOf(report.TruthFile)

	var summary districtsim.Summary
	writing, ctx := errgroup.WithContext(cmd.Context())
	writing.Go(func() error {
		return replaceFile(report.TruthFile, 0o666, func(w io.Writer) error { return run.WriteTruth(ctx, w) })
	})
	writing.Go(func() error {
		return replaceFile(report.ReadingsFile, 0o666, func(w io.Writer) (err error) {
			meter := out.meter()
			summary, err = run.WriteReadings(ctx, w, func(step uint64) { meter("%d of %d intervals", step, run.Plan.Clock.End) })
			return err
		})
	})
	if err := writing.Wait(); err != nil {
		return err
	}
	grid, kWh := run.Plan.Grid, func(joules int64) float64 { return float64(joules) / 3.6e6 }
	report.Name, report.Seed, report.Meters, report.Start, report.End = run.Name, grid.Seed, grid.Customers(), grid.TimeAt(0), grid.TimeAt(run.Plan.Clock.End)
	report.Readings, report.HeldBack, report.Supplied, report.Metered = summary.Readings, summary.HeldBack, kWh(summary.Supplied), kWh(summary.Metered)
	report.Lost, report.Stolen, report.Missed = kWh(summary.Lost), kWh(summary.Stolen), kWh(summary.Missed)
	return out.print(report)
}

// checkApart refuses outputs that would replace the input, or each other.
func checkApart(input string, outputs ...string) error {
	taken := map[string]bool{}
	for i, name := range append([]string{input}, outputs...) {
		path, err := filepath.Abs(name)
		switch {
		case err != nil:
			return err
		case i > 0 && name == "-":
			return errors.New("for the standard output, write /dev/stdout")
		case taken[path] && path != os.DevNull:
			return fmt.Errorf("FILE, --readings and --truth name the same file twice: %s", name)
		}
		taken[path] = true
	}
	return nil
}

type districtReport struct {
	Name         string    `json:"name"`
	Seed         int64     `json:"seed"`
	Meters       int       `json:"meters"`
	Start        time.Time `json:"start"`
	End          time.Time `json:"end"`
	Readings     uint64    `json:"readings"`
	HeldBack     uint64    `json:"heldBack"`
	Supplied     float64   `json:"suppliedKWh"`
	Metered      float64   `json:"meteredKWh"`
	Lost         float64   `json:"lostKWh"`
	Stolen       float64   `json:"stolenKWh"`
	Missed       float64   `json:"missedKWh"`
	ReadingsFile string    `json:"readingsFile"`
	TruthFile    string    `json:"truthFile"`
}

func (r districtReport) table() [][]any {
	rows := [][]any{
		{"District:", fmt.Sprintf("%s, with %d meters and the transformer's; seed %d", r.Name, r.Meters, r.Seed)},
		{"Time:", r.Start.Format(time.RFC3339) + " to " + r.End.Format(time.RFC3339)},
		{"Supplied:", fmt.Sprintf("%.1f kWh: %.1f metered, %.1f lost, %.1f stolen, %.1f missed by stuck meters", r.Supplied, r.Metered, r.Lost, r.Stolen, r.Missed)},
		{"Readings:", fmt.Sprintf("%d, in %s", r.Readings, r.ReadingsFile)},
		{"Truth:", r.TruthFile},
	}
	if r.HeldBack > 0 {
		rows = append(rows, []any{"Held back:", fmt.Sprintf("%d readings, of meters that are still silent at the end", r.HeldBack)})
	}
	return rows
}
