package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/test/harness"
)

func TestStatusMetricsAndLogs(t *testing.T) {
	t.Parallel()
	// The Uplink never has an event, so its URL is never called.
	bed := cluster.Bed(t, "terminals.count=1", "uplinks[0].name=idle", "uplinks[0].spec.types={device.removed}", "uplinks[0].spec.webhook.url=http://127.0.0.1:9/")
	bed.AwaitCondition("Uplink", "idle", "Ready", "True")
	api := bed.Service()
	guid := api.Register("fusion1", "posted")
	addMeter(bed, "meter")
	awaitConfirmed(t, api, post(api, "fusion1", guid))

	t.Log("status shows a sound ledger, and needs no Secret.")
	bed.Kubectl("create", "role", "looker", "--verb=list", "--resource=pods,ledgers,fusionterminals,devices,devicefleets")
	bed.Kubectl("create", "rolebinding", "looker", "--role=looker", "--user=looker")
	awaitStatus(bed, []string{"--as=looker"}, "is Ready", "1 of 1 are Online", `% from memory`,
		`fusion1 +\d+ +2 +\d+/\d+ +terminal-fusion1-\S+ +terminal-fusion1-\S+\n`, "Nothing is wrong")
	harness.Eventually(t, "status to name the pod that is active now", func() error {
		active, out := bed.Terminal("fusion1").Status.ActivePod, bed.Kubectl("fusionsim", "status", "--as=looker")
		if !regexp.MustCompile(`fusion1 +\d+ +2 +\d+/\d+ +` + active + ` +terminal-fusion1-\S+\n`).MatchString(out) {
			return fmt.Errorf("%s is not the active in:\n%s", active, out)
		}
		return nil
	})

	t.Log("Metrics pass promtool, count what happened, and are the ones that the manual and the alerts name.")
	_, err := api.Do(t.Context(), http.MethodGet, "/api/fusions/absent/ledger", nil)
	harness.Check(t, err)
	active := bed.Terminal("fusion1").Status.ActivePod
	scrape, err := bed.Pod(active).Do(t.Context(), http.MethodGet, "/metrics", nil)
	harness.Check(t, err)
	_, err = cluster.Run(t.Context(), string(scrape.Body), "promtool", "check", "metrics")
	harness.Check(t, err)
	sums := bed.Metrics(harness.OfLedger)
	for name, least := range map[string]float64{
		"fusionsim_active": 2, "fusionsim_readings_total": 5, "fusionsim_commit_duration_seconds_count": 5,
		"fusionsim_confirmation_duration_seconds_count": 1, `fusionsim_http_errors_total{code="404"}`: 1,
	} {
		if sums[name] < least {
			t.Errorf("%s sums to %v, want at least %v", name, sums[name], least)
		}
	}
	served := metricNames(string(scrape.Body) + " fusionsim_broker_up fusionsim_http_errors_total fusionsim_terminal_lost fusionsim_poller_requests_total") // Those need a broker, an error at this pod, the cloud, and a poller.
	if documented := metricNames(readFile(t, "docs/reference/metrics.md")); !slices.Equal(documented, served) {
		t.Errorf("the manual has\n%v\nand the pod\n%v", documented, served)
	}
	for _, name := range metricNames(readFile(t, "charts/fusionsim-operator/alerts.yaml")) {
		if !slices.Contains(served, name) {
			t.Errorf("an alert uses %s, which no pod has", name)
		}
	}

	t.Log("While all is well, more readings and reads add nothing to the log, which is JSON.")
	before := bed.Kubectl("logs", active)
	awaitConfirmed(t, api, post(api, "fusion1", guid))
	// On a busy machine, all may not be well: Redis can time out, or a renewal come late.
	for line := range strings.Lines(strings.TrimPrefix(bed.Kubectl("logs", active), before)) {
		if !regexp.MustCompile(`"WARN"|works again|active"`).MatchString(line) {
			t.Errorf("the log grew by %s", line)
		}
	}
	for line := range strings.Lines(before) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this is not JSON: %s", line)
		}
	}

	t.Log("status --watch shows a failover.")
	watch := cluster.Command(t.Context(), "kubectl", "fusionsim", "status", "--watch", "--namespace="+bed.Name)
	out, err := watch.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, watch.Start())
	t.Cleanup(func() { _ = watch.Wait() }) // The test's context has killed it.
	defer time.AfterFunc(harness.Patience, func() { _ = out.Close() }).Stop()
	lines := bufio.NewScanner(out)
	lines.Scan() // the first screen is out
	bed.Kubectl("fusionsim", "promote", "fusion1")
	for !regexp.MustCompile(`Last failover: +fusion1, .* \(Requested\)`).MatchString(lines.Text()) {
		if !lines.Scan() {
			t.Fatal("it never did: ", lines.Err())
		}
	}

	t.Log("status says what is wrong, once for each cause, and fails when the Ledger is not Ready.")
	for _, name := range []string{"lost-1", "lost-2"} {
		bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: ` + name + `}, spec: {terminalName: fusoin1}}`)
	}
	bed.Kubectl("scale", "fusionterminal", "fusion1", "--replicas=1")
	awaitStatus(bed, nil, "is Ready", `Uplink: +idle has delivered 0`, `- Device lost-1 and 1 more: .*fusoin1.* \(TerminalNotFound\)`, `- FusionTerminal fusion1: no standby .* \(NoStandby\)`)
	bed.Kubectl("patch", "ledger", harness.Ledger, "--type=merge", `--patch={"spec": {"cloud": {"replicas": 0}}}`)
	awaitStatus(bed, nil, "is not Ready", `- Ledger grid: .* \(ScaledToZero\)`)
	pluginRefuses(bed, "is not Ready", "status", "--output=json")

	t.Log("kubectl completes the plugin's arguments.")
	offered, err := cluster.Run(t.Context(), "", "kubectl", "__complete", "fusionsim", "promote", "--namespace="+bed.Name, "")
	if !strings.HasPrefix(offered, "fusion1\ncloud\n") {
		t.Errorf("it offers %q, %v", offered, err)
	}
}

// awaitStatus waits until one screen matches every pattern.
func awaitStatus(bed *harness.Bed, flags []string, patterns ...string) {
	bed.T.Helper()
	harness.Eventually(bed.T, "the status", func() error {
		out, err := bed.Try("", "kubectl", append([]string{"fusionsim", "status"}, flags...)...)
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(out) {
				return errors.Join(fmt.Errorf("%q is not in:\n%s", pattern, out), err)
			}
		}
		return nil
	})
}

// metricNames returns the metrics that a text names, sorted. A histogram counts once, and fusionsim_dev_ starts a label.
func metricNames(text string) (names []string) {
	for _, name := range regexp.MustCompile(`fusionsim_[a-z_]+`).FindAllString(text, -1) {
		if !strings.HasPrefix(name, "fusionsim_dev_") {
			names = append(names, regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, ""))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(cluster.Root, path))
	harness.Check(t, err)
	return string(text)
}
