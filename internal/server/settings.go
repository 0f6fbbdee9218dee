package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	kubecache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/election"
	"github.com/fusionsim/fusionsim/internal/httpapi"
	"github.com/fusionsim/fusionsim/internal/pace"
	"github.com/fusionsim/fusionsim/internal/view"
)

// settings is what a pod's Ledger and FusionTerminals say, in the terms of the parts that use it.
type settings struct {
	ledger    v1alpha1.LedgerSpec
	failover  v1alpha1.FailoverSpec
	views     view.Settings
	cache     cache.Settings
	anonymous httpapi.Access
}

func newSettings(ledger v1alpha1.LedgerSpec, failover v1alpha1.FailoverSpec, terminals []string) *settings {
	c, anonymous := ledger.Cache, ledger.API.Anonymous
	return &settings{
		ledger: ledger, failover: failover,
		views: view.Settings{Terminals: terminals, CacheMode: string(c.Mode), TTL: map[view.Kind]time.Duration{
			view.HealthView: c.TTL.Health.Duration, view.TopologyView: c.TTL.Topology.Duration,
			view.CloudLedgerView: c.TTL.CloudLedger.Duration, view.FusionsView: c.TTL.FusionList.Duration,
			view.TerminalLedgerView: c.TTL.FusionLedger.Duration, view.DevicesView: c.TTL.DeviceList.Duration,
		}},
		cache:     cache.Settings{Memory: c.Mode == v1alpha1.CacheTwoLevel, Redis: c.Mode != v1alpha1.CacheNone, MaxStaleness: c.MaxStaleness.Duration},
		anonymous: httpapi.Access{Read: anonymous != v1alpha1.AnonymousNone, Write: anonymous == v1alpha1.AnonymousReadWrite},
	}
}

func (s *settings) timing() election.Timing {
	return election.Timing{Interval: s.failover.RenewInterval.Duration, Missed: int(s.failover.MissedRenewals)}
}

func (s *settings) hot() bool { return s.failover.Standby != v1alpha1.StandbyCold }

// liveSettings follows the resources. While they are out of reach, or deleted, the last settings stand.
type liveSettings struct {
	config  *Config
	objects kubecache.Cache
	current atomic.Pointer[settings]
	changed pace.Signal
	reading sync.Mutex // keeps an older reading from being stored after a newer one
}

func (l *liveSettings) get() *settings { return l.current.Load() }

// watch keeps the settings current until ctx ends.
func (l *liveSettings) watch(ctx context.Context, kube *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	objects, err := kubecache.New(kube, kubecache.Options{
		Scheme: scheme, DefaultNamespaces: map[string]kubecache.Config{l.config.Namespace: {}},
		DefaultTransform: kubecache.TransformStripManagedFields(),
	})
	if err != nil {
		return err
	}
	l.objects = objects
	read := func(any) { l.read(ctx) }
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: read, DeleteFunc: read, UpdateFunc: func(old, updated any) {
		if a, b := old.(client.Object), updated.(client.Object); a.GetGeneration() != b.GetGeneration() || a.GetUID() != b.GetUID() {
			l.read(ctx)
		}
	}}
	for _, kind := range []client.Object{&v1alpha1.Ledger{}, &v1alpha1.FusionTerminal{}} {
		informer, err := objects.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	return objects.Start(ctx)
}

func (l *liveSettings) read(ctx context.Context) {
	if !l.objects.WaitForCacheSync(ctx) {
		return
	}
	l.reading.Lock()
	defer l.reading.Unlock()
	var ledger v1alpha1.Ledger
	var terminals v1alpha1.FusionTerminalList
	if l.objects.Get(ctx, client.ObjectKey{Namespace: l.config.Namespace, Name: l.config.Ledger}, &ledger) != nil || l.objects.List(ctx, &terminals) != nil {
		return
	}
	failover, found := ledger.Spec.Cloud.Failover, l.config.Origin == control.Cloud
	var members []string
	for _, t := range terminals.Items {
		if t.Spec.LedgerName == l.config.Ledger {
			members = append(members, t.Name)
		}
		if t.Name == l.config.Origin {
			failover, found = t.Spec.Failover, true
		}
	}
	if found {
		slices.Sort(members)
		l.current.Store(newSettings(ledger.Spec, failover, members))
		l.changed.Notify()
	}
}

// await reports whether there were settings before ctx ended.
func (l *liveSettings) await(ctx context.Context) bool {
	for {
		changed := l.changed.Next()
		if l.get() != nil {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
