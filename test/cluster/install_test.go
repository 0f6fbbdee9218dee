//go:build cluster

package cluster

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

// The namespaces of the operator and of every bed enforce the restricted level,
// so a pod that runs has passed it.
func TestReadyMeansThatAWriteSucceeds(t *testing.T) {
	t.Parallel()
	bed := cluster.EmptyBed(t)

	// Writes go to a pod: a node's rules for a Service trail the pods, unseen by any operator.
	writeWhenReady := func(device string) (*harness.API, string) {
		bed.Kubectl("wait", "--for=condition=Ready", "ledger/grid", timeout)
		pods := bed.Pods(harness.OfLedger)
		ready := slices.IndexFunc(pods, harness.IsReady)
		if ready < 0 {
			t.Fatal("the Ledger is Ready, and none of its pods is")
		}
		api := bed.Pod(pods[ready].Name)
		guid, _ := writeOnce(api, fusion1, device+"-1")
		writeOnce(api, "fusion2", device+"-2")
		writeOnce(api, "fusion3", device+"-3")
		return api, guid
	}

	t.Log("The chart needs no values, and brings MySQL and Redis.")
	bed.Helm("install", "grid", topologyChart)
	api, guid := writeWhenReady("first")
	bed.Kubectl("wait", "--for=condition=CacheReady", "ledger/grid", timeout)
	settings := bed.Kubectl("exec", "mysql-grid-0", "--", "mysql", "--user=root", "--skip-column-names",
		"--execute=SELECT @@log_bin, @@innodb_buffer_pool_size DIV 1048576, @@max_connections")
	if got := strings.Fields(settings); !slices.Equal(got, []string{"0", "256", "1000"}) {
		t.Errorf("MySQL's binary log, buffer pool in MiB and connections are %v", got)
	}

	t.Log("Without MySQL the Ledger isn't Ready, and a write fails.")
	bed.Kubectl("scale", "statefulset/mysql-grid", "--replicas=0")
	bed.Kubectl("wait", "--for=delete", "pod/mysql-grid-0", timeout)
	bed.Kubectl("wait", "--for=condition=Ready=False", "ledger/grid", timeout)
	refusal, err := api.Do(t.Context(), http.MethodPost, harness.TelemetryPath(fusion1, guid), struct{}{})
	harness.Check(t, err)
	if refusal.Status != http.StatusServiceUnavailable {
		t.Errorf("a write got %d %s, want 503", refusal.Status, refusal.Body)
	}
	// Each terminal notices by itself, and until then the Ledger's status would trail it.
	bed.Kubectl("wait", "--for=condition=Ready=False", "fusionterminals", "--all", timeout)

	t.Log("MySQL returns with its volume, and Ready means the same again.")
	bed.Kubectl("scale", "statefulset/mysql-grid", "--replicas=1")
	api, _ = writeWhenReady("second")
	if readings, err := api.TryReadings(guid); err != nil || len(readings) == 0 {
		t.Errorf("the first reading is gone: %v", err)
	}
	if restarts := bed.Restarts(""); restarts > 0 {
		t.Errorf("pods restarted %d times", restarts)
	}
}
