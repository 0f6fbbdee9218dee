package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fusionsim/fusionsim/internal/core/receipt"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/internal/lab/logreader"
)

type verifyFlags struct {
	*options
	offline          bool
	keys             givenKeys
	checkpoint, save string

	earlier *audit.Checkpoint
}

func verifyCommand(o *options) *cobra.Command {
	f := verifyFlags{options: o, keys: givenKeys{}}
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check a ledger, an export of one, or a receipt",
		Long: `Check every hash chain, signature, parent and confirmation, and name the first bad entry.
The keys come from the Ledger's Secrets or from --key, not from the data that is being checked.
Only with --offline and no --key are they the file's own, and then you must compare them yourself.`,
		Example: `  # The ledger as MySQL has it now
  kubectl fusionsim verify

  # Prove that it still has all that it had last time, and note what it has now
  kubectl fusionsim verify --checkpoint grid.checkpoint --save-checkpoint grid.checkpoint

  # A receipt or an export, without a cluster, against keys that you trust
  kubectl fusionsim verify r.json --offline --key fusion1=BASE64 --key cloud=BASE64`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.prepare(args); err != nil {
				return err
			} else if len(args) == 0 {
				return o.run(f.verifyLive)(cmd, args)
			}
			return interrupted(cmd, readInput(args[0], cmd.InOrStdin(), func(in io.Reader) error { return f.verifyFile(cmd, in) }))
		},
	}
	cmd.Flags().BoolVar(&f.offline, "offline", false, "Use no cluster: take the keys from --key, or else from the file")
	cmd.Flags().Var(f.keys, "key", "An origin's public key, as ORIGIN=BASE64; give it once for each origin")
	cmd.Flags().StringVar(&f.checkpoint, "checkpoint", "", "Prove that the ledger extends the checkpoint in this file")
	cmd.Flags().StringVar(&f.save, "save-checkpoint", "", "Write the signed heads of a sound ledger to this file")
	return cmd
}

func (f *verifyFlags) prepare(args []string) error {
	switch {
	case f.offline && len(args) == 0:
		return errors.New("--offline needs the file of an export or a receipt")
	case len(f.keys) > 0 && !f.offline:
		return errors.New("--key needs --offline")
	case f.checkpoint == "-":
		return errors.New("--checkpoint needs a file")
	case f.checkpoint == "":
		return checkWritable(f.save)
	}
	return cmp.Or(checkWritable(f.save), readInput(f.checkpoint, nil, func(in io.Reader) (err error) {
		f.earlier, err = audit.ReadCheckpoint(in)
		return err
	}))
}

func (f *verifyFlags) verifyLive(ctx context.Context, s *session, _ []string) error {
	scope, items, keys, err := logreader.ReadToVerify(ctx, s.bed, s.readingProgress())
	if err != nil {
		return err
	}
	return f.verify(s.output, scope, items, keys)
}

func (f *verifyFlags) verifyFile(cmd *cobra.Command, in io.Reader) error {
	start, err := io.ReadAll(io.LimitReader(in, maxReceipt))
	if err != nil {
		return err
	}
	if r, err := parseReceipt(start); err == nil {
		return f.verifyReceipt(cmd, r)
	} else if !errors.Is(err, receipt.ErrNotAReceipt) {
		return err
	}
	scope, items, err := audit.ReadJSONL(io.MultiReader(bytes.NewReader(start), in))
	if err != nil {
		return err
	}
	keys, err := f.keysFor(cmd, scope)
	if err != nil {
		return err
	}
	out := f.output(cmd)
	meter, read := out.meter(), 0
	return f.verify(out, scope, func(yield func(audit.Item, error) bool) {
		for item, err := range items {
			read++
			if meter("%d entries", read); !yield(item, cmp.Or(err, cmd.Context().Err())) {
				return
			}
		}
	}, keys)
}

// keysFor returns the key of each of a file's origins.
func (f *verifyFlags) keysFor(cmd *cobra.Command, scope audit.Scope) (keys map[string]ed25519.PublicKey, _ error) {
	if !f.offline {
		if err := f.run(func(ctx context.Context, s *session, _ []string) (err error) {
			keys, err = s.originKeys(ctx, scope)
			return err
		})(cmd, nil); err != nil {
			return nil, fmt.Errorf("%w; with --offline, the keys come from --key or from the file", err)
		}
		return keys, nil
	}
	if keys = map[string]ed25519.PublicKey{}; len(f.keys) == 0 {
		f.output(cmd).progress("The keys are the file's own: it is genuine only if they are the origins' status.publicKey. Give those with --key.")
	}
	for _, origin := range slices.Sorted(maps.Keys(scope.Origins)) {
		if keys[origin] = f.keys[origin]; len(f.keys) == 0 {
			keys[origin] = scope.Origins[origin].PublicKey
		} else if keys[origin] == nil {
			return nil, fmt.Errorf("it needs the key of %.60q too: add a --key", origin)
		}
	}
	return keys, nil
}

func (s *session) originKeys(ctx context.Context, scope audit.Scope) (map[string]ed25519.PublicKey, error) {
	name := cmp.Or(s.bed.LedgerName, scope.Ledger)
	if name == "" { // A receipt doesn't name its ledger.
		ledger, err := s.bed.Ledger(ctx)
		if err != nil {
			return nil, err
		}
		name = ledger.Name
	}
	return logreader.Keys(ctx, s.bed, name, scope)
}

func (f *verifyFlags) verify(out output, scope audit.Scope, items audit.Stream, keys map[string]ed25519.PublicKey) error {
	report, err := audit.VerifySince(f.earlier, scope, items, keys)
	bad, found := errors.AsType[*audit.Finding](err)
	if err != nil && !found {
		return err
	}
	if !found && f.save != "" {
		err = replaceFile(f.save, 0o666, report.Checkpoint.Write)
	}
	return errors.Join(out.print(verification{Ledger: scope.Ledger, Sound: !found, FirstBad: bad, Report: report, Keys: keys, Extends: !found && f.earlier != nil, scope: scope}), err)
}

type verification struct {
	Ledger   string         `json:"ledger"`
	Sound    bool           `json:"sound"`
	FirstBad *audit.Finding `json:"firstBadEntry,omitempty"`
	audit.Report
	Keys    map[string]ed25519.PublicKey `json:"keys"`
	Extends bool                         `json:"extendsCheckpoint,omitempty"`
	scope   audit.Scope
}

func (v verification) table() [][]any {
	rows := [][]any{{"ORIGIN", "SOUND ENTRIES", "CUT AT", "END", "KEY"}}
	for _, origin := range slices.Sorted(maps.Keys(v.Keys)) {
		log := v.scope.Origins[origin]
		rows = append(rows, []any{origin, v.Entries[origin], log.Removed.Head.Position, log.End, base64.StdEncoding.EncodeToString(v.Keys[origin])})
	}
	if !v.Sound {
		return rows
	}
	rows = append(rows, nil, []any{fmt.Sprintf("Sound: %d transactions, and %d confirmations at weights of %d and %d.",
		v.Transactions, v.Confirmations, v.scope.RegisterThreshold, v.scope.BusinessThreshold)})
	if v.scope.MinTerminals > 1 {
		rows = append(rows, []any{fmt.Sprintf("Each confirmed reading has the approval of %d terminals.", v.scope.MinTerminals)})
	}
	if v.Extends {
		rows = append(rows, []any{"Every log extends the checkpoint."})
	}
	if v.Unweighed > 0 {
		rows = append(rows, []any{fmt.Sprintf("The weight behind %d of those can't be checked: retention has taken some of it.", v.Unweighed)})
	}
	return rows
}
