package modbus

import (
	"math"

	"github.com/simonvetter/modbus"

	"github.com/fusionsim/fusionsim/internal/edge/wire"
)

// registerCount is how many input registers there are. An SDM630 gives that many to one request.
const registerCount = 80

// value is what a pair of registers holds: a float32, with its high word first.
type value struct {
	wire.Quantity
	phase int
	scale float64
}

var byAddress = func() map[uint16]value {
	all := map[uint16]value{
		0x34: {wire.ActivePower, wire.Total, 1000}, 0x3C: {wire.ReactivePower, wire.Total, 1000}, 0x3E: {wire.PowerFactor, wire.Total, 1},
		0x46: {wire.Frequency, wire.Total, 1}, 0x48: {wire.Import, wire.Total, 1}, 0x4A: {wire.Export, wire.Total, 1},
	}
	for first, v := range map[uint16]value{
		0x00: {wire.Voltage, 1, 1}, 0x06: {wire.Current, 1, 1}, 0x0C: {wire.ActivePower, 1, 1000}, 0x18: {wire.ReactivePower, 1, 1000}, 0x1E: {wire.PowerFactor, 1, 1},
	} {
		for i := range 3 {
			all[first+2*uint16(i)] = value{v.Quantity, 1 + i, v.scale}
		}
	}
	return all
}()

// registers reads some input registers from a reading. A value that the reading doesn't have is NaN, so that a block
// can span it and nobody takes it for a measurement. The two phases that a single-phase meter lacks are 0.
func registers(reading []byte, first, count uint16) (words []uint16, _ error) {
	switch {
	case count%2 != 0 || count > registerCount:
		return nil, modbus.ErrIllegalDataValue
	case first%2 != 0 || int(first)+int(count) > registerCount:
		return nil, modbus.ErrIllegalDataAddress
	case reading == nil:
		return nil, modbus.ErrServerDeviceBusy
	}
	values := wire.ValuesOf(reading)
	for address := first; address < first+count; address += 2 {
		number := math.NaN()
		if v, mapped := byAddress[address]; mapped && values.SinglePhase && v.phase > 1 {
			number = 0
		} else if measured, has := values.Get(v.Quantity, v.phase); mapped && has {
			number = measured * v.scale
		}
		if math.Abs(number) > math.MaxFloat32 {
			return nil, modbus.ErrServerDeviceFailure
		}
		bits := math.Float32bits(float32(number))
		words = append(words, uint16(bits>>16), uint16(bits))
	}
	return words, nil
}
