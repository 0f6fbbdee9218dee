package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

const (
	exportFormat = 1
	maxLine      = 8 << 20
)

// header is an export's first line.
type header struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	Scope
}

// line is one entry: what it says, for people and their tools, and then the bytes that prove it.
type line struct {
	Origin   string `json:"origin"`
	Position uint64 `json:"position"`
	readable
	ConfirmedAt time.Time `json:"confirmed_at,omitzero"`

	Body      []byte `json:"body"`
	Hash      []byte `json:"hash"`
	Signature []byte `json:"signature,omitempty"`
	Flaw      string `json:"flaw,omitempty"`
}

// readable is the part of a line that follows from its body.
type readable struct {
	Kind           string          `json:"kind"`
	CreatedAt      string          `json:"created_at,omitempty"`
	ID             string          `json:"tx_id,omitempty"`
	Device         string          `json:"device_id,omitempty"`
	Name           string          `json:"device_name,omitempty"`
	Sequence       uint64          `json:"sequence,omitempty"`
	Parents        []string        `json:"parent_ids,omitempty"`
	Subject        string          `json:"subject_id,omitempty"`
	Range          *journal.Range  `json:"range,omitempty"`
	Level          int             `json:"level,omitempty"`
	MeasuredAt     string          `json:"measured_at,omitempty"`
	SenderSequence *uint64         `json:"sender_sequence,omitempty"`
	Payload        json.RawMessage `json:"payload,omitempty"`

	Command  string            `json:"command,omitempty"`
	Status   string            `json:"status,omitempty"`
	Failover *journal.Takeover `json:"failover,omitempty"`
	Terminal string            `json:"terminal_id,omitempty"`
}

var kindNames = map[journal.Kind]string{
	journal.Register: "register", journal.Reading: "business", journal.Confirm: "confirm", journal.Update: "update", journal.Retire: "retire",
	journal.Offline: "offline", journal.Online: "online", journal.Count: "count", journal.Forget: "forget", journal.Cut: "cut",
	journal.Level: "level", journal.ConfirmRange: "confirm_range", journal.Command: "command", journal.Result: "result",
	journal.Failover: "failover", journal.Lost: "lost", journal.Back: "back", journal.Tick: "tick", journal.ReplayEnded: "replay_ended",
}

func timeText(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000Z")
}

func readableOf(e *journal.Entry) readable {
	if e == nil {
		return readable{Kind: "damaged"}
	}
	r := readable{Kind: kindNames[e.Kind], CreatedAt: timeText(e.Time), Sequence: e.Sequence, Range: e.Range, Level: e.Level, Payload: compact(e.Payload)}
	if r.Failover, r.Terminal = e.Takeover, e.Terminal; e.Order != nil {
		r.Command, r.Payload = e.Order.Name, compact(e.Order.Params)
	}
	if e.Kind == journal.Result {
		r.Status, r.Payload = e.Outcome.Status.String(), compact(e.Outcome.Result)
	}
	if e.Kind.IsTransaction() || e.Kind == journal.Command {
		r.ID = e.ID.String()
	}
	if e.Kind == journal.Reading {
		r.MeasuredAt, r.SenderSequence = timeText(e.Measured()), e.SenderSequence
	}
	if e.Kind.IsAboutDevice() {
		r.Device = e.Device.String()
	}
	if e.Profile != nil {
		r.Name = e.Profile.Name
	}
	for _, parent := range e.Parents {
		r.Parents = append(r.Parents, parent.ID.String())
	}
	if e.Subject != (journal.Link{}) {
		r.Subject = e.Subject.ID.String()
	}
	return r
}

// compact returns JSON as one line, or nil if it is none.
func compact(text []byte) []byte {
	var b bytes.Buffer
	if json.Compact(&b, text) != nil {
		return nil
	}
	return b.Bytes()
}

// confirmedAt is zero for a transaction that is pending, and for any other entry.
func (i Item) confirmedAt() int64 {
	if i.Entry != nil && i.Entry.AutoConfirm {
		return i.Entry.Time
	}
	return i.ConfirmedAt
}

// WriteJSONL writes a header and then one line for each item. Damage is written as it is found, for Verify to name.
func WriteJSONL(w io.Writer, scope Scope, items Stream) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(header{Kind: "header", Format: exportFormat, Scope: scope}); err != nil {
		return err
	}
	for item, err := range items {
		if err != nil {
			return err
		}
		l := line{Origin: item.Origin, Position: item.Position, readable: readableOf(item.Entry), Body: item.Body, Hash: item.Hash, Signature: item.Signature, Flaw: item.Flaw}
		if at := item.confirmedAt(); at != 0 {
			l.ConfirmedAt = time.UnixMicro(at).UTC()
		}
		if err := encoder.Encode(l); err != nil {
			return err
		}
	}
	return nil
}

// ReadJSONL reads an export's header, and returns the rest as a stream that can be used once.
func ReadJSONL(r io.Reader) (Scope, Stream, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	number := 0
	decode := func(into any) error {
		for number++; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) > 0 {
				return json.Unmarshal(lines.Bytes(), into)
			}
		}
		if lines.Err() != nil {
			return lines.Err()
		}
		return io.EOF
	}

	var h header
	switch err := decode(&h); {
	case errors.Is(err, io.EOF):
		return Scope{}, nil, errors.New("it is empty")
	case err != nil && lines.Err() != nil:
		return Scope{}, nil, err
	case err != nil || h.Kind != "header":
		return Scope{}, nil, fmt.Errorf("line %d is not the header of an export in JSON Lines, nor is this a whole receipt: it may be cut off, or be an error that was saved in its place", number)
	case h.Format != exportFormat:
		return Scope{}, nil, fmt.Errorf("it has format %d, and this version reads %d", h.Format, exportFormat)
	}
	return h.Scope, func(yield func(Item, error) bool) {
		for {
			var l line
			if err := decode(&l); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(Item{}, fmt.Errorf("line %d: %w", number, err))
				return
			}
			if !yield(l.item(number), nil) {
				return
			}
		}
	}, nil
}

func (l *line) item(number int) Item {
	item := newItem(l.Origin, contract.Row{Position: l.Position, Body: l.Body, Hash: l.Hash, Signature: l.Signature, Flaw: l.Flaw})
	if !l.ConfirmedAt.IsZero() {
		item.ConfirmedAt = l.ConfirmedAt.UnixMicro()
	}
	if l.Kind == kindNames[journal.Reading] && l.MeasuredAt == "" {
		l.MeasuredAt = l.CreatedAt // The first release's exports have only that.
	}
	if l.Payload = compact(l.Payload); !reflect.DeepEqual(l.readable, readableOf(item.Entry)) || item.ConfirmedAt != item.confirmedAt() {
		item.Flaw = fmt.Sprintf("line %d doesn't say what its signed body does: it was edited, or its numbers or text were rewritten", number)
	}
	return item
}
