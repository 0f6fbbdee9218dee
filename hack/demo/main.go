// Command demo is behind `make demo` and `make demo-down`. It keeps a sandbox
// running in the background, and installs a test bed into it as a user would.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/fusionsim/fusionsim/hack/checkout"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	dir := flag.String("dir", ".sandbox", "where the demo keeps its data")
	flag.Parse()
	root, err := checkout.Root()
	if err != nil {
		return err
	}
	d := demo{root: root, shownDir: *dir}
	if d.dir, err = filepath.Abs(*dir); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	switch flag.Arg(0) {
	case "up":
		return d.up(ctx)
	case "down":
		return d.down(ctx)
	case "serve": // what up leaves running
		return d.serve(ctx)
	default:
		return errors.New("usage: demo [-dir DIR] up|down")
	}
}

type demo struct {
	root     string // the repository
	dir      string
	shownDir string // dir as the user gave it
}

func (d demo) file(name string) string { return filepath.Join(d.dir, name) }
