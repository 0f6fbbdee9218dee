package experiment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
	"github.com/fusionsim/fusionsim/internal/lab/svgplot"
)

// Tidy returns a heading, and a row for each setting and figure. A number that there isn't is an empty cell.
func (r *Report) Tidy() [][]any {
	var heading []any
	parameters := new(dagsim.Config).Parameters()
	for _, p := range parameters {
		heading = append(heading, p.Name)
	}
	rows := [][]any{append(heading, "figure", "mean", "low", "high", "runs", "firstSeed", "lastSeed", "version")}
	for _, s := range r.Settings {
		var start []any
		for _, p := range parameters {
			start = append(start, s.Parameters[p.Name])
		}
		for _, name := range FigureNames() {
			e := s.Figures[name]
			rows = append(rows, append(slices.Clip(start), name, cell(e.Mean), cell(e.Low), cell(e.High), e.Runs, r.Seeds[0], r.Seeds[len(r.Seeds)-1], r.Version))
		}
	}
	return rows
}

func cell(number *float64) string {
	if number == nil {
		return ""
	}
	return strconv.FormatFloat(*number, 'f', -1, 64)
}

// Chart draws a figure against the first swept parameter, with a line for each combination of the others. Theory is dashed.
func (r *Report) Chart(figure string) svgplot.Chart {
	c := svgplot.Chart{Title: fmt.Sprintf("Means of %d runs, with 95%% confidence intervals", len(r.Seeds)), Y: figure, Marks: []float64{}}
	var labels []string
	var measured, expected []svgplot.Line
	for _, s := range r.Settings {
		var value any = ""
		var others []string
		for i, name := range r.Swept {
			if i == 0 {
				c.X, value = name, s.Parameters[name]
			} else {
				others = append(others, fmt.Sprint(name, " ", s.Parameters[name]))
			}
		}
		label := fmt.Sprint(value)
		if !slices.Contains(labels, label) {
			x, err := strconv.ParseFloat(label, 64)
			if err != nil { // a word takes the next place
				x = float64(len(labels) + 1)
				c.End = x + 1
			}
			labels, c.Marks = append(labels, label), append(c.Marks, x)
		}
		x, name := c.Marks[slices.Index(labels, label)], strings.Join(others, ", ")
		line := slices.IndexFunc(measured, func(l svgplot.Line) bool { return l.Name == name })
		if line < 0 {
			line, measured, expected = len(measured), append(measured, svgplot.Line{Name: name}), append(expected, svgplot.Line{Dashed: true})
		}
		switch e := s.Figures[figure]; {
		case e.Low != nil:
			measured[line].AddWithin(x, *e.Mean, *e.Low, *e.High)
		case e.Mean != nil:
			measured[line].Add(x, *e.Mean)
		default:
			measured[line].Break()
		}
		if figure == "meanTips" && s.ExpectedTips != nil {
			expected[line].Add(x, *s.ExpectedTips)
			expected[0].Name = "theory"
		}
	}
	c.Lines, c.MarkLabels = slices.Concat(measured, expected), labels
	return c
}
