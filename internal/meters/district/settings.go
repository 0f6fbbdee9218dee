package district

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// The limits on a district.
const (
	MaxCustomers = 1000
	// MaxDuration ends a clock that has no other end, long before a register could overflow.
	MaxDuration = 876_000 * time.Hour
	// MaxIncidents bounds those that a district remembers, and MaxSwitchings those of one relay that it must.
	MaxIncidents  = 1000
	MaxSwitchings = 1000
	MaxDrift      = 12 * time.Hour
)

// Check returns an error unless a plan can be run. The schema of a District says the same, for those that an API server has seen.
func Check(p *registry.Plan) error {
	g := p.Grid
	switch year := g.TimeAt(0).Year(); {
	case g.Households < 0 || g.Shops < 0 || g.Customers() < 1 || g.Customers() > MaxCustomers:
		return fmt.Errorf("households and shops must be from 1 to %d together, and neither may be negative; by default there is a shop for every 16 households", MaxCustomers)
	case min(g.Solar, g.Chargers) < 0 || max(g.Solar, g.Chargers) > g.Households:
		return errors.New("solar and chargers must each be from 0 to households")
	case g.KVA < 1 || g.KVA > 100_000:
		return errors.New("transformerKVA must be from 1 to 100000")
	case g.Voltage < 100 || g.Voltage > 400:
		return errors.New("nominalVoltage must be from 100 to 400")
	case g.Interval < time.Second || g.Interval > time.Hour || g.Interval%time.Second != 0:
		return errors.New("interval must be whole seconds, from 1s to 1h")
	case year < 1971 || year > 2099:
		return errors.New("clock.start must be in the years 1971 to 2099")
	case p.Clock.Speed < 0.01 || p.Clock.Speed > 1e9:
		return errors.New("clock.speed must be from 0.01 to 1000000000")
	case p.Clock.End < 1 || p.Clock.End > g.StepsIn(MaxDuration):
		return errors.New("clock.duration must be from 1s to 876000h")
	}
	for i, incident := range p.Incidents {
		if err := CheckIncident(incident, g); err != nil {
			return fmt.Errorf("incidents[%d]: %w", i, err)
		}
	}
	return nil
}

// CheckIncident returns an error unless a grid can have an incident.
func CheckIncident(i registry.Incident, g registry.Grid) error {
	switch {
	case i.At < 0 || i.At > MaxDuration || i.For < 0 || i.For > MaxDuration:
		return errors.New("at and for must be from 0s to 876000h")
	case i.Kind == registry.Outage && !slices.Contains([]string{"", "A", "B", "C"}, i.Phase):
		return fmt.Errorf("phase %.20q is not A, B or C; leave it out for all three", i.Phase)
	case i.Meter < 0 || i.Meter >= g.Customers():
		return fmt.Errorf("the district has no meter %d: its customers are 0 to %d", i.Meter, g.Customers()-1)
	case i.Kind == registry.Theft && (i.Share <= 0 || i.Share > 1):
		return errors.New("a theft needs a share above 0, and of 1 at most")
	case i.Kind == registry.ClockDrift && (i.PerDay == 0 || i.PerDay.Abs() > MaxDrift):
		return errors.New("a clockDrift needs a perDay from -12h to 12h, and not zero")
	}
	return nil
}

// written is an incident as users write it: in a District, in a Scenario, and as the params of a command.
type written struct {
	At     *string `json:"at"`
	For    *string `json:"for"`
	Outage *struct {
		Phase string `json:"phase"`
	} `json:"outage"`
	Theft *struct {
		Meter *int    `json:"meter"`
		Share float64 `json:"share"`
	} `json:"theft"`
	Silence *struct {
		Meter *int `json:"meter"`
	} `json:"silence"`
	Stuck *struct {
		Meter *int `json:"meter"`
	} `json:"stuck"`
	ClockDrift *struct {
		Meter  *int    `json:"meter"`
		PerDay *string `json:"perDay"`
	} `json:"clockDrift"`
}

// ParseIncident reads an incident's JSON. CheckIncident then says whether it suits a district.
func ParseIncident(text []byte) (i registry.Incident, _ error) {
	var w written
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&w); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf(`%s can't be a %s; an incident looks like {"at": "10h", "for": "45m", "outage": {"phase": "A"}}`, cmp.Or(wrong.Field, "it"), wrong.Value)
		}
		return i, err
	}
	var kinds int
	meter, perDay := new(0), (*string)(nil)
	if w.Outage != nil {
		kinds, i.Kind, i.Phase = kinds+1, registry.Outage, w.Outage.Phase
	}
	if w.Theft != nil {
		kinds, i.Kind, meter, i.Share = kinds+1, registry.Theft, w.Theft.Meter, w.Theft.Share
	}
	if w.Silence != nil {
		kinds, i.Kind, meter = kinds+1, registry.Silence, w.Silence.Meter
	}
	if w.Stuck != nil {
		kinds, i.Kind, meter = kinds+1, registry.Stuck, w.Stuck.Meter
	}
	if w.ClockDrift != nil {
		kinds, i.Kind, meter, perDay = kinds+1, registry.ClockDrift, w.ClockDrift.Meter, w.ClockDrift.PerDay
	}
	switch err := cmp.Or(parseDuration("at", w.At, &i.At), parseDuration("for", w.For, &i.For), parseDuration("perDay", perDay, &i.PerDay)); {
	case err != nil:
		return i, err
	case kinds != 1:
		return i, errors.New("an incident must have exactly one of outage, theft, silence, stuck and clockDrift")
	case meter == nil:
		return i, fmt.Errorf("%s needs a meter", i.Kind)
	case w.For != nil && i.For < time.Second:
		return i, errors.New("for must be 1s at least; leave it out for an incident that doesn't end")
	}
	i.Meter, i.AtOnce = *meter, w.At == nil
	return i, nil
}

func parseDuration(name string, text *string, into *time.Duration) (err error) {
	if text == nil {
		return nil
	}
	if *into, err = time.ParseDuration(*text); err != nil {
		return fmt.Errorf("%s %.40q is not a duration, such as 45m or 36h", name, *text)
	}
	return nil
}
