package controllers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// membersReady sums up the Devices of a fleet or a District. Of several causes it names the one that most needs a user.
func (c *cluster) membersReady(ctx context.Context, owner client.Object, kind string, terminals []string, desired int32, plan workload.DevicePlan) (conditionState, error) {
	for _, name := range terminals {
		err := c.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, &v1alpha1.FusionTerminal{})
		if apierrors.IsNotFound(err) {
			return no(v1alpha1.ReasonTerminalNotFound, "FusionTerminal %s does not exist", name), nil
		} else if err != nil {
			return conditionState{}, err
		}
	}
	for _, stranger := range plan.Strangers {
		// Those of an earlier owner of this name are about to be collected.
		if by := metav1.GetControllerOfNoCopy(stranger); by == nil || by.Kind != kind || by.Name != owner.GetName() {
			return no(v1alpha1.ReasonNameTaken, "Device %s exists, and this %s didn't make it; delete it, or rename the %[2]s", stranger.Name, kind), nil
		}
	}

	var current, ready, idle int32
	var culprit string
	var cause *metav1.Condition
	for _, device := range plan.Members {
		own := workload.ReadyOf(device.Status.Conditions)
		if own == nil || own.ObservedGeneration != device.Generation || device.DeletionTimestamp != nil {
			continue
		}
		if current++; isIdle(device.Status.Conditions) {
			idle++
		}
		if own.Status == metav1.ConditionTrue {
			ready++
		} else if cause == nil || isAlarming(own) && !isAlarming(cause) {
			culprit, cause = device.Name, own
		}
	}
	settled := plan.Steps() == 0 && current == desired && len(plan.Members) == int(desired)
	switch {
	case isAlarming(cause), cause != nil && settled:
		return no(cause.Reason, "%d of %d Devices are ready; %s: %s", ready, desired, culprit, cause.Message).idleIf(settled && ready+idle == desired), nil
	case !settled:
		return no(v1alpha1.ReasonProgressing, "Devices are being made, changed or deleted; %d of %d are ready", min(ready, desired), desired), nil
	}
	return yes(v1alpha1.ReasonDevicesOnline, "%d of %d Devices are Online", ready, desired), nil
}

// terminalsAccepting sums up the AcceptingReadings conditions of some terminals.
func (c *cluster) terminalsAccepting(ctx context.Context, namespace string, terminals []string) (conditionState, error) {
	byOrigin := map[string]conditionState{}
	for _, name := range terminals {
		var terminal v1alpha1.FusionTerminal
		if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &terminal); client.IgnoreNotFound(err) != nil {
			return conditionState{}, err
		}
		byOrigin[name] = acceptingOf(&terminal)
	}
	return allAccepting(byOrigin), nil
}
