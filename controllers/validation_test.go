package controllers

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
)

const (
	ledgerKind   = v1alpha1.LedgerKind
	terminalKind = v1alpha1.FusionTerminalKind
	deviceKind   = v1alpha1.DeviceKind
	fleetKind    = v1alpha1.DeviceFleetKind
)

// least is the least spec of each kind.
var least = map[string]string{
	ledgerKind:   "{mysql: {address: 'mysql:3306'}, redis: {address: 'redis:6379'}}",
	terminalKind: "{ledgerName: grid}",
	deviceKind:   "{terminalName: north}",
	fleetKind:    "{terminalNames: [north]}",
	districtKind: "{terminalName: north}",
	uplinkKind:   "{ledgerName: grid, webhook: {url: 'http://service/'}}",
	scenarioKind: "{ledgerName: grid, phases: [{name: one, duration: 1s}]}",
}

const (
	districtKind = v1alpha1.DistrictKind
	uplinkKind   = v1alpha1.UplinkKind
	scenarioKind = v1alpha1.ScenarioKind
)

func TestValidationOfNames(t *testing.T) {
	l := newLab(t)
	for _, c := range []struct{ kind, name, refusal string }{
		{ledgerKind, strings.Repeat("a", 48), ""},
		{ledgerKind, strings.Repeat("a", 49), "48 characters at most"},
		{ledgerKind, "a.b", "no dots"},
		{terminalKind, "7", ""},
		{terminalKind, strings.Repeat("a", 49), "48 characters at most"},
		{terminalKind, "cloud", "can't be cloud"},
		{fleetKind, strings.Repeat("a", 49), "48 characters at most"},
		{deviceKind, "a." + strings.Repeat("a", 244), ""},
		{deviceKind, strings.Repeat("a", 247), "246 characters at most"},
	} {
		l.checkRefusal(c.name, l.create(c.kind, c.name, least[c.kind]), c.refusal)
	}
}

func TestValidationOfSpecs(t *testing.T) {
	l := newLab(t)
	for kind, spec := range least {
		l.must(l.create(kind, "x", spec))
	}
	l.must(l.create(deviceKind, "named", "{terminalName: north, identity: '11:22:33:44:55:66+P-1+a+b'}"))
	l.checkRefusal("a new identity", l.change(deviceKind, "named", "{identity: a+b}"), "spec.identity", "can't change")
	l.checkRefusal("no identity", l.change(deviceKind, "named", "{identity: null}"), "spec.identity", "can't change")
	for _, identity := range []string{"a", "a+", "+b", "a++c", strings.Repeat("a", 254) + "+b"} {
		l.checkRefusal(identity, l.create(deviceKind, "bad", "{terminalName: north, identity: '"+identity+"'}"), "spec.identity", "mark1+mark2")
	}

	for _, c := range []struct{ kind, change, field, cause string }{
		{ledgerKind, "{mysql: {address: '[::1]:65535'}}", "", ""},
		{ledgerKind, "{mysql: {address: mysql}}", "spec.mysql.address", "host:port"},
		{ledgerKind, "{mysql: {address: 'mysql:65536'}}", "spec.mysql.address", "host:port"},
		{ledgerKind, "{redis: {address: 'redis://r:6379'}}", "spec.redis.address", "host:port"},
		{ledgerKind, "{redis: null}", "spec.redis", "Required"},
		{ledgerKind, "{mysql: {passwordSecretRef: {name: s}}}", "spec.mysql.passwordSecretRef.key", "Required"},
		{ledgerKind, "{consensus: {registerThreshold: 31}}", "spec.consensus.registerThreshold", "can't change"},
		{ledgerKind, "{consensus: {businessThreshold: 6}}", "spec.consensus.businessThreshold", "can't change"},
		{ledgerKind, "{consensus: {minTerminals: 2}}", "spec.consensus.minTerminals", "can't change"},
		{ledgerKind, "{consensus: {minTerminals: 1}}", "", ""},
		{ledgerKind, "{snapshot: {interval: 1h30m0.5s}}", "", ""},
		{ledgerKind, "{snapshot: {interval: 1d}}", "spec.snapshot.interval", "from 1s to 24h"},
		{ledgerKind, "{snapshot: {interval: 1.2.3s}}", "spec.snapshot.interval", "from 1s to 24h"},
		{ledgerKind, "{snapshot: {interval: 99999999999999h}}", "spec.snapshot.interval", "from 1s to 24h"},
		{ledgerKind, "{snapshot: {interval: 30}}", "spec.snapshot.interval", "string"},
		{ledgerKind, "{cache: {ttl: {health: 0s}}}", "spec.cache.ttl.health", "from 100ms"},
		{ledgerKind, "{cache: {memory: 2097152}}", "", ""},
		{ledgerKind, "{cache: {memory: 64m}}", "spec.cache.memory", "from 1Mi"},
		{ledgerKind, "{cache: {memory: 1Ti}}", "spec.cache.memory", "to 64Gi"},
		{ledgerKind, "{cache: {mode: Memory}}", "spec.cache.mode", "TwoLevel"},
		{ledgerKind, "{cloud: {failover: {missedRenewals: 1}}}", "spec.cloud.failover.missedRenewals", "2"},
		{terminalKind, "{ledgerName: other}", "spec.ledgerName", "can't change"},
		{terminalKind, "{replicas: -1}", "spec.replicas", "0"},
		{terminalKind, "{failover: {renewInterval: 1ms}}", "spec.failover.renewInterval", "from 100ms"},
		{terminalKind, "{pod: {labels: {fusionsim.dev/role: active}}}", "spec.pod.labels", "belong to the operator"},
		{terminalKind, "{mqtt: {broker: 'mqtt://b:1883', topic: +}}", "", ""},
		{terminalKind, "{mqtt: {broker: 'b:1883'}}", "spec.mqtt.broker", "mqtt://host:port"},
		{terminalKind, "{mqtt: {topic: a/b}}", "spec.mqtt.topic", "exactly one"},
		{terminalKind, "{mqtt: {topic: +/+}}", "spec.mqtt.topic", "exactly one"},
		{terminalKind, "{mqtt: {topic: a+/b}}", "spec.mqtt.topic", "exactly one"},
		{terminalKind, "{mqtt: {topic: '+/#'}}", "spec.mqtt.topic", "no #"},
		{terminalKind, "{mqtt: {tls: {}}}", "spec.mqtt.tls", "mqtts://"},
		{terminalKind, "{mqtt: {broker: 'ssl://[::1]', tls: {}}}", "", ""},
		{terminalKind, "{mqtt: {broker: 'tcp://b', tls: null, protocol: '3.1.1'}}", "", ""},
		{terminalKind, "{mqtt: {broker: 'tcp://b:65536'}}", "spec.mqtt.broker", "mqtt://host:port"},
		{terminalKind, "{mqtt: {protocol: '4'}}", "spec.mqtt.protocol", "3.1.1"},
		{terminalKind, "{mqtt: {passwordSecretRef: {name: a, key: b}}}", "spec.mqtt.passwordSecretRef", "needs a user"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '$share/g/+/{name}/#', register: true, ttl: 20m}, {topic: '{guid}', heartbeat: true}]}}", "", ""},
		{terminalKind, "{mqtt: {subscriptions: [{topic: a/+}]}}", "spec.mqtt.subscriptions[0].topic", "exactly one"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '{name}/{guid}'}]}}", "spec.mqtt.subscriptions[0].topic", "exactly one"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '#/{name}'}]}}", "spec.mqtt.subscriptions[0].topic", "the last"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '$share/{name}/up'}]}}", "spec.mqtt.subscriptions[0].topic", "a group"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '{guid}', register: true}]}}", "spec.mqtt.subscriptions[0].register", "{name}"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '{name}', ttl: 1m}]}}", "spec.mqtt.subscriptions[0]", "need register"},
		{terminalKind, "{mqtt: {subscriptions: [{topic: '{name}', heartbeat: true, timeField: t}]}}", "spec.mqtt.subscriptions[0].timeField", "not heartbeats"},
		{deviceKind, "{type: Car}", "spec.type", "can't change"},
		{deviceKind, "{type: Boat}", "spec.type", "Nervous"},
		{deviceKind, "{class: Edge}", "spec.class", "can't change"},
		{deviceKind, "{identity: a+b}", "spec.identity", "can't change"},
		{deviceKind, "{heartbeat: {interval: 5s}}", "spec.heartbeat.ttl", "longer than interval"},
		{deviceKind, "{heartbeat: {ttl: soon}}", "spec.heartbeat.ttl", "must be a duration"},
		{deviceKind, "{telemetry: {interval: -1s}}", "spec.telemetry.interval", "from 10ms"},
		{deviceKind, "{info: {k: " + strings.Repeat("v", 257) + "}}", "spec.info", "256"},
		{deviceKind, "{firmware: {version: '1', failureRate: 2}}", "spec.firmware.failureRate", "less than or equal to 1"},
		{deviceKind, "{firmware: {version: '1'}, external: {}}", "spec.firmware", "only a simulated device"},
		{uplinkKind, "{mqtt: {broker: 'mqtt://b'}}", "spec", "either mqtt or webhook"},
		{uplinkKind, "{start: Beginning}", "spec.start", "can't change"},
		{uplinkKind, "{types: [readings]}", "spec.types", "reading.confirmed"},
		{uplinkKind, "{webhook: {urlSecretRef: {name: a, key: b}}}", "spec.webhook", "either url or urlSecretRef"},
		{uplinkKind, "{webhook: {url: 'http://user:password@service/'}}", "spec.webhook.url", "urlSecretRef"},
		{uplinkKind, "{webhook: {url: 'service:80'}}", "spec.webhook.url", "http://host"},
		{uplinkKind, "{webhook: {url: 'http://service:81230/x'}}", "spec.webhook.url", "host:port"},
		{uplinkKind, "{webhook: {url: 'https://[::1]:8443?a=b'}}", "", ""},
		{uplinkKind, "{webhook: {format: Slack, signingSecretRef: {name: a, key: b}}}", "spec.webhook.signingSecretRef", "no signature"},
		{uplinkKind, "{webhook: null, mqtt: {broker: 'mqtt://b', topicPrefix: 'a/#'}}", "spec.mqtt.topicPrefix", "no + or #"},
		{uplinkKind, "{webhook: null, types: [reading], mqtt: {broker: 'mqtt://b', dialect: ThingsBoard}}", "spec.types", "ThingsBoard"},
		{scenarioKind, "{seed: 2}", "spec", "can't change"},
	} {
		l.checkRefusal(c.change, l.change(c.kind, "x", c.change), c.field, c.cause)
	}
}

func TestValidationOfScenarios(t *testing.T) {
	l := newLab(t)
	for phase, cause := range map[string]string{
		"duration: 1d":                  "spec.phases[0].duration",
		"duration: 99999999999999h":     "spec.phases[0].duration",
		"duration: 8":                   "must be of type string",
		"duration: 1s, actions: [{}]":   "exactly one of",
		"duration: 1s, expects: [true]": "unknown field",
		"duration: 1s, actions: [{cacheMode: None, crash: {terminal: a}}]": "exactly one of",
		"duration: 1s, actions: [{scale: {replicas: 1}}]":                  "either terminal or fleet",
		"duration: 1s, actions: [{command: {name: read}}]":                 "either device or selector",
		"duration: 1s, load: {routes: ['@elsewhere/']}":                    "spec.phases[0].load.routes[0]",
		"duration: 1s, probes: [{name: a, url: 'http://user:secret@a/'}]":  "spec.phases[0].probes[0].url",
	} {
		l.checkRefusal(phase, l.create(scenarioKind, "bad", "{ledgerName: grid, phases: [{name: one, "+phase+"}]}"), cause)
	}
	examples, err := filepath.Glob("../examples/scenarios/*.yaml")
	l.must(err)
	for _, file := range examples {
		for _, obj := range l.objectsIn(file) {
			l.store(obj)
		}
	}
}

// checkRefusal expects a refusal with all the words, or with empty words none.
func (l *lab) checkRefusal(what string, err error, words ...string) {
	l.Helper()
	for _, word := range words {
		if (word == "") != (err == nil) || (err != nil && !strings.Contains(err.Error(), word)) {
			l.Errorf("%s: the answer is %v, want %q", what, err, words)
			return
		}
	}
}
