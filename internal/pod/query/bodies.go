package query

import (
	"bytes"
	"encoding/json"
	"time"
)

// Envelope wraps every answer.
type Envelope[T any] struct {
	Code    int    `json:"code" doc:"0, or the HTTP status times 100"`
	Message string `json:"message" doc:"ok, or a stable name for the error"`
	Detail  string `json:"detail,omitempty" doc:"the cause of an error, for people"`
	Data    T      `json:"data"`
}

// Encode returns the body of an answer. Users' text and numbers come out as they went in.
func Encode(body any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return buffer.Bytes(), err
}

// OK returns the body of a successful answer.
func OK(data any) ([]byte, error) { return Encode(Envelope[any]{Message: "ok", Data: data}) }

// Summary is the ledger in numbers, as one origin has read it.
type Summary struct {
	TerminalID  string `json:"terminal_id"`
	TxTotal     uint64 `json:"tx_total"`
	TipCount    int    `json:"tip_count"`
	DeviceCount int    `json:"device_count"`
	Counts      Counts `json:"counts"`
}

// Counts divides tx_total by status.
type Counts struct {
	Pending     uint64 `json:"pending"`
	Confirmed   uint64 `json:"confirmed"`
	SoftDeleted uint64 `json:"soft_deleted"`
	HardDeleted uint64 `json:"hard_deleted"`
	Genesis     uint64 `json:"genesis"`
}

// Storage is how an origin's snapshots stand.
type Storage struct {
	SnapshotRestored bool        `json:"snapshot_restored"`
	Persistence      Persistence `json:"async_persistence"`
}

// Persistence counts the snapshots of the active pod. Entries don't wait for them: each is committed before it is acknowledged.
type Persistence struct {
	Mode      string  `json:"mode"`
	Submitted uint64  `json:"submitted_batches"`
	Completed uint64  `json:"completed_batches"`
	LastError *string `json:"last_error"`
}

// Fusion is one terminal in a list. Its summary is null if it has not been heard from.
type Fusion struct {
	TerminalID string   `json:"terminal_id"`
	Summary    *Summary `json:"summary"`
}

// Health is the answer of /api/health.
type Health struct {
	Service          string   `json:"service"`
	Mode             string   `json:"mode" doc:"the cache mode"`
	Storage          *Storage `json:"storage"`
	Cloud            *Summary `json:"cloud"`
	Fusions          []Fusion `json:"fusions"`
	SimulatedDevices int      `json:"simulated_device_count"`
}

// Topology is the answer of /api/topology.
type Topology struct {
	Storage *Storage `json:"storage"`
	Cloud   *Summary `json:"cloud"`
	Fusions []Fusion `json:"fusions"`
	Devices []Device `json:"devices"`
}

// CloudLedger is the answer of /api/cloud/ledger.
type CloudLedger struct {
	Summary      Summary       `json:"summary"`
	Transactions []Transaction `json:"transactions"`
	ArchiveSize  uint64        `json:"archive_size" doc:"confirmed readings"`
	Storage      Storage       `json:"storage"`
}

// TerminalLedger is the answer of /api/fusions/{terminal}/ledger.
type TerminalLedger struct {
	TerminalID   string        `json:"terminal_id"`
	Summary      Summary       `json:"summary"`
	Transactions []Transaction `json:"transactions"`
	Storage      Storage       `json:"storage"`
}

// Device is one device in a list.
type Device struct {
	DeviceID   string          `json:"device_id"`
	DeviceName string          `json:"device_name"`
	TerminalID string          `json:"terminal_id"`
	SignPubkey []byte          `json:"sign_pubkey"`
	Bootstrap  bool            `json:"bootstrap_identity"`
	Online     bool            `json:"online"`
	Liveness   Liveness        `json:"liveness,omitempty" enum:"online,offline,unknown" doc:"unknown while its terminal is not heard from"`
	LastSeen   *time.Time      `json:"last_seen" doc:"the time of its latest entry that shows life"`
	Firmware   *string         `json:"firmware_version" doc:"what a simulated device runs, if that has been set"`
	Fleet      string          `json:"compact_fleet,omitempty" doc:"the DeviceFleet of a device that has no Device resource"`
	Value      json.RawMessage `json:"value,omitempty" doc:"with keyword, that key's value in other_info"`
}

// Written is what the answers to all writes share.
type Written struct {
	Accepted      bool    `json:"accepted"`
	DeviceID      string  `json:"device_id"`
	TerminalID    string  `json:"terminal_id"`
	CloudSummary  Summary `json:"cloud_summary" doc:"the cloud's summary of the logs as far as this terminal has read them"`
	FusionSummary Summary `json:"fusion_summary"`
	Storage       Storage `json:"storage"`
}

// Registered answers a registration.
type Registered struct {
	Outcome
	Written
	Resources  map[string]string `json:"resources" doc:"the GUID of each attached resource, by name"`
	DeviceName string            `json:"device_name"`
	RegisterTx Transaction       `json:"register_tx"`
}

// Recorded answers a reading.
type Recorded struct {
	Written
	BusinessTx Transaction `json:"business_tx"`
}
