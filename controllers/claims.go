package controllers

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

const (
	claimsPoll = 500 * time.Millisecond
	// lostAfter is how long a terminal may have no active before its Devices are Unknown.
	lostAfter = 15 * time.Second
	// byTerminal indexes Devices by their terminal's name.
	byTerminal = "spec.terminalName"
)

var errNoActive = errors.New("no pod holds the Lease")

// claimsWatcher keeps a copy of each terminal's claims, and names the Devices
// whose state has changed. It costs one request per terminal and tick, however
// many Devices there are.
type claimsWatcher struct {
	*cluster
	pods *http.Client
	// changed names Devices, and fleetsFound the compact fleets that a terminal turns out to have devices of.
	changed, fleetsFound chan event.TypedGenericEvent[ctrl.Request]

	mu     sync.Mutex
	caches map[client.ObjectKey]*claimCache // by terminal
}

func newClaimsWatcher(c *cluster, pods *http.Client) *claimsWatcher {
	return &claimsWatcher{
		cluster:     c,
		pods:        pods,
		changed:     make(chan event.TypedGenericEvent[ctrl.Request]),
		fleetsFound: make(chan event.TypedGenericEvent[ctrl.Request]),
		caches:      map[client.ObjectKey]*claimCache{},
	}
}

// Start follows every terminal until ctx ends.
func (w *claimsWatcher) Start(ctx context.Context) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	following := map[client.ObjectKey]context.CancelFunc{}
	for ticks := time.Tick(claimsPoll); ctx.Err() == nil; wait(ctx, ticks) {
		var list v1alpha1.FusionTerminalList
		if err := w.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Listing terminals")
			continue
		}
		exists := map[client.ObjectKey]bool{}
		for i := range list.Items {
			terminal := client.ObjectKeyFromObject(&list.Items[i])
			exists[terminal] = true
			if following[terminal] == nil {
				following[terminal] = w.startFollowing(ctx, &wg, terminal)
			}
		}
		for terminal, stop := range following {
			if !exists[terminal] {
				stop()
				delete(following, terminal)
			}
		}
	}
	return nil
}

func (w *claimsWatcher) startFollowing(ctx context.Context, wg *sync.WaitGroup, terminal client.ObjectKey) (stop func()) {
	cached := new(claimCache)
	w.mu.Lock()
	w.caches[terminal] = cached
	w.mu.Unlock()
	followCtx, cancel := context.WithCancel(ctx)
	wg.Go(func() {
		w.enqueueAll(ctx, terminal)
		for ticks := time.Tick(claimsPoll); followCtx.Err() == nil; wait(followCtx, ticks) {
			w.poll(followCtx, terminal, cached)
		}
		w.enqueueAll(ctx, terminal)
	})
	return func() {
		cancel()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.caches, terminal)
	}
}

func wait(ctx context.Context, ticks <-chan time.Time) {
	select {
	case <-ctx.Done():
	case <-ticks:
	}
}

// restPerClaim is how long the next poll waits for each claim that the last one brought.
const restPerClaim = time.Millisecond / 2

func (w *claimsWatcher) poll(ctx context.Context, terminal client.ObjectKey, cached *claimCache) {
	began, was := time.Now(), cached.reach()
	query := cached.beginPoll()
	target, claims, err := w.list(ctx, w.Client, terminal, query)
	leaseRead := true
	if err != nil {
		// The cache may name a former active, above all after the API server was away.
		target, claims, err = w.list(ctx, w.live, terminal, query)
		leaseRead = target != nil
	}
	switch {
	case err == nil:
		known := cached.compactFleets()
		for _, name := range cached.answered(*target, claims) {
			w.enqueue(ctx, request(terminal.Namespace, name))
		}
		for _, name := range cached.compactFleets() {
			if was != answering || !slices.Contains(known, name) {
				send(ctx, w.fleetsFound, request(terminal.Namespace, name))
			}
		}
	case leaseRead:
		// Bounded, so that a pause of the operator doesn't count as the terminal's silence.
		cached.unanswered(min(max(time.Since(began), claimsPoll), 2*askTimeout))
	default:
		cached.apiServerAway()
	}
	if now := cached.reach(); now != was && now != silent {
		w.enqueueAll(ctx, terminal)
	}
	// An answer holds every claim, so while a large fleet grows, polls at the usual pace would cost more than its claims.
	select {
	case <-time.After(time.Duration(len(claims.Devices)) * restPerClaim):
	case <-ctx.Done():
	}
}

// list asks the terminal's active for its claims. The target is nil if the Lease couldn't be read.
func (w *claimsWatcher) list(ctx context.Context, from client.Reader, terminal client.ObjectKey, query contract.ClaimsQuery) (*contract.Target, contract.Claims, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	key := client.ObjectKey{Namespace: terminal.Namespace, Name: contract.OriginObject("", terminal.Name)}
	var lease coordinationv1.Lease
	if err := from.Get(ctx, key, &lease); client.IgnoreNotFound(err) != nil {
		return nil, contract.Claims{}, err
	}
	as, err := w.callerOf(ctx, key)
	if err != nil {
		return nil, contract.Claims{}, err
	}
	// Pods write the Lease, so the token goes only to a pod of this terminal, never to the address on the Lease.
	var pods corev1.PodList
	if err := from.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels{contract.LabelTerminal: terminal.Name}); err != nil {
		return nil, contract.Claims{}, err
	}
	holder := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.Name == ptr.Deref(lease.Spec.HolderIdentity, "") && pod.Status.PodIP != ""
	})
	if holder < 0 {
		return new(contract.Target), contract.Claims{}, errNoActive
	}
	target := as.peerPort(&pods.Items[holder])
	claims, err := contract.ListClaims.Call(ctx, w.pods, target, query)
	return &target, claims, err
}

func (w *claimsWatcher) devicesOn(ctx context.Context, terminal client.Object) (requests []ctrl.Request) {
	var list v1alpha1.DeviceList
	err := w.List(ctx, &list, client.InNamespace(terminal.GetNamespace()), client.MatchingFields{byTerminal: terminal.GetName()}, client.UnsafeDisableDeepCopy)
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing Devices", "terminal", terminal.GetName())
	}
	for i := range list.Items {
		requests = append(requests, request(terminal.GetNamespace(), list.Items[i].Name))
	}
	return requests
}

// enqueueAll names every Device of a terminal, and every claim on it that may have none.
func (w *claimsWatcher) enqueueAll(ctx context.Context, terminal client.ObjectKey) {
	for _, req := range w.devicesOn(ctx, &v1alpha1.FusionTerminal{ObjectMeta: metav1.ObjectMeta{Namespace: terminal.Namespace, Name: terminal.Name}}) {
		w.enqueue(ctx, req)
	}
	for _, name := range w.claimsOf(terminal).names() {
		w.enqueue(ctx, request(terminal.Namespace, name))
	}
}

func (w *claimsWatcher) enqueue(ctx context.Context, req ctrl.Request) { send(ctx, w.changed, req) }

func send(ctx context.Context, to chan<- event.TypedGenericEvent[ctrl.Request], req ctrl.Request) {
	select {
	case to <- event.TypedGenericEvent[ctrl.Request]{Object: req}:
	case <-ctx.Done():
	}
}

// requestsFrom makes a channel of requests the source of a controller.
func requestsFrom(requests <-chan event.TypedGenericEvent[ctrl.Request]) source.Source {
	return source.Channel(requests, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, req ctrl.Request) []ctrl.Request { return []ctrl.Request{req} }))
}

// claimsOf returns the copy of a terminal's claims, which is empty if the terminal isn't followed yet.
func (w *claimsWatcher) claimsOf(terminal client.ObjectKey) *claimCache {
	w.mu.Lock()
	defer w.mu.Unlock()
	if cached := w.caches[terminal]; cached != nil {
		return cached
	}
	return new(claimCache)
}

// claimsIn returns the copies of a namespace's claims, by terminal.
func (w *claimsWatcher) claimsIn(namespace string) map[string]*claimCache {
	w.mu.Lock()
	defer w.mu.Unlock()
	caches := map[string]*claimCache{}
	for terminal, cached := range w.caches {
		if terminal.Namespace == namespace {
			caches[terminal.Name] = cached
		}
	}
	return caches
}
