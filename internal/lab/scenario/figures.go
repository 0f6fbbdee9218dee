package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/report"
)

// source is where the runner gets a figure. The costly ones are asked only for an expression that needs them.
type source int

const (
	fromLoad source = 1 << iota
	fromArchive
	fromCommands
	fromPods
	fromDevices
	fromFeed
	fromAudit
	fromProbes
)

// figure is a name that expressions can use.
type figure struct {
	of     *cel.Type
	source source
	// keys lists, for each level of a map, the keys that it can have. A level past the list can have any.
	keys [][]string
}

var (
	uplinkFigures = []string{"behind", "delivered", "missed", "refused"}
	// countedEvents are the types of event but those of readings, which have figures of their own.
	countedEvents = []string{
		"command.finished", "device.offline", "device.online", "device.registered", "device.removed", "terminal.back", "terminal.failover", "terminal.lost",
	}
)

// figuresFor returns the figures of a phase with these probes, on a ledger with these Uplinks.
func figuresFor(probes []v1alpha1.ScenarioProbe, uplinks []string) map[string]figure {
	all, counts := map[string]figure{}, cel.MapType(cel.StringType, cel.IntType)
	add := func(prefix string, of *cel.Type, from source, names string) {
		for name := range strings.FieldsSeq(names) {
			all[prefix+name] = figure{of: of, source: from}
		}
	}
	for _, prefix := range []string{"", "total."} {
		add(prefix, cel.IntType, fromLoad, "writes.offered writes.acknowledged writes.refused writes.retried reads.offered reads.errors reads.stale")
		add(prefix, cel.DurationType, fromLoad, "writes.maxGap writes.p50 writes.p99 reads.p50 reads.p99")
		add(prefix, cel.DoubleType, fromLoad, "reads.memoryShare")
		add(prefix, cel.IntType, fromArchive, "writes.lost writes.duplicated")
		add(prefix, cel.IntType, fromPods, "failovers slipped redis.calls mysql.calls")
	}
	add("commands.", cel.IntType, fromCommands, "sent succeeded failed")
	add("devices.", cel.IntType, fromDevices, "online offline unknown")
	add("devices.", counts, fromDevices, "versions")
	add("ledger.", cel.BoolType, fromPods, "converged")
	add("ledger.", cel.IntType, fromPods, "confirmed pending pods")
	add("ledger.", cel.BoolType, fromAudit, "verified")
	all["events"] = figure{counts, fromFeed, [][]string{countedEvents}}
	all["uplinks"] = figure{cel.MapType(cel.StringType, counts), fromPods, [][]string{uplinks, uplinkFigures}}
	for _, p := range probes {
		add("probes."+p.Name+".", cel.IntType, fromProbes, "status")
		add("probes."+p.Name+".", cel.DynType, fromProbes, "body")
	}
	return all
}

// values are figures by name. One that has no value holds the error that says why.
type values map[string]any

// because is a value with an explanation, such as the first bad entry of a ledger that doesn't verify.
type because struct {
	value any
	why   string
}

// set gives a figure its value, or else the error.
func (v values) set(name string, value any, err error) {
	if v[name] = value; err != nil {
		v[name] = fmt.Errorf("%s has no value: %w", name, err)
	}
}

// unless returns an error with this text if there are no samples.
func unless(samples int64, text string) error {
	if samples == 0 {
		return errors.New(text)
	}
	return nil
}

// forReport lists the figures that have values. It leaves out the probes' bodies, which may be large, and are the user's own.
func (v values) forReport() map[string]report.Figure {
	figures := map[string]report.Figure{}
	for name, value := range v {
		if _, failed := value.(error); failed || strings.HasPrefix(name, "probes.") && strings.HasSuffix(name, ".body") {
			continue
		}
		f := report.Figure{Value: value, Text: show(value)}
		switch value := value.(type) {
		case time.Duration:
			f.Value = value.Seconds()
		case because:
			f.Value = value.value
		}
		figures[name] = f
	}
	return figures
}

// show writes a value for people, within a line.
func show(value any) string {
	const most = 300
	var text string
	switch value := value.(type) {
	case time.Duration:
		text = value.Round(100 * time.Microsecond).String()
	case float64:
		text = strconv.FormatFloat(value, 'g', 6, 64)
	case because:
		text = show(value.value) + " (" + value.why + ")"
	default:
		encoded, _ := json.Marshal(value) // it has come from JSON, or is a count
		text = string(encoded)
	}
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
