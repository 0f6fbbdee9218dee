package controllers

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

func TestValidationOfDistricts(t *testing.T) {
	l := newLab(t)
	l.must(l.create(districtKind, "x", "{terminalName: north, seed: 1, clock: {start: '2026-06-15T00:00:00+08:00'}}"))
	for change, cause := range map[string]string{
		"{clock: {speed: 60, paused: true, duration: 8760h}, firstModbusUnit: 100, interval: 900s}":                  "",
		"{incidents: [{outage: {}}, {at: 0s, stuck: {meter: 52}}, {for: 1h, clockDrift: {meter: 0, perDay: -30s}}]}": "",
		"{seed: null}": "can't change", "{shops: 3}": "can't change", "{households: 51}": "can't change", "{terminalName: south}": "can't change",
		"{interval: 1m}": "can't change", "{clock: {start: null}}": "can't change", "{clock: null}": "can't change", "{clock: {speed: 0}}": "0.01", "{clock: {duration: 1d}}": "such as 24h",
		"{incidents: [{at: 1h}]}": "exactly one of", "{incidents: [{stuck: {meter: 53}}]}": "meters that the district has", "{incidents: [{silence: {}}]}": "Required",
		"{incidents: [{theft: {meter: 1, share: 60}}]}": "less than or equal to 1", "{incidents: [{theft: {meter: 1, share: 0}}]}": "greater than 0",
		"{incidents: [{clockDrift: {meter: 1, perDay: 0s}}]}": "can't be zero", "{incidents: [{at: 9999999h, outage: {}}]}": "must be a duration",
	} {
		l.checkRefusal(change, l.change(districtKind, "x", change), cause)
	}
	for settings, cause := range map[string]string{
		"households: 1000": "1000 together", "households: 0": "1000 together", "households: 5, solar: 6": "more than households", "interval: 1.5s": "whole seconds",
		"clock: {start: '2026-02-30T00:00:00Z'}": "date-time", "clock: {start: '2026-06-15T00:00:00'}": "clock.start",
	} {
		l.checkRefusal(settings, l.create(districtKind, "y", "{terminalName: north, "+settings+"}"), cause)
	}
	for kind, changes := range map[string]map[string]string{
		deviceKind:   {"{wire: {modbusUnit: 248}}": "247", "{wire: {address: '161'}}": "twelve digits", "{wire: {address: '999999999999'}}": "broadcast", "{wire: {}}": "at least 1"},
		terminalKind: {"{modbus: {port: 8080}}": "HTTP API", "{modbus: {port: 6450}, dlt645: {}}": "same port"},
	} {
		l.must(l.create(kind, "x", least[kind]))
		for change, cause := range changes {
			l.checkRefusal(change, l.change(kind, "x", change), cause)
		}
	}
}

func TestADistrictKeepsItsDevicesAndReportsItsClock(t *testing.T) {
	l := newLab(t)
	l.startOperator()
	l.must(l.create(ledgerKind, "grid", least[ledgerKind]))
	l.must(l.create(deviceKind, "d-1", "{terminalName: a}"))
	l.must(l.create(districtKind, "d", "{terminalName: a, households: 2, clock: {duration: 1h}}"))
	l.awaitCondition(districtKind, "d", "Ready", "False", "TerminalNotFound")
	pod := l.startTerminal("a")
	l.awaitCondition(districtKind, "d", "Ready", "False", "NameTaken")
	l.must(admin.Delete(t.Context(), l.resource(deviceKind, "d-1")))

	uid := string(await[v1alpha1.District](l, "d").UID)
	report := func(generation string, change func(*contract.DistrictStatus)) {
		l.eventually(func() (err error) {
			pod.with(func() {
				clock := contract.DistrictStatus{Run: uid, Revision: pod.claims["d-transformer"].Revision, Time: time.Date(2026, 6, 15, 1, 0, 0, 0, time.FixedZone("", 8*3600))}
				if change(&clock); !strings.HasSuffix(clock.Revision, "/plan-"+generation) {
					err = errNoActive
				}
				pod.status.Districts = []contract.DistrictStatus{clock}
			})
			return err
		})
	}
	report("1", func(c *contract.DistrictStatus) { c.Finished = true })
	l.awaitCondition(districtKind, "d", "Finished", "True", "ClockEnded")
	l.awaitCondition(districtKind, "d", "Ready", "True", "ClockEnded")
	await(l, "d", func(d *v1alpha1.District) bool {
		return d.Status.Finished && d.Status.Meters == 2 && d.Status.Online == 3 && d.Status.SimulatedTime == "2026-06-15T01:00:00+08:00"
	})

	t.Log("An edit is not finished until the terminal says so of that edit. A meter that an incident keeps offline is no fault.")
	l.must(l.change(districtKind, "d", "{clock: {duration: 2h}, firstModbusUnit: 10}"))
	l.awaitCondition(districtKind, "d", "Finished", "False", "Progressing")
	l.awaitCondition(deviceKind, "d-0", "Addressable", "True", "AddressesUnique")
	await(l, "d-0", func(d *v1alpha1.Device) bool {
		return d.Spec.Wire.ModbusUnit == 10 && d.Status.ObservedGeneration == d.Generation
	})
	pod.changeClaim("d-0", func(c *contract.ClaimState) {
		c.Online, c.Unreachable, c.Conflict = false, true, "Device x has Modbus unit 10 too"
	})
	report("2", func(c *contract.DistrictStatus) { c.Late = []string{"the theft came late"} })
	l.awaitCondition(deviceKind, "d-0", "Idle", "True", "DistrictIncident")
	l.awaitCondition(districtKind, "d", "IncidentsOnTime", "False", "AddedLate")
	if got := l.awaitCondition(districtKind, "d", "Addressable", "False", "AddressConflict"); !strings.HasPrefix(got, "d-0: Device x has") {
		t.Errorf("the message is %q", got)
	}
	l.awaitCondition(districtKind, "d", "Ready", "True", "ClockRunning")

	l.must(l.change(deviceKind, "d-1", "{terminalName: b, suspend: true}"))
	await(l, "d-1", func(d *v1alpha1.Device) bool { return d.Spec.TerminalName == "a" && d.Spec.Suspend })
}

func TestATerminalOpensThePollersPortsOnlyIfAskedAndWithAValidPassword(t *testing.T) {
	l := newLab(t)
	l.startOperator()
	l.must(l.create(ledgerKind, "grid", least[ledgerKind]))
	l.must(l.create(terminalKind, "a", least[terminalKind]))
	await(l, "terminal-a", func(s *corev1.Service) bool { return len(s.Spec.Ports) == 1 })
	l.must(admin.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: "meters"}, StringData: map[string]string{"password": "secret"}}))
	l.must(l.change(terminalKind, "a", "{modbus: {port: 502}, dlt645: {passwordSecretRef: {name: meters, key: password}}}"))
	await(l, "terminal-a", func(s *corev1.Service) bool {
		return len(s.Spec.Ports) == 3 && s.Spec.Ports[1].Port == 502 && s.Spec.Ports[2].Port == 6450
	})
	if got := l.awaitCondition(terminalKind, "a", "Ready", "False", "SecretInvalid"); !strings.Contains(got, "key password of Secret meters: a DL/T 645 password is six digits") {
		t.Errorf("the message is %q", got)
	}
}
