package ledger

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Write is a request for one entry.
type Write struct {
	Kind    journal.Kind
	Device  registry.GUID
	Request journal.Request // optional

	// Of a Register or an Update.
	Profile     *registry.Profile
	Generation  uint64
	AutoConfirm bool

	// Of a Reading: its JSON, or else a function that makes it once its sequence number is known.
	Payload    []byte
	Measure    Meter
	Series     *registry.Simulation // optional: the settings from which Measure was made
	MeasuredAt int64                // optional
	Part       uint16               // from 1, if it is in a batch

	// Of a Reading whose sender numbers it, and of one that its device has signed.
	Sequence  *uint64
	Signature []byte
	checked   signatureCheck // see CheckSignature

	// Of a Reading of a district's meter, and of a Tick. AfterStep is the step that the meter or the clock is at before.
	Tally     *registry.Tally
	Tick      *journal.ClockTick
	AfterStep uint64

	// Of an Offline.
	Unreachable bool

	// Of a Count.
	Counters registry.Counters

	// Of a Command. The draft gives the order its times.
	Order   *journal.Order
	Timeout time.Duration

	// Of a Result.
	Command journal.Hash
	Outcome *journal.Outcome

	// Basis is the profile from which a Result, a Tick or a ReplayEnded was worked out. A Result may have none.
	Basis *registry.Profile

	// Of a Failover.
	Takeover *journal.Takeover

	// Of a Lost or a Back.
	Terminal string
	Heard    int64

	// Of a Confirm.
	Subject journal.Link

	// Of a ConfirmRange.
	Range *journal.Range

	// Of a Level.
	Level int

	// Of a Cut.
	Removals map[string]journal.Removal
}

// Meter makes a device's next reading, for a log of some level.
type Meter func(d Device, now time.Time, level int) Measurement

// Measurement is a simulated reading. Its fields are those of journal.Record, and Payload is nil if the device has no more.
type Measurement struct {
	Payload    []byte
	MeasuredAt int64
	Energy     int64
}

// Draft is the next group of this origin's log, in the making. It doesn't
// change the state, which must stay as it is until the last Add. All signing and
// hashing is left to Finish, which doesn't use the state.
type Draft struct {
	state    *State
	now      time.Time
	selector *dag.Selector[*Transaction]

	Previous journal.Head
	planned  []planned

	// What the entries so far would change.
	round     uint64
	devices   map[registry.GUID]Device
	level     int // of the log
	requests  window
	confirmed refSet
	commands  commandLoad
	finished  map[journal.Hash]bool    // commands
	tallied   map[registry.GUID]uint64 // the steps of districts' meters
}

// Draft begins a group, whose transactions select their parents by the rule.
func (s *State) Draft(now time.Time, random *rand.Rand, rule dag.Rule) *Draft {
	rule.Terminal = s.config.Self
	selector := s.graph.Selector(rule, random)
	selector.Begin(now)
	log := s.logs[s.config.Self]
	return &Draft{
		state: s, now: now, selector: selector,
		Previous: log.Head, round: log.Round, level: s.LevelOf(s.config.Self),
		devices: map[registry.GUID]Device{}, confirmed: refSet{},
	}
}

// Expect makes room for so many writes.
func (d *Draft) Expect(writes int) { d.planned = slices.Grow(d.planned, writes) }

// Add admits a write, or refuses it with a *problem.Error. It returns the position of
// the write's entry, which is an earlier one if the write has been done before.
func (d *Draft) Add(w Write) (uint64, error) {
	for _, among := range []*window{&d.requests, &d.state.requests} {
		if position, err := among.repeated(w.Request, w.Part); position != 0 || err != nil {
			return position, err
		}
	}
	r := journal.Record{
		Ref:  journal.Ref{Origin: d.state.config.Self, Position: d.Previous.Position + uint64(len(d.planned)) + 1},
		Kind: w.Kind, Time: d.now.UnixMicro(), Request: w.Request, Part: w.Part,
	}
	if !w.Kind.IsAboutDevice() {
		return d.addIfNew(r, w), nil
	}

	device, ok := d.devices[w.Device.Whole()]
	if !ok {
		device, _ = d.state.Device(w.Device.Whole())
	}
	if w.Kind == journal.Register && w.Generation <= device.Generation {
		if err := d.state.MayRegister(device, w.Profile); err != nil || device.Profile.Claimed() || w.Request == (journal.Request{}) {
			return device.Registration.Position, err
		}
		// A client has registered it again, and is taken at its latest word.
		w.Kind, r.Kind = journal.Update, journal.Update
	}
	if w.Kind == journal.Offline && !device.Online && device.Check(w.Device, r.Origin) == nil { // a duty has repeated itself
		return d.Previous.Position, nil
	}
	if err := d.describe(&r, device, w); err != nil {
		return 0, err
	}
	if r.NeedsLevel() > d.level {
		return 0, problem.ErrUpgrading
	}

	if w.Kind.IsTransaction() {
		d.approve(&r)
	}
	wasOnline := device.Online
	device = device.after(&journal.Entry{Record: r}, d.level)
	r.Returns = device.Online && !wasOnline && w.Kind != journal.Register && d.level >= journal.SecondLevel
	d.planned = append(d.planned, planned{Record: r, profile: device.Profile, public: device.PublicKey})
	d.devices[w.Device.Whole()] = device
	if w.Request != (journal.Request{}) {
		d.requests.remember(&r)
	}
	return r.Position, nil
}

// addIfNew adds an entry that a duty asks for, and that is about no device. One that
// was reported as failed may have been committed after all, and then makes no other.
func (d *Draft) addIfNew(r journal.Record, w Write) (position uint64) {
	r.Subject, r.Range, r.Removals, r.Level = w.Subject, w.Range, w.Removals, w.Level
	r.Takeover, r.Terminal, r.Heard = w.Takeover, w.Terminal, w.Heard
	var isNew bool
	switch w.Kind {
	case journal.Failover:
		isNew = d.level >= journal.SecondLevel && w.Takeover.Epoch > d.state.EpochOf(r.Origin)
	case journal.Lost, journal.Back:
		isNew = d.level >= journal.SecondLevel && d.state.Lost(w.Terminal) == (w.Kind == journal.Back)
	case journal.Level:
		isNew, d.level = w.Level > d.level, max(w.Level, d.level)
	case journal.Cut:
		isNew = d.state.cutsNoLess(w.Removals)
	default:
		isNew = d.confirm(&r)
	}
	if !isNew {
		return d.Previous.Position
	}
	d.planned = append(d.planned, planned{Record: r})
	return r.Position
}

// approve makes a record the group's next transaction, with two parents.
// When only one tip is found, the other parent is one of that tip's own, which
// adds no weight and blocks no write.
func (d *Draft) approve(r *journal.Record) {
	identity := r.Kind == journal.Register
	parents := d.selector.Select(identity)
	first := parents[0]
	d.round++
	r.Round, r.Parents = d.round, []journal.Link{first.Value.Link()}
	if len(parents) > 1 {
		r.Parents = append(r.Parents, parents[1].Value.Link())
	} else if own := first.Value.Record.Parents; len(own) > 0 {
		r.Parents = append(r.Parents, own[0])
	} else {
		r.Parents = append(r.Parents, otherGenesis(first.Value))
	}
	d.selector.Add(&Transaction{Record: *r}, identity, parents)
}

func otherGenesis(one *Transaction) journal.Link {
	both := Genesis()
	if both[0].ID == one.ID {
		return both[1].Link()
	}
	return both[0].Link()
}
