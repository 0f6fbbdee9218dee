package query

import (
	"encoding/json"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
)

// Transaction is a transaction as clients see it. Times are seconds since 1970.
type Transaction struct {
	ID                string     `json:"tx_id"`
	Type              string     `json:"tx_type" enum:"genesis,register,business"`
	SourceTerminalID  string     `json:"source_terminal_id"`
	SourceTerminalKey []byte     `json:"source_terminal_pubkey"`
	ParentIDs         []string   `json:"parent_ids"`
	Timestamp         float64    `json:"timestamp"`
	CreatedRound      uint64     `json:"created_round"`
	PayloadHash       string     `json:"payload_hash" doc:"SHA-256 of data_payload's bytes"`
	TerminalSignature []byte     `json:"terminal_signature" doc:"on the head of the group that holds the transaction"`
	DeviceID          *string    `json:"device_id"`
	DeviceKey         []byte     `json:"device_pubkey"`
	TargetTerminalID  string     `json:"target_terminal_id"`
	Attributes        Attributes `json:"attributes"`
	Payload           *Payload   `json:"payload"`
	CumulativeWeight  int        `json:"cumulative_weight"`
	Status            string     `json:"status" enum:"genesis,pending,confirmed,soft_deleted,hard_deleted"`
	Tombstone         *Tombstone `json:"tombstone"`

	ConfirmedAt         *float64 `json:"confirmed_at"`
	SoftPruneNotifiedAt *float64 `json:"soft_prune_notified_at"`
	SoftPrunedAt        *float64 `json:"soft_pruned_at"`
	HardPrunedAt        *float64 `json:"hard_pruned_at"`
}

// Attributes place a transaction in its terminal's log, and a reading among its device's.
type Attributes struct {
	Position       uint64 `json:"position"`
	Sequence       uint64 `json:"sequence,omitempty"`
	IdentityAnchor string `json:"identity_anchor,omitempty"`

	MeasuredAt     *float64 `json:"measured_at,omitempty" doc:"if the reading says when it was measured"`
	TimeUnsigned   bool     `json:"time_unsigned,omitempty" doc:"its device has signed it without measured_at"`
	SenderSequence *uint64  `json:"sender_sequence,omitempty" doc:"the sender's own number, where the terminal counts sequence"`
}

// Payload is a reading's data, or what a registration says of its device.
type Payload struct {
	Data            json.RawMessage `json:"data_payload,omitempty"`
	DeviceSignature []byte          `json:"device_signature,omitempty"`

	DeviceName string          `json:"device_name,omitempty"`
	Type       string          `json:"type,omitempty"`
	Identity   string          `json:"identity_info,omitempty"`
	Info       json.RawMessage `json:"other_info,omitempty"`
}

// Tombstone is what a terminal keeps of a reading once it has dropped the payload.
type Tombstone struct {
	ID          string   `json:"tx_id"`
	Type        string   `json:"tx_type"`
	ParentIDs   []string `json:"parent_ids"`
	ConfirmedAt float64  `json:"confirmed_at"`
}

var typeNames = map[journal.Kind]string{journal.Genesis: "genesis", journal.Register: "register", journal.Reading: "business"}

// describe shows a transaction. The state lends the key of a reading's device; the terminal's key is left to the caller.
func describe(s *ledger.State, tx *ledger.Transaction, weight int) Transaction {
	r := &tx.Record
	t := Transaction{
		ID: tx.ID.String(), Type: typeNames[r.Kind], SourceTerminalID: r.Origin, TargetTerminalID: r.Origin,
		ParentIDs: make([]string, len(r.Parents)), Timestamp: seconds(r.Time), CreatedRound: r.Round,
		PayloadHash: tx.PayloadHash.String(), TerminalSignature: tx.Signature,
		Attributes: Attributes{Position: r.Position}, CumulativeWeight: weight, Status: status(tx),
		ConfirmedAt: optional(tx.ConfirmedAt), SoftPrunedAt: optional(tx.SoftPrunedAt),
	}
	for i, parent := range r.Parents {
		t.ParentIDs[i] = parent.ID.String()
	}
	if r.Kind == journal.Genesis {
		return t
	}
	t.DeviceID = new(r.Device.String())
	if r.Kind == journal.Register {
		p := r.Profile
		t.DeviceKey = r.DeviceKey
		t.Payload = &Payload{DeviceName: p.Name, Type: p.Identity.Type.String(), Identity: p.Given, Info: json.RawMessage(p.Info)}
		return t
	}

	t.Attributes.Sequence, t.Attributes.IdentityAnchor = r.Sequence, r.Subject.ID.String()
	t.Attributes.MeasuredAt, t.Attributes.TimeUnsigned, t.Attributes.SenderSequence = optional(r.MeasuredAt), r.TimeUnsigned, r.SenderSequence
	t.SoftPruneNotifiedAt = t.ConfirmedAt // a confirmation is also the notice to prune
	t.DeviceKey = s.DeviceKey(r.Subject.Ref)
	if tx.SoftPrunedAt == 0 {
		t.Payload = &Payload{Data: r.Payload, DeviceSignature: r.DeviceSignature}
	} else {
		t.Tombstone = &Tombstone{ID: t.ID, Type: t.Type, ParentIDs: t.ParentIDs, ConfirmedAt: seconds(tx.ConfirmedAt)}
		t.HardPrunedAt = optional(tx.HardPrunedAt)
	}
	return t
}

// status calls a reading confirmed wherever its payload is still to be had: at the cloud, and in the archive.
func status(tx *ledger.Transaction) string {
	switch {
	case tx.Record.Kind == journal.Genesis:
		return "genesis"
	case !tx.Confirmed():
		return "pending"
	case tx.SoftPrunedAt == 0:
		return "confirmed"
	case tx.HardPrunedAt == 0:
		return "soft_deleted"
	}
	return "hard_deleted"
}

func seconds(micros int64) float64 { return float64(micros) / 1e6 }

func optional(micros int64) *float64 {
	if micros == 0 {
		return nil
	}
	return new(seconds(micros))
}

// summarise counts the state as an origin would.
func summarise(s *ledger.State, origin string, left func(string) bool) Summary {
	c := s.Counts()
	counts := Counts{Pending: c.Pending, Confirmed: c.Registered, SoftDeleted: c.Settling, HardDeleted: c.Pruned, Genesis: c.Genesis}
	if origin == s.Config().Cloud {
		counts = Counts{Pending: c.Pending, Confirmed: c.Confirmed(), Genesis: c.Genesis}
	}
	return Summary{TerminalID: origin, TxTotal: c.Total(), TipCount: s.Tips(), DeviceCount: s.DeviceCounts(origin, left).All, Counts: counts}
}
