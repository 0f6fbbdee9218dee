package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestALoadSweepMeasuresEachSettingAndPutsThemBack(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1", "ledger.spec.cloud.replicas=1")
	mode := func() v1alpha1.CacheMode {
		return harness.Read[v1alpha1.Ledger](bed.Namespace, harness.Ledger).Spec.Cache.Mode
	}
	restored := func() {
		t.Helper()
		if replicas := *bed.Terminal("fusion1").Spec.Replicas; replicas != 2 || mode() != "TwoLevel" {
			t.Errorf("the terminal is left with %d replicas, in mode %s", replicas, mode())
		}
		harness.Eventually(t, "the sender's pod to go", func() error {
			if pods := bed.Pods("app.kubernetes.io/component=load"); len(pods) > 0 {
				return fmt.Errorf("there is %s", pods[0].Name)
			}
			return nil
		})
	}

	var got struct {
		Runs []struct {
			Mode              string
			Replicas, Errors  int
			RequestsPerSecond float64
			Hits, PodShares   map[string]float64
		}
	}
	table, plot := filepath.Join(t.TempDir(), "sweep.csv"), filepath.Join(t.TempDir(), "sweep.svg")
	runPlugin(bed, &got, "load", "--replicas=1", "--modes=none,Redis,TwoLevel", "--rate=100", "--duration=2s", "--connections=4",
		"--writes=0.1", "--path=/api/version", "--csv="+table, "--plot="+plot)
	if len(got.Runs) != 3 {
		t.Fatalf("there are %d runs", len(got.Runs))
	}
	for _, run := range got.Runs {
		memory, redis := run.Mode == "TwoLevel", run.Mode == "Redis"
		if run.Errors > 0 || run.RequestsPerSecond <= 0 || len(run.PodShares) != 1 || memory != (run.Hits["memory"] > 0) || !memory && redis != (run.Hits["redis"] > 0) {
			t.Errorf("%+v", run)
		}
	}
	for name, want := range map[string]string{table: "\nTwoLevel,1,", plot: ">TwoLevel<"} {
		if text, err := os.ReadFile(name); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
	restored()

	t.Log("An interrupt puts them back too.")
	sweep := cluster.Command(t.Context(), "kubectl", "fusionsim", "load", "--namespace="+bed.Name, "--replicas=3", "--modes=None", "--rate=10", "--duration=10m")
	harness.Check(t, sweep.Start())
	harness.Await(bed.Namespace, "fusion1", "to be scaled", func(f *v1alpha1.FusionTerminal) bool { return *f.Spec.Replicas == 3 })
	harness.Check(t, sweep.Process.Signal(os.Interrupt))
	if sweep.Wait() == nil {
		t.Error("it ended as a success")
	}
	restored()

	t.Log("Requests that fail make it fail.")
	bed.AwaitReady()
	pluginRefuses(bed, "/api/nothing: 404 Not Found", "load", "--path=/api/nothing", "--rate=10", "--duration=1s")
}
