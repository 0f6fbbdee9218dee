package compat

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/core/release"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// fixture is one frozen ledger, in a database of the test's own.
type fixture struct {
	rig
	want   facts
	frozen []byte // the export
	dir    string
}

// eachVersion runs a test on some of the ledgers in each directory of testdata.
func eachVersion(t *testing.T, test func(fixture), ledgers ...string) {
	t.Parallel()
	dirs, err := filepath.Glob("testdata/v*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("there are no fixtures: %v", err)
	}
	for _, dir := range dirs {
		for _, name := range ledgers {
			if name == guarded && filepath.Base(dir) == "v1" {
				continue
			}
			t.Run(filepath.Base(dir)+"/"+name, func(t *testing.T) {
				f := fixture{rig: rig{T: t, database: podtest.MySQL.Database(t), ledger: name}, dir: dir}
				read := func(file string) []byte {
					data, err := os.ReadFile(filepath.Join(dir, file))
					f.check(err)
					return data
				}
				f.exec(string(read("mysql.sql")))
				f.check(json.Unmarshal(read(name+".json"), &f.want))
				f.frozen = read(name + ".jsonl")
				test(f)
			})
		}
	}
}

func (r rig) same(what string, want, got any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// entries returns an export's entries by their places.
func (r rig) entries(export []byte) map[journal.Ref]*journal.Entry {
	r.Helper()
	_, items, err := audit.ReadJSONL(bytes.NewReader(export))
	r.check(err)
	entries := map[journal.Ref]*journal.Entry{}
	for item, err := range items {
		r.check(err)
		if item.Entry == nil {
			r.Fatalf("%s:%d can't be decoded", item.Origin, item.Position)
		}
		entries[item.Entry.Ref] = item.Entry
	}
	return entries
}

func TestWhatWasStoredReadsTheSame(t *testing.T) {
	eachVersion(t, func(f fixture) {
		f.same("the state, the audit and the views", f.want, f.facts())
		f.same("the frozen export", f.want.Verified, f.verified(f.frozen))
		frozen := f.entries(f.frozen)
		f.same("a new export", frozen, f.entries(f.export()))
		for ref, e := range frozen {
			if !bytes.Equal(journal.NewEntry(e.Record).Body, e.Body) {
				f.Errorf("decoding %s loses some of it", ref)
			}
		}
	}, "grid", "swept", guarded)
}

func TestABackupRestoresTheSame(t *testing.T) {
	eachVersion(t, func(f fixture) {
		file := f.backup() // The first release made none, so this version makes one of what it stored.
		if filepath.Base(f.dir) != "v1" {
			var err error
			file, err = os.ReadFile(filepath.Join(f.dir, f.ledger+".backup"))
			f.check(err)
		}
		f.database = podtest.MySQL.Database(f.T)
		f.check(f.grid().Open().Restore(f.Context(), namespace, f.ledger, bytes.NewReader(file)))
		f.same("the state, the audit and the views", f.want, f.facts())
	}, "grid", "swept", guarded)
}

// This fails if a released migration is edited, where a new one is needed.
func TestAMigratedSchemaIsTheSameAsANewOne(t *testing.T) {
	eachVersion(t, func(f fixture) {
		schema := func(r rig) []map[string]*string {
			r.join(contract.Cloud)
			return slices.Concat(r.query(selectColumns), r.query(selectIndexes), r.query(selectViewColumns))
		}
		f.same("the schema", schema(rig{T: f.T, database: podtest.MySQL.Database(f.T), ledger: f.ledger}), schema(f.rig))
	}, "grid")
}

const (
	selectColumns = `SELECT table_name, column_name, column_type, is_nullable, extra FROM information_schema.columns
		JOIN (SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE') AS base USING (table_name)
		WHERE table_schema = DATABASE() AND table_name NOT IN ('goose_lock', 'schema_versions') ORDER BY table_name, column_name`
	selectIndexes = `SELECT table_name, index_name, non_unique, column_name, sub_part FROM information_schema.statistics
		WHERE table_schema = DATABASE() ORDER BY table_name, index_name, seq_in_index`
	selectViewColumns = `SELECT table_name, column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name IN ('ledger_transactions', 'device_sessions') ORDER BY table_name, ordinal_position`
)

func TestAnInterruptedResetIsFinished(t *testing.T) {
	eachVersion(t, func(f fixture) {
		entries, err := f.grid().Open().Purge(f.Context(), namespace)
		f.check(err)
		f.same("the entries that went", int64(1), entries)
		f.same("the ledger beside it", f.want, f.facts())
	}, "grid")
}

func TestEverySnapshotAndNoneGiveTheSameState(t *testing.T) {
	eachVersion(t, func(f fixture) {
		// The facts don't spell out a device's whole profile, so those are compared with each other.
		var first map[string]ledger.Device
		restoreAll := func(how string, fromSnapshot bool) {
			for _, name := range append(slices.Sorted(maps.Keys(f.want.State.Heads)), "newcomer") {
				copied := f.join(name)
				f.same(name+" began from a snapshot", fromSnapshot, copied.Restored())
				devices := map[string]ledger.Device{}
				copied.Read(func(s *ledger.State) {
					f.same(name+" "+how, f.want.State, stateOf(s))
					for d := range s.AllDevices() {
						if s.Level() == journal.FirstLevel { // whose snapshots lack it
							d.LastSeen = 0
						}
						devices[d.GUID.String()] = d
					}
				})
				if first == nil {
					first = devices
				}
				f.same("the devices of "+name+" "+how, first, devices)
			}
		}
		restoreAll("from the newest snapshot", true)
		f.exec(`DELETE newer FROM snapshots AS newer JOIN snapshots AS older ON older.origin_id = newer.origin_id AND older.entries < newer.entries`)
		restoreAll("from the oldest snapshot", true)
		if len(f.want.State.Cuts) == 0 {
			f.exec("DELETE FROM snapshots")
			restoreAll("from the logs alone", false)
		}
	}, "grid", "swept", guarded)
}

func TestWhatWasDoneIsNotDoneAgain(t *testing.T) {
	eachVersion(t, func(f fixture) {
		ctx, one, two := f.Context(), f.lead("fusion1", "new"), f.lead("fusion2", "new")
		f.same("a registration", meterGUID, one.register("register-1", meterRequest))
		f.same("a reading with a key", "fusion1:4", one.record(meterGUID, "reading-1", meterReading).Version.String())
		f.same("one with a sequence", "fusion1:5", one.record(cameraGUID, "", `{"sequence": 1, "dataPayload": {"frames": 25}}`).Version.String())
		one.answer(one.writes.Heartbeat(ctx, meterGUID, "heartbeat-1", decode[gate.HeartbeatRequest](f.rig, heartbeat)))
		f.same("a Device with generators", pumpGUID, call(two, contract.ClaimDevice, pumpClaim()).GUID)
		f.same("a Device with a recording", playerGUID, call(two, contract.ClaimDevice, playerClaim(f.rig)).GUID)
		_, err := two.writes.Record(ctx, "fusion2", signerGUID, "", []byte(signedReading(7, "{}")))
		f.same("a spent sequence", "sequence_replayed", problem.From(err).Reason)
		if f.want.State.Levels["fusion1"] >= 2 {
			f.same("a batch", 2, len(one.batch("batch-1", meterBatch).IDs))
			digest, err := timedRecording(f.rig).Digest()
			f.check(err)
			stored, err := two.pod.Store.Recording(ctx, digest)
			f.check(err)
			f.same("a recording with times", timedRecording(f.rig), stored)
		}
		f.same("the state after all of those", f.want.State, f.restore(contract.Cloud))

		list := decode[release.List](f.rig, releases)
		f.same("a list of releases", uint64(2), one.answer(one.writes.PutReleases(ctx, "releases-2", list)).Version.Position)
		data, _, err := one.pod.Store.Releases(ctx)
		f.check(err)
		f.same("the list in force", list, decode[release.List](f.rig, string(data)))
	}, "grid")
}

func TestAnIdentityKeepsItsGUID(t *testing.T) {
	eachVersion(t, func(f fixture) {
		one := f.lead("fusion1", "new")
		f.same("a MAC in another spelling", meterGUID, one.register("", `{"type": "Nervous", "identity_info": "aabb.cc00.1122+P-1"}`))
		f.same("a retired Device, at another terminal", retiredGUID, call(one, contract.ClaimDevice, claim("retired")).GUID)
		f.same("one that has moved", movedGUID, call(one, contract.ClaimDevice, claim("moved")).GUID)
		f.same("a forgotten identity", "00000000000A-000000000003-0002-00000000", one.register("", forgottenRequest))
		fresh := claim("fresh")
		fresh.Resources = []string{"valve", "camera"}
		f.same("a new Device's resources", map[string]string{
			"camera": "000000000005-000000000005-0002-00000002", "valve": "000000000005-000000000005-0002-00000003",
		}, call(one, contract.ClaimDevice, fresh).Resources)
	}, "grid")
}

func TestTheLogsGoOn(t *testing.T) {
	eachVersion(t, func(f fixture) {
		cloud, one := f.lead(contract.Cloud, "new"), f.lead("fusion1", "new")
		var history []string
		for _, failover := range one.pod.Term.Failovers {
			history = append(history, failover.From+" to "+failover.To)
		}
		f.same("the failovers", []string{"fusion1-a to fusion1-b", "fusion1-b to new"}, history)
		f.same("the epoch", uint64(3), one.pod.Term.Epoch)

		// The audit checks each reading against the key in its registration, so these show that keys are derived as they were.
		added := uint64(4)
		for range added {
			one.record(meterGUID, "", meterReading)
		}
		if f.ledger == "grid" {
			added += 3
			two := f.lead("fusion2", "new")
			one.record(lapsedGUID, "", "")
			two.record(signerGUID, "", signedReading(80, "{}"))
			if body := string(two.record(playerGUID, "", "").Body); !strings.Contains(body, `"metrics":{"kw":1.50,"时间":"0:02"}`) {
				f.Errorf("the recording doesn't go on with its third row: %s", body)
			}
		}
		raiseLevel(cloud, one)
		one.reportAtOnce(10)
		added += 10
		settle(cloud)

		export := f.export()
		got, was := f.verified(export), f.want.Verified
		if got["transactions"] != was["transactions"]+added || got["confirmations"] <= was["confirmations"] {
			f.Errorf("after %d more readings the audit counts %v, and before them %v", added, got, was)
		}
		now := f.entries(export)
		for ref, e := range f.entries(f.frozen) {
			f.same(ref.String(), e, now[ref])
		}
	}, "grid", "swept")
}

func TestStoredReadingsStillAwaitTheirSecondTerminal(t *testing.T) {
	eachVersion(t, func(f fixture) {
		cloud, two := f.lead(contract.Cloud, "new"), f.lead("fusion2", "new")
		confirmed := func() string {
			settle(cloud, two)
			return *f.query(`SELECT COUNT(confirmed_at) AS n FROM ledger_transactions WHERE ledger = ? AND terminal_id = 'fusion1' AND tx_type = 'business'`, f.ledger)[0]["n"]
		}
		f.same("with one terminal's approval", "0", confirmed())
		two.pod.Report(two.pod.Register("late", true), 4)
		f.same("with two", "8", confirmed())
	}, guarded)
}

func TestALedgerOfTheFirstReleaseBeginsAtLevelOne(t *testing.T) {
	eachVersion(t, func(f fixture) {
		f.same("its first level", strings.Contains(f.Name(), "/v1/"), f.grid().Standby(contract.Cloud).Store.FirstLevel() == journal.FirstLevel)
	}, "grid")
}

// So a new kind of entry, or a new table, can't be released without a fixture that has it.
func TestTheFixturesHoldEveryKindAndTable(t *testing.T) {
	kinds, tables := map[journal.Kind]bool{}, map[string]bool{}
	r := rig{T: t, database: podtest.MySQL.Database(t), ledger: "empty"}
	files, err := filepath.Glob("testdata/v*/*")
	r.check(err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		r.check(err)
		if filepath.Ext(file) == ".jsonl" {
			for _, e := range r.entries(data) {
				kinds[e.Kind] = true
			}
		}
		for line := range strings.Lines(string(data)) {
			if rest, ok := strings.CutPrefix(line, "INSERT INTO `"); ok {
				tables[rest[:strings.IndexByte(rest, '`')]] = true
			}
		}
	}
	for kind := journal.Register; kind != 0; kind++ {
		record := journal.Record{
			Kind: kind, Parents: []journal.Link{{}}, Profile: new(registry.Profile), Range: new(journal.Range),
			Order: new(journal.Order), Outcome: &journal.Outcome{Status: journal.Failed}, Takeover: new(journal.Takeover), Terminal: "any",
		}
		if _, err := journal.Decode(journal.NewEntry(record).Body); err == nil && !kinds[kind] {
			t.Errorf("no fixture has an entry of kind %d", kind)
		}
	}
	r.join(contract.Cloud)
	for _, row := range r.query("SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'") {
		if !tables[*row["name"]] {
			t.Errorf("no fixture has a row of table %s", *row["name"])
		}
	}
}
