package audit

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Finding is the first entry that is wrong, or missing.
type Finding struct {
	Origin   string `json:"origin"`
	Position uint64 `json:"position"`
	Problem  string `json:"problem"`
}

func (f *Finding) Error() string {
	return fmt.Sprintf("entry %s:%d: %s", f.Origin, f.Position, f.Problem)
}

func finding(at journal.Ref, format string, args ...any) error {
	return &Finding{Origin: at.Origin, Position: at.Position, Problem: fmt.Sprintf(format, args...)}
}

// Report counts what has been found sound.
type Report struct {
	Entries       map[string]uint64 `json:"entries"` // by origin
	Transactions  uint64            `json:"transactions"`
	Confirmations uint64            `json:"confirmations"` // one for each transaction, also within a range
	// Unweighed counts confirmations whose weight can't be checked, since it may rest on what retention has taken.
	Unweighed uint64 `json:"unweighed"`
	// Checkpoint is set if all is sound.
	Checkpoint *Checkpoint `json:"-"`
}

// Verify checks a whole ledger against its origins' keys. What is wrong with the ledger is a *Finding.
func Verify(scope Scope, items Stream, keys map[string]ed25519.PublicKey) (Report, error) {
	return VerifySince(nil, scope, items, keys)
}

// VerifySince also checks that each log extends a checkpoint, which may be nil.
func VerifySince(earlier *Checkpoint, scope Scope, items Stream, keys map[string]ed25519.PublicKey) (Report, error) {
	if !scope.Filter.IsZero() {
		return Report{}, errors.New("it holds only some transactions, and a hash chain needs every entry: export without --device, --since and --until")
	}
	t, err := newChecker(scope)
	if err != nil {
		return Report{}, err
	}
	earlier = cmp.Or(earlier, new(Checkpoint))
	if err := earlier.check(scope, keys); err != nil {
		return t.report, err
	}
	chains := map[string]*chain{}
	for origin, log := range scope.Origins {
		chains[origin] = &chain{origin: origin, log: log, key: keys[origin], head: log.Removed.Head, earlier: earlier.Heads[origin].Head}
	}
	for item, err := range items {
		if err != nil {
			return t.report, err
		}
		c, listed := chains[item.Origin]
		if !listed {
			return t.report, finding(item.ref(), "the ledger has no such origin")
		}
		proven, err := c.add(item)
		for i := 0; err == nil && i < len(proven); i++ {
			err = t.add(proven[i])
		}
		if err != nil {
			return t.report, err
		}
	}
	now := &Checkpoint{Format: checkpointFormat, Namespace: scope.Namespace, Ledger: scope.Ledger, Heads: map[string]SignedHead{}}
	for _, origin := range slices.Sorted(maps.Keys(chains)) {
		c := chains[origin]
		if err := c.end(); err != nil {
			return t.report, err
		} else if c.head.Position > 0 {
			now.Heads[origin] = SignedHead{c.head, c.signature}
		}
	}
	if err = t.end(); err == nil {
		t.report.Checkpoint = now
	}
	return t.report, err
}

// chain checks that one log is what its origin signed.
type chain struct {
	origin  string
	log     contract.Log
	key     ed25519.PublicKey
	earlier journal.Head // as a checkpoint has it, or zero

	last      uint64       // the last position that was seen
	head      journal.Head // of the whole log, from the cut on
	kept      journal.Head // of the lasting entries before the cut
	unsigned  []Item
	signature []byte // of the last group
}

func (c *chain) at(position uint64) journal.Ref {
	return journal.Ref{Origin: c.origin, Position: position}
}

// add returns a group's entries once its signature has come. Those before the cut
// come one by one, and are proven later: by their own chain, and the Cut that signs it.
func (c *chain) add(item Item) ([]Item, error) {
	cut := c.log.Removed.Head.Position
	switch {
	case item.Position <= c.last:
		return nil, finding(item.ref(), "it comes twice, or out of order")
	case item.Position > c.log.End:
		return nil, finding(item.ref(), "it lies past the end of its log")
	case item.Position > cut && item.Position != c.head.Position+1:
		return nil, finding(c.at(c.head.Position+1), "it is missing")
	case item.Entry == nil:
		return nil, finding(item.ref(), "its body is not an entry")
	case item.Entry.Ref != item.ref():
		return nil, finding(item.ref(), "its body is that of %s", item.Entry.Ref)
	}
	if c.last = item.Position; item.Position <= cut {
		c.kept = c.kept.Next(item.Entry.ID)
		return []Item{item}, nil
	}
	if err := c.checkKept(); err != nil {
		return nil, err
	}

	if c.head = c.head.Next(item.Entry.ID); !bytes.Equal(c.head.Hash[:], item.Hash) {
		return nil, finding(item.ref(), "it doesn't match the hash chain: its body or its hash was changed")
	}
	if c.head.Position == c.earlier.Position && c.head != c.earlier {
		return nil, forked(c.origin, item.Position)
	}
	if c.unsigned = append(c.unsigned, item); item.Signature == nil && len(c.unsigned) < journal.MaxGroup {
		return nil, nil
	}
	group := c.unsigned
	if c.unsigned = nil; c.head.Verify(item.Origin, c.key, item.Signature) != nil {
		return nil, finding(group[0].ref(), "its group, which ends at position %d, is not signed by the key of %s", item.Position, c.origin)
	}
	c.signature = item.Signature
	return group, nil
}

func (c *chain) checkKept() error {
	if removed := c.log.Removed; c.kept != removed.Kept {
		return finding(c.at(1), "up to position %d, the %d entries that are left are not the %d that retention kept",
			removed.Head.Position, c.kept.Position, removed.Kept.Position)
	}
	return nil
}

func (c *chain) end() error {
	switch {
	case c.head.Position < c.log.End:
		return finding(c.at(c.head.Position+1), "it is missing")
	case len(c.unsigned) > 0:
		return finding(c.unsigned[0].ref(), "its group has no signature")
	}
	return c.checkKept()
}
