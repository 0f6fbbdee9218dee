package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	probeTimeout = 5 * time.Second
	stopGrace    = 30 * time.Second
)

// Daemon is a server that can be stopped, killed, frozen and started again
// with the same arguments. Its methods are safe for concurrent use.
type Daemon struct {
	Path  string
	Args  []string
	Log   string                      // the file that its output is appended to
	Ready func(context.Context) error // nil once the server answers

	mu      sync.Mutex
	current *Process
}

// Start starts the server unless it is running, and waits until it answers.
// The context bounds that wait, not the life of the server.
func (d *Daemon) Start(ctx context.Context) error {
	p, err := d.launch()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := d.probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.Done():
			return fmt.Errorf("%s exited with status %d:\n%s", filepath.Base(d.Path), p.ExitCode(), Tail(d.Log, 20))
		case <-ctx.Done():
			p.Kill()
			return fmt.Errorf("%s did not become ready: %w\n%s", filepath.Base(d.Path), err, Tail(d.Log, 20))
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (d *Daemon) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return d.Ready(ctx)
}

func (d *Daemon) launch() (*Process, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current != nil && d.current.Running() {
		return d.current, nil
	}
	log, err := os.OpenFile(d.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(d.Path, d.Args...)
	cmd.Stdout, cmd.Stderr = log, log
	d.current, err = Start(cmd)
	return d.current, err
}

// Stop shuts the server down in good order.
func (d *Daemon) Stop() {
	d.Thaw()
	d.with(func(p *Process) { p.Stop(stopGrace) })
}

// Kill ends the server as a crash would.
func (d *Daemon) Kill() { d.with((*Process).Kill) }

// Restart kills the server and starts it again.
func (d *Daemon) Restart(ctx context.Context) error {
	d.Kill()
	return d.Start(ctx)
}

// Freeze suspends the server: its connections stay open, and nothing is answered.
func (d *Daemon) Freeze() { d.with((*Process).Freeze) }

// Thaw resumes a frozen server.
func (d *Daemon) Thaw() { d.with(func(p *Process) { p.Signal(syscall.SIGCONT) }) }

func (d *Daemon) with(act func(*Process)) {
	d.mu.Lock()
	p := d.current
	d.mu.Unlock()
	if p != nil {
		act(p)
	}
}

// Tail returns the last lines of a log, or why it can't be read.
func Tail(path string, lines int) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// PID is the ID of the running process, or 0.
func (d *Daemon) PID() (pid int) {
	d.with(func(p *Process) { pid = p.PID() })
	return pid
}
