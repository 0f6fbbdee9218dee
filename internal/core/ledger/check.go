package ledger

import (
	"fmt"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Check returns the error that Apply would, and changes nothing.
func (s *State) Check(b journal.Batch) error {
	if head := s.Head(b.Origin); b.Previous != head {
		return fmt.Errorf("a group of %s follows position %d, but the log has been read to %d, or has forked",
			b.Origin, b.Previous.Position, head.Position)
	}
	h := batchHistory{state: s, batch: &b, confirmed: refSet{}, sequences: map[journal.Ref]Sequences{}, level: s.LevelOf(b.Origin)}
	for i := range b.Entries {
		e := &b.Entries[i]
		if err := Validate(e, s.config.Cloud, &h); err != nil {
			return err
		}
		h.accept(e)
	}
	return nil
}

// batchHistory is the History of a state, followed by the first entries of a batch that it has not applied.
type batchHistory struct {
	state     *State
	batch     *journal.Batch
	accepted  uint64
	level     int // of the batch's log
	confirmed refSet
	sequences map[journal.Ref]Sequences // by registration
}

func (h *batchHistory) accept(e *journal.Entry) {
	h.accepted++
	switch e.Kind {
	case journal.Confirm, journal.ConfirmRange:
		h.confirmed.addAll(&e.Record)
	case journal.Level:
		h.level = e.Level
	case journal.Register:
		h.sequences[e.Ref] = Sequences{Highest: e.Sequence}
	case journal.Reading:
		if spent, known := h.Spent(e.Subject.Ref); known {
			h.sequences[e.Subject.Ref] = spent.After(e.Sequence, h.level)
		}
	}
}

func (h *batchHistory) Find(link journal.Link) (Earlier, bool) {
	describe := func(r *journal.Record, id journal.Hash, confirmed bool) (Earlier, bool) {
		return Earlier{Kind: r.Kind, OtherID: id != link.ID, Confirmed: confirmed, Device: r.Device, Generation: r.Generation}, true
	}
	if before := h.batch.Previous.Position; link.Origin == h.batch.Origin && link.Position > before && link.Position-before <= h.accepted {
		e := &h.batch.Entries[link.Position-before-1]
		return describe(&e.Record, e.ID, e.AutoConfirm)
	}
	if n := h.state.nodes.at(link.Ref); n != nil {
		return describe(&n.Value.Record, n.Value.ID, n.Value.Confirmed() || h.confirmed.has(link.Ref))
	}
	if r, ok := h.state.briefAt(link.Ref); ok {
		return describe(&journal.Record{Kind: journal.Register, Device: r.Device, Generation: r.Generation}, r.Link.ID, true)
	}
	// Only confirmed readings are pruned.
	return Earlier{Kind: journal.Reading, Confirmed: true}, link.Position >= 1 && link.Position <= h.state.Head(link.Origin).Position
}

func (h *batchHistory) Spent(registration journal.Ref) (Sequences, bool) {
	if sequence, ok := h.sequences[registration]; ok {
		return sequence, true
	}
	var d *slot
	if n := h.state.nodes.at(registration); n != nil {
		d = h.state.devices.byGUID[n.Value.Record.Device]
	} else if r, ok := h.state.briefAt(registration); ok {
		d = h.state.devices.byGUID[r.Device]
	}
	if d == nil {
		return Sequences{}, false
	}
	return d.sequences(), d.Registration.Ref == registration
}

func (h *batchHistory) LevelOf(origin string) int {
	if origin == h.batch.Origin {
		return h.level
	}
	return h.state.LevelOf(origin)
}

func (h *batchHistory) OtherChain(r journal.Range) bool {
	tx, _, held := h.state.Transaction(r.End())
	return held && tx.Chain != journal.Hash{} && tx.Chain != r.Last.Hash
}
