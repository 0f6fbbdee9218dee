package scenarios

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

// lasting is every action that is undone.
const lasting = `
  - name: all
    duration: 1h
    expect: [failovers == 0]
    actions:
      - {partition: {terminal: fusion1}}
      - {delay: {terminal: fusion1, by: 1s}}
      - {outage: {service: MySQL, silent: true}}
      - {outage: {service: Redis}}
      - {outage: {service: Broker}}
      - {scale: {terminal: fusion1, replicas: 3}}
      - {scale: {fleet: meters, replicas: 3}}
      - {cacheMode: Redis}`

const settings = `jsonpath={range .items[*]}{.spec} {.metadata.annotations}{"\n"}{end}`

func TestEveryActionWorksAndNoneOutlastsItsScenario(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, append(withBroker(), "terminals.count=1", "fleets[0].name=meters", "fleets[0].spec.replicas=2")...)
	specs := func() string { return bed.Kubectl("get", "ledgers,fusionterminals,devicefleets", "--output="+settings) }
	before := specs()
	signalRunner := func(sig syscall.Signal) {
		pod, err := cluster.Sandbox.Node.Pod(bed.Name, "runner-grid")
		harness.Check(t, err)
		harness.Check(t, pod.Signal(sig))
	}
	awaitChanges := func() {
		harness.Eventually(t, "the changes and the faults", func() error {
			if now := specs(); strings.Count(now, "fusionsim.dev/undo") != 3 || strings.Count(now, "service") != 3 || strings.Count(now, `terminal\":`) != 2 {
				return fmt.Errorf("the specs are %s", now)
			}
			return nil
		})
	}
	awaitUndone := func() {
		t.Helper()
		harness.Eventually(t, "the specs to be as they were", func() error {
			if now := specs(); now != before {
				return fmt.Errorf("they are %s, and were %s", now, before)
			}
			return nil
		})
		bed.AwaitReady()
		bed.AwaitCondition("Ledger", "grid", v1alpha1.ConditionConverged, metav1.ConditionTrue)
		bed.AwaitCondition("Ledger", "grid", v1alpha1.ConditionCacheReady, metav1.ConditionTrue)
		bed.AwaitCondition("FusionTerminal", "fusion1", v1alpha1.ConditionBrokerReady, metav1.ConditionTrue)
	}

	t.Log("The actions on pods, devices and releases take effect.")
	start(bed, manifest("each", `
  - {name: online, duration: 3m, until: devices.online == 2}
  - name: tell
    duration: 3m
    actions: [{releases: [{version: v2}]}, {command: {selector: fusionsim.dev/fleet=meters, name: relay, params: {state: open}}}, {command: {device: meters-0, name: dance}}]
    until: events['command.finished'] == 3
    expect: [commands.succeeded == 2 && commands.failed == 1]
  - {name: switchover, duration: 3m, actions: [{switchover: {terminal: fusion1}}], until: failovers >= 1}
  - {name: halt, duration: 3m, actions: [{crash: {terminal: cloud}}, {for: 6s, freeze: {terminal: fusion1}}], until: failovers >= 2}`)).end(0, "5 of 5")
	if restarts, body := bed.Restarts(harness.OfLedger), bed.Service().Get("/api/releases", nil).Body; restarts != 1 || !strings.Contains(string(body), `"v2"`) {
		t.Errorf("pods were restarted %d times, and the releases are %s", restarts, body)
	}
	awaitUndone()

	t.Log("An API server that is silent when a phase ends delays the verdict, and doesn't void it.")
	silence := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		pod, err := cluster.Sandbox.Node.Pod(bed.Name, "runner-grid")
		if err != nil {
			t.Error(err)
			return
		}
		link := pod.APILink()
		link.Cut()
		time.AfterFunc(12*time.Second, link.Heal)
	}))
	defer silence.Close()
	start(bed, manifest("silent", `
  - name: end
    duration: 1s
    actions: [{outage: {service: Redis}}, {cacheMode: Redis}]
    probes: [{name: silence, url: "`+silence.URL+`"}]
    expect: [probes.silence.status == 200]`)).end(0, "1 of 1")
	awaitUndone()

	t.Log("The conditions name what is injected, and a killed runner leaves none of it.")
	r := start(bed, manifest("killed", lasting))
	awaitChanges()
	bed.AwaitCondition("Ledger", "grid", v1alpha1.ConditionStorageReady, metav1.ConditionFalse, "InjectedOutage")
	bed.AwaitCondition("Ledger", "grid", v1alpha1.ConditionCacheReady, metav1.ConditionFalse, "InjectedOutage")
	bed.AwaitCondition("Ledger", "grid", v1alpha1.ConditionConverged, metav1.ConditionFalse, v1alpha1.ReasonPartitioned)
	bed.AwaitCondition("FusionTerminal", "fusion1", v1alpha1.ConditionBrokerReady, metav1.ConditionFalse, "InjectedOutage")
	harness.Eventually(t, "the page's data to name the phase", func() error {
		var origins struct{ Scenario, Phase string }
		if err := bed.Service().TryGet("/api/origins", &origins); origins.Scenario+" "+origins.Phase != "killed all" {
			return fmt.Errorf("it has %+v: %w", origins, err)
		}
		return nil
	})
	signalRunner(syscall.SIGKILL)
	r.end(2, "it has ended with status 137")
	awaitUndone()

	t.Log("Nor does Ctrl-C, which deletes the Scenario, even during a freeze.")
	r = start(bed, manifest("interrupted", lasting+"\n      - {for: 2s, freeze: {terminal: cloud}}"))
	awaitChanges()
	harness.Check(t, r.Process.Signal(os.Interrupt))
	r.end(2, "interrupted")
	awaitUndone()
}
