package controllers

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// ledgerReconciler runs a Ledger's cloud, and reports on the ledger as a whole.
type ledgerReconciler struct {
	*origins
	answers *cache.Expiring // by UID: what each Ledger's pods last said
}

func newLedgerReconciler(o *origins) *ledgerReconciler {
	return &ledgerReconciler{origins: o, answers: cache.NewExpiring()}
}

func (r *ledgerReconciler) setup(mgr ctrl.Manager) error {
	return originController(mgr, &v1alpha1.Ledger{}, func(labels map[string]string) string {
		if labels[contract.LabelOrigin] != contract.Cloud {
			return ""
		}
		return labels[contract.LabelLedger]
	}).
		Watches(&v1alpha1.FusionTerminal{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
			return []ctrl.Request{request(obj.GetNamespace(), like(&v1alpha1.FusionTerminal{}, obj).Spec.LedgerName)}
		})).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []ctrl.Request {
			if ledger := ledgerOfSecret(secret); ledger != "" {
				return []ctrl.Request{request(secret.GetNamespace(), ledger)}
			}
			return nil
		})).
		Complete(r)
}

func (r *ledgerReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ledger := new(v1alpha1.Ledger)
	if err := r.Get(ctx, req.NamespacedName, ledger); err != nil || ledger.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	old := clone(ledger)
	if err := r.reconcile(ctx, ledger); err != nil {
		return result(0, err)
	}
	if err := r.saveStatus(ctx, old, ledger); err != nil {
		return result(0, err)
	}
	r.announce(ledger, old.Status.Conditions, ledger.Status.Conditions)
	r.announceFailovers(ledger, old.Status.Cloud.Failovers, ledger.Status.Cloud.Failovers)
	return result(nextPoll(ledger.Status.Conditions, time.Now()), nil)
}

func (r *ledgerReconciler) reconcile(ctx context.Context, ledger *v1alpha1.Ledger) error {
	status := &ledger.Status
	deployment, err := r.deployLedger(ctx, ledger)
	obstacle, isBlocked := blockedState(err)
	if err != nil && !isBlocked {
		return err
	}
	cloud, err := r.askOriginPods(ctx, workload.Cloud(ledger), status.Cloud)
	if err != nil {
		return err
	}
	terminals, err := r.terminalsOf(ctx, ledger)
	if err != nil {
		return err
	}

	ready, podsReady := obstacle, obstacle
	if !isBlocked {
		ready, podsReady = ledgerReady(cloud.ready(deployment), terminals), cloud.podsReady(deployment)
	}
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionReady, ready)
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionPodsReady, podsReady)
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionStorageReady, cloud.storage())
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionCacheReady, cloud.cache())
	access, err := r.ensureReader(ctx, ledger, cloud.active())
	if err != nil {
		return err
	}
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionAccessReady, access)
	pods, err := r.recentAnswers(ctx, ledger, cloud.active(), terminals)
	if err != nil {
		return err
	}
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionConverged, pods.converged(terminals, contract.PlayingIn(ledger.Annotations, time.Now())))
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionAcceptingReadings, ledgerAccepting(cloud, terminals))
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionGainingWeight, pods.gainingWeight(ledger.Spec.Consensus))
	setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionUpgraded, r.upgrade(ctx, ledger, cloud.active(), pods))
	if needed := ledger.Spec.Consensus.MinTerminals; needed > 1 {
		setCondition(&status.Conditions, ledger.Generation, v1alpha1.ConditionEnoughTerminals, enoughTerminals(int(needed), terminals))
	}
	status.ObservedGeneration = ledger.Generation
	status.Terminals = int64(len(terminals))
	cloud.record(&status.Cloud)
	counters := status.LedgerCounters // Most come from the cloud's active, and stay as they are without one.
	if active := cloud.active(); active != nil {
		counters = countersOf(active)
		counters.Cache, counters.Lag = pods.cache(status.Cache), pods.lag()
	}
	counters.TurnedAway, counters.Slipped = pods.turnedAway(), 0
	for _, active := range pods.actives {
		counters.Slipped += signed(active.Slipped)
	}
	if !equality.Semantic.DeepEqual(counters, status.LedgerCounters) && r.mayCount(ledger) {
		status.LedgerCounters = counters
	}
	return nil
}

func (r *ledgerReconciler) deployLedger(ctx context.Context, ledger *v1alpha1.Ledger) (*appsv1.Deployment, error) {
	if err := r.ensureRootSecret(ctx, ledger); err != nil {
		return nil, err
	}
	if err := r.ensure(ctx, workload.LedgerService(ledger)); err != nil {
		return nil, err
	}
	return r.deploy(ctx, workload.Cloud(ledger))
}

func (c *cluster) terminalsOf(ctx context.Context, ledger client.Object) ([]v1alpha1.FusionTerminal, error) {
	var list v1alpha1.FusionTerminalList
	err := c.List(ctx, &list, client.InNamespace(ledger.GetNamespace()))
	return slices.DeleteFunc(list.Items, func(t v1alpha1.FusionTerminal) bool { return t.Spec.LedgerName != ledger.GetName() }), err
}

// ledgerReady is true when a write would succeed on every terminal that is meant to run, and be confirmed.
func ledgerReady(cloud conditionState, terminals []v1alpha1.FusionTerminal) conditionState {
	if !cloud.ok() {
		return cloud
	}
	var waiting []string
	for _, t := range terminals {
		if ptr.Deref(t.Spec.Replicas, 1) > 0 && !meta.IsStatusConditionTrue(t.Status.Conditions, v1alpha1.ConditionReady) {
			waiting = append(waiting, t.Name)
		}
	}
	if len(waiting) > 0 {
		return no(v1alpha1.ReasonTerminalsNotReady, "not ready: %s", listed(waiting))
	}
	return yes(v1alpha1.ReasonServing, "the cloud and all terminals take writes")
}

// enoughTerminals is false while too few terminals are meant to run for any new reading to be confirmed.
func enoughTerminals(needed int, terminals []v1alpha1.FusionTerminal) conditionState {
	running := 0
	for _, t := range terminals {
		if ptr.Deref(t.Spec.Replicas, 1) > 0 {
			running++
		}
	}
	if running < needed {
		return no(v1alpha1.ReasonTooFewTerminals, "a reading needs the approval of %d terminals (spec.consensus.minTerminals), and the number that have pods is %d", needed, running)
	}
	return yes(v1alpha1.ReasonEnoughTerminals, "a reading needs the approval of %d terminals, and %d have pods", needed, running)
}

func countersOf(cloud *contract.Status) v1alpha1.LedgerCounters {
	counters := v1alpha1.LedgerCounters{
		Transactions:      signed(cloud.Transactions),
		Confirmed:         signed(cloud.Confirmed),
		Pending:           signed(cloud.Pending),
		LackingWeight:     signed(cloud.LackingWeight),
		AwaitingTerminals: int64(cloud.AwaitingTerminals),
		Tips:              int64(cloud.Tips),
		Devices:           int64(cloud.Devices),
		StoredBytes:       signed(cloud.StoredBytes),
	}
	if cloud.LastSnapshot != nil {
		counters.LastSnapshotTime = new(metav1.NewTime(*cloud.LastSnapshot).Rfc3339Copy())
	}
	return counters
}
