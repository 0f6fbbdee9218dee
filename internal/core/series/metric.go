package series

import (
	"bytes"
	"encoding/json"
	"iter"
	"math/big"
	"strconv"
)

// MaxName is the longest name of a metric, in bytes.
const MaxName = 255

// Fields yields the values of a JSON object in their order, and those of a nested one under names such as a.b.
// It yields an object whole if it is empty, or if its name leaves no room for another part.
func Fields(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) { fields(object, "", yield) }
}

func fields(object []byte, prefix string, yield func(string, json.RawMessage) bool) (more bool) {
	// The ledger holds only valid objects, so the decoder doesn't fail.
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token()
	if prefix != "" && !decoder.More() {
		return yield(prefix[:len(prefix)-1], object)
	}
	for more = true; more && decoder.More(); {
		var value json.RawMessage
		token, _ := decoder.Token()
		key, ok := token.(string)
		if !ok || decoder.Decode(&value) != nil {
			break
		}
		if name := prefix + key; value[0] == '{' && len(name) < MaxName {
			more = fields(value, name+".", yield)
		} else {
			more = yield(name, value)
		}
	}
	return more
}

func isNumber(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9')
}

// numberIn returns the number that has a name in an object, or nil. A dot may be part of a key, as in the OBIS code 1.8.0.
func numberIn(object map[string]json.RawMessage, name string) json.RawMessage {
	if len(object) == 0 { // or each dot of the name would double the work
		return nil
	}
	if isNumber(object[name]) {
		return object[name]
	}
	for i := range len(name) {
		if name[i] != '.' {
			continue
		}
		if number := numberIn(members(object[name[:i]]), name[i+1:]); number != nil {
			return number
		}
	}
	return nil
}

// members returns nil for a value that is not an object.
func members(value []byte) (object map[string]json.RawMessage) {
	if len(value) > 0 {
		_ = json.Unmarshal(value, &object)
	}
	return object
}

// maxExact is the longest number whose digits are all used. It bounds what one reading costs.
const maxExact = 40

// Metrics returns a function that finds a reading's numbers by name, and gives nil for any other name. Simulated devices put theirs under metrics.
func Metrics(payload []byte) func(name string) json.RawMessage {
	object := members(payload)
	simulated := members(object["metrics"])
	return func(name string) json.RawMessage {
		if number := numberIn(object, name); number != nil {
			return number
		}
		return numberIn(simulated, name)
	}
}

// valueOf returns a reading's metric, or nil if it has no such number.
func valueOf(payload []byte, metric string, at int64) (*big.Rat, error) {
	number := Metrics(payload)(metric)
	if number == nil {
		return nil, nil
	}
	rounded, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return nil, tooLarge(metric, at)
	}
	if rounded == 0 || len(number) > maxExact { // zero may be written with any exponent
		return new(big.Rat).SetFloat64(rounded), nil
	}
	exact, _ := new(big.Rat).SetString(string(number))
	return exact, nil
}
