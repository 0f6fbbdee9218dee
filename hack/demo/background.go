package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fusionsim/fusionsim/hack/process"
	"github.com/fusionsim/fusionsim/hack/sandbox"
)

// The background process inherits a lock on lockFile, and its children inherit
// it in turn. So the lock is free exactly when nothing of the sandbox runs,
// even after a crash or a reboot, and pidFile is believed only while it is held.
const (
	lockFile  = "sandbox.lock"
	pidFile   = "sandbox.pid"
	logFile   = "sandbox.log"
	stateFile = "sandbox.json"

	pollPeriod = 50 * time.Millisecond
)

// state is what the background process publishes once its sandbox is ready.
type state struct {
	Kubeconfig string
	Values     json.RawMessage   // for the topology chart
	Env        map[string]string // the servers' addresses and passwords
}

// serve runs the sandbox until the process is told to stop.
func (d demo) serve(ctx context.Context) (err error) {
	s, err := sandbox.Start(ctx, sandbox.Config{Dir: d.dir, Binary: filepath.Join(d.root, "bin", "fusionsim")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	values, err := s.ChartValues(ctx, metav1.NamespaceDefault, s.MySQL.User)
	if err != nil {
		return err
	}
	published, err := json.Marshal(state{Kubeconfig: s.Kubeconfig, Values: values, Env: map[string]string{
		"FUSIONSIM_MYSQL": s.MySQL.Address, "MYSQL_PWD": s.MySQL.Password,
		"FUSIONSIM_REDIS": s.Redis.Address, "REDISCLI_AUTH": s.Redis.Password,
		"FUSIONSIM_MQTT": s.MQTT.Address, "FUSIONSIM_MQTT_PASSWORD": s.MQTT.Password,
	}})
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.file(stateFile), published, 0o600); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// running reports whether any process of the sandbox is alive.
func (d demo) running() (bool, error) {
	lock, err := os.Open(d.file(lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer lock.Close()
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	return false, err
}

// spawn starts the background process in an empty directory.
func (d demo) spawn() error {
	if err := d.removeData(); err != nil {
		return err
	}
	if err := os.Mkdir(d.dir, 0o700); err != nil {
		return err
	}
	lock, err := os.Create(d.file(lockFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	log, err := os.Create(d.file(logFile))
	if err != nil {
		return err
	}
	defer log.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-dir", d.dir, "serve")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return os.WriteFile(d.file(pidFile), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600)
}

// awaitState waits until the background process is ready, or has given up.
func (d demo) awaitState(ctx context.Context) (state, error) {
	var s state
	err := wait.PollUntilContextCancel(ctx, pollPeriod, true, func(context.Context) (bool, error) {
		running, err := d.running()
		if err == nil && !running {
			err = fmt.Errorf("the sandbox has stopped:\n%s", process.Tail(d.file(logFile), 30))
		}
		if err != nil {
			return false, err
		}
		text, err := os.ReadFile(d.file(stateFile))
		return err == nil && json.Unmarshal(text, &s) == nil, nil
	})
	return s, err
}

func (d demo) down(ctx context.Context) error {
	running, err := d.running()
	if err != nil {
		return err
	}
	if running {
		if err := d.kill(ctx); err != nil {
			return fmt.Errorf("stopping the sandbox: %w", err)
		}
	}
	if err := d.removeData(); err != nil {
		return err
	}
	fmt.Println("The demo is stopped, and its data is removed.")
	return nil
}

// kill needs no orderly shutdown: every child dies with its parent, and the data is about to go.
func (d demo) kill(ctx context.Context) error {
	text, err := os.ReadFile(d.file(pidFile))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, pollPeriod, time.Minute, true, func(context.Context) (bool, error) {
		running, err := d.running()
		return !running, err
	})
}

// removeData removes the directory, but only if it is empty or a demo made it.
func (d demo) removeData() error {
	if _, err := os.Stat(d.file(lockFile)); err == nil {
		return os.RemoveAll(d.dir)
	}
	if err := syscall.Rmdir(d.dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was not made by the demo: %w", d.dir, err)
	}
	return nil
}
