package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/hack/sandbox"
)

const (
	envFile  = "env" // written last, so it also says that the installation is complete
	patience = 3 * time.Minute

	readyMessages = `{range .items[*]}{.metadata.name}: {.status.conditions[?(@.type=="Ready")].message}{"\n"}{end}`
)

const uplink = `{apiVersion: fusionsim.dev/v1alpha1, kind: Uplink, metadata: {name: broker},
  spec: {ledgerName: grid, mqtt: {broker: "mqtt://%s", user: fusionsim, passwordSecretRef: {name: %s, key: mqtt}, commands: true}}}`

const next = `
Try it:

  . %s/env
  kubectl fusionsim status
  kubectl fusionsim ui
  curl "$FUSIONSIM_URL/api/cloud/ledger?limit=1"
  mosquitto_sub -v -L "mqtt://fusionsim:$FUSIONSIM_MQTT_PASSWORD@$FUSIONSIM_MQTT/fusionsim/grid/+/events/#"
  kubectl scale fusionterminal fusion1 --replicas=4
  kubectl scale devicefleet sensors --replicas=500
  kubectl fusionsim drill --fault crash
  kubectl fusionsim run examples/scenarios/partition.yaml

Stop it with: make demo-down
`

// up does whatever is left to do, so it can follow a run that was interrupted.
func (d demo) up(ctx context.Context) error {
	running, err := d.running()
	if err != nil {
		return err
	}
	if !running {
		fmt.Println("Starting Kubernetes, MySQL, Redis and Mosquitto on loopback")
		if err := d.spawn(); err != nil {
			return err
		}
	}
	s, err := d.awaitState(ctx)
	if err != nil {
		return err
	}
	sh := checkout.Shell{Root: d.root, Kubeconfig: s.Kubeconfig, Cache: d.file("cache")}
	if _, err := os.Stat(d.file(envFile)); err == nil {
		fmt.Println("The demo is already running")
	} else {
		if err := install(ctx, sh, s); err != nil {
			causes, _ := sh.Run(ctx, "", "kubectl", "get", "fusionsim", "--output=jsonpath="+readyMessages) // There may be no such kinds yet.
			return fmt.Errorf("%w\n%sThe sandbox still runs, with its pods' logs in %s. Stop it with: make demo-down", err, causes, d.file("pods"))
		}
		if err := d.writeEnv(ctx, sh, s); err != nil {
			return err
		}
	}
	table, err := sh.Run(ctx, "", "kubectl", "get", "fusionsim")
	if err != nil {
		return err
	}
	fmt.Printf("\n%s"+next, table, d.shownDir)
	return nil
}

func install(ctx context.Context, sh checkout.Shell, s state) error {
	timeout := "--timeout=" + patience.String()
	for _, step := range []struct {
		say, input string
		command    []string
	}{
		{say: "Installing the operator", command: []string{"helm", "upgrade", "--install", "fusionsim-operator", "charts/fusionsim-operator", "--namespace=fusionsim-system", "--create-namespace"}},
		{command: []string{"kubectl", "wait", "--for=condition=Established", "customresourcedefinitions", "--all", timeout}},
		{say: "Installing the ledger and its terminals", input: string(s.Values), command: []string{"helm", "upgrade", "--install", "grid", "charts/fusionsim-topology", "--values=-", "--set=ledger.spec.retention=24h"}},
		{say: "Applying the sample Devices, fleet and District", command: []string{"kubectl", "apply", "--filename=config/samples/devices.yaml,config/samples/fleet.yaml,config/samples/district.yaml"}},
		{say: "Adding an Uplink to the broker", input: fmt.Sprintf(uplink, s.Env["FUSIONSIM_MQTT"], sandbox.Secret), command: []string{"kubectl", "apply", "--filename=-"}},
		{say: "Waiting until all are ready", command: []string{"kubectl", "wait", "--for=condition=Ready", "fusionsim", "--all", timeout}},
	} {
		if step.say != "" {
			fmt.Println(step.say)
		}
		if _, err := sh.Run(ctx, step.input, step.command[0], step.command[1:]...); err != nil {
			return err
		}
	}
	return awaitConfirmedReadings(ctx, sh)
}

// awaitConfirmedReadings waits until more is confirmed than the registrations and the two genesis transactions.
func awaitConfirmedReadings(ctx context.Context, sh checkout.Shell) error {
	fmt.Println("Waiting until the cloud confirms readings")
	err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		out, err := sh.Run(ctx, "", "kubectl", "get", "ledger/grid", "--output=jsonpath={.status.confirmed} {.status.devices}")
		var confirmed, devices int
		_, _ = fmt.Sscan(out, &confirmed, &devices) // Counters that are absent are zero.
		return devices > 0 && confirmed > devices+2, err
	})
	if err != nil {
		return fmt.Errorf("no reading was confirmed: %w", err)
	}
	return nil
}

func (d demo) writeEnv(ctx context.Context, sh checkout.Shell, s state) (err error) {
	env := maps.Clone(s.Env)
	env["KUBECONFIG"], env["KUBECACHEDIR"] = sh.Kubeconfig, sh.Cache
	env["FUSIONSIM_URL"], err = sh.Run(ctx, "", "kubectl", "get", "service/ledger-grid", "--output=jsonpath=http://{.spec.clusterIP}:{.spec.ports[0].port}")
	if err != nil {
		return err
	}
	env["FUSIONSIM_TOKEN"], err = sh.Run(ctx, "", "kubectl", "get", "secret/ledger-grid", "--output=go-template={{.data.token | base64decode}}")
	if err != nil {
		return err
	}
	script := fmt.Appendf(nil, "export PATH=%s:\"$PATH\"\n", quote(checkout.Path(d.root)))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		script = fmt.Appendf(script, "export %s=%s\n", name, quote(env[name]))
	}
	return os.WriteFile(d.file(envFile), script, 0o600)
}

// quote makes text one literal word of a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
