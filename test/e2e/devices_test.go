package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestTheDefaultChartsConfirmTheSampleDevicesReadings(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t)

	t.Log("The sample Devices come online.")
	bed.Kubectl("apply", "--filename=config/samples/devices.yaml")
	for device := range strings.FieldsSeq(bed.Kubectl("get", "devices", "--output=jsonpath={.items[*].metadata.name}")) {
		awaitOnline(bed, device)
	}

	t.Log("One listing shows them, three Ready terminals and a Ready Ledger.")
	harness.Eventually(t, "the listing", func() error {
		listing := strings.Join(strings.Fields(bed.Kubectl("get", "fusionsim")), " ")
		for _, want := range []string{"/grid True 3", "/fusion1 True 2", "/fusion2 True 2", "/fusion3 True 2", "fusion1 Others Online"} {
			if !strings.Contains(listing, want) {
				return fmt.Errorf("%q is not in %q", want, listing)
			}
		}
		return nil
	})

	t.Log("The count of confirmed transactions passes the registrations, and goes on rising.")
	before := harness.Await(bed.Namespace, harness.Ledger, "to confirm readings", func(l *v1alpha1.Ledger) bool {
		return l.Status.Devices > 0 && l.Status.Confirmed > l.Status.Devices
	})
	harness.Await(bed.Namespace, harness.Ledger, "to confirm more", func(l *v1alpha1.Ledger) bool {
		return l.Status.Confirmed > before.Status.Confirmed
	})
	if restarts := bed.Restarts(harness.OfLedger); restarts > 0 {
		t.Errorf("pods restarted %d times", restarts)
	}
}

func TestADeviceNeedsOnlyItsTerminalsName(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2")

	t.Log("A Device gets a GUID, and a Lease that is renewed.")
	applyDevice(bed, "meter", "fusion1")
	applied := time.Now()
	guid := harness.Await(bed.Namespace, "meter", "to get a GUID", func(d *v1alpha1.Device) bool { return d.Status.GUID != "" }).Status.GUID
	t.Logf("That took %s.", time.Since(applied).Round(time.Millisecond))
	if want := "00000000000A-000000000001-0002-00000000"; guid != want {
		t.Errorf("the first endpoint of type Others has GUID %s, want %s", guid, want)
	}
	first := harness.Await(bed.Namespace, "device-meter", "to be held", func(l *coordinationv1.Lease) bool { return l.Spec.RenewTime != nil })
	harness.Await(bed.Namespace, "device-meter", "to be renewed", func(l *coordinationv1.Lease) bool {
		return first.Spec.RenewTime.Before(l.Spec.RenewTime)
	})

	t.Log("Its readings reach every terminal, and the cloud confirms them.")
	api := bed.Service()
	awaitReading(t, api, terminalLedger("fusion1"), guid)
	awaitReading(t, api, terminalLedger("fusion2"), guid)
	awaitReading(t, api, cloudLedger, guid, "confirmed")

	t.Log("A Device that comes before its terminal waits, and says why.")
	applyDevice(bed, "early", "latecomer")
	waiting := bed.AwaitCondition("Device", "early", "Ready", metav1.ConditionFalse, "TerminalNotFound")
	if !strings.Contains(waiting.Message, "latecomer") {
		t.Errorf("the message doesn't name the terminal: %s", waiting.Message)
	}

	t.Log("It goes on when the terminal comes, and the newcomer and the others see each other's readings.")
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: FusionTerminal, metadata: {name: latecomer}, spec: {ledgerName: grid}}`)
	early := awaitOnline(bed, "early").Status.GUID
	awaitReading(t, api, terminalLedger("fusion1"), early)
	awaitReading(t, api, terminalLedger("latecomer"), guid)
	awaitReading(t, api, cloudLedger, early, "confirmed")
}

func applyDevice(bed *harness.Bed, name, terminal string) {
	bed.T.Helper()
	bed.Apply(fmt.Sprintf(`
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata: {name: %s}
spec: {terminalName: %s}
`, name, terminal))
}

func awaitOnline(bed *harness.Bed, name string) *v1alpha1.Device {
	bed.T.Helper()
	return harness.Await(bed.Namespace, name, "to be online", func(d *v1alpha1.Device) bool { return d.Status.Phase == "Online" })
}

// awaitReading waits until an origin's ledger shows a reading of a device, in one of the statuses if any are given.
func awaitReading(t *testing.T, api *harness.API, path, guid string, statuses ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("a reading of %s %v in %s", guid, statuses, path), func() error {
		var view ledgerView
		if err := api.TryGet(path, &view); err != nil {
			return err
		}
		for _, tx := range view.Transactions {
			if tx.Type == "business" && tx.Device == guid && (len(statuses) == 0 || slices.Contains(statuses, tx.Status)) {
				return nil
			}
		}
		return errors.New("there is none")
	})
}
