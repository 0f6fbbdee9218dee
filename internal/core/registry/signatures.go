package registry

import (
	"crypto/ed25519"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Signatures are a quarter of a reading's cost, and this library makes the same bytes as
// crypto/ed25519 in half the time. The verb verify keeps to crypto/ed25519, as a second opinion.

func keyFromSeed(seed []byte) ed25519.PrivateKey { return ed25519.PrivateKey(voi.NewKeyFromSeed(seed)) }

// Sign is ed25519.Sign.
func Sign(key ed25519.PrivateKey, message []byte) []byte {
	return voi.Sign(voi.PrivateKey(key), message)
}

var (
	asStandard = &voi.Options{Verify: voi.VerifyOptionsStdLib}
	inBatches  = &voi.Options{Verify: voi.VerifyOptionsZIP_215}
)

// Verify is ed25519.Verify, except that it takes a key of any length.
func Verify(key, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && voi.VerifyWithOptions(key, message, signature, asStandard)
}

// maxExpanded bounds the keys that a BatchVerifier keeps ready, at 1.5 KiB each.
const maxExpanded = 4096

// BatchVerifier checks many signatures at once, by the rules of ZIP 215, for less than half of what each costs alone. The zero value is ready to use.
type BatchVerifier struct {
	batch    *voi.BatchVerifier
	added    int
	expanded map[[ed25519.PublicKeySize]byte]*voi.ExpandedPublicKey
	missed   int // since expanded was full
}

// Add adds a signature to the batch.
func (v *BatchVerifier) Add(key, message, signature []byte) {
	if v.added++; v.batch == nil {
		v.batch = voi.NewBatchVerifier()
	}
	if expanded := v.expand(key); expanded != nil {
		v.batch.AddExpandedWithOptions(expanded, message, signature, inBatches)
	} else {
		v.batch.ForceNoPublicKeyExpansion().AddWithOptions(key, message, signature, inBatches)
	}
}

// expand returns nil if there is no room for the key. Expanding one pays only if it comes again, so
// a full set stays as it is, until so many have missed it that making a new one costs nothing beside them.
func (v *BatchVerifier) expand(key []byte) *voi.ExpandedPublicKey {
	if len(key) != ed25519.PublicKeySize {
		return nil
	}
	name := [ed25519.PublicKeySize]byte(key)
	if expanded, ok := v.expanded[name]; ok {
		return expanded
	}
	if len(v.expanded) == maxExpanded {
		if v.missed++; v.missed < 100*maxExpanded {
			return nil
		}
		v.expanded, v.missed = nil, 0
	}
	if v.expanded == nil {
		v.expanded = map[[ed25519.PublicKeySize]byte]*voi.ExpandedPublicKey{}
	}
	v.expanded[name], _ = voi.NewExpandedPublicKey(key) // nil for one that is no point of the curve, which the batch then refuses
	return v.expanded[name]
}

// Verify reports whether all the signatures are right, and begins a new batch.
func (v *BatchVerifier) Verify() bool {
	if v.added == 0 {
		return true
	}
	defer v.batch.Reset()
	v.added = 0
	return v.batch.VerifyBatchOnly(nil)
}
