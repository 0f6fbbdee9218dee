package registry

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"strconv"
)

// DeviceKey derives the key with which a terminal signs for a device, so that
// no private key is ever stored. A bootstrap identity's key comes from its name
// alone: it is the same in every ledger, and no secret.
func DeviceKey(terminal ed25519.PrivateKey, guid GUID, p Profile) ed25519.PrivateKey {
	return keyFromSeed(deviceSeed(terminal, guid, &p))
}

// RegisteredKey is DeviceKey for a device whose public key the same terminal has derived at its registration. That was nine tenths of the work.
func RegisteredKey(terminal ed25519.PrivateKey, guid GUID, p *Profile, public []byte) ed25519.PrivateKey {
	return append(deviceSeed(terminal, guid, p), public...)
}

func deviceSeed(terminal ed25519.PrivateKey, guid GUID, p *Profile) []byte {
	if p.Bootstrap {
		seed := sha256.Sum256([]byte("fusionsim bootstrap key v1\n" + p.Name))
		return seed[:]
	}
	mac := hmac.New(sha256.New, terminal.Seed())
	mac.Write(guid.appendText([]byte("fusionsim device key v1\n")))
	return mac.Sum(make([]byte, 0, ed25519.PrivateKeySize))
}

// SignedBytes is what a device signs for one reading.
func SignedBytes(guid GUID, sequence uint64, payload []byte) []byte {
	return append(signedStart("fusionsim reading v1\n", guid, sequence, len(payload)), payload...)
}

// SignedBytesWithTime is what a device signs for a reading and the time of its measurement, in microseconds since 1970.
func SignedBytesWithTime(guid GUID, sequence uint64, measuredAt int64, payload []byte) []byte {
	text := strconv.AppendInt(signedStart("fusionsim reading v2\n", guid, sequence, len(payload)), measuredAt, 10)
	return append(append(text, '\n'), payload...)
}

func signedStart(version string, guid GUID, sequence uint64, payloadSize int) []byte {
	text := append(guid.appendText(append(make([]byte, 0, 104+payloadSize), version...)), '\n')
	return append(strconv.AppendUint(text, sequence, 10), '\n')
}
