package controllers

import (
	"context"
	"maps"
	"slices"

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
type fleetReconciler struct{ *cluster }

func (r *fleetReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.DeviceFleet{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.Device{}, ownerLater).
		Watches(&v1alpha1.FusionTerminal{}, handler.EnqueueRequestsFromMapFunc(r.fleetsOn), builder.WithPredicates(acceptingChanged)).
		WithOptions(controller.Options{RateLimiter: backoff(maxRetry)}).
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

func (r *fleetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	fleet := new(v1alpha1.DeviceFleet)
	if err := r.Get(ctx, req.NamespacedName, fleet); err != nil || fleet.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.releaseScale(ctx, fleet); err != nil {
		return result(0, err)
	}
	devices, err := r.devicesNamedFor(ctx, fleet)
	if err != nil {
		return result(0, err)
	}
	plan := workload.PlanFleet(fleet, devices, memberBatch)
	ready, err := r.membersReady(ctx, fleet, v1alpha1.DeviceFleetKind, fleet.Spec.TerminalNames, *fleet.Spec.Replicas, plan)
	if err != nil {
		return result(0, err)
	}
	accepting, err := r.terminalsAccepting(ctx, fleet.Namespace, fleet.Spec.TerminalNames)
	if err != nil {
		return result(0, err)
	}
	err = r.carryOut(ctx, plan)
	if obstacle, isBlocked := blockedState(err); isBlocked {
		ready, err = obstacle, nil
	}

	old := clone(fleet)
	upToDate := r.setStatus(fleet, plan, ready)
	setCondition(&fleet.Status.Conditions, fleet.Generation, v1alpha1.ConditionAcceptingReadings, accepting)
	if err := r.saveStatus(ctx, old, fleet); err != nil {
		return result(0, err)
	}
	r.announce(fleet, old.Status.Conditions, fleet.Status.Conditions)
	if upToDate && meta.IsStatusConditionTrue(fleet.Status.Conditions, v1alpha1.ConditionReady) {
		return result(0, err)
	}
	// No Device's change would tell of counters that are due, or of a quota that was raised.
	return result(counterInterval, err)
}

// setStatus records a transition at once, and new counts only now and then. It reports whether the status has them.
func (r *fleetReconciler) setStatus(fleet *v1alpha1.DeviceFleet, plan workload.DevicePlan, ready conditionState) (upToDate bool) {
	var replicas, online int32
	versions := map[string]int32{}
	for _, device := range plan.Members {
		replicas++
		if device.Status.Phase == v1alpha1.DeviceOnline {
			online++
		}
		if version := device.Status.FirmwareVersion; version != "" {
			versions[version]++
		}
	}
	status := &fleet.Status
	if last := stateOf(status.Conditions, v1alpha1.ConditionReady); last.reason == ready.reason && last.idle == ready.idle && status.ObservedGeneration == fleet.Generation {
		if status.Replicas == replicas && status.Online == online && maps.Equal(status.Versions, versions) && last.message == ready.message {
			return true
		}
		if !r.mayCount(fleet) {
			return false
		}
	}
	status.ObservedGeneration, status.Replicas, status.Online, status.Versions = fleet.Generation, replicas, online, versions
	status.Selector = workload.LabelFleet + "=" + fleet.Name
	setCondition(&status.Conditions, fleet.Generation, v1alpha1.ConditionReady, ready)
	return true
}
