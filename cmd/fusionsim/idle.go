package main

import "github.com/spf13/cobra"

func idleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "idle",
		Short: "Wait for SIGTERM, in a pod that kubectl fusionsim runs commands in",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}
}
