package launcher

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const clean = `apiVersion: v1
kind: ConfigMap
---
apiVersion: fusionsim.dev/v1alpha1
kind: Scenario
spec:
  phases:
    - expect: ["probes.mine.body.site == 'Zürich'"]
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := Read(strings.NewReader(clean))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil || len(want.Others) != 1 {
		t.Fatal(want, err)
	}
	for name, text := range map[string]string{
		"a byte-order mark": "\ufeff" + clean, "Windows' line ends": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16,
		"empty documents": "---\n# a note\n---\n" + clean + "---\n", "no last line end": strings.TrimSpace(clean),
	} {
		if got, err := Read(strings.NewReader(text)); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v %s", name, err, cmp.Diff(want, got))
		}
	}
}

func TestABadFileIsRefusedWithTheCause(t *testing.T) {
	for want, text := range map[string]string{
		"no Scenario":            "",
		"more than one Scenario": clean + "---\n" + clean,
		"already set":            clean + "spec: {}\n",
		"document 3: it is no":   clean + "---\nphases: []\n",
		"line 3":                 strings.Replace(clean, "---", "\tdata: {}", 1),
		"more than 4 MiB":        clean + strings.Repeat("#\n", 2<<20),
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
