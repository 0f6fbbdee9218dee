package ledger

import (
	"iter"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Device returns the device with a GUID, retired or not. One that was forgotten long ago has an empty Profile.
func (s *State) Device(guid registry.GUID) (Device, bool) {
	if d, ok := s.devices.byGUID[guid]; ok {
		return *d.Device, true
	}
	return s.brief.device(guid)
}

// DeviceByIdentity returns the device with an identity, retired or not, unless it was forgotten long ago.
func (s *State) DeviceByIdentity(id registry.Identity) (Device, bool) {
	if d, ok := s.devices.byIdentity[id]; ok {
		return *d.Device, true
	}
	return Device{}, false
}

// AllDevices yields every device that there has been, in no order, but for those that LongForgotten has.
// It yields them as they are at the call, so a large registry need not be read under the State's lock.
func (s *State) AllDevices() iter.Seq[Device] {
	return copies(s.devices.shared(s.devices.byGUID), true)
}

// Devices yields those of them that are not retired.
func (s *State) Devices() iter.Seq[Device] { return copies(s.devices.shared(s.devices.byGUID), false) }

// OwnDevices yields those that are this terminal's too.
func (s *State) OwnDevices() iter.Seq[Device] { return copies(s.devices.shared(s.devices.own), false) }

func copies(of []*Device, retired bool) iter.Seq[Device] {
	return func(yield func(Device) bool) {
		for _, d := range of {
			if (retired || !d.Retired) && !yield(*d) {
				return
			}
		}
	}
}

// DevicesKnown counts what AllDevices yields.
func (s *State) DevicesKnown() int { return len(s.devices.byGUID) }

// DeviceCounts counts a terminal's live devices. The cloud has those of all that haven't left.
func (s *State) DeviceCounts(origin string, left func(terminal string) bool) (sum DeviceCounts) {
	for terminal, c := range s.devices.counts {
		if terminal == origin || origin == s.config.Cloud && !left(terminal) {
			sum = DeviceCounts{sum.All + c.All, sum.Online + c.Online, sum.Simulated + c.Simulated}
		}
	}
	return sum
}

// DeviceChanges grows whenever a device changes in anything but its sequence
// and counters. It is local to this State.
func (s *State) DeviceChanges() uint64 { return s.devices.changes }

// Seen is how far a reader has followed the changes of devices. The zero value has seen none.
type Seen struct {
	state   *State
	changes uint64
}

// Changes brings a reader's copy of this terminal's live devices up to date. It stays as it is while the State goes on.
type Changes struct {
	// Whole means that the reader was too far behind. It must forget its copy, and gets all of the devices.
	Whole   bool
	self    string
	devices []*Device
}

// Each yields the devices that may have changed, and says whether each is one of this terminal's live ones.
func (c Changes) Each(yield func(d Device, own bool) bool) {
	for _, d := range c.devices {
		if !yield(*d, !d.Retired && d.Terminal() == c.self) {
			return
		}
	}
}

// Follow returns what the reader has not seen, and notes that it now has.
func (seen *Seen) Follow(s *State) Changes {
	r := &s.devices
	c := Changes{self: r.self}
	if unseen := r.changes - seen.changes; seen.state == s && unseen <= uint64(len(r.changed)) {
		for _, d := range r.changed[len(r.changed)-int(unseen):] {
			c.devices = append(c.devices, d.Device)
		}
		if unseen > 0 {
			r.shares.Add(1)
		}
	} else {
		c.Whole, c.devices = true, r.shared(r.own)
	}
	*seen = Seen{s, r.changes}
	return c
}

// NameOf returns the name of a device, or of a resource's device. It is empty for one that is unknown, or was forgotten long ago.
func (s *State) NameOf(guid registry.GUID) string {
	if d, ok := s.Device(guid.Whole()); ok {
		return d.Profile.Name
	}
	return ""
}

// DevicesNamed returns the live devices of a name, at any terminal, by GUID.
func (s *State) DevicesNamed(name string) (named []Device) {
	for _, d := range s.devices.byName[name] {
		named = append(named, *d.Device)
	}
	slices.SortFunc(named, func(a, b Device) int { return a.GUID.Compare(b.GUID) })
	return named
}

// DeviceByClaim returns this terminal's live device that a Device's name has claimed.
func (s *State) DeviceByClaim(name string) (Device, bool) {
	for _, d := range slices.Backward(s.devices.byName[name]) {
		if d.Terminal() == s.config.Self && d.Profile.ClaimedAlone() {
			return *d.Device, true
		}
	}
	return Device{}, false
}

// OneNamed returns the one live device of a name, among those whose terminals count.
func (s *State) OneNamed(name string, counts func(terminal string) bool) (Device, error) {
	named := slices.DeleteFunc(s.DevicesNamed(name), func(d Device) bool { return !counts(d.Terminal()) })
	switch len(named) {
	case 0:
		return Device{}, problem.New(problem.NotFound, "device_not_found", "no device has the name or the GUID %.80q", name)
	case 1:
		return named[0], nil
	}
	return Device{}, problem.New(problem.Conflict, "device_ambiguous", "%d devices have the name %.80q, such as %s at %s and %s at %s: use a GUID",
		len(named), name, named[0].GUID, named[0].Terminal(), named[1].GUID, named[1].Terminal())
}
