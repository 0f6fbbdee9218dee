package main

import (
	"strings"
	"testing"
)

func TestRows(t *testing.T) {
	page, err := render([]string{"../../config/crd/bases/fusionsim.dev_ledgers.yaml", "../../config/crd/bases/fusionsim.dev_devices.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		"| `mysql` | object | *required* |",
		"| `consensus.registerThreshold` | integer | `30` | 1 to 1000; can't change |",
		"| `cache.mode` | string | `TwoLevel` | `TwoLevel`, `Redis`, `None` |",
		"| `cache.memory` | quantity | `64Mi` | must be a quantity from 1Mi to 64Gi |",
		"| `cloud.pod.affinity` | Affinity |",
		"| `lag[].inbound` | integer |",
		"| `heartbeat.ttl` | duration | `5s` | must be a duration from 200ms to 24h, such as 5s; must be longer than interval |",
		"| `resources` | list of string |  | up to 64 items; no repeats; each: 1 to 64 characters |",
		"| `telemetry.metrics.*.sine.amplitude` | number | *required* | 0 to 1e+15 |",
	} {
		if !strings.Contains(page, "\n"+row) {
			t.Errorf("no row starts with %s", row)
		}
	}
	for _, inner := range []string{"nodeAffinity", "lastTransitionTime", "tolerationSeconds", "resources.claims"} {
		if strings.Contains(page, inner) {
			t.Errorf("the page has %s, which is inside one of Kubernetes' types", inner)
		}
	}
}
