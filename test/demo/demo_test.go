// Package demo tests the program behind `make demo` and `make demo-down`, in a
// directory of its own, so that a demo that is running is not disturbed.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/test/harness"
)

// installed lists what a second installation would change.
const installed = `
helm list --all-namespaces
kubectl get fusionsim,deployments --all-namespaces --output=jsonpath='{range .items[*]}{.metadata.uid} {.metadata.generation}{"\n"}{end}'
kubectl get pods --all-namespaces --output=jsonpath='{range .items[*]}{.metadata.uid} {..restartCount}{"\n"}{end}'
cat "$DIR/env"`

// stalled is what a Scenario says in place of a verdict, if the machine held its runner up.
const stalled = "the runner could not keep up"

func TestTheDemoComesUpStaysAndGoes(t *testing.T) {
	root, err := checkout.Root()
	harness.Check(t, err)
	scratch := t.TempDir()
	dir, usersKubeconfig := filepath.Join(scratch, "sandbox"), filepath.Join(scratch, "users-kubeconfig")
	sh := func(script string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*harness.Patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir, cmd.Env = root, append(os.Environ(), "DIR="+dir, "KUBECONFIG="+usersKubeconfig)
		out, err := cmd.CombinedOutput()
		if err != nil && !bytes.Contains(out, []byte(stalled)) {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	inDemo := func(script string) string { t.Helper(); return sh(`. "$DIR/env"; ` + script) }
	const up, down = `make demo SANDBOX="$DIR"`, `make demo-down SANDBOX="$DIR"`
	t.Cleanup(func() { sh(down) })

	t.Log("make demo returns with a Ready Ledger, three Ready terminals and Online Devices.")
	sh(up)
	listing := strings.Join(strings.Fields(inDemo("kubectl get fusionsim")), " ")
	for _, want := range []string{"/grid True 3", "/fusion1 True", "/fusion2 True", "/fusion3 True", "fusion1 Others Online", "/village True fusion3 25", "/broker True mqtt://"} {
		if !strings.Contains(listing, want) {
			t.Errorf("%q is not in %q", want, listing)
		}
	}

	t.Log("Its env file leads to the API, MySQL, Redis, the broker and the plugin.")
	harness.NewAPI(t, inDemo(`printf %s "$FUSIONSIM_URL"`), inDemo(`printf %s "$FUSIONSIM_TOKEN"`)).Register("fusion1", "by-hand")
	inDemo(`
mysql --no-defaults -h "${FUSIONSIM_MYSQL%:*}" -P "${FUSIONSIM_MYSQL#*:}" -u fusionsim fusionsim -e 'SHOW TABLES' | grep entries
redis-cli -h "${FUSIONSIM_REDIS%:*}" -p "${FUSIONSIM_REDIS#*:}" PING | grep PONG
mosquitto_pub -L "mqtt://fusionsim:$FUSIONSIM_MQTT_PASSWORD@$FUSIONSIM_MQTT/greetings" -q 1 -m hello
kubectl fusionsim --help`)

	targets := filepath.Join(scratch, "targets.yml")
	findPods := func() { harness.Check(t, os.WriteFile(targets, []byte(inDemo(listTargets)), 0o600)) }
	findPods()
	prometheus := startPrometheus(t, targets)

	t.Log("A second run changes nothing.")
	before := inDemo(installed)
	sh(up)
	if diff := cmp.Diff(before, inDemo(installed)); diff != "" {
		t.Errorf("-first +second:\n%s", diff)
	}

	follow := func(page string, wants ...string) {
		t.Helper()
		text, err := os.ReadFile(filepath.Join(root, "docs", page))
		harness.Check(t, err)
		script := `export TMPDIR="$DIR"` + "\n"
		if jobs := regexp.MustCompile("(?s)\n## Four things.*?\n## ").Find(text); jobs != nil { // of the README, which need no checkout
			text, script = jobs, script+`cd "$(mktemp -d)"`+"\n"
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1) {
			script += string(block[1])
		}
		transcript := inDemo(script)
		if strings.Contains(transcript, stalled) { // The machine may have other work, so it gets a second try.
			transcript = inDemo("kubectl delete --ignore-not-found -f examples/scenarios/my-service.yaml; kubectl delete --ignore-not-found secret rehearsed\n" + script)
		}
		for _, want := range wants {
			if !regexp.MustCompile(want).MatchString(transcript) {
				t.Errorf("%q is not in what %s printed:\n%s", want, page, transcript)
			}
		}
	}

	t.Log("The tutorial works as it is written.")
	follow("tutorial.md", "is Ready", `fusion2\t.*pressure_bar`, `fusion1 +crash .* PASS`, "What is wrong", "Sound: ")

	t.Log("So does the guide to connecting a device.")
	follow("guides/connecting.md", `"values":\{"voltage_v":230.1,"energy_kwh":1030\}`, `"accepted":96`,
		`time,value\r?\n\S+T00:00:00Z,[\d.]+\r?\n(\S+T\d\d:00:00Z,1\r?\n){22}\S+T23:00:00Z,[\d.]+\r?\n$`)

	t.Log("So do the guides to the feed, to commands and to a lost site.")
	follow("guides/receiving.md", `(\{"code":0,"message":"ok","data":\{"events":\[\{"id":"\w+-\d","type":"reading".*\n){3}`, `data: \{"id":.*"type":"reading"`,
		`DEVICE +GUID.*\n\S+ +[-0-9A-F]{39} `, `'overloaded' has current_a 80; opening its relay: succeeded`, `overloaded +read +succeeded .*"current_a":0\b`,
		`dev.fusionsim.reading fusion\d \{"device_id"`, `my-service +False .* refuses connections`, `fusionsim/grid/fusion\d/events/reading/\S+ \{"id"`,
		`"status":"succeeded".*"issued_by":"uplink/broker","request_id":"try-`)
	follow("guides/commanding.md", `shop +read +succeeded .*"active_power_kw":0,"current_a":0,`, `shop +relay +succeeded .*"closed"`,
		`"status":"succeeded","result":\{"interval":"15s"\}`, `"name":"trip".*"status":"pending"`, `"status":"succeeded","result":\{"position":"tripped"\}`)
	follow("guides/lost-site.md", `"type":"terminal.lost".*"terminal_id":"fusion3"`, `"type":"terminal.back"`)

	t.Log("So does the guide to rolling out firmware.")
	follow("guides/firmware.md", `(?s)\{"v1":30\}.*\{"v1":25,"v2":5\}.*\{"v2":30\}.*\{"v1":30\}`)

	t.Log("So do the guides to districts: the query finds the thief whom the truth names, and both protocols answer.")
	follow("guides/thief.md", `device_name\tcorrelation\nnorth-7\t0\.9\d*\nnorth-\d+\t0\.[0-6]\d*\n`, `theft north-7 from 2026-06-15T12:00:00\+08:00`, `Readings: +5150`)
	follow("guides/polling.md", `\[0\]:\s+2[0-3]\d`, `"name":"relay".*"status":"succeeded".*"issued_by":"modbus"`, `68 61 01 00 00 00 00 68 91 08 33 33 34 33 59 33 33 33 8a 16`)

	t.Log("So do the guides to proofs and to experiments.")
	follow("guides/proving.md", `Device: +sensors-0 `, "Sound: the receipt is genuine", "Every log extends the checkpoint")
	follow("guides/experiments.md", `800 +4 +106.7 +10\d`, `\n1 .* 0\.9\d+ ± .*\n2 .* 0 ± 0\n`, `Waiting: +\d+ `, "east, as spam", "has the approval of 2 terminals")

	t.Log("So does the guide to rehearsing in CI.")
	follow("guides/rehearsing.md", `settle +Passed +probes.mine.body.distinct == total.writes.acknowledged +probes.mine.body.distinct = 600`, `tests="5" failures="0" errors="0"`)

	t.Log("So do the README's four jobs.")
	follow("../README.md", `"type":"reading"`, `village-3 +relay +succeeded`, `garage .*\{"voltage_v":230.1\}`, `faults +Passed +writes.lost`, `500 +4 +66.67 +6\d`)
	inDemo("kubectl scale devicefleet sensors --replicas=6")

	t.Log("Every query of the dashboard finds something in a real Prometheus.")
	findPods() // The guides have replaced some.
	checkDashboard(t, root, prometheus)

	t.Log("The guide to backups works as it is written.")
	follow("guides/backup.md", `(?s)grid.backup +grid .*The backup is whole.*Sound: `)

	t.Log("make demo-down leaves no process and no file, and the user's kubeconfig was never touched.")
	if running := processesOf(t, dir); len(running) < 16 {
		t.Fatalf("the demo has nine pods and seven servers, and only these were found: %q", running)
	}
	sh(down)
	harness.Eventually(t, "every process to end", func() error {
		if running := processesOf(t, dir); len(running) > 0 {
			return fmt.Errorf("these are left: %q", running)
		}
		return nil
	})
	for _, path := range []string{dir, usersKubeconfig} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s exists: %v", path, err)
		}
	}
}

// processesOf returns the command lines of the processes that work in dir, or name it.
func processesOf(t *testing.T, dir string) (found []string) {
	t.Helper()
	all, err := filepath.Glob("/proc/[0-9]*")
	harness.Check(t, err)
	for _, process := range all {
		// A process that has just ended has neither.
		args, _ := os.ReadFile(filepath.Join(process, "cmdline"))
		cwd, _ := os.Readlink(filepath.Join(process, "cwd"))
		if strings.Contains(string(args)+cwd, dir) {
			found = append(found, strings.ReplaceAll(string(args), "\x00", " "))
		}
	}
	return found
}
