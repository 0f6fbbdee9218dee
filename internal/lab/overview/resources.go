package overview

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const readTimeout = 30 * time.Second

// Resources is a Ledger, its running pods, and the rest of fusionsim's resources in its namespace.
type Resources struct {
	Ledger    *v1alpha1.Ledger
	Pods      []corev1.Pod
	Terminals v1alpha1.FusionTerminalList
	Fleets    v1alpha1.DeviceFleetList
	Districts v1alpha1.DistrictList
	Uplinks   v1alpha1.UplinkList
	Scenarios v1alpha1.ScenarioList
	Devices   v1alpha1.DeviceList // not those that a fleet or a District sums up, which may be many

	OperatorAway bool
}

// Read fetches the resources of a test bed's Ledger, and sums them up.
func Read(ctx context.Context, bed *testbed.Bed) (_ *Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var in Resources
	if in.Ledger, err = bed.Ledger(ctx); err != nil {
		return nil, err
	}
	if in.Pods, err = bed.RunningPods(ctx, in.Ledger.Name); err != nil {
		return nil, err
	}
	single, err := labels.Parse("!" + workload.LabelFleet + ",!" + workload.LabelDistrict)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(bed.List(ctx, &in.Terminals), bed.List(ctx, &in.Fleets), bed.List(ctx, &in.Devices, client.MatchingLabelsSelector{Selector: single})); err != nil {
		return nil, err
	}
	// A cluster of the first release has no such kinds, and a role from that time doesn't allow them.
	for _, list := range []client.ObjectList{&in.Districts, &in.Uplinks, &in.Scenarios} {
		if err := bed.Kube.List(ctx, list); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	in.OperatorAway = bed.OperatorIsAway(ctx)
	return in.Report(), nil
}

// elsewhere reports whether a terminal belongs to another Ledger.
func (in *Resources) elsewhere(terminal string) bool {
	return slices.ContainsFunc(in.Terminals.Items, func(t v1alpha1.FusionTerminal) bool {
		return t.Name == terminal && t.Spec.LedgerName != in.Ledger.Name && !lacksLedger(t.Status.Conditions)
	})
}

// lacksLedger reports whether an object names a Ledger that doesn't exist.
func lacksLedger(conditions []metav1.Condition) bool {
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.Reason == v1alpha1.ReasonLedgerNotFound
}
