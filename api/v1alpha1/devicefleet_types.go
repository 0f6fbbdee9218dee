package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeviceFleet keeps a number of like Devices, named NAME-0, NAME-1 and so on,
// spread over some terminals.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fsf,categories=fusionsim
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Online",type=integer,JSONPath=`.status.online`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 48 && !self.metadata.name.contains('.')",message="metadata.name must be a DNS label (no dots) of 48 characters at most"
type DeviceFleet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DeviceFleetSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status DeviceFleetStatus `json:"status,omitzero"`
}

// FleetMode says whether a fleet's devices have resources of their own.
// +kubebuilder:validation:Enum=Resources;Compact
type FleetMode string

// The modes of a fleet.
const (
	FleetResources FleetMode = "Resources"
	FleetCompact   FleetMode = "Compact"
)

// DeviceFleetSpec is the settings of a fleet.
// +kubebuilder:validation:XValidation:rule="(has(self.mode) && self.mode == 'Compact') == (has(oldSelf.mode) && oldSelf.mode == 'Compact')",message="can't change; delete the fleet and make it again, and its devices keep their GUIDs",fieldPath=".mode"
// +kubebuilder:validation:XValidation:rule="!has(self.mode) || self.mode != 'Compact' || !self.?template.?spec.?heartbeat.?lease.orValue(false)",message="the devices of a Compact fleet have no Leases",fieldPath=".template.spec.heartbeat.lease"
type DeviceFleetSpec struct {
	// Mode is Resources, the default, for a Device resource for each device. With Compact there are
	// none: the terminals keep the devices by themselves, which suits tens of thousands.
	// +optional
	Mode FleetMode `json:"mode,omitempty"`

	// Replicas is the number of Devices. A fleet that shrinks loses its highest numbers.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// TerminalNames are FusionTerminals in the same namespace. A new Device goes to the one that
	// has the fewest of this fleet, and stays there for as long as that terminal is listed.
	// In a Compact fleet the terminals take the numbers in turn, so a change to this list moves devices.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=48
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="!('cloud' in self)",message="must name FusionTerminals; the cloud has no devices"
	// +listType=set
	TerminalNames []string `json:"terminalNames"`

	// Template is what each Device is made from. A change reaches the Devices that exist.
	// +kubebuilder:default={}
	// +optional
	Template DeviceTemplate `json:"template,omitzero"`
}

// DeviceTemplate describes the Devices of a fleet.
type DeviceTemplate struct {
	// Metadata holds their labels.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// Spec is a Device's spec without terminalName and identity. Each Device adds its number to the seed.
	// +kubebuilder:default={}
	// +optional
	Spec DeviceSettings `json:"spec,omitzero"`
}

// TemplateMetadata is the part of a Device's metadata that a fleet sets.
type TemplateMetadata struct {
	// Labels are put on each Device.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('fusionsim.dev/'))",message="labels under fusionsim.dev/ belong to the operator"
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// DeviceFleetStatus is the state of a fleet.
type DeviceFleetStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready and AcceptingReadings. Ready means that the fleet has just the Devices that it should,
	// all up to date and Online. AcceptingReadings sums up that of its terminals.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Replicas is the number of Devices that the fleet has.
	// +optional
	Replicas int32 `json:"replicas"`

	// Online is how many of them are in the phase Online.
	// +optional
	Online int32 `json:"online"`

	// Versions counts those that have firmware, by the version that they run.
	// +optional
	Versions map[string]int32 `json:"versions,omitempty"`

	// Selector selects them by label.
	// +optional
	Selector string `json:"selector,omitempty"`
}

// DeviceFleetList is a list of DeviceFleets.
// +kubebuilder:object:root=true
type DeviceFleetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []DeviceFleet `json:"items"`
}
