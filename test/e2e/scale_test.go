package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestScalingUnderReadLoadFailsNoRequest(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1", "terminals.spec.replicas=1", "devices.perTerminal=2")
	before := bed.Terminal("fusion1").Status
	served, stop := startReaders(t, bed)

	t.Log("A terminal is scaled from one pod to eight while clients read, and each comes to serve connections that are kept alive.")
	bed.Kubectl("scale", "fusionterminal", "fusion1", "--replicas=8")
	harness.Await(bed.Namespace, "fusion1", "to have eight pods", func(ft *v1alpha1.FusionTerminal) bool { return ft.Status.ReadyReplicas == 8 })
	for _, pod := range bed.Pods(harness.OfTerminal + "fusion1") {
		harness.Eventually(t, pod.Name+" to serve", func() error {
			if _, ok := served.Load(pod.Name); !ok {
				return errors.New("no answer has named it")
			}
			return nil
		})
	}

	t.Log("It is scaled back, and keeps its active pod.")
	bed.Kubectl("scale", "fusionterminal", "fusion1", "--replicas=2")
	harness.Eventually(t, "two pods to be gone", func() error {
		if pods := strings.Fields(bed.Kubectl("get", "pods", "--selector="+harness.OfTerminal+"fusion1", "--output=name")); len(pods) != 2 {
			return fmt.Errorf("there are %v", pods)
		}
		return nil
	})
	stop()
	if after := bed.Terminal("fusion1").Status; after.ActivePod != before.ActivePod || after.Epoch != before.Epoch {
		t.Errorf("the active changed from %s in epoch %d to %s in epoch %d", before.ActivePod, before.Epoch, after.ActivePod, after.Epoch)
	}
}

// startReaders reads until stop, and fails the test if any request does. The map's keys are the pods that have answered.
func startReaders(t *testing.T, bed *harness.Bed) (served *sync.Map, stop func()) {
	t.Helper()
	served = new(sync.Map)
	reading, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for _, path := range slices.Repeat([]string{"/api/health", "/api/devices", cloudLedger, terminalLedger("fusion1")}, 8) {
		api := bed.Service() // a connection of its own
		readers.Go(func() {
			for ; reading.Err() == nil; time.Sleep(100 * time.Millisecond) {
				answer, err := api.Do(context.WithoutCancel(reading), http.MethodGet, path, nil)
				if err == nil {
					err = answer.Decode(nil)
				}
				if err != nil {
					t.Errorf("GET %s: %v", path, err)
					return
				}
				served.Store(answer.Header.Get("X-Pod"), true)
			}
		})
	}
	stop = func() { cancel(); readers.Wait() }
	t.Cleanup(stop)
	return served, stop
}
