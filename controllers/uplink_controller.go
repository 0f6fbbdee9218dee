package controllers

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// uplinkReconciler reports on an Uplink. The reconcilers of its Ledger and terminals hand it to the pods, in their Secrets.
type uplinkReconciler struct{ *origins }

func (r *uplinkReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Uplink{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{RateLimiter: backoff(slowPoll)}).
		Complete(r)
}

func (r *uplinkReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	uplink := new(v1alpha1.Uplink)
	if err := r.Get(ctx, req.NamespacedName, uplink); err != nil || uplink.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	old, status := clone(uplink), &uplink.Status
	ready, counters, err := r.inspect(ctx, uplink)
	if err != nil {
		return result(0, err)
	}
	setCondition(&status.Conditions, uplink.Generation, v1alpha1.ConditionReady, ready)
	status.ObservedGeneration, status.Target = uplink.Generation, workload.UplinkTarget(uplink.Spec)
	if !equality.Semantic.DeepEqual(counters, status.UplinkCounters) && (!equality.Semantic.DeepEqual(old, uplink) || r.mayCount(uplink)) {
		status.UplinkCounters = counters
	}
	if err := r.saveStatus(ctx, old, uplink); err != nil {
		return result(0, err)
	}
	r.announce(uplink, old.Status.Conditions, status.Conditions)
	r.announceLosses(uplink, old.Status.UplinkCounters)
	// An object that was there as the operator started has a low priority, and would keep it. While pods are slow to answer, its turn might never come.
	next := ctrl.Result{RequeueAfter: slowPoll, Priority: new(0)}
	if ready.reason == v1alpha1.ReasonProgressing {
		next.RequeueAfter = nextPoll(status.Conditions, time.Now())
	}
	return next, nil
}

func (r *uplinkReconciler) inspect(ctx context.Context, uplink *v1alpha1.Uplink) (conditionState, v1alpha1.UplinkCounters, error) {
	last, ledger := uplink.Status.UplinkCounters, new(v1alpha1.Ledger)
	if err := r.Get(ctx, client.ObjectKey{Namespace: uplink.Namespace, Name: uplink.Spec.LedgerName}, ledger); apierrors.IsNotFound(err) {
		return no(v1alpha1.ReasonLedgerNotFound, "Ledger %s does not exist", uplink.Spec.LedgerName), last, nil
	} else if err != nil {
		return conditionState{}, last, err
	}
	all, err := r.uplinksOf(ctx, ledger)
	if obstacle, isBlocked := all.blocked[uplink.UID]; isBlocked || err != nil {
		return obstacle, last, err
	}
	i := slices.IndexFunc(all.running, func(u contract.Uplink) bool { return u.UID == string(uplink.UID) })
	terminals, err := r.terminalsOf(ctx, ledger)
	if i < 0 || err != nil { // it has just been deleted
		return stateOf(uplink.Status.Conditions, v1alpha1.ConditionReady), last, err
	}
	// A handover leaves an origin without an active for a moment, and its successor has yet to find its position. That is no reason to stop being Ready.
	wasReady := stateOf(uplink.Status.Conditions, v1alpha1.ConditionReady).ok()
	var ready conditionState
	var counters v1alpha1.UplinkCounters
	for deadline := time.Now().Add(handoverGrace); ; time.Sleep(handoverGrace / 10) {
		actives, err := r.askSenders(ctx, ledger, terminals, &all.running[i])
		if err != nil {
			return ready, last, err
		}
		ready, counters = sumUplink(&all.running[i], actives, last)
		if ready.reason == v1alpha1.ReasonOriginAway {
			others, _ := sumUplink(&all.running[i], meantToRun(actives, ledger, terminals), last)
			ready.idle = others.ok()
		}
		if !wasReady || time.Now().After(deadline) || ready.reason != v1alpha1.ReasonOriginAway && ready.reason != v1alpha1.ReasonProgressing {
			break
		}
	}
	for _, name := range uplink.Spec.TerminalNames {
		if !slices.ContainsFunc(terminals, func(t v1alpha1.FusionTerminal) bool { return t.Name == name }) {
			ready = no(v1alpha1.ReasonTerminalNotFound, "Ledger %s has no FusionTerminal %s", ledger.Name, name)
		}
	}
	return ready, counters, nil
}

// meantToRun leaves out the origins that are scaled to zero.
func meantToRun(actives map[string]*contract.Status, ledger *v1alpha1.Ledger, terminals []v1alpha1.FusionTerminal) map[string]*contract.Status {
	running := maps.Clone(actives)
	if ptr.Deref(ledger.Spec.Cloud.Replicas, 1) == 0 {
		delete(running, contract.Cloud)
	}
	for i := range terminals {
		if isScaledToZero(&terminals[i]) {
			delete(running, terminals[i].Name)
		}
	}
	return running
}

// askSenders returns the status of the active of each origin that sends for an Uplink, or nil where there is none.
func (r *uplinkReconciler) askSenders(ctx context.Context, ledger *v1alpha1.Ledger, terminals []v1alpha1.FusionTerminal, u *contract.Uplink) (map[string]*contract.Status, error) {
	as, err := r.callerOf(ctx, cloudKey(ledger))
	origins := []string{contract.Cloud}
	for _, t := range terminals {
		if workload.SendsFor(t.Name, u) {
			origins = append(origins, t.Name)
		}
	}
	answers := make([]*contract.Status, len(origins))
	var asking sync.WaitGroup
	for i, origin := range origins {
		asking.Go(func() { answers[i] = r.askHolder(ctx, ledger, origin, as) })
	}
	asking.Wait()
	actives := map[string]*contract.Status{}
	for i, origin := range origins {
		actives[origin] = answers[i]
	}
	return actives, errors.Join(err, ctx.Err())
}

// sumUplink sums up what the actives say of an Uplink. A receiver's failure counts before an origin that can't tell.
func sumUplink(u *contract.Uplink, actives map[string]*contract.Status, last v1alpha1.UplinkCounters) (conditionState, v1alpha1.UplinkCounters) {
	var failing, silent []conditionState
	sum := v1alpha1.UplinkCounters{LastError: last.LastError, LastErrorTime: last.LastErrorTime}
	for _, origin := range slices.Sorted(maps.Keys(actives)) {
		part, why := partOf(u, origin, actives[origin])
		if part == nil {
			silent = append(silent, why)
			continue
		}
		if !part.Check.OK {
			failing = append(failing, no(part.Check.Reason, "%s (from %s)", part.Check.Message, origin))
		}
		sum.Delivered, sum.Refused, sum.Missed = sum.Delivered+signed(part.Delivered), sum.Refused+signed(part.Refused), sum.Missed+signed(part.Missed)
		sum.Behind, sum.RefusedCommands = sum.Behind+signed(part.Behind), sum.RefusedCommands+signed(part.RefusedCommands)
		if at := metav1.NewTime(part.LastErrorTime).Rfc3339Copy(); part.LastError != "" && (sum.LastErrorTime == nil || !at.Before(sum.LastErrorTime)) {
			sum.LastError, sum.LastErrorTime = origin+": "+part.LastError, &at
		}
	}
	if len(silent) > 0 { // What such an origin has counted is not lost.
		sum.Delivered, sum.Refused, sum.Missed = max(sum.Delivered, last.Delivered), max(sum.Refused, last.Refused), max(sum.Missed, last.Missed)
	}
	return slices.Concat(failing, silent, []conditionState{yes(v1alpha1.ReasonDelivering, "no event is held up")})[0], sum
}

// partOf returns what an active says of an Uplink, or why it says nothing.
func partOf(u *contract.Uplink, origin string, active *contract.Status) (*contract.UplinkStatus, conditionState) {
	switch {
	case active == nil:
		return nil, no(v1alpha1.ReasonOriginAway, "%s has no active pod, so its events wait", origin)
	case active.LevelRead() == 1:
		return nil, no(v1alpha1.ReasonPodsTooOld, "pod %s is of the first release, which has no Uplinks", active.Pod)
	}
	for i, part := range active.Uplinks {
		if part.Revision == u.Revision && part.Check.Reason != contract.ReasonStarting {
			return &active.Uplinks[i], conditionState{}
		}
	}
	return nil, no(v1alpha1.ReasonProgressing, "%s has yet to begin with these settings", origin)
}

// announceLosses makes an Event when events have gone that the receiver will never get.
func (c *cluster) announceLosses(uplink *v1alpha1.Uplink, old v1alpha1.UplinkCounters) {
	if now := uplink.Status; now.Missed > old.Missed || now.Refused > old.Refused {
		c.events.Eventf(uplink, nil, corev1.EventTypeWarning, v1alpha1.ReasonEventsLost, "Send", "%s", workload.UplinkLosses(now.UplinkCounters))
	}
}
