package workload

import (
	"cmp"
	"fmt"
	"math"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Claim is what a Device asks of its terminal. recording is the digest of the file that it replays, if any.
// That of a District's transformer still needs the plan.
func Claim(device *v1alpha1.Device, recording string) contract.Claim {
	spec := device.Spec
	claim := contract.Claim{
		Name:              device.Name,
		Revision:          fmt.Sprintf("%s/%d", device.UID, device.Generation),
		Type:              string(spec.Type),
		Class:             string(spec.Class),
		Identity:          cmp.Or(spec.Identity, device.Namespace+"+"+device.Name),
		Info:              spec.Info,
		AutoConfirm:       ptr.Deref(spec.AutoConfirm, true),
		Suspend:           spec.Suspend,
		HeartbeatInterval: spec.Heartbeat.Interval.Duration,
		TTL:               spec.Heartbeat.TTL.Duration,
		Lease:             HasLease(device),
		TelemetryInterval: spec.Telemetry.Interval.Duration,
		Seed:              spec.Telemetry.Seed,
		Resources:         spec.Resources,
		Metrics:           generators(spec.Telemetry.Metrics),
	}
	if spec.External != nil {
		claim.PublicKey, claim.Real = spec.External.PublicKey, spec.External.PublicKey == ""
	}
	if wire := spec.Wire; wire != nil {
		claim.Wire = registry.Wire{ModbusUnit: int(wire.ModbusUnit), Address: wire.Address}
	}
	if claim.Member = MemberOf(device); claim.Member != nil {
		claim.Revision += "/member" // It can lose its owner while its spec stays the same.
	}
	if f := spec.Firmware; f != nil {
		claim.Firmware = &registry.Firmware{Version: f.Version, Group: f.Group, Check: f.CheckInterval.Duration, UpgradeTime: f.UpgradeTime.Duration, FailureRate: f.FailureRate}
	}
	if replay := spec.Telemetry.Replay; replay != nil {
		// The file can change while the spec stays the same.
		claim.Revision += fmt.Sprintf("/%.16s", recording)
		claim.Recording, claim.Loop = recording, ptr.Deref(replay.Loop, true)
	}
	return claim
}

func generators(metrics map[string]v1alpha1.Generator) map[string]registry.Generator {
	if len(metrics) == 0 {
		return nil
	}
	all := make(map[string]registry.Generator, len(metrics))
	for name, m := range metrics {
		g := registry.Generator{Constant: (*float64)(m.Constant), Noise: float64(m.Noise), Min: (*float64)(m.Min), Max: (*float64)(m.Max)}
		if s := m.Sine; s != nil {
			g.Sine = &registry.Sine{Mean: float64(s.Mean), Amplitude: float64(s.Amplitude), Period: s.Period.Duration, Phase: s.Phase}
		}
		if w := m.Walk; w != nil {
			g.Walk = &registry.Walk{Start: float64(w.Start), Step: float64(w.Step), Min: (*float64)(w.Min), Max: (*float64)(w.Max)}
		}
		if c := m.Counter; c != nil {
			g.Counter = &registry.Counter{Start: float64(c.Start), Step: float64(c.Step)}
		}
		all[name] = g
	}
	return all
}

// HasLease reports whether a Device asks for a DeviceLease.
func HasLease(device *v1alpha1.Device) bool { return ptr.Deref(device.Spec.Heartbeat.Lease, true) }

// DeviceLease shows a Device's heartbeats. Its renewTime is the terminal's to set.
func DeviceLease(device *v1alpha1.Device) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:      contract.DeviceLease(device.Name),
			Namespace: device.Namespace,
			Labels: map[string]string{
				LabelManagedBy:         ManagedBy,
				contract.LabelTerminal: device.Spec.TerminalName,
			},
			OwnerReferences: []metav1.OwnerReference{ownedBy(device, v1alpha1.DeviceKind)},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(device.Name),
			LeaseDurationSeconds: new(int32(math.Ceil(device.Spec.Heartbeat.TTL.Seconds()))),
		},
	}
}
