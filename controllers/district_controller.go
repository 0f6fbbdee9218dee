package controllers

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// clockPoll is how often a terminal is asked about a clock that has yet to finish, since someone may be waiting for that.
const clockPoll = time.Second

// districtReconciler keeps a District's Devices, and reports on its clock.
// The Device controller gives the terminal the District's spec, as a part of the transformer's claim.
type districtReconciler struct{ *origins }

func (r *districtReconciler) setup(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.District{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.Device{}, ownerLater).
		WithOptions(controller.Options{RateLimiter: backoff(slowPoll)}).
		Complete(r)
}

func transformerOf(_ context.Context, d client.Object) []ctrl.Request {
	return []ctrl.Request{request(d.GetNamespace(), district.DeviceName(d.GetName(), registry.TransformerPlace))}
}

// addPlan completes the claim of a District's transformer. It finds no plan while the Device is about to be collected.
func (c *cluster) addPlan(ctx context.Context, device *v1alpha1.Device, claim *contract.Claim) (found bool, err error) {
	member := claim.Member
	if member == nil || member.Place != registry.TransformerPlace {
		return true, nil
	}
	var d v1alpha1.District
	if err := c.Get(ctx, client.ObjectKey{Namespace: device.Namespace, Name: member.District}, &d); err != nil || string(d.UID) != member.Run {
		return false, client.IgnoreNotFound(err)
	}
	if member.Plan, err = workload.DistrictPlan(&d); err != nil {
		setFailed(device, no(v1alpha1.ReasonRefused, "District %s: %v", d.Name, err))
	}
	claim.Revision += workload.PlanRevision(&d)
	return err == nil, nil
}

func (r *districtReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	d := new(v1alpha1.District)
	if err := r.Get(ctx, req.NamespacedName, d); err != nil || d.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	old := clone(d)
	ready, err := stateOrError(r.reconcile(ctx, d))
	if err != nil {
		return result(0, err)
	}
	d.Status.ObservedGeneration = d.Generation
	setCondition(&d.Status.Conditions, d.Generation, v1alpha1.ConditionReady, ready)
	if !equality.Semantic.DeepEqual(old.Status.Conditions, d.Status.Conditions) || !equality.Semantic.DeepEqual(old, d) && r.mayCount(d) {
		if err := r.saveStatus(ctx, old, d); err != nil {
			return result(0, err)
		}
		r.announce(d, old.Status.Conditions, d.Status.Conditions)
	}
	next := ctrl.Result{RequeueAfter: slowPoll, Priority: new(0)} // as for an Uplink
	if ready.reason == v1alpha1.ReasonProgressing || d.Spec.Clock.Duration != nil && !d.Status.Finished {
		next.RequeueAfter = clockPoll
	}
	return next, nil
}

// reconcile sets all of the status but Ready, which it returns.
func (r *districtReconciler) reconcile(ctx context.Context, d *v1alpha1.District) (conditionState, error) {
	grid, err := workload.DistrictGrid(d)
	if err != nil {
		return no(v1alpha1.ReasonRefused, "%v", err), nil
	}
	devices, err := r.devicesNamedFor(ctx, d)
	if err != nil {
		return conditionState{}, err
	}
	plan, terminals := workload.PlanDistrict(d, grid, devices, memberBatch), []string{d.Spec.TerminalName}
	d.Status.Meters = int32(grid.Customers())
	sumUpMeters(d, plan.Members)
	members, err := r.membersReady(ctx, d, v1alpha1.DistrictKind, terminals, d.Status.Meters+1, plan)
	if err != nil {
		return members, err
	}
	accepting, err := r.terminalsAccepting(ctx, d.Namespace, terminals)
	if err != nil {
		return members, err
	}
	setCondition(&d.Status.Conditions, d.Generation, v1alpha1.ConditionAcceptingReadings, accepting)
	if err := r.carryOut(ctx, plan); err != nil {
		return members, err
	}
	clock, err := r.askClock(ctx, d)
	if metersWork := members.ok() || members.idle && (members.reason == v1alpha1.ReasonDistrictIncident || members.reason == v1alpha1.ReasonSuspended); !metersWork {
		return members, err
	}
	return clock, err
}

func sumUpMeters(d *v1alpha1.District, members []*v1alpha1.Device) {
	addressable := yes(v1alpha1.ReasonAddressesUnique, "no other device of %s has an address of its meters", d.Spec.TerminalName)
	d.Status.Online = 0
	for _, device := range members {
		if device.Status.Phase == v1alpha1.DeviceOnline {
			d.Status.Online++
		}
		if own := stateOf(device.Status.Conditions, v1alpha1.ConditionAddressable); addressable.ok() && own.reason == v1alpha1.ReasonAddressConflict {
			addressable = no(own.reason, "%s: %s", device.Name, own.message)
		}
	}
	setCondition(&d.Status.Conditions, d.Generation, v1alpha1.ConditionAddressable, addressable)
}

// askClock records what the terminal's active says of a District, and returns the state of its clock. While there is no active, what was known stands.
func (r *districtReconciler) askClock(ctx context.Context, d *v1alpha1.District) (conditionState, error) {
	waiting := no(v1alpha1.ReasonProgressing, "%s has yet to begin with these settings", d.Spec.TerminalName)
	terminal, ledger, status := new(v1alpha1.FusionTerminal), new(v1alpha1.Ledger), &d.Status
	if last := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionFinished); last == nil || last.ObservedGeneration != d.Generation {
		status.Finished = false // the edit may be a longer duration
		setCondition(&status.Conditions, d.Generation, v1alpha1.ConditionFinished, waiting)
	}
	err := r.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: d.Spec.TerminalName}, terminal)
	if err == nil {
		err = r.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: terminal.Spec.LedgerName}, ledger)
	}
	if err != nil {
		return waiting, client.IgnoreNotFound(err)
	}
	as, err := r.callerOf(ctx, cloudKey(ledger))
	if err != nil {
		return waiting, err
	}
	if active := r.askHolder(ctx, ledger, terminal.Name, as); active != nil {
		finished := waiting
		for _, clock := range active.Districts {
			if clock.Run == string(d.UID) && strings.HasSuffix(clock.Revision, workload.PlanRevision(d)) {
				finished = setClock(d, clock, ledger)
			}
		}
		status.Finished = finished.ok()
		setCondition(&status.Conditions, d.Generation, v1alpha1.ConditionFinished, finished)
	}
	if finished := stateOf(status.Conditions, v1alpha1.ConditionFinished); finished.reason != waiting.reason {
		return yes(finished.reason, "%s", finished.message), nil
	}
	return waiting, nil
}

// setClock returns the state of the condition Finished.
func setClock(d *v1alpha1.District, clock contract.DistrictStatus, ledger *v1alpha1.Ledger) conditionState {
	d.Status.SimulatedTime = clock.Time.Format(time.RFC3339)
	onTime := yes(v1alpha1.ReasonOnTime, "no incident was added after its time")
	if len(clock.Late) > 0 {
		onTime = no(v1alpha1.ReasonAddedLate, "%s", strings.Join(clock.Late, "; "))
	}
	setCondition(&d.Status.Conditions, d.Generation, v1alpha1.ConditionIncidentsOnTime, onTime)
	switch {
	case clock.Finished:
		return yes(v1alpha1.ReasonClockEnded, "the clock has come to its end, at %s", d.Status.SimulatedTime)
	case d.Spec.Clock.Paused:
		return no(v1alpha1.ReasonClockPaused, "the clock is paused")
	case ledger.Spec.Suspend:
		return no(v1alpha1.ReasonClockPaused, "the clock waits while Ledger %s is suspended", ledger.Name)
	case clock.Incomplete:
		return no(v1alpha1.ReasonProgressing, "the clock begins once every meter has registered")
	case clock.Waiting != "":
		return no(v1alpha1.ReasonClockPaused, "the clock waits for Device %s, which is suspended", clock.Waiting)
	}
	return no(v1alpha1.ReasonClockRunning, "the clock runs at speed %v", *d.Spec.Clock.Speed)
}
