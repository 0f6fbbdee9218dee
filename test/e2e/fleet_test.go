package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestAFleetFromTheChart(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1", "fleets[0].name=meters")
	// awaitFleet checks how many Devices each terminal has, and that the registry has just those.
	awaitFleet := func(onFusion1, onFusion2 int) (guids map[string]string) {
		t.Helper()
		bed.AwaitCondition("DeviceFleet", "meters", "Ready", metav1.ConditionTrue)
		var list v1alpha1.DeviceList
		harness.Check(t, cluster.Client.List(t.Context(), &list, client.InNamespace(bed.Name)))
		guids, load := map[string]string{}, map[string]int{}
		var all []string
		for _, device := range list.Items {
			guids[device.Name], all = device.Status.GUID, append(all, device.Status.GUID)
			load[device.Spec.TerminalName]++
		}
		if load["fusion1"] != onFusion1 || load["fusion2"] != onFusion2 {
			t.Fatalf("the terminals have %v, want %d and %d", load, onFusion1, onFusion2)
		}
		awaitListed(bed, all...)
		return guids
	}

	t.Log("It scales, spreads over the terminals, and has one condition to wait on.")
	bed.Kubectl("scale", "devicefleet", "meters", "--replicas=20")
	bed.Kubectl("wait", "--for=condition=Ready", "devicefleet/meters", "--timeout="+harness.Patience.String())
	before := awaitFleet(10, 10)
	if listing := strings.Join(strings.Fields(bed.Kubectl("get", "fsf")), " "); !strings.HasPrefix(listing, "NAME READY DESIRED ONLINE AGE meters True 20 20") {
		t.Errorf("the listing is %q", listing)
	}
	if leases, events := bed.Kubectl("get", "leases", "--output=name"), bed.Events("meters-19"); strings.Contains(leases, "device-") || len(events) > 0 {
		t.Errorf("want no Lease and no Event for its Devices, got %s and %v", leases, events)
	}

	t.Log("A new template reaches the readings.")
	patchSpec(bed, "devicefleet/meters", `{"template": {"spec": {"telemetry": {"metrics": {"phase": {"constant": 2}}}}}}`)
	awaitLatest(bed, before["meters-0"], "phase", 2.0)
	awaitLatest(bed, before["meters-19"], "phase", 2.0)

	t.Log("Shrinking retires devices. Those of a terminal that is struck off move, and keep their GUIDs.")
	patchSpec(bed, "devicefleet/meters", `{"replicas": 4, "terminalNames": ["fusion1"]}`)
	for name, guid := range awaitFleet(4, 0) {
		if guid != before[name] {
			t.Errorf("%s had GUID %s, and has %s", name, before[name], guid)
		}
	}

	t.Log("Deleting the fleet retires the rest.")
	bed.Kubectl("delete", "devicefleet", "meters")
	awaitListed(bed)
	harness.Eventually(t, "its Devices to go", func() error {
		if left := bed.Kubectl("get", "devices", "--output=name"); left != "" {
			return fmt.Errorf("there are %s", left)
		}
		return nil
	})
}
