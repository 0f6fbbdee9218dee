//go:build cluster

package cluster

import (
	"encoding/json"
	"fmt"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/test/harness"
)

// In a container a signal can be ignored or refused, so the kubelet's word is checked beside the drill's.
func TestDrillPassesWithEachFault(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, oneTerminal)
	drill := func(fault string) (victim string) {
		bed.AwaitReady()
		var report struct {
			From, To     string
			Acknowledged int
			Passed       bool
		}
		out := bed.Kubectl("fusionsim", "drill", fusion1, "--fault="+fault, "--output=json")
		harness.Check(t, json.Unmarshal([]byte(out), &report))
		if !report.Passed || report.Acknowledged == 0 || report.From == report.To {
			t.Fatalf("the %s drill reports %s", fault, out)
		}
		return report.From
	}

	drill("switchover")
	drill("freeze")
	if restarts := bed.Restarts(ofFusion1); restarts > 0 {
		t.Errorf("a switchover and a freeze caused %d restarts", restarts)
	}

	const killed = 128 + int32(syscall.SIGKILL)
	harness.Await(bed.Namespace, drill("crash"), fmt.Sprint("to restart after exit status ", killed), func(pod *corev1.Pod) bool {
		last := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated
		return last != nil && last.ExitCode == killed
	})

	t.Log("A Scenario halts pods through their own port, from a pod that has only its own account.")
	bed.AwaitReady()
	_, err := bed.Try(`{apiVersion: fusionsim.dev/v1alpha1, kind: Scenario, metadata: {name: halt}, spec: {ledgerName: grid, phases: [{
  name: halt, duration: 3m, load: {writes: 10, reads: 10}, until: failovers >= 2 && ledger.converged,
  actions: [{crash: {terminal: cloud}}, {for: 6s, freeze: {terminal: fusion1}}, {for: 6s, outage: {service: Redis}}],
  expect: [writes.lost == 0 && writes.duplicated == 0, ledger.verified]}]}}`, "kubectl", "fusionsim", "run", "-")
	harness.Check(t, err)
}
