package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// District is one distribution transformer and its customers, on a simulated clock.
// It keeps a Device for each meter: NAME-transformer, and NAME-0, NAME-1 and so on.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fsdi,categories=fusionsim
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Terminal",type=string,JSONPath=`.spec.terminalName`
// +kubebuilder:printcolumn:name="Meters",type=integer,JSONPath=`.status.meters`
// +kubebuilder:printcolumn:name="Time",type=string,JSONPath=`.status.simulatedTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 48 && !self.metadata.name.contains('.')",message="metadata.name must be a DNS label (no dots) of 48 characters at most"
type District struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DistrictSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status DistrictStatus `json:"status,omitzero"`
}

// DistrictSpec is the settings of a district. Only incidents, firstModbusUnit and the clock's speed, paused and duration can change.
// +kubebuilder:validation:XValidation:rule="self.terminalName == oldSelf.terminalName",message="can't change; delete the District and make it again",fieldPath=".terminalName"
// +kubebuilder:validation:XValidation:rule="has(self.seed) == has(oldSelf.seed) && (!has(self.seed) || self.seed == oldSelf.seed)",message="can't change; delete the District and make it again",fieldPath=".seed"
// +kubebuilder:validation:XValidation:rule="has(self.transformerKVA) == has(oldSelf.transformerKVA) && (!has(self.transformerKVA) || self.transformerKVA == oldSelf.transformerKVA)",message="can't change; delete the District and make it again",fieldPath=".transformerKVA"
// +kubebuilder:validation:XValidation:rule="self.nominalVoltage == oldSelf.nominalVoltage",message="can't change; delete the District and make it again",fieldPath=".nominalVoltage"
// +kubebuilder:validation:XValidation:rule="self.households == oldSelf.households",message="can't change; delete the District and make it again",fieldPath=".households"
// +kubebuilder:validation:XValidation:rule="has(self.shops) == has(oldSelf.shops) && (!has(self.shops) || self.shops == oldSelf.shops)",message="can't change; delete the District and make it again",fieldPath=".shops"
// +kubebuilder:validation:XValidation:rule="has(self.solar) == has(oldSelf.solar) && (!has(self.solar) || self.solar == oldSelf.solar)",message="can't change; delete the District and make it again",fieldPath=".solar"
// +kubebuilder:validation:XValidation:rule="has(self.chargers) == has(oldSelf.chargers) && (!has(self.chargers) || self.chargers == oldSelf.chargers)",message="can't change; delete the District and make it again",fieldPath=".chargers"
// +kubebuilder:validation:XValidation:rule="self.households + self.?shops.orValue(self.households / 16) >= 1 && self.households + self.?shops.orValue(self.households / 16) <= 1000",message="households and shops must be from 1 to 1000 together; by default there is a shop for every 16 households"
// +kubebuilder:validation:XValidation:rule="self.?solar.orValue(0) <= self.households && self.?chargers.orValue(0) <= self.households",message="solar and chargers can't be more than households"
// +kubebuilder:validation:XValidation:rule="!has(self.incidents) || self.incidents.all(i, i.?theft.?meter.or(i.?silence.?meter).or(i.?stuck.?meter).or(i.?clockDrift.?meter).orValue(0) < self.households + self.?shops.orValue(self.households / 16))",message="must name meters that the district has: they count from 0, households first and then shops",fieldPath=".incidents"
type DistrictSpec struct {
	// TerminalName is the FusionTerminal at the transformer, in the same namespace.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self != 'cloud'",message="must name a FusionTerminal; the cloud has no devices"
	TerminalName string `json:"terminalName"`

	// Seed decides the customers, their places, their days and the weather. By default it comes from the District's name.
	// +optional
	Seed *int64 `json:"seed,omitempty"`

	// TransformerKVA is the transformer's rating. By default it is 3.5 for each customer, rounded up to a multiple of 50.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100000
	// +optional
	TransformerKVA *float64 `json:"transformerKVA,omitempty"`

	// NominalVoltage is from a phase to neutral.
	// +kubebuilder:default=220
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=400
	// +optional
	NominalVoltage *float64 `json:"nominalVoltage,omitempty"`

	// Households have one phase each, and the first numbers.
	// +kubebuilder:default=50
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Households *int32 `json:"households,omitempty"`

	// Shops have three phases, and the numbers after the households. By default there is one for every 16 households.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Shops *int32 `json:"shops,omitempty"`

	// Solar is how many of the households have panels. By default a fifth do.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Solar *int32 `json:"solar,omitempty"`

	// Chargers is how many of the households charge a car. By default a tenth do.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Chargers *int32 `json:"chargers,omitempty"`

	// Interval is the simulated time between readings.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+(s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('1h')",message="must be whole seconds from 1s to 1h, such as 15m"
	// +kubebuilder:validation:XValidation:rule="duration(self) == duration(oldSelf)",message="can't change; delete the District and make it again"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// Clock says how the simulated time passes.
	// +kubebuilder:default={}
	// +optional
	Clock DistrictClock `json:"clock,omitzero"`

	// Incidents can be added and removed at any time. The past never changes: one that is added late begins then, and one that is removed ends then.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Incidents []Incident `json:"incidents,omitempty"`

	// FirstModbusUnit is the unit of meter 0. The other customers follow as far as 246, and then the transformer. With 0, none has a unit.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=246
	// +optional
	FirstModbusUnit *int32 `json:"firstModbusUnit,omitempty"`
}

// DistrictClock is a district's simulated time.
// +kubebuilder:validation:XValidation:rule="has(self.start) == has(oldSelf.start) && (!has(self.start) || self.start == oldSelf.start)",message="can't change; delete the District and make it again",fieldPath=".start"
type DistrictClock struct {
	// Start is when the first interval begins. Its offset is the local time of the loads and the sun.
	// By default the first interval is the last whole one before the District was made, in UTC.
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^(197[1-9]|19[89][0-9]|20[0-9][0-9])-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[-+](0[0-9]|1[0-4]):[0-5][0-9])$`
	// +optional
	Start string `json:"start,omitempty"`

	// Speed is how many simulated seconds pass in a real one. If the terminal can't keep up, the clock waits for it.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0.01
	// +kubebuilder:validation:Maximum=1e9
	// +kubebuilder:validation:XValidation:rule="self > 0.0",message="must be 0.01 or more; paused stops the clock"
	// +optional
	Speed *float64 `json:"speed,omitempty"`

	// Paused stops the clock. The meters stay online.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Duration is the simulated time after which the clock stops. Without it, the clock goes on.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('876000h')",message="must be a duration from 1s to 876000h, such as 24h"
	// +optional
	Duration *metav1.Duration `json:"duration,omitempty"`
}

// DistrictStatus is the state of a district.
type DistrictStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Finished, IncidentsOnTime, Addressable and AcceptingReadings. Ready means that
	// the terminal runs this generation, and that every meter is Online unless an incident or its own spec says otherwise.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Meters counts the customers' meters. The transformer has one more.
	// +optional
	Meters int32 `json:"meters"`

	// Online counts the Devices that are Online, the transformer's included.
	// +optional
	Online int32 `json:"online"`

	// SimulatedTime is the end of the latest interval, in local time. It is written every few seconds.
	// +optional
	SimulatedTime string `json:"simulatedTime,omitempty"`

	// Finished means that the clock has come to its duration, and that every reading is stored, but for those that an incident still holds back.
	// +optional
	Finished bool `json:"finished"`
}

// DistrictList is a list of Districts.
// +kubebuilder:object:root=true
type DistrictList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []District `json:"items"`
}
