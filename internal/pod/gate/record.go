package gate

import (
	"context"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// Source is the edge by which a reading came.
type Source string

// The sources.
const (
	FromHTTP      Source = "http"
	FromMQTT      Source = "mqtt"
	FromSimulator Source = "simulator"
)

// What became of a reading that was not refused.
const (
	Recorded = "recorded"
	Repeated = "repeated" // it had been recorded before
)

// Record offers readings of this terminal's devices, and returns what is
// pending for each. It doesn't wait for their commit. Once it turns one away for
// a cause that passes, it turns away that device's later ones too, so a caller
// that offers them again keeps their order.
func (g *Gate) Record(ctx context.Context, from Source, readings ...Reading) []Pending {
	pending := make([]Pending, len(readings))
	term, err := g.config.Writer.Term()
	if err != nil {
		for i := range pending {
			pending[i].err = err
		}
		g.refused(from, err, len(readings))
		return pending
	}
	var writes []ledger.Write
	var passed []*Pending
	room, turnedAway, now := g.room(term), map[registry.GUID]error{}, time.Now()
	for i := range readings {
		r, p := &readings[i], &pending[i]
		var w ledger.Write
		if p.err = turnedAway[r.Device.Whole()]; p.err == nil {
			p.err = g.admit(r, &room)
		}
		if p.err == nil {
			w, p.result, p.err = g.prepare(ctx, r, now)
		}
		if p.err == nil {
			writes, passed = append(writes, w), append(passed, p)
			continue
		}
		if g.refused(from, p.err, 1); Passing(p.err) {
			turnedAway[r.Device.Whole()] = p.err
			g.TurnedAway(r.Device)
		}
	}
	if len(writes) > 0 {
		for i, submission := range term.SubmitAll(observer{g, from}, writes...) {
			passed[i].submission = submission
		}
	}
	return pending
}

// admit gives a reading its part of the room. One that will make no entry needs none, and gets the same answer as at any other time.
func (g *Gate) admit(r *Reading, room *room) error {
	var makesEntry bool
	g.config.State.Read(func(s *ledger.State) {
		_, known := s.Device(r.Device.Whole())
		position, reused := s.Repeated(r.Request, r.Part)
		makesEntry = known && position == 0 && reused == nil
	})
	if makesEntry && !room.take(len(r.Payload), g.refusals.queueFull) {
		return room.full
	}
	return nil
}

// prepare does the part of a reading's admission that needs no place in the log, and so can run beside the writer.
func (g *Gate) prepare(ctx context.Context, r *Reading, now time.Time) (ledger.Write, Result, error) {
	w := ledger.Write{Kind: journal.Reading, Device: r.Device, Payload: r.Payload, MeasuredAt: r.MeasuredAt, Signature: r.Signature, Request: r.Request, Part: r.Part}
	if w.Tally, w.AfterStep = r.Tally, r.AfterStep; r.Numbered || r.Sequence != 0 {
		w.Sequence = new(r.Sequence)
	}
	d, err := g.withinRate(r.Device, now)
	if err != nil {
		return w, Result{}, err
	}
	if w.CheckSignature(d); r.Payload == nil {
		w.Series = &d.Profile.Simulation
		w.Measure, err = g.meters.of(ctx, d.Profile)
	}
	return w, Result{DevicesChanged: !d.Online}, g.unavailable(err) // a reading brings its device back online
}

// observer is the writer.Observer of one source's readings.
type observer struct {
	*Gate
	from Source
}

// Admitted takes a repeated reading for no sign of life: anyone could have repeated it.
func (o observer) Admitted(w *ledger.Write, doneBefore bool) {
	if !doneBefore {
		o.config.Liveness.Heard(w.Device.Whole())
	}
}

func (o observer) Settled(receipt writer.Receipt, err error) {
	switch {
	case err != nil:
		o.refused(o.from, err, 1)
	case receipt.Entry == nil:
		o.config.Count(o.from, Repeated, 1)
	default:
		o.config.Count(o.from, Recorded, 1)
	}
}
