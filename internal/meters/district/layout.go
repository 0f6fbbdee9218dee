// Package district is the model of one transformer and its customers: what they use and make, the voltages and losses that
// follow, and what their meters send. A step depends only on the district's settings, incidents and relays, so a terminal and
// `simulate district` get the same readings. docs/concepts/districts.md describes the model.
package district

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// AllPhases is the phase of a shop, and of the transformer.
const AllPhases = -1

// Phases are the names of the phases.
const Phases = "ABC"

const (
	customersPerLine = 60
	// lineLoss sizes each line, as a planner would. It is the share of its expected load that the line would lose if that load were steady.
	lineLoss = 0.0115
	// serviceDrop sizes a customer's own cable. It is the share of the voltage that the cable takes at the customer's peak.
	serviceDrop = 0.027
	// leastPlannedLoad is in watts. It keeps the line to a few houses from being so thin that one kettle takes the voltage out of bounds.
	leastPlannedLoad = 18_000
)

// Customer is a household or a shop, and where it is connected.
type Customer struct {
	Shop bool
	// Phase counts from 0, or is AllPhases.
	Phase int
	// Line counts the feeder's lines from 0. Distance is from the transformer, in metres.
	Line     int
	Distance float64
	// Panels is their peak power in watts, and zero without any.
	Panels  float64
	Charger bool

	seed        uint64
	size        float64 // the mean load, in watts
	habit       float64 // by how many seconds its day is later than most
	opens, ends float64 // a shop's, in seconds after midnight
	reactive    float64 // var per watt
	serviceOhms float64 // of its own cable, from the line to the meter
}

// Kind is household or shop.
func (c *Customer) Kind() string {
	if c.Shop {
		return "shop"
	}
	return "household"
}

// PhaseName is A, B or C, or ABC for a shop.
func (c *Customer) PhaseName() string {
	if c.Phase == AllPhases {
		return Phases
	}
	return Phases[c.Phase : c.Phase+1]
}

// line is one cable from the transformer. All three phases have the same resistance.
type line struct {
	customers    []int // by distance
	ohmsPerMetre float64
}

// Model is one district. It keeps what it has worked out for the current day, so only one goroutine may use it at a time.
type Model struct {
	Grid      registry.Grid
	Customers []Customer // by number

	seed  uint64
	lines []line
	days  []day // by number
	flows flows
}

// New lays a district out. The grid must be valid.
func New(grid registry.Grid) *Model {
	n := grid.Customers()
	m := &Model{Grid: grid, Customers: make([]Customer, n), seed: mix(uint64(grid.Seed), 0), days: make([]day, n)}
	m.lines, m.flows.meters = make([]line, (n+customersPerLine-1)/customersPerLine), make([]flow, n+1)
	random := rand.New(rand.NewPCG(m.seed, 0))
	for number := range m.Customers {
		m.Customers[number] = newCustomer(mix(m.seed, uint64(number)+1), number >= grid.Households, random)
	}

	// Households, panels and chargers are each dealt out over the lines and phases in turn. A meter's number tells nothing of its place.
	for turn, number := range random.Perm(grid.Households) {
		c := &m.Customers[number]
		c.Line, c.Phase, c.Charger = turn/3%len(m.lines), turn%3, grid.Households-turn <= grid.Chargers
		if turn < grid.Solar {
			c.Panels = 2000 + 1500*random.Float64()
		}
	}
	for number := grid.Households; number < n; number++ {
		m.Customers[number].Line = number % len(m.lines)
	}
	for _, number := range random.Perm(n) {
		l := &m.lines[m.Customers[number].Line]
		l.customers = append(l.customers, number)
	}
	for i := range m.lines {
		m.size(&m.lines[i], random)
	}
	return m
}

func newCustomer(seed uint64, shop bool, random *rand.Rand) Customer {
	c := Customer{Shop: shop, Phase: AllPhases, seed: seed, reactive: 0.2 + 0.2*random.Float64()}
	if shop {
		c.size, c.reactive = 1200+1600*random.Float64(), c.reactive+0.15
		c.opens, c.ends = float64(16+random.IntN(5))*hour/2, float64(36+random.IntN(7))*hour/2
	} else {
		c.size, c.habit = 220+360*random.Float64(), (random.Float64()-random.Float64())*1.5*hour
	}
	return c
}

// size spaces a line's customers, and chooses its cable.
func (m *Model) size(l *line, random *rand.Rand) {
	var distance, load float64
	for _, number := range l.customers {
		distance += 3 + 8*random.Float64()
		c := &m.Customers[number]
		c.Distance, load = math.Round(20+distance), load+c.expected()
		c.serviceOhms = serviceDrop * m.Grid.Voltage * m.Grid.Voltage / c.peak()
	}
	// The loss of a steady load is the sum, over the stretches between customers, of length × resistance × current².
	var sum, before float64
	beyond := load
	for _, number := range l.customers {
		c := &m.Customers[number]
		sum += (c.Distance - before) * (beyond / load) * (beyond / load)
		before, beyond = c.Distance, beyond-c.expected()
	}
	l.ohmsPerMetre = lineLoss * 3 * m.Grid.Voltage * m.Grid.Voltage / (max(load, leastPlannedLoad) * sum)
}

// expected is the load that a planner allows for a customer, in watts.
func (c *Customer) expected() float64 {
	if c.Charger {
		return c.size + chargerPower/10
	}
	return c.size
}

// peak is the most that a planner expects a customer to draw or feed on one phase, in watts.
func (c *Customer) peak() float64 {
	if c.Charger {
		return 3500 + chargerPower
	}
	return 2000 + 1.5*c.Panels
}

func (m *Model) hasThreePhases(place int) bool {
	return place == registry.TransformerPlace || m.Customers[place-1].Shop
}

const transformerSuffix = "-transformer"

// DeviceName names the meter at a place of a district.
func DeviceName(district string, place int) string {
	if place == registry.TransformerPlace {
		return district + transformerSuffix
	}
	return district + "-" + strconv.Itoa(place-1)
}

// ParseDeviceName is the inverse of DeviceName. The district is empty for a name of any other form.
func ParseDeviceName(device string) (district string, place int) {
	at := strings.LastIndexByte(device, '-')
	if number, err := strconv.Atoi(device[at+1:]); err == nil {
		place = number + 1
	}
	if at < 0 || DeviceName(device[:at], place) != device {
		return "", 0
	}
	return device[:at], place
}
