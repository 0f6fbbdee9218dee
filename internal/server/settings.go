package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/edge/httpapi"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/election"
	"github.com/fusionsim/fusionsim/internal/infra/outage"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

// settings is what a pod's Ledger and FusionTerminals say, in the terms of the parts that use it.
type settings struct {
	ledger    v1alpha1.LedgerSpec
	failover  v1alpha1.FailoverSpec
	views     query.Settings
	cache     cache.Settings
	anonymous httpapi.Access
	links     map[string]stream.Link  // by terminal
	behaviors map[string]dag.Behavior // likewise
	// joinedUntil holds, by terminal, the last time at which this pod knew it not to be partitioned.
	joinedUntil map[string]time.Time

	scaledToZero []string // the origins that are meant to have no pods
	playing      contract.Playing
}

func newSettings(ledger *v1alpha1.Ledger, failover v1alpha1.FailoverSpec, links map[string]stream.Link) *settings {
	c, anonymous := ledger.Spec.Cache, ledger.Spec.API.Anonymous
	return &settings{
		ledger: ledger.Spec, failover: failover, links: links,
		views: query.Settings{Namespace: ledger.Namespace, Ledger: ledger.Name, Terminals: slices.Sorted(maps.Keys(links)), CacheMode: string(c.Mode), TTL: map[query.Kind]time.Duration{
			query.HealthView: c.TTL.Health.Duration, query.TopologyView: c.TTL.Topology.Duration,
			query.CloudLedgerView: c.TTL.CloudLedger.Duration, query.FusionsView: c.TTL.FusionList.Duration,
			query.TerminalLedgerView: c.TTL.FusionLedger.Duration, query.DevicesView: c.TTL.DeviceList.Duration,
		}},
		cache:     cache.Settings{Memory: c.Mode == v1alpha1.CacheTwoLevel, Redis: c.Mode != v1alpha1.CacheNone, MaxStaleness: c.MaxStaleness.Duration},
		anonymous: httpapi.Access{Read: anonymous != v1alpha1.AnonymousNone, Write: anonymous == v1alpha1.AnonymousReadWrite},
	}
}

func (s *settings) timing() election.Timing {
	return election.Timing{Interval: s.failover.RenewInterval.Duration, Missed: int(s.failover.MissedRenewals)}
}

func (s *settings) lostAfter() time.Duration {
	return cmp.Or(s.ledger.TerminalLostAfter.Duration, 15*time.Second)
}

func (s *settings) hot() bool { return s.failover.Standby != v1alpha1.StandbyCold }

// link is the way between two origins. A standby is beside its active.
func (s *settings) link(from, to string) stream.Link {
	if from == to {
		return stream.Link{}
	}
	return s.links[from].Then(s.links[to])
}

// rule is how an origin selects parents. A tip is overdue once it has had ten times
// the longest way from that origin, and a second for commits and scheduling.
func (s *settings) rule(origin string) dag.Rule {
	c := s.ledger.Consensus
	rule := dag.Rule{Alpha: ptr.Deref(c.Alpha, 0), Bias: ptr.Deref(c.IdentityBias, 0), Behavior: s.behaviors[origin]}
	if c.TipSelection == v1alpha1.TipsWeighted {
		rule.Selection = dag.Weighted
	}
	if ptr.Deref(c.Rescue, true) {
		longest := s.links[origin].Longest()
		for other := range s.links {
			longest = max(longest, s.link(origin, other).Longest())
		}
		rule.Overdue = dag.OverdueDelays*longest + time.Second
	}
	return rule
}

// liveSettings follows the resources. While they are out of reach, or deleted, the last settings stand.
type liveSettings struct {
	config  *Config
	outages map[string]*outage.Switch
	current atomic.Pointer[settings]
	changed pace.Signal

	mu      sync.Mutex
	updates int         // tells a timer that it has been overtaken
	expiry  *time.Timer // of the next fault to end
}

func (l *liveSettings) get() *settings { return l.current.Load() }

func (l *liveSettings) update(ledger *v1alpha1.Ledger, terminals []v1alpha1.FusionTerminal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.apply(ledger, terminals)
}

// apply runs again at the next deadline of a Scenario's faults, since nobody may be left to end them.
func (l *liveSettings) apply(ledger *v1alpha1.Ledger, terminals []v1alpha1.FusionTerminal) {
	playing := contract.PlayingIn(ledger.Annotations, time.Now())
	if l.updates++; l.expiry != nil {
		l.expiry.Stop()
	}
	if update, next := l.updates, playing.NextChange(); !next.IsZero() {
		l.expiry = time.AfterFunc(time.Until(next), func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.updates == update {
				l.apply(ledger, terminals)
			}
		})
	}
	setOutages(l.outages, playing)

	failover, found := ledger.Spec.Cloud.Failover, l.config.Origin == contract.Cloud
	links, behaviors := map[string]stream.Link{}, map[string]dag.Behavior{}
	var scaledToZero []string
	if ptr.Deref(ledger.Spec.Cloud.Replicas, 1) == 0 {
		scaledToZero = append(scaledToZero, contract.Cloud)
	}
	for _, t := range terminals {
		if t.Spec.LedgerName == l.config.Ledger {
			links[t.Name], behaviors[t.Name] = conductOf(&t, playing)
			if ptr.Deref(t.Spec.Replicas, 1) == 0 {
				scaledToZero = append(scaledToZero, t.Name)
			}
		}
		if t.Name == l.config.Origin {
			failover, found = t.Spec.Failover, true
		}
	}
	if found {
		s := newSettings(ledger, failover, links)
		s.scaledToZero, s.playing, s.behaviors = scaledToZero, playing, behaviors
		s.joinedUntil = joinedUntil(l.current.Load(), time.Now())
		l.current.Store(s)
		l.changed.Notify()
	}
}

// await reports whether there were settings, and something else held that changed tells of, before ctx ended.
func (l *liveSettings) await(ctx context.Context, also func() bool) bool {
	for {
		changed := l.changed.Next()
		if l.get() != nil && also() {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
