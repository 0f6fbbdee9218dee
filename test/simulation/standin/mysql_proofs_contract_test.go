package standin

import (
	"slices"
	"testing"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestWhatAReceiptNeedsIsFound(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, cloud := s.Context(), s.lead("a"), s.lead(contract.Cloud)
		group := a.add(slices.Repeat([]journal.Record{reading(1)}, 70)...)
		entries := group.Entries
		confirmations := cloud.add(
			journal.Record{Kind: journal.ConfirmRange, Time: 1, Range: &journal.Range{Origin: "a", First: 64, Last: journal.Head{Position: 66}}},
			journal.Record{Kind: journal.Confirm, Time: 2, Subject: entries[0].Link()},
		).Entries
		for position, want := range map[int][]journal.Entry{1: confirmations[1:], 2: nil, 63: nil, 64: confirmations[:1], 66: confirmations[:1], 67: nil} {
			s.same("a confirmation", want, podtest.Must(a.Confirmation(ctx, entries[position-1].Link())))
		}
		rows := podtest.Must(cloud.Chain(ctx, "a", 69, 99))
		s.same("the end of a log", []journal.Chained{
			{Position: 69, ID: entries[68].ID, Chain: rows[0].Chain},
			{Position: 70, ID: entries[69].ID, Chain: journal.Head{Hash: rows[0].Chain}.Next(entries[69].ID).Hash, Signature: group.Signature},
		}, rows)
	})
}
