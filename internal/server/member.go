package server

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/edge/httpapi"
	"github.com/fusionsim/fusionsim/internal/edge/mqtt"
	"github.com/fusionsim/fusionsim/internal/edge/operatorapi"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/infra/election"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/pod/duty"
	"github.com/fusionsim/fusionsim/internal/pod/feed"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/poll"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
	"github.com/fusionsim/fusionsim/internal/pod/uplink"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// member is the parts that a pod has once it has joined its ledger.
type member struct {
	*server
	health      *mysql.Health
	incarnation uint32

	// In the order in which a write passes them.
	api     http.Handler
	writes  *httpapi.Writes
	broker  *mqtt.Subscriber // nil without MQTT
	polled  wire.Meters
	gate    *gate.Gate
	writer  *writer.Writer
	state   *state.Ledger
	streams *stream.Server
	poller  *poll.Poller
	duties  []writer.Duty

	liveness  *state.Liveness
	snapshots *duty.Snapshots
	sender    *uplink.Duty
	authority *query.Authority
	elector   *election.Elector

	contacts stream.Contacts
	standby  standby
	// roleChanged tells the standby's stream that this pod has begun or ceased to lead, or is stopping.
	roleChanged pace.Signal
}

// serve builds the member, runs its parts, and so makes the pod ready.
func (s *server) serve(ctx context.Context, parts *errgroup.Group, stored Store, copied *state.Ledger) (err error) {
	s.network.Join(stored.Incarnation(), stored.FirstLevel())
	s.cache.Load().Join(stored.Incarnation())
	m := &member{server: s, incarnation: stored.Incarnation(), state: copied, liveness: state.NewLiveness(), health: &mysql.Health{Explain: s.infra.Database.Explain, Log: s.log}}
	m.buildWriteSide(stored)
	m.buildAPI(stored)
	m.sender = m.newSender(stored)
	if m.duties, err = m.listDuties(stored); err != nil {
		return err
	}
	if err := m.servePollers(ctx, parts); err != nil {
		return err
	}

	leases := s.infra.Cluster.Leases()
	listed := func(origin string, h election.Holder) {
		s.network.FromLease(origin, peer.Active{Address: h.Address, Epoch: h.Epoch})
	}
	m.elector = election.New(election.Config{
		Leases: leases, Lease: contract.OriginObject(s.config.Ledger, s.config.Origin), Pod: s.config.Pod, Address: s.network.Address,
		Timing: func() election.Timing { return s.settings.get().timing() },
		Seen:   func(h election.Holder) { listed(s.config.Origin, h) }, Now: s.infra.Now, Log: s.log,
	})
	if s.member.Store(m); s.stopping.Load() {
		m.resign()
	}

	parts.Go(func() error {
		election.Watch(ctx, leases, s.config.Ledger, func(origin string, lease *coordinationv1.Lease) {
			if origin == s.config.Origin {
				m.elector.Observe(lease)
			} else {
				listed(origin, election.HolderOf(lease))
			}
		})
		return nil
	})
	parts.Go(func() error {
		return m.poller.Run(ctx, func(row mysql.Origin) {
			s.network.FromRow(row.Name, peer.Active{Address: row.Address, Epoch: row.Epoch})
		})
	})
	parts.Go(func() error { m.poller.WatchActive(ctx, s.network, m.elector.CutOff); return nil })
	parts.Go(func() error { m.writes.Run(ctx); return nil })
	parts.Go(func() error { m.standBy(ctx); return nil })
	m.elector.Run(ctx, m)
	return nil
}

func (m *member) buildWriteSide(stored Store) {
	origin := m.config.Origin
	m.writer = writer.New(writer.Config{
		Origin: origin, Pod: m.config.Pod, Address: m.network.Address, Key: m.config.Key,
		Store: stored, Health: m.health, State: m.state, Log: m.log, Now: m.infra.Now, Random: m.random(forWriter),
		Rule:      func() dag.Rule { return m.settings.get().rule(origin) },
		Committed: m.metrics.work.committed,
	})
	m.gate = gate.New(gate.Config{
		Origin: origin, Writer: m.writer, State: m.state, Liveness: m.liveness, Store: stored, Health: m.health, Left: m.left, Count: m.metrics.offered,
		Now: m.infra.Now, RoundTrip: m.roundTrip, Log: m.log,
	})
	m.streams = stream.Serve(m.network, &m.recent, m.link, func() (<-chan struct{}, error) {
		t, err := m.writer.Term()
		if err != nil {
			return nil, err
		}
		return t.Context().Done(), nil
	})
	m.poller = &poll.Poller{Origin: origin, Store: stored, Health: m.health, State: m.state, Writer: m.writer, Link: m.link}
	m.poller.Serve(m.network)
	m.snapshots = &duty.Snapshots{
		Origin: origin, State: m.state, Store: stored, Health: m.health, Now: m.infra.Now, Log: m.log,
		Interval: func() time.Duration { return m.settings.get().ledger.Snapshot.Interval.Duration },
	}
}

func (m *member) buildAPI(stored Store) {
	views := func() *query.Settings { return &m.settings.get().views }
	m.authority = &query.Authority{
		Origin: m.config.Origin, State: m.state, Store: stored, Health: m.health,
		Feed:  feed.New(feed.Config{State: m.state, Store: stored, Health: m.health, Incarnation: m.incarnation}),
		Epoch: m.writer.Epoch, Snapshots: m.snapshots.Report, Left: m.left, Link: m.link,
		Silent: func() []string { return m.contacts.Silent(m.others()) },
	}
	operatorapi.Serve(m.network, m.gate, m.authority)
	queries := query.NewService(m.network, m.authority, m.listPods, m.cache.Load(), views)
	m.writes = httpapi.NewWrites(httpapi.WritesConfig{
		Network: m.network, Gate: m.gate, Authority: m.authority, Cache: m.cache.Load(), Settings: views, Locate: queries.Locate,
	})
	m.polled = wire.NewMeters(m.network, m.gate, m.authority, queries)
	api := httpapi.API{
		Views:  queries,
		Writes: m.writes,
		Tokens: func() contract.Tokens { return m.access.get().API }, Anonymous: func() httpapi.Access { return m.settings.get().anonymous },
		Answered: m.metrics.answered, Refused: m.metrics.refused, Stopping: m.stopping.Load,
	}
	m.api = api.Handler()
}

// left reports whether a terminal is no longer part of the ledger.
func (m *member) left(terminal string) bool {
	return terminal != m.config.Origin && m.settings.get().views.CheckTerminal(terminal) != nil
}

func (m *member) link(to string) stream.Link { return m.settings.get().link(m.config.Origin, to) }

// roundTrip is the longest that an entry and its confirmation spend on the simulated link.
func (m *member) roundTrip() time.Duration {
	link := m.link(contract.Cloud)
	return link.Hold + 2*link.Longest()
}

// Each part that makes random choices has a source of its own.
const (
	forWriter = iota
	forSimulator
)

func (m *member) random(part uint64) *rand.Rand { return rand.New(rand.NewPCG(m.infra.Seed, part)) }
