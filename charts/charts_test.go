package charts

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/jsonpath"

	"github.com/fusionsim/fusionsim/hack/checkout"
)

const (
	operator = "fusionsim-operator"
	topology = "fusionsim-topology"
)

func run(t *testing.T, tool, stdin string, args ...string) (string, error) {
	t.Helper()
	path, err := checkout.Tool(tool)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New(stderr.String())
	}
	return string(out), nil
}

func template(t *testing.T, chart, values string) (string, error) {
	t.Helper()
	return run(t, "helm", values, "template", "rel", "./"+chart, "--namespace", "lab", "--values", "-")
}

// objects are by Kind/name.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, text string, err error) objects {
	t.Helper()
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); err == nil; {
		obj := new(unstructured.Unstructured)
		if err = decoder.Decode(&obj.Object); obj.Object != nil {
			all[obj.GetKind()+"/"+obj.GetName()] = obj
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return all
}

func render(t *testing.T, chart, values string) objects {
	t.Helper()
	text, err := template(t, chart, values)
	return parse(t, text, err)
}

// at takes "Kind/name .json.path", and is empty where there is nothing.
func (o objects) at(t *testing.T, where string) string {
	t.Helper()
	name, path, _ := strings.Cut(where, " ")
	if o[name] == nil {
		return ""
	}
	query := jsonpath.New(where).AllowMissingKeys(true)
	var out strings.Builder
	if err := errors.Join(query.Parse("{"+path+"}"), query.Execute(&out, o[name].Object)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAPlainTopology(t *testing.T) {
	want := []string{
		"Deployment/redis-grid", "FusionTerminal/fusion1", "FusionTerminal/fusion2", "FusionTerminal/fusion3",
		"Ledger/grid", "Service/mysql-grid", "Service/redis-grid", "StatefulSet/mysql-grid",
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(render(t, topology, "")))); diff != "" {
		t.Error(diff)
	}
}

func TestRendersAreIdentical(t *testing.T) {
	for _, chart := range []string{operator, topology} {
		const values = "{networkPolicy: {enabled: true}, podMonitor: {enabled: true}}"
		if diff := cmp.Diff(render(t, chart, values), render(t, chart, values)); diff != "" {
			t.Errorf("%s: %s", chart, diff)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		name, chart, values string
		want                map[string]string
	}{
		{"bundled servers", topology, "{mysql: {storage: {className: fast, size: 1Gi}}}", map[string]string{
			"Ledger/grid .spec.redis": `{"address":"redis-grid:6379","passwordSecretRef":{"key":"redis-password","name":"ledger-grid"}}`,
			"StatefulSet/mysql-grid .spec.volumeClaimTemplates[0].spec.storageClassName": "fast",
			"FusionTerminal/fusion1 .spec": `{"ledgerName":"grid"}`, // no replicas, which `kubectl scale` owns
		}},
		{"external servers", topology, `
mysql: {address: "db:3306", existingSecret: db, tls: {enabled: true, caSecret: ca}}
redis: {address: "cache:6379", tls: {enabled: true}}`, map[string]string{
			"Ledger/grid .spec.mysql.passwordSecretRef": `{"key":"password","name":"db"}`,
			"Ledger/grid .spec.mysql.tls":               `{"caSecretRef":{"key":"ca.crt","name":"ca"}}`,
			"Ledger/grid .spec.redis":                   `{"address":"cache:6379","tls":{}}`,
			"StatefulSet/mysql-grid .kind":              "",
			"Deployment/redis-grid .kind":               "",
		}},
		{"more of TLS, and an ACL user", topology, `
mysql: {address: "db:3306", tls: {enabled: true, caSecret: ca, verify: CA, clientSecret: me}}
redis: {address: "cache:6379", user: grid}
pod: {resources: {limits: {cpu: 1, memory: 1Gi}}}
terminals: {list: [{name: a, spec: {replicas: null}}]}`, map[string]string{
			"Ledger/grid .spec.mysql.tls": `{"caSecretRef":{"key":"ca.crt","name":"ca"},"clientSecretName":"me","verify":"CA"}`,
			"Ledger/grid .spec.redis":     `{"address":"cache:6379","user":"grid"}`,
		}},
		{"an Uplink", topology, `uplinks: [{name: out, spec: {webhook: {url: "http://service"}}}]`, map[string]string{
			"Uplink/out .spec": `{"ledgerName":"grid","webhook":{"url":"http://service"}}`,
		}},
		{"Districts and their pollers", topology, `
districts: [{name: north}, {name: south, spec: {households: 8}}, {name: east, spec: {terminalName: fusion1}}]
networkPolicy: {enabled: true, pollers: [{ipBlock: {cidr: 192.0.2.0/24}}]}`, map[string]string{
			"District/north .spec":                            `{"terminalName":"fusion1"}`,
			"District/south .spec":                            `{"households":8,"terminalName":"fusion2"}`,
			"District/east .spec":                             `{"terminalName":"fusion1"}`,
			"NetworkPolicy/ledger-grid .spec.ingress[1].from": `[{"ipBlock":{"cidr":"192.0.2.0/24"}}]`,
		}},
		{"Scenarios", topology, `{pod: {nodeSelector: {a: b}}, scenarios: [{name: one, spec: {seed: 7}}, {name: two, spec: {}}]}`, map[string]string{
			"Scenario/one .spec": `{"ledgerName":"grid","seed":7}`,
			`Scenario/two .metadata.annotations.helm\.sh/hook-weight`:  "2",
			`Pod/await-one .metadata.annotations.helm\.sh/hook-weight`: "1",
			"Pod/await-one .spec.nodeSelector.a":                       "b",
		}},
		{"the dashboard", operator, `dashboard: {enabled: true}`, map[string]string{"ConfigMap/rel .metadata.labels.grafana_dashboard": "1"}},
		{"the nearest setting wins", topology, `
pod: {image: all}
imagePullSecrets: [{name: pull}]
ledger: {spec: {cloud: {replicas: 1}}}
terminals: {spec: {replicas: 3}, list: [{name: north, spec: {replicas: 0, pod: {image: own}}}, {name: south}]}
fleets: [{name: all}, {name: big, spec: {replicas: 10000, terminalNames: [south]}}]
devices: {perTerminal: 1, spec: {autoConfirm: true}, list: [{name: pump, spec: {terminalName: north, autoConfirm: false}}]}`, map[string]string{
			"Ledger/grid .spec.cloud":       `{"pod":{"image":"all","imagePullSecrets":[{"name":"pull"}]},"replicas":1}`,
			"FusionTerminal/north .spec":    `{"ledgerName":"grid","pod":{"image":"own","imagePullSecrets":[{"name":"pull"}]},"replicas":0}`,
			"FusionTerminal/south .spec":    `{"ledgerName":"grid","pod":{"image":"all","imagePullSecrets":[{"name":"pull"}]},"replicas":3}`,
			"FusionTerminal/fusion1 .kind":  "",
			"DeviceFleet/all .spec":         `{"terminalNames":["north","south"]}`,
			"DeviceFleet/big .spec":         `{"replicas":10000,"terminalNames":["south"]}`,
			"Device/pump .spec.autoConfirm": "false",
			"Device/south-meter-1 .spec":    `{"autoConfirm":true,"terminalName":"south"}`,
			"StatefulSet/mysql-grid .spec.template.spec.imagePullSecrets[0].name": "pull",
		}},
		{"no terminals", topology, "{terminals: {count: 0}}", map[string]string{"FusionTerminal/fusion1 .kind": "", "Ledger/grid .kind": "Ledger"}},
		{"options", topology, `
autoscaling: {enabled: true, maxReplicas: 5}
networkPolicy: {enabled: true, operatorNamespace: ops}
podMonitor: {enabled: true, labels: {release: prometheus}}`, map[string]string{
			"HorizontalPodAutoscaler/fusion2 .spec.scaleTargetRef.name":            "fusion2",
			"HorizontalPodAutoscaler/fusion2 .spec.maxReplicas":                    "5",
			"NetworkPolicy/ledger-grid .spec.ingress[1]":                           `{"from":[{"podSelector":{}}],"ports":[{"port":"modbus"},{"port":"dlt645"}]}`,
			"NetworkPolicy/ledger-grid .spec.ingress[2].from[1].namespaceSelector": `{"matchLabels":{"kubernetes.io/metadata.name":"ops"}}`,
			"NetworkPolicy/mysql-grid .spec.ingress[0].ports[0].port":              "mysql",
			"PodMonitor/ledger-grid .metadata.labels.release":                      "prometheus",
		}},
		{"CRDs are kept", operator, "", map[string]string{
			`CustomResourceDefinition/ledgers.fusionsim.dev .metadata.annotations.helm\.sh/resource-policy`:          "keep",
			`CustomResourceDefinition/devices.fusionsim.dev .metadata.annotations.argocd\.argoproj\.io/sync-options`: "Prune=false,Delete=false",
			"ClusterRoleBinding/rel-lab .subjects[0].namespace":                                                      "lab",
		}},
		{"alerts", operator, "{prometheusRule: {enabled: true, labels: {release: prometheus}}}", map[string]string{
			"PrometheusRule/rel .metadata.labels.release":       "prometheus",
			"PrometheusRule/rel .spec.groups[0].rules[0].alert": "FusionsimNoActive",
		}},
		{"some namespaces", operator, "{watchNamespaces: [a], image: 'r/f:1', crds: {install: false}, replicas: 2}", map[string]string{
			"ClusterRoleBinding/rel-lab .kind":                      "",
			"RoleBinding/rel-lab .metadata.namespace":               "a",
			"CustomResourceDefinition/ledgers.fusionsim.dev .kind":  "",
			"PodDisruptionBudget/rel .spec.maxUnavailable":          "1",
			"Deployment/rel .spec.template.spec.containers[0].args": `["operator","--image=r/f:1","--leader-election-id=rel","--watch-namespaces=a"]`,
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rendered := render(t, c.chart, c.values)
			for where, want := range c.want {
				if got := rendered.at(t, where); got != want {
					t.Errorf("%s is %s, want %s", where, got, want)
				}
			}
		})
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for _, c := range []struct{ chart, values, cause string }{
		{operator, "{image: {tag: v1}}", "/image"},
		{operator, "{watchNamespace: [a]}", "watchNamespace"},
		{topology, "{terminal: {count: 1}}", "terminal"},
		{topology, "{terminals: {count: -1}}", "/terminals/count"},
		{topology, "{terminals: {list: [{name: cloud}]}}", "/terminals/list/0/name"},
		{topology, "{terminals: {list: [{name: a}, {name: a}]}}", "a twice"},
		{topology, "{ledger: {name: Grid}}", "/ledger/name"},
		{topology, "{ledger: {spec: {mysql: {}}}}", "/ledger/spec/mysql"},
		{topology, "{ledger: {spec: {retenton: 1h}}}", "retenton"},
		{topology, "{terminals: {spec: {replicas: -3}}}", "/terminals/spec/replicas"},
		{topology, "{fleets: [{name: a, spec: {template: {spec: {sspend: true}}}}]}", "sspend"},
		{topology, "{pod: {resources: {request: {}}}}", "request"},
		{topology, "{redis: {user: me}}", "external server"},
		{topology, "{mysql: {address: db}}", "/mysql/address"},
		{topology, "{mysql: {tls: {enabled: true}}}", "external server"},
		{topology, "{redis: {address: 'r:1', tls: {caSecret: ca}}}", "redis.tls.enabled"},
		{topology, "{autoscaling: {enabled: true, minReplicas: 9}}", "above"},
		{topology, "{autoscaling: {enabled: true}, terminals: {spec: {replicas: 3}}}", "autoscaler"},
	} {
		if _, err := template(t, c.chart, c.values); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: the answer is %v, want a refusal with %q", c.values, err, c.cause)
		}
	}
}

func TestKustomizeRunsTheSameOperator(t *testing.T) {
	text, err := run(t, "kubectl", "", "kustomize", "../config/default")
	kustomized, chart := parse(t, text, err), render(t, operator, "")
	for _, path := range []string{
		"securityContext", "containers[0].image", "containers[0].env", "containers[0].ports", "containers[0].resources",
		"containers[0].readinessProbe", "containers[0].livenessProbe", "containers[0].securityContext",
	} {
		path = " .spec.template.spec." + path
		if got, want := kustomized.at(t, "Deployment/fusionsim-operator"+path), chart.at(t, "Deployment/rel"+path); got != want || want == "" {
			t.Errorf("%s is %s, and in the chart %s", path, got, want)
		}
	}
}

func TestNoUserIsFixedOnOpenShift(t *testing.T) {
	for _, chart := range []string{operator, topology} {
		values := map[string]string{topology: "scenarios: [{name: one, spec: {}}]"}[chart]
		text, err := run(t, "helm", values, "template", "./"+chart, "--api-versions=security.openshift.io/v1", "--values=-")
		if err != nil || strings.Contains(text, " runAsUser: ") || strings.Contains(text, " fsGroup: ") || !strings.Contains(text, " runAsNonRoot: true") {
			t.Errorf("%s names a user, or fails: %v", chart, err)
		}
	}
}

func TestAnOldClusterIsRefused(t *testing.T) {
	for _, chart := range []string{operator, topology} {
		for version, fits := range map[string]bool{"1.28.9": false, "1.31.2-gke.1": true} {
			if _, err := run(t, "helm", "", "template", "./"+chart, "--kube-version="+version); (err == nil) != fits {
				t.Errorf("%s on %s: %v", chart, version, err)
			}
		}
	}
}
