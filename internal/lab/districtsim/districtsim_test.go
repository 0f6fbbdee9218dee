package districtsim

import (
	"bytes"
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const head = "apiVersion: fusionsim.dev/v1alpha1\nkind: District\nmetadata: {name: d}\n"

func runOf(text string) (Run, error) {
	d, err := Read(strings.NewReader(text))
	if err != nil {
		return Run{}, err
	}
	plan, err := workload.DistrictPlan(d)
	return Run{d.Name, plan}, err
}

func rowsOf(t *testing.T, text *bytes.Buffer) (rows []map[string]string) {
	t.Helper()
	all, err := csv.NewReader(text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, cells := range all[1:] {
		rows = append(rows, map[string]string{})
		for i, name := range all[0] {
			rows[len(rows)-1][name] = cells[i]
		}
	}
	return rows
}

func TestTheTwoFilesBalanceAndNameTheIncidents(t *testing.T) {
	run, err := runOf("\ufeffkind: Ledger\r\napiVersion: x/v1\r\n---\r\n" + head + `spec:
  households: 4
  shops: 1
  solar: 2
  interval: 1h
  clock: {start: 2026-06-15T00:00:00-03:30, duration: 24h}
  incidents: [{at: 2h, theft: {meter: 4, share: 0.5}}, {at: 9h, for: 1h, stuck: {meter: 4}}, {at: 21h, silence: {meter: 0}}]`)
	if err != nil {
		t.Fatal(err)
	}
	var readings, truth bytes.Buffer
	summary, err := run.WriteReadings(t.Context(), &readings, func(uint64) {})
	if err != nil || run.WriteTruth(t.Context(), &truth) != nil || summary.Readings != 6*24-3 || summary.HeldBack != 3 {
		t.Fatal(summary, err)
	}
	number := func(text string) float64 { n, _ := strconv.ParseFloat(text, 64); return n }
	const ten = "2026-06-15T10:00:00-03:30"
	var gap float64
	for _, row := range rowsOf(t, &readings) {
		if net := number(row["import_kwh"]) - number(row["export_kwh"]); row["measured_at"] == ten && row["device_name"] == "d-transformer" {
			gap += net
		} else if row["measured_at"] == ten {
			gap -= net
		}
	}
	for i, row := range rowsOf(t, &truth) {
		if i < 6*10 {
			gap -= number(row["lost_kwh"]) + number(row["stolen_kwh"]) + number(row["missed_kwh"])
		}
		if row["time"] == ten && (row["incidents"] == "theft stuck") != (row["device_name"] == "d-4" && row["kind"] == "shop" && row["phase"] == "ABC") {
			t.Errorf("a row of the truth is %v", row)
		}
	}
	if math.Abs(gap) > 1e-4 {
		t.Errorf("after ten hours, %v kWh are unexplained", gap)
	}
}

func TestAFileThatAClusterWouldRefuseIsRefusedWithTheCause(t *testing.T) {
	const clock = "clock: {start: '2026-01-01T00:00:00Z'}"
	for text, cause := range map[string]string{
		"": "no District", head + "---\n" + head: "more than one", strings.Replace(head, "name: d", "name: '=a,b'", 1): "metadata.name",
		head + "spec: {homes: 5}":                                         `unknown field "spec.homes"`,
		head + "spec: {households: many}":                                 "spec.households",
		head + "spec: {households: 1000, " + clock + "}":                  "1000 together",
		head + "spec: {interval: 0s, " + clock + "}":                      "interval must be",
		head + "spec: {clock: {start: 2026-01-01}}":                       "clock.start",
		head + "spec: {incidents: [{silence: {}}], " + clock + "}":        "incidents[0]: silence needs a meter",
		head + "spec: {incidents: [{stuck: {meter: 53}}], " + clock + "}": "no meter 53",
		head + "spec: {incidents: [{at: 1d, outage: {}}], " + clock + "}": `incidents[0]: at "1d"`,
		head + "spec: {incidents: [{at: 0, outage: {}}]}":                 "at can't be a number", head + "spec: {clock: {duration: 7d}}": `spec.clock.duration "7d"`,
		"{apiVersion: v1, kind: List, items: [{apiVersion: fusionsim.dev/v1alpha1, kind: District, metadata: {name: d}, spec: {interval: 15}}]}": `spec.interval "15"`,
	} {
		if _, err := runOf(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, want %s", text, err, cause)
		}
	}
}
