package controllers

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fusionsim/fusionsim/internal/contract"
)

func TestTroubleshootingHasEveryReasonAndNoOther(t *testing.T) {
	// Pods name their reasons where they meet the cause, as the only strings in CamelCase there, but for these.
	others := []string{
		"Connection",                 // an HTTP header
		"NoLedger", "Reset", "Swept", // why an export fails
	}
	inCode := matches(t, `"([A-Z]+[a-z][A-Za-z]*)"`, "../internal/infra/mysql/*.go", "../internal/infra/cache/*.go", "../internal/edge/mqtt/*.go", "../internal/server/*.go",
		"../internal/edge/webhook/*.go", "../internal/pod/uplink/*.go", "../internal/infra/outage/*.go")
	maps.DeleteFunc(inCode, func(word string, _ bool) bool { return slices.Contains(others, word) })
	maps.Copy(inCode, matches(t, `Reason\w+ += "(\w+)"`, "../api/v1alpha1/*.go"))
	for _, cause := range contract.Causes {
		inCode[string(cause)] = true
	}

	onPage := matches(t, "(?m)^\\| `(\\w+)` \\|", "../docs/reference/troubleshooting.md")
	if diff := cmp.Diff(inCode, onPage); diff != "" {
		t.Errorf("docs/reference/troubleshooting.md needs a row for each reason (-code +page):\n%s", diff)
	}
}

// matches returns all that a pattern's one group matches in some files, tests aside.
func matches(t *testing.T, pattern string, globs ...string) map[string]bool {
	t.Helper()
	found, re := map[string]bool{}, regexp.MustCompile(pattern)
	for _, glob := range globs {
		files, err := filepath.Glob(glob)
		if err != nil || len(files) == 0 {
			t.Fatalf("no file is named %s: %v", glob, err)
		}
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range re.FindAllStringSubmatch(string(text), -1) {
				found[match[1]] = true
			}
		}
	}
	return found
}
