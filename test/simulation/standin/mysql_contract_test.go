package standin

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
	"github.com/fusionsim/fusionsim/internal/server"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestMain(m *testing.M) { podtest.Main(m) }

// subject is one empty database: the real one, or the stand-in.
type subject struct {
	*testing.T
	server.Database
}

// onBoth runs one part of the contract, with the same assertions, on the real MySQL and on the stand-in.
func onBoth(t *testing.T, part func(subject)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { part(subject{t, server.MySQL{DB: podtest.NewGrid(t).Open()}}) })
	t.Run("stand-in", func(t *testing.T) { part(subject{t, new(MySQL).Connect(NewWorld(1).Start("10.0.0.1"))}) })
}

func member(origin string) mysql.Member {
	return mysql.Member{Namespace: "ns", Ledger: "grid", RegisterThreshold: 4, BusinessThreshold: 3, Origin: origin, PublicKey: podtest.Key(origin).Public().(ed25519.PublicKey)}
}

func (s subject) same(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s subject) is(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("%s: got %v, want %v", what, err, want)
	}
}

// log is an origin that has been promoted, and the end of what it has sealed.
type log struct {
	server.Store
	s     subject
	name  string
	epoch uint64
	head  journal.Head
}

func (s subject) lead(origin string) *log {
	l := &log{Store: podtest.Must(s.Join(s.Context(), member(origin))), s: s, name: origin}
	l.promote("first")
	return l
}

func (l *log) promote(pod string) (failovers []contract.Failover) {
	var err error
	l.epoch, failovers, err = l.Promote(l.s.Context(), pod, pod+":1", "Test", time.Unix(1e9, 0))
	podtest.Check(err)
	return failovers
}

// seal makes the next group, and doesn't append it.
func (l *log) seal(records ...journal.Record) journal.Batch {
	var entries []journal.Entry
	for i, r := range records {
		r.Ref = journal.Ref{Origin: l.name, Position: l.head.Position + 1 + uint64(i)}
		entries = append(entries, journal.NewEntry(r))
	}
	return journal.Seal(podtest.Key(l.name), l.head, entries)
}

func (l *log) add(records ...journal.Record) journal.Batch {
	b := l.seal(records...)
	podtest.Check(l.Append(l.s.Context(), l.epoch, b))
	l.head = b.Head
	return b
}

var meter = registry.NewGUID(1, 1, registry.Endpoint)

func reading(at int64) journal.Record {
	genesis := ledger.Genesis()
	return journal.Record{Kind: journal.Reading, Time: at, Device: meter, Parents: []journal.Link{genesis[0].Link(), genesis[1].Link()}, Payload: []byte("{}")}
}

func registration() journal.Record {
	r := reading(1)
	r.Kind, r.Payload, r.Profile = journal.Register, nil, &registry.Profile{Name: "meter"}
	return r
}

func TestJoining(t *testing.T) {
	onBoth(t, func(s subject) {
		a := s.lead("a")
		s.same("a key", member("a").PublicKey, podtest.Must(s.lead("b").PublicKey(s.Context(), "a")))
		s.same("a new ledger's level", journal.TopLevel, a.FirstLevel())
		_, err := a.PublicKey(s.Context(), "nobody")
		s.is("an unknown origin", err, mysql.ErrUnknownOrigin)

		otherKey, otherThreshold, otherTerminals := member("a"), member("a"), member("a")
		otherKey.PublicKey, otherThreshold.BusinessThreshold, otherTerminals.MinTerminals = member("b").PublicKey, 9, 2
		for m, want := range map[*mysql.Member]string{&otherKey: "KeyMismatch", &otherThreshold: "ThresholdMismatch", &otherTerminals: "ThresholdMismatch"} {
			_, err := s.Join(s.Context(), *m)
			reason, _ := s.Explain(err)
			s.same("the reason", want, reason)
		}
	})
}

func TestTheFence(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a := s.Context(), s.lead("a")
		rival := a.seal(reading(9))
		first := a.add(reading(1), reading(2))
		s.is("the same group again", a.Append(ctx, 1, first), nil)
		s.is("another at its place", a.Append(ctx, 1, rival), mysql.ErrFenced)
		late := a.seal(reading(3))
		a.head = late.Head
		s.is("a group after a gap", a.Append(ctx, 1, a.seal(reading(4))), mysql.ErrFenced)

		s.same("the failovers", []contract.Failover{{Epoch: 2, Time: time.Unix(1e9, 0), From: "first", To: "second", Reason: "Test"}}, a.promote("second"))
		s.same("the epoch", uint64(2), podtest.Must(a.Epoch(ctx)))
		s.is("a deposed pod's new group", a.Append(ctx, 1, late), mysql.ErrFenced)
		s.is("a deposed pod's committed group", a.Append(ctx, 1, first), nil)
		s.is("an epoch that has not begun", a.Append(ctx, 3, late), mysql.ErrFenced)
		s.same("the row", []mysql.Origin{{Name: "a", Epoch: 2, Pod: "second", Address: "second:1", Position: 2}}, podtest.Must(a.Origins(ctx)))
		s.is("the new active's group", a.Append(ctx, 2, late), nil)

		for range 10 {
			a.promote("again")
		}
		s.same("the failovers that are kept", 10, len(a.promote("again")))
	})
}

func TestALogComesInPagesOfWholeGroups(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a := s.Context(), s.lead("a")
		var groups []journal.Group
		for range 3 {
			groups = append(groups, a.add(slices.Repeat([]journal.Record{reading(1)}, 200)...).Group)
		}
		s.same("the first page", groups[:2], podtest.Must(a.Groups(ctx, "a", 0)))
		s.same("the second", groups[2:], podtest.Must(a.Groups(ctx, "a", 400)))
		s.same("past the end", []journal.Group{}, podtest.Must(a.Groups(ctx, "a", 600)))
		_, err := a.Groups(ctx, "nobody", 0)
		s.is("an unknown origin", err, mysql.ErrUnknownOrigin)
	})
}

func positions(found []mysql.Archived) (all []uint64) {
	for _, f := range found {
		all = append(all, f.Entry.Position)
	}
	return all
}

func TestTheArchive(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, cloud := s.Context(), s.lead("a"), s.lead(contract.Cloud)
		b := a.add(registration(), reading(30), reading(10), reading(30))
		confirmed := b.Entries[1]
		cloud.add(journal.Record{Kind: journal.Confirm, Time: 77, Subject: confirmed.Link()})

		want := []mysql.Archived{{Entry: confirmed, Signature: b.Signature, ConfirmedAt: 77}}
		s.same("by ID", want, podtest.Must(cloud.Transaction(ctx, confirmed.ID)))
		s.same("by place", want, podtest.Must(cloud.TransactionAt(ctx, confirmed.Ref)))
		s.same("an unknown ID", 0, len(podtest.Must(a.Transaction(ctx, journal.Hash{1}))))
		s.same("the newest readings", []uint64{4, 2}, positions(podtest.Must(a.Readings(ctx, meter, nil, 2))))
		s.same("those after a cursor", []uint64{2, 3}, positions(podtest.Must(a.Readings(ctx, meter, &mysql.Cursor{Time: 30, Ref: b.Entries[3].Ref}, 9))))
	})
}

func TestARangeConfirmsItsOwnReadingsAndNoOthers(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, b, cloud := s.Context(), s.lead("a"), s.lead("b"), s.lead(contract.Cloud)
		entries := a.add(slices.Repeat([]journal.Record{reading(1)}, 140)...).Entries
		b.add(slices.Repeat([]journal.Record{reading(1)}, 10)...)
		confirm := func(at int64, first, last uint64) journal.Record {
			return journal.Record{Kind: journal.ConfirmRange, Time: at, Range: &journal.Range{Origin: "a", First: first, Last: journal.Head{Position: last}}}
		}
		cloud.add(confirm(70, 2, 5), confirm(80, 7, 63), confirm(90, 64, 66), journal.Record{Kind: journal.Confirm, Time: 99, Subject: entries[66].Link()})

		confirmedAt := func(origin string, position uint64) int64 {
			return podtest.Must(a.TransactionAt(ctx, journal.Ref{Origin: origin, Position: position}))[0].ConfirmedAt
		}
		logs := podtest.Must(s.ListLogs(ctx, "ns", "grid"))
		audited := podtest.Must(s.ReadLog(ctx, "ns", "grid", contract.LogQuery{Incarnation: logs.Incarnation, Origin: "a", Log: logs.Origins["a"], CloudEnd: 2})).Rows
		for position, want := range map[uint64]int64{1: 0, 2: 70, 5: 70, 6: 0, 7: 80, 63: 80, 64: 90, 66: 90, 67: 99, 68: 0, 130: 0} {
			s.same(fmt.Sprint("position ", position), want, confirmedAt("a", position))
			if want > 80 {
				want = 0
			}
			s.same(fmt.Sprint("an earlier audit of position ", position), want, audited[position-1].ConfirmedAt)
		}
		s.same("the same position of another log", int64(0), confirmedAt("b", 3))
		s.same("some entries", []journal.Entry{entries[1], entries[8]}, podtest.Must(b.Entries(ctx, "a", []uint64{9, 2, 999})))
	})
}

func TestAPageOfReadingsEndsOnceItIsLarge(t *testing.T) {
	onBoth(t, func(s subject) {
		a, large := s.lead("a"), reading(1)
		large.Payload = make([]byte, mysql.MaxPageBytes/4)
		for range 8 {
			a.add(large)
		}
		s.same("the fifth takes it past the limit, and the sixth shows that there are more", []uint64{8, 7, 6, 5, 4, 3}, positions(podtest.Must(a.Readings(s.Context(), meter, nil, 9))))
	})
}

func TestRetentionAndTheAudit(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, cloud := s.Context(), s.lead("a"), s.lead(contract.Cloud)
		old, kept := a.add(registration(), reading(10)), a.add(reading(20), reading(30))
		removal := journal.Removal{}.Past(&old.Entries[0]).Past(&old.Entries[1])
		cloud.add(journal.Record{Kind: journal.Confirm, Time: 77, Subject: kept.Entries[0].Link()})
		cloud.add(journal.Record{Kind: journal.Cut, Removals: map[string]journal.Removal{"a": removal}})
		podtest.Check(cloud.Sweep(ctx, "a", 2))

		s.same("swept", uint64(2), podtest.Must(a.Swept(ctx, "a")))
		_, err := a.Groups(ctx, "a", 0)
		s.is("a read from before the cut", err, mysql.ErrSwept)
		s.same("one from after it", []journal.Group{kept.Group}, podtest.Must(a.Groups(ctx, "a", 2)))
		s.same("the readings that are left", []uint64{4, 3}, positions(podtest.Must(a.Readings(ctx, meter, nil, 9))))

		logs := podtest.Must(s.ListLogs(ctx, "ns", "grid"))
		s.same("the log", contract.Log{PublicKey: member("a").PublicKey, End: 4, Removed: removal}, logs.Origins["a"])
		read := func(of contract.Logs, f contract.Filter) (contract.LogPage, error) {
			return s.ReadLog(ctx, "ns", "grid", contract.LogQuery{Incarnation: of.Incarnation, Origin: "a", Log: of.Origins["a"], CloudEnd: 2, Filter: f})
		}
		first, third := journal.Head{}.Next(old.Entries[0].ID), old.Head.Next(kept.Entries[0].ID)
		rows := []contract.Row{
			{Position: 1, Body: old.Bodies[0], Hash: first.Hash[:]},
			{Position: 3, Body: kept.Bodies[0], Hash: third.Hash[:], ConfirmedAt: 77},
			{Position: 4, Body: kept.Bodies[1], Hash: kept.Head.Hash[:], Signature: kept.Signature},
		}
		s.same("the rows", contract.LogPage{Rows: rows, Through: 4}, podtest.Must(read(logs, contract.Filter{})))
		s.same("some of them", rows[1:2], podtest.Must(read(logs, contract.Filter{Transactions: true, Device: &meter, Since: 20, Until: 30})).Rows)
		stranger := registry.NewGUID(registry.Others, 999, registry.Endpoint)
		s.same("those of two devices", rows[1:2], podtest.Must(read(logs, contract.Filter{Devices: []registry.GUID{stranger, meter}, Since: 20, Until: 30})).Rows)
		s.same("those of others", 0, len(podtest.Must(read(logs, contract.Filter{Devices: []registry.GUID{stranger, meter.WithResource(9)}})).Rows))
		_, err = read(contract.Logs{Incarnation: logs.Incarnation, Origins: map[string]contract.Log{"a": {End: 4}}}, contract.Filter{})
		reason, _ := s.Explain(err)
		s.same("an audit that retention has overtaken", "Swept", reason)

		podtest.Check(cloud.Sweep(ctx, "a", 4))
		s.same("swept, while the audit goes on", uint64(2), podtest.Must(a.Swept(ctx, "a")))
	})
}

func TestTheTwoNewestSnapshotsAreKept(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a := s.Context(), s.lead("a")
		save := func(entries uint64) {
			encode := func(w io.Writer) error { _, err := fmt.Fprint(w, entries); return err }
			podtest.Check(a.SaveSnapshot(ctx, 1, entries, journal.Positions{"a": entries}, encode, time.UnixMicro(5)))
		}
		save(10)
		oldest := podtest.Must(a.Snapshots(ctx, "a"))[0]
		for _, entries := range []uint64{30, 20, 30} {
			save(entries)
		}
		s.is("a save that fails", a.SaveSnapshot(ctx, 1, 40, nil, func(io.Writer) error { return io.ErrShortWrite }, time.Now()), io.ErrShortWrite)
		var got []string
		for _, listed := range podtest.Must(s.lead("b").Snapshots(ctx, "a")) {
			var data strings.Builder
			podtest.Check(a.LoadSnapshot(ctx, listed, &data))
			got = append(got, fmt.Sprint(listed.Entries, listed.TimeUS, listed.Settled, " ", data.String()))
		}
		s.same("the snapshots", []string{"30 5 map[a:30] 30", "20 5 map[a:20] 20"}, got)
		s.is("one that has gone", a.LoadSnapshot(ctx, oldest, io.Discard), mysql.ErrDamagedSnapshot)
		s.same("an unknown origin's", 0, len(podtest.Must(a.Snapshots(ctx, "nobody"))))
	})
}

func TestReservations(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, b, id := s.Context(), s.lead("a"), s.lead("b"), registry.Identity{Type: 1, Mark1: "meter"}
		first, moved := mysql.Reservation{GUID: meter, Terminal: "a", Generation: 1}, mysql.Reservation{GUID: meter, Terminal: "b", Generation: 2}
		s.same("the first", first, podtest.Must(a.Reserve(ctx, id, registry.Endpoint)))
		s.same("a rival's", first, podtest.Must(b.Reserve(ctx, id, registry.Endpoint)))
		s.same("a successor's", moved, podtest.Must(b.Succeed(ctx, first)))
		s.same("a late successor's", moved, podtest.Must(a.Succeed(ctx, first)))
		podtest.Check(a.Forget(ctx, meter, 1))
		s.same("after an old generation is forgotten", moved, podtest.Must(a.Reserve(ctx, id, registry.Endpoint)))
		podtest.Check(b.Forget(ctx, meter, 2))
		if _, err := a.Succeed(ctx, moved); err == nil {
			s.Error("a forgotten reservation has a successor")
		}
		s.same("after its own is", registry.NewGUID(1, 2, registry.Endpoint), podtest.Must(a.Reserve(ctx, id, registry.Endpoint)).GUID)

		for i, name := range []string{"camera", "valve", "camera"} {
			s.same(name, uint32(1+i%2), podtest.Must([]*log{a, a, b}[i].ResourceNumber(ctx, name)))
		}
	})
}

func TestRecordingsAndReleases(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a := s.Context(), s.lead("a")
		recording := replay.Recording{Columns: []string{"kw"}, Rows: [][]json.RawMessage{{[]byte("1.50")}}}
		_, err := a.Recording(ctx, podtest.Must(recording.Digest()))
		s.is("a recording that is not there", err, mysql.ErrNoRecording)
		podtest.Check(errors.Join(a.PutRecording(ctx, recording), a.PutRecording(ctx, recording)))
		got, err := a.Recording(ctx, podtest.Must(recording.Digest()))
		s.same("the recording", []any{recording, nil}, []any{got, err})

		newest := func() string {
			data, revision, err := a.Releases(ctx)
			return fmt.Sprintf("%s %d %v", data, revision, err)
		}
		s.same("no releases", " 0 <nil>", newest())
		for i, key := range []string{"x", "y", "x"} {
			data, revision, err := a.ChangeReleases(ctx, journal.NewRequest(key, nil), func(old []byte) ([]byte, error) { return []byte(string(old) + key), nil })
			s.same("the answer to "+key, []any{"xy"[:1+i%2], uint64(1 + i%2), nil}, []any{string(data), revision, err})
		}
		s.same("the releases", "xy 2 <nil>", newest())
		_, _, err = a.ChangeReleases(ctx, journal.NewRequest("x", []byte("z")), func(old []byte) ([]byte, error) { return old, nil })
		s.is("a key with another list", err, mysql.ErrKeyReused)
	})
}

func TestMQTTTables(t *testing.T) {
	onBoth(t, func(s subject) {
		ctx, a, b := s.Context(), s.lead("a"), s.lead("b")
		s.same("no session", []byte(nil), podtest.Must(a.BrokerSession(ctx)))
		for _, c := range []struct {
			epoch      uint64
			data, want string
		}{{2, "x", "x"}, {2, "y", "y"}, {1, "deposed", "y"}, {3, "z", "z"}, {2, "deposed", "z"}} {
			podtest.Check(a.SaveBrokerSession(ctx, c.epoch, []byte(c.data)))
			s.same("the session", c.want, string(podtest.Must(a.BrokerSession(ctx))))
		}
		s.same("another origin's session", []byte(nil), podtest.Must(b.BrokerSession(ctx)))

		one, two := registry.NewGUID(1, 1, registry.Endpoint), registry.NewGUID(1, 2, registry.Endpoint)
		podtest.Check(a.PutWaiting(ctx, []contract.WaitingMessage{{Device: two, Data: []byte("first")}, {Device: one, Data: []byte("1")}}))
		podtest.Check(a.PutWaiting(ctx, []contract.WaitingMessage{{Device: two, Data: []byte("second")}}))
		s.same("the devices", []contract.WaitingDevice{{Device: one, Messages: 1, Bytes: 1}, {Device: two, Messages: 2, Bytes: 11}}, podtest.Must(a.WaitingDevices(ctx)))
		s.same("another origin's devices", 0, len(podtest.Must(b.WaitingDevices(ctx))))
		for _, want := range []string{"first", "second"} {
			page := podtest.Must(a.Waiting(ctx, two, 1))
			s.same("the oldest", []contract.WaitingMessage{{ID: page[0].ID, Device: two, Data: []byte(want)}}, page)
			podtest.Check(a.DeleteWaiting(ctx, []uint64{page[0].ID}))
		}
		s.same("the devices that are left", []contract.WaitingDevice{{Device: one, Messages: 1, Bytes: 1}}, podtest.Must(a.WaitingDevices(ctx)))
	})
}
