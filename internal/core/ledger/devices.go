package ledger

import (
	"bytes"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// devices is the registry, with its indexes.
type devices struct {
	byGUID     map[registry.GUID]Device
	byIdentity map[registry.Identity]registry.GUID
	byName     map[string][]registry.GUID // the live ones
	live       map[string]int             // by terminal
	online     map[string]int             // likewise
	changes    uint64
}

func newDevices() devices {
	return devices{
		byGUID:     map[registry.GUID]Device{},
		byIdentity: map[registry.Identity]registry.GUID{},
		byName:     map[string][]registry.GUID{},
		live:       map[string]int{},
		online:     map[string]int{},
	}
}

func (s *State) applyToDevice(e *journal.Entry, level int) {
	old, _ := s.Device(e.Device.Whole())
	d := old.after(e, level)
	if e.Kind == journal.Forget || e.Kind == journal.Register && e.Generation > 1 {
		s.ended.candidates++
	}
	switch {
	case d.Profile == nil || d.Profile == noProfile: // about a device that was never registered, or is long forgotten
	case d.Controls == old.Controls && (e.Kind == journal.Reading && old.Online || e.Kind == journal.Count || e.Kind == journal.Tick || e.Order != nil):
		s.devices.byGUID[d.GUID] = d
	default:
		s.devices.put(d)
	}
}

func (r *devices) put(d Device) {
	if old, ok := r.byGUID[d.GUID]; ok && !old.Retired {
		if r.live[old.Terminal()]--; old.Online {
			r.online[old.Terminal()]--
		}
		name := old.Profile.Name
		if r.byName[name] = slices.DeleteFunc(r.byName[name], func(g registry.GUID) bool { return g == d.GUID }); len(r.byName[name]) == 0 {
			delete(r.byName, name)
		}
	}
	r.byGUID[d.GUID] = d
	// An identity that was forgotten has had several GUIDs, and serials only rise.
	if known := r.byIdentity[d.Profile.Identity]; bytes.Compare(d.GUID[:], known[:]) > 0 {
		r.byIdentity[d.Profile.Identity] = d.GUID
	}
	if !d.Retired {
		if r.live[d.Terminal()]++; d.Online {
			r.online[d.Terminal()]++
		}
		r.byName[d.Profile.Name] = append(r.byName[d.Profile.Name], d.GUID)
	}
	r.changes++
}

// drop takes a forgotten device out of the registry.
func (r *devices) drop(d Device) {
	delete(r.byGUID, d.GUID)
	if r.byIdentity[d.Profile.Identity] == d.GUID {
		delete(r.byIdentity, d.Profile.Identity)
	}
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
	for _, guid := range s.devices.byName[name] {
		named = append(named, s.devices.byGUID[guid])
	}
	slices.SortFunc(named, func(a, b Device) int { return bytes.Compare(a.GUID[:], b.GUID[:]) })
	return named
}

// DeviceByClaim returns this terminal's live device that a Device's name has claimed.
func (s *State) DeviceByClaim(name string) (Device, bool) {
	for _, guid := range slices.Backward(s.devices.byName[name]) {
		if d := s.devices.byGUID[guid]; d.Terminal() == s.config.Self && d.Profile.Claimed() {
			return d, true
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
