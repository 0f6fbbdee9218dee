package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FusionTerminal is an edge gateway: it takes its devices' readings, and
// appends them to a Ledger.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fst,categories=fusionsim
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Active",type=string,JSONPath=`.status.activePod`
// +kubebuilder:printcolumn:name="Epoch",type=integer,JSONPath=`.status.epoch`
// +kubebuilder:printcolumn:name="Devices",type=integer,JSONPath=`.status.devices`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 48 && !self.metadata.name.contains('.')",message="metadata.name must be a DNS label (no dots) of 48 characters at most"
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'cloud'",message="metadata.name can't be cloud: that is the name of every Ledger's own origin"
type FusionTerminal struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec FusionTerminalSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status FusionTerminalStatus `json:"status,omitzero"`
}

// FusionTerminalSpec is the settings of a terminal.
// +kubebuilder:validation:XValidation:rule="!has(self.modbus) || !has(self.dlt645) || self.modbus.port != self.dlt645.port",message="modbus and dlt645 can't have the same port"
type FusionTerminalSpec struct {
	// LedgerName is the Ledger to join, in the same namespace. It can't change.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	LedgerName string `json:"ledgerName"`

	OriginSpec `json:",inline"`

	// Link is the simulated network under this terminal's streams to and from
	// other origins. A change takes effect at once.
	// +kubebuilder:default={}
	// +optional
	Link LinkSpec `json:"link,omitzero"`

	// Behavior makes the terminal misbehave, for an experiment. By default it is honest. A change takes effect at once.
	// +optional
	Behavior Behavior `json:"behavior,omitempty"`

	// MQTT makes the active pod take readings from a broker. A change rolls the pods.
	// +optional
	MQTT *MQTTSpec `json:"mqtt,omitempty"`

	// Modbus serves the Devices that have a wire.modbusUnit, over Modbus TCP and without a token. It may be empty. Turning it on or off rolls the pods.
	// +optional
	Modbus *ModbusSpec `json:"modbus,omitempty"`

	// DLT645 serves the Devices that have a wire.address, in DL/T 645-2007 over TCP and without a token. It may be empty. Turning it on or off rolls the pods.
	// +optional
	DLT645 *DLT645Spec `json:"dlt645,omitempty"`
}

// Behavior is how a terminal treats the rules that nobody can check. A lazy one approves old transactions, and no tips.
// With spam it approves only its own, and its simulated devices send ten times as much. With withhold it approves only its own, and passes them on every 10 s.
// +kubebuilder:validation:Enum=honest;lazy;spam;withhold
type Behavior string

// ModbusSpec opens a port for Modbus TCP.
type ModbusSpec struct {
	// Port is on the terminal's Service.
	// +kubebuilder:default=1502
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +kubebuilder:validation:XValidation:rule="self != 8080",message="can't be 8080, which is the HTTP API's"
	// +optional
	Port int32 `json:"port,omitempty"`

	// AllowWrites lets anyone who reaches the port switch relays. A change rolls the pods.
	// +optional
	AllowWrites bool `json:"allowWrites,omitempty"`
}

// DLT645Spec opens a port for DL/T 645-2007.
type DLT645Spec struct {
	// Port is on the terminal's Service.
	// +kubebuilder:default=6450
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +kubebuilder:validation:XValidation:rule="self != 8080",message="can't be 8080, which is the HTTP API's"
	// +optional
	Port int32 `json:"port,omitempty"`

	// PasswordSecretRef holds the password of relay commands: six digits, or eight with the level first. Without it, they are all refused. A change rolls the pods.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`
}

// LinkSpec is a terminal's way to the other origins. Between two terminals, both links count.
type LinkSpec struct {
	// Delay is how long an entry is on its way, in each direction.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) <= duration('10s') && (duration(self) == duration('0s') || duration(self) >= duration('1ms'))",message="must be 0s, or a duration from 1ms to 10s, such as 50ms"
	// +optional
	Delay metav1.Duration `json:"delay,omitzero"`

	// Jitter is the most that is added to the delay, at random. Entries keep their order.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) <= duration('10s') && (duration(self) == duration('0s') || duration(self) >= duration('1ms'))",message="must be 0s, or a duration from 1ms to 10s, such as 10ms"
	// +optional
	Jitter metav1.Duration `json:"jitter,omitzero"`

	// Partitioned cuts the streams. The terminal goes on taking readings.
	// +kubebuilder:default=false
	// +optional
	Partitioned bool `json:"partitioned,omitempty"`
}

// MQTTSpec says how to reach an MQTT broker, and what to take from it.
// +kubebuilder:validation:XValidation:rule="!has(self.tls) || self.broker.startsWith('mqtts://') || self.broker.startsWith('ssl://')",message="needs a broker that starts with mqtts:// or ssl://",fieldPath=".tls"
// +kubebuilder:validation:XValidation:rule="!has(self.protocol) || self.protocol == '5' || !has(self.passwordSecretRef) || has(self.user)",message="needs a user with MQTT 3.1.1",fieldPath=".passwordSecretRef"
type MQTTSpec struct {
	// Broker is mqtt://host:port, or mqtts://host:port for TLS. tcp:// and ssl:// mean the same. By default the port is 1883, or 8883 with TLS.
	// +kubebuilder:validation:MaxLength=270
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(mqtts?|tcp|ssl)://([-._a-zA-Z0-9]+|\\[[.:a-fA-F0-9]+\\])(:[1-9][0-9]{0,4})?$') && (!self.matches(':[0-9]+$') || int(self.substring(self.lastIndexOf(':') + 1)) <= 65535)`,message="must be mqtt://host:port, or the same with mqtts, tcp or ssl; the port is optional"
	Broker string `json:"broker"`

	// Protocol is the version of MQTT that the terminal speaks to the broker. By default it is "5". Devices may speak either.
	// +kubebuilder:validation:Enum="5";"3.1.1"
	// +optional
	Protocol string `json:"protocol,omitempty"`

	// ClientID names the terminal's session at the broker. By default it is made from the terminal's names and key. A change begins a new session.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	// +optional
	ClientID string `json:"clientID,omitempty"`

	// Topic has one level that is +, which stands for the device's GUID. By default it is fusionsim/LEDGER/TERMINAL/+/telemetry.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^+#]*/)?[+](/[^+#]*)?$')",message="must have exactly one level that is +, for the GUID, and no #"
	// +optional
	Topic string `json:"topic,omitempty"`

	// Subscriptions are further topics, beside topic.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=topic
	// +optional
	Subscriptions []MQTTSubscription `json:"subscriptions,omitempty"`

	// User is the name to connect with.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	User string `json:"user,omitempty"`

	// PasswordSecretRef holds the password to connect with.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`

	// TLS names the certificates to trust for an mqtts:// broker.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// MQTTSubscription is a topic on which devices publish.
// +kubebuilder:validation:XValidation:rule="!has(self.register) || !self.register || self.topic.contains('{name}')",message="needs a topic with {name}",fieldPath=".register"
// +kubebuilder:validation:XValidation:rule="has(self.register) && self.register || !has(self.ttl) && !has(self.maxDevices)",message="ttl and maxDevices need register"
// +kubebuilder:validation:XValidation:rule="!has(self.timeField) || !has(self.heartbeat) || !self.heartbeat",message="is for readings, not heartbeats",fieldPath=".timeField"
type MQTTSubscription struct {
	// Topic has one level that is {name} or {guid}, which names the device. It may have the wildcards + and #, and begin with $share/GROUP/.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^(([^/+#{}]*|[+])/)*[{](name|guid)[}](/([^/+#{}]*|[+]))*(/#)?$')",message="must have exactly one level that is {name} or {guid}; + must be a whole level, and # the last"
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('$share/') || self.matches('^[$]share/[^/+{]+/')",message="must name a group after $share/"
	Topic string `json:"topic"`

	// Heartbeat means that the topic's messages are heartbeats, and not readings.
	// +optional
	Heartbeat bool `json:"heartbeat,omitempty"`

	// TimeField is the key under which a plain object has the time at which it was measured.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	TimeField string `json:"timeField,omitempty"`

	// Register makes an unknown name a device, at its first valid message. Without it, such a message is refused.
	// +optional
	Register bool `json:"register,omitempty"`

	// TTL is how long a device that is registered in this way stays online while it is silent. By default it is 1h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="must be a duration from 1s to 24h, such as 20m"
	// +optional
	TTL metav1.Duration `json:"ttl,omitzero"`

	// MaxDevices stops registration on this topic while the terminal has that many devices, of any kind. By default it is 10000.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	MaxDevices int32 `json:"maxDevices,omitempty"`
}

// MQTTStatus tells of the MQTT messages that a terminal has not recorded.
type MQTTStatus struct {
	// RefusedMessages are the last ten that the active has refused, oldest first.
	// +listType=atomic
	// +optional
	RefusedMessages []RefusedMessage `json:"refusedMessages,omitempty"`

	// WaitingMessages counts those that wait for a registration's weight, or for an upgrade.
	// +optional
	WaitingMessages int64 `json:"waitingMessages,omitempty"`

	// SessionLostTime is when the terminal last found that the broker had lost its session, and any messages in it.
	// +optional
	SessionLostTime *metav1.Time `json:"sessionLostTime,omitempty"`
}

// RefusedMessage is an MQTT message that was dropped, or a part of which was.
type RefusedMessage struct {
	// Time is when it was refused.
	Time metav1.Time `json:"time"`

	// Topic is the topic that it came on, cut to 256 bytes.
	Topic string `json:"topic"`

	// Reason is the name of the error.
	Reason string `json:"reason"`

	// Detail is the cause in a sentence, cut to 256 bytes.
	Detail string `json:"detail"`
}

// FusionTerminalStatus is the state of a terminal.
type FusionTerminalStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, PodsReady, StandbyReady, StorageReady, AcceptingReadings and, with MQTT, BrokerReady.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	OriginStatus `json:",inline"`

	// Selector selects the pods, for an autoscaler.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Devices is the number of devices that are registered here.
	// +optional
	Devices int64 `json:"devices"`

	// MQTT tells of messages that were refused, are waiting or were lost. It is absent while there are none.
	// +optional
	MQTT *MQTTStatus `json:"mqtt,omitempty"`
}

// FusionTerminalList is a list of FusionTerminals.
// +kubebuilder:object:root=true
type FusionTerminalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []FusionTerminal `json:"items"`
}
