// Package receipt makes and checks the proof of one reading. The manual specifies its format, in docs/reference/receipts.md.
package receipt

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Format is the version of the format that this package writes and reads.
const Format = 1

// Receipt proves that a device has signed a reading, that its terminal has recorded it, and that the cloud has confirmed it.
type Receipt struct {
	Format       int   `json:"receipt" doc:"the version of the format"`
	Reading      Proof `json:"reading"`
	Registration Bytes `json:"registration" doc:"the entry that the reading names as its anchor"`
	Confirmation Proof `json:"confirmation"`
}

// Proof ties an entry to a head that its origin has signed.
type Proof struct {
	Entry  Bytes   `json:"entry"`
	Before Bytes   `json:"before" doc:"the hash of the log's chain before the entry"`
	After  []Bytes `json:"after" doc:"the IDs of the entries that follow it"`
	// SignedAfter is less than len(After) if the confirmation's range reaches past the reading's group.
	SignedAfter int   `json:"signed_after" doc:"how many of those come before the signed head"`
	Signature   Bytes `json:"signature"`
	Key         Bytes `json:"key" doc:"the origin's public key, as the pod that made the receipt gives it"`
}

// Bytes is lower-case hex in JSON, so that each value has one spelling.
type Bytes []byte

// MarshalText writes the hex.
func (b Bytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

// UnmarshalText reads the hex.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	if *b, err = hex.AppendDecode(nil, text); err == nil && bytes.ContainsAny(text, "ABCDEF") {
		return errors.New("hex digits must be in lower case")
	}
	return err
}

// ErrNotAReceipt means that some JSON is something else.
var ErrNotAReceipt = errors.New("it is not a receipt")

// Parse reads a receipt, bare or in the envelope of the HTTP API.
func Parse(text []byte) (*Receipt, error) {
	var outer map[string]json.RawMessage
	switch err := json.Unmarshal(text, &outer); {
	case err == nil && outer["receipt"] == nil && outer["data"] != nil:
		if delete(outer, "code"); len(outer) > 2 || len(outer) == 2 && outer["message"] == nil {
			return nil, errors.New("its envelope has a field that the API's doesn't, and that nothing proves")
		}
		return Parse(outer["data"])
	case err != nil || outer["receipt"] == nil:
		return nil, ErrNotAReceipt
	case string(outer["receipt"]) != fmt.Sprint(Format):
		return nil, fmt.Errorf("it has format %.20s, and this version reads %d", outer["receipt"], Format)
	}
	r := new(Receipt)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, err
	}
	// Nothing may ride along unproven, and nothing may be left out or spelt another way.
	var given, read any
	again, _ := json.Marshal(r) // holds only text and numbers
	var compact bytes.Buffer
	err := errors.Join(json.Unmarshal(text, &given), json.Unmarshal(again, &read), json.Compact(&compact, text))
	if err != nil || !reflect.DeepEqual(given, read) || compact.Len() != len(again) {
		return nil, errors.New("it has a field that a receipt doesn't have, has one twice, or lacks one")
	}
	return r, nil
}

// Reach is how far past an entry the rows for its proof may go.
const Reach = journal.MaxGroup - 1

// ErrGap means that some rows are not enough for a proof.
var ErrGap = errors.New("entries that the proof needs are no longer stored")

// NewProof makes the proof of an entry, from the chain's hash before it, and the rows of its log from its own on.
// The proof reaches the end of its group, and a position if that is further.
func NewProof(e *journal.Entry, before journal.Hash, rows []journal.Chained, through uint64, key []byte) (Proof, error) {
	p := Proof{Entry: e.Body, Before: before[:], After: []Bytes{}, Key: key}
	for i, row := range rows {
		if row.Position != e.Position+uint64(i) {
			break
		}
		if i > 0 {
			p.After = append(p.After, row.ID[:])
		}
		if p.Signature == nil && row.Signature != nil {
			p.Signature, p.SignedAfter = row.Signature, i
		}
		if p.Signature != nil && row.Position >= through {
			return p, nil
		}
	}
	return Proof{}, ErrGap
}
