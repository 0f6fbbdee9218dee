// Package checkout finds the repository that a test or a tool runs in, and the
// programs that `make tools` has put there.
package checkout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Root returns the top of the repository that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not inside a checkout of fusionsim")
		}
		dir = filepath.Dir(dir)
	}
}

// Tool returns the path of a pinned program.
func Tool(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".tools", "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is missing, run `make tools`: %w", name, err)
	}
	return path, nil
}

// Path returns the directories of the built and the pinned programs, in the form of PATH.
func Path(root string) string {
	return filepath.Join(root, "bin") + string(os.PathListSeparator) + filepath.Join(root, ".tools", "bin")
}
