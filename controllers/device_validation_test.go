package controllers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Every rule holds for a Device, and for a fleet's template.
func TestValidationOfDeviceSettings(t *testing.T) {
	l := newLab(t)
	const (
		external = "external: {publicKey: 'O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik='}"
		file     = "configMapKeyRef: {name: c, key: k}"
	)
	many := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	metric := func(text string) string { return "telemetry: {metrics: {v: " + text + "}}" }
	replay := func(text string) string { return "telemetry: {replay: {" + file + ", " + text + "}}" }
	for i, c := range []struct{ settings, cause string }{
		{"resources: [" + many(registry.MaxResources, "r%d") + "]", ""},
		{"resources: [" + many(registry.MaxResources+1, "r%d") + "]", "at most 64"},
		{"resources: [motor, motor]", "Duplicate"},
		{"resources: ['']", "at least 1"},
		{"telemetry: {metrics: {" + many(registry.MaxMetrics, "m%d: {sine: {amplitude: 1, period: 1s}}") + "}}", ""},
		{"telemetry: {metrics: {" + many(registry.MaxMetrics+1, "m%d: {constant: 1}") + "}}", "at most 64"},
		{"telemetry: {metrics: {" + strings.Repeat("m", 65) + ": {constant: 1}}}", "1 to 64 characters"},
		{metric("{constant: 0}"), ""},
		{metric("{counter: {step: -0.01}, noise: 0.5}"), ""},
		{metric("{walk: {start: 30, step: 0.2, min: -10, max: 60.5}}"), ""},
		{metric("{sine: {amplitude: 1, period: 1h, phase: -90}, min: 0, max: 0}"), ""},
		{metric("{constant: 1, min: 2, max: 1}"), "less than min"},
		{metric("{noise: 1}"), "exactly one of"},
		{metric("{constant: 1, counter: {step: 1}}"), "exactly one of"},
		{metric("{constant: 1, noise: -1}"), "greater than or equal to 0"},
		{metric("{constant: 1.0e+300}"), "less than or equal to"},
		{metric("{sine: {amplitude: 1, period: 0s}}"), "from 10ms"},
		{metric("{sine: {amplitude: 1, period: 1d}}"), "must be a duration"},
		{metric("{walk: {step: 1, min: 0, max: 0}}"), "more than min"},
		{metric("{walk: {step: 1, min: 5}}"), "from min to max"},
		{replay(`separator: "\t", decimal: ","`), ""},
		{replay("separator: '；'"), ""},
		{replay(`separator: '\t'`), "one character"},
		{replay(`separator: '"'`), "one character"},
		{replay("decimal: ';'"), "Unsupported value"},
		{"telemetry: {metrics: {v: {constant: 1}}, replay: {" + file + "}}", "can't have metrics"},
		{external, ""},
		{"external: {}", ""},
		{"external: {publicKey: c2hvcnQ=}", "32 bytes"},
		{external + ", " + metric("{constant: 1}"), "sends its own readings"},
		{external + ", suspend: true", "only a simulated device"},
	} {
		name := fmt.Sprint("case", i)
		l.checkRefusal(c.settings, l.create(deviceKind, name, "{terminalName: north, "+c.settings+"}"), c.cause)
		l.checkRefusal(c.settings, l.create(fleetKind, name, "{terminalNames: [north], template: {spec: {"+c.settings+"}}}"), c.cause)
	}
}

func TestValidationOfFleets(t *testing.T) {
	l := newLab(t)
	l.must(l.create(fleetKind, "x", least[fleetKind]))
	for change, cause := range map[string]string{
		"{replicas: 100001}":                                         "100000",
		"{terminalNames: []}":                                        "at least 1",
		"{terminalNames: [north, cloud]}":                            "the cloud has no devices",
		"{terminalNames: [north, north]}":                            "Duplicate",
		"{template: {spec: {type: Car}}}":                            "can't change",
		"{template: {spec: {heartbeat: {interval: 5s}}}}":            "longer than interval",
		"{template: {metadata: {labels: {fusionsim.dev/fleet: x}}}}": "belong to the operator",
	} {
		l.checkRefusal(change, l.change(fleetKind, "x", change), cause)
	}
	l.checkRefusal("the default mode", l.change(fleetKind, "x", "{mode: Resources}"), "")
	l.checkRefusal("another mode", l.change(fleetKind, "x", "{mode: Compact}"), "can't change")
	l.checkRefusal("compact, with Leases", l.create(fleetKind, "y", "{mode: Compact, terminalNames: [north], template: {spec: {heartbeat: {lease: true}}}}"), "no Leases")
	l.checkRefusal("an identity", l.create(fleetKind, "y", "{terminalNames: [north], template: {spec: {identity: a+b}}}"), "unknown field")
}
