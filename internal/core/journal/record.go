// Package journal defines an origin's log: the canonical bytes of an entry, the
// hash chain through the entries, and the signature on each group. It does no I/O.
package journal

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Kind says what an entry records. The numbers are stored.
type Kind uint8

// The kinds of entry. The first three are transactions, which form the DAG.
const (
	Genesis  Kind = 0
	Register Kind = 1
	Reading  Kind = 2
	Confirm  Kind = 3  // the cloud confirms Subject
	Update   Kind = 4  // Device has a new Profile
	Retire   Kind = 5  // Device is gone, and keeps its GUID
	Offline  Kind = 6  // Device has lapsed
	Online   Kind = 7  // Device has reconnected
	Count    Kind = 8  // a heartbeat of Device has brought Counters
	Forget   Kind = 9  // Device is gone, and its identity is free to get another GUID
	Cut      Kind = 10 // the cloud lets retention take what is in Removals

	// From level 2 on.
	Level        Kind = 11 // the rest of this log may use what Level brings
	ConfirmRange Kind = 12 // the cloud confirms the readings in Range
	Command      Kind = 13 // Device is to carry out Order
	Result       Kind = 14 // the command Subject, whose Order it repeats, has ended with Outcome
	Failover     Kind = 15 // another pod has become this origin's active, as Takeover says
	Lost         Kind = 16 // the cloud has not heard from Terminal since Heard
	Back         Kind = 17 // the cloud hears from Terminal again
	Tick         Kind = 18 // the clock of the district whose transformer is Device has come to Tick
	ReplayEnded  Kind = 19 // Device has played the last row of its recording
)

// IsTransaction reports whether entries of the kind are part of the DAG.
func (k Kind) IsTransaction() bool { return k <= Reading }

// IsClouds reports whether only the cloud writes entries of the kind.
func (k Kind) IsClouds() bool {
	return k == Confirm || k == ConfirmRange || k == Cut || k == Lost || k == Back
}

// IsAnyOrigins reports whether both the cloud and terminals write entries of the kind.
func (k Kind) IsAnyOrigins() bool { return k == Level || k == Failover }

// IsAboutDevice reports whether entries of the kind name a device, and so only terminals write them.
func (k Kind) IsAboutDevice() bool { return !k.IsClouds() && !k.IsAnyOrigins() }

// Request identifies a client's write, so that a retry takes effect once.
type Request struct {
	Key    [16]byte `cbor:"1,keyasint"` // a digest of the idempotency key
	Digest [8]byte  `cbor:"2,keyasint"` // a digest of what was asked
}

// NewRequest digests an idempotency key and the request that it came with.
func NewRequest(key string, content []byte) Request {
	k, d := sha256.Sum256([]byte(key)), sha256.Sum256(content)
	return Request{Key: [16]byte(k[:]), Digest: [8]byte(d[:])}
}

// ClockTick moves a district's clock.
type ClockTick struct {
	Step uint64 `cbor:"1,keyasint"`
	// Due is when the step was due, in microseconds since 1970. The next is timed from it.
	Due int64 `cbor:"2,keyasint"`
	// Finished means that this is the last step, and that every meter that can has sent it.
	Finished bool `cbor:"3,keyasint,omitempty"`
}

// Record is the content of an entry.
type Record struct {
	Ref
	Kind Kind  `cbor:"3,keyasint"`
	Time int64 `cbor:"4,keyasint"` // microseconds since 1970, on the origin's clock

	Round   uint64 `cbor:"5,keyasint,omitempty"` // counts the origin's transactions
	Parents []Link `cbor:"6,keyasint,omitempty"`
	// Subject is what a confirmation confirms, a reading's identity anchor, or a result's command.
	Subject Link `cbor:"7,keyasint,omitzero"`

	// Device has a resource number only in a reading. A confirmation names it only for a registration.
	Device registry.GUID `cbor:"8,keyasint,omitzero"`
	// Generation counts the device's registrations. It orders the entries of
	// different terminals about one device, whichever arrives first.
	Generation  uint64            `cbor:"9,keyasint,omitempty"`
	Profile     *registry.Profile `cbor:"10,keyasint,omitempty"`
	AutoConfirm bool              `cbor:"11,keyasint,omitempty"`
	// DeviceKey is set by a registration; its readings are checked against it.
	DeviceKey       []byte `cbor:"12,keyasint,omitempty"`
	DeviceSignature []byte `cbor:"13,keyasint,omitempty"`
	Sequence        uint64 `cbor:"14,keyasint,omitempty"` // counts the device's readings

	Request  Request           `cbor:"15,keyasint,omitzero"`
	Counters registry.Counters `cbor:"16,keyasint,omitzero"`

	// Removals names every log that has been cut so far, so the newest Cut is all that a reader needs.
	Removals map[string]Removal `cbor:"17,keyasint,omitempty"`

	Level int    `cbor:"18,keyasint,omitempty"`
	Range *Range `cbor:"19,keyasint,omitempty"`

	// MeasuredAt is when a reading was measured, in microseconds since 1970, if it says so.
	MeasuredAt int64 `cbor:"20,keyasint,omitempty"`
	// TimeUnsigned means that a device has signed the reading without its MeasuredAt.
	TimeUnsigned bool `cbor:"21,keyasint,omitempty"`
	// Part counts, from 1, the readings of a batch. They share one Request.
	Part uint16 `cbor:"22,keyasint,omitempty"`
	// SenderSequence is the sender's own number for a reading whose Sequence the terminal has counted.
	SenderSequence *uint64 `cbor:"23,keyasint,omitzero"`

	// Returns means that the entry brings its device back online.
	Returns  bool      `cbor:"24,keyasint,omitempty"`
	Order    *Order    `cbor:"25,keyasint,omitempty"`
	Outcome  *Outcome  `cbor:"26,keyasint,omitempty"`
	Takeover *Takeover `cbor:"27,keyasint,omitempty"`
	Terminal string    `cbor:"28,keyasint,omitempty"`
	Heard    int64     `cbor:"29,keyasint,omitempty"`

	Tick *ClockTick `cbor:"30,keyasint,omitempty"`
	// Tally is a district's meter as this reading leaves it.
	Tally *registry.Tally `cbor:"31,keyasint,omitempty"`
	// Unreachable means that an incident has taken the device offline, and that only a reading brings it back.
	Unreachable bool `cbor:"32,keyasint,omitempty"`
	// Energy is the register of a simulated household meter, in millijoules, after a reading or at a registration.
	Energy int64 `cbor:"33,keyasint,omitempty"`

	// Payload is a reading's JSON. It has the highest key, so that it ends the
	// canonical bytes and SQL can cut it out of them.
	Payload []byte `cbor:"255,keyasint,omitempty"`
}

// Measured returns when a reading was measured. For one that doesn't say, that is when its terminal accepted it.
func (r *Record) Measured() int64 { return cmp.Or(r.MeasuredAt, r.Time) }

// SignedBytes returns what a reading's DeviceSignature is on.
func (r *Record) SignedBytes() []byte {
	if r.MeasuredAt == 0 || r.TimeUnsigned {
		return registry.SignedBytes(r.Device, r.Sequence, r.Payload)
	}
	return registry.SignedBytesWithTime(r.Device, r.Sequence, r.MeasuredAt, r.Payload)
}

// Entry is a record with its canonical bytes, and its ID, which is their hash.
type Entry struct {
	Record
	Body []byte
	ID   Hash
}

// Link returns the name by which later entries refer to this one.
func (e *Entry) Link() Link { return Link{Ref: e.Ref, ID: e.ID} }

var canonical = must(cbor.CoreDetEncOptions().EncMode())

// NewEntry gives a record its canonical bytes: deterministic CBOR (RFC 8949, section 4.2.1).
func NewEntry(r Record) Entry {
	body := must(canonical.Marshal(&r))
	return Entry{Record: r, Body: body, ID: sha256.Sum256(body)}
}

// Decode reads an entry's canonical bytes.
func Decode(body []byte) (e Entry, _ error) {
	if err := e.decode(body); err != nil {
		return Entry{}, err
	}
	return e, nil
}

func (e *Entry) decode(body []byte) error {
	e.Body, e.ID = body, sha256.Sum256(body)
	if err := cbor.Unmarshal(body, &e.Record); err != nil {
		return fmt.Errorf("not an entry: %w", err)
	}
	switch {
	case e.Kind == Genesis || e.Kind > ReplayEnded:
		return fmt.Errorf("entry %s is of unknown kind %d", e.Ref, e.Kind)
	case e.Kind.IsTransaction() && len(e.Parents) == 0:
		return fmt.Errorf("transaction %s has no parents", e.Ref)
	case (e.Kind == Register || e.Kind == Update) && e.Profile == nil:
		return fmt.Errorf("entry %s has no device profile", e.Ref)
	case e.Kind == ConfirmRange && e.Range == nil:
		return fmt.Errorf("entry %s has no range", e.Ref)
	case !e.complete():
		return fmt.Errorf("entry %s lacks what its kind, %d, must have", e.Ref, e.Kind)
	case e.Level > TopLevel:
		return &LevelError{Ref: e.Ref, Level: e.Level}
	}
	return nil
}

func (r *Record) complete() bool {
	switch r.Kind {
	case Command:
		return r.Order != nil
	case Result:
		return r.Order != nil && r.Outcome != nil && Pending < r.Outcome.Status && r.Outcome.Status <= Expired
	case Failover:
		return r.Takeover != nil
	case Tick:
		return r.Tick != nil
	case Lost, Back:
		return r.Terminal != ""
	}
	return true
}

// must is for encodings that can fail only if a type in this package is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
