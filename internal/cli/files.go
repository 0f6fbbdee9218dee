package cli

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/fusionsim/fusionsim/internal/lab/svgplot"
)

// figures are the files in which a verb saves its measurements.
type figures struct{ csv, plot string }

func (f *figures) addFlags(flags *pflag.FlagSet, of string) {
	flags.StringVar(&f.csv, "csv", "", "Write "+of+" to this CSV file")
	flags.StringVar(&f.plot, "plot", "", "Draw "+of+" in this .svg, .png or .pdf file")
}

// readInput reads a file, or the standard input for the name "-".
func readInput(name string, in io.Reader, read func(io.Reader) error) error {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	if err := read(in); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// checkWritable finds, before the work, what would keep its results from being saved in some files.
func checkWritable(names ...string) error {
	for _, name := range names {
		if _, err := os.Stat(filepath.Dir(name)); err != nil {
			return fmt.Errorf("can't write %s: %w", name, err)
		}
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return fmt.Errorf("can't write %s: it is a directory", name)
		}
	}
	return nil
}

func (f *figures) check() error {
	if err := checkWritable(f.csv, f.plot); err != nil || f.plot == "" {
		return err
	}
	return svgplot.CheckName(f.plot)
}

func (f *figures) save(rows [][]any, c svgplot.Chart) (err error) {
	if f.csv != "" {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		for _, row := range rows {
			_ = w.Write(cellsOf(row)) // A buffer takes everything.
		}
		w.Flush()
		err = os.WriteFile(f.csv, text.Bytes(), 0o666)
	}
	if f.plot != "" {
		err = errors.Join(err, c.Save(f.plot))
	}
	return err
}

// keepResultsOutOf prints a verb's results with its notes, if the file that it writes is where they would go.
func (o *output) keepResultsOutOf(name string) {
	if results, ok := o.results.(*os.File); ok {
		file, _ := os.Stat(name) // SameFile is false for what can't be found.
		if stdout, _ := results.Stat(); os.SameFile(file, stdout) {
			o.results = o.notes
		}
	}
}

// replaceFile leaves a file as it was unless all of it can be written. It follows a link. A pipe or a device is written in place.
func replaceFile(name string, mode os.FileMode, write func(io.Writer) error) error {
	draft := name
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			name = target
		}
		draft = name + ".partial"
		_ = os.Remove(draft) // One that was left behind would keep its mode.
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Close()); draft == name {
		return err
	} else if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, name)
}
