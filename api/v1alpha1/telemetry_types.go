package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TelemetrySpec sets a device's readings.
// +kubebuilder:validation:XValidation:rule="!has(self.replay) || !(has(self.metrics) || has(self.seed))",message="a replay takes all its values from the file, so it can't have metrics or a seed"
type TelemetrySpec struct {
	// Interval is the time between readings.
	// +kubebuilder:default="1s"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('10ms') && duration(self) <= duration('24h')",message="must be a duration from 10ms to 24h, such as 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`

	// Seed makes the readings repeatable: the same seed gives the same values. By default it comes from the GUID.
	// +optional
	Seed *int64 `json:"seed,omitempty"`

	// Metrics are the values of a reading, by name. By default they are those of a household meter.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) >= 1 && size(k) <= 64)",message="a metric's name must have 1 to 64 characters"
	// +optional
	Metrics map[string]Generator `json:"metrics,omitempty"`

	// Replay plays a CSV file, one row per reading.
	// +optional
	Replay *ReplaySpec `json:"replay,omitempty"`
}

// Number is bounded, so that no generator can overflow.
// +kubebuilder:validation:Minimum=-1e15
// +kubebuilder:validation:Maximum=1e15
type Number float64

// Spread is a Number that can't be negative.
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=1e15
type Spread float64

// Generator makes one metric.
// +kubebuilder:validation:XValidation:rule="[has(self.sine), has(self.walk), has(self.counter), has(self.constant)].exists_one(set, set)",message="must have exactly one of sine, walk, counter and constant"
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min <= self.max",message="can't be less than min",fieldPath=".max"
type Generator struct {
	// Sine is a wave.
	// +optional
	Sine *Sine `json:"sine,omitempty"`

	// Walk is a random walk.
	// +optional
	Walk *Walk `json:"walk,omitempty"`

	// Counter grows by a step at each reading.
	// +optional
	Counter *Counter `json:"counter,omitempty"`

	// Constant is the same at each reading.
	// +optional
	Constant *Number `json:"constant,omitempty"`

	// Noise is the standard deviation of a normal error that is added to each value.
	// +optional
	Noise Spread `json:"noise,omitempty"`

	// Min is the least value: one below it, noise included, becomes Min.
	// +optional
	Min *Number `json:"min,omitempty"`

	// Max is the greatest value: one above it, noise included, becomes Max.
	// +optional
	Max *Number `json:"max,omitempty"`
}

// Sine is a wave. Its time is the count of readings times their interval.
type Sine struct {
	// Mean is the middle of the wave.
	// +optional
	Mean Number `json:"mean,omitempty"`

	// Amplitude is how far it swings to each side.
	Amplitude Spread `json:"amplitude"`

	// Period is the length of one wave.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >= duration('10ms') && duration(self) <= duration('87600h')",message="must be a duration from 10ms to 87600h, such as 10m"
	Period metav1.Duration `json:"period"`

	// Phase is where the wave starts, in degrees. At 0 it rises from its mean, and at 90 it is at its top.
	// +kubebuilder:validation:Minimum=-360
	// +kubebuilder:validation:Maximum=360
	// +optional
	Phase float64 `json:"phase,omitempty"`
}

// Walk is a random walk, which its bounds reflect.
// +kubebuilder:validation:XValidation:rule="!has(self.min) || !has(self.max) || self.min < self.max",message="must be more than min",fieldPath=".max"
// +kubebuilder:validation:XValidation:rule="(!has(self.min) || self.min <= self.start) && (!has(self.max) || self.start <= self.max)",message="must be from min to max",fieldPath=".start"
type Walk struct {
	// Start is the first value.
	// +kubebuilder:default=0
	// +optional
	Start Number `json:"start"`

	// Step is the standard deviation of each step.
	Step Spread `json:"step"`

	// Min is the lower bound.
	// +optional
	Min *Number `json:"min,omitempty"`

	// Max is the upper bound.
	// +optional
	Max *Number `json:"max,omitempty"`
}

// Counter counts.
type Counter struct {
	// Start is the first value.
	// +optional
	Start Number `json:"start,omitempty"`

	// Step is added at each reading after the first.
	Step Number `json:"step"`
}

// ReplaySpec names a CSV file, which may be gzipped. A file that can be read in only one way needs no other setting.
type ReplaySpec struct {
	// ConfigMapKeyRef is the file. It may come later, and a change to it takes effect within seconds.
	ConfigMapKeyRef ConfigMapKeyRef `json:"configMapKeyRef"`

	// Loop starts again after the last row. With false, the readings end there, and the heartbeats go on.
	// +kubebuilder:default=true
	// +optional
	Loop *bool `json:"loop,omitempty"`

	// Encoding is the file's encoding, such as GBK or windows-1252. By default it is UTF-8. A byte-order mark overrides it.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	Encoding string `json:"encoding,omitempty"`

	// Time says where a row has its time, which becomes the reading's measured_at.
	// +optional
	Time *ReplayTime `json:"time,omitempty"`

	// Separator is the character between cells. The default, a comma, gives way to a semicolon, a tab or a bar if the file has that instead.
	// +kubebuilder:default=","
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="self.matches(r'^[^\\x22\\x00\\r\\n.0-9A-Za-z]$')",message="must be one character, and no letter, digit, point, quote or line end; in YAML, a tab is \\t in double quotes"
	// +optional
	Separator string `json:"separator,omitempty"`

	// Decimal is the decimal mark. Unset means the one that the file has, but refuses a file in which that may be a thousands separator.
	// +kubebuilder:validation:Enum=".";","
	// +optional
	Decimal string `json:"decimal,omitempty"`

	// SkipLines is the number of lines above the header. Unset, the header is sought.
	// +kubebuilder:validation:Minimum=0
	// +optional
	SkipLines int32 `json:"skipLines,omitempty"`

	// SkipLastLines is the number of lines below the readings, for a footer that isn't recognised.
	// +kubebuilder:validation:Minimum=0
	// +optional
	SkipLastLines int32 `json:"skipLastLines,omitempty"`

	// Missing lists the cells that stand for no value, such as NaN. Like an empty cell, they become null.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=set
	// +optional
	Missing []string `json:"missing,omitempty"`

	// TextColumns lists the columns that hold text even where it looks like a number, such as 007.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=set
	// +optional
	TextColumns []string `json:"textColumns,omitempty"`
}

// ReplayTime says how a file writes the time of a row.
type ReplayTime struct {
	// Columns hold the time. Their cells are joined by a space.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	Columns []string `json:"columns"`

	// Layout is how the file would write 2 January 2006 at 15:04:05, such as "2/1/2006 15:04", or else unix or unixMilli. By default it is ISO 8601.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Layout string `json:"layout,omitempty"`

	// Zone is the time zone, such as Europe/Paris, or an offset such as "+01:00". Times that have no offset of their own need it.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Zone string `json:"zone,omitempty"`
}

// ReplayStatus says how a file was read.
type ReplayStatus struct {
	// Rows is the number of readings in the file.
	Rows int32 `json:"rows"`

	// Ended means that the last row has been played, and that loop is false.
	// +optional
	Ended bool `json:"ended,omitempty"`

	// Notes name what was left out or renamed, and what is played but is in doubt.
	// +listType=atomic
	// +optional
	Notes []string `json:"notes,omitempty"`
}

// ConfigMapKeyRef names one value of a ConfigMap in the same namespace.
type ConfigMapKeyRef struct {
	// Name is the ConfigMap's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Key is the key in its data or binaryData.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key"`
}
