// Package registry says what a device is: its GUID, the identity behind that
// GUID, its keys, and when its silence means that it is offline. It does no I/O.
package registry

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fusionsim/fusionsim/internal/core/problem"
)

// Type is a device's main type. Types count from 1.
type Type uint64

// Others is the type of a device that names none.
const Others Type = 10

var typeNames = []string{"Nervous", "Car", "Aircraft", "PC", "Server", "Mobile", "Docker", "MicroService", "Center", "Others"}

// ParseType reads a type's name, in any case. No name means Others.
func ParseType(name string) (Type, error) {
	if name == "" || strings.EqualFold(name, "physical_device") {
		return Others, nil
	}
	i, err := indexOf(typeNames, "type", name)
	return Type(i + 1), err
}

func (t Type) String() string {
	if t < 1 || t > Others {
		return fmt.Sprintf("Type%d", uint64(t))
	}
	return typeNames[t-1]
}

// Class is where a device sits in the network.
type Class uint16

// Endpoint is the class of a device that names none.
const Endpoint Class = 2

var classNames = []string{"Cloud", "Edge", "Endpoint"}

// ParseClass reads a class's name, in any case. No name means Endpoint.
func ParseClass(name string) (Class, error) {
	if name == "" {
		return Endpoint, nil
	}
	i, err := indexOf(classNames, "class", name)
	return Class(i), err
}

func (c Class) String() string {
	if c > Endpoint {
		return fmt.Sprintf("Class%d", uint16(c))
	}
	return classNames[c]
}

func indexOf(names []string, field, name string) (int, error) {
	i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	if i < 0 {
		return 0, problem.New(problem.Invalid, "invalid_"+field, "%s %.40q is not one of %s", field, name, strings.Join(names, ", "))
	}
	return i, nil
}

// GUID names a device for good: type (6 bytes), serial (6), class (2) and resource number (4).
type GUID [18]byte

// NewGUID returns the GUID of a whole device, whose resource number is 0.
func NewGUID(t Type, serial uint64, class Class) GUID {
	var g GUID
	copy(g[0:6], binary.BigEndian.AppendUint64(nil, uint64(t))[2:])
	copy(g[6:12], binary.BigEndian.AppendUint64(nil, serial)[2:])
	binary.BigEndian.PutUint16(g[12:], uint16(class))
	return g
}

var guidText = regexp.MustCompile(`^[[:xdigit:]]{12}-[[:xdigit:]]{12}-[[:xdigit:]]{4}-[[:xdigit:]]{8}$`)

// ParseGUID reads a GUID's text, in either case.
func ParseGUID(text string) (GUID, error) {
	var g GUID
	if !guidText.MatchString(text) {
		return g, problem.New(problem.Invalid, "invalid_guid", "%.60q is not a GUID, which looks like %s", text, NewGUID(1, 42, Endpoint))
	}
	_, err := hex.Decode(g[:], []byte(strings.ReplaceAll(text, "-", "")))
	return g, err
}

func (g GUID) String() string { return string(g.appendText(make([]byte, 0, 2*len(g)+3))) }

func (g GUID) appendText(text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for i, b := range g {
		if i == 6 || i == 12 || i == 14 {
			text = append(text, '-')
		}
		text = append(text, digits[b>>4], digits[b&15])
	}
	return text
}

// Compare orders GUIDs as their text does.
func (g GUID) Compare(other GUID) int { return bytes.Compare(g[:], other[:]) }

// UnmarshalBinary spares the CBOR decoder from filling the array by reflection, a byte at a time.
func (g *GUID) UnmarshalBinary(data []byte) error {
	if copy(g[:], data); len(data) != len(g) {
		return fmt.Errorf("a GUID has %d bytes, not %d", len(g), len(data))
	}
	return nil
}

// MarshalText gives JSON the GUID's text. The canonical bytes don't use it.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText is ParseGUID.
func (g *GUID) UnmarshalText(text []byte) (err error) {
	*g, err = ParseGUID(string(text))
	return err
}

// Resource is the number of the attached resource that the GUID names, or 0 for the whole device.
func (g GUID) Resource() uint32 { return binary.BigEndian.Uint32(g[14:]) }

// WithResource returns the GUID of one of the device's resources.
func (g GUID) WithResource(number uint32) GUID {
	binary.BigEndian.PutUint32(g[14:], number)
	return g
}

// Whole returns the GUID of the whole device.
func (g GUID) Whole() GUID { return g.WithResource(0) }

// Class is the class with which the device was first registered.
func (g GUID) Class() Class { return Class(binary.BigEndian.Uint16(g[12:])) }
