package cli

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/receipt"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
)

// maxReceipt is more than the largest receipt takes, even in UTF-16.
const maxReceipt = 4 << 20

func parseReceipt(file []byte) (*receipt.Receipt, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, receipt.ErrNotAReceipt
	}
	return receipt.Parse(text)
}

// givenKeys is the value of --key.
type givenKeys map[string]ed25519.PublicKey

func (givenKeys) String() string { return "" }
func (givenKeys) Type() string   { return "origin=key" }

func (k givenKeys) Set(text string) error {
	origin, encoded, _ := strings.Cut(text, "=")
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(key) != ed25519.PublicKeySize {
		return errors.New("it must be an origin's name, an equals sign, and the status.publicKey of that origin")
	} else if k[origin] != nil {
		return fmt.Errorf("%s has a key already", origin)
	}
	k[origin] = key
	return nil
}

func (f *verifyFlags) verifyReceipt(cmd *cobra.Command, r *receipt.Receipt) error {
	if f.checkpoint != "" || f.save != "" {
		return errors.New("it is a receipt, and a checkpoint is of a whole ledger")
	}
	// The first pass finds what is wrong whatever the keys, and which origins' keys are needed.
	scope := audit.Scope{Logs: contract.Logs{Origins: map[string]contract.Log{}}}
	_, err := r.Verify(contract.Cloud, func(origin string, claimed ed25519.PublicKey) (ed25519.PublicKey, error) {
		scope.Origins[origin] = contract.Log{PublicKey: claimed}
		return claimed, nil
	})
	if err != nil {
		return err
	}
	keys, err := f.keysFor(cmd, scope)
	if err != nil {
		return err
	}
	proven, err := r.Verify(contract.Cloud, func(origin string, _ ed25519.PublicKey) (ed25519.PublicKey, error) { return keys[origin], nil })
	if err != nil {
		return err
	}
	reading, at := &proven.Reading, func(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
	return f.output(cmd).print(provenReading{
		Sound: true, KeysTrusted: !f.offline || len(f.keys) > 0, Keys: keys,
		ID: reading.ID.String(), Device: reading.Device.String(), Name: proven.Registration.Profile.Name, SignsForItself: proven.Registration.Profile.External(),
		Terminal: reading.Origin, Measured: at(reading.Measured()), Created: at(reading.Time), Confirmed: at(proven.Confirmation.Time), Values: reading.Payload,
	})
}

type provenReading struct {
	Sound          bool                         `json:"sound"`
	KeysTrusted    bool                         `json:"keysTrusted"`
	Keys           map[string]ed25519.PublicKey `json:"keys"`
	ID             string                       `json:"tx_id"`
	Device         string                       `json:"device_id"`
	Name           string                       `json:"device_name"`
	SignsForItself bool                         `json:"external"`
	Terminal       string                       `json:"terminal_id"`
	Measured       time.Time                    `json:"measured_at"`
	Created        time.Time                    `json:"created_at"`
	Confirmed      time.Time                    `json:"confirmed_at"`
	Values         json.RawMessage              `json:"values"`
}

func (p provenReading) table() [][]any {
	by := func(at time.Time, origin string) string {
		return fmt.Sprintf("%s by %s, with the key %s", at.Format(time.RFC3339Nano), origin, base64.StdEncoding.EncodeToString(p.Keys[origin]))
	}
	return [][]any{
		{"Reading:", p.ID},
		{"Device:", fmt.Sprintf("%s (%s), %s", p.Name, p.Device, map[bool]string{true: "which signs for itself", false: "for which its terminal signs"}[p.SignsForItself])},
		{"Measured:", p.Measured.Format(time.RFC3339Nano)},
		{"Values:", string(p.Values)},
		{"Recorded:", by(p.Created, p.Terminal)},
		{"Confirmed:", by(p.Confirmed, contract.Cloud)},
		nil,
		{map[bool]string{true: "Sound: the receipt is genuine.", false: "Sound, if those two keys are genuine."}[p.KeysTrusted]},
	}
}
