// Package overload measures how much a test bed can take, and what it does when it is offered more, in a
// sandbox. It prints the figures beside their targets. Run it with `make bench-throughput` and `make bench-overload`.
package overload

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/test/bench"
	"github.com/fusionsim/fusionsim/test/harness"
)

var (
	cases     = flag.String("cases", "", "a regular expression for the start of the names of the cases to run; by default, all")
	stage     = flag.Duration("stage", time.Minute, "how long an overload lasts; over MQTT, a third of it")
	step      = flag.Duration("step", 6*time.Second, "how long each rate is measured in the search for a peak")
	firstRate = flag.Float64("from", 2000, "the rate at which the search for a peak begins")
	scale     = flag.Float64("scale", 1, "multiplies the counts of large, away, stuck and churn; the targets are meant for 1")
)

func scaled(count int) int { return max(1, int(*scale*float64(count))) }

// part is what one sandbox measures.
type part struct {
	name, title string // the name starts with that of its case
	binary      string // by default, the checkout's
	measure     func(*run)
}

// Each part has a sandbox of its own, so that none inherits another's memory or data.
func BenchmarkOverload(b *testing.B) {
	wanted, err := regexp.Compile("^(" + *cases + ")") // so that large is not away-large too
	harness.Check(b, err)
	parts := []part{
		{name: "fleet", title: "Fleet", measure: pastItsPeak(newFleet)},
		{name: "http", title: "HTTP", measure: pastItsPeak(newPosters)},
		{name: "mqtt", title: "MQTT", measure: overMQTT},
		{name: "large", title: fmt.Sprintf("%d writes of 60 KiB at once", scaled(largeWrites)), measure: largeAtOnce},
		{name: "away-large", title: fmt.Sprintf("Cloud away, %d readings of 60 KiB", scaled(10_000)), measure: cloudAway(scaled(10_000), largeReading)},
		{name: "away-small", title: fmt.Sprintf("Cloud away, %d small readings", scaled(50_000)), measure: cloudAway(scaled(50_000), smallReading)},
		{name: "stuck", title: "Six terminals without rescue", measure: withoutRescue},
		{name: "churn", title: fmt.Sprintf("%d cycles of register and delete", scaled(cycles)), measure: churn},
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return !wanted.MatchString(p.name) })
	if len(parts) == 0 {
		b.Fatalf("no case matches %q", *cases)
	}
	card := &bench.Scorecard{Echo: true}
	for _, p := range parts {
		if !b.Run(p.name, func(b *testing.B) { p.measure(start(b, card, p)) }) {
			card.Judge(p.title+": the case ran to its end", "yes", false, "no: see the error above")
		}
	}
	card.Print(b, fmt.Sprintf("Three terminals and a cloud of two pods each, with no memory limit. An overload lasts %s, and a step of a search %s.", *stage, *step))
}

// pastItsPeak finds the peak of one source, and then offers multiples of it.
func pastItsPeak(newSource func(*run) source) func(*run) {
	return func(r *run) {
		r.install()
		from := newSource(r)
		peak := r.search(from).best
		r.note("peak", "%.0f/s", peak)
		light := newLightLoad(r)
		for _, multiple := range []float64{2, 4} {
			r.titled(fmt.Sprintf("%s at %.0f×", r.title, multiple)).overload(from, light, multiple, peak)
		}
	}
}
