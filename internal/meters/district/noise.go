package district

import "math"

// mix hashes two numbers, with the finaliser of SplitMix64. The model draws by hashing, so that any step can be worked out alone.
func mix(seed, n uint64) uint64 {
	x := seed + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// uniform is from 0 to 1.
func uniform(seed, n uint64) float64 { return float64(mix(seed, n)>>11) / (1 << 53) }

// draws gives one seed's uniform numbers in turn.
type draws struct{ seed, n uint64 }

func (d *draws) next() float64 {
	d.n++
	return uniform(d.seed, d.n)
}

func (d *draws) between(low, high float64) float64 { return low + (high-low)*d.next() }

// smooth wanders from -1 to 1, and takes about a period to forget where it was.
func smooth(seed uint64, t, period float64) float64 {
	knot := math.Floor(t / period)
	part, n := t/period-knot, uint64(int64(knot))
	return 2*((1-part)*uniform(seed, n)+part*uniform(seed, n+1)) - 1
}

// What is drawn from a seed.
const (
	ofDay = iota + 1<<32
	ofBase
	ofFridge
	ofClouds
	ofWeather
	ofSupply
	ofFrequency
	ofPhase
)
