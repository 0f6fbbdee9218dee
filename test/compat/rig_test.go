package compat

import (
	"bytes"
	"crypto/ed25519"
	"database/sql"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/fusionsim/fusionsim/hack/services"
	"github.com/fusionsim/fusionsim/internal/contract"
	decoding "github.com/fusionsim/fusionsim/internal/core/decode"
	"github.com/fusionsim/fusionsim/internal/edge/httpapi"
	"github.com/fusionsim/fusionsim/internal/edge/operatorapi"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// What every fixture was made with. The seed stands for the root Secret's.
const namespace, seed = "lab", "the seed of the frozen fixtures"

// guarded is the ledger whose minTerminals is 2. The first release had no such setting.
const guarded = "guarded"

func TestMain(m *testing.M) { podtest.Main(m) }

// rig is one ledger in a database. Its pods have no streams, and read each other when the test says so.
type rig struct {
	*testing.T
	database services.Database
	ledger   string
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) exec(statements string) {
	r.Helper()
	db, err := sql.Open("mysql", r.database.DSN()+"&multiStatements=true")
	r.check(err)
	defer db.Close()
	_, err = db.ExecContext(r.Context(), statements)
	r.check(err)
}

// query returns each row's cells by column. NULL is nil.
func (r rig) query(query string, args ...any) (found []map[string]*string) {
	r.Helper()
	db, err := sql.Open("mysql", r.database.DSN())
	r.check(err)
	defer db.Close()
	rows, err := db.QueryContext(r.Context(), query, args...)
	r.check(err)
	defer rows.Close()
	columns, err := rows.Columns()
	r.check(err)
	for rows.Next() {
		cells, into := make([]*string, len(columns)), make([]any, len(columns))
		for i := range cells {
			into[i] = &cells[i]
		}
		r.check(rows.Scan(into...))
		row := map[string]*string{}
		for i, column := range columns {
			row[column] = cells[i]
		}
		found = append(found, row)
	}
	r.check(rows.Err())
	return found
}

func (r rig) grid() *podtest.Grid {
	warnings := slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return &podtest.Grid{T: r.T, Database: r.database, Namespace: namespace, Ledger: r.ledger, Key: r.key, Log: warnings, MinTerminals: map[string]int{guarded: 2}[r.ledger]}
}

func (r rig) key(name string) ed25519.PrivateKey {
	r.Helper()
	key, err := workload.OriginKey([]byte(seed), r.ledger, name)
	r.check(err)
	return key
}

// export does what `kubectl fusionsim export` does.
func (r rig) export() []byte {
	r.Helper()
	db := r.grid().Open()
	logs, err := db.ListLogs(r.Context(), namespace, r.ledger)
	r.check(err)
	scope := audit.Scope{Namespace: namespace, Ledger: r.ledger, Logs: logs}
	var out bytes.Buffer
	r.check(audit.WriteJSONL(&out, scope, audit.Merge(scope, func(q contract.LogQuery) (contract.LogPage, error) {
		return db.ReadLog(r.Context(), namespace, r.ledger, q)
	})))
	return out.Bytes()
}

// backup does what `kubectl fusionsim backup` does.
func (r rig) backup() []byte {
	r.Helper()
	var out bytes.Buffer
	r.check(r.grid().Open().Backup(r.Context(), namespace, r.ledger, &out))
	return out.Bytes()
}

// verify does what `kubectl fusionsim verify` does, with keys from the seed.
func (r rig) verify(export []byte) audit.Report {
	r.Helper()
	scope, items, err := audit.ReadJSONL(bytes.NewReader(export))
	r.check(err)
	keys := map[string]ed25519.PublicKey{}
	for name := range scope.Origins {
		keys[name] = r.key(name).Public().(ed25519.PublicKey)
	}
	report, err := audit.Verify(scope, items, keys)
	r.check(err)
	return report
}

// Write fails the test at any warning. A pod passes over a snapshot that it can't read, and only logs that.
func (r rig) Write(line []byte) (int, error) {
	r.Errorf("a pod logged %s", line)
	return len(line), nil
}

// join starts a pod of an origin: it migrates the schema, and restores its state.
func (r rig) join(name string) *state.Ledger {
	r.Helper()
	copied := r.grid().Standby(name).State
	r.check(copied.Restore(r.Context()))
	return copied
}

// active takes writes as a pod does, through its edges.
type active struct {
	rig
	pod    *podtest.Pod
	writes *httpapi.Writes
	port   *httptest.Server // the peer port
}

func (r rig) lead(name, pod string, duties ...podtest.Duty) *active {
	r.Helper()
	if name == contract.Cloud {
		duties = append(duties, podtest.Confirm, podtest.ShowSessions)
	}
	a := &active{rig: r, pod: r.grid().NamedStandby(name, pod).Lead(duties...)}
	network := peer.NewNetwork(name, "this pod", peer.WithToken("token"), nil)
	network.FromRow(name, peer.Active{Address: network.Address})
	settings := &query.Settings{Terminals: []string{name}}
	noCache := cache.New(cache.Config{MemoryBytes: 1, Settings: func() cache.Settings { return cache.Settings{} }})
	a.writes = httpapi.NewWrites(httpapi.WritesConfig{
		Network: network, Gate: a.pod.Gate, Authority: a.pod.Authority, Settings: func() *query.Settings { return settings },
		Cache: noCache, Locate: query.NewService(network, a.pod.Authority, nil, noCache, nil).Locate,
	})
	operatorapi.Serve(network, a.pod.Gate, a.pod.Authority)
	a.port = httptest.NewServer(network)
	r.Cleanup(a.port.Close)
	return a
}

// call makes one of the operator's calls.
func call[In, Out any](a *active, method contract.Method[In, Out], in In) Out {
	a.Helper()
	out, err := method.Call(a.Context(), a.port.Client(), contract.Target{Address: a.port.Listener.Addr().String(), Origin: a.pod.Origin, Token: "token"}, in)
	a.check(err)
	return out
}

func decode[T any](r rig, body string) (v T) {
	r.Helper()
	r.check(decoding.JSON([]byte(body), &v))
	return v
}

func (a *active) answer(answer httpapi.Answer, err error) httpapi.Answer {
	a.Helper()
	a.check(err)
	return answer
}

// register returns the device's GUID.
func (a *active) register(key, body string) string {
	a.Helper()
	var registered query.Envelope[struct {
		GUID string `json:"device_id"`
	}]
	answer := a.answer(a.writes.Register(a.Context(), a.pod.Origin, key, decode[gate.RegisterRequest](a.rig, body)))
	a.check(json.Unmarshal(answer.Body, &registered))
	return registered.Data.GUID
}

func (a *active) record(guid, key, body string) httpapi.Answer {
	a.Helper()
	return a.answer(a.writes.Record(a.Context(), a.pod.Origin, guid, key, []byte(body)))
}

// batch returns how many of a batch's readings are recorded, and their transactions.
func (a *active) batch(key, body string) httpapi.BatchResult {
	a.Helper()
	result, err := a.writes.RecordBatch(a.Context(), nil, key, []byte(body), decoding.Options{})
	if a.check(err); len(result.Refused) > 0 {
		a.Fatal(result.Refused)
	}
	return result
}

// settle returns once the cloud has confirmed all that it can, and the terminals have read that.
func settle(cloud *active, terminals ...*active) {
	podtest.Settle(cloud.pod)
	for _, a := range terminals {
		a.pod.CatchUp()
	}
}
