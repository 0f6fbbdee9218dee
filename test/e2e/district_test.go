package e2e

import (
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

type districtReading struct {
	At     time.Time      `json:"measured_at"`
	Values map[string]any `json:"values"`
}

func TestADistrictGivesTheOfflineReadingsThroughACrashAndPollersReadThem(t *testing.T) {
	t.Parallel()
	bed := cluster.EmptyBed(t)
	bed.Kubectl("create", "secret", "generic", "meters", "--from-literal=password=123456")
	bed.Install("terminals.count=1", "ledger.spec.cloud.replicas=1", "terminals.spec.modbus.allowWrites=true",
		"terminals.spec.dlt645.passwordSecretRef.name=meters", "terminals.spec.dlt645.passwordSecretRef.key=password")
	bed.AwaitReady()
	bed.Kubectl("apply", "--filename=examples/district.yaml")
	bed.AwaitCondition("District", "north", "Ready", metav1.ConditionTrue)

	t.Log("Its speed changes, its active is killed, and it still sends just what `simulate district` writes.")
	patchSpec(bed, "fsdi/north", `{"clock": {"speed": 10000}}`)
	api := bed.Service()
	harness.Eventually(t, "the outage", func() error {
		var all []districtReading
		if err := api.TryGet("/api/devices/north-transformer/readings", &all); err != nil || len(all) < 40 {
			return fmt.Errorf("the transformer has %d readings: %w", len(all), err)
		}
		return nil
	})
	bed.Signal(bed.Terminal("fusion1").Status.ActivePod, syscall.SIGKILL)
	bed.Kubectl("wait", "--for=condition=Finished", "fsdi/north", "--timeout="+harness.Patience.String())
	bed.AwaitReady()
	compareWithOffline(t, bed, api)
	if listing := strings.Join(strings.Fields(bed.Kubectl("get", "fsdi")), " "); !strings.Contains(listing, " fusion1 53 2026-06-16T00:00:00+08:00") {
		t.Errorf("the listing is %q", listing)
	}
	if status := bed.Kubectl("fusionsim", "status"); !strings.Contains(status, "north has 53 meters, and has finished") {
		t.Errorf("the status is %s", status)
	}

	t.Log("Two Modbus clients read what the API gives, through the Service and from each pod.")
	service := harness.Read[corev1.Service](bed.Namespace, "terminal-fusion1").Spec.ClusterIP
	hosts := []string{service}
	for _, pod := range bed.Pods(harness.OfTerminal + "fusion1") {
		hosts = append(hosts, pod.Status.PodIP)
	}
	var shop []districtReading
	api.Get("/api/devices/north-50/readings?order=desc&limit=1", &shop)
	run := func(program string, args ...string) string {
		t.Helper()
		out, err := cluster.Run(t.Context(), "", program, args...)
		harness.Check(t, err)
		return out
	}
	for _, host := range hosts {
		byMbpoll := regexp.MustCompile(`(?m)^\[\d+\]:\s+(\S+)`).FindAllStringSubmatch(run("mbpoll", "-p", "1502", "-a", "51", "-o", "10", "-t", "3:float", "-B", "-0", "-r", "0", "-c", "40", "-1", host), -1)
		byPymodbus := strings.Fields(run("python3-pymodbus", "-c", readRegisters, host))
		for address, name := range map[int]string{0: "voltage_a_v", 4: "voltage_c_v", 8: "current_b_a", 0x34: "active_power_kw", 0x3E: "power_factor", 0x46: "frequency_hz", 0x48: "import_kwh"} {
			want := shop[0].Values[name].(float64) * map[bool]float64{true: 1000, false: 1}[strings.HasSuffix(name, "_kw")]
			for _, text := range []string{byMbpoll[address/2][1], byPymodbus[address/2]} {
				if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got-want) > 1e-5*want {
					t.Errorf("%s gives %s for %s, want %v", host, text, name, want)
				}
			}
		}
	}

	t.Log("A coil opens a relay, a Scenario adds an incident, and the next hour shows both.")
	patchSpec(bed, "fsdi/north", `{"clock": {"duration": "25h", "paused": true}}`)
	bed.AwaitCondition("District", "north", "Ready", metav1.ConditionTrue, "ClockPaused")
	run("mbpoll", "-p", "1502", "-a", "51", "-o", "10", "-t", "0", "-0", "-r", "0", service, "0")
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Scenario, metadata: {name: cut}, spec: {ledgerName: grid, phases: [
  {name: cut, duration: 1s, actions: [{incident: {district: north, outage: {phase: C}}}], expect: ["true"]}]}}`)
	bed.AwaitCondition("Scenario", "cut", "Finished", metav1.ConditionTrue)
	patchSpec(bed, "fsdi/north", `{"clock": {"paused": false}}`)
	bed.AwaitCondition("District", "north", "Finished", metav1.ConditionTrue)
	api.Get("/api/devices/north-50/readings?order=desc&limit=1", &shop, "Cache-Control", "no-cache")
	if v := shop[0].Values; v["relay"] != "open" || v["active_power_kw"] != 0.0 || v["voltage_c_v"] != 0.0 || v["voltage_a_v"] == 0.0 {
		t.Errorf("the shop reads %v", v)
	}
	bed.AwaitCondition("Device", "north-0", "Idle", metav1.ConditionTrue, "DistrictIncident")
	for unit, want := range map[string]string{"1": "Target device failed to respond", "200": "Gateway path unavailable"} {
		if out, err := cluster.Run(t.Context(), "", "mbpoll", "-p", "1502", "-a", unit, "-o", "10", "-t", "3:float", "-1", service); !strings.Contains(fmt.Sprint(out, err), want) {
			t.Errorf("unit %s gives %s and %v", unit, out, err)
		}
	}
	pollInDLT645(t, bed, service)

	t.Log("A District that is made again is a new run, with new devices.")
	before := harness.Read[v1alpha1.Device](bed.Namespace, "north-0").Status.GUID
	bed.Kubectl("delete", "fsdi/north")
	bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: District, metadata: {name: north}, spec: {terminalName: fusion1, households: 1}}`)
	bed.AwaitCondition("District", "north", "Ready", metav1.ConditionTrue, "ClockRunning")
	harness.Eventually(t, "its first reading, in real time", func() error {
		var all []districtReading
		if err := api.TryGet("/api/devices/north-0/readings", &all); err != nil || len(all) != 1 || time.Since(all[0].At).Abs() > time.Hour {
			return fmt.Errorf("it has %v: %w", all, err)
		}
		return nil
	})
	if harness.Read[v1alpha1.Device](bed.Namespace, "north-0").Status.GUID == before {
		t.Error("north-0 has its old GUID")
	}
}

const readRegisters = `
import struct, sys
from pymodbus.client import ModbusTcpClient
client = ModbusTcpClient(sys.argv[1], port=1502, timeout=10)
print(*struct.unpack(">40f", struct.pack(">80H", *client.read_input_registers(0, 80, slave=51).registers)))`

func compareWithOffline(t *testing.T, bed *harness.Bed, api *harness.API) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "readings.csv")
	bed.Kubectl("fusionsim", "simulate", "district", "examples/district.yaml", "--readings="+name, "--truth="+os.DevNull)
	text, err := os.ReadFile(name)
	harness.Check(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	harness.Check(t, err)
	live := map[string][]districtReading{}
	for _, row := range rows[1:] {
		readings, asked := live[row[0]]
		if !asked {
			api.Get("/api/devices/"+row[0]+"/readings", &readings, "Cache-Control", "no-cache")
		}
		if at, _ := time.Parse(time.RFC3339, row[1]); len(readings) == 0 || !readings[0].At.Equal(at) {
			t.Fatalf("the next reading of %s should be of %s, and these are left: %v", row[0], row[1], readings)
		}
		for i, cell := range row[2:] {
			got, has := readings[0].Values[rows[0][i+2]]
			if number, err := strconv.ParseFloat(cell, 64); has != (cell != "") || has && got != cell && (err != nil || got != number) {
				t.Fatalf("offline: %v, live: %v", row, readings[0])
			}
		}
		live[row[0]] = readings[1:]
	}
	for device, left := range live {
		if len(left) > 0 || len(live) != 54 {
			t.Errorf("of %d devices, %s has sent %v too", len(live), device, left)
		}
	}
}

func pollInDLT645(t *testing.T, bed *harness.Bed, host string) {
	t.Helper()
	t.Log("Devices with the published values give the published replies in DL/T 645, and a relay opens with the password.")
	device := func(name, address, metrics string) {
		bed.Apply(`{apiVersion: fusionsim.dev/v1alpha1, kind: Device, metadata: {name: ` + name + `},
  spec: {terminalName: fusion1, wire: {address: "` + address + `"}, telemetry: {interval: 200ms, metrics: {` + metrics + `}}}}`)
	}
	device("one", "000000000161", "import_kwh: {constant: 0.26}, current_a: {constant: 4.999}")
	device("two", "201000000012", "voltage_v: {constant: 225.6}")
	for _, pair := range [][2]string{
		{"68610100000000681104333334331416", "6861010000000068910833333433593333338a16"},
		{"68610100000000681104333435351816", "6861010000000068910733343535cc7c331616"},
		{"6812000000102068110433323435f516", "6812000000102068910a333234358955323232322116"},
		{"68610100000000681c1035896745343333334d338c8c566445ccf816", "68610100000000689c00ce16"},
		{"68610100000000681104333435351816", "68610100000000689107333435353333333416"},
	} {
		harness.Eventually(t, "the reply to "+pair[0], func() error {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", net.JoinHostPort(host, "6450"))
			if err != nil {
				return err
			}
			defer conn.Close()
			request, _ := hex.DecodeString("fefefefe" + pair[0])
			reply := make([]byte, len(pair[1])/2)
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, _ = conn.Write(request)
			if _, err := io.ReadFull(conn, reply); err != nil || hex.EncodeToString(reply) != pair[1] {
				return fmt.Errorf("it is %x: %w", reply, err)
			}
			return nil
		})
	}
	device("three", "000000000161", "current_a: {constant: 1}")
	if c := bed.AwaitCondition("Device", "one", "Addressable", metav1.ConditionFalse, "AddressConflict"); !strings.Contains(c.Message, "Device three has address 000000000161") {
		t.Errorf("the message is %q", c.Message)
	}
}
