//go:build cluster

package cluster

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/test/harness"
)

func TestUpgradeGoesUnnoticed(t *testing.T) {
	operator := takeOperator(t)
	bed := cluster.EmptyBed(t)
	bed.Helm("install", "grid", topologyChart, "--set="+oneTerminal, "--set=devices.perTerminal=1")
	image, chart := pushImage(t), chartWithNewColumn(t)

	t.Log("A user scales a terminal by hand, and a client starts to write.")
	bed.Kubectl("scale", "fusionterminal", fusion1, "--replicas=3")
	bed.AwaitReady()
	secret := harness.Read[corev1.Secret](bed.Namespace, "ledger-grid")
	mysql := harness.Read[corev1.Pod](bed.Namespace, "mysql-grid-0")
	writer := bed.Service().StartWriter(fusion1, "client")
	writer.AwaitMore(20)

	t.Log("Both releases are upgraded, and every pod of the ledger is replaced.")
	operator.Helm("upgrade", harness.OperatorRelease, chart, "--set=image="+image, "--wait", timeout)
	bed.Helm("upgrade", "grid", topologyChart, "--reuse-values", "--set=terminals.spec.failover.missedRenewals=4")
	harness.Eventually(t, "the last old pod to go", func() error {
		images := bed.Kubectl("get", "pods", "--selector="+harness.OfLedger, "--output=jsonpath={.items[*].spec.containers[*].image}")
		for running := range strings.FieldsSeq(images) {
			if running != image {
				return fmt.Errorf("the pods run %s", images)
			}
		}
		return nil
	})
	bed.AwaitReady()
	bed.Kubectl("wait", "--for=condition=Online", "device/fusion1-meter-1", timeout)
	stopFlawless(t, writer)

	if table := bed.Kubectl("get", "fusionterminals"); !strings.Contains(table, "UPGRADED") {
		t.Errorf("the CRD wasn't upgraded:\n%s", table)
	}
	if ft := bed.Terminal(fusion1); ft.Status.ReadyReplicas != 3 || ft.Spec.Failover.MissedRenewals != 4 {
		t.Errorf("want kubectl's 3 replicas and Helm's 4 missed renewals, got %d and %d", ft.Status.ReadyReplicas, ft.Spec.Failover.MissedRenewals)
	}
	if !reflect.DeepEqual(harness.Read[corev1.Secret](bed.Namespace, secret.Name).Data, secret.Data) {
		t.Error("a password or token changed")
	}
	if harness.Read[corev1.Pod](bed.Namespace, mysql.Name).UID != mysql.UID {
		t.Error("MySQL's pod was replaced")
	}
}

// pushImage runs `make image` against a registry on loopback, from which the kubelet can pull.
func pushImage(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	image := server.Listener.Addr().String() + "/fusionsim:next"
	push := exec.CommandContext(t.Context(), "make", "-C", cluster.Root, "image", "IMG="+image)
	push.Env = append(os.Environ(), "DOCKER_CONFIG="+anonymousDockerConfig(t))
	if out, err := push.CombinedOutput(); err != nil {
		t.Fatalf("make image: %v\n%s", err, out)
	}
	return image
}

// anonymousDockerConfig keeps the user's own logins and credential helpers out of the test.
func anonymousDockerConfig(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600))
	return dir
}

// chartWithNewColumn returns a copy of the operator's chart, in which terminals have the column Upgraded.
func chartWithNewColumn(t *testing.T) string {
	t.Helper()
	chart := t.TempDir()
	harness.Check(t, os.CopyFS(chart, os.DirFS(filepath.Join(cluster.Root, operatorChart))))
	file := filepath.Join(chart, "files/crds/fusionsim.dev_fusionterminals.yaml")
	crd, err := os.ReadFile(file)
	harness.Check(t, err)
	const columns = "additionalPrinterColumns:\n"
	crd = bytes.Replace(crd, []byte(columns), []byte(columns+"    - {name: Upgraded, type: string, jsonPath: .spec.ledgerName}\n"), 1)
	harness.Check(t, os.WriteFile(file, crd, 0o600))
	return chart
}
