//go:build cluster

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

const (
	operatorChart = "charts/fusionsim-operator"
	topologyChart = "charts/fusionsim-topology"

	// oneTerminal is the setting for a small bed, whose terminal is fusion1.
	oneTerminal = "terminals.count=1"
	fusion1     = "fusion1"
	ofFusion1   = harness.OfTerminal + fusion1

	operatorNamespace = `
apiVersion: v1
kind: Namespace
metadata:
  name: ` + harness.OperatorNamespace + `
  labels: {pod-security.kubernetes.io/enforce: restricted}`
)

var (
	cluster *harness.Cluster
	timeout = "--timeout=" + harness.Patience.String()
)

func TestMain(m *testing.M) {
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if os.Getenv("FUSIONSIM_E2E_CLUSTER") != "1" {
		return errors.New("these tests need the real node: run `make test-cluster`")
	}
	if cluster, err = harness.Start(ctx, harness.Options{NoOperator: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := reinstallOperator(ctx); err != nil {
		return err
	}
	m.Run()
	return nil
}

// reinstallOperator replaces any release of the operator by a plain install,
// in a namespace that enforces the restricted Pod Security level.
func reinstallOperator(ctx context.Context) error {
	if err := uninstallOperator(ctx); err != nil {
		return err
	}
	if _, err := cluster.Run(ctx, operatorNamespace, "kubectl", "apply", "--server-side", "--filename=-"); err != nil {
		return err
	}
	return cluster.InstallOperator(ctx)
}

// uninstallOperator returns once the operator's pods are gone.
func uninstallOperator(ctx context.Context) error {
	namespace := "--namespace=" + harness.OperatorNamespace
	if _, err := cluster.Run(ctx, "", "helm", "uninstall", harness.OperatorRelease, namespace, "--ignore-not-found", "--wait", timeout); err != nil {
		return err
	}
	_, err := cluster.Run(ctx, "", "kubectl", "delete", "pods", "--all", namespace, timeout)
	return err
}

// takeOperator lets a test that isn't parallel do as it likes with the operator.
// It returns the operator's namespace.
func takeOperator(t *testing.T) *harness.Namespace {
	t.Helper()
	t.Cleanup(func() { harness.Check(t, reinstallOperator(context.WithoutCancel(t.Context()))) })
	return &harness.Namespace{Name: harness.OperatorNamespace, Cluster: cluster, T: t}
}

// awaitNoPods waits until even the pods that are stopping have gone.
func awaitNoPods(ns *harness.Namespace) {
	ns.T.Helper()
	harness.Eventually(ns.T, "the pods of "+ns.Name+" to go", func() error {
		if left := ns.Kubectl("get", "pods", "--no-headers"); left != "" {
			return errors.New(left)
		}
		return nil
	})
}

// writeOnce registers a device and posts a reading, with no second attempt.
func writeOnce(api *harness.API, terminal, device string) (guid, transaction string) {
	var written struct {
		Tx harness.Transaction `json:"business_tx"`
	}
	guid = api.Register(terminal, device)
	api.Post(harness.TelemetryPath(terminal, guid), struct{}{}, &written)
	return guid, written.Tx.ID
}

// stopFlawless stops a client that must have lost nothing and seen no error.
func stopFlawless(t *testing.T, writer *harness.Writer) {
	t.Helper()
	writer.Stop()
	if err := writer.Failures(); err != nil {
		t.Errorf("the writing client saw errors:\n%v", err)
	}
}
