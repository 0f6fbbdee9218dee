package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileBehindALinkIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "monday"), filepath.Join(dir, "latest")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o400), os.Symlink("monday", link)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		failure error
		want    string
	}{{io.ErrUnexpectedEOF, "old -r--------"}, {nil, "new -rw-------"}} {
		err := replaceFile(link, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, c.failure)
		})
		data, _ := os.ReadFile(file)
		info, _ := os.Stat(file)
		if got := fmt.Sprint(string(data), " ", info.Mode()); got != c.want || !errors.Is(err, c.failure) {
			t.Errorf("got %q and %v, want %q and %v", got, err, c.want, c.failure)
		}
	}
}

func TestResultsDoNotEndUpInTheFile(t *testing.T) {
	stdout, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	for name, want := range map[string]io.Writer{stdout.Name(): io.Discard, "absent": stdout, os.DevNull: stdout} {
		o := output{results: stdout, notes: io.Discard}
		if o.keepResultsOutOf(name); o.results != want {
			t.Errorf("with the file %s, results go to %v", name, o.results)
		}
	}
}

func TestADistrictsFilesReplaceNeitherItsManifestNorEachOther(t *testing.T) {
	for _, names := range [][3]string{{"in.yaml", "r.csv", "./in.yaml"}, {"-", "x.csv", "x.csv"}, {"in.yaml", "-", "t.csv"}} {
		if checkApart(names[0], names[1:]...) == nil {
			t.Errorf("%q pass", names)
		}
	}
	if err := checkApart("-", os.DevNull, os.DevNull); err != nil {
		t.Error(err)
	}
}
