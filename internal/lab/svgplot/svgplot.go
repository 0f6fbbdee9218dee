// Package svgplot draws the line charts of the plugin's verbs, and of a Scenario's report.
package svgplot

import (
	"bytes"
	"fmt"
	"image/color"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is lines over one pair of axes, which both start at zero unless the chart has a Period.
type Chart struct {
	Title, X, Y string
	Lines       []Line
	// Marks, if set, are the only values of X. Each gets a tick, and a dot on every line.
	Marks []float64
	// MarkLabels, if set, are written at the Marks in place of their values.
	MarkLabels []string
	// Period, if set, makes X a time in seconds since 1970, and fits the Y axis to the values.
	Period *Period
	// Bands mark parts of X, and End is the least that X reaches to.
	Bands []Band
	End   float64
}

// Line is one series. The legend shows it if it has a name.
type Line struct {
	Name   string
	Dashed bool
	pieces []plotter.XYs
	broken bool
	spans  spans
}

// spans are error bars.
type spans struct {
	plotter.XYs
	plotter.YErrors
}

// Add extends the line.
func (l *Line) Add(x, y float64) {
	if l.broken || l.pieces == nil {
		l.pieces, l.broken = append(l.pieces, nil), false
	}
	last := &l.pieces[len(l.pieces)-1]
	*last = append(*last, plotter.XY{X: x, Y: y})
}

// AddWithin extends the line by a point that has an error bar.
func (l *Line) AddWithin(x, y, low, high float64) {
	l.Add(x, y)
	l.spans.XYs, l.spans.YErrors = append(l.spans.XYs, plotter.XY{X: x, Y: y}), append(l.spans.YErrors, struct{ Low, High float64 }{y - max(low, 0), high - y})
}

// Break leaves a gap before the next point.
func (l *Line) Break() { l.broken = true }

// palette is from Okabe and Ito, and stays distinct to colour-blind readers.
var palette = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {213, 94, 0, 255}, {86, 180, 233, 255}}

// CheckName fails unless Save can write a file of this name, so that a long run isn't made in vain.
func CheckName(name string) error {
	if !slices.Contains([]string{".svg", ".png", ".pdf"}, strings.ToLower(filepath.Ext(name))) {
		return fmt.Errorf("%s must end in .svg, .png or .pdf", name)
	}
	return nil
}

// Save writes the chart in the format that the name's extension says.
func (c Chart) Save(name string) error {
	p, err := c.plot()
	if err != nil {
		return err
	}
	return p.Save(18*vg.Centimeter, 10*vg.Centimeter, name)
}

// WideSVG returns the chart in a shape that suits several, one above another. Its legend is beside it.
func (c Chart) WideSVG() ([]byte, error) {
	p, err := c.plot()
	if err != nil {
		return nil, err
	}
	const width, height, legendWidth = 30 * vg.Centimeter, 7 * vg.Centimeter, 4.6 * vg.Centimeter
	legend, picture := p.Legend, vgsvg.New(width, height)
	p.Legend, p.Y.Max, p.Y.Tick.Marker = plot.NewLegend(), max(p.Y.Max, 1), plot.TickerFunc(valueTicks)
	legend.TextStyle.Font.Size, legend.Padding, legend.ThumbnailWidth = 10, 4, 12
	picture.SetColor(color.White)
	picture.Fill(draw.New(picture).Path())
	p.Draw(draw.Crop(draw.New(picture), 0, -legendWidth, 0, 0))
	legend.Draw(draw.Crop(draw.New(picture), width-legendWidth, 0, 0, -3*labelRoom))
	var svg bytes.Buffer
	_, err = picture.WriteTo(&svg)
	return svg.Bytes(), err
}

func (c Chart) plot() (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.X, c.Y
	p.Title.Padding, p.Legend.Top, p.Legend.Left, p.Legend.XOffs = 8, true, true, 8
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 225}
	p.Add(grid, bands(c.Bands))
	for i, series := range c.Lines {
		if err := series.addTo(p, palette[i%len(palette)], c.Marks != nil); err != nil {
			return nil, err
		}
	}
	if c.Marks != nil {
		var ticks plot.ConstantTicks
		for i, x := range c.Marks {
			if ticks = append(ticks, plot.Tick{Value: x, Label: fmt.Sprint(x)}); c.MarkLabels != nil {
				ticks[i].Label = c.MarkLabels[i]
			}
		}
		p.X.Tick.Marker = ticks
	}
	if c.Period == nil {
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, max(p.X.Max, c.End), 0, 1.25*p.Y.Max // the room is the legend's
	} else if err := c.Period.setAxes(p); err != nil {
		return nil, err
	}
	return p, nil
}

// addTo draws a point that has no neighbours as a dot, which a line alone wouldn't show.
func (l Line) addTo(p *plot.Plot, ink color.Color, dotted bool) error {
	for i, piece := range l.pieces {
		line, dots, err := plotter.NewLinePoints(piece)
		if err != nil {
			return err
		}
		line.Color, line.Width = ink, 1.5
		dots.Color, dots.Shape = ink, draw.CircleGlyph{}
		if l.Dashed {
			line.Color, line.Width, line.Dashes = color.Gray{Y: 90}, 1, []vg.Length{4, 3}
		} else if dotted || len(piece) == 1 {
			p.Add(dots)
		}
		p.Add(line)
		if i == 0 && l.Name != "" {
			p.Legend.Add(l.Name, line)
		}
	}
	if l.spans.Len() == 0 {
		return nil
	}
	bars, err := plotter.NewYErrorBars(l.spans)
	if err == nil {
		bars.Color = ink
		p.Add(bars)
	}
	return err
}
