package state

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/hack/services"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

var server *services.MySQL

func TestMain(m *testing.M) {
	var err error
	if server, err = services.StartMySQL(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type pod struct {
	*Ledger
	t     *testing.T
	store *mysql.Ledger
	key   ed25519.PrivateKey
	epoch uint64
}

func start(t *testing.T, d services.Database, origin string) *pod {
	seed := sha256.Sum256([]byte(origin))
	key := ed25519.NewKeyFromSeed(seed[:])
	db, err := mysql.Open(mysql.Config{Address: d.Address, Database: d.Name, User: d.User, Password: d.Password})
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	stored, err := db.Join(t.Context(), mysql.Member{Namespace: "ns", Ledger: "grid", Origin: origin, PublicKey: key.Public().(ed25519.PublicKey)})
	check(t, err)
	config := ledger.Config{Self: origin, Cloud: "cloud", Thresholds: dag.Thresholds{Register: 30, Business: 5}}
	p := &pod{Ledger: New(config, stored, new(stream.Buffer), time.Now, slog.New(slog.DiscardHandler)), t: t, store: stored, key: key}
	p.epoch, _, err = stored.Promote(t.Context(), "pod", "", "", time.Now())
	check(t, err)
	return p
}

// register commits a transaction that approves the latest of every log.
func (p *pod) register() journal.Batch {
	check(p.t, p.CatchUp(p.t.Context()))
	var draft *ledger.Draft
	p.Read(func(s *ledger.State) {
		draft = s.Draft(time.Now(), rand.New(rand.NewPCG(1, 1)), dag.Rule{})
		_, err := draft.Add(ledger.Write{Kind: journal.Register, Device: registry.NewGUID(1, s.Entries()+1, 0), Generation: 1, Profile: &registry.Profile{}})
		check(p.t, err)
	})
	batch := journal.Seal(p.key, draft.Previous, draft.Finish(p.key))
	check(p.t, errors.Join(p.store.Append(p.t.Context(), p.epoch, batch), p.Apply(batch)))
	return batch
}

func (p *pod) snapshot() {
	p.Read(func(s *ledger.State) {
		check(p.t, p.store.SaveSnapshot(p.t.Context(), p.epoch, s.Entries(), s.Settled(), s.Snapshot().Encode, time.Now()))
	})
}

func (p *pod) summary() (text string) {
	p.Read(func(s *ledger.State) {
		text = fmt.Sprint(s.Positions(), s.Counts(), s.Tips(), s.RegistrationProgress())
	})
	return text
}

func TestWhatAStreamMissesIsReadFromMySQL(t *testing.T) {
	d := server.Database(t)
	a, b, reader := start(t, d, "a"), start(t, d, "b"), start(t, d, "c")
	for range 5 {
		a.register()
		b.register()
	}
	a.register()
	last := b.register()
	for range 2 {
		check(t, reader.Receive(t.Context(), last.Group))
	}
	if reader.summary() != b.summary() {
		t.Errorf("the reader has %s, want %s", reader.summary(), b.summary())
	}
	if err := reader.Reach(t.Context(), journal.Positions{"a": 7}); !errors.Is(err, ErrNoSuchEntry) {
		t.Errorf("past the end of a log: %v", err)
	}
}

func TestAForgedGroupIsRefused(t *testing.T) {
	d := server.Database(t)
	a, reader := start(t, d, "a"), start(t, d, "c")
	forged := journal.Seal(reader.key, journal.Head{}, a.register().Entries)
	if err := reader.Receive(t.Context(), forged.Group); err == nil || len(reader.Positions()) > 0 {
		t.Errorf("from a stream: %v, and the reader is at %v", err, reader.Positions())
	}
	_, err := server.Admin.ExecContext(t.Context(), "UPDATE "+d.Name+".entries SET signature = ?", forged.Signature)
	check(t, err)
	if reason, _ := reader.store.Explain(reader.CatchUp(t.Context())); reason != "DamagedLog" || len(reader.Positions()) > 0 {
		t.Errorf("from MySQL: %s, and the reader is at %v", reason, reader.Positions())
	}
}

func TestADamagedSnapshotCostsNoData(t *testing.T) {
	d := server.Database(t)
	a, cloud := start(t, d, "a"), start(t, d, "cloud")
	for range 2 {
		a.register()
		a.snapshot()
	}
	check(t, cloud.CatchUp(t.Context()))
	cloud.snapshot()
	a.register()
	restores := func(origin string, fromSnapshot bool) {
		t.Helper()
		p := start(t, d, origin)
		if check(t, p.Restore(t.Context())); p.summary() != a.summary() || p.Restored() != fromSnapshot {
			t.Errorf("%s has %s, want %s; from a snapshot: %v", origin, p.summary(), a.summary(), p.Restored())
		}
	}
	restores("newcomer", true)
	restores("a", true)
	damageSnapshots(t, d, "a", "entries = 2")
	restores("a", true)
	damageSnapshots(t, d, "a", "TRUE")
	restores("a", true) // from the cloud's
	damageSnapshots(t, d, "cloud", "TRUE")
	restores("a", false)
}

func damageSnapshots(t *testing.T, d services.Database, origin, where string) {
	_, err := server.Admin.ExecContext(t.Context(), fmt.Sprintf(
		"UPDATE %s.snapshot_chunks SET data = 'x' WHERE origin_id = (SELECT id FROM %[1]s.origins WHERE name = ?) AND %s", d.Name, where), origin)
	check(t, err)
}
