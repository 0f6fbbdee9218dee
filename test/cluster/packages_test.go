//go:build cluster

package cluster

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

// `make test-cluster` has put the packages for this platform in bin/dist.
// install.yaml is what kustomize makes of config/default, so this tests that too.
func TestThePackagesWorkWithoutTheCheckout(t *testing.T) {
	takeOperator(t)
	dir := t.TempDir()
	harness.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(cluster.Root, "bin", "dist"))))
	ns := cluster.Namespace(t)
	sh := func(script string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*harness.Patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, "sh", "-ec", `PATH="$PWD:$PATH"; `+script)
		cmd.Dir, cmd.Env = dir, append(cluster.Env(), "NS=--namespace="+ns.Name, "TIMEOUT="+timeout)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}

	t.Log("The packages are whole, and agree on the version.")
	sh(`sha256sum --check checksums.txt; tar -xzf fusionsim-*-linux-*.tar.gz; ctr -n k8s.io images import fusionsim-*-image-*.tar`)
	version := strings.TrimSpace(sh(`helm show chart fusionsim-topology-*.tgz | sed -n 's/^appVersion: //p'`))
	for script, want := range map[string]string{
		"./fusionsim --version":                  "version v" + version + "\n",
		"kubectl fusionsim --version":            "version v" + version + "\n",
		"helm template fusionsim-operator-*.tgz": `image: "fusionsim:` + version + `"`,
	} {
		if got := sh(script); !strings.Contains(got, want) {
			t.Errorf("%s doesn't give %q", script, want)
		}
	}

	t.Log("They install a test bed that passes a drill.")
	// Helm leaves the CRDs and the namespace, and they must not stand in for missing ones.
	const remove = `kubectl delete -f install.yaml --ignore-not-found $TIMEOUT`
	harness.Check(t, uninstallOperator(t.Context()))
	sh(remove)
	t.Cleanup(func() { sh(remove) })
	sh(`
kubectl apply -f install.yaml
kubectl rollout status -n fusionsim-system deployment/fusionsim-operator $TIMEOUT
helm install grid fusionsim-topology-*.tgz --set terminals.count=1,devices.perTerminal=1 $NS
kubectl wait --for=condition=Ready fusionsim --all $NS $TIMEOUT
kubectl wait --for=condition=StandbyReady fusionterminal/fusion1 $NS $TIMEOUT
kubectl fusionsim drill --rate 20 $NS
kubectl fusionsim verify $NS`)
	if images := ns.Kubectl("get", "pods", "--selector="+ofFusion1, "--output=jsonpath={.items[0].spec.containers[0].image}"); images != "fusionsim:"+version {
		t.Errorf("a terminal runs %s", images)
	}
}
