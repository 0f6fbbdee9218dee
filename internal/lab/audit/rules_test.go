package audit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestVerifyFindsAnInvalidReadingInALogThatIsProperlySigned(t *testing.T) {
	for _, c := range []struct {
		name        string
		sequence    uint64
		autoConfirm bool
		want        string
	}{
		{"a valid one", 6, false, ""},
		{"autoConfirm", 6, true, "it claims autoConfirm"},
		{"the same sequence", 5, false, "it replays sequence 5"},
		{"an earlier sequence", 4, false, "it replays sequence 4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := podtest.NewGrid(t)
			a := g.Lead("a")
			meter := a.RegisterWith(gate.RegisterRequest{DeviceName: "meter", PublicKey: podtest.PublicKey("meter")})
			last := podtest.Must(a.Gate.Record(t.Context(), gate.FromHTTP, podtest.Signed("meter", meter, 5, "{}"))[0].Wait(t.Context()))

			// A writer would refuse to commit it, so it goes straight to MySQL.
			r := last.Entry.Record
			r.Position, r.Sequence, r.AutoConfirm = 3, c.sequence, c.autoConfirm
			r.DeviceSignature = podtest.Signed("meter", meter, c.sequence, "{}").Signature
			var head journal.Head
			a.State.Read(func(s *ledger.State) { head = s.Head("a") })
			podtest.Check(a.Store.Append(t.Context(), a.Term.Epoch, journal.Seal(g.Key("a"), head, []journal.Entry{journal.NewEntry(r)})))

			_, live := verify(logs(g, contract.Filter{}))
			_, exported := verifyExport(export(g, audit.WriteJSONL, contract.Filter{}))
			for _, err := range []error{live, exported} {
				_, found := errors.AsType[*audit.Finding](err)
				if c.want == "" && err != nil || c.want != "" && (!found || !strings.Contains(err.Error(), "entry a:3: "+c.want)) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			}
		})
	}
}

func TestVerifyFindsAConfirmationThatLacksTerminals(t *testing.T) {
	g := podtest.NewGrid(t)
	cloud, a := g.Lead("cloud", podtest.Confirm), g.Lead("a")
	a.Report(a.Register("meter", true), 10)
	podtest.Settle(cloud, a)
	g.Exec("UPDATE ledgers SET min_terminals = 2") // as if the cloud had ignored it
	_, live := verify(logs(g, contract.Filter{}))
	_, exported := verifyExport(export(g, audit.WriteJSONL, contract.Filter{}))
	for _, err := range []error{live, exported} {
		if _, found := errors.AsType[*audit.Finding](err); !found || !strings.Contains(err.Error(), "needs 2 terminals, and only these have approved: a") {
			t.Errorf("got %v", err)
		}
	}
}
