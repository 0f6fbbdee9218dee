package ledger

import (
	"cmp"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Device is what the logs say about a device.
type Device struct {
	GUID         registry.GUID     `cbor:"1,keyasint"`
	Generation   uint64            `cbor:"2,keyasint"`
	Registration journal.Link      `cbor:"3,keyasint"`
	Profile      *registry.Profile `cbor:"4,keyasint"` // never changed in place
	PublicKey    []byte            `cbor:"5,keyasint"`
	Sequence     uint64            `cbor:"6,keyasint,omitempty"` // the highest of its readings
	Online       bool              `cbor:"7,keyasint,omitempty"`
	Retired      bool              `cbor:"8,keyasint,omitempty"`
	Forgotten    bool              `cbor:"9,keyasint,omitempty"` // and so retired too
	Counters     registry.Counters `cbor:"10,keyasint,omitzero"`
	// SeriesFrom is the Sequence at which its simulated readings began, or began anew with other settings.
	SeriesFrom uint64 `cbor:"11,keyasint,omitempty"`
	// Awaited means that it has not been heard since it was registered, and so hasn't lapsed.
	Awaited bool `cbor:"12,keyasint,omitempty"`
	// Unsent is that of its Sequences.
	Unsent []byte `cbor:"13,keyasint,omitempty"`
	// LastSeen is the time of its latest entry that shows life. It is zero if there is none, or none since a snapshot of the first release.
	LastSeen int64 `cbor:"14,keyasint,omitempty"`
	// Controls are what commands have set, if it is simulated.
	Controls registry.Controls `cbor:"15,keyasint,omitzero"`
	// Energy and Unreachable are those of journal.Record.
	Energy      int64 `cbor:"16,keyasint,omitempty"`
	Unreachable bool  `cbor:"17,keyasint,omitempty"`
	// ReplayEnded means that it has played the last row of a recording that doesn't loop.
	ReplayEnded bool `cbor:"18,keyasint,omitempty"`
}

func (d Device) sequences() Sequences { return Sequences{Highest: d.Sequence, Unsent: d.Unsent} }

// Terminal is the terminal at which the device last registered.
func (d Device) Terminal() string { return d.Registration.Origin }

// Interval is the time between a simulated device's readings.
func (d Device) Interval() time.Duration {
	return cmp.Or(d.Controls.Interval, d.Profile.Simulation.Interval)
}

// FirmwareVersion is what a simulated device runs, or nothing if that has never been set.
func (d Device) FirmwareVersion() string {
	return cmp.Or(d.Controls.Firmware, d.Profile.Simulation.FirstVersion())
}

// after returns the device as an entry leaves it, in a log of this level. One generation's entries all
// come from one log, and a later generation replaces an earlier one, so the
// order in which logs are read doesn't matter.
func (d Device) after(e *journal.Entry, level int) Device {
	if e.Kind == journal.Register && e.Generation > d.Generation {
		return registered(e)
	}
	if e.Generation != d.Generation || e.Origin != d.Terminal() {
		return d
	}
	d.finishInstalling(e)
	switch e.Kind {
	case journal.Command, journal.Tick:
		return d
	case journal.ReplayEnded:
		d.ReplayEnded = true
		return d
	case journal.Result:
		if e.Outcome.Status == journal.Expired {
			return d
		}
		if d.Counters.Controls++; e.Outcome.Controls != nil {
			d.Controls = *e.Outcome.Controls
		}
	case journal.Reading:
		spent := d.sequences().After(e.Sequence, level)
		d.Sequence, d.Unsent, d.Online = spent.Highest, spent.Unsent, true
		d.Energy = max(d.Energy, e.Energy)
		if d.Profile.Simulated() {
			d.Counters.Messages++
		}
	case journal.Count:
		d.Counters.Messages += e.Counters.Messages
		d.Counters.Controls += e.Counters.Controls
		d.Counters.State = e.Counters.State
	case journal.Update:
		d = d.updated(e.Profile)
	case journal.Retire, journal.Forget:
		d.Retired, d.Forgotten, d.Online = true, e.Kind == journal.Forget, false
	case journal.Offline, journal.Online:
		d.Online, d.Unreachable = e.Kind == journal.Online, e.Unreachable
	}
	if d.Online && (e.Kind != journal.Update || !e.Profile.Claimed()) {
		d.LastSeen = e.Time
	}
	d.Awaited, d.Unreachable = d.Awaited && !d.Online, d.Unreachable && !d.Online
	return d
}

// finishInstalling takes the first sign of life after an upgrade's quiet time as the start of the new firmware.
func (d *Device) finishInstalling(e *journal.Entry) {
	if c := &d.Controls; c.Installing != "" && e.Time >= c.QuietUntil && (e.Kind == journal.Reading || e.Kind == journal.Count || e.Kind == journal.Online) {
		c.Firmware, c.Installing = c.Installing, ""
	}
}

// registered returns the device that a registration makes.
func registered(e *journal.Entry) Device {
	awaited := e.Profile.StartsUnheard()
	d := Device{
		GUID: e.Device, Generation: e.Generation, Registration: e.Link(),
		Profile: e.Profile, PublicKey: e.DeviceKey, Sequence: e.Sequence, SeriesFrom: e.Sequence, Online: !awaited, Awaited: awaited,
		Energy: e.Energy,
	}
	if !awaited {
		d.LastSeen = e.Time
	}
	return d
}

// updated returns the device with a new profile.
func (d Device) updated(p *registry.Profile) Device {
	if !d.Profile.Simulation.SameSeries(p.Simulation) {
		d.SeriesFrom, d.ReplayEnded = d.Sequence, false
	}
	d.ReplayEnded, d.Unreachable = d.ReplayEnded && !p.Simulation.Loop, d.Unreachable && p.Simulation.Member != nil
	if d.Profile.Simulation.Interval != p.Simulation.Interval { // the later word stands
		d.Controls.Interval = 0
	}
	if d.Profile.Simulation.FirstVersion() != p.Simulation.FirstVersion() {
		d.Controls.Firmware, d.Controls.Installing = "", ""
	}
	d.Profile, d.Online = p, d.Online || !p.Claimed() // its client has registered it again
	return d
}
