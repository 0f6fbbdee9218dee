package registry

import (
	"strings"
)

// Own is the parts of a profile in which the devices of a compact fleet differ.
type Own struct {
	_     struct{} `cbor:",toarray"`
	Given string   // its identity: a namespace, a plus sign, and its name
	Seed  *int64
}

// Own returns those parts.
func (p *Profile) Own() Own { return Own{Given: p.Given, Seed: p.Simulation.Seed} }

// With returns the profile of another device of the same fleet. It takes no memory of its own for what both have.
func (p *Profile) With(own Own) *Profile {
	other := *p
	other.Given, other.Simulation.Seed = own.Given, own.Seed
	other.Name = strings.TrimPrefix(strings.TrimPrefix(own.Given, p.Identity.Mark1), "+")
	other.Identity.Mark2 = other.Name
	return &other
}

// IsLike reports whether template.With(p.Own()) is equal to p.
func (p *Profile) IsLike(template *Profile) bool { return template.With(p.Own()).Equal(p) }

// Sharing returns an equal profile, which shares what it can with a template. That may be nil.
func (p *Profile) Sharing(template *Profile) *Profile {
	if template != nil {
		if shared := template.With(p.Own()); shared.Equal(p) {
			return shared
		}
	}
	return p
}
