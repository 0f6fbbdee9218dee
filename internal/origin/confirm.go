package origin

import (
	"context"
	"crypto/ed25519"

	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/ledger"
	"github.com/fusionsim/fusionsim/internal/pace"
	"github.com/fusionsim/fusionsim/internal/registry"
)

// candidate is a ripe transaction, copied so that it can be checked outside the state's lock.
type candidate struct {
	link   journal.Link
	record journal.Record
	key    ed25519.PublicKey // of a reading's device, by its anchor
}

func (c *candidate) genuine() bool {
	r := &c.record
	return r.Kind != journal.Reading || len(c.key) == ed25519.PublicKeySize &&
		ed25519.Verify(c.key, registry.SignedBytes(r.Device, r.Sequence, r.Payload), r.DeviceSignature)
}

// Confirm is the cloud's duty: it confirms each transaction that has reached
// its threshold. A reading that its device didn't sign stays pending for good.
func Confirm(ctx context.Context, t *Term) {
	forged := map[journal.Ref]bool{}
	var due []candidate
	for ctx.Err() == nil {
		changed := t.Changed()
		t.Read(func(s *ledger.State) { due = collect(s, forged, due[:0]) })
		if len(due) == 0 {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}

		// All are checked before any is submitted, so that they share a group.
		for i := range due {
			if c := &due[i]; !c.genuine() {
				forged[c.link.Ref] = true
				t.origin.Log.Error("a reading has a false device signature, and won't be confirmed", "tx", c.link.ID.String(), "at", c.link.String())
			}
		}
		var last *Ticket
		for i := range due {
			if !forged[due[i].link.Ref] {
				last = t.Submit(ledger.Write{Kind: journal.Confirm, Subject: due[i].link})
			}
		}
		if last != nil {
			if _, err := last.Wait(ctx); err != nil {
				pace.Sleep(ctx, retryPause)
			}
		}
	}
}

func collect(s *ledger.State, forged map[journal.Ref]bool, due []candidate) []candidate {
	for tx := range s.Due() {
		if forged[tx.Record.Ref] {
			continue
		}
		c := candidate{link: tx.Link(), record: tx.Record}
		if anchor, _, ok := s.Transaction(tx.Record.Subject.Ref); ok && anchor.Record.Device == tx.Record.Device.Whole() {
			c.key = anchor.Record.DeviceKey
		}
		if due = append(due, c); len(due) == journal.MaxGroup {
			break
		}
	}
	return due
}
