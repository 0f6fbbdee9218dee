package gate

import (
	"crypto/sha256"

	"github.com/fusionsim/fusionsim/internal/core/decode"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Reading is a reading as an edge offers it. One with a payload must come from
// package decode, which checks the payload. RequestOf digests its JSON.
type Reading struct {
	Device    registry.GUID `json:"device"`
	Payload   []byte        `json:"payload"` // nil for a simulated one
	Sequence  uint64        `json:"sequence"`
	Signature []byte        `json:"signature"`
	// Numbered tells a Sequence of 0 from none.
	Numbered   bool  `json:"numbered,omitempty"`
	MeasuredAt int64 `json:"measuredAt,omitempty"`
	// Part counts, from 1, the readings that share a batch's Request.
	Part uint16 `json:"part,omitempty"`
	// Request makes a repetition take effect once. A simulated device never repeats a reading, and leaves it out.
	Request journal.Request `json:"-"`
	// These two are those of ledger.Write, for a district's meter.
	Tally     *registry.Tally `json:"-"`
	AfterStep uint64          `json:"-"`
}

// NewReading returns what a decoded reading is for a device.
func NewReading(device registry.GUID, d decode.Reading) Reading {
	r := Reading{Device: device, Payload: d.Payload, Signature: d.Signature, MeasuredAt: d.MeasuredAt}
	if r.Numbered = d.Sequence != nil; r.Numbered {
		r.Sequence = *d.Sequence
	}
	return r
}

// Digested leaves out what the first release didn't digest of the same reading.
func (r Reading) Digested() any {
	r.Numbered = false
	return r
}

// SequenceKey returns the idempotency key that the reading's sequence number makes, if it has one.
// The key covers the data and the time too, so a device that counts from 1 again loses nothing new.
func (r Reading) SequenceKey() string {
	if !r.Numbered {
		return ""
	}
	record := journal.Record{Device: r.Device, Sequence: r.Sequence, MeasuredAt: r.MeasuredAt, Payload: r.Payload}
	digest := sha256.Sum256(append(record.SignedBytes(), r.Signature...))
	return string(digest[:])
}

// Batch identifies the readings of one body.
type Batch struct {
	Request journal.Request `json:"request"`
	// Keyless means that the sender gave no idempotency key, so that only sequence numbers show a repetition.
	Keyless bool `json:"keyless,omitempty"`
}

// NewBatch identifies a batch by its key, its body, and what else says where that goes.
func NewBatch(key, to string, body []byte) (Batch, error) {
	digest := sha256.Sum256(append([]byte(to+"\n"), body...))
	request, err := RequestOf(key, digest[:])
	return Batch{Request: request, Keyless: key == ""}, err
}

// Identify gives a Request to a reading that has its Part. Without a key, one that has
// a sequence number is the same write as it would be alone, or in any other batch.
func (b Batch) Identify(r Reading) (_ Reading, err error) {
	if r.Request = b.Request; b.Keyless && r.Numbered {
		r.Part = 0
		r.Request, err = RequestOf(r.SequenceKey(), r)
	}
	return r, err
}

// CheckAddressee returns an error if a reading that was sent for one device names another.
func CheckAddressee(r decode.Reading, device registry.GUID, name string) error {
	if guid, err := registry.ParseGUID(r.Device); r.Device == "" || r.Device == name || err == nil && guid == device {
		return nil
	}
	return problem.New(problem.Invalid, "invalid_field", "its device is %.80q, and it was sent for %.80q, which is %s", r.Device, name, device)
}

// Message turns a message from a broker, gzipped or not, into readings. They can be offered again and again, and take effect once.
func (g *Gate) Message(device registry.GUID, body []byte, o decode.Options) (readings []Reading, err error) {
	if decode.Gzipped(body) {
		if body, err = decode.Gunzip(body, decode.MaxBatchBytes); err != nil {
			return nil, err
		}
	}
	o.Lenient, o.Now = true, g.config.Now()
	decoded, isBatch, err := decode.Readings(body, o)
	if err != nil {
		return nil, err
	}
	if !isBatch && decoded[0].Payload == nil {
		return nil, decode.NoData()
	}
	batch, err := NewBatch("", device.String(), body)
	for i := 0; err == nil && i < len(decoded); i++ {
		if decoded[i].Device != "" {
			if err := g.checkAddressee(decoded[i], device); err != nil {
				return nil, decode.At(isBatch, i, err)
			}
		}
		r := NewReading(device, decoded[i])
		if isBatch {
			r.Part = uint16(i + 1)
		}
		r, err = batch.Identify(r)
		readings = append(readings, r)
	}
	return readings, err
}

func (g *Gate) checkAddressee(r decode.Reading, device registry.GUID) error {
	d, known := g.device(device)
	if !known {
		return ledger.DeviceNotFound(device)
	}
	return CheckAddressee(r, device, d.Profile.Name)
}

// Named returns this terminal's live device of a name.
func (g *Gate) Named(name string) (guid registry.GUID, err error) {
	g.config.State.Read(func(s *ledger.State) {
		var d ledger.Device
		d, err = s.OneNamed(name, func(terminal string) bool { return terminal == g.config.Origin })
		guid = d.GUID
	})
	return guid, err
}
