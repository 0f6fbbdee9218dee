// Package server builds one pod of a terminal or a cloud from its parts, and runs them.
// It holds no rules: member.go connects the parts that every pod runs, and
// duties.go lists what only an active does, which includes MQTT and the simulator.
package server

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

// drain is how long a stopping pod goes on answering, while Services learn that it is stopping.
const drain = 3 * time.Second

// server is a pod from its first moment. It can say how it is long before it can serve.
type server struct {
	config   Config
	infra    Infrastructure
	log      *slog.Logger
	settings liveSettings
	access   *liveAccess
	network  *peer.Network
	metrics  *metrics
	recent   stream.Buffer

	uplinks  atomic.Pointer[[]contract.Uplink] // settings.changed tells of a change
	cache    atomic.Pointer[cache.Cache]
	joining  atomic.Pointer[contract.Check] // why there is no member yet
	member   atomic.Pointer[member]
	stopping atomic.Bool
	slipped  atomic.Uint64 // see contract.Status
}

// Run runs a pod until stop ends, and then hands over and drains.
func Run(stop context.Context, config Config, infra Infrastructure, log *slog.Logger) error {
	access, err := newLiveAccess(&config)
	if err != nil {
		return err
	}
	s := &server{config: config, infra: infra, log: log, access: access, network: peer.NewNetwork(config.Origin, config.peerAddress(), access.credentials(), infra.Dial)}
	defer s.network.Close()
	s.settings.config, s.settings.outages = &s.config, infra.Outages
	s.metrics = newMetrics(s)
	s.joining.Store(&contract.Check{Reason: contract.ReasonStarting, Message: "connecting to MySQL at " + config.MySQL.Address})
	peer.Handle(s.network, contract.GetStatus, func(context.Context, struct{}) (contract.Status, error) { return s.status(), nil })
	peer.Handle(s.network, contract.Halt, s.halt)
	peer.Handle(s.network, contract.GetProfile, profile)
	peer.Handle(s.network, contract.TokenQuery, access.knows)
	s.serveLogs()

	// The parts outlive stop: they end only when the last request has been answered.
	running, end := context.WithCancel(context.WithoutCancel(stop))
	defer end()
	parts, ctx := errgroup.WithContext(running)
	public, err := s.listen(ctx, parts)
	if err != nil {
		return err
	}
	parts.Go(func() error { return s.watchSettings(ctx) })
	parts.Go(func() error { s.watchSecret(ctx); return nil })
	parts.Go(func() error { return s.start(ctx, parts) })

	select {
	case <-stop.Done():
		s.stopping.Store(true)
		if m := s.member.Load(); m != nil {
			drained := time.Now().Add(drain)
			if _, err := m.writer.Term(); err == nil {
				pace.Sleep(ctx, beforeHandover)
			}
			m.resign()
			pace.Sleep(ctx, time.Until(drained))
		}
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(ctx, peer.Hold+time.Second)
	defer cancel()
	if public.Shutdown(finishing) != nil {
		_ = public.Close() // what is still open has had its time
	}
	end()
	return parts.Wait()
}

// beforeHandover is how long a stopping active goes on leading. A pod's deletion keeps the API
// server and the node busy for a moment, and a handover in that moment would take several times as long.
const beforeHandover = 700 * time.Millisecond

// watchSettings waits for an API server that is away as the pod starts.
func (s *server) watchSettings(ctx context.Context) error {
	for ok := true; ok; ok = pace.Sleep(ctx, time.Second) {
		if err := s.infra.Cluster.WatchResources(ctx, s.settings.update); err != nil && ctx.Err() == nil {
			s.log.Warn("can't watch the Ledger and its terminals", "error", err)
		}
	}
	return nil
}

// start builds the parts, each as soon as it has what it needs.
func (s *server) start(ctx context.Context, parts *errgroup.Group) error {
	if !s.settings.await(ctx, func() bool { return s.access.read.Load() || !s.config.AwaitAccess }) {
		return nil
	}
	config := s.config.Redis
	config.Settings, config.Log = func() cache.Settings { return s.settings.get().cache }, s.log
	c := cache.New(config)
	s.cache.Store(c)
	parts.Go(func() error { c.Run(ctx); return nil })

	// A wrong address or password is something to report, not to crash on.
	for ok := true; ok; ok = pace.Sleep(ctx, 500*time.Millisecond) {
		stored, copied, err := s.join(ctx)
		if err == nil {
			return s.serve(ctx, parts, stored, copied)
		}
		if !errors.Is(err, context.Canceled) {
			reason, message := s.infra.Database.Explain(err)
			if old := s.joining.Swap(&contract.Check{Reason: reason, Message: message}); old.Message != message {
				s.log.Warn("can't use MySQL; trying again", "error", err)
			}
		}
	}
	return nil
}

// join finds the ledger in MySQL and, unless this is a cold standby, restores it.
func (s *server) join(ctx context.Context) (Store, *state.Ledger, error) {
	settings := s.settings.get()
	consensus := settings.ledger.Consensus
	thresholds := dag.Thresholds{Register: int(consensus.RegisterThreshold), Business: int(consensus.BusinessThreshold), Terminals: int(consensus.MinTerminals)}
	stored, err := s.infra.Database.Join(ctx, mysql.Member{
		Namespace: s.config.Namespace, Ledger: s.config.Ledger, Origin: s.config.Origin, PublicKey: s.config.Key.Public().(ed25519.PublicKey),
		RegisterThreshold: thresholds.Register, BusinessThreshold: thresholds.Business, MinTerminals: thresholds.Terminals,
	})
	if err != nil {
		return nil, nil, err
	}
	copied := state.New(ledger.Config{Self: s.config.Origin, Cloud: contract.Cloud, Thresholds: thresholds, Limits: s.config.Limits}, stored, &s.recent, s.infra.Now, s.log)
	copied.Fetched = s.countSlipped
	if settings.hot() {
		err = copied.Restore(ctx)
	}
	return stored, copied, err
}
