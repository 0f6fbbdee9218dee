package ledger

import (
	"crypto/ed25519"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// planned is an admitted write. Its record still lacks what needs a device's
// key, and the IDs of those parents that are in the same group.
type planned struct {
	journal.Record
	profile *registry.Profile // of its device, if it has one
	public  []byte            // that device's key, if it has been registered
}

// Finish signs for the devices that don't sign for themselves, and returns the group's entries. The key is the origin's.
func (d *Draft) Finish(key ed25519.PrivateKey) []journal.Entry {
	entries := make([]journal.Entry, len(d.planned))
	for i := range d.planned {
		r, profile := &d.planned[i].Record, d.planned[i].profile
		switch {
		case !r.Kind.IsTransaction() || profile.External():
		case r.Kind == journal.Register:
			r.DeviceKey = registry.DeviceKey(key, r.Device, *profile).Public().(ed25519.PublicKey)
		default:
			r.DeviceSignature = registry.Sign(registry.RegisteredKey(key, r.Device.Whole(), profile, d.planned[i].public), r.SignedBytes())
		}
		for j, parent := range r.Parents {
			if parent.Origin == r.Origin && parent.Position > d.Previous.Position {
				r.Parents[j].ID = entries[parent.Position-d.Previous.Position-1].ID
			}
		}
		entries[i] = journal.NewEntry(*r)
	}
	return entries
}
