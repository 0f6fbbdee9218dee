package registry

import "time"

// TransformerPlace is the place of a district's transformer. Customer n has place n+1.
const TransformerPlace = 0

// Member says that a device is one of a district's meters.
type Member struct {
	District string `cbor:"1,keyasint" json:"district"`
	// Run tells a district from an earlier one of the same name.
	Run   string `cbor:"2,keyasint" json:"run"`
	Place int    `cbor:"3,keyasint,omitempty" json:"place,omitempty"`
	// Plan is the district's settings, and only its transformer has it.
	Plan *Plan `cbor:"4,keyasint,omitempty" json:"plan,omitempty"`
}

// Plan is a district's settings.
type Plan struct {
	Grid  Grid  `cbor:"1,keyasint" json:"grid"`
	Clock Clock `cbor:"2,keyasint" json:"clock"`
	// Incidents are those that its spec lists now.
	Incidents []Incident `cbor:"3,keyasint,omitempty" json:"incidents,omitempty"`
}

// Grid is the part of a plan that can't change. With the incidents and the relays, it decides every reading.
type Grid struct {
	Seed       int64   `cbor:"1,keyasint" json:"seed"`
	KVA        float64 `cbor:"2,keyasint" json:"kva"`
	Voltage    float64 `cbor:"3,keyasint" json:"voltage"`
	Households int     `cbor:"4,keyasint" json:"households"`
	Shops      int     `cbor:"5,keyasint" json:"shops"`
	Solar      int     `cbor:"6,keyasint" json:"solar"`
	Chargers   int     `cbor:"7,keyasint" json:"chargers"`
	// Interval is the length of a step, in whole seconds. Step 1 begins at Start.
	Interval time.Duration `cbor:"8,keyasint" json:"interval"`
	// Start is in seconds since 1970, and Offset is the local time's, in seconds east of UTC.
	Start  int64 `cbor:"9,keyasint" json:"start"`
	Offset int   `cbor:"10,keyasint" json:"offset"`
}

// Customers counts the meters other than the transformer's.
func (g Grid) Customers() int { return g.Households + g.Shops }

// TimeAt returns the local time at which a step ends.
func (g Grid) TimeAt(step uint64) time.Time {
	return time.Unix(g.Start+int64(step)*int64(g.Interval/time.Second), 0).In(time.FixedZone("", g.Offset))
}

// StepsIn counts the steps that a length of time touches.
func (g Grid) StepsIn(d time.Duration) uint64 { return uint64((d + g.Interval - 1) / g.Interval) }

// Clock says how a district's time passes.
type Clock struct {
	Speed  float64 `cbor:"1,keyasint" json:"speed"`
	Paused bool    `cbor:"2,keyasint,omitempty" json:"paused,omitempty"`
	// End is the last step.
	End uint64 `cbor:"3,keyasint" json:"end"`
}

// IncidentKind says what goes wrong. Its values are stored.
type IncidentKind string

// The kinds of incident.
const (
	Outage     IncidentKind = "outage"
	Theft      IncidentKind = "theft"
	Silence    IncidentKind = "silence"
	Stuck      IncidentKind = "stuck"
	ClockDrift IncidentKind = "clockDrift"
)

// Incident is something that goes wrong in a district. Its times are simulated ones.
type Incident struct {
	Kind IncidentKind `cbor:"1,keyasint" json:"kind"`
	// At counts from the district's start. With AtOnce, the incident begins as soon as the terminal has it.
	At     time.Duration `cbor:"2,keyasint,omitempty" json:"at,omitempty"`
	AtOnce bool          `cbor:"3,keyasint,omitempty" json:"atOnce,omitempty"`
	// For is zero for an incident that doesn't end.
	For time.Duration `cbor:"4,keyasint,omitempty" json:"for,omitempty"`

	// Phase is an outage's: A, B or C, or empty for all three. Every other kind has a Meter, which is a customer's number.
	Phase  string        `cbor:"5,keyasint,omitempty" json:"phase,omitempty"`
	Meter  int           `cbor:"6,keyasint,omitempty" json:"meter,omitempty"`
	Share  float64       `cbor:"7,keyasint,omitempty" json:"share,omitempty"`
	PerDay time.Duration `cbor:"8,keyasint,omitempty" json:"perDay,omitempty"`
}

// Tally is a district's meter as of a step: its two registers, and what only the simulation knows. Energies are in joules.
type Tally struct {
	Step   uint64 `cbor:"1,keyasint,omitempty"`
	Import int64  `cbor:"2,keyasint,omitempty"`
	Export int64  `cbor:"3,keyasint,omitempty"`

	// Used is what the customer has consumed, and Generated what its panels have made.
	Used      int64 `cbor:"4,keyasint,omitempty"`
	Generated int64 `cbor:"5,keyasint,omitempty"`
	// Stolen has bypassed the meter. Missed has passed it while it was stuck, import less export.
	Stolen int64 `cbor:"6,keyasint,omitempty"`
	Missed int64 `cbor:"7,keyasint,omitempty"`
	// Lost is the transformer's alone: the losses in the lines.
	Lost int64 `cbor:"8,keyasint,omitempty"`
}

// Wire is a device's addresses in the protocols that poll meters.
type Wire struct {
	ModbusUnit int `cbor:"1,keyasint,omitempty" json:"modbusUnit,omitempty"`
	// Address is 12 digits, for DL/T 645.
	Address string `cbor:"2,keyasint,omitempty" json:"address,omitempty"`
}
