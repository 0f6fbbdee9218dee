package e2e

import (
	"fmt"
	"testing"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestPlugin(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1")
	awaitActive := func(pod string) {
		t.Helper()
		harness.Await(bed.Namespace, "fusion1", "to name "+pod+" as its active", func(f *v1alpha1.FusionTerminal) bool { return f.Status.ActivePod == pod })
	}

	t.Log("promote hands over to any standby, or to the one named")
	var there, back, cloud struct{ From, To string }
	runPlugin(bed, &there, "promote", "fusion1")
	awaitActive(there.To)
	runPlugin(bed, &back, "promote", "fusion1", there.From)
	if there.To == there.From || back.From != there.To || back.To != there.From {
		t.Errorf("there and back went %+v, and then %+v", there, back)
	}
	runPlugin(bed, &cloud, "promote", "cloud")
	harness.Await(bed.Namespace, harness.Ledger, "to have a new active", func(l *v1alpha1.Ledger) bool {
		return l.Status.Cloud.ActivePod == cloud.To && cloud.To != cloud.From
	})
	pluginRefuses(bed, "is already the active", "promote", "fusion1", back.To)
	pluginRefuses(bed, `no running pod "`+cloud.To, "promote", "fusion1", cloud.To)
	pluginRefuses(bed, `no terminal "fusion9"; it has fusion1`, "promote", "fusion9")

	t.Log("a user who may only look is told what is missing")
	bed.Kubectl("create", "role", "looker", "--verb=list", "--resource=pods,fusionterminals")
	bed.Kubectl("create", "rolebinding", "looker", "--role=looker", "--user=looker")
	harness.Eventually(t, "the binding to take effect", func() error {
		_, err := bed.Try("", "kubectl", "get", "pods", "--as=looker")
		return err
	})
	pluginRefuses(bed, "permission to create pods/portforward", "drill", "fusion1", "--as=looker")

	t.Log("a drill passes under each fault, and the fault is real")
	var acknowledged int
	for _, fault := range []struct{ name, reason string }{
		{"switchover", "Requested"}, {"freeze", "MissedRenewals"}, {"crash", "ConnectionRefused"},
	} {
		var got struct {
			From, To, Reason string
			Acknowledged     int
			GapSeconds       float64
			Passed           bool
		}
		runPlugin(bed, &got, "drill", "--fault", fault.name, "--rate=20", "--freeze-for=8s")
		if !got.Passed || got.Reason != fault.reason || got.To == got.From || got.GapSeconds <= 0 {
			t.Errorf("%s: got %+v, want a pass, and a takeover for the reason %s", fault.name, got, fault.reason)
		}
		// The last renewal can be a second old when the pod freezes.
		if fault.name == "freeze" && got.GapSeconds < 1 {
			t.Errorf("a gap of %.3f s is shorter than a takeover on missed renewals can be", got.GapSeconds)
		}
		awaitActive(got.To)
		acknowledged += got.Acknowledged
	}
	harness.Eventually(t, "the crash, and nothing else, to restart a pod", func() error {
		if restarts := bed.Restarts(harness.OfLedger); restarts != 1 {
			return fmt.Errorf("there are %d restarts", restarts)
		}
		return nil
	})

	t.Log("the drills shared one device, which has as many readings as they reported")
	var devices []struct {
		GUID string `json:"device_id"`
	}
	api := bed.Pod(bed.Terminal("fusion1").Status.ActivePod)
	if api.Get("/api/devices", &devices); len(devices) != 1 {
		t.Fatalf("the ledger has the devices %v", devices)
	}
	harness.Eventually(t, "the archive to agree", func() error {
		readings, err := api.TryReadings(devices[0].GUID)
		if err == nil && len(readings) != acknowledged {
			return fmt.Errorf("it has %d readings, not %d", len(readings), acknowledged)
		}
		return err
	})

	t.Log("without a standby, both verbs refuse")
	bed.Kubectl("scale", "fusionterminal", "fusion1", "--replicas=1")
	harness.Await(bed.Namespace, "fusion1", "to have one pod", func(f *v1alpha1.FusionTerminal) bool { return f.Status.Replicas == 1 })
	pluginRefuses(bed, "has no standby", "drill", "--fault=crash")
	pluginRefuses(bed, "has no standby", "promote", "fusion1")
}
