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

func TestACompactFleet(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1", "fleets[0].name=meters", "fleets[0].spec.mode=Compact",
		"fleets[0].spec.template.metadata.labels.site=north", "fleets[0].spec.template.spec.firmware.version=v1")
	awaitFleet := func(onFusion1, onFusion2 int) (guids map[string]string) {
		t.Helper()
		bed.AwaitCondition("DeviceFleet", "meters", "Ready", metav1.ConditionTrue)
		harness.Eventually(t, "the list of devices", func() error {
			var listed []struct {
				GUID     string `json:"device_id"`
				Name     string `json:"device_name"`
				Terminal string `json:"terminal_id"`
			}
			bed.Service().Get("/api/devices?compact_fleet=meters", &listed, "Cache-Control", "no-cache")
			load := map[string]int{}
			guids = map[string]string{}
			for _, d := range listed {
				guids[d.Name] = d.GUID
				load[d.Terminal]++
			}
			if load["fusion1"] != onFusion1 || load["fusion2"] != onFusion2 {
				return fmt.Errorf("the terminals have %v", load)
			}
			return nil
		})
		return guids
	}

	t.Log("It scales without a Device, and its devices take commands by their labels.")
	bed.Kubectl("scale", "devicefleet", "meters", "--replicas=7")
	before := awaitFleet(4, 3)
	if listing := strings.Join(strings.Fields(bed.Kubectl("get", "fsf,fsd")), " "); !strings.Contains(listing, "meters True 7 7") || strings.Contains(listing, "meters-0") {
		t.Errorf("the listing is %q", listing)
	}
	if out := bed.Kubectl("fusionsim", "command", "--selector=site=north", "relay", "state=open"); strings.Count(out, "succeeded") < 7 {
		t.Errorf("the command gives %s", out)
	}
	bed.Kubectl("fusionsim", "command", "meters-6", "upgrade", "version=v2")
	harness.Await(bed.Namespace, "meters", "to count versions", func(f *v1alpha1.DeviceFleet) bool {
		return f.Status.Versions["v1"] == 6 && f.Status.Versions["v2"] == 1
	})

	t.Log("A new template reaches the readings, also one that replays a file.")
	bed.Kubectl("create", "configmap", "day", "--from-literal=day.csv=phase\n2\n")
	patchSpec(bed, "devicefleet/meters", `{"template": {"spec": {"telemetry": {"replay": {"configMapKeyRef": {"name": "day", "key": "day.csv"}}}}}}`)
	awaitLatest(bed, before["meters-5"], "phase", 2.0)

	t.Log("A Device that has one of its names is named.")
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: meters-7}, spec: {terminalName: fusion1}}`)
	bed.AwaitCondition("Device", "meters-7", "Ready", metav1.ConditionTrue)
	bed.Kubectl("scale", "devicefleet", "meters", "--replicas=8")
	if c := bed.AwaitCondition("DeviceFleet", "meters", "Ready", metav1.ConditionFalse, "IdentityTaken"); !strings.Contains(c.Message, "Device meters-7") {
		t.Errorf("the message is %q", c.Message)
	}
	bed.Kubectl("delete", "device", "meters-7")

	t.Log("The devices of a terminal that is struck off move, and keep their GUIDs. Deleting the fleet retires them.")
	bed.Kubectl("scale", "fusionterminal", "fusion2", "--replicas=0")
	bed.Kubectl("wait", "--for=delete", "pods", "--selector=fusionsim.dev/terminal=fusion2", "--timeout="+harness.Patience.String())
	patchSpec(bed, "devicefleet/meters", `{"replicas": 4, "terminalNames": ["fusion1"]}`)
	bed.AwaitCondition("DeviceFleet", "meters", "Ready", metav1.ConditionFalse, "TerminalUnavailable")
	bed.Kubectl("scale", "fusionterminal", "fusion2", "--replicas=1")
	for name, guid := range awaitFleet(4, 0) {
		if guid != before[name] {
			t.Errorf("%s had GUID %s, and has %s", name, before[name], guid)
		}
	}
	bed.Kubectl("delete", "devicefleet", "meters")
	awaitListed(bed)
}
