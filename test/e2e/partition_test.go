package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func patch(bed *harness.Bed, kind, name, spec string) {
	bed.T.Helper()
	bed.Kubectl("patch", kind, name, "--type=merge", "--patch=spec: "+spec)
}

// addMeter applies a Device that reports to fusion1 ten times a second, and returns its GUID.
func addMeter(bed *harness.Bed, name string) string {
	bed.T.Helper()
	bed.Apply(fmt.Sprintf(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: %s}, spec: {terminalName: fusion1, telemetry: {interval: 100ms}}}`, name))
	return awaitOnline(bed, name).Status.GUID
}

func post(api *harness.API, terminal, guid string) (tx harness.Transaction) {
	answer := struct {
		Tx *harness.Transaction `json:"business_tx"`
	}{&tx}
	api.Post(harness.TelemetryPath(terminal, guid), nil, &answer)
	return tx
}

func awaitConfirmed(t *testing.T, api *harness.API, txs ...harness.Transaction) {
	t.Helper()
	for _, tx := range txs {
		harness.Eventually(t, "the confirmation of "+tx.ID, func() error {
			if err := api.TryGet("/api/transactions/"+tx.ID, &tx); err != nil || tx.Status != "pending" {
				return err
			}
			return fmt.Errorf("its weight is %d", tx.Weight)
		})
	}
}

// awaitUnknown waits until the list has this many devices whose terminals are not heard from.
func awaitUnknown(t *testing.T, api *harness.API, want int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(want, " devices to be unknown"), func() error {
		var devices []map[string]any
		if err := api.TryGet("/api/devices?online=unknown", &devices); err != nil || len(devices) == want {
			return err
		}
		return fmt.Errorf("they are %v", devices)
	})
}

// awaitAgreement pauses the simulated devices, and waits until every origin shows the same ledger.
func awaitAgreement(t *testing.T, bed *harness.Bed, terminals ...string) {
	t.Helper()
	patch(bed, "ledger", harness.Ledger, "{suspend: true}")
	api := bed.Service()
	harness.Eventually(t, "all origins to agree", func() error {
		describe := func(path string) string {
			var view ledgerView
			if err := api.TryGet(path, &view); err != nil {
				return path + ": " + err.Error()
			}
			return fmt.Sprintf("%d transactions, %d tips, %d pending", view.Summary.Total, view.Summary.Tips, view.Summary.Counts["pending"])
		}
		for _, terminal := range terminals {
			if cloud, own := describe(cloudLedger), describe(terminalLedger(terminal)); own != cloud {
				return fmt.Errorf("%s has %s, and the cloud %s", terminal, own, cloud)
			}
		}
		return nil
	})
	bed.AwaitCondition("Ledger", harness.Ledger, "Converged", metav1.ConditionTrue)
	patch(bed, "ledger", harness.Ledger, "{suspend: false}")
}

func TestOriginsConvergeAfterAPartitionAndAfterTheCloudsAbsence(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1")
	api := bed.Service()
	addMeter(bed, "mainland")
	island := api.Register("fusion2", "island")
	awaitConfirmed(t, api, post(api, "fusion2", island))
	// postFor returns what fusion2 has accepted in a period, and checks that none of it is confirmed.
	postFor := func(period time.Duration, meanwhile ...string) (accepted []harness.Transaction) {
		for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(time.Second) {
			accepted = append(accepted, post(api, "fusion2", island))
			for _, path := range meanwhile {
				api.Get(path, nil)
			}
		}
		var view ledgerView
		if api.Get(terminalLedger("fusion2"), &view, "Cache-Control", "no-cache"); view.Summary.Counts["pending"] < len(accepted) {
			t.Fatalf("fusion2 has %d pending transactions, and accepted %d that nobody can have confirmed", view.Summary.Counts["pending"], len(accepted))
		}
		return accepted
	}

	t.Log("A terminal that is cut off for a minute goes on accepting readings.")
	patch(bed, "fusionterminal", "fusion2", "{link: {partitioned: true}}")
	if c := bed.AwaitCondition("Ledger", harness.Ledger, "Converged", metav1.ConditionFalse, "Partitioned"); !strings.Contains(c.Message, "fusion2") {
		t.Errorf("the condition doesn't name the terminal: %s", c.Message)
	}
	accepted := postFor(time.Minute, "/api/topology", "/api/cloud/ledger", terminalLedger("fusion1"), "/api/devices/"+island+"/telemetry?limit=5")
	for _, tx := range accepted[len(accepted)/2:] {
		if api.Get("/api/transactions/"+tx.ID, &tx); tx.Status != "pending" {
			t.Fatalf("queries have carried %s across the partition: it is %s", tx.ID, tx.Status)
		}
	}
	harness.Await(bed.Namespace, harness.Ledger, "to show its lag both ways", func(l *v1alpha1.Ledger) bool {
		return len(l.Status.Lag) == 2 && l.Status.Lag[1].Inbound > 0 && l.Status.Lag[1].Outbound > 0
	})
	if slipped := harness.Read[v1alpha1.Ledger](bed.Namespace, harness.Ledger).Status.Slipped; slipped != 0 {
		t.Errorf("%d entries have slipped past the partition", slipped)
	}
	var mainland ledgerView
	if api.Get(terminalLedger("fusion1"), &mainland); mainland.Summary.Counts["hard_deleted"] == 0 {
		t.Errorf("meanwhile, fusion1 has pruned nothing: %v", mainland.Summary.Counts)
	}

	awaitUnknown(t, api, 1)

	t.Log("A read that asks for what the cut-off terminal has written takes it through MySQL, and that is counted.")
	version := api.Post(harness.TelemetryPath("fusion2", island), nil, nil).Header.Get("X-Ledger-Version")
	api.Get(cloudLedger, nil, "X-Ledger-Version", version)
	harness.Await(bed.Namespace, harness.Ledger, "to count what has slipped", func(l *v1alpha1.Ledger) bool { return l.Status.Slipped >= int64(len(accepted)/2) })

	t.Log("After healing they are confirmed, over a slow link too.")
	patch(bed, "fusionterminal", "fusion2", "{link: {partitioned: false, delay: 100ms, jitter: 50ms}}")
	awaitConfirmed(t, api, accepted...)
	awaitUnknown(t, api, 0)
	awaitAgreement(t, bed, "fusion1", "fusion2")

	t.Log("The same holds with the cloud away.")
	patch(bed, "ledger", harness.Ledger, "{cloud: {replicas: 0}}")
	harness.Eventually(t, "the cloud's pod to go", func() error {
		if pods := bed.Kubectl("get", "pods", "--selector=fusionsim.dev/origin=cloud", "--output=name"); pods != "" {
			return fmt.Errorf("there is %s", pods)
		}
		return nil
	})
	bed.AwaitCondition("Ledger", harness.Ledger, "Converged", metav1.ConditionFalse, "OriginAway")
	accepted = postFor(10 * time.Second)
	patch(bed, "ledger", harness.Ledger, "{cloud: {replicas: 1}}")
	awaitConfirmed(t, api, accepted...)
	awaitAgreement(t, bed, "fusion1", "fusion2")
	bed.Kubectl("fusionsim", "verify")
}

func TestTerminalsJoinAndLeaveALedgerWhoseHistoryIsCut(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1",
		"ledger.spec.retention=1s", "ledger.spec.snapshot.interval=1s", "ledger.spec.consensus.tipSelection=Weighted")
	api := bed.Service()
	addMeter(bed, "stayer")
	leaver := api.Register("fusion2", "leaver")
	awaitTaken := func(tx harness.Transaction) {
		harness.Eventually(t, "retention to take a reading", func() error {
			if r, err := api.Do(t.Context(), "GET", "/api/transactions/"+tx.ID, nil, "Cache-Control", "no-cache"); err != nil || r.Status != 404 {
				return fmt.Errorf("got %v, %w", r, err)
			}
			return nil
		})
	}
	awaitTaken(post(api, "fusion2", leaver))

	t.Log("What a terminal accepted before it left is confirmed, and retention goes on without it.")
	last := post(api, "fusion2", leaver)
	bed.Kubectl("delete", "fusionterminal", "fusion2")
	awaitTaken(last)

	t.Log("A newcomer catches up, and gets a registration confirmed by weight.")
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: FusionTerminal, metadata: {name: newcomer}, spec: {ledgerName: grid, replicas: 1}}`)
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: weighed}, spec: {terminalName: newcomer, autoConfirm: false}}`)
	awaitOnline(bed, "weighed")
	awaitAgreement(t, bed, "fusion1", "newcomer")
	if stored := harness.Read[v1alpha1.Ledger](bed.Namespace, harness.Ledger).Status.StoredBytes; stored <= 0 {
		t.Errorf("the Ledger has stored %d bytes", stored)
	}
	harness.Eventually(t, "verify to get through between two cuts", func() error {
		_, err := bed.Try("", "kubectl", "fusionsim", "verify")
		if err != nil && !strings.Contains(err.Error(), "try again") {
			t.Fatal(err)
		}
		return err
	})
}
