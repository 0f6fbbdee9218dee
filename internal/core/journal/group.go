package journal

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// MaxGroup is the most entries in one group.
const MaxGroup = 256

// Head is the end of a log: its last position, and the hash of the chain up to
// there. The zero Head is an empty log.
type Head struct {
	Position uint64 `cbor:"1,keyasint" json:"position"`
	Hash     Hash   `cbor:"2,keyasint" json:"hash"`
}

// Next returns the head after appending the entry with this ID.
func (h Head) Next(id Hash) Head {
	var pair [2 * sha256.Size]byte
	copy(pair[:], h.Hash[:])
	copy(pair[sha256.Size:], id[:])
	return Head{Position: h.Position + 1, Hash: sha256.Sum256(pair[:])}
}

func (h Head) signedBytes() []byte {
	return append([]byte("fusionsim log v1\n"), h.Hash[:]...)
}

// Verify is Group.Verify for the audit and for receipts. It uses crypto/ed25519, and not the library that has signed.
func (h Head) Verify(origin string, key ed25519.PublicKey, signature []byte) error {
	if len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, h.signedBytes(), signature) {
		return unsigned(origin, h)
	}
	return nil
}

func unsigned(origin string, h Head) error {
	return fmt.Errorf("the group that ends at %s:%d is not signed by %s", origin, h.Position, origin)
}

// Group is consecutive entries that were committed together, under one
// signature. It is the unit that is stored, streamed and applied.
type Group struct {
	Origin    string   `cbor:"1,keyasint"`
	Bodies    [][]byte `cbor:"2,keyasint"`
	Head      Head     `cbor:"3,keyasint"` // after the last entry
	Signature []byte   `cbor:"4,keyasint"` // the origin's, on Head
}

// Follows returns the position after which the group belongs.
func (g Group) Follows() uint64 { return g.Head.Position - uint64(len(g.Bodies)) }

// Size is the bytes of the group's entries and signature.
func (g Group) Size() int {
	n := len(g.Signature)
	for _, body := range g.Bodies {
		n += len(body)
	}
	return n
}

// Verify checks the origin's signature on the group's head. Open ties the entries to that head.
func (g Group) Verify(key ed25519.PublicKey) error {
	if !registry.Verify(key, g.Head.signedBytes(), g.Signature) {
		return unsigned(g.Origin, g.Head)
	}
	return nil
}

// Batch is a group whose entries are decoded, and known to extend the chain from Previous.
type Batch struct {
	Group
	Previous Head
	Entries  []Entry
	// Chains holds the hash of the log after each entry.
	Chains []Hash
}

// Seal chains entries onto a log, and signs them.
func Seal(key ed25519.PrivateKey, previous Head, entries []Entry) Batch {
	g := Group{Origin: entries[0].Origin, Head: previous, Bodies: make([][]byte, len(entries))}
	chains := make([]Hash, len(entries))
	for i := range entries {
		g.Bodies[i] = entries[i].Body
		g.Head = g.Head.Next(entries[i].ID)
		chains[i] = g.Head.Hash
	}
	g.Signature = registry.Sign(key, g.Head.signedBytes())
	return Batch{Group: g, Previous: previous, Entries: entries, Chains: chains}
}

// Open decodes a group, and checks that it leads from previous to its own head.
func (g Group) Open(previous Head) (Batch, error) {
	if n := len(g.Bodies); n == 0 || n > MaxGroup {
		return Batch{}, fmt.Errorf("a group of %s has %d entries", g.Origin, n)
	}
	b := Batch{Group: g, Previous: previous, Entries: make([]Entry, len(g.Bodies)), Chains: make([]Hash, len(g.Bodies))}
	head := previous
	for i, body := range g.Bodies {
		want := Ref{Origin: g.Origin, Position: head.Position + 1}
		e := &b.Entries[i]
		if err := e.decode(body); err != nil {
			return Batch{}, fmt.Errorf("at %s: %w", want, err)
		}
		if e.Ref != want {
			return Batch{}, fmt.Errorf("entry %s stands where %s should", e.Ref, want)
		}
		head = head.Next(e.ID)
		b.Chains[i] = head.Hash
	}
	if head != g.Head {
		return Batch{}, fmt.Errorf("the hash chain of %s breaks between positions %d and %d", g.Origin, previous.Position+1, head.Position)
	}
	return b, nil
}

// Chained is an entry's part in its log's chain, without its contents.
type Chained struct {
	Position  uint64
	ID, Chain Hash
	Signature []byte // if it ends a group
}
