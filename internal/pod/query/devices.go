package query

import (
	"encoding/json"
	"slices"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// RegistryStatus is the registry's word on a request, on errors too.
type RegistryStatus string

// The statuses. The last three answer a question about one device.
const (
	Success        RegistryStatus = "Success"
	IDNotFound     RegistryStatus = "IDNotFound"
	IDAlreadyExist RegistryStatus = "IDAlreadyExist"
	Unknown        RegistryStatus = "Unknown"
	Activate       RegistryStatus = "Activate"
	Inactivate     RegistryStatus = "Inactivate"
	NotExist       RegistryStatus = "NotExist"
)

// Outcome is an answer that holds only a status.
type Outcome struct {
	Status RegistryStatus `json:"status"`
}

// Totals are a device's counters.
type Totals struct {
	State    int64  `json:"state"`
	Messages uint64 `json:"message_count"`
	Controls uint64 `json:"control_count"`
}

func totalsOf(d ledger.Device) Totals {
	return Totals{State: d.Counters.State, Messages: d.Counters.Messages, Controls: d.Counters.Controls}
}

// Heartbeat answers a heartbeat.
type Heartbeat struct {
	Outcome
	Totals
	ID        string          `json:"id"`
	TimeStamp json.RawMessage `json:"time_stamp"`
}

// DeviceDetail is all that is known of a device.
type DeviceDetail struct {
	Outcome
	Device
	Totals
	Type           string            `json:"type"`
	Class          string            `json:"class"`
	Identity       string            `json:"identity_info"`
	Info           json.RawMessage   `json:"other_info"`
	Resources      map[string]string `json:"resources" doc:"the GUID of each attached resource, by name"`
	External       bool              `json:"external" doc:"it signs for itself"`
	Simulated      bool              `json:"simulated"`
	Sequence       uint64            `json:"sequence" doc:"of its last reading"`
	RegistrationTx string            `json:"registration_tx_id"`
	Confirmed      bool              `json:"registration_confirmed"`
}

// Liveness says whether a device is online, if that is known.
type Liveness string

// Only a device's terminal can tell that it has lapsed, so the devices of a silent terminal are Unheard.
const (
	Online  Liveness = "online"
	Offline Liveness = "offline"
	Unheard Liveness = "unknown"
)

func (a *Authority) liveness(d ledger.Device, silent []string) Liveness {
	switch {
	case slices.Contains(silent, d.Terminal()):
		return Unheard
	case d.Online && !a.Left(d.Terminal()):
		return Online
	}
	return Offline
}

func (a *Authority) listed(d ledger.Device, silent []string) Device {
	item := Device{
		DeviceID: d.GUID.String(), DeviceName: d.Profile.Name, TerminalID: d.Terminal(),
		SignPubkey: d.PublicKey, Bootstrap: d.Profile.Bootstrap, Online: d.Online && !a.Left(d.Terminal()), Liveness: a.liveness(d, silent),
		Fleet: d.Profile.Simulation.Fleet,
	}
	if d.LastSeen != 0 {
		item.LastSeen = new(utc(d.LastSeen))
	}
	if version := d.FirmwareVersion(); version != "" {
		item.Firmware = &version
	}
	return item
}

func (a *Authority) device(q Query) (detail DeviceDetail, err error) {
	guid, err := registry.ParseGUID(q.Subject)
	if err != nil {
		return detail, err
	}
	silent := a.Silent()
	a.State.Read(func(s *ledger.State) {
		d, _ := s.Device(guid.Whole())
		if err = d.Check(guid, d.Terminal()); err != nil {
			return
		}
		p := d.Profile
		detail = DeviceDetail{
			Outcome: Outcome{Status: Inactivate}, Device: a.listed(d, silent), Totals: totalsOf(d),
			Type: p.Identity.Type.String(), Class: d.GUID.Class().String(), Identity: p.Given,
			Resources: p.ResourceGUIDs(d.GUID), External: p.External(), Simulated: p.Simulated(), Sequence: d.Sequence,
			RegistrationTx: d.Registration.ID.String(), Confirmed: s.Confirmed(d),
		}
		if p.Info != "" {
			detail.Info = json.RawMessage(p.Info)
		}
		if detail.Online {
			detail.Status = Activate
		}
	})
	return detail, err
}
