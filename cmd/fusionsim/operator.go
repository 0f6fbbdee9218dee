package main

import (
	"log/slog"
	"net"
	"os"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fusionsim/fusionsim/controllers"
	"github.com/fusionsim/fusionsim/internal/contract"
)

func operatorCommand() *cobra.Command {
	var (
		cfg                    controllers.Config
		metricsPort, probePort int
		verbosity              int
	)
	cmd := &cobra.Command{
		Use:   "operator",
		Short: "Run the controllers of Ledgers, FusionTerminals, Devices, DeviceFleets, Districts, Uplinks and Scenarios",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-verbosity)}))
			ctrl.SetLogger(log)
			klog.SetLogger(log)

			host := os.Getenv(contract.EnvListenHost)
			cfg.MetricsAddress = net.JoinHostPort(host, strconv.Itoa(metricsPort))
			cfg.ProbeAddress = net.JoinHostPort(host, strconv.Itoa(probePort))
			cluster, err := ctrl.GetConfig()
			if err != nil {
				return err
			}
			mgr, err := controllers.NewManager(cmd.Context(), cluster, cfg)
			if err != nil {
				return err
			}
			return mgr.Start(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cfg.Image, "image", "fusionsim:dev", "the image of pods whose spec names none")
	flags.StringSliceVar(&cfg.Namespaces, "watch-namespaces", nil, "the namespaces to watch (default: all)")
	flags.StringVar(&cfg.LeaseNamespace, "leader-election-namespace", os.Getenv(contract.EnvNamespace), "where the operator's own Lease is; empty for no election")
	flags.StringVar(&cfg.LeaseName, "leader-election-id", "fusionsim-operator", "the name of the operator's own Lease")
	flags.IntVar(&metricsPort, "metrics-port", 8080, "the port of /metrics")
	flags.IntVar(&probePort, "probe-port", 8081, "the port of /healthz and /readyz")
	flags.IntVarP(&verbosity, "verbosity", "v", 0, "1 also logs each call to a pod that fails, and each device that is retired")
	return cmd
}
