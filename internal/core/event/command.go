package event

import (
	"encoding/json"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
)

// Command is a command as its sender, its device and the feed's readers see it.
type Command struct {
	ID         string          `json:"command_id"`
	TerminalID string          `json:"terminal_id"`
	DeviceID   string          `json:"device_id"`
	DeviceName string          `json:"device_name"`
	Name       string          `json:"name"`
	Params     json.RawMessage `json:"params"`
	Status     string          `json:"status" enum:"pending,succeeded,failed,expired" doc:"expired means that the outcome is unknown"`
	Result     json.RawMessage `json:"result"`
	CreatedAt  time.Time       `json:"created_at"`
	ExpiresAt  time.Time       `json:"expires_at"`
	FinishedAt *time.Time      `json:"finished_at"`
	IssuedBy   string          `json:"issued_by,omitempty" doc:"uplink/NAME, modbus, dlt645, or releases for an upgrade that the device has found there; absent over HTTP"`
	RequestID  string          `json:"request_id,omitempty" doc:"the ID that it came with through an Uplink"`
}

// Pending reports whether the command has no result yet.
func (c Command) Pending() bool { return c.Status == journal.Pending.String() }

// PendingCommand describes a command that has no result.
func PendingCommand(c *ledger.Command, deviceName string) Command {
	described := Command{
		ID: c.Link.ID.String(), TerminalID: c.Link.Origin, DeviceID: c.Device.String(), DeviceName: deviceName, Name: c.Order.Name, Params: c.Order.Params,
		Status: journal.Pending.String(), CreatedAt: utc(c.Order.Issued), ExpiresAt: utc(c.Order.Deadline), IssuedBy: c.Order.IssuedBy, RequestID: c.Order.RequestID,
	}
	if described.Params == nil {
		described.Params = json.RawMessage("{}")
	}
	return described
}

// CommandOf describes a command as an entry leaves it, which is the command's own or its result's.
func CommandOf(e *journal.Entry, deviceName string) Command {
	c := ledger.CommandOf(e)
	if e.Kind == journal.Command {
		return PendingCommand(c, deviceName)
	}
	c.Link = e.Subject
	described := PendingCommand(c, deviceName)
	described.Status, described.Result, described.FinishedAt = e.Outcome.Status.String(), e.Outcome.Result, new(utc(e.Time))
	return described
}
