package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// A snapshot is a sequence of parts in CBOR, and its format is the ledger's level.
// At level 1 it is one part. From level 2 on the first part has no lists, and each
// later one a little of one list, so that nobody has to hold all the bytes at once.
type part struct {
	Format   int                 `cbor:"1,keyasint,omitempty"`
	Origin   string              `cbor:"2,keyasint,omitempty"`
	Logs     map[string]logState `cbor:"3,keyasint,omitempty"`
	Counts   Counts              `cbor:"4,keyasint,omitzero"`
	Nodes    []savedNode         `cbor:"5,keyasint,omitempty"` // heaviest first
	Pruned   []*Transaction      `cbor:"6,keyasint,omitempty"`
	Devices  []*Device           `cbor:"7,keyasint,omitempty"`
	Requests []answered          `cbor:"8,keyasint,omitempty"`

	Removals map[string]journal.Removal `cbor:"9,keyasint,omitempty"`
	Brief    []briefRegistration        `cbor:"10,keyasint,omitempty"`
	Batches  []batch                    `cbor:"11,keyasint,omitempty"`
	Commands []*Command                 `cbor:"12,keyasint,omitempty"`
	Lost     []string                   `cbor:"13,keyasint,omitempty"`

	Districts []*District `cbor:"14,keyasint,omitempty"`

	// Members are devices of a compact fleet, whose profiles are like Template.
	Members  []member          `cbor:"15,keyasint,omitempty"`
	Template *registry.Profile `cbor:"16,keyasint,omitempty"`
	// DeviceCount lets a reader make room for all devices at once.
	DeviceCount int `cbor:"17,keyasint,omitempty"`
}

// perPart is how many items a part has. Each may be as large as a request's body.
const perPart = 32

type savedNode struct {
	Transaction *Transaction `cbor:"1,keyasint"`
	Standing    dag.Standing `cbor:"2,keyasint"`
	rank        uint64
}

// ErrSnapshotNeedsLevel means that a snapshot would lack payloads, which a pod that reads only level 1 would take for forgeries.
var ErrSnapshotNeedsLevel = errors.New("the backlog is too large for a snapshot until the upgrade to log level 2 is complete")

// Snapshot is a State as it was at one moment. Its size follows the devices and the
// unsettled transactions, not the length of the history.
type Snapshot struct{ whole part }

// Snapshot is quick, since it encodes nothing. The result stays as it is while the State goes on.
func (s *State) Snapshot() Snapshot {
	whole := part{
		Format: s.Level(), Origin: s.config.Self, Logs: maps.Clone(s.logs), Counts: s.counts, Removals: s.removals,
		Nodes: make([]savedNode, 0, s.nodes.count()), Pruned: slices.Clone(s.pruned.transactions),
		Devices:  s.devices.shared(s.devices.byGUID),
		Requests: s.requests.order, Batches: s.requests.cloneBatches(), Brief: s.brief.all,
		Commands: s.commands.list(), Lost: slices.Sorted(maps.Keys(s.lost)), Districts: s.districts.list(),
	}
	for _, n := range s.nodes.each() {
		whole.Nodes = append(whole.Nodes, savedNode{Transaction: n.Value, Standing: n.Standing(), rank: n.Rank()})
	}
	return Snapshot{whole}
}

// Encode writes the snapshot.
func (s Snapshot) Encode(w io.Writer) error {
	whole, encoder := s.whole, cbor.NewEncoder(w)
	// Below saturation a parent outweighs its child, and at it Rank decides. So this puts parents first wherever edges matter.
	slices.SortFunc(whole.Nodes, func(a, b savedNode) int {
		x, y := &a.Transaction.Record, &b.Transaction.Record
		return cmp.Or(b.Standing.Weight-a.Standing.Weight, cmp.Compare(a.rank, b.rank), cmp.Compare(x.Position, y.Position), cmp.Compare(x.Origin, y.Origin))
	})
	if whole.Format == journal.FirstLevel {
		if slices.ContainsFunc(whole.Nodes, func(n savedNode) bool { return n.Transaction.Unloaded > 0 }) {
			return ErrSnapshotNeedsLevel
		}
		return encoder.Encode(whole)
	}
	err := encoder.Encode(part{Format: whole.Format, Origin: whole.Origin, Logs: whole.Logs, Counts: whole.Counts, Removals: whole.Removals, Lost: whole.Lost, DeviceCount: len(whole.Devices)})
	if err == nil {
		whole.Devices, err = encodeMembers(encoder, whole.Devices)
	}
	if err != nil {
		return err
	}
	parts := slices.Concat(
		split(whole.Nodes, func(some []savedNode) part { return part{Nodes: some} }),
		split(whole.Pruned, func(some []*Transaction) part { return part{Pruned: some} }),
		split(whole.Devices, func(some []*Device) part { return part{Devices: some} }),
		split(whole.Requests, func(some []answered) part { return part{Requests: some} }),
		split(whole.Batches, func(some []batch) part { return part{Batches: some} }),
		split(whole.Brief, func(some []briefRegistration) part { return part{Brief: some} }),
		split(whole.Commands, func(some []*Command) part { return part{Commands: some} }),
		split(whole.Districts, func(some []*District) part { return part{Districts: some} }),
	)
	for i := range parts {
		if err := encoder.Encode(&parts[i]); err != nil {
			return err
		}
	}
	return nil
}

func split[T any](list []T, partOf func([]T) part) (parts []part) {
	for some := range slices.Chunk(list, perPart) {
		parts = append(parts, partOf(some))
	}
	return parts
}

// Restore decodes a snapshot of any origin, and reads r to its end. After another origin's, Remember this origin's entries.
func Restore(config Config, r io.Reader) (*State, error) {
	mode, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()
	if err != nil {
		return nil, err
	}
	decoder := mode.NewDecoder(r)
	var first part
	if err := decoder.Decode(&first); err != nil {
		return nil, fmt.Errorf("not a snapshot: %w", err)
	}
	if first.Format < journal.FirstLevel || first.Format > journal.TopLevel {
		return nil, fmt.Errorf("the snapshot has format %d, and this version reads up to %d", first.Format, journal.TopLevel)
	}
	s := empty(config)
	s.devices = newDevices(config.Self, min(max(first.DeviceCount, 0), 1<<18)) // bounded, since it may be damaged
	maps.Copy(s.logs, first.Logs)
	s.counts, s.removals = first.Counts, first.Removals
	for next := &first; err == nil; err = decoder.Decode(next) {
		if !next.complete() {
			return nil, errors.New("the snapshot is incomplete")
		}
		s.restore(next, first.Origin == config.Self)
		next = new(part)
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("not a snapshot: %w", err)
	}
	for _, n := range s.nodes.each() {
		if s.mayBeBrief(n) {
			s.brief.candidates++
		}
	}
	for _, d := range s.devices.byGUID {
		if _, brief := s.briefAt(d.Registration.Ref); d.Profile.Simulation.Fleet != "" && !brief && s.nodes.at(d.Registration.Ref) == nil {
			s.devices.anchor(d)
		}
	}
	return s, nil
}

func (p *part) complete() bool {
	return !slices.Contains(p.Pruned, nil) && !slices.Contains(p.Commands, nil) && !slices.Contains(p.Districts, nil) &&
		!slices.ContainsFunc(p.Nodes, func(n savedNode) bool { return n.Transaction == nil }) &&
		!slices.ContainsFunc(p.Devices, func(d *Device) bool { return d == nil || d.Profile == nil }) && (len(p.Members) == 0 || p.Template != nil)
}

func (s *State) restore(p *part, own bool) {
	for _, n := range p.Nodes {
		tx := s.adopt(n.Transaction)
		restored := s.graph.Restore(tx, tx.identity(), s.edges(&tx.Record), n.Standing)
		s.hold(restored)
		if s.graph.Confirmable(restored) {
			s.noteConfirmable(restored, time.Time{})
		}
	}
	for _, tx := range p.Pruned {
		s.pruned.add(s.adopt(tx))
	}
	for _, d := range p.Devices {
		s.devices.put(*d)
	}
	for _, m := range p.Members {
		m.Device.Profile = p.Template.With(m.Own)
		s.devices.templates[p.Template.Simulation.Fleet] = p.Template
		s.devices.put(m.Device)
	}
	for _, r := range p.Brief {
		s.brief.add(r)
	}
	for _, c := range p.Commands {
		s.commands.add(c)
	}
	for _, d := range p.Districts {
		s.districts.add(d)
	}
	for _, terminal := range p.Lost {
		s.lost[terminal] = true
	}
	if own {
		for _, a := range p.Requests {
			s.requests.add(a)
		}
		for _, b := range p.Batches {
			*s.requests.batch(b.Key) = b
		}
	}
}

// adopt drops a payload that the cloud's snapshot holds, and a terminal wouldn't.
func (s *State) adopt(tx *Transaction) *Transaction {
	if !s.IsCloud() && tx.Record.Kind == journal.Reading && tx.Confirmed() && tx.SoftPrunedAt == 0 {
		tx.softPrune(tx.ConfirmedAt)
	}
	return tx
}
