package ledger

import (
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Apply folds a batch into the state, whole or not at all. Nothing else changes
// the state. Of other logs, a batch names only what was committed before it was
// made, so waiting for what it misses can't deadlock.
func (s *State) Apply(b journal.Batch, now time.Time) error {
	if err := s.Check(b); err != nil {
		return err
	}
	log := s.logs[b.Origin]
	for i := range b.Entries {
		e := &b.Entries[i]
		log.Head, log.Bytes = journal.Head{Position: e.Position, Hash: b.Chains[i]}, log.Bytes+uint64(len(e.Body))
		switch e.Kind {
		case journal.Confirm, journal.ConfirmRange:
			for ref := range e.Confirms() {
				s.confirm(s.nodes.at(ref), e.Time, now)
			}
		case journal.Cut:
			s.removals = e.Removals
		case journal.Level:
			log.Level = e.Level
		case journal.Failover:
			log.Epoch = e.Takeover.Epoch
		case journal.Lost:
			s.lost[e.Terminal] = true
		case journal.Back:
			delete(s.lost, e.Terminal)
		case journal.Command:
			s.commands.add(CommandOf(e))
		case journal.Result:
			s.commands.finish(e.Subject.ID)
		case journal.Register, journal.Reading:
			tx := NewTransaction(*e, b.Signature)
			tx.Chain, log.Round = b.Chains[i], e.Round
			s.insert(tx, now)
		}
		if e.Kind.IsAboutDevice() {
			s.applyToDevice(e, log.Level)
			s.districts.apply(e)
			s.Remember(e)
		}
	}
	s.logs[b.Origin] = log
	s.compact()
	return nil
}

// edges is valid until the next call.
func (s *State) edges(r *journal.Record) dag.Edges[*Transaction] {
	s.parents = s.parents[:0]
	for _, parent := range r.Parents {
		s.parents = append(s.parents, s.nodes.at(parent.Ref))
	}
	return dag.Edges[*Transaction]{Terminal: r.Origin, Parents: s.parents, Anchor: s.nodes.at(r.Subject.Ref)}
}

func (s *State) insert(tx *Transaction, now time.Time) {
	n, growth := s.graph.Insert(tx, tx.identity(), s.edges(&tx.Record), now)
	s.hold(n)
	if tx.Confirmed() {
		s.counts.Registered++
	} else {
		s.counts.Pending++
	}
	for _, confirmable := range growth.Confirmable {
		s.noteConfirmable(confirmable, now)
	}
	for _, saturated := range growth.Saturated {
		if !saturated.Value.identity() && saturated.Value.Confirmed() {
			saturated.Value = new(*saturated.Value)
			s.prune(saturated, now)
		}
	}
}

// hold takes a new node, whose transaction nobody else has seen yet.
func (s *State) hold(n *node) {
	tx := n.Value
	s.nodes.put(tx.Record.Ref, n)
	if size := len(tx.Record.Payload); size > 0 && s.payloadBytes+size > s.config.Limits.PayloadBytes {
		tx.Record.Payload, tx.Unloaded = nil, size
	}
	s.payloadBytes += len(tx.Record.Payload)
	if tx.Record.Kind == journal.Register && !tx.Confirmed() {
		s.unconfirmed[n] = true
		s.graph.Favour(n, true)
	}
}

func (s *State) confirm(n *node, at int64, now time.Time) {
	tx := new(*n.Value)
	n.Value, tx.ConfirmedAt = tx, at
	s.counts.Pending--
	s.noteConfirmed(n, now)
	if tx.identity() {
		delete(s.unconfirmed, n)
		s.graph.Favour(n, false)
		s.counts.Registered++
		return
	}
	s.counts.Settling++
	if !s.IsCloud() {
		s.payloadBytes -= len(tx.Record.Payload)
		tx.softPrune(now.UnixMicro())
	}
	if s.graph.Saturated(n) {
		s.prune(n, now)
	}
}

// prune frees a reading that is both confirmed and saturated. The caller has just replaced its Transaction.
func (s *State) prune(n *node, now time.Time) {
	tx := n.Value
	s.nodes.remove(tx.Record.Ref)
	s.payloadBytes -= len(tx.Record.Payload)
	tx.HardPrunedAt = now.UnixMicro()
	s.pruned.add(tx)
	s.counts.Settling--
	s.counts.Pruned++
}
