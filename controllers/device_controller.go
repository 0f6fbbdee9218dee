package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const (
	// claimTimeout bounds a call that writes to the terminal's log.
	claimTimeout = 5 * time.Second
	// maxRetry is the longest wait before a claim that failed is made again.
	maxRetry = 10 * time.Second
	// deviceWorkers is how many Devices are reconciled at once. A terminal commits the claims that come together as one group.
	deviceWorkers = 32
	// firstStatusWithin is how long a fleet's new Device has to come Online, before its status says why it hasn't.
	firstStatusWithin = time.Minute
)

// deviceReconciler claims Devices on their terminals, and releases claims that
// have no Device. Both happen under the Device's name, which the work queue
// gives to one worker at a time, so a release never overtakes a claim.
type deviceReconciler struct {
	*claimsWatcher
	recordings *recordings
	retries    workqueue.TypedRateLimiter[ctrl.Request]
	firstSeen  *cache.Expiring // by UID: when a fleet's Device that has no status yet was first looked at
}

func newDeviceReconciler(c *cluster, pods *http.Client) *deviceReconciler {
	claims := newClaimsWatcher(c, pods)
	return &deviceReconciler{claims, newRecordings(c, claims.enqueue), backoff(maxRetry), cache.NewExpiring()}
}

func (r *deviceReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Device{}, byTerminal, func(obj client.Object) []string {
			return []string{like(&v1alpha1.Device{}, obj).Spec.TerminalName}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Device{}, byConfigMap, configMapOf),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Device{}, byOwnerName, ownerName),
		mgr.Add(r.claimsWatcher),
		mgr.Add(r.recordings),
		ctrl.NewControllerManagedBy(mgr).
			// Changes of status pass too: no timer would correct a look at a cache that was behind.
			For(&v1alpha1.Device{}).
			Owns(&coordinationv1.Lease{}, builder.WithPredicates(notRenewal)).
			WatchesRawSource(requestsFrom(r.changed)).
			Watches(&v1alpha1.FusionTerminal{}, handler.EnqueueRequestsFromMapFunc(r.devicesOn), builder.WithPredicates(switchedOffOrOn)).
			Watches(&v1alpha1.District{}, handler.EnqueueRequestsFromMapFunc(transformerOf), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			WithOptions(controller.Options{RateLimiter: backoff(maxRetry), MaxConcurrentReconciles: deviceWorkers}).
			Complete(r),
	)
}

func isScaledToZero(terminal client.Object) bool {
	return ptr.Deref(like(&v1alpha1.FusionTerminal{}, terminal).Spec.Replicas, 1) == 0
}

// switchedOffOrOn passes the one change of a terminal that the watcher of claims may not notice.
var switchedOffOrOn = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool { return isScaledToZero(e.ObjectOld) != isScaledToZero(e.ObjectNew) },
}

func (r *deviceReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	device := new(v1alpha1.Device)
	if err := r.Get(ctx, req.NamespacedName, device); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	// A Device that has moved must leave its old terminal before it can have its identity on the new one.
	if err := r.releaseStrays(ctx, req.NamespacedName, terminalOf(device)); err != nil || terminalOf(device) == "" {
		r.retries.Forget(req)
		return result(0, err)
	}

	old := clone(device)
	settled, err := r.reconcile(ctx, device)
	if err != nil {
		return result(0, err)
	}
	hold := r.holdFirstStatus(old, device)
	if hold <= 0 {
		if err := r.saveStatus(ctx, old, device); err != nil {
			return result(0, err)
		}
		if !workload.IsMember(device) || isOwnTrouble(device) {
			r.announce(device, old.Status.Conditions, device.Status.Conditions)
		}
		if replayEnded(device) && !replayEnded(old) && !workload.IsMember(device) {
			r.events.Eventf(device, nil, corev1.EventTypeNormal, v1alpha1.ReasonReplayEnded, "Replay", "all %d rows have been played", device.Status.Replay.Rows)
		}
	}
	if !settled {
		return result(r.retries.When(req), nil)
	}
	r.retries.Forget(req)
	return result(max(hold, 0), nil)
}

// holdFirstStatus says for how much longer a status is not worth writing. It gives a fleet's Device one write instead of three.
func (r *deviceReconciler) holdFirstStatus(old, device *v1alpha1.Device) time.Duration {
	if old.Status.ObservedGeneration > 0 || !workload.IsMember(device) || !isOnItsWay(device) {
		return 0
	}
	seen, _ := r.firstSeen.Get(device.UID)
	since, ok := seen.(time.Time)
	if !ok {
		since = time.Now()
		r.firstSeen.Set(device.UID, since, 10*firstStatusWithin)
	}
	return firstStatusWithin - time.Since(since)
}

// reconcile is settled when the watcher will name the Device as soon as there is more to do.
func (r *deviceReconciler) reconcile(ctx context.Context, device *v1alpha1.Device) (settled bool, err error) {
	if workload.HasLease(device) {
		err = r.ensure(ctx, workload.DeviceLease(device))
	} else {
		err = r.removeOwned(ctx, device, contract.DeviceLease(device.Name), &coordinationv1.Lease{})
	}
	if obstacle, isBlocked := blockedState(err); isBlocked {
		setFailed(device, obstacle)
		return false, nil
	} else if err != nil {
		return false, err
	}
	file, err := r.recordings.of(ctx, device)
	if obstacle, isBlocked := blockedState(err); isBlocked {
		device.Status.Replay = nil
		setFailed(device, obstacle)
		return r.passOnSuspend(ctx, device), nil
	} else if err != nil {
		return false, err
	}

	ended := replayEnded(device)
	if device.Status.Replay = file.status.DeepCopy(); file.status != nil {
		device.Status.Replay.Ended = ended // until the terminal says more
	}

	terminal := client.ObjectKey{Namespace: device.Namespace, Name: device.Spec.TerminalName}
	var at v1alpha1.FusionTerminal
	if err := r.Get(ctx, terminal, &at); apierrors.IsNotFound(err) {
		setUnheard(device, no(v1alpha1.ReasonTerminalNotFound, "FusionTerminal %s does not exist", terminal.Name))
		return true, nil
	} else if err != nil {
		return false, err
	}
	cached := r.claimsOf(terminal)
	if reach := cached.reach(); reach != answering {
		setUnavailable(device, reach, isScaledToZero(&at))
		return true, nil
	}

	claim := workload.Claim(device, file.digest)
	if found, err := r.addPlan(ctx, device, &claim); err != nil || !found {
		return true, err
	}
	state, claimed := cached.lookup(device.Name)
	if !claimed || state.Revision != claim.Revision {
		if state, err = r.claim(ctx, cached.target(), claim, file); err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("The claim failed, and will be made again", "terminal", terminal.Name, "error", err)
			if setClaimError(device, err); awaitsUpgrade(err) && file.digest != "" {
				r.passOnSuspend(ctx, device)
			}
			return false, nil
		}
		cached.note(device.Name, &state)
	}
	setClaimed(device, state)
	return true, nil
}

// passOnSuspend suspends, if its spec says so, a Device whose recording can't be played, which
// would otherwise go on with the last one that could. It reports whether that is done.
func (r *deviceReconciler) passOnSuspend(ctx context.Context, device *v1alpha1.Device) bool {
	cached, claim := r.claimsOf(client.ObjectKey{Namespace: device.Namespace, Name: device.Spec.TerminalName}), workload.Claim(device, "")
	if state, claimed := cached.lookup(device.Name); !claimed || !device.Spec.Suspend || state.Revision == claim.Revision {
		return true
	}
	state, err := r.claim(ctx, cached.target(), claim, nil)
	if err == nil {
		cached.note(device.Name, &state)
	}
	return err == nil
}

func (r *deviceReconciler) claim(ctx context.Context, to contract.Target, claim contract.Claim, file *parsedFile) (contract.ClaimState, error) {
	return callWithFile(ctx, r.pods, to, claim.Method(), claim, file)
}

// releaseStrays retires the claims that a name has on terminals other than its own.
func (r *deviceReconciler) releaseStrays(ctx context.Context, key client.ObjectKey, own string) error {
	for terminal, cached := range r.claimsIn(key.Namespace) {
		state, claimed := cached.lookup(key.Name)
		if !claimed || terminal == own || cached.reach() != answering {
			continue
		}
		// The cache may be behind, and a retirement is written to the ledger for good.
		device := new(v1alpha1.Device)
		if err := r.live.Get(ctx, key, device); client.IgnoreNotFound(err) != nil {
			return err
		}
		if terminalOf(device) == terminal {
			continue
		}
		callCtx, cancel := context.WithTimeout(ctx, claimTimeout)
		_, err := contract.ReleaseDevice.Call(callCtx, r.pods, cached.target(), contract.Release{Name: key.Name, GUID: state.GUID})
		cancel()
		if err != nil {
			return fmt.Errorf("retiring %s on %s: %w", state.GUID, terminal, err)
		}
		cached.note(key.Name, nil)
		ctrl.LoggerFrom(ctx).V(1).Info("Retired", "terminal", terminal, "guid", state.GUID)
	}
	return nil
}

// terminalOf is empty for a Device that is gone, or going.
func terminalOf(device *v1alpha1.Device) string {
	if device.DeletionTimestamp != nil {
		return ""
	}
	return device.Spec.TerminalName
}
