package registry

import (
	"bytes"
	"cmp"
	"reflect"
	"time"
)

// Profile is what a registration says about a device.
type Profile struct {
	Name      string   `cbor:"1,keyasint"`
	Identity  Identity `cbor:"2,keyasint"`
	Given     string   `cbor:"3,keyasint,omitempty"` // the identity as it was written
	Info      string   `cbor:"4,keyasint,omitempty"` // a JSON object
	Bootstrap bool     `cbor:"5,keyasint,omitempty"`

	// Simulation is set for a device that the Device resource called Name has claimed.
	Simulation Simulation `cbor:"6,keyasint,omitzero"`

	Resources map[string]uint32 `cbor:"7,keyasint,omitempty"` // their numbers, by name
	// PublicKey is set for an external device, which signs for itself.
	PublicKey []byte `cbor:"8,keyasint,omitempty"`

	// The JSON of a profile is digested for idempotency, so it leaves out the fields that the first release lacks.

	// OwnTTL is the TTL that a device has asked for as it registered.
	OwnTTL time.Duration `cbor:"9,keyasint,omitempty" json:",omitempty"`
	// Real means that a claimed device sends its own readings, although its terminal signs for it.
	Real bool `cbor:"10,keyasint,omitempty" json:",omitempty"`
}

// Simulation is how a terminal plays a device. Of one that is not Simulated it plays only the Lease.
type Simulation struct {
	Revision  string        `cbor:"1,keyasint,omitempty"`
	Suspend   bool          `cbor:"2,keyasint,omitempty"`
	Heartbeat time.Duration `cbor:"3,keyasint"`
	TTL       time.Duration `cbor:"4,keyasint"`
	Lease     bool          `cbor:"5,keyasint,omitempty"`
	Interval  time.Duration `cbor:"6,keyasint"`
	Seed      *int64        `cbor:"7,keyasint,omitzero"`

	Metrics   map[string]Generator `cbor:"8,keyasint,omitempty"`
	Recording string               `cbor:"9,keyasint,omitempty"` // its digest
	Loop      bool                 `cbor:"10,keyasint,omitempty"`

	Firmware *Firmware `cbor:"11,keyasint,omitempty" json:",omitempty"`
	Member   *Member   `cbor:"12,keyasint,omitempty" json:",omitempty"`
	Wire     Wire      `cbor:"13,keyasint,omitzero" json:",omitzero"`
	// Fleet names the compact DeviceFleet that has claimed the device, which then has no Device resource.
	Fleet string `cbor:"14,keyasint,omitempty" json:",omitempty"`
}

// BeyondFirstRelease reports whether the settings have something that the first release would ignore.
func (s Simulation) BeyondFirstRelease() bool {
	for _, g := range s.Metrics {
		if g.Min != nil || g.Max != nil || g.Sine != nil && g.Sine.Phase != 0 {
			return true
		}
	}
	return s.Firmware != nil || s.Member != nil || s.Wire != Wire{} || s.Fleet != ""
}

// SameSeries reports whether both give the same readings.
func (s Simulation) SameSeries(other Simulation) bool {
	return s.Recording == other.Recording && reflect.DeepEqual(s.Seed, other.Seed) && reflect.DeepEqual(s.Metrics, other.Metrics)
}

// Equal reports whether two profiles say the same. Leave an empty map or key nil, as decoding does.
func (p *Profile) Equal(other *Profile) bool { return reflect.DeepEqual(p, other) }

// SameKey reports whether both give a device the same key.
func (p *Profile) SameKey(other *Profile) bool {
	return bytes.Equal(p.PublicKey, other.PublicKey) && p.Bootstrap == other.Bootstrap && (!p.Bootstrap || p.Name == other.Name)
}

// Claimed reports whether a Device or a compact fleet has claimed the device.
func (p *Profile) Claimed() bool { return p.Simulation.Interval != 0 }

// ClaimedAlone reports whether the device has a Device of its own.
func (p *Profile) ClaimedAlone() bool { return p.Claimed() && p.Simulation.Fleet == "" }

// Claimant names the resource that has claimed the device, with its kind.
func (p *Profile) Claimant() string {
	if p.Simulation.Fleet != "" {
		return "DeviceFleet " + p.Simulation.Fleet
	}
	return "Device " + p.Name
}

// External reports whether the device signs for itself.
func (p *Profile) External() bool { return p.PublicKey != nil }

// Simulated reports whether the terminal makes up the device's heartbeats and readings.
func (p *Profile) Simulated() bool { return p.Claimed() && !p.External() && !p.Real }

// StartsUnheard reports whether the device's registration is no sign of life: a Device made it, for something that may not be there.
func (p *Profile) StartsUnheard() bool {
	return p.Claimed() && (!p.Simulated() || p.Simulation.Suspend)
}

// HasResource reports whether a resource number is the device's. Number 0, the whole device, always is.
func (p *Profile) HasResource(number uint32) bool {
	for _, n := range p.Resources {
		if n == number {
			return true
		}
	}
	return number == 0
}

// ResourceGUIDs returns the GUID of each attached resource, by name, or nil.
func (p *Profile) ResourceGUIDs(device GUID) map[string]string {
	if len(p.Resources) == 0 {
		return nil
	}
	guids := make(map[string]string, len(p.Resources))
	for name, number := range p.Resources {
		guids[name] = device.WithResource(number).String()
	}
	return guids
}

// DefaultTTL is how long a device that no Device has claimed may be silent, unless it asks for another TTL.
const DefaultTTL = 5 * time.Second

// TTL is how long the device may be silent before it is offline.
func (p *Profile) TTL() time.Duration {
	if p.Claimed() {
		return p.Simulation.TTL
	}
	return cmp.Or(p.OwnTTL, DefaultTTL)
}

// Counters are what a device's heartbeats report: in an entry, since the last one; of a device, in total.
type Counters struct {
	Messages uint64 `cbor:"1,keyasint,omitempty"`
	Controls uint64 `cbor:"2,keyasint,omitempty"`
	State    int64  `cbor:"3,keyasint,omitempty"` // the device's own number; the last one stands
}
