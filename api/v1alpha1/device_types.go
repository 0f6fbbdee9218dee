package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Device is a meter. Its terminal registers it and, unless it is external, sends
// its heartbeats and signed readings.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fsd,categories=fusionsim
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.terminalName`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="GUID",type=string,JSONPath=`.status.guid`
// +kubebuilder:printcolumn:name="Terminal",type=string,JSONPath=`.spec.terminalName`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 246",message="metadata.name must have 246 characters at most"
type Device struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DeviceSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1,phase:Pending}
	// +optional
	Status DeviceStatus `json:"status,omitzero"`
}

// DeviceType is the first field of a GUID.
// +kubebuilder:validation:Enum=Nervous;Car;Aircraft;PC;Server;Mobile;Docker;MicroService;Center;Others
type DeviceType string

// DeviceClass is the third field of a GUID.
// +kubebuilder:validation:Enum=Cloud;Edge;Endpoint
type DeviceClass string

// DeviceSpec is the settings of a device.
// +kubebuilder:validation:XValidation:rule="has(self.identity) == has(oldSelf.identity)",message="can't change",fieldPath=".identity"
type DeviceSpec struct {
	// TerminalName is the FusionTerminal to report to, in the same namespace. A Device that moves within its ledger keeps its GUID.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self != 'cloud'",message="must name a FusionTerminal; the cloud has no devices"
	TerminalName string `json:"terminalName"`

	// Identity is mark1+mark2[+other], such as a MAC and a product ID. The type and the two marks
	// decide which device this is, and so its GUID. By default it is NAMESPACE+NAME. It can't change.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^+]{1,253}[+][^+]{1,253}([+].*)?$')",message="must be mark1+mark2 or mark1+mark2+other, with marks of 1 to 253 characters"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	// +optional
	Identity string `json:"identity,omitempty"`

	// Wire gives the device addresses at which its terminal serves its latest reading to pollers.
	// +optional
	Wire *WireSpec `json:"wire,omitempty"`

	DeviceSettings `json:",inline"`
}

// WireSpec is a device's addresses. Each must be its alone on its terminal.
// +kubebuilder:validation:MinProperties=1
type WireSpec struct {
	// ModbusUnit is its unit in Modbus TCP.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=247
	// +optional
	ModbusUnit int32 `json:"modbusUnit,omitempty"`

	// Address is its address in DL/T 645: twelve digits, in quotes.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{12}$') && self != '999999999999'",message="must be twelve digits, and not the broadcast address, which is all nines"
	// +optional
	Address string `json:"address,omitempty"`
}

// DeviceSettings is the part of a Device's spec that the devices of a fleet have in common.
// +kubebuilder:validation:XValidation:rule="!has(self.external) || !has(self.telemetry) || !(has(self.telemetry.seed) || has(self.telemetry.metrics) || has(self.telemetry.replay))",message="an external device sends its own readings, so it takes no seed, metrics or replay",fieldPath=".telemetry"
// +kubebuilder:validation:XValidation:rule="!has(self.external) || !has(self.suspend) || !self.suspend",message="only a simulated device can be suspended",fieldPath=".suspend"
// +kubebuilder:validation:XValidation:rule="!has(self.external) || !has(self.firmware)",message="only a simulated device has simulated firmware; a real one asks /api/version",fieldPath=".firmware"
type DeviceSettings struct {
	// Type is the kind of device. It can't change.
	// +kubebuilder:default=Others
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	// +optional
	Type DeviceType `json:"type,omitempty"`

	// Class is the device's place in the network. It can't change.
	// +kubebuilder:default=Endpoint
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	// +optional
	Class DeviceClass `json:"class,omitempty"`

	// Resources names what is attached to the device, such as a motor. Each gets a GUID of its own.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=set
	// +optional
	Resources []string `json:"resources,omitempty"`

	// Info is free-form, and can be searched by key over HTTP.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) <= 64 && size(self[k]) <= 256)",message="keys may have 64 characters, and values 256"
	// +optional
	Info map[string]string `json:"info,omitempty"`

	// AutoConfirm confirms the registration at once. With false, the device sends no readings until
	// its registration has reached the Ledger's registerThreshold.
	// +kubebuilder:default=true
	// +optional
	AutoConfirm *bool `json:"autoConfirm,omitempty"`

	// Suspend silences the device, so that it lapses and goes Offline.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Heartbeat says how the device shows that it is alive.
	// +kubebuilder:default={}
	// +optional
	Heartbeat HeartbeatSpec `json:"heartbeat,omitzero"`

	// Telemetry sets the simulated readings.
	// +kubebuilder:default={}
	// +optional
	Telemetry TelemetrySpec `json:"telemetry,omitzero"`

	// Firmware makes the device ask the ledger's releases which version to run, and upgrade itself.
	// +optional
	Firmware *FirmwareSpec `json:"firmware,omitempty"`

	// External turns off the simulation: a real device sends the heartbeats and the readings. It may be empty.
	// +optional
	External *ExternalSpec `json:"external,omitempty"`
}

// FirmwareSpec sets how a simulated device keeps its software up to date.
type FirmwareSpec struct {
	// Version is what the device runs at first. A change sets the version again, with no upgrade.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version"`

	// Group is what the device gives as its group, for a release's match.groups.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Group string `json:"group,omitempty"`

	// CheckInterval is the time between two checks. The device also checks when it has booted.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="must be a duration from 1s to 24h, such as 1m"
	// +optional
	CheckInterval metav1.Duration `json:"checkInterval,omitzero"`

	// UpgradeTime is how long the device is silent while it upgrades. If that outlasts its heartbeat's TTL, it goes Offline meanwhile.
	// +kubebuilder:default="10s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 10s"
	// +optional
	UpgradeTime metav1.Duration `json:"upgradeTime,omitzero"`

	// FailureRate is the chance, from 0 to 1, that an upgrade fails. The device then keeps its version, and tries again at its next check.
	// Which upgrades fail depends only on the device's name and telemetry.seed.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	FailureRate float64 `json:"failureRate,omitempty"`
}

// ExternalSpec describes a real device.
type ExternalSpec struct {
	// PublicKey verifies its readings. It is an Ed25519 key: 32 bytes, in standard base64.
	// Without one, the terminal signs for the device.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$')",message="must be the 32 bytes of an Ed25519 key in standard base64, without a PEM or DER wrapping"
	// +optional
	PublicKey string `json:"publicKey,omitempty"`
}

// HeartbeatSpec sets a device's heartbeats.
// +kubebuilder:validation:XValidation:rule="!has(self.ttl) || !has(self.interval) || duration(self.ttl) > duration(self.interval)",message="must be longer than interval",fieldPath=".ttl"
type HeartbeatSpec struct {
	// Interval is the time between heartbeats.
	// +kubebuilder:default="2s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('1h')",message="must be a duration from 100ms to 1h, such as 2s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`

	// TTL is how long a silent device stays Online.
	// +kubebuilder:default="5s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('200ms') && duration(self) <= duration('24h')",message="must be a duration from 200ms to 24h, such as 5s"
	// +optional
	TTL metav1.Duration `json:"ttl,omitzero"`

	// Lease gives the device a Lease, device-NAME, that is renewed at each heartbeat. Unset means true, but false in a fleet.
	// +optional
	Lease *bool `json:"lease,omitempty"`
}

// DevicePhase sums up a Device's conditions, for display.
// +kubebuilder:validation:Enum=Pending;Registered;Online;Offline;Unknown;Failed
type DevicePhase string

// The phases.
const (
	DevicePending    DevicePhase = "Pending"    // no GUID yet, or waiting for an upgrade
	DeviceRegistered DevicePhase = "Registered" // a GUID, but no confirmation or no heartbeat yet
	DeviceOnline     DevicePhase = "Online"
	DeviceOffline    DevicePhase = "Offline"
	DeviceUnknown    DevicePhase = "Unknown" // its terminal has no active pod to ask
	DeviceFailed     DevicePhase = "Failed"  // it is refused, or its recording is unusable
)

// DeviceStatus is the state of a device. It is written only when it changes.
type DeviceStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Registered, Online and, with wire, Addressable.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Phase sums up the conditions.
	// +optional
	Phase DevicePhase `json:"phase,omitempty"`

	// GUID is the device's ID in the ledger.
	// +optional
	GUID string `json:"guid,omitempty"`

	// RegistrationTx is the ID of the transaction that registered it.
	// +optional
	RegistrationTx string `json:"registrationTx,omitempty"`

	// Resources holds the GUID of each attached resource, by name.
	// +optional
	Resources map[string]string `json:"resources,omitempty"`

	// FirmwareVersion is the version that a simulated device last reported.
	// +optional
	FirmwareVersion string `json:"firmwareVersion,omitempty"`

	// Replay says how the file to replay was read.
	// +optional
	Replay *ReplayStatus `json:"replay,omitempty"`
}

// DeviceList is a list of Devices.
// +kubebuilder:object:root=true
type DeviceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Device `json:"items"`
}
