package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// completionTimeout keeps a cluster that is away from hanging the shell.
const completionTimeout = 3 * time.Second

// complete offers the names that a lookup finds. Its failure only means that there are none to offer.
func (o *options) complete(lookup func(ctx context.Context, s *session, args []string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		o.kube.Timeout = new(completionTimeout.String()) // for discovery, which takes no context
		s, err := newSession(o, output{notes: io.Discard})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer s.bed.Close()
		names, _ := lookup(ctx, s, args)
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// choices offers a flag's few values.
func choices(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// completeContexts needs no cluster.
func (o *options) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := o.kube.ToRawKubeConfigLoader().RawConfig() // Without one, there are none to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

func namespaceNames(ctx context.Context, s *session, _ []string) (names []string, err error) {
	var namespaces corev1.NamespaceList
	err = s.bed.Kube.List(ctx, &namespaces)
	for _, namespace := range namespaces.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}

func ledgerNames(ctx context.Context, s *session, _ []string) (names []string, err error) {
	var ledgers v1alpha1.LedgerList
	err = s.bed.List(ctx, &ledgers)
	for _, ledger := range ledgers.Items {
		names = append(names, ledger.Name)
	}
	return names, err
}

// terminalNames completes a verb's first argument.
func terminalNames(ctx context.Context, s *session, args []string) (names []string, err error) {
	if len(args) > 0 {
		return nil, nil
	}
	var terminals v1alpha1.FusionTerminalList
	err = s.bed.List(ctx, &terminals)
	for _, terminal := range terminals.Items {
		if s.bed.LedgerName == "" || s.bed.LedgerName == terminal.Spec.LedgerName {
			names = append(names, terminal.Name)
		}
	}
	return names, err
}

// deviceNames offers the Devices. Only the pods know other devices, and a shell shouldn't wait for a port-forward.
func deviceNames(ctx context.Context, s *session, _ []string) (names []string, err error) {
	terminals, err := terminalNames(ctx, s, nil)
	if err != nil {
		return nil, err
	}
	var devices v1alpha1.DeviceList
	err = s.bed.List(ctx, &devices)
	for _, device := range devices.Items {
		if slices.Contains(terminals, device.Spec.TerminalName) {
			names = append(names, device.Name)
		}
	}
	return names, err
}

// oneDeviceName completes a verb's first argument.
func oneDeviceName(ctx context.Context, s *session, args []string) ([]string, error) {
	if len(args) > 0 {
		return nil, nil
	}
	return deviceNames(ctx, s, args)
}

// originThenPod completes the arguments of promote.
func originThenPod(ctx context.Context, s *session, args []string) ([]string, error) {
	switch len(args) {
	case 0:
		names, err := terminalNames(ctx, s, args)
		return append(names, contract.Cloud), err
	case 1:
		o, err := s.bed.Origin(ctx, args[0])
		if err != nil {
			return nil, err
		}
		return o.Pods, nil
	}
	return nil, nil
}
