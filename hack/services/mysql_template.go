package services

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/hack/process"
)

// emptyDataDir returns an initialised data directory to copy. Initialising takes
// far longer than copying, so it is done once for each version of the server.
func emptyDataDir(ctx context.Context, mysqld string) (string, error) {
	version, err := exec.CommandContext(ctx, mysqld, "--no-defaults", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("asking mysqld for its version: %w", err)
	}
	cache := filepath.Join(filepath.Dir(mysqld), "..", "cache")
	template := filepath.Join(cache, fmt.Sprintf("mysql-%.6x", sha256.Sum256(version)))
	if _, err := os.Stat(template); err == nil {
		return template, nil
	}

	if err := os.MkdirAll(cache, 0o750); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	data := filepath.Join(scratch, "data")
	cmd := exec.CommandContext(ctx, mysqld, "--no-defaults", "--initialize-insecure", "--user=root",
		"--datadir="+data, "--tmpdir="+scratch, "--innodb-redo-log-capacity=8M")
	if bytes.Contains(version, []byte("MariaDB")) {
		installer, err := checkout.Tool("mariadb-install-db")
		if err != nil {
			return "", err
		}
		cmd = exec.CommandContext(ctx, installer, "--no-defaults", "--skip-test-db", "--skip-name-resolve",
			"--datadir="+data, "--tmpdir="+scratch, "--innodb-log-file-size=8M")
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	p, err := process.Start(cmd)
	if err != nil {
		return "", err
	}
	if code := p.ExitCode(); code != 0 {
		return "", fmt.Errorf("initialising MySQL's data directory: status %d:\n%s", code, &output)
	}
	// Another test binary may have got there first, and its directory is as good.
	if err := os.Rename(data, template); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return template, nil
}
