package ledger

import (
	"crypto/ed25519"
	"iter"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// leastCompaction is how many registrations may have become fit to be kept in brief before a State looks for them.
const leastCompaction = 128

// briefRegistration is all that is kept of a registration whose device has been
// forgotten or has registered again. A terminal that was cut off may still name it as a parent, and the
// device's readings are still shown with its key. Of a compact fleet's device, the Device says all of this.
type briefRegistration struct {
	_          struct{} `cbor:",toarray"`
	Link       journal.Link
	Generation uint64
	Key        [ed25519.PublicKeySize]byte
	Device     registry.GUID
	// Forgotten means that this stands for the device too.
	Forgotten bool
}

// noProfile is the Profile of a device that was forgotten long ago.
var noProfile = new(registry.Profile)

func (r *briefRegistration) device() Device {
	return Device{GUID: r.Device, Generation: r.Generation, Registration: r.Link, PublicKey: r.Key[:], Profile: noProfile, Retired: true, Forgotten: true}
}

type briefRegistrations struct {
	all       []briefRegistration // only ever appended to
	byRef     map[journal.Ref]uint32
	forgotten map[registry.GUID]uint32
	// candidates counts the registrations that may have become fit for this since the last compaction.
	candidates int
}

func (e *briefRegistrations) add(r briefRegistration) {
	if e.byRef == nil {
		e.byRef, e.forgotten = map[journal.Ref]uint32{}, map[registry.GUID]uint32{}
	}
	i := uint32(len(e.all))
	if e.all, e.byRef[r.Link.Ref] = append(e.all, r), i; r.Forgotten {
		e.forgotten[r.Device] = i
	}
}

func briefOf(d *Device) (r briefRegistration) {
	r.Link, r.Generation, r.Device = d.Registration, d.Generation, d.GUID
	copy(r.Key[:], d.PublicKey)
	return r
}

// briefAt returns a registration that is no longer in the DAG.
func (s *State) briefAt(ref journal.Ref) (briefRegistration, bool) {
	if d := s.devices.anchored[ref.Origin][ref.Position]; d != nil {
		return briefOf(d.Device), true
	}
	if i, ok := s.brief.byRef[ref]; ok {
		return s.brief.all[i], true
	}
	return briefRegistration{}, false
}

// anchor lets a device stand for its registration.
func (r *devices) anchor(d *slot) {
	if r.anchored[d.Terminal()] == nil {
		r.anchored[d.Terminal()] = map[uint64]*slot{}
	}
	r.anchored[d.Terminal()][d.Registration.Position] = d
}

// unanchor keeps the registration of a device that will stand for it no longer. The slot may be nil.
func (s *State) unanchor(d *slot) {
	if d != nil && s.devices.anchored[d.Terminal()][d.Registration.Position] == d {
		delete(s.devices.anchored[d.Terminal()], d.Registration.Position)
		s.brief.add(briefOf(d.Device))
	}
}

func (e *briefRegistrations) device(guid registry.GUID) (Device, bool) {
	if i, ok := e.forgotten[guid]; ok {
		return e.all[i].device(), true
	}
	return Device{}, false
}

// mayBeBrief reports whether a node is a registration of a compact fleet, or one under which no reading can come any more.
func (s *State) mayBeBrief(n *node) bool {
	r := &n.Value.Record
	if r.Kind != journal.Register {
		return false
	}
	d, _ := s.Device(r.Device)
	return d.Forgotten || d.Registration.Ref != r.Ref || r.Profile.Simulation.Fleet != ""
}

// compact moves such registrations out of the DAG, once the DAG has no more
// use for them. It waits for level 2, because a snapshot of level 1 must hold them whole.
func (s *State) compact() {
	if s.brief.candidates < max(leastCompaction, s.nodes.count()/8) || s.Level() < journal.SecondLevel {
		return
	}
	s.brief.candidates = 0
	finished := dag.Standing{Weight: s.config.Thresholds.Saturation()} // and no tip
	for ref, n := range s.nodes.each() {
		if !s.mayBeBrief(n) || !n.Value.Confirmed() || n.Standing() != finished {
			continue
		}
		s.nodes.remove(ref)
		r := briefRegistration{Link: n.Value.Link(), Generation: n.Value.Record.Generation, Device: n.Value.Record.Device}
		copy(r.Key[:], n.Value.Record.DeviceKey)
		switch d := s.devices.byGUID[r.Device]; {
		case d == nil || d.Registration.Ref != ref:
		case d.Forgotten:
			r.Forgotten = true
			s.devices.drop(d)
		default:
			s.devices.anchor(d)
			continue
		}
		s.brief.add(r)
	}
}

// LongForgotten yields the forgotten devices whose profiles only their logs still
// have. With each comes a mark: give that as after, and only later ones are yielded.
func (s *State) LongForgotten(after int) iter.Seq2[int, Device] {
	return func(yield func(int, Device) bool) {
		for i := after; i < len(s.brief.all); i++ {
			r := &s.brief.all[i]
			if _, again := s.devices.byGUID[r.Device]; r.Forgotten && !again && !yield(i+1, r.device()) {
				return
			}
		}
	}
}
