package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// routine are the reasons for a false condition that need nobody's attention.
var routine = []string{
	v1alpha1.ReasonPodsStarting, v1alpha1.ReasonNoStandby, v1alpha1.ReasonScaledToZero, v1alpha1.ReasonTerminalsNotReady,
	v1alpha1.ReasonAwaitingTerminal, v1alpha1.ReasonAwaitingConfirmation, v1alpha1.ReasonAwaitingHeartbeat, v1alpha1.ReasonAwaitingUpgrade,
	v1alpha1.ReasonSuspended, v1alpha1.ReasonProgressing, v1alpha1.ReasonOriginAway, v1alpha1.ReasonPodsBehind,
	v1alpha1.ReasonDistrictIncident, v1alpha1.ReasonClockRunning, v1alpha1.ReasonClockPaused,
}

func isAlarming(c *metav1.Condition) bool {
	return c != nil && c.Status == metav1.ConditionFalse && !slices.Contains(routine, c.Reason)
}

// transitions picks the changes that deserve an Event: any of Ready or Idle, and the
// start and end of trouble in another condition, unless Ready says the same.
func transitions(old, current []metav1.Condition) []metav1.Condition {
	var changed []metav1.Condition
	for _, now := range current {
		was := meta.FindStatusCondition(old, now.Type)
		// One overload can show several causes in turn.
		if was != nil && was.Status == now.Status && (was.Reason == now.Reason || now.Type == v1alpha1.ConditionAcceptingReadings) {
			continue
		}
		if now.Type == v1alpha1.ConditionReady || now.Type == v1alpha1.ConditionIdle || isNews(&now, current) || (now.Status == metav1.ConditionTrue && isNews(was, old)) {
			changed = append(changed, now)
		}
	}
	return changed
}

func isNews(c *metav1.Condition, among []metav1.Condition) bool {
	ready := meta.FindStatusCondition(among, v1alpha1.ConditionReady)
	return isAlarming(c) && (ready == nil || ready.Reason != c.Reason)
}

// announce makes an Event of each transition.
func (c *cluster) announce(obj client.Object, old, current []metav1.Condition) {
	for _, now := range transitions(old, current) {
		severity := corev1.EventTypeNormal
		if isAlarming(&now) {
			severity = corev1.EventTypeWarning
		}
		c.events.Eventf(obj, nil, severity, now.Reason, "Set"+now.Type, "%s", now.Message)
	}
}

// announceFailovers makes an Event of each new failover. Those from before the
// object was made belong to an earlier install over the same data.
func (c *cluster) announceFailovers(obj client.Object, old, current []v1alpha1.Failover) {
	for _, f := range current {
		known := slices.ContainsFunc(old, func(o v1alpha1.Failover) bool { return o.Epoch == f.Epoch })
		if known || f.Time.Time.Before(obj.GetCreationTimestamp().Time) {
			continue
		}
		severity := corev1.EventTypeWarning
		if f.Reason == contract.ReasonHandover || f.Reason == contract.ReasonRequested {
			severity = corev1.EventTypeNormal
		}
		successor := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: obj.GetNamespace(), Name: f.To}
		c.events.Eventf(obj, successor, severity, v1alpha1.ReasonFailover, "Promote",
			"%s took over from %s at epoch %d (%s)", f.To, f.From, f.Epoch, f.Reason)
	}
}
