package cli

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/internal/lab/readings"
)

func receiptCommand(o *options) *cobra.Command {
	var patience time.Duration
	cmd := &cobra.Command{
		Use:   "receipt TX_ID [FILE]",
		Short: "Write a small file that proves one reading",
		Long: `Write a receipt to FILE, or to the standard output. It proves that the device has signed the
reading, that its terminal has recorded it, and that the cloud has confirmed it. It shows no other reading.`,
		Example: `  kubectl fusionsim receipt 9f2c…e1 r.json
  kubectl fusionsim verify r.json --offline --key fusion1=BASE64 --key cloud=BASE64`,
		Args: cobra.RangeArgs(1, 2),
		RunE: o.run(func(ctx context.Context, s *session, args []string) error {
			name := arg(args, 1)
			if err := checkWritable(name); err != nil {
				return err
			}
			ledger, err := s.bed.Ledger(ctx)
			if err != nil {
				return err
			}
			api, err := s.bed.API(ctx, ledger.Name)
			if err != nil {
				return err
			}
			r, err := readings.Receipt(ctx, api, args[0], patience)
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				encoder := json.NewEncoder(w)
				encoder.SetIndent("", " ")
				return encoder.Encode(r)
			}
			if name == "" || name == "-" {
				return write(s.results)
			}
			return replaceFile(name, 0o666, write)
		}),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
	}
	cmd.Flags().DurationVar(&patience, "timeout", 10*time.Second, "How long to wait for the reading to be confirmed")
	return cmd
}
