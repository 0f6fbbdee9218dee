package journal

import "github.com/fusionsim/fusionsim/internal/core/registry"

// Order is what a command asks of its device.
type Order struct {
	Name   string `cbor:"1,keyasint"`
	Params []byte `cbor:"2,keyasint,omitempty"` // a JSON object
	// The command expires at Deadline, unless it has a result. Both are in microseconds since 1970.
	Issued   int64 `cbor:"3,keyasint"`
	Deadline int64 `cbor:"4,keyasint"`
	// IssuedBy is empty for a command that came over HTTP. RequestID is its sender's own ID for it.
	IssuedBy  string `cbor:"5,keyasint,omitempty"`
	RequestID string `cbor:"6,keyasint,omitempty"`
}

// Status says how far a command has come. The numbers are stored.
type Status uint8

// The statuses. Expired means that the outcome is unknown.
const (
	Pending Status = iota
	Succeeded
	Failed
	Expired
)

// StatusNames are the names that users see, by Status.
var StatusNames = []string{"pending", "succeeded", "failed", "expired"}

func (s Status) String() string { return StatusNames[s] }

// Outcome is how a command has ended.
type Outcome struct {
	Status Status `cbor:"1,keyasint"`
	Result []byte `cbor:"2,keyasint,omitempty"` // JSON
	// Controls are a simulated device's from here on, if the command has changed them.
	Controls *registry.Controls `cbor:"3,keyasint,omitzero"`
	// Incident is one that the command has added to its transformer's district.
	Incident *registry.Incident `cbor:"4,keyasint,omitempty"`
}

// Takeover describes the failover that began an epoch.
type Takeover struct {
	Epoch  uint64 `cbor:"1,keyasint" json:"epoch"`
	From   string `cbor:"2,keyasint" json:"from"`
	To     string `cbor:"3,keyasint" json:"to"`
	Reason string `cbor:"4,keyasint" json:"reason"`
}
