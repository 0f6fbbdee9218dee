// Package page tests the live page in headless Chromium, through `kubectl fusionsim ui`.
package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fusionsim/fusionsim/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) { harness.Main(m, &cluster, harness.Options{}) }

const markup = `<img src="//outside.invalid/x" onerror="alert(1)">`

func TestThePage(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=2", "ledger.spec.api.anonymous=None")
	api := bed.Service()
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: meter}, spec: {terminalName: fusion2, telemetry: {interval: 500ms}}}`)
	bed.Kubectl("wait", "--for=condition=Ready", "device/meter", "--timeout="+harness.Patience.String())
	odd := api.Register("fusion1", "odd "+markup)
	url := serve(bed)
	page := open(t, url)

	t.Log("It shows each origin's pods, the DAG and the rates.")
	page.await(".origin h3", `^cloudepoch \d+\nfusion1epoch \d+\nfusion2epoch \d+\n$`)
	harness.Eventually(t, "the page to name the pod that is active now", func() error {
		active, pods := bed.Terminal("fusion1").Status.ActivePod, page.text(`[data-origin=fusion1] li`)
		if !regexp.MustCompile(`^active` + active + `\nstandbyterminal-fusion1-\S+\n$`).MatchString(pods) {
			return fmt.Errorf("%s is not the active in %q", active, pods)
		}
		return nil
	})
	page.await("#nodes .confirmed", "business, confirmed")
	page.await("#nodes .pending", "business, pending")
	page.await("#readings-chart .u-series:last-child", `^readings[0-9.]*[1-9]`)
	page.await("#confirmation-chart .u-series:last-child", `^mean[0-9.]+ m?s`)
	page.await("#reads-chart .u-series", `memory[0-9.]*[1-9]`)

	t.Log("A search finds a device, and a click plots its readings. Names stay text.")
	page.await("#devices button", `^meter\nodd `+regexp.QuoteMeta(markup)+`\n$`)
	page.await("#metric option", "voltage_v")
	var posted struct {
		Tx harness.Transaction `json:"business_tx"`
	}
	api.Post(harness.TelemetryPath("fusion1", odd), map[string]any{"dataPayload": map[string]any{markup: 1234567891.25}}, &posted)
	page.do(chromedp.SendKeys(chromedp.CSS("#search"), "FUSION1 odd"))
	page.await("#matches", "^1 device\n")
	page.await("#devices button", "^odd")
	page.choose("#devices button")
	page.await("#device", regexp.QuoteMeta(markup))
	page.await("#metric option", regexp.QuoteMeta(markup))
	page.await("#device-chart .u-series:last-child", `^value1.?234.?567.?891.25\n`)

	t.Log("A click on a transaction shows it whole. Payloads stay text, and numbers exact.")
	bed.Kubectl("patch", "device", "meter", "--type=merge", `--patch={"spec": {"suspend": true}}`) // so that the DAG stands still
	api.Post(harness.TelemetryPath("fusion1", odd), map[string]any{"dataPayload": map[string]any{"note": markup, "serial": uint64(1<<63 + 1)}}, &posted)
	page.await(fmt.Sprintf("#nodes [data-id=%q]", posted.Tx.ID), "business")
	page.do(chromedp.Click(chromedp.CSS("#paused")))
	page.choose(fmt.Sprintf("#nodes [data-id=%q]", posted.Tx.ID))
	page.await("#transaction dd", posted.Tx.ID)
	page.await("#transaction pre", `(?s)<img src=.*9223372036854775809`)
	if page.text("img") != "" {
		t.Error("a user's text has become an element")
	}

	t.Log("A range that has over 1,000 readings is plotted as means, and not through the hours that have none.")
	for _, start := range []time.Time{time.Now().Add(-20 * time.Hour), time.Now().Add(-10 * time.Hour)} {
		var batch []object
		for i := range 510 {
			batch = append(batch, object{"ts": start.Unix() + int64(20*i), "values": object{"phase": object{"volts": 230.5}}})
		}
		api.Post("/api/devices/"+odd+"/readings", batch, nil)
	}
	page.set("#range", "between") // which begins as the last 24 hours
	page.set("#metric", "phase.volts")
	page.await("#plotted, #device-chart .u-series:last-child", `^means over 5 minutes\nvalue230.5\n$`)
	page.awaitLines("#device-chart", 2)

	t.Log("Those readings have confirmed the chosen transaction, and its terminal has pruned it.")
	page.await("#transaction dd", "business, confirmed")
	page.set("#viewpoint", "fusion1")
	page.await("#transaction :is(.note, pre)", `(?s)^fusion1 .*comes from the archive.*9223372036854775809`)
	page.set("#viewpoint", "cloud")

	t.Log("A failover shows without a reload.")
	active := bed.Terminal("fusion1").Status.ActivePod
	bed.Signal(active, syscall.SIGKILL)
	page.await("#failovers", "fusion1 failed over from "+active+` to terminal-fusion1-\S+ \(\w+, epoch \d+\)`)
	page.await(`[data-origin=fusion1] .standby`, active)

	t.Log("So does a partition, on the terminal that is cut off.")
	bed.Kubectl("patch", "fusionterminal", "fusion2", "--type=merge", `--patch={"spec": {"link": {"partitioned": true}}}`)
	page.await(`[data-origin=fusion2] .problem`, "cut off")

	t.Log("So does a terminal with no pod, and the page outlives the pod that served it.")
	bed.Kubectl("scale", "fusionterminal", "fusion2", "--replicas=0")
	page.await(".origin.off", "^fusion2Scaled to 0")
	harness.Eventually(t, "an answer that is not stale, though an origin is silent", func() error {
		r, err := api.Do(t.Context(), http.MethodGet, "/api/origins", nil)
		if err == nil && (r.Header.Get("X-Cache") != "source" || r.Header.Get("X-Stale") != "") {
			return fmt.Errorf("it has the headers %v", r.Header)
		}
		return err
	})
	_, serving := fetch(t, http.MethodGet, url+"api/origins", "")
	bed.Kubectl("delete", "pod", serving)
	bed.Kubectl("scale", "fusionterminal", "fusion2", "--replicas=1")
	page.await(`[data-origin=fusion2] .active`, "terminal-fusion2")
	page.await("#trouble", `^\n$`)

	t.Log("After a reset the page begins again.")
	bed.Kubectl("patch", "fusionterminal", "fusion2", "--type=merge", `--patch={"spec": {"link": {"partitioned": false}}}`)
	bed.Kubectl("fusionsim", "reset", "--yes")
	page.await("#reset", "has been reset")
	page.await("#device", "^Readings of meter")
	page.await("#trouble, .caveat", `^\n+$`)

	t.Log("The local port lends its token to nothing but local reads.")
	for _, c := range []struct {
		method, url, host string
		want              int
	}{
		{http.MethodDelete, url + "api/devices/" + odd, "", http.StatusMethodNotAllowed},
		{http.MethodGet, url + "api/devices", "rebound.invalid", http.StatusForbidden},
		{http.MethodGet, url + "api/devices", "localhost", http.StatusOK},
	} {
		if got, _ := fetch(t, c.method, c.url, c.host); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// serve runs `kubectl fusionsim ui` until the test ends, and returns its address.
func serve(bed *harness.Bed) string {
	t := bed.T
	t.Helper()
	var notes strings.Builder
	ui := cluster.Command(t.Context(), "kubectl", "fusionsim", "ui", "--open=false", "--output=json", "--namespace="+bed.Name)
	ui.Stderr, ui.SysProcAttr = &notes, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := ui.StdoutPipe()
	harness.Check(t, err)
	harness.Check(t, ui.Start())
	t.Cleanup(func() { _ = ui.Wait() }) // The test's context has killed it.
	var report struct{ URL string }
	if err := json.NewDecoder(out).Decode(&report); err != nil {
		t.Fatal(ui.Wait(), notes.String())
	}
	return report.URL
}

// fetch returns an answer's status, and the pod that gave it.
func fetch(t *testing.T, method, url, host string) (status int, pod string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	harness.Check(t, err)
	request.Host = host
	harness.Eventually(t, "a pod to be within reach", func() error {
		response, err := http.DefaultClient.Do(request)
		harness.Check(t, err)
		defer response.Body.Close()
		if status, pod = response.StatusCode, response.Header.Get("X-Pod"); status >= http.StatusInternalServerError {
			return fmt.Errorf("the answer is %s", response.Status)
		}
		return nil
	})
	return status, pod
}
