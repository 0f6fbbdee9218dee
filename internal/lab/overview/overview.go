// Package overview sums up a Ledger from its Kubernetes resources: its counts,
// each origin's active and standbys, and a list of problems in which each cause
// appears once. It asks no pod, so it needs no token.
package overview

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// Report is the state of one Ledger.
type Report struct {
	Namespace string                  `json:"namespace"`
	Ledger    string                  `json:"ledger"`
	Ready     bool                    `json:"ready"`
	Level     int32                   `json:"level,omitempty"`
	Counters  v1alpha1.LedgerCounters `json:"counters"`
	Origins   []Origin                `json:"origins"`
	Devices   DeviceCounts            `json:"deviceResources"`
	Districts []District              `json:"districts,omitempty"`
	Uplinks   []Uplink                `json:"uplinks,omitempty"`
	Scenarios []Scenario              `json:"scenarios,omitempty"` // those that have not finished
	Versions  map[string]int32        `json:"firmwareVersions,omitempty"`
	Problems  Problems                `json:"problems"`
}

// Origin is the state of a terminal, or of the cloud.
type Origin struct {
	Name         string               `json:"name"`
	Active       string               `json:"active"`
	Standbys     []string             `json:"standbys"`
	Epoch        int64                `json:"epoch"`
	Devices      int64                `json:"devices"`
	Behavior     v1alpha1.Behavior    `json:"behavior,omitempty"` // as its spec has it
	LastFailover *v1alpha1.Failover   `json:"lastFailover,omitempty"`
	MQTT         *v1alpha1.MQTTStatus `json:"mqtt,omitempty"`
}

// District is the state of a District.
type District struct {
	Name          string `json:"name"`
	Meters        int32  `json:"meters"`
	SimulatedTime string `json:"simulatedTime,omitempty"`
	Finished      bool   `json:"finished"`
	Paused        bool   `json:"paused"`
}

// Uplink is the state of an Uplink.
type Uplink struct {
	Name   string `json:"name"`
	Target string `json:"target"`
	v1alpha1.UplinkCounters
}

// Scenario is a Scenario that runs, or waits.
type Scenario struct {
	Name  string `json:"name"`
	Phase string `json:"phase,omitempty"` // absent until it has begun one
}

// DeviceCounts counts Devices, those of fleets and Districts included.
type DeviceCounts struct {
	Desired int32 `json:"desired"`
	Online  int32 `json:"online"`
}

// Report sums up the resources.
func (in *Resources) Report() *Report {
	ledger := in.Ledger
	o := &Report{
		Namespace: ledger.Namespace, Ledger: ledger.Name, Level: ledger.Status.Level, Counters: ledger.Status.LedgerCounters,
		Ready:    meta.IsStatusConditionTrue(ledger.Status.Conditions, v1alpha1.ConditionReady),
		Problems: Problems{}, Versions: map[string]int32{},
	}
	if in.OperatorAway {
		o.Problems = append(o.Problems, Problem{Kind: "Operator", Reason: reasonOperatorAway, Message: "no pod of it is ready, so all of this may be out of date"})
	}
	o.Problems.add(ledgerKind, ledger, ledger.Status.Conditions)
	if ledger.Spec.Suspend {
		o.Problems.note(ledgerKind, ledger.Name, v1alpha1.ReasonSuspended, "spec.suspend has stopped the simulated readings")
	}
	o.addOrigin(contract.Cloud, ledger.Status.Cloud, ledger.Status.Devices, in.Pods)
	// What names a Ledger or a terminal that doesn't exist may well be meant for this one, so its trouble is shown.
	for _, t := range in.Terminals.Items {
		ours := t.Spec.LedgerName == ledger.Name
		if ours {
			o.addOrigin(t.Name, t.Status.OriginStatus, t.Status.Devices, in.Pods)
			added := &o.Origins[len(o.Origins)-1]
			added.MQTT, added.Behavior = t.Status.MQTT, t.Spec.Behavior
		}
		if ours || lacksLedger(t.Status.Conditions) {
			o.Problems.add("FusionTerminal", &t, t.Status.Conditions)
		}
	}
	for _, fleet := range in.Fleets.Items {
		if slices.ContainsFunc(fleet.Spec.TerminalNames, func(name string) bool { return !in.elsewhere(name) }) {
			o.Devices.Desired += *fleet.Spec.Replicas
			o.Devices.Online += fleet.Status.Online
			for version, n := range fleet.Status.Versions {
				o.Versions[version] += n
			}
			o.Problems.add("DeviceFleet", &fleet, fleet.Status.Conditions)
		}
	}
	for _, device := range in.Devices.Items {
		if !in.elsewhere(device.Spec.TerminalName) {
			o.Devices.Desired++
			if device.Status.Phase == v1alpha1.DeviceOnline {
				o.Devices.Online++
			}
			if version := device.Status.FirmwareVersion; version != "" {
				o.Versions[version]++
			}
			o.Problems.add(deviceKind, &device, device.Status.Conditions)
		}
	}
	for _, d := range in.Districts.Items {
		if !in.elsewhere(d.Spec.TerminalName) {
			o.Devices.Desired, o.Devices.Online = o.Devices.Desired+d.Status.Meters+1, o.Devices.Online+d.Status.Online
			o.Districts = append(o.Districts, District{d.Name, d.Status.Meters, d.Status.SimulatedTime, d.Status.Finished, d.Spec.Clock.Paused})
			o.Problems.add(v1alpha1.DistrictKind, &d, d.Status.Conditions)
		}
	}
	o.addUplinks(in.Uplinks.Items)
	o.addScenarios(in.Scenarios.Items)
	return o
}

func (o *Report) addScenarios(all []v1alpha1.Scenario) {
	for _, s := range all {
		if s.Spec.LedgerName == o.Ledger && !s.Status.Result.Final() {
			o.Scenarios = append(o.Scenarios, Scenario{Name: s.Name, Phase: s.Status.Phase})
		}
	}
}

func (o *Report) addUplinks(all []v1alpha1.Uplink) {
	for _, u := range all {
		ours := u.Spec.LedgerName == o.Ledger
		if ours {
			o.Uplinks = append(o.Uplinks, Uplink{Name: u.Name, Target: u.Status.Target, UplinkCounters: u.Status.UplinkCounters})
		}
		if ours || lacksLedger(u.Status.Conditions) {
			o.Problems.add(v1alpha1.UplinkKind, &u, u.Status.Conditions)
		}
		if losses := workload.UplinkLosses(u.Status.UplinkCounters); ours && losses != "" {
			o.Problems.note(v1alpha1.UplinkKind, u.Name, v1alpha1.ReasonEventsLost, losses)
		}
	}
}

// addOrigin believes the pods before the status, which stands still while the operator is away.
func (o *Report) addOrigin(name string, status v1alpha1.OriginStatus, devices int64, pods []corev1.Pod) {
	origin := Origin{Name: name, Standbys: []string{}, Epoch: status.Epoch, Devices: devices}
	for _, pod := range pods {
		if pod.Name == status.ActivePod {
			origin.Active = pod.Name
		} else if pod.Labels[contract.LabelOrigin] == name && workload.IsReady(&pod) {
			origin.Standbys = append(origin.Standbys, pod.Name)
		}
	}
	if status.ActivePod != "" && origin.Active == "" && len(origin.Standbys) == 0 {
		o.Ready = false
		o.Problems.note("Origin", name, v1alpha1.ReasonNoActivePod, "no pod is running, whatever the status says")
	}
	if n := len(status.Failovers); n > 0 {
		origin.LastFailover = &status.Failovers[n-1]
	}
	o.Origins = append(o.Origins, origin)
}
