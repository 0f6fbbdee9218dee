package ledger

import (
	"cmp"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Confirmations returns the writes that confirm transactions in a log of this level. It sorts the transactions.
//
// From level 2 on, consecutive readings share a range. A registration has a
// confirmation of its own, since retention leaves that and takes the others.
func Confirmations(level int, transactions []*Transaction) (writes []Write) {
	slices.SortFunc(transactions, func(a, b *Transaction) int {
		return cmp.Or(cmp.Compare(a.Record.Origin, b.Record.Origin), cmp.Compare(a.Record.Position, b.Record.Position))
	})
	for i, tx := range transactions {
		if level < journal.SecondLevel || i == 0 || !continues(transactions[i-1], tx) {
			writes = append(writes, Write{Kind: journal.Confirm, Subject: tx.Link()})
			continue
		}
		w := &writes[len(writes)-1]
		if w.Kind == journal.Confirm {
			*w = Write{Kind: journal.ConfirmRange, Range: &journal.Range{Origin: w.Subject.Origin, First: w.Subject.Position}}
		}
		w.Range.Last = journal.Head{Position: tx.Record.Position, Hash: tx.Chain}
	}
	return writes
}

// continues reports whether a range that ends at one transaction can take in the next.
func continues(last, next *Transaction) bool {
	return !last.identity() && !next.identity() && next.Chain != journal.Hash{} &&
		next.Record.Origin == last.Record.Origin && next.Record.Position == last.Record.Position+1 && next.Record.Position%journal.BlockSize != 0
}

// refSet holds the positions of each block of a log as bits. Its keys' positions are the blocks' numbers.
type refSet map[journal.Ref]uint64

func blockOf(ref journal.Ref) journal.Ref {
	return journal.Ref{Origin: ref.Origin, Position: ref.Position / journal.BlockSize}
}

func (s refSet) has(ref journal.Ref) bool {
	return s[blockOf(ref)]>>(ref.Position%journal.BlockSize)&1 == 1
}

// addAll adds what a confirmation confirms, which lies within one block.
func (s refSet) addAll(r *journal.Record) {
	var bits uint64
	for ref := range r.Confirms() {
		bits |= 1 << (ref.Position % journal.BlockSize)
	}
	s[blockOf(r.LastConfirmed())] |= bits
}

// confirm completes a confirmation, and reports whether all that it confirms is still pending.
func (d *Draft) confirm(r *journal.Record) bool {
	for ref := range r.Confirms() {
		tx, _, held := d.state.Transaction(ref)
		if !held || tx.Confirmed() || d.confirmed.has(ref) {
			return false
		}
		if tx.identity() {
			r.Device = tx.Record.Device
		}
	}
	d.confirmed.addAll(r)
	return true
}

// cutsNoLess reports whether removals reach as far as the newest Cut does, in every log.
func (s *State) cutsNoLess(removals map[string]journal.Removal) bool {
	for origin, removed := range s.removals {
		if removals[origin].Head.Position < removed.Head.Position {
			return false
		}
	}
	return true
}

// Settled says how far each log has been read, and holds no reading that is still to be confirmed or to gain weight.
func (s *State) Settled() journal.Positions {
	settled := s.Positions()
	for ref, n := range s.nodes.each() {
		if !n.Value.identity() {
			settled[ref.Origin] = min(settled[ref.Origin], ref.Position-1)
		}
	}
	return settled
}

// Removals says what retention has taken of each log. Don't change it.
func (s *State) Removals() map[string]journal.Removal { return s.removals }

// StoredBytes is the size of all entries, less what retention has taken.
func (s *State) StoredBytes() uint64 {
	var n uint64
	for origin, log := range s.logs {
		n += log.Bytes - min(log.Bytes, s.removals[origin].Bytes) // a cut can arrive before what it cuts
	}
	return n
}
