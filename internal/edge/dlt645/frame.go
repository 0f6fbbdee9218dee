package dlt645

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
)

// A frame is 68, the address, 68, the control byte, the length of the data, the data, a checksum and 16.
const (
	startByte, endByte = 0x68, 0x16
	preambleByte       = 0xFE
	// dataOffset is added to each byte of data on the wire.
	dataOffset  = 0x33
	headerSize  = 10
	trailerSize = 2
	maxFrame    = headerSize + 255 + trailerSize
)

// The bits of a control byte, above its function.
const (
	replyBit = 0x80
	errorBit = 0x40
)

type frame struct {
	address [6]byte // lowest byte first
	control byte
	data    []byte
}

func checksum(text []byte) (sum byte) {
	for _, b := range text {
		sum += b
	}
	return sum
}

func (f frame) encode() []byte {
	text := slices.Concat([]byte{startByte}, f.address[:], []byte{startByte, f.control, byte(len(f.data))})
	for _, b := range f.data {
		text = append(text, b+dataOffset)
	}
	return append(text, checksum(text), endByte)
}

// split returns the first frame in what has been received, if there is one, and what is left to read.
// It also reports whether it has skipped anything other than a preamble. Unless more may come, it waits for no frame's end.
func split(received []byte, moreMayCome bool) (f *frame, rest []byte, noise bool) {
	for rest = received; len(rest) > 0; rest = rest[1:] {
		size := headerSize + trailerSize
		if len(rest) >= headerSize {
			size += int(rest[headerSize-1])
		}
		switch {
		case rest[0] != startByte || len(rest) > 7 && rest[7] != startByte:
		case len(rest) < size && moreMayCome:
			return nil, rest, noise
		case len(rest) >= size && rest[size-1] == endByte && rest[size-2] == checksum(rest[:size-2]):
			f = &frame{address: [6]byte(rest[1:]), control: rest[8], data: bytes.Clone(rest[headerSize : size-trailerSize])}
			for i := range f.data {
				f.data[i] -= dataOffset
			}
			return f, rest[size:], noise
		}
		noise = noise || rest[0] != preambleByte
	}
	return nil, nil, noise
}

const broadcast = "999999999999"

// digits returns the address as people write it, without the wildcards, AA, that may stand for its highest bytes.
func (f frame) digits() string {
	address := f.address
	slices.Reverse(address[:])
	text := hex.EncodeToString(address[:])
	for strings.HasPrefix(text, "aa") {
		text = text[2:]
	}
	return text
}

// bcd turns an even number of digits into bytes, lowest first.
func bcd(digits string) []byte {
	packed, _ := hex.DecodeString(digits) // decimal digits are hexadecimal ones
	slices.Reverse(packed)
	return packed
}
