package query

import (
	"math"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

// District is a district, and its clock.
type District struct {
	Name           string    `json:"name"`
	TerminalID     string    `json:"terminal_id"`
	TransformerID  string    `json:"transformer_id" doc:"the GUID of its transformer's meter"`
	TransformerKVA float64   `json:"transformer_kva"`
	NominalVoltage float64   `json:"nominal_voltage_v"`
	Meters         int       `json:"meters" doc:"the customers', without the transformer's"`
	Interval       float64   `json:"interval_s"`
	Start          time.Time `json:"start"`
	SimulatedTime  time.Time `json:"simulated_time" doc:"the end of the latest interval"`
	Speed          float64   `json:"speed"`
	Paused         bool      `json:"paused"`
	Finished       bool      `json:"finished"`
}

// Truth is what a district's meters can't know. Its energies are from the start to the simulated time.
type Truth struct {
	District
	Supplied  float64         `json:"supplied_kwh" doc:"through the transformer, import less export; the sum of the next four"`
	Metered   float64         `json:"metered_kwh" doc:"by the customers' registers, import less export"`
	Lost      float64         `json:"lost_kwh" doc:"in the lines and the meters"`
	Stolen    float64         `json:"stolen_kwh"`
	Missed    float64         `json:"missed_kwh" doc:"by stuck registers"`
	LossRate  *float64        `json:"loss_rate" doc:"lost_kwh, as a share of the transformer's import and the customers' export; null before any"`
	GapRate   *float64        `json:"unmetered_rate" doc:"the same share for supplied_kwh less metered_kwh, which is all that the meters can tell"`
	Customers []TrueCustomer  `json:"customers"`
	Incidents []TruthIncident `json:"incidents"`
}

// TrueCustomer is one customer of a district.
type TrueCustomer struct {
	Meter      int     `json:"meter"`
	DeviceName string  `json:"device_name"`
	Kind       string  `json:"kind" enum:"household,shop"`
	Phase      string  `json:"phase" enum:"A,B,C,ABC"`
	Line       int     `json:"line"`
	Distance   float64 `json:"distance_m" doc:"from the transformer"`
	Solar      float64 `json:"solar_kwp" doc:"its panels' peak power; 0 without any"`
	Charger    bool    `json:"charger"`
	Voltage    float64 `json:"voltage_v" doc:"in the latest interval, whether or not its meter has sent that; 0 without power"`
	Used       float64 `json:"used_kwh"`
	Generated  float64 `json:"generated_kwh"`
	Stolen     float64 `json:"stolen_kwh"`
	Missed     float64 `json:"missed_kwh"`
}

// TruthIncident is an incident that has been, is, or is to come.
type TruthIncident struct {
	Kind       registry.IncidentKind `json:"kind" enum:"outage,theft,silence,stuck,clockDrift"`
	Start      time.Time             `json:"start" doc:"of the first interval that it covers"`
	End        *time.Time            `json:"end" doc:"of the last; null if it has no end"`
	Phase      string                `json:"phase,omitempty" doc:"of an outage: A, B, C or ABC"`
	Meter      *int                  `json:"meter,omitempty"`
	DeviceName string                `json:"device_name,omitempty"`
	Share      float64               `json:"share,omitempty"`
	PerDay     float64               `json:"per_day_s,omitempty"`
}

// transformers lists those of the live districts, one for each name.
func (a *Authority) transformers(s *ledger.State) []ledger.Device {
	all := slices.DeleteFunc(s.Transformers(), func(d ledger.Device) bool { return a.Left(d.Terminal()) })
	return slices.CompactFunc(all, func(x, y ledger.Device) bool { return x.Profile.Name == y.Profile.Name })
}

func describeDistrict(transformer ledger.Device, d *ledger.District) District {
	grid := d.Plan.Grid
	return District{
		Name: transformer.Profile.Simulation.Member.District, TerminalID: d.Terminal, TransformerID: transformer.GUID.String(),
		TransformerKVA: grid.KVA, NominalVoltage: grid.Voltage, Meters: grid.Customers(), Interval: grid.Interval.Seconds(),
		Start: grid.TimeAt(0), SimulatedTime: grid.TimeAt(d.Clock.Step), Speed: d.Plan.Clock.Speed, Paused: d.Plan.Clock.Paused, Finished: d.Clock.Finished,
	}
}

func (a *Authority) districts() []District {
	all := []District{}
	a.State.Read(func(s *ledger.State) {
		for _, transformer := range a.transformers(s) {
			all = append(all, describeDistrict(transformer, s.DistrictOf(transformer)))
		}
	})
	return all
}

// Truth tells what has really happened in the district of a name.
func (a *Authority) Truth(name string) (truth Truth, _ error) {
	var d *ledger.District
	a.State.Read(func(s *ledger.State) {
		for _, transformer := range a.transformers(s) {
			if transformer.Profile.Simulation.Member.District == name {
				d = s.DistrictOf(transformer).Clone()
				truth.District = describeDistrict(transformer, d)
			}
		}
	})
	if d == nil {
		return truth, problem.New(problem.NotFound, "district_not_found", "the ledger has no district %.64q", name)
	}
	model := district.New(d.Plan.Grid)
	tallies, voltages := model.Tallies(d), model.Voltages(d)
	b := district.BooksOf(tallies)
	truth.Supplied, truth.Metered, truth.Lost, truth.Stolen, truth.Missed = kWh(b.Supplied), kWh(b.Metered), kWh(b.Lost), kWh(b.Stolen), kWh(b.Missed)
	if b.Fed > 0 {
		truth.LossRate, truth.GapRate = new(float64(b.Lost)/float64(b.Fed)), new(float64(b.Supplied-b.Metered)/float64(b.Fed))
	}
	for number, c := range model.Customers {
		t := tallies[number+1]
		truth.Customers = append(truth.Customers, TrueCustomer{
			Meter: number, DeviceName: district.DeviceName(name, number+1), Kind: c.Kind(), Phase: c.PhaseName(), Line: c.Line, Distance: c.Distance,
			Solar: math.Round(c.Panels) / 1000, Charger: c.Charger, Voltage: math.Round(10*voltages[number+1]) / 10,
			Used: kWh(t.Used), Generated: kWh(t.Generated), Stolen: kWh(t.Stolen), Missed: kWh(t.Missed),
		})
	}
	truth.Incidents = incidentsOf(name, d)
	return truth, nil
}

func kWh(joules int64) float64 {
	return float64(district.InEnergyUnits(joules)) / math.Pow10(district.EnergyDecimals)
}

func incidentsOf(name string, d *ledger.District) []TruthIncident {
	all := []TruthIncident{}
	for _, s := range d.Incidents {
		if s.From == s.To {
			continue
		}
		i := s.Incident
		described := TruthIncident{Kind: i.Kind, Start: d.Plan.Grid.TimeAt(s.From), Phase: i.Phase, Share: i.Share, PerDay: i.PerDay.Seconds()}
		if s.To != ledger.Never {
			described.End = new(d.Plan.Grid.TimeAt(s.To))
		}
		if i.Kind != registry.Outage {
			described.Meter, described.DeviceName = &i.Meter, district.DeviceName(name, i.Meter+1)
		} else if i.Phase == "" {
			described.Phase = district.Phases
		}
		all = append(all, described)
	}
	slices.SortStableFunc(all, func(x, y TruthIncident) int { return x.Start.Compare(y.Start) })
	return all
}
