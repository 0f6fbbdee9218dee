package view

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/peer"
)

// Settings can change while the service runs.
type Settings struct {
	Terminals []string // the ledger's members, sorted
	CacheMode string
	TTL       map[Kind]time.Duration // a minute, for a view that isn't here
}

// CheckTerminal returns a fault unless the ledger has a terminal of this name.
func (s *Settings) CheckTerminal(name string) error {
	if _, ok := slices.BinarySearch(s.Terminals, name); !ok {
		return fault.New(fault.NotFound, "terminal_not_found", "the ledger has no terminal %.64q", name)
	}
	return nil
}

// Service answers any query on any pod.
type Service struct {
	self     string
	cache    *cache.Cache
	settings func() *Settings

	render peer.Remote[question, *cache.Value]
	report peer.Remote[journal.Positions, report]
	// lastReports holds, by origin, what stands in for one that is down.
	lastReports sync.Map
}

// NewService returns a service, and offers the authority to the ledger's other pods.
func NewService(network *peer.Network, a Authority, c *cache.Cache, settings func() *Settings) *Service {
	return &Service{
		self: network.Origin, cache: c, settings: settings,
		render: peer.Handle(network, "/peer/view", a.render),
		report: peer.Handle(network, "/peer/report", a.report),
	}
}

func topicOf(kind Kind) cache.Topic {
	if kind == DevicesView {
		return DevicesTopic
	}
	return LedgerTopic
}

// Get answers a query. If version is set, the answer reflects that write; with reload, it comes from the authority.
func (s *Service) Get(ctx context.Context, q Query, version journal.Ref, reload bool) (*cache.Value, cache.Level, error) {
	settings := s.settings()
	if q.Terminal != "" {
		if err := settings.CheckTerminal(q.Terminal); err != nil {
			return nil, "", err
		}
	}
	r := cache.Request{Key: q.key(), TTL: time.Minute, Topic: topicOf(q.Kind), Version: version, Reload: reload}
	if ttl, ok := settings.TTL[q.Kind]; ok {
		r.TTL = ttl
	}
	from := func(authority string) func(context.Context, journal.Positions) (*cache.Value, error) {
		return func(ctx context.Context, floor journal.Positions) (*cache.Value, error) {
			return s.render(ctx, authority, question{Query: q, Floor: floor})
		}
	}
	switch q.Kind {
	case HealthView, TopologyView, FusionsView:
		r.Key = settings.CacheMode + " " + strings.Join(settings.Terminals, ",") + " " + r.Key
		r.Load = func(ctx context.Context, floor journal.Positions) (*cache.Value, error) {
			return s.gather(ctx, q, settings, floor)
		}
	case CloudLedgerView, DevicesView:
		r.Load = from(control.Cloud)
	case TerminalLedgerView:
		r.Only, r.Load = q.Terminal, from(q.Terminal)
	case DeviceView, ReadingsView, TransactionView:
		// Any active can read the archive. Standbys leave that to theirs, and so need few connections.
		r.Load = from(s.self)
	}
	return s.cache.Get(ctx, &r)
}
