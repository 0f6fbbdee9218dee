package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Ledger is one DAG ledger: its storage, its rules, and the cloud that confirms
// its transactions. FusionTerminals join it by name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fsl,categories=fusionsim
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Terminals",type=integer,JSONPath=`.status.terminals`
// +kubebuilder:printcolumn:name="Transactions",type=integer,JSONPath=`.status.transactions`
// +kubebuilder:printcolumn:name="Confirmed",type=integer,JSONPath=`.status.confirmed`
// +kubebuilder:printcolumn:name="Tips",type=integer,JSONPath=`.status.tips`
// +kubebuilder:printcolumn:name="Snapshot",type=date,JSONPath=`.status.lastSnapshotTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 48 && !self.metadata.name.contains('.')",message="metadata.name must be a DNS label (no dots) of 48 characters at most"
type Ledger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec LedgerSpec `json:"spec"`

	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status LedgerStatus `json:"status,omitzero"`
}

// LedgerSpec is the settings of a ledger.
type LedgerSpec struct {
	// MySQL holds the logs, snapshots and devices. A change rolls the pods.
	MySQL MySQLSpec `json:"mysql"`

	// Redis is the cache that the pods share. A change rolls the pods.
	Redis RedisSpec `json:"redis"`

	// Cloud is the set of pods that confirms transactions.
	// +kubebuilder:default={}
	// +optional
	Cloud OriginSpec `json:"cloud,omitzero"`

	// Consensus says how parents are selected, and when a transaction is confirmed.
	// +kubebuilder:default={}
	// +optional
	Consensus ConsensusSpec `json:"consensus,omitzero"`

	// Suspend stops the readings of all simulated devices. Their heartbeats go on.
	// +kubebuilder:default=false
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Retention deletes from MySQL the readings that are older than this, once
	// every origin is done with them. Without it, everything is kept.
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, in hours at most, such as 168h for a week"
	// +optional
	Retention metav1.Duration `json:"retention,omitzero"`

	// TerminalLostAfter is how long the cloud may hear nothing from a terminal before it records the event terminal.lost. By default it is 15s.
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('5s') && duration(self) <= duration('24h')",message="must be a duration from 5s to 24h, such as 15s"
	// +optional
	TerminalLostAfter metav1.Duration `json:"terminalLostAfter,omitzero"`

	// Snapshot says how often each origin saves its state.
	// +kubebuilder:default={}
	// +optional
	Snapshot SnapshotSpec `json:"snapshot,omitzero"`

	// Cache sets the caches in front of every read.
	// +kubebuilder:default={}
	// +optional
	Cache CacheSpec `json:"cache,omitzero"`

	// API sets the HTTP API.
	// +kubebuilder:default={}
	// +optional
	API APISpec `json:"api,omitzero"`

	// Peer sets port 8081, on which pods take calls from each other, the operator and the plugin.
	// +optional
	Peer PeerSpec `json:"peer,omitzero"`
}

// MySQLSpec says how to reach MySQL.
type MySQLSpec struct {
	// Address is the server's host:port.
	// +kubebuilder:validation:MaxLength=260
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([-._a-zA-Z0-9]+|\\[[.:a-fA-F0-9]+\\]):[1-9][0-9]{0,4}$') && int(self.substring(self.lastIndexOf(':') + 1)) <= 65535`,message="must be host:port, with a port from 1 to 65535"
	Address string `json:"address"`

	// Database must exist. Ledgers can share one: data is kept by the Ledger's namespace and name.
	// +kubebuilder:default=fusionsim
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Database string `json:"database,omitempty"`

	// User must be allowed to create, alter and drop tables and views in the database.
	// +kubebuilder:default=fusionsim
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +optional
	User string `json:"user,omitempty"`

	// PasswordSecretRef holds the user's password. Without it there is none.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`

	// TLS, even if empty, turns on TLS.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// RedisSpec says how to reach Redis.
type RedisSpec struct {
	// Address is the server's host:port.
	// +kubebuilder:validation:MaxLength=260
	// +kubebuilder:validation:XValidation:rule=`self.matches('^([-._a-zA-Z0-9]+|\\[[.:a-fA-F0-9]+\\]):[1-9][0-9]{0,4}$') && int(self.substring(self.lastIndexOf(':') + 1)) <= 65535`,message="must be host:port, with a port from 1 to 65535"
	Address string `json:"address"`

	// User is an ACL user. By default it is Redis's own default.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	User string `json:"user,omitempty"`

	// PasswordSecretRef holds the password. Without it there is none.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`

	// TLS, even if empty, turns on TLS.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// TipSelection is a way to choose the parents of a transaction.
// +kubebuilder:validation:Enum=Uniform;Weighted
type TipSelection string

// The ways to choose parents.
const (
	TipsUniform  TipSelection = "Uniform"
	TipsWeighted TipSelection = "Weighted"
)

// ConsensusSpec holds the rules of the DAG. A transaction's weight is one plus
// the number of its descendants.
// +kubebuilder:validation:XValidation:rule="(has(self.minTerminals) ? self.minTerminals : 1) == (has(oldSelf.minTerminals) ? oldSelf.minTerminals : 1)",message="can't change",fieldPath=".minTerminals"
type ConsensusSpec struct {
	// RegisterThreshold is the weight that confirms a registration. It can't change.
	// +kubebuilder:default=30
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	// +optional
	RegisterThreshold int32 `json:"registerThreshold,omitempty"`

	// BusinessThreshold is the weight that confirms a reading. It can't change.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="can't change"
	// +optional
	BusinessThreshold int32 `json:"businessThreshold,omitempty"`

	// MinTerminals is how many terminals, its own included, must have approved a reading before it is confirmed. By default it is 1. It can't change.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	// +optional
	MinTerminals int32 `json:"minTerminals,omitempty"`

	// TipSelection is Uniform among the tips, or a Weighted walk to one.
	// +kubebuilder:default=Uniform
	// +optional
	TipSelection TipSelection `json:"tipSelection,omitempty"`

	// Alpha is how much a Weighted walk prefers the heavier child.
	// +kubebuilder:default=0.4
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Alpha *float64 `json:"alpha,omitempty"`

	// IdentityBias is how much a reading's Weighted walk prefers an unconfirmed registration.
	// +kubebuilder:default=1.25
	// +kubebuilder:validation:Minimum=-100
	// +kubebuilder:validation:Maximum=100
	// +optional
	IdentityBias *float64 `json:"identityBias,omitempty"`

	// Rescue draws one parent among the overdue tips, so that none waits for good.
	// +kubebuilder:default=true
	// +optional
	Rescue *bool `json:"rescue,omitempty"`
}

// SnapshotSpec sets snapshots.
type SnapshotSpec struct {
	// Interval is the time between snapshots.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="must be a duration from 1s to 24h, such as 30s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
}

// AnonymousAccess is what a request without the token may do.
// +kubebuilder:validation:Enum=None;Read;ReadWrite
type AnonymousAccess string

// The levels of anonymous access.
const (
	AnonymousNone      AnonymousAccess = "None"
	AnonymousRead      AnonymousAccess = "Read"
	AnonymousReadWrite AnonymousAccess = "ReadWrite"
)

// APISpec sets the HTTP API.
type APISpec struct {
	// Anonymous is what a request without the token may do: None, Read or ReadWrite.
	// +kubebuilder:default=Read
	// +optional
	Anonymous AnonymousAccess `json:"anonymous,omitempty"`

	// TokenOverlap is how long a token of the root Secret stays valid after it has been replaced. By default it is 10m. A peer token stays valid for 30s at least.
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) <= duration('720h')",message="must be a duration from 0s to 720h, such as 10m"
	// +optional
	TokenOverlap *metav1.Duration `json:"tokenOverlap,omitempty"`

	// TLS gives port 8080 a certificate. The port answers both http:// and https://.
	// +optional
	TLS *APITLS `json:"tls,omitempty"`
}

// APITLS sets TLS on the public port.
type APITLS struct {
	// SecretName is a Secret of the type kubernetes.io/tls. Running pods take up a renewed one.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	SecretName string `json:"secretName"`

	// Required refuses requests to the API without TLS. Probes and metrics stay open.
	// +optional
	Required bool `json:"required,omitempty"`
}

// PeerSpec sets the peer port.
type PeerSpec struct {
	// RequireTLS refuses calls without TLS, once the ledger is at log level 2. Only the plugin of the first release makes such calls.
	// +optional
	RequireTLS bool `json:"requireTLS,omitempty"`
}

// LedgerStatus is the ledger as its cloud has read it.
type LedgerStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready or Idle, PodsReady, StorageReady, CacheReady, AccessReady, Converged, AcceptingReadings, GainingWeight and Upgraded, and with a minTerminals above 1, EnoughTerminals.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Terminals is the number of FusionTerminals that name this Ledger.
	// +optional
	Terminals int64 `json:"terminals"`

	// Level is the log level: the version of the format that the logs are written in.
	// It rises once every pod can read a higher one. It is absent until the cloud has had an active pod.
	// +optional
	Level int32 `json:"level,omitempty"`

	// Cloud is the state of the cloud's pods.
	// +optional
	Cloud OriginStatus `json:"cloud,omitzero"`

	LedgerCounters `json:",inline"`
}

// LedgerCounters is the part of a Ledger's status that changes all the time. It
// is written every five seconds at most.
type LedgerCounters struct {
	// Transactions is the number of transactions so far.
	// +optional
	Transactions int64 `json:"transactions"`

	// Confirmed is the number of confirmed transactions, pruned ones included.
	// +optional
	Confirmed int64 `json:"confirmed"`

	// Pending is the number of transactions that are not confirmed yet. Each lacks weight, or waits for the cloud.
	// +optional
	Pending int64 `json:"pending"`

	// LackingWeight is the number of pending transactions that are below their threshold.
	// +optional
	LackingWeight int64 `json:"lackingWeight,omitempty"`

	// AwaitingTerminals is the number of readings that have their weight, and wait for more terminals to approve them.
	// +optional
	AwaitingTerminals int64 `json:"awaitingTerminals,omitempty"`

	// Slipped is the number of entries that the active pods have read from MySQL past a simulated partition or a withholding terminal. It falls when such a pod stops.
	// +optional
	Slipped int64 `json:"slipped,omitempty"`

	// TurnedAway is the number of readings that the running pods have turned away, by cause. It falls when a pod stops.
	// +optional
	TurnedAway map[string]int64 `json:"turnedAway,omitempty"`

	// Tips is the number of transactions that nothing approves yet.
	// +optional
	Tips int64 `json:"tips"`

	// Devices is the number of registered devices, on all terminals.
	// +optional
	Devices int64 `json:"devices"`

	// StoredBytes is the size of the entries in MySQL, without its indexes and overhead.
	// +optional
	StoredBytes int64 `json:"storedBytes"`

	// Lag is how far behind each terminal is, of those with an active pod.
	// +listType=map
	// +listMapKey=terminal
	// +optional
	Lag []TerminalLag `json:"lag,omitempty"`

	// LastSnapshotTime is when the cloud last saved a snapshot.
	// +optional
	LastSnapshotTime *metav1.Time `json:"lastSnapshotTime,omitempty"`

	// Cache is where reads were answered, and what the pods asked of Redis and MySQL.
	// +optional
	Cache CacheStatus `json:"cache,omitzero"`
}

// TerminalLag counts committed entries that are still on their way.
type TerminalLag struct {
	// Terminal is the FusionTerminal's name.
	Terminal string `json:"terminal"`

	// Inbound is the number of other origins' entries that the terminal has yet to read.
	Inbound int64 `json:"inbound"`

	// Outbound is the number of the terminal's entries that the cloud has yet to read.
	Outbound int64 `json:"outbound"`
}

// LedgerList is a list of Ledgers.
// +kubebuilder:object:root=true
type LedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Ledger `json:"items"`
}
