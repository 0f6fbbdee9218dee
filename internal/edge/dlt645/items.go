package dlt645

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// fault is the one byte of an error reply.
type fault byte

const (
	otherFault   fault = 1 << 0
	noSuchData   fault = 1 << 1
	unauthorised fault = 1 << 2
)

// format is how a quantity is written: in BCD, and if it is signed, with the sign in the highest bit.
type format struct {
	wire.Quantity
	size, decimals int
	signed         bool
	// first and last are the phases that it has, from wire.Total to 3.
	first, last int
}

// formats are by identifier, with 00 as the third byte. That byte is the phase, or FF for a block of all.
var formats = map[uint32]format{
	0x00010000: {wire.Import, 4, 2, false, wire.Total, wire.Total},
	0x00020000: {wire.Export, 4, 2, false, wire.Total, wire.Total},
	0x02010000: {wire.Voltage, 2, 1, false, 1, 3},
	0x02020000: {wire.Current, 3, 3, true, 1, 3},
	0x02030000: {wire.ActivePower, 3, 4, true, wire.Total, 3},
	0x02040000: {wire.ReactivePower, 3, 4, true, wire.Total, 3},
	0x02060000: {wire.PowerFactor, 2, 3, true, wire.Total, 3},
	0x02800002: {wire.Frequency, 2, 2, false, wire.Total, wire.Total},
}

// The identifiers that are no quantity.
const (
	dateItem    = 0x04000101
	timeItem    = 0x04000102
	addressItem = 0x04000401
)

const block = 0xFF

// read returns the value of an identifier, or else a fault.
func read(meter query.Polled, identifier uint32) (value []byte, _ fault) {
	switch {
	case identifier == addressItem:
		return bcd(meter.Address), 0
	case meter.Values == nil:
		return nil, noSuchData
	case identifier == dateItem:
		return bcd(meter.Time.Format("060102") + "0" + strconv.Itoa(int(meter.Time.Weekday()))), 0
	case identifier == timeItem:
		return bcd(meter.Time.Format("150405")), 0
	}
	f, known := formats[identifier&^0xFF00]
	if phase := int(identifier >> 8 & 0xFF); !known || phase != block && (phase < f.first || phase > f.last) {
		return nil, noSuchData
	} else if phase != block {
		f.first, f.last = phase, phase
	}
	values, found := wire.ValuesOf(meter.Values), false
	for phase := f.first; phase <= f.last; phase++ {
		written := bytes.Repeat([]byte{0xFF}, f.size) // an absent phase
		if number, has := values.Get(f.Quantity, phase); has {
			if written, found = f.write(number), true; written == nil {
				return nil, otherFault
			}
		}
		value = append(value, written...)
	}
	if !found {
		return nil, noSuchData
	}
	return value, 0
}

// write rounds a number to the format's last digit. It returns nil for one that the format can't hold.
func (f format) write(number float64) []byte {
	units, limit := math.Round(number*math.Pow10(f.decimals)), math.Pow10(2*f.size)
	if f.signed {
		limit = 8 * limit / 10
	}
	if math.Abs(units) >= limit || units < 0 && !f.signed {
		return nil
	}
	packed := bcd(fmt.Sprintf("%0*.0f", 2*f.size, math.Abs(units)))
	if units < 0 {
		packed[f.size-1] |= 0x80
	}
	return packed
}
