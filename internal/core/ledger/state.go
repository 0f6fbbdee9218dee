// Package ledger holds the ledger's rules. Its State is what a pod gets by
// replaying the origins' logs, in any order. A Draft decides which writes become
// entries, and Validate which entries a log may hold. The package has no I/O,
// clock or randomness of its own, and no locks.
package ledger

import (
	"cmp"
	"iter"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Config says whose state this is.
type Config struct {
	Self       string // the origin
	Cloud      string // the origin that confirms
	Thresholds dag.Thresholds
	Limits     Limits
}

// State is the ledger as one pod knows it.
type State struct {
	config Config
	logs   map[string]logState
	// removals is the newest Cut's, and is never changed in place.
	removals map[string]journal.Removal
	graph    *dag.Graph[*Transaction]
	// nodes holds the registrations that are not in brief, and the readings that are not yet both confirmed and saturated.
	nodes        nodes
	payloadBytes int // of those
	pruned       recent
	counts       Counts
	due          due
	parents      []*node // room for edges

	// unconfirmed holds the registrations that wait for their weight.
	unconfirmed map[*node]bool

	devices  devices
	brief    briefRegistrations
	requests window
	commands commands

	districts districts
	// lost holds the terminals that the cloud's log says are lost.
	lost map[string]bool
}

type logState struct {
	Head  journal.Head `cbor:"1,keyasint"`
	Round uint64       `cbor:"2,keyasint"`
	Bytes uint64       `cbor:"3,keyasint"` // of all its entries, removed or not
	Level int          `cbor:"4,keyasint,omitempty"`
	Epoch uint64       `cbor:"5,keyasint,omitempty"` // of its latest Failover
}

// Counts divides all transactions that there have ever been by how far they have come.
type Counts struct {
	Genesis    uint64 `cbor:"1,keyasint"`
	Pending    uint64 `cbor:"2,keyasint"`
	Registered uint64 `cbor:"3,keyasint"` // confirmed registrations
	Settling   uint64 `cbor:"4,keyasint"` // confirmed readings that still gain weight
	Pruned     uint64 `cbor:"5,keyasint"` // confirmed, saturated readings
}

// Confirmed counts confirmed transactions, pruned or not.
func (c Counts) Confirmed() uint64 { return c.Registered + c.Settling + c.Pruned }

// Total counts all transactions.
func (c Counts) Total() uint64 { return c.Genesis + c.Pending + c.Confirmed() }

func empty(config Config) *State {
	config.Limits = cmp.Or(config.Limits, DefaultLimits)
	return &State{
		config:  config,
		logs:    map[string]logState{},
		graph:   dag.New[*Transaction](config.Thresholds),
		nodes:   nodes{},
		devices: newDevices(config.Self, 0),

		unconfirmed: map[*node]bool{},
		commands:    newCommands(),
		districts:   newDistricts(),
		lost:        map[string]bool{},
	}
}

// Genesis returns the two transactions that every ledger begins with.
func Genesis() []journal.Entry {
	return []journal.Entry{
		journal.NewEntry(journal.Record{Ref: journal.Ref{Position: 1}, Kind: journal.Genesis}),
		journal.NewEntry(journal.Record{Ref: journal.Ref{Position: 2}, Kind: journal.Genesis}),
	}
}

// New returns the state before any entry.
func New(config Config) *State {
	s := empty(config)
	for _, e := range Genesis() {
		n, _ := s.graph.Insert(NewTransaction(e, nil), true, dag.Edges[*Transaction]{}, time.Time{})
		s.nodes.put(e.Ref, n)
		s.counts.Genesis++
	}
	return s
}

// Config returns the state's configuration.
func (s *State) Config() Config { return s.config }

// IsCloud reports whether this is the cloud's state.
func (s *State) IsCloud() bool { return s.config.Self == s.config.Cloud }

// Head returns the end of what has been read of an origin's log.
func (s *State) Head(origin string) journal.Head { return s.logs[origin].Head }

// LevelOf returns the level that an origin's log has reached.
func (s *State) LevelOf(origin string) int { return max(s.logs[origin].Level, journal.FirstLevel) }

// Level returns the ledger's level. No log begins a level before every pod can read it, so that is the highest of any log.
func (s *State) Level() int {
	level := journal.FirstLevel
	for _, log := range s.logs {
		level = max(level, log.Level)
	}
	return level
}

// EpochOf returns the epoch of the latest failover in an origin's log, or 0.
func (s *State) EpochOf(origin string) uint64 { return s.logs[origin].Epoch }

// Lost reports whether the cloud has recorded that a terminal is lost, and not yet that it is back.
func (s *State) Lost(terminal string) bool { return s.lost[terminal] }

// Positions says how far each log has been read.
func (s *State) Positions() journal.Positions {
	p := make(journal.Positions, len(s.logs))
	for origin, log := range s.logs {
		p[origin] = log.Head.Position
	}
	return p
}

// Entries counts the entries that have been read, of all logs.
func (s *State) Entries() uint64 {
	var n uint64
	for _, log := range s.logs {
		n += log.Head.Position
	}
	return n
}

// Bytes is the size of the entries that have been read, of all logs.
func (s *State) Bytes() uint64 {
	var n uint64
	for _, log := range s.logs {
		n += log.Bytes
	}
	return n
}

// Counts counts the transactions.
func (s *State) Counts() Counts { return s.counts }

// Tips counts the transactions that nothing approves.
func (s *State) Tips() int { return s.graph.Tips() }

// Transaction returns a transaction that is still in memory, and its weight.
func (s *State) Transaction(ref journal.Ref) (tx *Transaction, weight int, ok bool) {
	n := s.nodes.at(ref)
	if n == nil {
		return nil, 0, false
	}
	return n.Value, n.Weight(), true
}

// Transactions yields, with their weights and in no order, the transactions in
// memory and the recently pruned.
func (s *State) Transactions() iter.Seq2[*Transaction, int] {
	return func(yield func(*Transaction, int) bool) {
		for _, n := range s.nodes.each() {
			if !yield(n.Value, n.Weight()) {
				return
			}
		}
		for _, tx := range s.pruned.transactions {
			if !yield(tx, s.config.Thresholds.Saturation()) {
				return
			}
		}
	}
}

// RegistrationProgress grows whenever a registration is confirmed, or one that isn't gains weight.
func (s *State) RegistrationProgress() uint64 {
	progress := s.counts.Registered * uint64(s.config.Thresholds.Saturation()+1)
	for n := range s.unconfirmed {
		progress += uint64(n.Weight())
	}
	return progress
}

// Confirmed reports whether a device's registration has been confirmed.
func (s *State) Confirmed(d Device) bool {
	if registration := s.nodes.at(d.Registration.Ref); registration != nil {
		return registration.Value.Confirmed()
	}
	_, brief := s.briefAt(d.Registration.Ref)
	return brief
}

// Unconfirmed returns the registrations that have not been confirmed.
func (s *State) Unconfirmed() map[journal.Ref]bool {
	refs := make(map[journal.Ref]bool, len(s.unconfirmed))
	for n := range s.unconfirmed {
		refs[n.Value.Record.Ref] = true
	}
	return refs
}

// DeviceKey returns the key that a registration gave its device, or nil if there is no such registration.
func (s *State) DeviceKey(registration journal.Ref) []byte {
	if n := s.nodes.at(registration); n != nil {
		return n.Value.Record.DeviceKey
	}
	if r, ok := s.briefAt(registration); ok {
		return r.Key[:]
	}
	return nil
}
