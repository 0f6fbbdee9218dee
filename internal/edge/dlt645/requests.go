package dlt645

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// The functions.
const (
	readData    = 0x11
	readMore    = 0x12
	readAddress = 0x13
	switchRelay = 0x1C
)

// ignored is what becomes of a broadcast, and of a frame that is itself a reply.
const ignored = "ignored"

// answer returns the reply to a request, and what to count. As on a shared line, there is no reply unless exactly one meter is there to give it.
func (s Server) answer(ctx context.Context, request frame) (reply []byte, result string) {
	digits := request.digits()
	if digits == broadcast || request.control&replyBit != 0 {
		return nil, ignored
	}
	meter, err := s.Meters.Find(ctx, registry.Wire{Address: digits})
	if err != nil {
		return nil, problem.From(err).Reason
	}
	data, failed := []byte(nil), otherFault
	switch function, size := request.control, len(request.data); {
	case function == readData && size == 4:
		data, failed = read(meter, binary.LittleEndian.Uint32(request.data))
		data = slices.Concat(request.data, data)
	case function == readData && size > 4, function == readMore: // load records, and the rest of a reply, of which there never is any
		failed = noSuchData
	case function == readAddress && size == 0:
		data, failed = bcd(meter.Address), 0
	case function == switchRelay && size == 16 && digits == meter.Address: // only reads may have wildcards
		failed = s.switchRelay(ctx, meter, request.data)
	}
	response := frame{address: [6]byte(bcd(meter.Address)), control: request.control | replyBit, data: data}
	if failed != 0 {
		response.control, response.data = response.control|errorBit, []byte{byte(failed)}
		return response.encode(), wire.Refused
	}
	return response.encode(), wire.Answered
}

// opens says, for each action of a relay command that a meter here knows, whether it opens the relay.
var opens = map[byte]bool{0x1A: true, 0x1B: false, 0x1C: false}

// switchRelay takes the password with its level, the operator's code, the action, a spare byte, and the time until which the command is valid.
func (s Server) switchRelay(ctx context.Context, meter query.Polled, data []byte) fault {
	if subtle.ConstantTimeCompare(data[:4], s.Password) != 1 {
		return unauthorised
	}
	open, known := opens[data[8]]
	validUntil := bytes.Clone(data[10:])
	slices.Reverse(validUntil)
	expiry, err := time.ParseInLocation("20060102150405", "20"+hex.EncodeToString(validUntil), meter.Time.Location())
	if !known || err != nil || expiry.Before(meter.Time) || s.Meters.Switch(ctx, meter.GUID, open, Protocol) != nil {
		return otherFault
	}
	return 0
}
