package contract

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
	Messages

	Traffic Traffic `json:"traffic"`
	Work    Work    `json:"work"`
	Overload

	// ReadsLevel is the highest log level that the pod's program reads. Use LevelRead.
	ReadsLevel int `json:"readsLevel,omitempty"`

	// The rest comes only from an active, and is the ledger as it has read it.
	Transactions    uint64     `json:"transactions"`
	Confirmed       uint64     `json:"confirmed"` // pruned ones included
	Pending         uint64     `json:"pending"`
	Tips            int        `json:"tips"`
	Devices         int        `json:"devices"` // this terminal's; from the cloud, all
	LastSnapshot    *time.Time `json:"lastSnapshot,omitempty"`
	SnapshotFailing bool       `json:"snapshotFailing,omitempty"`
	Failovers       []Failover `json:"failovers,omitempty"` // the last ten, oldest first
	StoredBytes     uint64     `json:"storedBytes"`
	// Online is the part of Devices that is online.
	Online int `json:"online,omitempty"`
	// PendingCommands counts this terminal's commands that have no result.
	PendingCommands int `json:"pendingCommands,omitempty"`
	// Uplinks are those that this active sends for, by name.
	Uplinks []UplinkStatus `json:"uplinks,omitempty"`
	// Districts are this terminal's.
	Districts []DistrictStatus `json:"districts,omitempty"`
	// Lost says of each of the ledger's terminals whether the cloud has lost it. It comes only from the cloud.
	Lost map[string]bool `json:"lost,omitempty"`
	// Level is the ledger's log level. It is zero from a pod that reads only level 1.
	Level int `json:"level,omitempty"`
	// LackingWeight is the part of Pending that is below its threshold.
	LackingWeight uint64 `json:"lackingWeight,omitempty"`
	// AwaitingTerminals is the part of Pending that has its weight, and lacks the approval of enough terminals.
	AwaitingTerminals int `json:"awaitingTerminals,omitempty"`
	// Behavior is how this terminal misbehaves, if it does.
	Behavior string `json:"behavior,omitempty"`
	// Slipped counts the entries that the pod has read from MySQL since it started, while a simulated partition or a withholding terminal kept them from its streams.
	Slipped uint64 `json:"slipped,omitempty"`
	// RescueForced means that this writer rescues overdue tips against the Ledger's settings, because too many transactions lack weight.
	RescueForced bool `json:"rescueForced,omitempty"`
	// Unread counts, by origin, the committed entries that have yet to arrive here.
	Unread map[string]uint64 `json:"unread,omitempty"`
	// Late means that some of those have taken longer than their link explains.
	Late bool `json:"late,omitempty"`
	// Partitioned names the terminals whose links are cut on purpose.
	Partitioned []string `json:"partitioned,omitempty"`
	// ScaledToZero names the origins whose spec asks for no pods.
	ScaledToZero []string `json:"scaledToZero,omitempty"`
	// Scenario and Phase name what is running on the ledger, if anything is.
	Scenario string `json:"scenario,omitempty"`
	Phase    string `json:"phase,omitempty"`
	// Clock is the pod's time, by which it ends a Scenario's faults.
	Clock time.Time `json:"clock,omitzero"`
	// Origins names every log that has an entry, also of terminals that have left. It comes only from the cloud.
	Origins []string `json:"origins,omitempty"`
	// Incarnation tells this ledger from the one before a reset. It is zero from a pod of the first release.
	Incarnation uint32 `json:"incarnation,omitempty"`
}

// Lagging means that entries are late, and that no partition explains it.
func (s Status) Lagging() bool { return s.Late && len(s.Partitioned) == 0 }

// AllUnread sums Unread.
func (s Status) AllUnread() (n uint64) {
	for _, unread := range s.Unread {
		n += unread
	}
	return n
}

// DistrictStatus is how far a district has come.
type DistrictStatus struct {
	Run string `json:"run"`
	// Revision is that of its transformer's claim, which has the plan.
	Revision string    `json:"revision"`
	Time     time.Time `json:"time"`
	Finished bool      `json:"finished,omitempty"`
	// Incomplete means that the clock has not begun, because a meter is missing.
	Incomplete bool `json:"incomplete,omitempty"`
	// Waiting names a suspended meter that holds the clock up: the transformer, or at the end any other.
	Waiting string `json:"waiting,omitempty"`
	// Late describes the plan's incidents that were added after their time.
	Late []string `json:"late,omitempty"`
}

// Work is what a pod has written since it started.
type Work struct {
	Entries       uint64  `json:"entries"`
	Readings      uint64  `json:"readings"`
	Confirmations uint64  `json:"confirmations"` // of readings
	Waited        float64 `json:"waited"`        // the seconds that those readings waited, summed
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
	ReasonStorageLost    = "StorageLost"       // the active couldn't reach MySQL, and a standby could
	ReasonRestarted      = "Restarted"         // the holder came back before anyone took over
	ReasonVacant         = "Vacant"            // nobody held the Lease
)
