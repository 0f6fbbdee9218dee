package duty_test

import (
	"testing"

	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func confirmedOf(g *podtest.Grid, terminal string) int {
	return g.Count("SELECT COUNT(*) FROM ledger_transactions WHERE terminal_id = ? AND tx_type = 'business' AND confirmed_at IS NOT NULL", terminal)
}

func TestASpammerConfirmsItselfUnlessASecondTerminalMustApprove(t *testing.T) {
	for name, c := range map[string]struct{ minTerminals, alone int }{"one terminal": {1, 98}, "two terminals": {2, 0}} {
		t.Run(name, func(t *testing.T) {
			g := podtest.NewGrid(t)
			g.MinTerminals = c.minTerminals
			g.Behaviors.Store("spammer", dag.Spam)
			cloud, spammer, honest := g.Lead("cloud", podtest.Confirm).BeginTopLevel(), g.Lead("spammer").BeginTopLevel(), g.Lead("honest").BeginTopLevel()
			meter := honest.Register("meter", true)
			spammer.CatchUp()
			spammer.ReportAtOnce(spammer.Register("flood", true), 100, "{}")
			podtest.SaveSnapshots(cloud, spammer, honest)
			if got := confirmedOf(g, "spammer"); got != c.alone {
				t.Fatalf("%d are confirmed with no honest approval, want %d", got, c.alone)
			}

			// Long past their weight, and after a restart, they still learn of a late approver.
			cloud.Stop()
			cloud = g.Lead("cloud", podtest.Confirm)
			honest.Report(meter, journal.BlockSize)
			podtest.Settle(cloud, spammer, honest)
			if got, own := confirmedOf(g, "spammer"), confirmedOf(g, "honest"); got != 100 || (own == 0) != (c.minTerminals == 2) {
				t.Errorf("with honest approval %d are confirmed, and %d of the honest terminal, which only it approves", got, own)
			}
			if cloud.Summary() != spammer.Summary() {
				t.Errorf("the cloud has %s, and a terminal %s", cloud.Summary(), spammer.Summary())
			}
		})
	}
}
