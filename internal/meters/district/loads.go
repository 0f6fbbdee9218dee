package district

import "math"

// A household's mean load is a base that follows the shape, a fridge, and appliances that start at times that follow it too.
const (
	baseShare      = 0.5
	fridgeShare    = 0.08
	applianceShare = 1 - baseShare - fridgeShare
	fridgeOn       = 0.35 // of the time

	chargerPower = 3300
)

// appliance is a kind of load that switches. Its share is of the energy of all kinds.
type appliance struct{ watts, seconds, share float64 }

var appliances = []appliance{
	{watts: 1800, seconds: 4 * minute, share: 0.15},  // a kettle
	{watts: 1500, seconds: 25 * minute, share: 0.30}, // a cooker
	{watts: 1100, seconds: 45 * minute, share: 0.25}, // a washer, or a water heater
	{watts: 200, seconds: 80 * minute, share: 0.30},  // lights and screens
}

// spell is a time for which a load is on.
type spell struct{ from, to, watts float64 }

// day is a customer's spells that begin on one day or on the day before, and its base load on those days.
type day struct {
	known  bool
	number int64
	spells []spell
	base   [2]float64 // yesterday's first
}

func (c *Customer) plan(into *day, yesterday, today *date) {
	into.known, into.number, into.spells = true, today.number, into.spells[:0]
	// An interval of an hour at most may begin before midnight.
	earliest := float64(today.number)*dayLength - hour
	for i, d := range []*date{yesterday, today} {
		random := draws{seed: mix(mix(c.seed, ofDay), uint64(d.number))}
		into.base[i] = random.between(0.8, 1.2)
		add := func(from, seconds, watts float64) {
			if from += float64(d.number) * dayLength; from+seconds > earliest {
				into.spells = append(into.spells, spell{from, from + seconds, watts})
			}
		}
		if c.Shop {
			c.planShop(d, &random, add)
		} else {
			c.planHousehold(d, &random, add)
		}
	}
}

func (c *Customer) planHousehold(d *date, random *draws, add func(from, seconds, watts float64)) {
	energy := c.size * applianceShare * d.sum * hour * random.between(0.5, 1.5)
	for _, a := range appliances {
		for range int(energy*a.share/(a.watts*a.seconds) + random.next()) {
			seconds := a.seconds * random.between(0.5, 1.5)
			add(math.Mod(d.busyTime(random.next())+c.habit-seconds/2+dayLength, dayLength), seconds, a.watts)
		}
	}
	if c.Charger && random.next() < 0.7 {
		add(random.between(17.5*hour, 22*hour), random.between(1.5*hour, 4.5*hour), chargerPower)
	}
}

func (c *Customer) planShop(d *date, random *draws, add func(from, seconds, watts float64)) {
	if d.sunday {
		return
	}
	add(c.opens, c.ends-c.opens, c.size*random.between(1.2, 1.6))
	for range 8 { // cooling and ovens
		seconds := random.between(10*minute, 40*minute)
		add(random.between(c.opens, c.ends-seconds), seconds, c.size)
	}
}

// interval is a step's time, and what all customers share in it.
type interval struct {
	step             uint64
	from, to         float64
	yesterday, today *date
	sunshine         float64
}

func (m *Model) moveTo(i *interval, step uint64) {
	seconds := m.Grid.Interval.Seconds()
	i.step, i.to = step, float64(m.Grid.Start+int64(m.Grid.Offset))+float64(step)*seconds
	i.from = i.to - seconds
	if number := int64(math.Floor((i.to - 1) / dayLength)); i.today == nil || i.today.number != number {
		i.yesterday, i.today = dateOf(number-1), dateOf(number)
	}
	i.sunshine = m.sunshine(i.today, (i.from+i.to)/2)
}

// demand is the mean power that a customer would use in an interval, in watts.
func (m *Model) demand(number int, i *interval) float64 {
	c, planned := &m.Customers[number], &m.days[number]
	if !planned.known || planned.number != i.today.number {
		c.plan(planned, i.yesterday, i.today)
	}
	var joules float64
	for _, s := range planned.spells {
		if s.from < i.to && i.from < s.to {
			joules += s.watts * (min(s.to, i.to) - max(s.from, i.from))
		}
	}
	middle := (i.from + i.to) / 2
	part := max(0, middle/dayLength-float64(i.today.number))
	base := c.size * ((1-part)*planned.base[0] + part*planned.base[1]) * (1 + 0.2*smooth(mix(c.seed, ofBase), middle, 20*minute))
	if c.Shop {
		return joules/(i.to-i.from) + 0.3*base
	}
	joules += c.size * fridgeShare / fridgeOn * (c.fridgeTime(i.to) - c.fridgeTime(i.from))
	return joules/(i.to-i.from) + baseShare*base*i.today.shapeAt(middle-c.habit)
}

// fridgeTime is for how long the fridge has run, from 1970 up to a time.
func (c *Customer) fridgeTime(t float64) float64 {
	period := (35 + 20*uniform(c.seed, ofFridge)) * minute
	cycles := math.Floor(t / period)
	return cycles*period*fridgeOn + min(t-cycles*period, period*fridgeOn)
}
