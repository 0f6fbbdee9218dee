package simulation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
)

// eventually waits for something that must come soon once no fault is left.
func (b *testBed) eventually(what string, try func() error) bool {
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		err := try()
		if err == nil || b.over() {
			return err == nil
		}
		if _, differs := errors.AsType[difference](err); time.Since(began) > time.Minute {
			b.violate(map[bool]string{false: stuck, true: disagreement}[differs], "waited a minute for %s: %v", what, err)
			return false
		}
	}
}

// difference is a pod's answer that is not what MySQL's logs say.
type difference struct{ got, want any }

func (d difference) Error() string {
	return fmt.Sprintf("it has %+v, and the logs say %+v", d.got, d.want)
}

// checkAgreement makes each pod the active in its turn, since only an active shows its state, and compares that with the logs.
func (c *client) checkAgreement() {
	for _, p := range c.podsOf("") {
		agreed := c.eventually(p.name+" to lead, and to agree with the logs", func() error {
			if c.holder(p.origin) != p.name {
				c.leases.Annotate(leaseOf(p.origin), contract.AnnotationSuccessor, p.name)
			}
			status, err := contract.GetStatus.Call(context.Background(), c.http, p.target(), struct{}{})
			if err != nil || !status.Active || !status.Storage.OK {
				return errors.Join(err, fmt.Errorf("it takes no writes: %+v", status.Storage))
			}
			return cmp.Or(c.logs.compare(p.origin, status), c.compareDevices(p))
		})
		if !agreed {
			return
		}
	}
}

func (l *committedLogs) compare(origin string, status contract.Status) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for tx := range l.state.Due() {
		return fmt.Errorf("the cloud has not confirmed %s", tx.Record.Ref)
	}
	if level := l.state.LevelOf(origin); level != journal.TopLevel {
		return fmt.Errorf("its log is at level %d", level)
	}
	type totals struct {
		Transactions, Confirmed, Pending, LackingWeight, Bytes uint64
		Tips, Devices, Commands                                int
	}
	counts := l.state.Counts()
	got := totals{status.Transactions, status.Confirmed, status.Pending, status.LackingWeight, status.StoredBytes, status.Tips, status.Devices, status.PendingCommands}
	want := totals{
		counts.Total(), counts.Confirmed(), counts.Pending, l.state.LackingWeight(), l.state.StoredBytes(),
		l.state.Tips(), l.state.DeviceCounts(origin, func(string) bool { return false }).All, len(l.state.PendingCommands(origin)),
	}
	if got != want {
		return difference{got, want}
	}
	return nil
}

// compareDevices compares all that an active says of each live device with the logs.
func (c *client) compareDevices(p *pod) error {
	c.logs.mu.Lock()
	devices := slices.SortedFunc(c.logs.state.Devices(), func(a, b ledger.Device) int { return bytes.Compare(a.GUID[:], b.GUID[:]) })
	c.logs.mu.Unlock()
	for _, d := range devices {
		a := c.request(p, http.MethodGet, "/api/devices/"+d.GUID.String(), "", http.Header{"Cache-Control": {"no-cache"}})
		want := deviceData{
			DeviceID: d.GUID.String(), Name: d.Profile.Name, Terminal: d.Terminal(), Registration: d.Registration.ID.String(),
			Key: base64.StdEncoding.EncodeToString(d.PublicKey), Online: d.Online, Sequence: d.Sequence, Messages: d.Counters.Messages,
		}
		if a.Data.deviceData != want {
			return difference{a.Data.deviceData, want}
		}
	}
	return nil
}

// checkVerify does what `kubectl fusionsim verify` does.
func (c *client) checkVerify() {
	ctx, target := context.Background(), c.podsOf(contract.Cloud)[0].target()
	keys := map[string]ed25519.PublicKey{}
	for _, origin := range origins {
		keys[origin] = keyOf(origin).Public().(ed25519.PublicKey)
	}
	c.eventually("verify to read the logs", func() error {
		logs, err := contract.ListLogs.Call(ctx, c.http, target, struct{}{})
		if err != nil {
			return err
		}
		scope := audit.Scope{Namespace: namespace, Ledger: ledgerName, Logs: logs}
		_, err = audit.Verify(scope, audit.Merge(scope, func(q contract.LogQuery) (contract.LogPage, error) {
			return contract.ReadLog.Call(ctx, c.http, target, q)
		}), keys)
		if _, found := errors.AsType[*audit.Finding](err); found {
			c.violate(unsound, "%v", err)
			return nil
		}
		return err // retention may have overtaken it
	})
}

// check checks a run whose faults are over, and whose clients have stopped.
func (all *clients) check() {
	all.edit(func() { all.ledger.Spec.Suspend = true })
	auditor := all.connect("auditor")
	auditor.http.Timeout = 10 * time.Second
	auditor.awaitResults()
	auditor.checkAgreement()
	auditor.checkVerify()
	all.reader.finish()
	all.webhook.finish()
	all.shutDown()
	all.reader.check()
	all.webhook.check()
	all.logs.checkAcknowledged(all.writes)
	checkSequences(all.history, all.operations)
}
