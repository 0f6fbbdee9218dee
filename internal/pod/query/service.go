package query

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/pod/feed"
	"github.com/fusionsim/fusionsim/internal/pod/state"
)

// Settings can change while the service runs.
type Settings struct {
	Namespace, Ledger string

	Terminals []string // the ledger's members, sorted
	CacheMode string
	TTL       map[Kind]time.Duration // a minute, for a view that isn't here
}

// CheckTerminal returns an error unless the ledger has a terminal of this name.
func (s *Settings) CheckTerminal(name string) error {
	if _, ok := slices.BinarySearch(s.Terminals, name); !ok {
		return problem.New(problem.NotFound, "terminal_not_found", "the ledger has no terminal %.64q", name)
	}
	return nil
}

// Service answers any query on any pod.
type Service struct {
	self     string
	state    *state.Ledger
	cache    *cache.Cache
	settings func() *Settings

	render   peer.Remote[question, *cache.Value]
	render2  peer.Remote[question, *cache.Value] // the same, by a path that no pod of the first release answers
	report   peer.Remote[journal.Positions, report]
	listPods peer.Remote[struct{}, []contract.Status]
	locate   peer.Remote[[]string, []Located]
	events   peer.Remote[feed.Question, feed.Page]
	command  peer.Remote[CommandQuestion, event.Command]
	commands peer.Remote[CommandsQuestion, Commands]
	polled   peer.Remote[registry.Wire, Polled]
	// lastReports holds, by origin, what stands in for one that is down.
	lastReports sync.Map
	releases    atomic.Pointer[preparedReleases]
}

// ListPods returns the status of this pod and then of its standbys, or an error if it is not the active.
type ListPods func(context.Context, struct{}) ([]contract.Status, error)

// NewService returns a service, and offers the authority to the ledger's other pods.
func NewService(network *peer.Network, a *Authority, listPods ListPods, c *cache.Cache, settings func() *Settings) *Service {
	return &Service{
		self: network.Origin, state: a.State, cache: c, settings: settings,
		render:   peer.Handle(network, "/peer/view", a.render),
		render2:  peer.Handle(network, "/peer/2/view", a.render),
		report:   peer.Handle(network, "/peer/report", a.report),
		listPods: peer.Handle(network, "/peer/roll", listPods),
		locate:   peer.Handle(network, "/peer/2/locate", a.locate),
		events:   peer.Handle(network, "/peer/2/events", a.events),
		command:  peer.Handle(network, "/peer/2/command", a.command),
		commands: peer.Handle(network, "/peer/2/commands", a.commands),
		polled:   peer.Handle(network, "/peer/2/polled", a.Polled),
	}
}

func topicOf(kind Kind) cache.Topic {
	switch kind {
	case DevicesView, DeviceCountsView, guidIndex, keywordIndex:
		return DevicesTopic
	case ReleasesView:
		return ReleasesTopic
	case OriginsView:
		return originsTopic
	default:
		return LedgerTopic
	}
}

// Freshness is what a reader asks for beyond maxStaleness.
type Freshness struct {
	Version journal.Ref // if set, the answer reflects this write
	Reload  bool        // the answer comes from the authority
}

// Get answers a query.
func (s *Service) Get(ctx context.Context, q Query, want Freshness) (*cache.Value, cache.Level, error) {
	settings := s.settings()
	if q.Terminal != "" {
		if err := settings.CheckTerminal(q.Terminal); err != nil {
			return nil, "", err
		}
	}
	if (want.Version.Origin == ReleasesOrigin) != (q.Kind == ReleasesView) || q.Kind == OriginsView {
		want.Version = journal.Ref{} // that write can't have changed this view
	}
	if want == (Freshness{}) && s.cache.UsesMemory() {
		if v, level, err := s.fromIndex(ctx, q); v != nil || err != nil {
			return v, level, err
		}
	}
	r := cache.Request{Key: q.key(), TTL: time.Minute, Topic: topicOf(q.Kind), Version: want.Version, Reload: want.Reload}
	if ttl, ok := settings.TTL[q.Kind]; ok {
		r.TTL = ttl
	}
	from := func(authority string) func(context.Context, journal.Positions) (*cache.Value, error) {
		return func(ctx context.Context, floor journal.Positions) (*cache.Value, error) {
			ask := question{Query: q, Floor: floor}
			if floor[want.Version.Origin] >= want.Version.Position {
				ask.Insist = want.Version.Origin
			}
			if !q.released() {
				return s.render2(ctx, authority, ask)
			}
			return s.render(ctx, authority, ask)
		}
	}
	switch q.Kind {
	case HealthView, TopologyView, FusionsView:
		r.Key = settings.CacheMode + " " + strings.Join(settings.Terminals, ",") + " " + r.Key
		r.Load = func(ctx context.Context, floor journal.Positions) (*cache.Value, error) {
			return s.gather(ctx, q, settings, floor)
		}
		if q.Kind == HealthView && want.Version != (journal.Ref{}) {
			r.Key += " asked" // The cloud's bulletin is seldom as new as a terminal's write.
		} else if q.Kind != TopologyView {
			r.Derive = func(floor journal.Positions, bulletins map[string]cache.Bulletin) *cache.Value {
				return s.fromBulletins(ctx, q, settings, floor, bulletins)
			}
		}
	case OriginsView:
		r.TTL = originsTTL
		r.Load = func(ctx context.Context, _ journal.Positions) (*cache.Value, error) { return s.origins(ctx, settings) }
	case CloudLedgerView, DevicesView, DeviceCountsView, keywordIndex:
		r.Load = from(contract.Cloud)
	case TerminalLedgerView:
		r.Only, r.Load = q.Terminal, from(q.Terminal)
	case DeviceView, ReadingsView, MeasuredView, LatestView, SeriesView, TransactionView, ReceiptView, ReleasesView, DistrictsView, TruthView, guidIndex:
		// Any active can read the archive. Standbys leave that to theirs, and so need few connections.
		r.Load = from(s.self)
	}
	return s.cache.Get(ctx, &r)
}
