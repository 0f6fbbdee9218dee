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
	release = flag.String("release", "", "the first release's program")
	rounds  = flag.Int("rounds", 3, "how many turns the release and the checkout each have")
	offered = flag.Float64("rate", 10_000, "the readings a second at which a profile is taken")
)

// route is a way for readings to come in.
type route struct {
	name, title string
	install     func(*run)
	newSource   func(*run) source
}

func plainly(r *run) { r.install() }

var routes = []route{
	{"fleet", "A fleet", plainly, newFleet},
	{"http", "Single posts", plainly, newPosters},
	{"batches", "Batches of 100", plainly, newBatchers},
	{"mqtt", "MQTT", (*run).installWithBroker, func(r *run) source { return newPublishers(r) }},
}

// BenchmarkThroughput finds each route's peak, in a fresh sandbox each time. The release and the checkout take turns, so that both meet the same noise.
func BenchmarkThroughput(b *testing.B) {
	if *release == "" || *rounds < 1 {
		b.Fatal("it needs -release, and a round at least")
	}
	card := &bench.Scorecard{Echo: true}
	peaks := map[string][]float64{}
	measure := func(name, binary string, by route) {
		b.Run(name, func(b *testing.B) {
			r := start(b, card, part{title: name, binary: binary})
			by.install(r)
			from := by.newSource(r)
			if earlier := peaks[name]; earlier == nil {
				peaks[name] = []float64{r.search(from).best}
			} else { // The first round has found where to look.
				peaks[name] = append(earlier, r.searchAt(from, 0.85*earlier[0], 1.2, 1).best)
			}
		})
	}
	for range *rounds {
		for i, by := range routes {
			if i < 2 { // The release has no batches, and under MQTT it has no gate.
				measure(by.name+"-release", *release, by)
			}
			measure(by.name, "", by)
		}
	}
	if b.Failed() {
		return
	}
	median := func(of []float64) float64 { return slices.Sorted(slices.Values(of))[len(of)/2] }
	compare := func(by route, base, baseTitle string, target float64) {
		ratios := slices.Clone(peaks[by.name])
		for round := range ratios {
			ratios[round] /= peaks[base][round]
		}
		card.Judge(by.title+" ÷ "+baseTitle, fmt.Sprint(target), median(ratios) >= target,
			"%.2f, of %.2f; %.0f/s and %.0f/s", median(ratios), ratios, median(peaks[by.name]), median(peaks[base]))
	}
	compare(routes[0], "fleet-release", "the release's", 2.3)
	compare(routes[1], "http-release", "the release's", 2)
	compare(routes[2], "fleet", "a fleet", 0.9)
	compare(routes[3], "fleet", "a fleet", 0.6)
	card.Print(b, fmt.Sprintf("Three terminals and a cloud of two pods each. The highest confirmed rate over %s; medians of %d rounds.", *step, *rounds))
}

// BenchmarkProfile says where a reading's processor time goes, and leaves each pod's profile in bin/profiles.
func BenchmarkProfile(b *testing.B) {
	wanted, err := regexp.Compile("^(" + *cases + ")")
	harness.Check(b, err)
	card := new(bench.Scorecard)
	for _, by := range routes {
		if !wanted.MatchString(by.name) {
			continue
		}
		b.Run(by.name, func(b *testing.B) {
			r := start(b, card, part{title: by.title})
			by.install(r)
			l := by.newSource(r).prepare(*offered)
			l.begin()
			time.Sleep(2 * warmUp)
			before, cpu := r.statuses(), bench.CPUByPart(r.Bed)
			time.Sleep(*step)
			after, spent := r.statuses(), bench.CPUByPart(r.Bed)
			bench.SaveProfiles(r.Bed, by.name, *step) // Apart, since a profile takes time too.
			l.end()
			l.account()

			_, rate := rates(before, after)
			r.note("confirmed", "%.0f/s, of %.0f/s offered", rate, *offered)
			for i, name := range bench.Parts {
				r.note(name, "%.1f µs a reading", 1e6*(spent[i]-cpu[i])/float64(after[0].Confirmed-before[0].Confirmed))
			}
		})
	}
	card.Print(b, "Three terminals and a cloud of two pods each.")
}
