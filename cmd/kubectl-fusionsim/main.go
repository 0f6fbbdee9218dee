// Command kubectl-fusionsim is the kubectl plugin: on the PATH, it is `kubectl fusionsim`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // the kubeconfigs that kubectl takes

	"github.com/fusionsim/fusionsim/internal/plugin"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return plugin.Command().ExecuteContext(ctx)
}
