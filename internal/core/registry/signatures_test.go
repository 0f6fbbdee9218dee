package registry

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"testing"
)

func TestSignaturesAreThoseOfTheStandardLibrary(t *testing.T) {
	terminal := ed25519.NewKeyFromSeed(make([]byte, 32))
	for serial := range uint64(50) {
		guid, p := NewGUID(Others, serial, Endpoint), Profile{Name: "a", Bootstrap: serial%2 == 0}
		key, message := DeviceKey(terminal, guid, p), SignedBytesWithTime(guid, serial, -5, []byte("{}"))
		public := key.Public().(ed25519.PublicKey)
		if want := fmt.Sprintf("fusionsim reading v2\n00000000000A-%012X-0002-00000000\n%d\n-5\n{}", serial, serial); string(message) != want {
			t.Fatalf("the bytes are %q", message)
		}
		signature := Sign(RegisteredKey(terminal, guid, &p, public), message)
		if !bytes.Equal(signature, ed25519.Sign(ed25519.NewKeyFromSeed(key.Seed()), message)) || !Verify(public, message, signature) {
			t.Fatalf("device %d has another signature", serial)
		}
		if Verify(public, message[1:], signature) || Verify(public[1:], message, signature) || Verify(public, message, signature[1:]) {
			t.Fatal("a false signature passes")
		}
	}
}

func TestABatchFailsWithAnyFalseSignatureWhetherItsKeyIsKeptOrNot(t *testing.T) {
	var v BatchVerifier
	message := []byte("reading")
	add := func(n int) (public, signature []byte) {
		key := keyFromSeed(fmt.Appendf(nil, "%32d", n))
		public, signature = key[32:], Sign(key, message)
		v.Add(public, message, signature)
		return public, signature
	}
	for n := range maxExpanded + 10 {
		add(n)
	}
	if first, again := v.Verify(), v.Verify(); !first || !again || len(v.expanded) != maxExpanded {
		t.Fatalf("a sound or an empty batch fails, or it keeps %d keys", len(v.expanded))
	}
	for _, n := range []int{0, maxExpanded + 1} {
		for name, falsify := range map[string]func(public, signature []byte){
			"another message": func(public, signature []byte) { v.Add(public, message[1:], signature) },
			"no signature":    func(public, _ []byte) { v.Add(public, message, nil) },
			"no key":          func(_, signature []byte) { v.Add(nil, message, signature) },
		} {
			if falsify(add(n)); v.Verify() {
				t.Errorf("%s passes with key %d", name, n)
			}
			if add(n); !v.Verify() {
				t.Errorf("%s has spoilt the next batch", name)
			}
		}
	}
}
