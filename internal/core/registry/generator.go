package registry

import "time"

// Limits on a device.
const (
	MaxMetrics      = 64
	MaxResources    = 64
	MaxResourceName = 256 // bytes
)

// Generator makes one metric of a simulated device. Exactly one of its four shapes is set.
type Generator struct {
	Sine     *Sine    `cbor:"1,keyasint,omitempty" json:"sine,omitempty"`
	Walk     *Walk    `cbor:"2,keyasint,omitempty" json:"walk,omitempty"`
	Counter  *Counter `cbor:"3,keyasint,omitempty" json:"counter,omitempty"`
	Constant *float64 `cbor:"4,keyasint,omitzero" json:"constant,omitempty"`
	// Noise is the standard deviation of a normal error that is added to each value.
	Noise float64 `cbor:"5,keyasint,omitempty" json:"noise,omitempty"`
	// A value beyond Min or Max, noise included, becomes that bound.
	Min *float64 `cbor:"6,keyasint,omitzero" json:"min,omitempty"`
	Max *float64 `cbor:"7,keyasint,omitzero" json:"max,omitempty"`
}

// Sine is a wave. Its time is the count of readings times their interval.
type Sine struct {
	Mean      float64       `cbor:"1,keyasint" json:"mean"`
	Amplitude float64       `cbor:"2,keyasint" json:"amplitude"`
	Period    time.Duration `cbor:"3,keyasint" json:"period"`
	Phase     float64       `cbor:"4,keyasint,omitempty" json:"phase,omitempty"` // in degrees
}

// Walk is a random walk from Start. Step is the standard deviation of each step, and the bounds reflect it.
type Walk struct {
	Start float64  `cbor:"1,keyasint" json:"start"`
	Step  float64  `cbor:"2,keyasint" json:"step"`
	Min   *float64 `cbor:"3,keyasint,omitzero" json:"min,omitempty"`
	Max   *float64 `cbor:"4,keyasint,omitzero" json:"max,omitempty"`
}

// Counter is Start at the first reading, and Step more at each one after.
type Counter struct {
	Start float64 `cbor:"1,keyasint" json:"start"`
	Step  float64 `cbor:"2,keyasint" json:"step"`
}
