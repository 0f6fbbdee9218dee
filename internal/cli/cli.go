// Package cli holds the verbs of `kubectl fusionsim`. A verb checks its flags,
// calls a package of internal/lab to do the work, and prints the result as a
// table or as JSON.
//
// To add a verb, put its work in a package of internal/lab, where it can run
// without a terminal. Then give it a file here that is named after it, with its
// cobra.Command and its report, and list it in Command. promote.go is a short example.
package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/fusionsim/fusionsim/internal/contract/version"
)

// options are the flags of every verb.
type options struct {
	kube   *genericclioptions.ConfigFlags
	ledger string
	format format
}

// Command returns the plugin, with all its verbs.
func Command() *cobra.Command {
	o := &options{kube: genericclioptions.NewConfigFlags(true), format: formatTable}
	root := &cobra.Command{
		Use:   "kubectl-fusionsim",
		Short: "Operate and test a fusionsim test bed",
		Example: `  # See how the ledger is, here or in a browser
  kubectl fusionsim status
  kubectl fusionsim ui

  # Kill a terminal's active pod under load, and check that nothing is lost
  kubectl fusionsim drill --fault crash

  # Play a rehearsal that passes or fails
  kubectl fusionsim run scenario.yaml

  # Make a standby the active
  kubectl fusionsim promote fusion1`,
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl fusionsim"},
		Version:           version.Get(),
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}, // kubectl's own completion calls the plugin's
		SilenceUsage:      true,
		SilenceErrors:     true,
	}
	flags := root.PersistentFlags()
	o.kube.AddFlags(flags)
	flags.StringVar(&o.ledger, "ledger", "", "The Ledger, if the namespace has more than one")
	flags.VarP(&o.format, "output", "o", "table or json")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("ledger", o.complete(ledgerNames)))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", o.complete(namespaceNames)))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", o.completeContexts))
	choices(root, "output", string(formatTable), string(formatJSON))
	root.AddCommand(
		backupCommand(o),
		commandCommand(o),
		drillCommand(o),
		exportCommand(o),
		loadCommand(o),
		promoteCommand(o),
		readingsCommand(o),
		receiptCommand(o),
		resetCommand(o),
		restoreCommand(o),
		runCommand(o),
		simulateCommand(o),
		statusCommand(o),
		tokenCommand(o),
		uiCommand(o),
		verifyCommand(o),
	)
	return root
}

// run turns a verb into a cobra.Command's RunE.
func (o *options) run(verb func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := newSession(o, o.output(cmd))
		if err != nil {
			return err
		}
		defer s.bed.Close()
		return interrupted(cmd, verb(cmd.Context(), s, args))
	}
}

func (o *options) output(cmd *cobra.Command) output {
	return output{format: o.format, results: cmd.OutOrStdout(), notes: cmd.ErrOrStderr()}
}

// interrupted replaces an error that only an interrupt has caused.
func interrupted(cmd *cobra.Command, err error) error {
	if err != nil && cmd.Context().Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

// arg returns an optional argument, or "".
func arg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
