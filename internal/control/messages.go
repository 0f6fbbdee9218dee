package control

import "time"

// Check is the state of something that a pod depends on, ready to become a
// condition. Reason is in CamelCase. Message is the same for as long as the
// cause is.
type Check struct {
	OK      bool   `json:"ok"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// ReasonStarting is the reason of a Check that has had no time to pass or fail.
const ReasonStarting = "Starting"

// Status is what a pod says of itself. It answers from the moment it starts,
// before it is ready and also while MySQL is out of reach.
type Status struct {
	Pod string `json:"pod"`

	// Active means that the pod holds the epoch. With Storage.OK, a write would succeed now.
	Active    bool   `json:"active"`
	Epoch     uint64 `json:"epoch"`
	PublicKey string `json:"publicKey"` // standard base64

	// Standbys are the pods that are connected to this active, and could take over.
	Standbys []string `json:"standbys,omitempty"`

	Storage Check  `json:"storage"`
	Cache   Check  `json:"cache"`
	Broker  *Check `json:"broker,omitempty"` // only from an active with MQTT

	// The rest comes only from an active, and is the ledger as it has read it.
	Transactions uint64     `json:"transactions"`
	Confirmed    uint64     `json:"confirmed"` // pruned ones included
	Pending      uint64     `json:"pending"`
	Tips         int        `json:"tips"`
	Devices      int        `json:"devices"` // this terminal's; from the cloud, all
	LastSnapshot *time.Time `json:"lastSnapshot,omitempty"`
	Failovers    []Failover `json:"failovers,omitempty"` // the last ten, oldest first
}

// Failover is one change of an origin's active pod.
type Failover struct {
	Epoch  uint64    `json:"epoch"` // the epoch that it began
	Time   time.Time `json:"time"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Reason string    `json:"reason"`
}

// Why an origin's active pod changed.
const (
	ReasonHandover       = "Handover"          // the active was stopping
	ReasonRequested      = "Requested"         // a user asked
	ReasonRefused        = "ConnectionRefused" // the active's process was gone
	ReasonMissedRenewals = "MissedRenewals"    // the active was frozen, lost or cut off
	ReasonRestarted      = "Restarted"         // the holder came back before anyone took over
	ReasonVacant         = "Vacant"            // nobody held the Lease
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

	Suspend           bool          `json:"suspend"`
	HeartbeatInterval time.Duration `json:"heartbeatInterval"`
	TTL               time.Duration `json:"ttl"`
	// Lease makes the terminal patch spec.renewTime of the Lease DeviceLease(Name)
	// at each heartbeat. The operator makes that Lease.
	Lease             bool          `json:"lease"`
	TelemetryInterval time.Duration `json:"telemetryInterval"`
	Seed              *int64        `json:"seed,omitempty"`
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
}

// Claims is every live device that a Device has claimed on one terminal.
type Claims struct {
	// Version changes when anything in Devices does.
	Version string `json:"version"`
	// Unchanged means that the caller's version is current, and Devices is left out.
	Unchanged bool         `json:"unchanged,omitempty"`
	Devices   []ClaimState `json:"devices,omitempty"`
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

// Reasons of the faults that a Claim can end in, beside those of the classes
// Misdirected and Unavailable, which pass by themselves.
const (
	FaultIdentityTaken   = "identity_taken" // Conflict: the detail names who has it
	FaultInvalidIdentity = "invalid_identity"
)
