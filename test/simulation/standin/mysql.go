package standin

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/server"
)

// incarnation is that of the stand-in's one ledger, which is never reset.
const incarnation = 1

// MySQL holds one ledger. The zero MySQL is empty.
type MySQL struct {
	// Observe, if set, is told of each append that the server has run, in their order.
	Observe func(Append)
	// Upgraded means that the ledger was made by the first release, and so begins at level 1.
	Upgraded bool

	mu      sync.Mutex
	member  *mysql.Member // the first that joined
	origins []*origin     // in the order in which they joined
	archive archive
	tables  tables
}

// Append is an append as the server saw it.
type Append struct {
	journal.Batch
	Epoch        uint64 // that it named
	CurrentEpoch uint64 // of its origin
	Outcome      Outcome
}

// Outcome is what the server did with an append.
type Outcome string

// The outcomes.
const (
	Committed Outcome = "committed"
	Repeated  Outcome = "already there"
	Refused   Outcome = "refused"
)

// origin is a row of the table origins, with its log and its snapshots.
type origin struct {
	mysql.Origin
	key       ed25519.PublicKey
	failovers []contract.Failover
	swept     uint64
	holds     map[uint64]hold // by reader
	rows      []*row          // by position, from 1; nil where retention has deleted one
	snapshots []snapshot
	mqtt      mqttTables
	uplinks   map[string]*contract.UplinkPosition
}

// origin returns an origin's row. The caller holds m.mu.
func (m *MySQL) origin(name string) (*origin, error) {
	for _, o := range m.origins {
		if o.Name == name {
			return o, nil
		}
	}
	return nil, fmt.Errorf("%w: %.64q", mysql.ErrUnknownOrigin, name)
}

// Connect returns MySQL as a process reaches it.
func (m *MySQL) Connect(p *Process) server.Database { return &database{server: m, from: p} }

type database struct {
	server *MySQL
	from   *Process
	calls  atomic.Uint64
}

// statement runs a function on the server. As with a real statement, it runs whole or not at all.
func statement[T any](ctx context.Context, db *database, what string, run func(*MySQL) (T, error)) (T, error) {
	db.calls.Add(1)
	return call(ctx, db.from, MySQLServer, what, func() (T, error) {
		db.server.mu.Lock()
		defer db.server.mu.Unlock()
		return run(db.server)
	})
}

// exec is a statement that has no result.
func (db *database) exec(ctx context.Context, what string, run func(*MySQL) error) error {
	_, err := statement(ctx, db, what, func(m *MySQL) (struct{}, error) { return struct{}{}, run(m) })
	return err
}

func (db *database) Usage() (calls uint64, connections int) { return db.calls.Load(), 1 }

func (db *database) Explain(err error) (reason, message string) {
	if e, ok := errors.AsType[*mysql.MismatchError](err); ok {
		return e.Reason, e.Message
	}
	return "Unreachable", fmt.Sprint("MySQL: ", err)
}

func (db *database) Join(ctx context.Context, member mysql.Member) (server.Store, error) {
	self, err := statement(ctx, db, "join", func(m *MySQL) (*origin, error) {
		if m.member == nil {
			m.member, m.archive, m.tables = &member, newArchive(), newTables()
		}
		if m.member.RegisterThreshold != member.RegisterThreshold || m.member.BusinessThreshold != member.BusinessThreshold || max(m.member.MinTerminals, 1) != max(member.MinTerminals, 1) {
			return nil, &mysql.MismatchError{Reason: "ThresholdMismatch", Message: "the ledger is stored with other thresholds"}
		}
		o, err := m.origin(member.Origin)
		if err != nil {
			o = &origin{Origin: mysql.Origin{Name: member.Origin}, key: member.PublicKey}
			m.origins = append(m.origins, o)
		}
		if !o.key.Equal(member.PublicKey) {
			return nil, &mysql.MismatchError{Reason: "KeyMismatch", Message: "the ledger is stored under other keys"}
		}
		return o, nil
	})
	return &store{database: db, self: self}, err
}

// store is the ledger as one origin's pod uses it. Its fields that lead to the server are used only in statements.
type store struct {
	*database
	self *origin
	keys sync.Map // origins' public keys, by name
}

func (s *store) Incarnation() uint32 { return incarnation }

func (s *store) FirstLevel() int {
	if s.server.Upgraded {
		return journal.FirstLevel
	}
	return journal.TopLevel
}

func (s *store) PublicKey(ctx context.Context, name string) (ed25519.PublicKey, error) {
	if key, ok := s.keys.Load(name); ok {
		return key.(ed25519.PublicKey), nil
	}
	key, err := ofOrigin(ctx, s.database, "key", name, func(o *origin) (ed25519.PublicKey, error) { return o.key, nil })
	if err == nil {
		s.keys.Store(name, key)
	}
	return key, err
}

// ofOrigin is a statement about one origin.
func ofOrigin[T any](ctx context.Context, db *database, what, name string, run func(*origin) (T, error)) (T, error) {
	return statement(ctx, db, what+" of "+name, func(m *MySQL) (none T, _ error) {
		o, err := m.origin(name)
		if err != nil {
			return none, err
		}
		return run(o)
	})
}

func (s *store) Origins(ctx context.Context) ([]mysql.Origin, error) {
	return statement(ctx, s.database, "origins", func(m *MySQL) (origins []mysql.Origin, _ error) {
		for _, o := range m.origins {
			origins = append(origins, o.Origin)
		}
		return origins, nil
	})
}

func (s *store) Epoch(ctx context.Context) (uint64, error) {
	return statement(ctx, s.database, "epoch", func(*MySQL) (uint64, error) { return s.self.Epoch, nil })
}

// Promote takes two statements, as the real one does.
func (s *store) Promote(ctx context.Context, pod, address, reason string, now time.Time) (uint64, []contract.Failover, error) {
	seen, err := s.Epoch(ctx)
	if err != nil {
		return 0, nil, err
	}
	failovers, err := statement(ctx, s.database, "promote", func(*MySQL) ([]contract.Failover, error) {
		o := s.self
		if o.Epoch != seen {
			return nil, mysql.ErrFenced
		}
		if seen > 0 {
			o.failovers = append(o.failovers, contract.Failover{Epoch: seen + 1, Time: now.UTC(), From: o.Pod, To: pod, Reason: reason})
		}
		o.Epoch, o.Pod, o.Address = seen+1, pod, address
		return slices.Clone(o.failovers[max(0, len(o.failovers)-10):]), nil
	})
	return seen + 1, failovers, err
}
