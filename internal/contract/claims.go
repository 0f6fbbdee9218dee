package contract

import (
	"time"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Claim asks a terminal to register and simulate a Device. Repeating it changes
// nothing; changed settings take effect at once. If the name has claimed another
// identity before, that device is retired.
type Claim struct {
	Name string `json:"name"`
	// Revision is the caller's mark for these settings, and comes back in ClaimState.
	Revision string `json:"revision"`

	Type        string            `json:"type"`     // as in the Device's spec
	Class       string            `json:"class"`    // likewise
	Identity    string            `json:"identity"` // mark1+mark2[+other]
	Info        map[string]string `json:"info,omitempty"`
	AutoConfirm bool              `json:"autoConfirm"`
	Resources   []string          `json:"resources,omitempty"`
	// PublicKey, in standard base64, makes the device external: nothing is
	// simulated, and it signs for itself.
	PublicKey string `json:"publicKey,omitempty"`
	// Real turns the simulation off for a device that has no key.
	Real bool `json:"real,omitempty"`

	Suspend           bool          `json:"suspend"`
	HeartbeatInterval time.Duration `json:"heartbeatInterval"`
	TTL               time.Duration `json:"ttl"`
	// Lease makes the terminal patch spec.renewTime of the Lease DeviceLease(Name)
	// at each heartbeat. The operator makes that Lease.
	Lease             bool          `json:"lease"`
	TelemetryInterval time.Duration `json:"telemetryInterval"`
	Seed              *int64        `json:"seed,omitempty"`

	// A reading's metrics come from Metrics, or from a recording, or else from a household meter.
	Metrics map[string]registry.Generator `json:"metrics,omitempty"`
	// Recording is the Digest of a replay.Recording. If the ledger doesn't have it yet,
	// the claim ends in RefusalRecordingNeeded: call PutRecording, and claim again.
	Recording string `json:"recording,omitempty"`
	Loop      bool   `json:"loop,omitempty"`

	Firmware *registry.Firmware `json:"firmware,omitempty"`
	Member   *registry.Member   `json:"member,omitempty"`
	Wire     registry.Wire      `json:"wire,omitzero"`
}

// Simulation is how the terminal is to play the device.
func (c Claim) Simulation() registry.Simulation {
	s := registry.Simulation{
		Revision: c.Revision, Suspend: c.Suspend, Heartbeat: c.HeartbeatInterval, TTL: c.TTL, Lease: c.Lease,
		Interval: c.TelemetryInterval, Seed: c.Seed, Recording: c.Recording, Loop: c.Loop, Firmware: c.Firmware, Member: c.Member, Wire: c.Wire,
	}
	if len(c.Metrics) > 0 {
		s.Metrics = c.Metrics
	}
	return s
}

// Method returns the call that makes the claim.
func (c Claim) Method() Method[Claim, ClaimState] {
	if c.Real || c.Simulation().BeyondFirstRelease() {
		return ClaimAtLevel2
	}
	return ClaimDevice
}

// ClaimState is a terminal's word on a claimed device.
type ClaimState struct {
	Name           string `json:"name"`
	Revision       string `json:"revision"`
	GUID           string `json:"guid"`
	RegistrationTx string `json:"registrationTx"`

	// Until its registration is confirmed, at Threshold, a device sends no readings.
	Confirmed bool `json:"confirmed"`
	Weight    int  `json:"weight,omitempty"` // zero once confirmed
	Threshold int  `json:"threshold"`

	Online bool `json:"online"`
	// Awaited means that it has not been heard since it was registered, and so hasn't lapsed.
	Awaited bool `json:"awaited,omitempty"`

	// Unreachable means that an incident of its district has taken it offline.
	Unreachable bool `json:"unreachable,omitempty"`

	// Firmware is the version that it runs, if it has one.
	Firmware    string `json:"firmware,omitempty"`
	ReplayEnded bool   `json:"replayEnded,omitempty"`
	// Conflict says which of its Wire's addresses another of the terminal's devices has too.
	Conflict string `json:"conflict,omitempty"`

	// Resources holds the GUID of each attached resource, by name.
	Resources map[string]string `json:"resources,omitempty"`
}

// Claims is every live device that a Device has claimed on one terminal.
type Claims struct {
	// Version changes when anything in Devices does.
	Version string `json:"version"`
	// Unchanged means that the caller's version is current, and Devices is left out.
	Unchanged bool         `json:"unchanged,omitempty"`
	Devices   []ClaimState `json:"devices,omitempty"`
	// Fleets names, in order, the compact fleets that have live devices there.
	Fleets []string `json:"fleets,omitempty"`
}

// Release retires the device that a name has claimed, if it is still the one with this GUID.
type Release struct {
	Name string `json:"name"`
	GUID string `json:"guid"`
}

// ClaimsQuery asks for Claims, unless they are still at Version.
type ClaimsQuery struct {
	Version string `json:"version,omitempty"`
}

// Reasons of the errors that a Claim can end in, beside those of the classes
// Misdirected and Unavailable, which pass by themselves.
const (
	RefusalIdentityTaken   = "identity_taken"   // Conflict: the detail names who has it
	RefusalRecordingNeeded = "recording_needed" // NotFound
	RefusalInvalidIdentity = "invalid_identity"
)
