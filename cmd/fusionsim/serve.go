package main

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fusionsim/fusionsim/internal/server"
)

// gcPercent trades memory for time. A pod's live heap is small, and at Go's default a busy one collects many times a second.
const gcPercent = 200

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run one pod of a terminal or a cloud, as its environment says",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := server.ConfigFrom(os.Getenv)
			if err != nil {
				return fmt.Errorf("serve runs in the pods that the operator makes:\n%w", err)
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
			ctrl.SetLogger(logr.FromSlogHandler(log.Handler()))
			klog.SetSlogLogger(log)
			kube, err := ctrl.GetConfig()
			if err != nil {
				return err
			}
			return server.Run(cmd.Context(), config, kube, log)
		},
	}
}
