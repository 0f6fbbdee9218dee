// Package districtsim runs a District without a cluster, with the model that a terminal runs, and writes its readings and its truth as CSV.
package districtsim

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

// Run is one district, from its start to the end of its clock. No cell needs quotes: its name is a DNS label.
type Run struct {
	Name string
	Plan *registry.Plan
}

// Summary is what WriteReadings has written, and the books at the end.
type Summary struct {
	Readings uint64
	// HeldBack counts the readings that meters which are still silent at the end have not sent.
	HeldBack uint64
	district.Books
}

// play ticks through every step.
func (r Run) play(ctx context.Context, each func(*district.Model, *ledger.District) error) (*district.Model, *ledger.District, error) {
	model, d := district.New(r.Plan.Grid), new(ledger.District)
	d.Edit(r.Plan)
	for d.Clock.Step < r.Plan.Clock.End {
		d.Advance(journal.ClockTick{Step: d.Clock.Step + 1})
		if err := each(model, d); err != nil {
			return nil, nil, err
		} else if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
	}
	return model, d, nil
}

func (r Run) names() []string {
	names := make([]string, r.Plan.Grid.Customers()+1)
	for place := range names {
		names[place] = district.DeviceName(r.Name, place)
	}
	return names
}

// WriteReadings writes a row for each reading, in the order in which the meters send them. It tells progress of each step.
func (r Run) WriteReadings(ctx context.Context, to io.Writer, progress func(step uint64)) (s Summary, _ error) {
	w, names, zone := bufio.NewWriterSize(to, 1<<16), r.names(), r.Plan.Grid.TimeAt(0).Location()
	row := []byte("device_name,measured_at,relay,event")
	for _, f := range district.Fields {
		row = append(append(row, ','), f.Name...)
	}
	_, _ = w.Write(append(row, '\n')) // The writer keeps its first error.

	var at time.Time
	var atText []byte
	model, d, err := r.play(ctx, func(model *district.Model, d *ledger.District) (err error) {
		for reading := range model.Owed(d, func(int) bool { return true }) {
			if !reading.MeasuredAt.Equal(at) {
				at, atText = reading.MeasuredAt, reading.MeasuredAt.In(zone).AppendFormat(atText[:0], time.RFC3339Nano)
			}
			row = append(append(append(append(row[:0], names[reading.Place]...), ','), atText...), ',')
			if row = append(append(row, reading.Relay()...), ','); reading.LastGasp {
				row = append(row, district.LastGaspEvent...)
			}
			for i, f := range district.Fields {
				if row = append(row, ','); i < len(reading.Values) {
					row = district.AppendDecimal(row, reading.Values[i], f.Decimals)
				}
			}
			_, err = w.Write(append(row, '\n'))
			d.Meters[reading.Place].Tally, s.Readings = reading.Tally, s.Readings+1
		}
		progress(d.Clock.Step)
		return err
	})
	if err != nil {
		return s, err
	}
	s.Books, d.Incidents = district.BooksOf(model.Tallies(d)), withoutSilence(d.Incidents)
	for range model.Owed(d, func(int) bool { return true }) {
		s.HeldBack++
	}
	return s, w.Flush()
}

func withoutSilence(all []ledger.Stamped) (others []ledger.Stamped) {
	for _, s := range all {
		if s.Incident.Kind != registry.Silence {
			others = append(others, s)
		}
	}
	return others
}

// WriteTruth writes a row for each meter and interval, with what has really happened in that interval.
func (r Run) WriteTruth(ctx context.Context, to io.Writer) error {
	w, names := bufio.NewWriterSize(to, 1<<16), r.names()
	_, _ = w.WriteString("device_name,time,kind,phase,line,distance_m,used_kwh,generated_kwh,stolen_kwh,missed_kwh,lost_kwh,incidents\n") // The writer keeps its first error.
	places := []string{"transformer," + district.Phases + ",,"}
	for _, c := range district.New(r.Plan.Grid).Customers {
		places = append(places, c.Kind()+","+c.PhaseName()+","+strconv.Itoa(c.Line)+","+strconv.Itoa(int(c.Distance)))
	}

	var row []byte
	var tallies []registry.Tally
	_, _, err := r.play(ctx, func(model *district.Model, d *ledger.District) (err error) {
		at := r.Plan.Grid.TimeAt(d.Clock.Step).Format(time.RFC3339)
		var inForce []*registry.Incident
		for i := range d.Incidents {
			if d.Incidents[i].Covers(d.Clock.Step) {
				inForce = append(inForce, &d.Incidents[i].Incident)
			}
		}
		tallies = model.StepTruth(d, d.Clock.Step, tallies)
		for place, t := range tallies {
			row = append(append(append(append(append(row[:0], names[place]...), ','), at...), ','), places[place]...)
			for _, joules := range [...]int64{t.Used, t.Generated, t.Stolen, t.Missed, t.Lost} {
				row = district.AppendDecimal(append(row, ','), district.InEnergyUnits(joules), district.EnergyDecimals)
			}
			row = append(row, ',')
			for _, incident := range inForce {
				if model.Affects(incident, place) {
					row = append(append(row, incident.Kind...), ' ')
				}
			}
			_, err = w.Write(append(bytes.TrimSuffix(row, []byte(" ")), '\n'))
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Flush()
}
