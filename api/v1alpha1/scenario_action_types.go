package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ScenarioAction is one fault or change.
// +kubebuilder:validation:XValidation:rule="[has(self.crash), has(self.freeze), has(self.switchover), has(self.partition), has(self.delay), has(self.behavior), has(self.outage), has(self.scale), has(self.cacheMode), has(self.releases), has(self.command), has(self.incident), has(self.random)].exists_one(is, is)",message="must have exactly one of crash, freeze, switchover, partition, delay, behavior, outage, scale, cacheMode, releases, command, incident and random"
type ScenarioAction struct {
	ScenarioSpan `json:",inline"`

	// Crash kills the active pod's process.
	// +optional
	Crash *ActionTarget `json:"crash,omitempty"`

	// Freeze stops the active pod's process. It needs a for, of 10s at most.
	// +optional
	Freeze *ActionTarget `json:"freeze,omitempty"`

	// Switchover makes a standby the active.
	// +optional
	Switchover *ActionTarget `json:"switchover,omitempty"`

	// Partition cuts a terminal's streams, as its spec.link.partitioned does.
	// +optional
	Partition *ActionTarget `json:"partition,omitempty"`

	// Delay adds to the delay of a terminal's streams.
	// +optional
	Delay *DelayAction `json:"delay,omitempty"`

	// Behavior makes a terminal misbehave, as its spec.behavior does.
	// +optional
	Behavior *BehaviorAction `json:"behavior,omitempty"`

	// Outage cuts the ledger's pods off from a server. The server itself is not touched.
	// +optional
	Outage *OutageAction `json:"outage,omitempty"`

	// Scale sets the replicas of a terminal or a fleet.
	// +optional
	Scale *ScaleAction `json:"scale,omitempty"`

	// CacheMode sets the Ledger's cache mode.
	// +optional
	CacheMode CacheMode `json:"cacheMode,omitempty"`

	// Releases replaces the list of firmware releases. It is not undone.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Releases []ScenarioRelease `json:"releases,omitzero"`

	// Command sends a command to some devices, and waits for their results. It is not undone.
	// +optional
	Command *CommandAction `json:"command,omitempty"`

	// Incident adds an incident to a District. It is not undone: its own for, in simulated time, ends it.
	// +optional
	Incident *IncidentAction `json:"incident,omitempty"`

	// Random is some faults that the seed chooses, one after another.
	// +optional
	Random *RandomAction `json:"random,omitempty"`
}

// ActionTarget names a terminal.
type ActionTarget struct {
	// Terminal is a terminal of the Scenario's Ledger. A crash, a freeze and a switchover also take cloud.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Terminal string `json:"terminal"`
}

// DelayAction slows a terminal's streams.
type DelayAction struct {
	ActionTarget `json:",inline"`

	// By is the delay to add in each direction, from 1ms to 10s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$`
	By metav1.Duration `json:"by"`
}

// BehaviorAction sets how a terminal behaves.
type BehaviorAction struct {
	ActionTarget `json:",inline"`

	// As is honest, lazy, spam or withhold.
	As Behavior `json:"as"`
}

// OutageAction takes a server away.
type OutageAction struct {
	// Service is the server. Broker means the brokers of the terminals and of the Uplinks.
	// +kubebuilder:validation:Enum=MySQL;Redis;Broker
	Service string `json:"service"`

	// Silent makes the server seem to answer nothing. By default it seems to close and refuse connections.
	// +optional
	Silent bool `json:"silent,omitempty"`
}

// ScaleAction changes a number of replicas.
// +kubebuilder:validation:XValidation:rule="has(self.terminal) != has(self.fleet)",message="must have either terminal or fleet"
type ScaleAction struct {
	// Terminal is a terminal of the Scenario's Ledger.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Terminal string `json:"terminal,omitempty"`

	// Fleet is a DeviceFleet, all of whose terminals are of the Scenario's Ledger.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Fleet string `json:"fleet,omitempty"`

	// Replicas is the number of pods or Devices. A terminal takes 100 at most.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Replicas int32 `json:"replicas"`
}

// ScenarioRelease is a firmware release, as the HTTP API has it.
type ScenarioRelease struct {
	// Version is the version to run.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version"`

	// Match says which devices should run it, as in the HTTP API. By default all should.
	// +optional
	Match *runtime.RawExtension `json:"match,omitempty"`

	// Percent is the share of the matching devices that get it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Percent *float64 `json:"percent,omitempty"`
}

// CommandAction is a command, and the devices that get it.
// +kubebuilder:validation:XValidation:rule="has(self.device) != has(self.selector)",message="must have either device or selector"
type CommandAction struct {
	// Name is the command, such as relay.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// Device is one device's name or GUID.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Device string `json:"device,omitempty"`

	// Selector selects the Ledger's Devices by their labels, as in site=north.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Selector string `json:"selector,omitempty"`

	// Params are the command's parameters.
	// +optional
	Params *runtime.RawExtension `json:"params,omitempty"`

	// Timeout is how long a device has to answer, from 100ms to 1m.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$`
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`
}

// IncidentAction is an incident, and the district that has it.
type IncidentAction struct {
	// District is a District on one of the Ledger's terminals.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	District string `json:"district"`

	Incident `json:",inline"`
}

// RandomAction is a mix of faults. They share its time equally, and each needs a second of it.
type RandomAction struct {
	// Faults is how many there are.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200
	Faults int32 `json:"faults"`

	// Of lists the kinds to choose from. By default they are all.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:Enum=crash;freeze;switchover;partition;delay;outage;scale;cacheMode
	// +listType=set
	// +optional
	Of []string `json:"of,omitempty"`
}
