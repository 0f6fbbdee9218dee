package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestTheStandbyTakesOverAndNothingIsLost(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1")
	writer := bed.Service().StartWriter("fusion1", "writer")

	for _, fault := range []struct {
		story  string
		inject func(pod string)
	}{
		{"The active pod is deleted while a client writes.", func(pod string) { bed.Kubectl("delete", "pod", pod) }},
		{"Its successor is killed.", func(pod string) { bed.Signal(pod, syscall.SIGKILL) }},
	} {
		before := awaitStandby(bed, "fusion1")
		writer.AwaitMore(20)
		t.Log(fault.story)
		fault.inject(before.ActivePod)

		t.Log("A standby takes the Lease and the role, the epoch rises, and the writes go on.")
		standby := *harness.Await(bed.Namespace, "terminal-fusion1", "to change hands", func(l *coordinationv1.Lease) bool {
			return l.Spec.HolderIdentity != nil && *l.Spec.HolderIdentity != before.ActivePod
		}).Spec.HolderIdentity // After a deletion, that may be the pod's replacement.
		after := harness.Await(bed.Namespace, "fusion1", "to name "+standby, func(ft *v1alpha1.FusionTerminal) bool {
			return ft.Status.ActivePod == standby && ft.Status.Epoch > before.Epoch
		}).Status
		harness.Await(bed.Namespace, standby, "to be labelled active", func(p *corev1.Pod) bool { return p.Labels["fusionsim.dev/role"] == "active" })
		writer.AwaitMore(20)

		t.Log("The status and an Event say so.")
		if n := len(after.Failovers); n == 0 || after.Failovers[n-1].From != before.ActivePod || after.Failovers[n-1].To != standby {
			t.Errorf("the history doesn't end with %s to %s: %+v", before.ActivePod, standby, after.Failovers)
		}
		harness.Eventually(t, "the Event", func() error {
			for _, event := range bed.Events("fusion1") {
				if event.Reason == "Failover" && strings.Contains(event.Message, before.ActivePod) && strings.Contains(event.Message, standby) {
					return nil
				}
			}
			return fmt.Errorf("none names %s and %s", before.ActivePod, standby)
		})
	}

	t.Log("Every acknowledged reading is there, once.")
	writer.Stop()
}

// awaitStandby waits until a terminal of two pods has both, and returns its status.
func awaitStandby(bed *harness.Bed, terminal string) (status v1alpha1.FusionTerminalStatus) {
	bed.T.Helper()
	bed.AwaitReady()
	harness.Eventually(bed.T, "a ready standby", func() error {
		status = bed.Terminal(terminal).Status
		pods := bed.Pods(harness.OfTerminal + terminal + ",fusionsim.dev/role=standby")
		if len(pods) != 1 || !harness.IsReady(pods[0]) || status.ActivePod == "" || status.ActivePod == pods[0].Name {
			return fmt.Errorf("the active is %q, and %d pods stand by", status.ActivePod, len(pods))
		}
		return nil
	})
	return status
}
