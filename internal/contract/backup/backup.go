// Package backup is the format of a backup: a sequence of CBOR values, of which the first is a Header
// and all others are Parts. A file holds that sequence in gzip. Files are kept for years, so the format only grows.
package backup

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// Format begins every backup.
const Format = "fusionsim backup 1"

// Header says what a backup holds.
type Header struct {
	Format    string    `cbor:"format"`
	Namespace string    `cbor:"namespace"`
	Ledger    string    `cbor:"ledger"`
	Time      time.Time `cbor:"time"`
	// Schema is the number of the last migration that the database had.
	Schema int64 `cbor:"schema"`

	RegisterThreshold int      `cbor:"registerThreshold"`
	BusinessThreshold int      `cbor:"businessThreshold"`
	MinTerminals      int      `cbor:"minTerminals,omitempty"` // zero means 1
	FirstLevel        int      `cbor:"firstLevel"`
	Origins           []Origin `cbor:"origins"`
	// Entries is the number of rows in the table of that name.
	Entries uint64 `cbor:"entries"`

	// Seed is that of the root Secret. Only the file has it: the plugin sends it to no pod.
	Seed []byte `cbor:"seed,omitempty"`
}

// Origin is a terminal or the cloud.
type Origin struct {
	ID        uint32 `cbor:"id"` // by which rows refer to it
	Name      string `cbor:"name"`
	PublicKey []byte `cbor:"publicKey"`
	Epoch     uint64 `cbor:"epoch"`
	Pod       string `cbor:"pod"`
	Failovers []byte `cbor:"failovers"`
	Swept     uint64 `cbor:"swept"`
}

// Part is some rows of one table, or the end of the backup.
type Part struct {
	Table   string   `cbor:"table,omitempty"`
	Columns []string `cbor:"columns,omitempty"`
	// Rows hold each value as MySQL prints it, and nil for NULL.
	Rows [][][]byte `cbor:"rows,omitempty"`
	End  bool       `cbor:"end,omitempty"`
}

// Entries counts the entries of logs in the part.
func (p Part) Entries() uint64 {
	if p.Table != "entries" {
		return 0
	}
	return uint64(len(p.Rows))
}

// Parts yields the parts of a backup, the last one included. It ends at its first error.
type Parts = iter.Seq2[Part, error]

// Read returns a backup's header, and its parts. Those fail unless the backup is whole.
func Read(r io.Reader) (Header, Parts, error) {
	decoder := cbor.NewDecoder(r)
	var header Header
	if err := decoder.Decode(&header); err != nil || header.Format != Format {
		return header, nil, errors.New("this is not a backup of fusionsim, or it is one of a newer version")
	}
	return header, func(yield func(Part, error) bool) {
		for entries := uint64(0); ; {
			var part Part
			err := decoder.Decode(&part)
			if entries += part.Entries(); err == nil && part.End {
				// Reading to the very end has gzip check its sum.
				if err = decoder.Skip(); err == nil || errors.Is(err, io.EOF) && entries != header.Entries {
					err = fmt.Errorf("it should end after %d entries", header.Entries)
				} else if errors.Is(err, io.EOF) {
					err = nil
				}
			}
			if err != nil {
				err = fmt.Errorf("the backup is cut short or damaged, after %d entries: %w", entries, err)
			}
			if !yield(part, err) || err != nil || part.End {
				return
			}
		}
	}, nil
}

// Write writes a backup. After an error in the parts, what it has written has no end, and so can't be restored.
func Write(w io.Writer, header Header, parts Parts) error {
	encoder := cbor.NewEncoder(w)
	if err := encoder.Encode(header); err != nil {
		return err
	}
	for part, err := range parts {
		if err == nil {
			err = encoder.Encode(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
