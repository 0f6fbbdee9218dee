package podtest

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

// Reason returns the reason that a client gets for an error, or "" if there is no error.
func Reason(err error) string {
	if err == nil {
		return ""
	}
	return problem.From(err).Reason
}

// RegisterWith registers a device as a client's request would.
func (p *Pod) RegisterWith(r gate.RegisterRequest) registry.GUID {
	return Must(p.Gate.Register(p.grid.T.Context(), Must(r.Parse()), journal.Request{})).Entry.Device
}

// PublicKey returns the public half of Key(name), as a device that signs for itself sends it.
func PublicKey(name string) string {
	return base64.StdEncoding.EncodeToString(Key(name).Public().(ed25519.PublicKey))
}

// Signed returns a reading that is signed with Key(name).
func Signed(name string, device registry.GUID, sequence uint64, payload string) gate.Reading {
	signature := ed25519.Sign(Key(name), registry.SignedBytes(device, sequence, []byte(payload)))
	return gate.Reading{Device: device, Sequence: sequence, Payload: []byte(payload), Signature: signature}
}

// NewClaim returns the claim of a simulated device that, once a simulator runs, acts every 10 ms.
func NewClaim(name string) contract.Claim {
	return contract.Claim{
		Name: name, Identity: "claimed+" + name, AutoConfirm: true,
		HeartbeatInterval: 10 * time.Millisecond, TelemetryInterval: 10 * time.Millisecond, TTL: time.Hour,
	}
}

// FleetClaim returns the claim of a share of a compact fleet, whose devices are as NewClaim's.
func FleetClaim(fleet string, first, step, end int) contract.FleetClaim {
	return contract.FleetClaim{Fleet: fleet, First: first, Step: step, End: end, Template: NewClaim(fleet + "-0")}
}

// Claim makes a claim, and returns its device.
func (p *Pod) Claim(c contract.Claim) registry.GUID {
	Check(p.Gate.Claim(p.grid.T.Context(), c))
	return Must(registry.ParseGUID(Must(p.Authority.Claim(c.Name)).GUID))
}

// Command issues the command that a body asks for, and returns its ID.
func (p *Pod) Command(device registry.GUID, body string) journal.Hash {
	return Must(p.Gate.Command(Must(gate.ParseCommand(device, []byte(body))), journal.Request{}).Wait(p.grid.T.Context())).Entry.ID
}

// Outcome returns a command's status in MySQL, and after a space its result, if it has one.
func (p *Pod) Outcome(command journal.Hash) string {
	c := event.CommandOf(&Must(p.Store.Command(p.grid.T.Context(), command))[0], "")
	return strings.TrimSpace(c.Status + " " + string(c.Result))
}

// Device returns what the pod's state says of a device.
func (p *Pod) Device(guid registry.GUID) (d ledger.Device) {
	p.State.Read(func(s *ledger.State) { d, _ = s.Device(guid) })
	return d
}

// Payloads returns the payloads of a device's readings in MySQL, in the order of the pod's log.
func (p *Pod) Payloads(device registry.GUID) (payloads []string) {
	for position := uint64(0); ; {
		groups := Must(p.Store.Groups(p.grid.T.Context(), p.Origin, position))
		if len(groups) == 0 {
			return payloads
		}
		for _, g := range groups {
			for _, body := range g.Bodies {
				if e := Must(journal.Decode(body)); e.Kind == journal.Reading && e.Device == device {
					payloads = append(payloads, string(e.Payload))
				}
			}
			position = g.Head.Position
		}
	}
}

// ClaimDistrict claims the meters of the district north, or gives it another plan, and returns their GUIDs by place.
func (p *Pod) ClaimDistrict(plan registry.Plan) (guids []registry.GUID) {
	for place := range plan.Grid.Customers() + 1 {
		guids = append(guids, p.Claim(DistrictClaim(plan, place)))
	}
	return guids
}

// DistrictClaim returns the claim of one meter of the district north.
func DistrictClaim(plan registry.Plan, place int) contract.Claim {
	c := NewClaim(district.DeviceName("north", place))
	if c.Member = (&registry.Member{District: "north", Run: "first", Place: place}); place == registry.TransformerPlace {
		c.Member.Plan = &plan
	}
	return c
}
