package ledger

import (
	"slices"
	"sync/atomic"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// devices is the registry, with its indexes. They share one slot for each GUID.
type devices struct {
	self       string
	byGUID     map[registry.GUID]*slot
	byIdentity map[registry.Identity]*slot
	byName     map[string][]*slot      // the live ones
	own        map[registry.GUID]*slot // those of them that are this terminal's
	// anchored holds the devices of compact fleets that stand for their own registrations, by terminal and position.
	anchored  map[string]map[uint64]*slot
	counts    map[string]*DeviceCounts     // by terminal
	templates map[string]*registry.Profile // the latest of each compact fleet

	changes uint64
	changed []*slot // by the latest of those changes
	// shares counts the times that devices have been given to a reader to keep. Any reader may add to it.
	shares *atomic.Uint64
}

// slot holds a device. A reader may still have the Device, so that is changed in place only if it was made since shares last grew.
type slot struct {
	*Device
	made uint64
}

func (r *devices) set(s *slot, d *Device) {
	if now := r.shares.Load(); s.Device == nil || s.made != now {
		s.Device, s.made = new(Device), now
	}
	*s.Device = *d
}

// shared returns some devices, in a form that stays as it is. It reads none of them, and so takes a tenth of the time of a look at each.
func (r *devices) shared(of map[registry.GUID]*slot) []*Device {
	r.shares.Add(1)
	all := make([]*Device, 0, len(of))
	for _, s := range of {
		all = append(all, s.Device)
	}
	return all
}

// DeviceCounts counts live devices.
type DeviceCounts struct{ All, Online, Simulated int }

// keptChanges is how many changes of devices a State can list, at least.
const keptChanges = 8192

func newDevices(self string, expected int) devices {
	return devices{
		self: self, byGUID: make(map[registry.GUID]*slot, expected), byIdentity: make(map[registry.Identity]*slot, expected), byName: make(map[string][]*slot, expected),
		own: map[registry.GUID]*slot{}, anchored: map[string]map[uint64]*slot{}, counts: map[string]*DeviceCounts{},
		templates: map[string]*registry.Profile{}, shares: new(atomic.Uint64),
	}
}

func (s *State) applyToDevice(e *journal.Entry, level int) {
	var old Device
	held := s.devices.byGUID[e.Device.Whole()]
	if held != nil {
		old = *held.Device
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
		s.devices.set(held, &d)
	default:
		if d.Forgotten || d.Registration != old.Registration {
			s.unanchor(held)
		}
		if fleet := d.Profile.Simulation.Fleet; fleet != "" && d.Profile != old.Profile {
			d.Profile = d.Profile.Sharing(s.devices.templates[fleet])
			s.devices.templates[fleet] = d.Profile
		}
		s.devices.put(d)
	}
}

func (r *devices) put(d Device) {
	held := r.byGUID[d.GUID]
	if held == nil {
		held = new(slot)
		r.byGUID[d.GUID] = held
	} else if !held.Retired {
		r.count(held.Device, -1)
		name := held.Profile.Name
		if r.byName[name] = slices.DeleteFunc(r.byName[name], func(other *slot) bool { return other == held }); len(r.byName[name]) == 0 {
			delete(r.byName, name)
		}
		delete(r.own, d.GUID)
	}
	r.set(held, &d)
	// An identity that was forgotten has had several GUIDs, and serials only rise.
	if known := r.byIdentity[d.Profile.Identity]; known == nil || d.GUID.Compare(known.GUID) > 0 {
		r.byIdentity[d.Profile.Identity] = held
	}
	if !d.Retired {
		r.count(&d, 1)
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
func (r *devices) drop(d *slot) {
	delete(r.byGUID, d.GUID)
	if r.byIdentity[d.Profile.Identity] == d {
		delete(r.byIdentity, d.Profile.Identity)
	}
	r.changed = nil // or it would keep the device in memory
}
