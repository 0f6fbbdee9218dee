package contract

import (
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// The plugin's calls, which any pod answers from MySQL. That includes a pod
// that can't start because the logs are damaged.
const (
	ListLogs Method[struct{}, Logs]    = "/control/logs"
	ReadLog  Method[LogQuery, LogPage] = "/control/log"
)

// Logs is a ledger's logs as they ended at one moment. No entry up to those ends names one beyond them.
type Logs struct {
	Incarnation       uint32         `json:"incarnation"`
	RegisterThreshold int            `json:"register_threshold"`
	BusinessThreshold int            `json:"business_threshold"`
	MinTerminals      int            `json:"min_terminals,omitempty"` // zero means 1
	Origins           map[string]Log `json:"origins"`
}

// Log is one origin's log.
type Log struct {
	PublicKey []byte `json:"public_key"`
	End       uint64 `json:"end"`
	// Removed is what the newest Cut says of it.
	Removed journal.Removal `json:"removed,omitzero"`
}

// Filter selects transactions. The zero Filter takes every entry, also those that are none.
type Filter struct {
	Transactions bool `json:"transactions"`
	// Device and Devices select the transactions of any of them. A GUID includes the device's resources,
	// unless it names one. A pod of the first release ignores Devices, so a reader applies Selects to what it gets.
	Device  *registry.GUID  `json:"device_id,omitempty"`
	Devices []registry.GUID `json:"device_ids,omitempty"`
	// Since is inclusive and Until is not. Both are microseconds since 1970, and go by when an entry was created.
	Since int64 `json:"since_us,omitempty"`
	Until int64 `json:"until_us,omitempty"`
}

// WithDevices returns the filter with these devices in place of its own. A single one goes where every pod looks for it.
func (f Filter) WithDevices(devices ...registry.GUID) Filter {
	if f.Device, f.Devices = nil, devices; len(devices) == 1 {
		f.Device, f.Devices = new(devices[0]), nil
	}
	return f
}

// AllDevices returns Device and Devices together.
func (f Filter) AllDevices() []registry.GUID {
	if f.Device == nil {
		return f.Devices
	}
	return append(slices.Clip(f.Devices), *f.Device)
}

// IsZero reports whether the filter takes every entry.
func (f Filter) IsZero() bool {
	return !f.Transactions && len(f.AllDevices()) == 0 && f.Since == 0 && f.Until == 0
}

// Selects reports whether the filter takes an entry.
func (f Filter) Selects(r *journal.Record) bool {
	devices := f.AllDevices()
	if (f.Transactions || len(devices) > 0) && !r.Kind.IsTransaction() {
		return false
	}
	ofDevice := len(devices) == 0 || slices.Contains(devices, r.Device) || slices.Contains(devices, r.Device.Whole())
	return ofDevice && (f.Since == 0 || r.Time >= f.Since) && (f.Until == 0 || r.Time < f.Until)
}

// LogQuery asks for the next rows of a log.
type LogQuery struct {
	Incarnation uint32 `json:"incarnation"`
	Origin      string `json:"origin"`
	After       uint64 `json:"after"`
	Log         Log    `json:"log"`
	// CloudEnd hides the confirmations that have come since the logs were listed.
	CloudEnd uint64 `json:"cloudEnd"`
	Filter   Filter `json:"filter"`
}

// LogPage is all the rows that a query selects up to a position. It may have none.
type LogPage struct {
	Rows    []Row  `json:"rows"`
	Through uint64 `json:"through"`
	// ByCreation says that the pod applies Since and Until to when an entry was created. A pod of the
	// first release doesn't say so: on a ledger at level 2, it would apply them to when a reading was measured.
	ByCreation bool `json:"byCreation,omitempty"`
}

// Row is an entry as it is stored. Nothing about it has been checked but Flaw.
type Row struct {
	Position    uint64 `json:"position"`
	Body        []byte `json:"body"`
	Hash        []byte `json:"hash"`
	Signature   []byte `json:"signature,omitempty"`
	ConfirmedAt int64  `json:"confirmedAt,omitempty"` // of a transaction, by the cloud
	// Flaw says that the columns by which SQL finds and shows the entry don't agree with it.
	Flaw string `json:"flaw,omitempty"`
}

// RefusalNotConfirmed is the reason of the error for the receipt of a reading that may have one later.
const RefusalNotConfirmed = "not_confirmed"
