package experiment

import (
	"context"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/lab/dagsim"
)

func small() Plan {
	c := dagsim.Config{Seed: 7, Rate: 200, Delay: 100 * time.Millisecond, Transactions: 2000, Thresholds: dag.Thresholds{Register: 30, Business: 5}}
	p := Plan{Swept: []string{"parents"}, Runs: 5}
	for _, c.Parents = range []int{2, 4} {
		p.Settings = append(p.Settings, c)
	}
	return p
}

func TestAReportIsTheSameOnAnyNumberOfCoresAndEachRunCanBeRepeatedAlone(t *testing.T) {
	texts := map[string]bool{}
	for _, cores := range []int{1, 2, 7} {
		var last int
		r, err := small().Run(t.Context(), cores, func(ended, _ int) { last = ended })
		if err != nil || last != 10 {
			t.Fatalf("after %d runs: %v", last, err)
		}
		text, _ := json.Marshal([]any{r, r.Tidy()})
		texts[string(text)] = true

		alone := small().Settings[1]
		alone.Seed = 9
		if want, _ := dagsim.Run(alone, func(dagsim.Sample) error { return nil }); r.Seeds[2] != 9 || r.Settings[1].Runs[2].Digest != want.Digest {
			t.Errorf("the seeds are %v, and the third's digest is %s", r.Seeds, r.Settings[1].Runs[2].Digest)
		}
		if !strings.Contains(string(text), `"dishonest.leftBehind":{"mean":null,"low":null,"high":null,"runs":0}`) || len(r.Tidy()) != 1+2*len(FigureNames()) {
			t.Errorf("the report is %.1000s", text)
		}
	}
	if len(texts) != 1 {
		t.Error("the reports differ")
	}
}

// With 4 degrees of freedom, tables give t = 2.776.
func TestTheIntervalIsStudents(t *testing.T) {
	if e := estimate([]float64{1, 2, 3, 4, 5}); *e.Mean != 3 || math.Abs(*e.High-3-2.776*math.Sqrt(0.5)) > 1e-3 || math.Abs(*e.Low+*e.High-6) > 1e-9 {
		t.Errorf("got %v, from %v to %v", *e.Mean, *e.Low, *e.High)
	}
	if e := estimate([]float64{4}); *e.Mean != 4 || e.Low != nil || e.High != nil {
		t.Errorf("one run gives %+v", e)
	}
}

func TestAPlanThatIsTooLargeOrInterruptedGivesNoReport(t *testing.T) {
	for runs, cause := range map[int]string{0: "at least 1", MaxRuns: "at most", 2000: "limit"} {
		p := small()
		if p.Runs, p.Settings[0].Transactions = runs, dagsim.MaxTransactions; p.Check() == nil || !strings.Contains(p.Check().Error(), cause) {
			t.Errorf("%d runs give %v", runs, p.Check())
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if r, err := small().Run(ctx, 1, func(int, int) { cancel() }); r != nil || err == nil {
		t.Errorf("got %v and %v", r, err)
	}
}
