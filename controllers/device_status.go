package controllers

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
)

// setClaimed records the terminal's word on a device.
func setClaimed(device *v1alpha1.Device, state contract.ClaimState) {
	status := &device.Status
	status.GUID, status.RegistrationTx, status.Resources, status.FirmwareVersion = state.GUID, state.RegistrationTx, state.Resources, state.Firmware
	if status.Replay != nil {
		status.Replay.Ended = state.ReplayEnded
	}
	setAddressable(device, state.Conflict)

	registered := yes(v1alpha1.ReasonConfirmed, "the registration is confirmed")
	if !state.Confirmed {
		registered = no(v1alpha1.ReasonAwaitingConfirmation, "the registration has weight %d of %d", state.Weight, state.Threshold)
	}
	last := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionOnline)
	neverHeard := state.Awaited || last == nil || status.Phase == v1alpha1.DevicePending || status.Phase == v1alpha1.DeviceFailed ||
		last.Reason == v1alpha1.ReasonAwaitingHeartbeat

	var online conditionState
	switch {
	case state.Online:
		status.Phase, online = v1alpha1.DeviceOnline, yes(v1alpha1.ReasonHeartbeating, "%s hears %s", device.Spec.TerminalName, state.GUID)
		if !state.Confirmed {
			status.Phase = v1alpha1.DeviceRegistered
		}
	case device.Spec.Suspend:
		status.Phase, online = v1alpha1.DeviceOffline, no(v1alpha1.ReasonSuspended, "the device is suspended")
	case state.Unreachable:
		status.Phase, online = v1alpha1.DeviceOffline, no(v1alpha1.ReasonDistrictIncident, "an outage or a silence keeps the meter offline")
	case neverHeard:
		status.Phase, online = v1alpha1.DeviceRegistered, no(v1alpha1.ReasonAwaitingHeartbeat, "no heartbeat has come yet")
	case last.Reason == v1alpha1.ReasonSuspended:
		status.Phase, online = v1alpha1.DeviceOffline, no(v1alpha1.ReasonAwaitingHeartbeat, "no heartbeat has come yet")
	default:
		status.Phase, online = v1alpha1.DeviceOffline, no(v1alpha1.ReasonHeartbeatLapsed, "no heartbeat came for %s", device.Spec.Heartbeat.TTL.Duration)
	}

	ready := online
	if status.Phase == v1alpha1.DeviceRegistered && !registered.ok() {
		ready = registered
	}
	// A real device speaks when its owner connects it, which no rollout should wait for.
	awaitsOwner := device.Spec.External != nil && online.reason == v1alpha1.ReasonAwaitingHeartbeat
	setDeviceConditions(device, ready.idleIf(!ready.ok() && (device.Spec.Suspend || awaitsOwner || state.Unreachable)), registered, online)
}

func setAddressable(device *v1alpha1.Device, conflict string) {
	addressable := yes(v1alpha1.ReasonAddressesUnique, "no other device of %s has its addresses", device.Spec.TerminalName)
	if conflict != "" {
		addressable = no(v1alpha1.ReasonAddressConflict, "%s, so neither answers there", conflict)
	}
	if device.Spec.Wire == nil {
		meta.RemoveStatusCondition(&device.Status.Conditions, v1alpha1.ConditionAddressable)
	} else {
		setCondition(&device.Status.Conditions, device.Generation, v1alpha1.ConditionAddressable, addressable)
	}
}

func replayEnded(device *v1alpha1.Device) bool {
	return device.Status.Replay != nil && device.Status.Replay.Ended
}

// setUnavailable records that the terminal doesn't answer. A short silence, such
// as a failover or the operator's own start, changes nothing that was known.
func setUnavailable(device *v1alpha1.Device, reach reach, scaledToZero bool) {
	switch device.Status.Phase {
	case v1alpha1.DeviceRegistered, v1alpha1.DeviceOnline, v1alpha1.DeviceOffline, v1alpha1.DeviceFailed:
		if reach != lost {
			return
		}
	case v1alpha1.DevicePending, v1alpha1.DeviceUnknown:
	}
	reason := v1alpha1.ReasonTerminalUnavailable
	if device.Status.GUID == "" {
		reason = v1alpha1.ReasonAwaitingTerminal
	}
	setUnheard(device, no(reason, "FusionTerminal %s is not available; its conditions say why", device.Spec.TerminalName).idleIf(scaledToZero))
}

// setUnheard records that there is no terminal to ask. A registration stays what it was.
func setUnheard(device *v1alpha1.Device, why conditionState) {
	status, registered := &device.Status, why
	status.Phase = v1alpha1.DevicePending
	if last := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRegistered); last != nil && status.GUID != "" {
		status.Phase, registered = v1alpha1.DeviceUnknown, stateOf(status.Conditions, last.Type)
	}
	setDeviceConditions(device, why, registered, why.unknown())
}

// refusalOf says why a terminal has refused a claim, unless that passes by itself.
func refusalOf(err error) (why conditionState, refused bool) {
	switch refusal, refused := errors.AsType[*problem.Error](err); {
	case !refused:
	case refusal.Reason == contract.RefusalIdentityTaken:
		return no(v1alpha1.ReasonIdentityTaken, "%s", refusal.Detail), true
	case refusal.Reason == contract.RefusalInvalidIdentity:
		return no(v1alpha1.ReasonInvalidIdentity, "%s", refusal.Detail), true
	case awaitsUpgrade(err):
		return no(v1alpha1.ReasonAwaitingUpgrade, "the device waits for an upgrade: %s", refusal.Detail), true
	case refusal.Class == problem.Invalid || refusal.Class == problem.Conflict || refusal.Class == problem.TooLarge:
		return no(v1alpha1.ReasonRefused, "%s", refusal.Detail), true
	}
	return why, false
}

// setClaimError records a claim that failed.
func setClaimError(device *v1alpha1.Device, err error) {
	why, refused := refusalOf(err)
	if !refused {
		setUnavailable(device, silent, false)
		return
	}
	if setFailed(device, why); awaitsUpgrade(err) {
		device.Status.Phase = v1alpha1.DevicePending
	}
}

// awaitsUpgrade reports whether a claim has failed because it needs a higher log level.
func awaitsUpgrade(err error) bool {
	refusal, refused := errors.AsType[*problem.Error](err)
	return refused && refusal.Reason == problem.ErrUpgrading.Reason
}

func setFailed(device *v1alpha1.Device, why conditionState) {
	device.Status.Phase = v1alpha1.DeviceFailed
	setDeviceConditions(device, why, why, why.unknown())
}

func setDeviceConditions(device *v1alpha1.Device, ready, registered, online conditionState) {
	status := &device.Status
	status.ObservedGeneration = device.Generation
	setCondition(&status.Conditions, device.Generation, v1alpha1.ConditionReady, ready)
	setCondition(&status.Conditions, device.Generation, v1alpha1.ConditionRegistered, registered)
	setCondition(&status.Conditions, device.Generation, v1alpha1.ConditionOnline, online)
}

// isOnItsWay reports whether a status is one that a simulated device passes through on its own.
func isOnItsWay(device *v1alpha1.Device) bool {
	spec, phase := device.Spec, device.Status.Phase
	return !isIdle(device.Status.Conditions) &&
		(phase == v1alpha1.DevicePending || phase == v1alpha1.DeviceRegistered && spec.External == nil && ptr.Deref(spec.AutoConfirm, true))
}

// isOwnTrouble reports whether a Device's state says something that is not as true of its whole fleet.
func isOwnTrouble(device *v1alpha1.Device) bool {
	ready := meta.FindStatusCondition(device.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && (ready.Reason == v1alpha1.ReasonIdentityTaken || ready.Reason == v1alpha1.ReasonHeartbeatLapsed)
}
