package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/launcher"
	scenarioreport "github.com/fusionsim/fusionsim/internal/lab/report"
)

// errFailed is the one error of run that says something about the ledger.
var errFailed = errors.New("the Scenario has failed")

// ExitStatus is the status for a verb's error. Only run tells a test that has failed, with 1, from one that says nothing.
func ExitStatus(verb *cobra.Command, err error) int {
	if verb != nil && verb.Name() == "run" && !errors.Is(err, errFailed) {
		return 2
	}
	return 1
}

type runFlags struct {
	junit, html   string
	startPatience time.Duration
	file          launcher.File
}

func runCommand(o *options) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a Scenario, and say whether it has passed",
		Long: `Make the Scenario in a file, show its progress, and print its verdict. Any other
resources in the file are applied first, and stay. With --ledger, the Scenario
runs on that Ledger. Ctrl-C deletes the Scenario, which undoes its actions.

The exit status is 0 if it has passed, 1 if an expectation was false, and 2 if
the run says nothing.`,
		Example: `  # Rehearse a failover
  kubectl fusionsim run examples/scenarios/failover.yaml

  # In CI, with all three reports
  kubectl fusionsim run scenario.yaml --junit out.xml --html out.html -o json >out.json`,
		Args: cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
		},
		PreRunE: func(cmd *cobra.Command, args []string) error {
			err := f.read(args[0], cmd.InOrStdin())
			if err == nil && *o.kube.Namespace == "" { // as for kubectl apply, the file's comes before the context's
				*o.kube.Namespace = f.file.Scenario.GetNamespace()
			}
			return err
		},
		RunE: o.run(f.run),
	}
	cmd.Flags().StringVar(&f.junit, "junit", "", "Write a JUnit report to this file")
	cmd.Flags().StringVar(&f.html, "html", "", "Write a report with charts to this file")
	cmd.Flags().DurationVar(&f.startPatience, "start-timeout", 10*time.Minute, "How long the Scenario may wait for its Ledger, or for its turn")
	return cmd
}

func (f *runFlags) read(name string, in io.Reader) (err error) {
	if f.startPatience <= 0 {
		return errors.New("--start-timeout must be more than 0s")
	}
	if err := checkWritable(f.junit, f.html); err != nil {
		return err
	}
	return readInput(name, in, func(in io.Reader) (err error) {
		f.file, err = launcher.Read(in)
		return err
	})
}

func (f *runFlags) run(ctx context.Context, s *session, _ []string) error {
	ignoreBrokenPipe()
	s.bed.Progress = func(format string, args ...any) {
		s.progress("%s", strings.Map(printable, fmt.Sprintf(format, args...)))
	}
	scenario, err := launcher.Start(ctx, s.bed, f.file)
	if err != nil {
		return err
	}
	unfinished := launcher.Follow(ctx, s.bed, scenario, f.startPatience)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	report, err := launcher.Report(ctx, s.bed, scenario)
	if unfinished != nil {
		report.Conclude(v1alpha1.ResultError, v1alpha1.ReasonInconclusive, unfinished.Error())
		err = errors.Join(err, launcher.Stop(ctx, s.bed, scenario))
	}
	if undone := launcher.AwaitUndone(ctx, s.bed, scenario); undone != nil {
		s.progress("Warning: %v", undone)
	}
	if err := errors.Join(err, s.print(runReport{report}), f.save(report)); err != nil {
		return err
	}
	lines := strings.Split(report.Message, "\n") // one for each mistake in a spec
	for i := range lines {
		lines[i] = strings.Map(printable, lines[i])
	}
	switch message := strings.Join(lines, "\n  "); report.Result {
	case v1alpha1.ResultPassed:
		return nil
	case v1alpha1.ResultFailed:
		return fmt.Errorf("%w: %s", errFailed, message)
	default:
		return fmt.Errorf("the Scenario has no verdict: %s", message)
	}
}

func (f *runFlags) save(r *scenarioreport.Report) error {
	files, err := r.Files()
	for key, name := range map[string]string{scenarioreport.JUnitFile: f.junit, scenarioreport.HTMLFile: f.html} {
		if name != "" {
			err = errors.Join(err, os.WriteFile(name, []byte(files[key]), 0o666))
		}
	}
	return err
}

type runReport struct{ *scenarioreport.Report }

func (r runReport) table() (rows [][]any) {
	for _, p := range r.Phases {
		for _, e := range p.Expectations {
			rows = append(rows, []any{p.Name, e.Result, e.Expression, cmp.Or(e.Saw, "-")})
		}
	}
	if rows != nil {
		rows = append(append([][]any{{"PHASE", "RESULT", "EXPECTATION", "SAW"}}, rows...), nil)
	}
	return append(rows, []any{fmt.Sprintf("Scenario %s: %s, after %.0f s.", r.Name, r.Result, r.Seconds)})
}
