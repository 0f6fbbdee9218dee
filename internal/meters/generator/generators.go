package generator

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// generated gives each metric randomness of its own, so that adding one changes no other.
func generated(generators map[string]registry.Generator, interval time.Duration) series {
	return func(seed, n uint64) any {
		metrics := make(map[string]*float64, len(generators))
		for name, g := range generators {
			value := generate(g, seed^hash([]byte(name)), n, interval)
			if g.Constant == nil || g.Noise != 0 { // 0.03, not 0.030000000000000002
				value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 14, 64), 64) // it reads all that it writes
			}
			if metrics[name] = &value; math.IsInf(value, 0) || math.IsNaN(value) {
				metrics[name] = nil // JSON has no such numbers
			}
		}
		return metrics
	}
}

func generate(g registry.Generator, seed, n uint64, interval time.Duration) float64 {
	var value float64
	switch {
	case g.Sine != nil:
		value = g.Sine.Mean + g.Sine.Amplitude*math.Sin(2*math.Pi*float64(n)*interval.Seconds()/g.Sine.Period.Seconds()+g.Sine.Phase*math.Pi/180)
	case g.Walk != nil:
		value = reflected(g.Walk.Start+g.Walk.Step*walk(seed, n), g.Walk.Min, g.Walk.Max)
	case g.Counter != nil:
		value = g.Counter.Start + g.Counter.Step*float64(n)
	case g.Constant != nil:
		value = *g.Constant
	}
	if g.Noise != 0 {
		value += g.Noise * normal(^seed, n)
	}
	if g.Min != nil {
		value = max(value, *g.Min)
	}
	if g.Max != nil {
		value = min(value, *g.Max)
	}
	return value
}

func normal(seed, stream uint64) float64 { return rand.New(rand.NewPCG(seed, stream)).NormFloat64() }

// walk returns where a walk with standard normal steps is after n of them,
// without taking them: it draws the far end, and then midpoints on the way to
// n (Lévy's construction). So a new active needs no history to carry a walk on.
func walk(seed, n uint64) float64 {
	const length = 1 << 36 // twenty years, at the shortest interval
	n %= length
	from, to := uint64(0), uint64(length)
	atFrom, atTo := 0.0, math.Sqrt(length)*normal(seed, length)
	for from != n {
		middle := (from + to) / 2
		atMiddle := (atFrom+atTo)/2 + math.Sqrt(float64(to-from))/2*normal(seed, middle)
		if n < middle {
			to, atTo = middle, atMiddle
		} else {
			from, atFrom = middle, atMiddle
		}
	}
	return atFrom
}

// reflected folds x back into its bounds, either of which may be absent.
func reflected(x float64, low, high *float64) float64 {
	switch {
	case low != nil && high != nil && *low < *high:
		return *low + math.Abs(math.Remainder(x-*low, 2*(*high-*low)))
	case low != nil && high != nil:
		return *low
	case low != nil:
		return *low + math.Abs(x-*low)
	case high != nil:
		return *high - math.Abs(x-*high)
	}
	return x
}
