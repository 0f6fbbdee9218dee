package contract

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"
)

// ParseRelayPassword reads a DL/T 645 password: six digits, or eight with the level first. It returns
// the bytes as a frame has them: the level, which is 02 unless it is given, and then the password with its lowest byte first.
func ParseRelayPassword(text string) ([]byte, error) {
	password, err := hex.DecodeString(strings.TrimSpace(text))
	if len(password) == 3 {
		password = slices.Insert(password, 0, 0x02)
	}
	if err != nil || len(password) != 4 {
		return nil, errors.New("a DL/T 645 password is six digits, or eight with the level first, such as 123456 or 02123456")
	}
	slices.Reverse(password[1:])
	return password, nil
}
