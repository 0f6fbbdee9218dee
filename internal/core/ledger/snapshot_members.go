package ledger

import (
	"cmp"

	"github.com/fxamacker/cbor/v2"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// member is a Device whose Profile is nil, and what that has of its own.
type member struct {
	_      struct{} `cbor:",toarray"`
	Device Device
	Own    registry.Own
}

// membersPerPart is larger than perPart, since members are small.
const membersPerPart = 512

// encodeMembers writes the devices of compact fleets, those with like profiles together. It returns the others.
func encodeMembers(encoder *cbor.Encoder, all []*Device) (others []*Device, err error) {
	open := map[[2]string]*part{}
	flush := func(p *part) {
		if len(p.Members) > 0 {
			err, p.Members = cmp.Or(err, encoder.Encode(p)), p.Members[:0]
		}
	}
	for _, d := range all {
		settings := &d.Profile.Simulation
		key := [2]string{settings.Fleet, settings.Revision}
		if open[key] == nil && settings.Fleet != "" {
			open[key] = &part{Template: d.Profile}
		}
		p := open[key]
		if p == nil || !d.Profile.IsLike(p.Template) {
			others = append(others, d)
			continue
		}
		p.Members = append(p.Members, member{Device: *d, Own: d.Profile.Own()})
		if p.Members[len(p.Members)-1].Device.Profile = nil; len(p.Members) == membersPerPart {
			flush(p)
		}
	}
	for _, p := range open {
		flush(p)
	}
	return others, err
}
