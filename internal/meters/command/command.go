// Package command says what a simulated device does when it gets a command.
package command

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

const (
	// Read is the command that takes a reading. Run checks it, and its caller records the reading.
	Read = "read"
	// Upgrade is the command that installs a version of the firmware.
	Upgrade = "upgrade"
	// Relay is the command that cuts or restores the supply.
	Relay = "relay"

	setInterval = "set_interval"
)

// How long a device is quiet after it has answered these commands. Its firmware's settings may give another time for an upgrade.
const (
	RebootTime  = 2 * time.Second
	UpgradeTime = 10 * time.Second
)

// The range of set_interval is that of a Device's telemetry.interval.
const (
	minInterval = 10 * time.Millisecond
	maxInterval = 24 * time.Hour
	maxVersion  = 64
)

// Failure returns the outcome of a command that has failed.
func Failure(reason string, cause error) *journal.Outcome {
	return &journal.Outcome{Status: journal.Failed, Result: encode(map[string]string{"error": reason, "detail": cause.Error()})}
}

func encode(result map[string]string) []byte {
	text, _ := json.Marshal(result) // strings always encode
	return text
}

var errUnknown = errors.New("a simulated device knows relay, read, set_interval, reboot and upgrade")

var errUpgrade = errors.New("the upgrade has failed, as firmware.failureRate has it; the device restarts with the version that it had")

// Run returns the outcome of a command to a device that has this profile and these controls.
func Run(order journal.Order, device *registry.Profile, controls registry.Controls, now time.Time) (outcome *journal.Outcome) {
	before := controls
	switch result, err := run(order, device, &controls, now); {
	case errors.Is(err, errUnknown):
		return Failure("unknown_command", fmt.Errorf("there is no command %q: %w", order.Name, err))
	case errors.Is(err, errUpgrade):
		outcome = Failure("upgrade_failed", err)
	case err != nil:
		return Failure("invalid_params", err)
	default:
		outcome = &journal.Outcome{Status: journal.Succeeded, Result: encode(result)}
	}
	if controls != before {
		outcome.Controls = &controls
	}
	return outcome
}

// upgrade begins an upgrade. Whether it fails depends only on the device's seed and name, and on how many it has tried before.
func upgrade(version string, device *registry.Profile, c *registry.Controls, now time.Time) error {
	if version == "" || len(version) > maxVersion {
		return fmt.Errorf("version must have 1 to %d bytes", maxVersion)
	}
	settings := *cmp.Or(device.Simulation.Firmware, &registry.Firmware{UpgradeTime: UpgradeTime})
	seed := sha256.Sum256(fmt.Append(nil, *cmp.Or(device.Simulation.Seed, new(int64)), c.Upgrades, " ", device.Name))
	if c.Upgrades, c.QuietUntil = c.Upgrades+1, now.Add(settings.UpgradeTime).UnixMicro(); float64(binary.BigEndian.Uint32(seed[:]))/(1<<32) < settings.FailureRate {
		return errUpgrade
	}
	c.Installing = version
	return nil
}

func run(order journal.Order, device *registry.Profile, c *registry.Controls, now time.Time) (map[string]string, error) {
	parameter, known := map[string]string{Relay: "state", setInterval: "interval", Upgrade: "version", "reboot": "", Read: ""}[order.Name]
	if !known {
		return nil, errUnknown
	}
	value, err := only(order, parameter)
	if err != nil {
		return nil, err
	}
	switch order.Name {
	case Relay:
		if c.RelayOpen = value == "open"; !c.RelayOpen && value != "closed" {
			return nil, fmt.Errorf("state %.40q is not open or closed", value)
		}
	case setInterval:
		if c.Interval, err = time.ParseDuration(value); err != nil || c.Interval < minInterval || c.Interval > maxInterval {
			return nil, fmt.Errorf("interval %.40q is not a duration from 10ms to 24h, such as 15s", value)
		}
	case Upgrade:
		if err := upgrade(value, device, c, now); err != nil {
			return nil, err
		}
	case "reboot":
		c.QuietUntil = now.Add(RebootTime).UnixMicro()
	}
	if parameter == "" {
		return map[string]string{}, nil
	}
	return map[string]string{parameter: value}, nil
}

// only returns a command's one parameter, if it takes one, and refuses any other. A number is taken as it was written, as in version 2.10.
func only(order journal.Order, name string) (value string, _ error) {
	var params map[string]any
	if order.Params != nil {
		decoder := json.NewDecoder(bytes.NewReader(order.Params))
		decoder.UseNumber()
		if err := decoder.Decode(&params); err != nil {
			return "", err
		}
	}
	given := params[name]
	_, isText := given.(string)
	switch _, isNumber := given.(json.Number); {
	case name == "" && len(params) > 0:
		return "", fmt.Errorf("%s takes no params", order.Name)
	case name == "":
		return "", nil
	case !isText && !isNumber || len(params) > 1:
		return "", fmt.Errorf("%s takes the one parameter %s, as text", order.Name, name)
	default:
		return fmt.Sprint(given), nil
	}
}
