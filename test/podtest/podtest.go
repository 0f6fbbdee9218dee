// Package podtest builds the parts of pods over a real MySQL, for the tests of
// those parts. Its pods have no election and no streams: one leads when the test
// says so, and reads the others' logs when the test says so.
package podtest

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"database/sql"
	"log"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/hack/services"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

// Thresholds are those of every ledger here.
var Thresholds = dag.Thresholds{Register: 4, Business: 3}

// MySQL is the server that Main has started.
var MySQL *services.MySQL

// Main is the TestMain of a package whose tests use podtest.
func Main(m *testing.M) {
	var err error
	if MySQL, err = services.StartMySQL(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
	defer MySQL.Close()
	m.Run()
}

// Must panics on an error, and otherwise returns the value.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Eventually waits until done returns true.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// Key returns the key that an origin of NewGrid's ledger has.
func Key(origin string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(origin))
	return ed25519.NewKeyFromSeed(seed[:])
}

// Grid is one ledger.
type Grid struct {
	T                 *testing.T
	Database          services.Database
	Namespace, Ledger string
	Key               func(origin string) ed25519.PrivateKey
	Log               *slog.Logger

	// Limits are those of the pods that are made from now on. Zero is the default.
	Limits ledger.Limits
	// MinTerminals is that of the pods that are made from now on.
	MinTerminals int
	// Rule is how all writers select parents.
	Rule dag.Rule
	// Behaviors holds a dag.Behavior for each terminal that isn't honest.
	Behaviors sync.Map

	// SQL is set by NewGrid.
	SQL *sql.DB
	// Left holds the names of the terminals that have left the ledger.
	Left sync.Map
}

// NewGrid makes the test a parallel one, and returns the ledger ns/grid in a database of its own.
func NewGrid(t *testing.T) *Grid {
	t.Parallel()
	g := &Grid{T: t, Database: MySQL.Database(t), Namespace: "ns", Ledger: "grid", Key: Key, Log: slog.New(slog.DiscardHandler)}
	g.SQL = Must(sql.Open("mysql", g.Database.DSN()))
	t.Cleanup(func() { _ = g.SQL.Close() })
	return g
}

// Open returns a pod's connections.
func (g *Grid) Open() *mysql.DB {
	d := g.Database
	db := Must(mysql.Open(mysql.Config{Address: d.Address, Database: d.Name, User: d.User, Password: d.Password}))
	g.T.Cleanup(func() { _ = db.Close() })
	return db
}

// Count runs a query whose answer is one number.
func (g *Grid) Count(query string, args ...any) (n int) {
	Check(g.SQL.QueryRowContext(g.T.Context(), query, args...).Scan(&n))
	return n
}

// Exec runs a statement.
func (g *Grid) Exec(statement string, args ...any) {
	Must(g.SQL.ExecContext(g.T.Context(), statement, args...))
}

func (g *Grid) hasLeft(terminal string) bool {
	_, left := g.Left.Load(terminal)
	return left
}

// Settle returns once the cloud has confirmed all that it can, and the others have read that.
func Settle(cloud *Pod, others ...*Pod) {
	cloud.CatchUp()
	Eventually(cloud.grid.T, "the confirmations", func() bool {
		done := true
		cloud.State.Read(func(s *ledger.State) {
			for range s.Due() {
				done = false
			}
		})
		return done
	})
	for _, p := range others {
		p.CatchUp()
	}
}

// SaveSnapshots settles the pods, and then has each save its state.
func SaveSnapshots(cloud *Pod, others ...*Pod) {
	Settle(cloud, others...)
	for _, p := range append(others, cloud) {
		if t := p.grid.T; p.Snapshots.Save(t.Context(), p.Term) == 0 {
			t.Fatalf("%s saved no snapshot", p.Origin)
		}
	}
}
