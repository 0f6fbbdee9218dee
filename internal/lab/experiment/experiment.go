// Package experiment runs dagsim over a grid of settings and many seeds, and sums up each setting's runs.
// Its results don't depend on how many cores it has.
package experiment

import (
	"context"
	"fmt"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fusionsim/fusionsim/internal/contract/version"
	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
)

// The limits of a Plan.
const (
	MaxRuns = 100_000 // of all settings together
	MaxWork = 200 * dagsim.MaxWork
)

// Plan is some settings, each of which is run with the seeds from its own on.
type Plan struct {
	Settings []dagsim.Config
	// Swept names the flags in which they differ.
	Swept []string
	Runs  int
}

// Check says what is out of range.
func (p Plan) Check() error {
	if p.Runs < 1 || p.Runs > MaxRuns/len(p.Settings) {
		return fmt.Errorf("runs must be at least 1, and %d at most over all the settings, of which there are %d", MaxRuns, len(p.Settings))
	}
	var work int64
	for _, c := range p.Settings {
		if err := c.Check(); err != nil {
			return err
		}
		work += int64(c.Work()) * int64(p.Runs)
	}
	if work > MaxWork {
		return fmt.Errorf("the runs would insert %d transactions into their graphs, and the limit is %d: ask for fewer runs, settings or transactions", work, int64(MaxWork))
	}
	return nil
}

// Report is a Plan's outcome.
type Report struct {
	Version string   `json:"version"`
	Seeds   []uint64 `json:"seeds"`
	// Swept names the parameters in which the settings differ.
	Swept    []string  `json:"swept"`
	Settings []Setting `json:"settings"`
}

// Setting is the runs of one combination of parameters.
type Setting struct {
	Parameters map[string]any `json:"parameters"`
	// ExpectedTips is meanTips in theory, or nil if no formula gives it.
	ExpectedTips *float64            `json:"expectedTips"`
	Figures      map[string]Estimate `json:"figures"`
	Runs         []dagsim.Result     `json:"runs"` // in the order of the seeds
}

// Estimate is a figure's mean over the runs that have it, with a 95% confidence interval by Student's t.
type Estimate struct {
	Mean *float64 `json:"mean"` // nil without a run
	Low  *float64 `json:"low"`  // nil with fewer than two
	High *float64 `json:"high"`
	Runs int      `json:"runs"`
}

// ParametersOf returns a Config's parameters by their names.
func ParametersOf(c dagsim.Config) map[string]any {
	byName := map[string]any{}
	for _, p := range c.Parameters() {
		byName[p.Name] = p.Value
	}
	return byName
}

// FigureNames lists every figure.
func FigureNames() (names []string) {
	for _, f := range new(dagsim.Result).Figures() {
		names = append(names, f.Name)
	}
	return names
}

// Run does so many runs at once, and tells progress, one call at a time, how many have ended.
func (p Plan) Run(ctx context.Context, atOnce int, progress func(ended, all int)) (*Report, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	r := p.emptyReport()
	runs, ctx := errgroup.WithContext(ctx)
	runs.SetLimit(atOnce)
	var mu sync.Mutex
	var ended int
	for i, c := range p.Settings {
		for j := 0; j < p.Runs && ctx.Err() == nil; j++ {
			seeded := c
			seeded.Seed = r.Seeds[j]
			runs.Go(func() (err error) {
				r.Settings[i].Runs[j], err = dagsim.Run(seeded, func(dagsim.Sample) error { return ctx.Err() })
				mu.Lock()
				defer mu.Unlock()
				ended++
				progress(ended, p.Runs*len(p.Settings))
				return err
			})
		}
	}
	if err := runs.Wait(); err != nil {
		return nil, err
	} else if ended < p.Runs*len(p.Settings) {
		return nil, context.Canceled
	}
	for i := range r.Settings {
		r.Settings[i].Figures = estimates(r.Settings[i].Runs)
	}
	return r, nil
}

func (p Plan) emptyReport() *Report {
	r := &Report{Version: version.Get(), Swept: []string{}}
	for run := range uint64(p.Runs) {
		r.Seeds = append(r.Seeds, p.Settings[0].Seed+run)
	}
	for _, flag := range p.Swept {
		for _, parameter := range p.Settings[0].Parameters() {
			if parameter.Flag == flag {
				r.Swept = append(r.Swept, parameter.Name)
			}
		}
	}
	for _, c := range p.Settings {
		s := Setting{Parameters: ParametersOf(c), Runs: make([]dagsim.Result, p.Runs)}
		if tips, known := c.ExpectedTips(); known {
			s.ExpectedTips = &tips
		}
		r.Settings = append(r.Settings, s)
	}
	return r
}

func estimates(runs []dagsim.Result) map[string]Estimate {
	values := map[string][]float64{}
	for i := range runs {
		for _, f := range runs[i].Figures() {
			if f.Value != nil {
				values[f.Name] = append(values[f.Name], *f.Value)
			}
		}
	}
	all := map[string]Estimate{}
	for _, name := range FigureNames() {
		all[name] = estimate(values[name])
	}
	return all
}

func estimate(values []float64) Estimate {
	e, n := Estimate{Runs: len(values)}, float64(len(values))
	if n == 0 {
		return e
	}
	var sum, squares float64
	for _, v := range values {
		sum += v
	}
	if e.Mean = new(sum / n); n > 1 {
		for _, v := range values {
			squares += float64((v - *e.Mean) * (v - *e.Mean)) // The conversion forbids a fused multiply-add, which only some processors have.
		}
		margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(squares/(n-1)/n)
		e.Low, e.High = new(*e.Mean-margin), new(*e.Mean+margin)
	}
	return e
}
