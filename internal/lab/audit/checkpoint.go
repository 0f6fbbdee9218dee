package audit

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

const checkpointFormat = 1

// Checkpoint is where each log of a sound ledger has ended. A hash chain can't show that its end is gone, and a later look beside a checkpoint can.
type Checkpoint struct {
	Format    int                   `json:"checkpoint"`
	Namespace string                `json:"namespace"`
	Ledger    string                `json:"ledger"`
	Heads     map[string]SignedHead `json:"heads"` // by origin
}

// SignedHead is the end of a log. It has no signature if retention had taken that entry.
type SignedHead struct {
	journal.Head
	Signature []byte `json:"signature,omitempty"`
}

// Write writes the checkpoint as JSON.
func (c *Checkpoint) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(c)
}

// ReadCheckpoint reads what Write wrote.
func ReadCheckpoint(r io.Reader) (*Checkpoint, error) {
	c := new(Checkpoint)
	switch err := json.NewDecoder(transform.NewReader(io.LimitReader(r, 1<<20), unicode.BOMOverride(transform.Nop))).Decode(c); {
	case err != nil:
		return nil, fmt.Errorf("it is not a checkpoint: %w", err)
	case c.Format == 0 || c.Format == checkpointFormat && len(c.Heads) == 0:
		return nil, errors.New("it is not a checkpoint, as verify --save-checkpoint writes one")
	case c.Format != checkpointFormat:
		return nil, fmt.Errorf("it has format %d, and this version reads %d", c.Format, checkpointFormat)
	}
	return c, nil
}

// check compares the checkpoint with what a scope says of its logs. The chains then compare the hashes past each cut.
func (c *Checkpoint) check(scope Scope, keys map[string]ed25519.PublicKey) error {
	for _, origin := range slices.Sorted(maps.Keys(c.Heads)) {
		head := c.Heads[origin]
		log, listed := scope.Origins[origin]
		cut := log.Removed.Head
		switch {
		case listed && head.Signature != nil && head.Verify(origin, keys[origin], head.Signature) != nil:
			return fmt.Errorf("the checkpoint's head of %s is not signed by that origin's key: the checkpoint is damaged, or is of another ledger (it says %s/%s)", origin, c.Namespace, c.Ledger)
		case log.End < head.Position:
			return finding(journal.Ref{Origin: origin, Position: log.End + 1}, "it is missing: at the checkpoint, the log reached position %d", head.Position)
		case cut.Position > head.Position:
			return fmt.Errorf("retention has taken the log of %s up to position %d, past the checkpoint's %d, so nothing can be proven: save checkpoints more often than the retention", origin, cut.Position, head.Position)
		case cut.Position == head.Position && cut != head.Head:
			return forked(origin, head.Position)
		}
	}
	return nil
}

func forked(origin string, position uint64) error {
	return finding(journal.Ref{Origin: origin, Position: position}, "the log up to here is not the one that the checkpoint saw: it was rewritten, reset, or restored from an earlier backup")
}
