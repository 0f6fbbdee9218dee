package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

// runPlugin runs a verb that must succeed, and decodes what it prints.
func runPlugin(bed *harness.Bed, into any, args ...string) {
	bed.T.Helper()
	out := bed.Kubectl(append([]string{"fusionsim", "--output=json"}, args...)...)
	bed.T.Log(out)
	harness.Check(bed.T, json.Unmarshal([]byte(out), into))
}

func pluginRefuses(bed *harness.Bed, cause string, args ...string) {
	bed.T.Helper()
	if out, err := bed.Try("", "kubectl", append([]string{"fusionsim"}, args...)...); err == nil || !strings.Contains(err.Error(), cause) {
		bed.T.Errorf("%v: got %q and %v, want a failure that says %q", args, out, err, cause)
	}
}

func TestAnExperimentIsExportedVerifiedAndReset(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1")
	api := bed.Service()
	posted := api.Register("fusion1", "posted")
	meter := addMeter(bed, "meter")
	reading := post(api, "fusion1", posted)
	awaitConfirmed(t, api, reading)

	t.Log("The ledger and its export are sound, and an edited export is not.")
	file := filepath.Join(t.TempDir(), "grid.jsonl")
	bed.Kubectl("fusionsim", "export", file)
	for _, args := range [][]string{{"verify"}, {"verify", file}, {"verify", file, "--offline"}} {
		var got struct {
			Sound         bool
			Confirmations int
		}
		if runPlugin(bed, &got, args...); !got.Sound || got.Confirmations == 0 {
			t.Errorf("%v: %+v", args, got)
		}
	}
	text, err := os.ReadFile(file)
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(file, []byte(strings.Replace(string(text), `"device_name":"posted"`, `"device_name":"forged"`, 1)), 0o600))
	pluginRefuses(bed, "entry fusion1:1", "verify", file)

	t.Log("An export can be of one device.")
	if rows := bed.Kubectl("fusionsim", "export", "--format=csv", "--device=meter", "--since=1h"); !strings.Contains(rows, meter) || strings.Contains(rows, posted) {
		t.Errorf("the export of %s is\n%s", meter, rows)
	}
	pluginRefuses(bed, "neither a GUID nor a Device", "export", "--device=nobody")
	pluginRefuses(bed, "neither a time with its zone", "export", "--since=yesterday")

	t.Log("A reset asks first. Then the ledger starts from genesis, and the Device registers again.")
	pluginRefuses(bed, "nothing was deleted", "reset")
	api.Get("/api/transactions/"+reading.ID, nil)
	_, err = bed.Try("grid\n", "kubectl", "fusionsim", "reset")
	harness.Check(t, err)
	harness.Await(bed.Namespace, "meter", "to be the first device", func(d *v1alpha1.Device) bool { return d.Status.GUID == posted && d.Status.Phase == "Online" })
	api = bed.Service()
	awaitReading(t, api, cloudLedger, posted, "confirmed")
	if r, err := api.Do(t.Context(), "GET", "/api/transactions/"+reading.ID, nil); err != nil || r.Status != 404 {
		t.Errorf("a reading from before the reset: %+v, %v", r, err)
	}
	bed.Kubectl("fusionsim", "verify")

	t.Log("It also removes a deleted Ledger's data.")
	bed.Kubectl("delete", "fusionterminal/fusion1", "ledger/grid")
	pluginRefuses(bed, "name it with --ledger", "reset", "--yes")
	var first, second struct{ DeletedEntries int }
	runPlugin(bed, &first, "reset", "--ledger=grid", "--yes")
	runPlugin(bed, &second, "reset", "--ledger=grid", "--yes")
	if first.DeletedEntries == 0 || second.DeletedEntries != 0 {
		t.Errorf("two resets deleted %d and %d entries", first.DeletedEntries, second.DeletedEntries)
	}
}
