package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CacheMode says which caches a read tries.
// +kubebuilder:validation:Enum=TwoLevel;Redis;None
type CacheMode string

// The cache modes.
const (
	CacheTwoLevel CacheMode = "TwoLevel"
	CacheRedis    CacheMode = "Redis"
	CacheNone     CacheMode = "None"
)

// CacheSpec sets the caches.
type CacheSpec struct {
	// Mode is TwoLevel for the pod's memory and then Redis, Redis for Redis alone, or None.
	// +kubebuilder:default=TwoLevel
	// +optional
	Mode CacheMode `json:"mode,omitempty"`

	// MaxStaleness is how long a background change, such as a confirmation, may take to show.
	// +kubebuilder:default="1s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('10ms') && duration(self) <= duration('1h')",message="must be a duration from 10ms to 1h, such as 1s"
	// +optional
	MaxStaleness metav1.Duration `json:"maxStaleness,omitzero"`

	// Memory bounds each pod's own cache, so a memory limit must leave room for it. A change rolls the pods.
	// +kubebuilder:default="64Mi"
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && !quantity(string(self)).isLessThan(quantity('1Mi')) && !quantity(string(self)).isGreaterThan(quantity('64Gi'))",message="must be a quantity from 1Mi to 64Gi"
	// +optional
	Memory resource.Quantity `json:"memory,omitzero"`

	// TTL is how long each view lives when nothing changes it.
	// +kubebuilder:default={}
	// +optional
	TTL CacheTTL `json:"ttl,omitzero"`
}

// CacheTTL holds the lifetime of each view.
type CacheTTL struct {
	// Health is for /api/health.
	// +kubebuilder:default="15s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 15s"
	// +optional
	Health metav1.Duration `json:"health,omitzero"`

	// Topology is for /api/topology.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 30s"
	// +optional
	Topology metav1.Duration `json:"topology,omitzero"`

	// CloudLedger is for /api/cloud/ledger.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 30s"
	// +optional
	CloudLedger metav1.Duration `json:"cloudLedger,omitzero"`

	// FusionList is for /api/fusions.
	// +kubebuilder:default="60s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 60s"
	// +optional
	FusionList metav1.Duration `json:"fusionList,omitzero"`

	// FusionLedger is for /api/fusions/{terminal}/ledger.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 30s"
	// +optional
	FusionLedger metav1.Duration `json:"fusionLedger,omitzero"`

	// DeviceList is for /api/devices.
	// +kubebuilder:default="30s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('100ms') && duration(self) <= duration('24h')",message="must be a duration from 100ms to 24h, such as 30s"
	// +optional
	DeviceList metav1.Duration `json:"deviceList,omitzero"`
}

// CacheStatus sums what the ledger's running pods have counted since each of
// them started. It is renewed only when a read has been answered or the number
// of pods has changed, so an idle ledger's status stands still.
type CacheStatus struct {
	// Pods is the number of pods that the figures come from.
	Pods int64 `json:"pods"`

	// Memory is the reads that a pod's own memory answered.
	Memory CacheLevelStatus `json:"memory"`

	// Redis is the reads that Redis answered.
	Redis CacheLevelStatus `json:"redis"`

	// Source is the reads that waited for an active pod or MySQL.
	Source CacheLevelStatus `json:"source"`

	// Loads is the number of values asked of an active pod, background refreshes included.
	Loads int64 `json:"loads"`

	// Evictions is the number of values that memory had no room for.
	Evictions int64 `json:"evictions"`

	// RedisCalls is the number of commands sent to Redis.
	RedisCalls int64 `json:"redisCalls"`

	// RedisConnections is the number of open connections to Redis.
	RedisConnections int64 `json:"redisConnections"`

	// MySQLCalls is the number of statements sent to MySQL, writes included.
	MySQLCalls int64 `json:"mysqlCalls"`

	// MySQLConnections is the number of open connections to MySQL.
	MySQLConnections int64 `json:"mysqlConnections"`
}

// CacheLevelStatus is one level's part in the reads.
type CacheLevelStatus struct {
	// Reads is the number that it answered.
	Reads int64 `json:"reads"`

	// Ratio is their share of all reads, from 0 to 1.
	Ratio float64 `json:"ratio"`
}
