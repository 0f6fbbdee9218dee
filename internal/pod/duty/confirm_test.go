package duty

import (
	"crypto/ed25519"
	"slices"
	"testing"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func TestOnlyTheForgedReadingsOfABatchAreHeldBack(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	anchor := journal.Link{Ref: journal.Ref{Origin: "a", Position: 1}}
	keys := map[journal.Ref]ed25519.PublicKey{anchor.Ref: key.Public().(ed25519.PublicKey)}
	due := []*ledger.Transaction{{Record: journal.Record{Kind: journal.Register}}}
	for n := range uint64(journal.MaxGroup + 5) {
		r := journal.Record{Ref: journal.Ref{Position: n + 1}, Kind: journal.Reading, Subject: anchor, Sequence: n, Payload: []byte("{}")}
		r.DeviceSignature = ed25519.Sign(key, registry.SignedBytes(r.Device, r.Sequence, r.Payload))
		due = append(due, &ledger.Transaction{Record: r})
	}
	for _, sound := range [][]*ledger.Transaction{due, due[:1]} {
		if forged := forgeries(new(registry.BatchVerifier), sound, keys); forged != nil {
			t.Fatalf("among %d sound ones, %v are called forged", len(sound), forged)
		}
	}
	changed, keyless := due[2], due[len(due)-1]
	changed.Record.Payload, keyless.Record.Subject = []byte(`{"a":1}`), journal.Link{}
	if forged := forgeries(new(registry.BatchVerifier), due, keys); !slices.Equal(forged, []journal.Link{changed.Link(), keyless.Link()}) {
		t.Errorf("got %v, want the changed reading and the one without a key", forged)
	}
}
