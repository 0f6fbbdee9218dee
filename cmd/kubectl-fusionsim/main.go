// Command kubectl-fusionsim is the kubectl plugin: on the PATH, it is `kubectl fusionsim`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the kubeconfigs that kubectl takes
	"k8s.io/klog/v2"

	"github.com/fusionsim/fusionsim/internal/plugin"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer stop()
	klog.SetLogger(logr.Discard()) // client-go logs every stream that a fault breaks.
	return plugin.Command().ExecuteContext(ctx)
}
