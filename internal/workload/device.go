package workload

import (
	"cmp"
	"fmt"
	"math"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/control"
)

// Claim is what a Device asks of its terminal.
func Claim(device *v1alpha1.Device) control.Claim {
	spec := device.Spec
	return control.Claim{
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
		Lease:             ptr.Deref(spec.Heartbeat.Lease, true),
		TelemetryInterval: spec.Telemetry.Interval.Duration,
		Seed:              spec.Telemetry.Seed,
	}
}

// DeviceLease shows a Device's heartbeats. Its renewTime is the terminal's to set.
func DeviceLease(device *v1alpha1.Device) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:      control.DeviceLease(device.Name),
			Namespace: device.Namespace,
			Labels: map[string]string{
				LabelManagedBy:        ManagedBy,
				control.LabelTerminal: device.Spec.TerminalName,
			},
			OwnerReferences: []metav1.OwnerReference{ownedBy(device, v1alpha1.DeviceKind)},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(device.Name),
			LeaseDurationSeconds: new(int32(math.Ceil(device.Spec.Heartbeat.TTL.Seconds()))),
		},
	}
}
