package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Incident is something that goes wrong in a district. It covers every interval that it touches.
// +kubebuilder:validation:XValidation:rule="[has(self.outage), has(self.theft), has(self.silence), has(self.stuck), has(self.clockDrift)].exists_one(is, is)",message="must have exactly one of outage, theft, silence, stuck and clockDrift"
type Incident struct {
	// At is when it begins, in simulated time from the clock's start. By default it begins as soon as the terminal has it.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('0s') && duration(self) <= duration('876000h')",message="must be a duration from 0s to 876000h, such as 10h"
	// +optional
	At *metav1.Duration `json:"at,omitempty"`

	// For is how long it lasts, in simulated time. By default it doesn't end.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('876000h')",message="must be a duration from 1s to 876000h, such as 45m"
	// +optional
	For *metav1.Duration `json:"for,omitempty"`

	// Outage cuts the lines after the transformer's meter. A meter that loses all its phases sends a last gasp, and goes offline.
	// +optional
	Outage *OutageIncident `json:"outage,omitempty"`

	// Theft leads a part of a customer's use past its meter.
	// +optional
	Theft *TheftIncident `json:"theft,omitempty"`

	// Silence takes a meter offline. It goes on measuring, and sends what it has missed afterwards.
	// +optional
	Silence *IncidentMeter `json:"silence,omitempty"`

	// Stuck stops a meter's energy registers. Its other values stay true.
	// +optional
	Stuck *IncidentMeter `json:"stuck,omitempty"`

	// ClockDrift makes a meter's measured_at more and more wrong. At the end its clock is set right.
	// +optional
	ClockDrift *ClockDriftIncident `json:"clockDrift,omitempty"`
}

// OutageIncident is a loss of supply.
type OutageIncident struct {
	// Phase is the one that fails. By default all three do.
	// +kubebuilder:validation:Enum=A;B;C
	// +optional
	Phase string `json:"phase,omitempty"`
}

// IncidentMeter names a customer.
type IncidentMeter struct {
	// Meter is the number in its Device's name.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=999
	Meter *int32 `json:"meter"`
}

// TheftIncident is a customer who steals.
type TheftIncident struct {
	IncidentMeter `json:",inline"`

	// Share is the part of the customer's use that its meter doesn't see.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:ExclusiveMinimum=true
	// +kubebuilder:validation:Maximum=1
	Share float64 `json:"share"`
}

// ClockDriftIncident is a meter whose clock runs fast or slow.
type ClockDriftIncident struct {
	IncidentMeter `json:",inline"`

	// PerDay is how much the clock gains in a simulated day. It is negative for a slow one.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^-?([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('-12h') && duration(self) <= duration('12h')",message="must be a duration from -12h to 12h, such as 5m or -30s"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[-0.msh]+$')",message="can't be zero"
	PerDay metav1.Duration `json:"perDay"`
}
