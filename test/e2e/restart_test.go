package e2e

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

// memory is all that the pods must bring back.
type memory struct {
	Devices []struct {
		GUID     string `json:"device_id"`
		Name     string `json:"device_name"`
		Terminal string `json:"terminal_id"`
		Key      string `json:"sign_pubkey"`
	}
	Cloud, Fusion1, Fusion2 ledgerView
}

func TestEveryPodComesBackFromMySQL(t *testing.T) {
	t.Parallel()
	// Without a cache, no answer from before a restart can stand in for the restored state.
	bed := cluster.Bed(t, "terminals.count=2", "ledger.spec.cache.mode=None")
	applyDevice(bed, "meter", "fusion1")
	guid := awaitOnline(bed, "meter").Status.GUID
	bed.Kubectl("patch", "device", "meter", "--type=merge", `--patch={"spec": {"suspend": true}}`)
	harness.Await(bed.Namespace, "meter", "to fall silent", func(d *v1alpha1.Device) bool { return d.Status.Phase == "Offline" })

	for round, fault := range []struct {
		story  string
		inject func()
	}{
		{"Every pod is deleted at once.", func() { bed.Kubectl("delete", "pods", "--all") }},
		{"Every pod is killed at once, with entries that no snapshot holds.", func() {
			for _, pod := range bed.Pods(harness.OfLedger) {
				bed.Signal(pod.Name, syscall.SIGKILL)
			}
		}},
	} {
		one := bed.Service().StartWriter("fusion1", fmt.Sprint("one-", round))
		two := bed.Service().StartWriter("fusion2", fmt.Sprint("two-", round))
		one.AwaitMore(30)
		two.AwaitMore(30)
		one.Stop()
		two.Stop()
		before := awaitSettled(t, bed.Service())
		epoch := bed.Terminal("fusion1").Status.Epoch

		t.Log(fault.story)
		fault.inject()
		harness.Await(bed.Namespace, "fusion1", "to begin an epoch", func(ft *v1alpha1.FusionTerminal) bool { return ft.Status.Epoch > epoch })
		bed.AwaitReady()

		t.Logf("All come back with the same GUIDs, and the same %d transactions and weights.", before.Cloud.Summary.Total)
		if diff := cmp.Diff(before, awaitSettled(t, bed.Service())); diff != "" {
			t.Fatalf("the ledger has changed (-before +after):\n%s", diff)
		}
		one.Verify(bed.Service())
		two.Verify(bed.Service())
	}

	t.Log("The Device goes on under its GUID.")
	bed.Kubectl("patch", "device", "meter", "--type=merge", `--patch={"spec": {"suspend": false}}`)
	if again := awaitOnline(bed, "meter").Status.GUID; again != guid {
		t.Errorf("its GUID was %s, and is %s", guid, again)
	}
}

// awaitSettled waits until nothing is left to happen: the cloud has confirmed
// all that is heavy enough, and each terminal has read all that the cloud has.
func awaitSettled(t *testing.T, api *harness.API) (m memory) {
	t.Helper()
	const businessThreshold, all = 5, "?limit=1000"
	harness.Eventually(t, "the ledger to settle", func() error {
		m = memory{}
		if err := errors.Join(api.TryGet("/api/devices", &m.Devices), api.TryGet(cloudLedger+all, &m.Cloud),
			api.TryGet(terminalLedger("fusion1")+all, &m.Fusion1), api.TryGet(terminalLedger("fusion2")+all, &m.Fusion2)); err != nil {
			return err
		}
		for _, tx := range m.Cloud.Transactions {
			if tx.Status == "pending" && (tx.Type == "register" || tx.Weight >= businessThreshold) {
				return fmt.Errorf("%s %s is pending at weight %d", tx.Type, tx.ID, tx.Weight)
			}
		}
		for _, terminal := range []ledgerView{m.Fusion1, m.Fusion2} {
			if terminal.Summary.Total != m.Cloud.Summary.Total || terminal.Summary.Counts["pending"] != m.Cloud.Summary.Counts["pending"] {
				return fmt.Errorf("a terminal counts %+v, and the cloud %+v", terminal.Summary, m.Cloud.Summary)
			}
		}
		return nil
	})
	return m
}
