package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// fleetReconciler makes, updates and deletes a fleet's Devices. The Device controller does the rest.
// For a compact fleet it speaks to the terminals itself.
type fleetReconciler struct {
	*claimsWatcher
	recordings *recordings
}

func (r *fleetReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.DeviceFleet{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.Device{}, ownerLater).
		WatchesRawSource(requestsFrom(r.fleetsFound)).
		Watches(&v1alpha1.FusionTerminal{}, handler.EnqueueRequestsFromMapFunc(r.fleetsOn), builder.WithPredicates(acceptingChanged)).
		WithOptions(controller.Options{RateLimiter: backoff(maxRetry), MaxConcurrentReconciles: 4}).
		Complete(r)
}

// acceptingChanged passes the one change of a terminal that its fleets' Devices don't show.
var acceptingChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	var terminal *v1alpha1.FusionTerminal
	return acceptingOf(like(terminal, e.ObjectOld)) != acceptingOf(like(terminal, e.ObjectNew))
}}

func (r *fleetReconciler) fleetsOn(ctx context.Context, terminal client.Object) (requests []ctrl.Request) {
	var fleets v1alpha1.DeviceFleetList
	if err := r.List(ctx, &fleets, client.InNamespace(terminal.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Listing fleets", "terminal", terminal.GetName())
	}
	for _, fleet := range fleets.Items {
		if slices.Contains(fleet.Spec.TerminalNames, terminal.GetName()) {
			requests = append(requests, request(fleet.Namespace, fleet.Name))
		}
	}
	return requests
}

// fleetPass is what a pass has found, and done.
type fleetPass struct {
	ready            conditionState
	replicas, online int32
	versions         map[string]int32
	// again is when the next pass is due, if no event would bring it.
	again time.Duration
}

func (r *fleetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	fleet := new(v1alpha1.DeviceFleet)
	if err := r.Get(ctx, req.NamespacedName, fleet); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	strays, err := r.retireStrays(ctx, req.NamespacedName, fleet)
	if err != nil || fleet.Name == "" || fleet.DeletionTimestamp != nil {
		return result(strays.again, err)
	}
	if err := r.releaseScale(ctx, fleet); err != nil {
		return result(0, err)
	}
	var pass fleetPass
	if fleet.Spec.Mode == v1alpha1.FleetCompact {
		pass, err = r.claimCompact(ctx, fleet, strays)
	} else {
		pass, err = r.writeDevices(ctx, fleet)
	}
	if pass.ready == (conditionState{}) {
		return result(0, err)
	}
	accepting, failure := r.terminalsAccepting(ctx, fleet.Namespace, fleet.Spec.TerminalNames)
	if failure != nil {
		return result(0, failure)
	}

	old := clone(fleet)
	upToDate := r.setStatus(fleet, pass)
	setCondition(&fleet.Status.Conditions, fleet.Generation, v1alpha1.ConditionAcceptingReadings, accepting)
	if err := r.saveStatus(ctx, old, fleet); err != nil {
		return result(0, err)
	}
	r.announce(fleet, old.Status.Conditions, fleet.Status.Conditions)
	again := cmp.Or(strays.again, pass.again)
	if !upToDate || !meta.IsStatusConditionTrue(fleet.Status.Conditions, v1alpha1.ConditionReady) {
		again = cmp.Or(again, counterInterval) // No Device's change would tell of counters that are due, or of a quota that was raised.
	}
	return result(again, err)
}

// writeDevices takes the next steps of a fleet whose devices are resources. If a write fails, it returns both a pass and the error.
func (r *fleetReconciler) writeDevices(ctx context.Context, fleet *v1alpha1.DeviceFleet) (pass fleetPass, _ error) {
	devices, err := r.devicesNamedFor(ctx, fleet)
	if err != nil {
		return pass, err
	}
	plan := workload.PlanFleet(fleet, devices, memberBatch)
	if pass.ready, err = r.membersReady(ctx, fleet, v1alpha1.DeviceFleetKind, fleet.Spec.TerminalNames, *fleet.Spec.Replicas, plan); err != nil {
		return pass, err
	}
	pass.versions = map[string]int32{}
	for _, device := range plan.Members {
		if pass.replicas++; device.Status.Phase == v1alpha1.DeviceOnline {
			pass.online++
		}
		if version := device.Status.FirmwareVersion; version != "" {
			pass.versions[version]++
		}
	}
	err = r.carryOut(ctx, plan)
	if obstacle, isBlocked := blockedState(err); isBlocked {
		pass.ready, err = obstacle, nil
	}
	return pass, err
}

// setStatus records a transition at once, and new counts only now and then. It reports whether the status has them.
func (r *fleetReconciler) setStatus(fleet *v1alpha1.DeviceFleet, pass fleetPass) (upToDate bool) {
	status, ready := &fleet.Status, pass.ready
	if last := stateOf(status.Conditions, v1alpha1.ConditionReady); last.reason == ready.reason && last.idle == ready.idle && status.ObservedGeneration == fleet.Generation {
		if status.Replicas == pass.replicas && status.Online == pass.online && maps.Equal(status.Versions, pass.versions) && last.message == ready.message {
			return true
		}
		if !r.mayCount(fleet) {
			return false
		}
	}
	status.ObservedGeneration, status.Replicas, status.Online, status.Versions = fleet.Generation, pass.replicas, pass.online, pass.versions
	status.Selector = workload.LabelFleet + "=" + fleet.Name
	setCondition(&status.Conditions, fleet.Generation, v1alpha1.ConditionReady, ready)
	return true
}
