package bench

import (
	"context"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/lab/drill"
	"github.com/fusionsim/fusionsim/test/harness"
)

const (
	// margin is how long the client writes before a fault, and after it.
	margin = 500 * time.Millisecond
	// steadyUptime is the run after which a crash no longer adds to the node's
	// restart back-off: 5 s, and one more because start times are whole seconds.
	steadyUptime = 6 * time.Second
	// wantedRatio is how many times faster than the usual elector a crash must be mended.
	wantedRatio = 20
)

var cases = flag.String("cases", "", "a regular expression for the failover cases to run; by default, all")

// failover is one row of the table.
type failover struct {
	name, title string
	prepare     func(*terminal)
	inject      func(*terminal, contract.Status) contract.Status
	reason      string        // that the takeover must have
	uptime      time.Duration // that the active needs first
	phase       time.Duration // a period over which the moments of the faults are spread
	target      time.Duration // for p95
	planned     bool          // no request may fail
}

var failovers = []failover{
	{
		name: "promote", title: "Planned handover: `promote`", inject: (*terminal).switchOver,
		reason: contract.ReasonRequested, target: 50 * time.Millisecond, planned: true,
	},
	{
		name: "delete", title: "Planned handover: pod deleted", inject: (*terminal).deletePod,
		reason: contract.ReasonHandover, target: 50 * time.Millisecond, planned: true,
	},
	{
		name: "crash", title: "Crash", inject: (*terminal).crash,
		reason: contract.ReasonRefused, target: 66 * time.Millisecond, uptime: steadyUptime - margin,
	},
	{
		name: "freeze", title: "Freeze", inject: (*terminal).freeze,
		reason: contract.ReasonMissedRenewals, target: 3500 * time.Millisecond, phase: time.Second,
	},
	{
		name: "cold", title: "Crash, with a `Cold` standby", prepare: (*terminal).turnCold, inject: (*terminal).crash,
		reason: contract.ReasonRefused, uptime: steadyUptime - margin,
	},
}

// outcome is all the trials of one row.
type outcome struct {
	title  string
	gaps   Sample
	target time.Duration
	total  *drill.Result // nil without a client
}

// BenchmarkFailover measures the gap in acknowledged writes under each fault, beside client-go's elector.
func BenchmarkFailover(b *testing.B) {
	miss := watchTargets(b)
	wanted, err := regexp.Compile(*cases)
	harness.Check(b, err)
	cluster := startSandbox(b)
	var rows []outcome
	var usual, crash Sample
	if wanted.MatchString("elector") {
		fmt.Println("client-go's elector")
		usual = usualElector.measure(b, cluster)
		rows = []outcome{
			{title: "client-go's elector after a crash, usual (15 s, 10 s, 2 s)", gaps: usual},
			{title: "client-go's elector after a crash, tightest safe (2 s, 0.8 s, 0.1 s)", gaps: tightElector.measure(b, cluster)},
		}
	}
	t, electors := newTerminal(b, cluster), len(rows)
	for _, f := range failovers {
		if wanted.MatchString(f.name) {
			o := f.measure(b, t, miss)
			if rows = slices.Insert(rows, len(rows)-electors, o); f.name == "crash" {
				crash = o.gaps
			}
		}
	}

	printOutcomes(rows, usual)
	fmt.Printf("%d trials each, at %d writes a second through the terminal's Service, on %s. The ledger grew to %d transactions.\n\n",
		*trials, drill.DefaultRate, machine(), t.settle(0).Transactions)
	if usual != nil && crash != nil && ratio(usual, crash) < wantedRatio {
		miss("a crash is mended %.1f times faster than by the usual elector, and the target is %d", ratio(usual, crash), wantedRatio)
	}
}

func (f failover) measure(b *testing.B, t *terminal, miss missed) outcome {
	b.Helper()
	if f.prepare != nil {
		f.prepare(t)
	}
	o := outcome{title: f.title, target: f.target, total: new(drill.Result)}
	for trial := range *trials {
		active := t.settle(f.uptime)
		d := drill.Drill{
			API: t.api, Terminal: terminalName, Rate: drill.DefaultRate, Timeout: drill.DefaultTimeout,
			Before: margin + spread(trial, f.phase), After: margin,
		}
		r, err := d.Run(b.Context(), func(context.Context) error { active = f.inject(t, active); return nil })
		harness.Check(b, err)
		reason := active.Failovers[len(active.Failovers)-1].Reason
		fmt.Printf("%s %d: gap %s, %s, %d writes a second, %d retried %s\n", f.name, trial+1, Show(r.Gap), reason, r.AchievedRate, r.Retried, r.FirstRetry)
		if err := r.Verdict(); err != nil {
			b.Errorf("%s %d: %v", f.name, trial+1, err)
		}
		if reason != f.reason {
			miss("%s %d: the takeover's reason is %s, not %s", f.name, trial+1, reason, f.reason)
		}
		o.gaps = append(o.gaps, r.Gap)
		o.total.Acknowledged += r.Acknowledged
		o.total.Retried += r.Retried + r.Failed
		o.total.Lost += r.Lost
		o.total.Duplicated += r.Duplicated
	}
	if p95 := o.gaps.Percentile(95); f.target > 0 && p95 > f.target {
		miss("%s: p95 is %s, and the target is %s", f.name, Show(p95), Show(f.target))
	}
	if f.planned && o.total.Retried > 0 {
		miss("%s: %d requests failed, and the target is none", f.name, o.total.Retried)
	}
	return o
}

func ratio(slow, fast Sample) float64 {
	return slow.Percentile(95).Seconds() / fast.Percentile(95).Seconds()
}

func printOutcomes(outcomes []outcome, usual Sample) {
	const none = "–"
	rows := [][]string{{"Case", "Gap, p50", "Gap, p95", "Worst", "Target, p95", "Usual elector ÷ this, p95", "Writes", "Failed requests", "Lost", "Doubled"}}
	for _, o := range outcomes {
		target, faster, counts := none, none, []string{none, none, none, none}
		if o.target > 0 {
			target = Show(o.target)
		}
		if usual != nil {
			faster = fmt.Sprintf("%.1f", ratio(usual, o.gaps))
		}
		if r := o.total; r != nil {
			counts = []string{strconv.Itoa(r.Acknowledged), strconv.Itoa(r.Retried), strconv.Itoa(r.Lost), strconv.Itoa(r.Duplicated)}
		}
		gaps := []string{o.title, Show(o.gaps.Percentile(50)), Show(o.gaps.Percentile(95)), Show(o.gaps.Percentile(100)), target, faster}
		rows = append(rows, append(gaps, counts...))
	}
	printTable(rows)
}
