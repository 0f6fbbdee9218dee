package ledger

import (
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// devices is the registry, with its indexes. They share one Device for each GUID, which is changed in place.
type devices struct {
	self       string
	byGUID     map[registry.GUID]*Device
	byIdentity map[registry.Identity]*Device
	byName     map[string][]*Device         // the live ones
	own        map[registry.GUID]*Device    // those of them that are this terminal's
	counts     map[string]*DeviceCounts     // by terminal
	templates  map[string]*registry.Profile // the latest of each compact fleet

	changes uint64
	changed []*Device // by the latest of those changes
}

// DeviceCounts counts live devices.
type DeviceCounts struct{ All, Online, Simulated int }

// keptChanges is how many changes of devices a State can list, at least.
const keptChanges = 8192

func newDevices(self string) devices {
	return devices{
		self: self, byGUID: map[registry.GUID]*Device{}, byIdentity: map[registry.Identity]*Device{}, byName: map[string][]*Device{},
		own: map[registry.GUID]*Device{}, counts: map[string]*DeviceCounts{}, templates: map[string]*registry.Profile{},
	}
}

func (s *State) applyToDevice(e *journal.Entry, level int) {
	held, old := s.devices.byGUID[e.Device.Whole()], Device{}
	if held != nil {
		old = *held
	} else {
		old, _ = s.brief.device(e.Device.Whole())
	}
	d := old.after(e, level)
	if e.Kind == journal.Forget || e.Kind == journal.Register && (e.Generation > 1 || e.Profile.Simulation.Fleet != "") {
		s.brief.candidates++
	}
	switch {
	case d.Profile == nil || d.Profile == noProfile: // about a device that was never registered, or is long forgotten
	case d.Controls == old.Controls && (e.Kind == journal.Reading && old.Online || e.Kind == journal.Count || e.Kind == journal.Tick || e.Order != nil):
		*held = d
	default:
		s.devices.put(d)
	}
}

func (r *devices) put(d Device) {
	held := r.byGUID[d.GUID]
	if held == nil {
		held = &Device{Retired: true}
		r.byGUID[d.GUID] = held
	}
	if !held.Retired {
		r.count(held, -1)
		name := held.Profile.Name
		if r.byName[name] = slices.DeleteFunc(r.byName[name], func(other *Device) bool { return other == held }); len(r.byName[name]) == 0 {
			delete(r.byName, name)
		}
		delete(r.own, d.GUID)
	}
	if fleet := d.Profile.Simulation.Fleet; fleet != "" && d.Profile != held.Profile {
		d.Profile = d.Profile.Sharing(r.templates[fleet])
		r.templates[fleet] = d.Profile
	}
	*held = d
	// An identity that was forgotten has had several GUIDs, and serials only rise.
	if known := r.byIdentity[d.Profile.Identity]; known == nil || d.GUID.Compare(known.GUID) > 0 {
		r.byIdentity[d.Profile.Identity] = held
	}
	if !d.Retired {
		r.count(held, 1)
		if r.byName[d.Profile.Name] = append(r.byName[d.Profile.Name], held); d.Terminal() == r.self {
			r.own[d.GUID] = held
		}
	}
	if r.changes++; len(r.changed) == 2*keptChanges {
		r.changed = slices.Delete(r.changed, 0, keptChanges)
	}
	r.changed = append(r.changed, held)
}

func (r *devices) count(d *Device, step int) {
	c := r.counts[d.Terminal()]
	if c == nil {
		c = new(DeviceCounts)
		r.counts[d.Terminal()] = c
	}
	if c.All += step; d.Online {
		c.Online += step
	}
	if d.Profile.Simulated() {
		c.Simulated += step
	}
}

// drop takes a forgotten device out of the registry.
func (r *devices) drop(d *Device) {
	delete(r.byGUID, d.GUID)
	if r.byIdentity[d.Profile.Identity] == d {
		delete(r.byIdentity, d.Profile.Identity)
	}
	r.changed = nil // or it would keep the device in memory
}
