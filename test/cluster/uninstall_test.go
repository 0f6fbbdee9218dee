//go:build cluster

package cluster

import (
	"errors"
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

func TestUninstallHangsNothingAndKeepsTheData(t *testing.T) {
	takeOperator(t)
	const meters = "devices.perTerminal=2"
	bed := cluster.Bed(t, oneTerminal)
	guids := func() string {
		bed.Kubectl("wait", "--for=condition=Online", "devices", "--all", timeout)
		return bed.Kubectl("get", "devices", "--output=custom-columns=NAME:.metadata.name,GUID:.status.guid")
	}
	uninstallTopology := func() {
		bed.Helm("uninstall", "grid", "--wait", timeout)
		awaitNoPods(bed.Namespace)
		harness.Eventually(t, "the release's objects to go", func() error {
			if left := bed.Kubectl("get", "fusionsim,all,leases,roles,poddisruptionbudgets", "--output=name"); left != "" {
				return errors.New(left)
			}
			return nil
		})
	}

	// The client takes the first serial number, so an empty database would give the meters other GUIDs.
	writer := bed.Service().StartWriter(fusion1, "client")
	bed.Install(oneTerminal, meters)
	before, key := guids(), bed.Terminal(fusion1).Status.PublicKey
	writer.AwaitMore(20)
	writer.Stop()

	t.Log("The topology goes first, then the operator.")
	uninstallTopology()
	harness.Check(t, uninstallOperator(t.Context()))
	bed.Kubectl("get", "secret/ledger-grid", "persistentvolumeclaim/data-mysql-grid-0", "crd/ledgers.fusionsim.dev")

	t.Log("A new install resumes the ledger.")
	harness.Check(t, cluster.InstallOperator(t.Context()))
	doomed := cluster.EmptyBed(t)
	doomed.Install(oneTerminal, meters)
	bed.Install(oneTerminal, meters)
	bed.AwaitReady()
	writer.Verify(bed.Service())
	if after := guids(); after != before {
		t.Errorf("the Devices were\n%sand now are\n%s", before, after)
	}
	if guid, _ := writeOnce(bed.Service(), fusion1, "client"); guid != writer.GUID {
		t.Errorf("the client was %s, and now is %s", writer.GUID, guid)
	}
	if now := bed.Terminal(fusion1).Status.PublicKey; now != key {
		t.Errorf("the terminal's key was %s, and now is %s", key, now)
	}

	t.Log("The operator goes first, then one topology by Helm, and another with its namespace.")
	doomed.Kubectl("wait", "--for=condition=Online", "devices", "--all", timeout)
	harness.Check(t, uninstallOperator(t.Context()))
	doomed.Kubectl("delete", "namespace", doomed.Name, "--wait=false")
	uninstallTopology()
	doomed.Kubectl("wait", "--for=delete", "namespace/"+doomed.Name, timeout)
}
