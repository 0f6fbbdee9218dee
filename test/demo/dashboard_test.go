package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/hack/process"
	"github.com/fusionsim/fusionsim/test/harness"
)

// listTargets prints the demo's pods as targets of Prometheus, with the labels that the chart's PodMonitor adds.
const listTargets = `kubectl get pods --selector=fusionsim.dev/origin --output=go-template='{{range .items}}
- targets: ["{{.status.podIP}}:8080"]
  labels: {namespace: default, fusionsim_dev_ledger: grid, fusionsim_dev_origin: {{index .metadata.labels "fusionsim.dev/origin"}} }{{end}}'`

// startPrometheus returns the URL of a Prometheus that scrapes, each second, the targets that a file lists at the time.
func startPrometheus(t *testing.T, targets string) (address string) {
	t.Helper()
	program, err := checkout.Tool("prometheus")
	harness.Check(t, err)
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	harness.Check(t, os.WriteFile(config, []byte("global: {scrape_interval: 1s}\nscrape_configs:\n  - job_name: pods\n    file_sd_configs: [{files: ['"+targets+"']}]\n"), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	harness.Check(t, err)
	defer log.Close()
	cmd := exec.Command(program, "--config.file="+config, "--storage.tsdb.path="+dir, "--web.listen-address=127.0.0.1:0")
	cmd.Stderr = log
	running, err := process.Start(cmd)
	harness.Check(t, err)
	t.Cleanup(running.Kill)
	harness.Eventually(t, "Prometheus to listen", func() error {
		text := process.Tail(log.Name(), 100)
		if match := regexp.MustCompile(`Listening on.*address=(127\.0\.0\.1:[1-9]\d*)`).FindStringSubmatch(text); match != nil {
			address = "http://" + match[1]
			return nil
		}
		return fmt.Errorf("its log is:\n%s", text)
	})
	return address
}

// checkDashboard runs each query of the chart's dashboard, and fails unless it finds something.
func checkDashboard(t *testing.T, root, prometheus string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, "charts", "fusionsim-operator", "dashboard.json"))
	harness.Check(t, err)
	var dashboard struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct{ Targets []struct{ Expr string } }
	}
	harness.Check(t, json.Unmarshal(text, &dashboard))
	var queries []string
	for _, variable := range dashboard.Templating.List {
		if match := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query); match != nil {
			queries = append(queries, fmt.Sprintf(`label_replace(%s, "found", "yes", "%s", ".+") and on (found) label_replace(vector(1), "found", "yes", "", "")`, match[1], match[2]))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) <= len(dashboard.Panels) {
		t.Fatalf("the dashboard has %d panels, and only %d queries", len(dashboard.Panels), len(queries))
	}
	api, variables := harness.NewAPI(t, prometheus, ""), strings.NewReplacer("$namespace", "default", "$ledger", "grid", "$__rate_interval", "1m")
	for _, query := range queries {
		harness.Eventually(t, "a value of "+query, func() error {
			r, err := api.Do(t.Context(), http.MethodGet, "/api/v1/query?query="+url.QueryEscape(variables.Replace(query)), nil)
			if err == nil && !regexp.MustCompile(`"value":\[[\d.]+,"\d`).Match(r.Body) {
				return fmt.Errorf("the answer is %s", r.Body)
			}
			return err
		})
	}
}
