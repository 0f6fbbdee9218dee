package compat

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/core/release"
	"github.com/fusionsim/fusionsim/internal/meters/command"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
	"github.com/fusionsim/fusionsim/internal/pod/duty"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
	"github.com/fusionsim/fusionsim/test/podtest"
)

var freeze = flag.String("freeze", "", "write a new fixture to this directory of testdata, such as v2")

// There are several ledgers, because one that retention has cut can't be read without a snapshot, and minTerminals can't change.
var stories = []struct {
	ledger string
	tell   func(rig)
}{{"grid", everyKindOfWrite}, {"swept", aCut}, {guarded, aFleetThatAwaitsTerminals}}

// What the stories' clients send. The tests send it again, so none of it may change.
const (
	meterGUID     = "000000000001-000000000001-0002-00000000"
	cameraGUID    = "000000000001-000000000001-0002-00000002"
	signerGUID    = "000000000002-000000000001-0001-00000000"
	pumpGUID      = "000000000005-000000000001-0002-00000000"
	playerGUID    = "000000000005-000000000002-0002-00000000"
	retiredGUID   = "000000000005-000000000003-0002-00000000"
	movedGUID     = "000000000005-000000000004-0002-00000000"
	forgottenGUID = "00000000000A-000000000001-0002-00000000"
	lapsedGUID    = "00000000000A-000000000002-0002-00000000"
	meterRequest  = `{"deviceName": "电表 1", "type": "Nervous", "identity_info": "AA-BB-CC-00-11-22+P-1+rev2",
		"other_info": {"站点": "Zürich 'Nord' 🔌"}, "resources": ["motor", "camera"]}`
	forgottenRequest = `{"deviceName": "short-lived"}`
	meterReading     = `{"dataPayload": {"电压": 230.10, "kwh": 12345678901234567890, "note": "a \"b\" \\ c"}}`
	meterBatch       = `[{"device": "电表 1", "ts": "2026-01-31T08:00:00+08:00", "sequence": 0, "values": {"kwh": 1}}, {"device": "电表 1", "values": {"kwh": 2}}]`
	heartbeat        = `{"state": -7, "message_count": 12, "control_count": 3}`
	releases         = `[{"version": "2.0-β", "match": {"groups": ["beta"], "versions": ["1.0"], "categories": ["meter"], "keywords": ["北"],
		"numbers": {"from": 0, "to": 99}, "features": ["lte"]}}, {"version": "1.0"}]`
)

var (
	signerKey = ed25519.NewKeyFromSeed([]byte("a device that signs for itself.."))
	recording = replay.Recording{
		Columns: []string{"时间", "kw"},
		Rows:    [][]json.RawMessage{{[]byte(`"0:00"`), []byte("0.326")}, {[]byte(`"0:01"`), []byte("null")}, {[]byte(`"0:02"`), []byte("1.50")}},
	}
)

func signerPublicKey() string {
	return base64.StdEncoding.EncodeToString(signerKey.Public().(ed25519.PublicKey))
}

func signedReading(sequence uint64, payload string) string {
	signature := ed25519.Sign(signerKey, fmt.Appendf(nil, "fusionsim reading v1\n%s\n%d\n%s", signerGUID, sequence, payload))
	return fmt.Sprintf(`{"sequence": %d, "dataPayload": %s, "signature": %q}`, sequence, payload, base64.StdEncoding.EncodeToString(signature))
}

func claim(name string) contract.Claim {
	return contract.Claim{
		Name: name, Revision: "1", Type: "Server", Identity: "10.0.0.7+" + name, AutoConfirm: true,
		HeartbeatInterval: 2 * time.Second, TTL: 5 * time.Second, TelemetryInterval: time.Second,
	}
}

func pumpClaim() contract.Claim {
	c := claim("pump")
	c.Revision, c.Info, c.Resources, c.Lease, c.Seed = "2", map[string]string{"room": "地下"}, []string{"motor"}, true, new(int64(0))
	c.Metrics = map[string]registry.Generator{
		"volts": {Sine: &registry.Sine{Mean: 230, Amplitude: 4, Period: time.Minute}, Noise: 0.5},
		"level": {Walk: &registry.Walk{Start: 3, Step: 0.25, Min: new(0.0), Max: new(5.0)}},
		"kwh":   {Counter: &registry.Counter{Start: 100, Step: 0.01}},
		"phase": {Constant: new(0.0)},
	}
	return c
}

func playerClaim(r rig) contract.Claim {
	c := claim("player")
	digest, err := recording.Digest()
	r.check(err)
	c.Recording, c.Loop, c.Suspend = digest, true, true
	return c
}

func timedRecording(r rig) replay.Recording {
	file, err := replay.Parse([]byte("at,kwh\n2026-02-03 08:00,1.50\n"), replay.Options{Time: replay.TimeOptions{Columns: []string{"at"}, Zone: "UTC"}})
	r.check(err)
	return file.Recording
}

// storeMQTTRows stores a session and a waiting message. Package mqtt tests that it reads those same files.
func (a *active) storeMQTTRows() {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("..", "..", "internal", "edge", "mqtt", "testdata", name))
		a.check(err)
		return data
	}
	meter, err := registry.ParseGUID(meterGUID)
	a.check(err)
	a.check(a.pod.Store.SaveBrokerSession(a.Context(), a.pod.Term.Epoch, read("session.json")))
	a.check(a.pod.Store.PutWaiting(a.Context(), []contract.WaitingMessage{{Device: meter, Data: read("waiting.json")}}))
}

func everyKindOfWrite(r rig) {
	ctx := r.Context()
	cloud, one, two := r.lead(contract.Cloud, "cloud-a"), r.lead("fusion1", "fusion1-a"), r.lead("fusion2", "fusion2-a")

	// Devices of clients' own. The first is confirmed by its weight.
	two.register("", fmt.Sprintf(`{"deviceName": "signer", "type": "Car", "class": "Edge", "autoConfirm": false, "publicKey": %q}`, signerPublicKey()))
	settle(cloud, one)
	one.register("register-1", meterRequest)
	one.register("", forgottenRequest)
	one.register("", `{"deviceName": "lapsed", "useBootstrapIdentity": true}`)
	settle(cloud, one, two)
	one.record(meterGUID, "reading-1", meterReading)
	one.record(cameraGUID, "", `{"sequence": 1, "dataPayload": {"frames": 25}}`)
	one.record(lapsedGUID, "", "")
	two.record(signerGUID, "", signedReading(7, `{ "speed": 88 }`))
	one.answer(one.writes.Heartbeat(ctx, meterGUID, "heartbeat-1", decode[gate.HeartbeatRequest](r, heartbeat)))
	for _, text := range []string{meterGUID, lapsedGUID} {
		guid, err := registry.ParseGUID(text)
		r.check(err)
		_, err = one.pod.Term.Submit(ledger.Write{Kind: journal.Offline, Device: guid}).Wait(ctx)
		r.check(err)
	}
	one.answer(one.writes.Reconnect(ctx, meterGUID, ""))
	one.answer(one.writes.Forget(ctx, forgottenGUID, ""))
	settle(cloud, one, two)

	// Devices that the operator claims, changes, retires and moves.
	call(two, contract.ClaimDevice, claim("pump"))
	two.record(pumpGUID, "", "")
	call(two, contract.ClaimDevice, pumpClaim())
	call(two, contract.PutRecording, recording)
	call(two, contract.ClaimDevice, playerClaim(r))
	two.record(playerGUID, "", "")
	for _, name := range []string{"retired", "moved"} {
		call(two, contract.ReleaseDevice, contract.Release{Name: name, GUID: call(two, contract.ClaimDevice, claim(name)).GUID})
	}
	settle(cloud, one)
	moved := claim("moved")
	moved.PublicKey = signerPublicKey()
	call(one, contract.ClaimDevice, moved)

	one.answer(one.writes.PutReleases(ctx, "", release.List{{Version: "0.9"}}))
	one.answer(one.writes.PutReleases(ctx, "releases-2", decode[release.List](r, releases)))

	// Each origin saves a snapshot as it fails over, and what follows is its tail.
	settle(cloud, one, two)
	cloud, one, two = cloud.failOver("cloud-b"), one.failOver("fusion1-b"), two.failOver("fusion2-b")
	one.record(meterGUID, "reading-2", `{"dataPayload": {"电压": 229.9}}`)
	settle(cloud, two)
	two.record(pumpGUID, "", "")
	two.record(playerGUID, "", "")
	settle(cloud)

	// At level 2, a state keeps little of long-forgotten devices, and readings are confirmed in ranges.
	raiseLevel(cloud, one, two)
	for i := range 128 {
		one.answer(one.writes.Forget(ctx, one.register("", fmt.Sprintf(`{"deviceName": "car-%d", "type": "Car"}`, i)), ""))
	}
	one.reportAtOnce(8)

	// Real devices send batches, times of their own, and sequence numbers out of order.
	one.batch("batch-1", meterBatch)
	one.register("", `{"deviceName": "slow", "type": "Car", "ttl": "20m"}`)
	external := claim("real")
	external.Type, external.Real = "Car", true
	call(one, external.Method(), external)
	settle(cloud, two)
	two.record(signerGUID, "", signedReading(20, "{}"))
	two.record(signerGUID, "", strings.Replace(signedReading(12, "{}"), "{", `{"ts": 1770076800, `, 1))
	signature := ed25519.Sign(signerKey, []byte("fusionsim reading v2\n"+signerGUID+"\n21\n1770076800123000\n{}"))
	two.record(signerGUID, "", fmt.Sprintf(`{"sequence": 21, "ts": 1770076800123, "values": {}, "signature": %q}`, base64.StdEncoding.EncodeToString(signature)))
	call(two, contract.PutPackedRecording, timedRecording(r))
	one.storeMQTTRows()
	one.commandAndFailOver(cloud)
	two.playADistrict()
	fleet := podtest.FleetClaim("compact", 1, 2, 4)
	fleet.Template.Type = "Car"
	call(two, contract.ClaimFleet, fleet)
	podtest.SaveSnapshots(cloud.pod, one.pod, two.pod)
	one.reportAtOnce(3)
	settle(cloud)
	cloud.awaitSessions()
}

// commandAndFailOver leaves a command that has opened a relay and one that is pending, a failover, and a terminal that is lost for the second time.
func (a *active) commandAndFailOver(cloud *active) {
	switched := claim("switched")
	switched.Type, switched.Firmware = "Car", &registry.Firmware{Version: "1.0", Group: "beta", Check: time.Minute, UpgradeTime: time.Second, FailureRate: 0.5}
	device := a.pod.Claim(switched)
	a.pod.Command(device, `{"name": "relay", "params": {"state": "open"}}`)
	due, _ := a.pod.Gate.DueCommands(true)
	podtest.Must(a.pod.Gate.Finish(due[0], command.Run(due[0].Order, due[0].To.Profile, due[0].To.Controls, time.Now())).Wait(a.Context()))
	podtest.Must(a.pod.Gate.Command(gate.Command{To: device, Name: "reboot", Timeout: time.Minute, IssuedBy: "uplink/u", RequestID: "7"}, journal.Request{}).Wait(a.Context()))
	podtest.Check(a.pod.Store.SaveUplinkPosition(a.Context(), "uid", a.pod.Origin, contract.UplinkPosition{UplinkCounts: contract.UplinkCounts{Missed: 1}}))
	duty.Failovers{State: a.pod.State}.Run(a.Context(), a.pod.Term)
	for _, kind := range []journal.Kind{journal.Lost, journal.Back, journal.Lost} {
		cloud.pod.Write(ledger.Write{Kind: kind, Terminal: "fusion2", Heard: 1770076800e6})
	}
}

// playADistrict leaves a district that has ticked twice, with a meter that is offline, and a device with addresses whose replay has ended.
func (a *active) playADistrict() {
	plan := registry.Plan{
		Grid:      registry.Grid{Seed: 7, KVA: 50, Voltage: 220, Households: 1, Interval: 15 * time.Minute, Start: 1781452800, Offset: 8 * 3600},
		Clock:     registry.Clock{Speed: 60, End: 96},
		Incidents: []registry.Incident{{Kind: registry.Theft, Share: 0.5, At: time.Hour}},
	}
	var meters []registry.GUID
	for place := range 2 {
		c := podtest.DistrictClaim(plan, place)
		c.Type = "Car"
		meters = append(meters, a.pod.Claim(c))
	}
	for step := range uint64(2) {
		podtest.Must(a.pod.Gate.Tick(a.pod.Device(meters[0]), step, journal.ClockTick{Step: step + 1}).Wait(a.Context()))
	}
	a.pod.Write(ledger.Write{Kind: journal.Reading, Device: meters[1], Payload: []byte(`{"import_kwh":0.5}`), Tally: &registry.Tally{Step: 1, Import: 1.8e6, Used: 1.8e6}})
	podtest.Must(a.pod.Gate.TakeOffline(meters[1]).Wait(a.Context()))

	wired := playerClaim(a.rig)
	wired.Name, wired.Identity, wired.Loop, wired.Wire = "wired", "10.0.0.7+wired", false, registry.Wire{ModbusUnit: 9, Address: "000000000161"}
	wired.Type = "Car"
	device := a.pod.Claim(wired)
	a.pod.Write(ledger.Write{Kind: journal.ReplayEnded, Device: device, Basis: a.pod.Device(device).Profile})
}

// raiseLevel does what follows once the last pod of the first release has gone.
func raiseLevel(cloud *active, terminals ...*active) {
	call(cloud, contract.ReportLevels, contract.LevelReport{Reads: map[string]int{"all": journal.TopLevel}})
	for _, a := range terminals {
		a.pod.BeginTopLevel()
	}
}

// reportAtOnce commits readings of the meter in one group.
func (a *active) reportAtOnce(n int) {
	meter, err := registry.ParseGUID(meterGUID)
	a.check(err)
	a.pod.ReportAtOnce(meter, n, `{"at": "once"}`)
}

func aCut(r rig) {
	cloud, one := r.lead(contract.Cloud, "cloud-a"), r.lead("fusion1", "fusion1-a")
	one.register("", `{"deviceName": "by-weight", "autoConfirm": false}`)
	one.register("register-1", meterRequest)
	report := func(from, to int) {
		for n := from; n <= to; n++ {
			one.record(meterGUID, "", fmt.Sprintf(`{"dataPayload": {"n": %d}}`, n))
			settle(cloud, one)
		}
	}
	report(1, 6)
	one = one.failOver("fusion1-b")
	cloud = cloud.failOver("cloud-b", func(p *podtest.Pod) writer.Duty {
		p.Retention.Keep = func() time.Duration { return time.Nanosecond }
		return p.Retention.Run
	})
	podtest.Eventually(r.T, "the sweep", func() bool {
		return len(r.query(`SELECT 1 FROM entries AS e JOIN origins AS o ON o.id = e.origin_id JOIN ledgers AS l ON l.id = o.ledger_id
			WHERE l.name = ? AND NOT e.lasting AND (o.swept = 0 OR e.position <= o.swept)`, r.ledger)) == 0
	})
	cloud = cloud.failOver("cloud-c") // for a snapshot that holds the cut
	report(7, 7)
	raiseLevel(cloud, one)
	one.reportAtOnce(8)
	podtest.SaveSnapshots(cloud.pod, one.pod)
	cloud.awaitSessions()
}

// aFleetThatAwaitsTerminals leaves snapshots with registrations that are kept in brief, and with readings that have their weight and one approver.
func aFleetThatAwaitsTerminals(r rig) {
	cloud, one, two := r.lead(contract.Cloud, "cloud-a"), r.lead("fusion1", "fusion1-a"), r.lead("fusion2", "fusion2-a")
	raiseLevel(cloud, one, two)
	one.register("", meterRequest)
	settle(cloud, two)
	call(two, contract.ClaimFleet, podtest.FleetClaim("compact", 0, 1, 170))
	settle(cloud, one)
	one.reportAtOnce(8)
	podtest.SaveSnapshots(cloud.pod, one.pod, two.pod)
	cloud.awaitSessions()
}

// anInterruptedReset leaves rows that belong to no name.
func anInterruptedReset(r rig) {
	one := r.lead("fusion1", "fusion1-a")
	one.register("", meterRequest)
	one.pod.Stop()
	_, err := r.grid().Open().Detach(r.Context(), namespace, r.ledger)
	r.check(err)
}

func (a *active) failOver(pod string, duties ...podtest.Duty) *active {
	a.pod.Stop()
	return a.lead(a.pod.Origin, pod, duties...)
}

// awaitSessions waits until the cloud has written every device's row in its own epoch.
func (a *active) awaitSessions() {
	var devices int
	a.pod.State.Read(func(s *ledger.State) {
		devices = len(slices.Collect(s.AllDevices())) + len(maps.Collect(s.LongForgotten(0)))
	})
	podtest.Eventually(a.T, "device_sessions", func() bool {
		return len(a.query("SELECT 1 FROM sessions WHERE ledger_id = ? AND epoch = ?", a.pod.Store.Incarnation(), a.pod.Term.Epoch)) == devices
	})
}

// serverOnly matches what ties a dump to MySQL's default collation, which MariaDB lacks, or to an account.
var serverOnly = regexp.MustCompile(`(?m) COLLATE[= ]utf8mb4_0900_ai_ci|^/\*!50001 SET collation_connection += utf8mb4_0900_ai_ci \*/;\n|DEFINER=\S+ `)

func (r rig) dump() []byte {
	root, err := checkout.Root()
	r.check(err)
	host, port, err := net.SplitHostPort(r.database.Address)
	r.check(err)
	cmd := exec.CommandContext(r.Context(), filepath.Join(root, ".tools", "servers", "bin", "mysqldump"), "--no-defaults",
		"--host", host, "--port", port, "--user", r.database.User, "--single-transaction", "--no-tablespaces", "--set-gtid-purged=OFF",
		"--hex-blob", "--skip-extended-insert", "--skip-comments", "--skip-add-locks", "--skip-disable-keys", r.database.Name)
	cmd.Env, cmd.Stderr = append(os.Environ(), "MYSQL_PWD="+r.database.Password), r.Output()
	dump, err := cmd.Output()
	r.check(err)
	// MariaDB lacks the collation of names too. The nearest that both have differs only in trailing spaces.
	return bytes.ReplaceAll(serverOnly.ReplaceAll(dump, nil), []byte("utf8mb4_0900_bin"), []byte("utf8mb4_bin"))
}

// TestFreeze tells the stories in every run, so that they still work on the day that a fixture is due.
func TestFreeze(t *testing.T) {
	r, files := rig{T: t, database: podtest.MySQL.Database(t)}, map[string][]byte{}
	for _, story := range stories {
		r.ledger = story.ledger
		story.tell(r)
		facts, err := r.facts().encode()
		r.check(err)
		files[r.ledger+".json"], files[r.ledger+".jsonl"] = facts, r.export()
		files[r.ledger+".backup"] = r.backup()
	}
	r.ledger = "erased"
	anInterruptedReset(r)
	if *freeze != "" && !t.Failed() {
		files["mysql.sql"] = r.dump()
		r.check(writeFixture("testdata", *freeze, files))
	}
}

var versionName = regexp.MustCompile(`^v[1-9]\d*$`)

func writeFixture(parent, version string, files map[string][]byte) error {
	if !versionName.MatchString(version) {
		return fmt.Errorf("-freeze needs a name such as v2, not %q", version)
	}
	dir := filepath.Join(parent, version)
	if err := os.Mkdir(dir, 0o750); err != nil {
		return fmt.Errorf("a fixture needs a new directory, and is never written again: %w", err)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func TestAFixtureIsNeverWrittenAgain(t *testing.T) {
	parent := t.TempDir()
	if err := writeFixture(parent, "v1", map[string][]byte{"file": []byte("first")}); err != nil {
		t.Fatal(err)
	}
	for _, version := range []string{"v1", "v1/", "v01", "next"} {
		if writeFixture(parent, version, map[string][]byte{"file": []byte("second")}) == nil {
			t.Errorf("%s was written", version)
		}
	}
	if data, err := os.ReadFile(filepath.Join(parent, "v1", "file")); string(data) != "first" {
		t.Errorf("the fixture holds %q: %v", data, err)
	}
}
