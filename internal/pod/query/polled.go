package query

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// wiredDevices indexes a terminal's live devices by their addresses. Each list is in the order of the names.
type wiredDevices struct {
	state     *ledger.State
	changes   uint64
	byUnit    map[int][]ledger.Device
	byAddress map[string][]ledger.Device
}

func (a *Authority) wiredDevices(s *ledger.State) *wiredDevices {
	if w := a.wired.Load(); w != nil && w.state == s && w.changes == s.DeviceChanges() {
		return w
	}
	var all []ledger.Device
	for d := range s.OwnDevices() {
		if d.Profile.Simulation.Wire != (registry.Wire{}) {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(x, y ledger.Device) int { return strings.Compare(x.Profile.Name, y.Profile.Name) })
	w := &wiredDevices{state: s, changes: s.DeviceChanges(), byUnit: map[int][]ledger.Device{}, byAddress: map[string][]ledger.Device{}}
	for _, d := range all {
		wire := d.Profile.Simulation.Wire
		w.byUnit[wire.ModbusUnit], w.byAddress[wire.Address] = append(w.byUnit[wire.ModbusUnit], d), append(w.byAddress[wire.Address], d)
	}
	delete(w.byUnit, 0)
	delete(w.byAddress, "")
	a.wired.Store(w)
	return w
}

// find takes a unit, an address, or the last digits of one.
func (w *wiredDevices) find(wire registry.Wire) (found []ledger.Device) {
	if wire.ModbusUnit != 0 {
		return w.byUnit[wire.ModbusUnit]
	}
	if found, exact := w.byAddress[wire.Address]; exact {
		return found
	}
	for address, devices := range w.byAddress {
		if strings.HasSuffix(address, wire.Address) {
			found = append(found, devices...)
		}
	}
	return found
}

// conflict says which addresses a device shares with another.
func (w *wiredDevices) conflict(d ledger.Device) string {
	var shared []string
	add := func(what string, all []ledger.Device) {
		if i := slices.IndexFunc(all, func(other ledger.Device) bool { return other.GUID != d.GUID }); i >= 0 {
			shared = append(shared, fmt.Sprintf("Device %s has %s too", all[i].Profile.Name, what))
		}
	}
	wire := d.Profile.Simulation.Wire
	add(fmt.Sprint("Modbus unit ", wire.ModbusUnit), w.byUnit[wire.ModbusUnit])
	add("address "+wire.Address, w.byAddress[wire.Address])
	return strings.Join(shared, ", and ")
}

// Polled is a device as a poller finds it.
type Polled struct {
	GUID    registry.GUID `json:"guid"`
	Address string        `json:"address"`
	// RelayOpen is known only of a simulated device.
	RelayOpen *bool `json:"relayOpen"`
	// Values is its latest reading, or nil. Time is when that was measured, in its district's local time or else in UTC.
	Values json.RawMessage `json:"values,omitempty"`
	Time   time.Time       `json:"time"`
}

// The reasons for which no device answers a poller.
const (
	ReasonNoSuchAddress = "address_not_found"
	ReasonSharedAddress = "address_conflict"
	ReasonOffline       = "device_offline"
)

// Polled finds the one device of this terminal that has a Modbus unit, or else an address that ends with some digits.
func (a *Authority) Polled(ctx context.Context, wire registry.Wire) (p Polled, err error) {
	if _, err := a.Epoch(); err != nil {
		return p, err
	}
	zone, newest := time.UTC, uint64(0)
	a.State.Read(func(s *ledger.State) {
		switch found := a.wiredDevices(s).find(wire); {
		case len(found) == 0:
			err = problem.New(problem.NotFound, ReasonNoSuchAddress, "no device has that address")
		case len(found) > 1:
			err = problem.New(problem.Conflict, ReasonSharedAddress, "%d devices have that address", len(found))
		case !found[0].Online || found[0].Controls.Restarting(time.Now()):
			err = problem.New(problem.Conflict, ReasonOffline, "device %s is offline", found[0].GUID)
		default:
			d := found[0]
			if p.GUID, p.Address = d.GUID, d.Profile.Simulation.Wire.Address; d.Profile.Simulated() {
				p.RelayOpen = &d.Controls.RelayOpen
			}
			if of := s.DistrictOf(d); of != nil && of.Plan != nil {
				zone, newest = of.Plan.Grid.TimeAt(0).Location(), of.Meters[d.Profile.Simulation.Member.Place].Latest
			}
		}
	})
	if err != nil {
		return p, err
	}
	var latest []journal.Entry
	if newest > 0 { // A district's meter whose clock has been set back has readings with later times than its newest.
		latest, err = a.Store.Entries(ctx, a.Origin, []uint64{newest})
	} else {
		latest, err = a.Store.Latest(ctx, []registry.GUID{p.GUID})
	}
	if err != nil {
		return p, a.Health.Unavailable(err)
	} else if len(latest) > 0 {
		p.Values, p.Time = latest[0].Payload, time.UnixMicro(latest[0].Measured()).In(zone)
	}
	return p, nil
}

// Polled asks this terminal's active.
func (s *Service) Polled(ctx context.Context, wire registry.Wire) (Polled, error) {
	return s.polled(ctx, s.self, wire)
}
