package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/core/release"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/meters/command"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

const (
	// checkRound is how often the devices whose checks are due share one look at the releases.
	checkRound = 500 * time.Millisecond
	// upgradesAtOnce is how many upgrades a round begins. It leaves room in the writer's queue.
	upgradesAtOnce = 1024
	// byReleases is the issuer of an upgrade that a device has found in the releases.
	byReleases = "releases"
)

// checked is how a device stood at its last check.
type checked struct {
	at       time.Time
	version  string
	controls registry.Controls
}

// due reports whether a device should ask now, and otherwise what to remember of it. It asks when it has booted, except
// after an upgrade that has failed: it would then try again at once, and with enough failures never be heard.
func (c checked) due(d ledger.Device, now time.Time) (bool, checked) {
	switch {
	case c.version != d.FirmwareVersion():
		return true, c
	case c.controls.Upgrades != d.Controls.Upgrades:
		return false, checked{now, c.version, d.Controls}
	}
	return c.controls.QuietUntil != d.Controls.QuietUntil || now.Sub(c.at) >= d.Profile.Simulation.Firmware.Check, c
}

// upgradable is a device with firmware.
type upgradable struct {
	ledger.Device
	last checked
}

// RunFirmware has the devices with firmware ask the releases which version to run, until ctx ends.
// One that should run another gives itself the command upgrade.
func (s Simulator) RunFirmware(ctx context.Context) {
	var seen ledger.Seen
	var devices map[registry.GUID]*upgradable
	for pace.Sleep(ctx, checkRound) {
		now, known, busy := s.Now(), devices, map[registry.GUID]bool{}
		var changes ledger.Changes
		s.ReadState(func(state *ledger.State) {
			changes = seen.Follow(state)
			for _, c := range state.PendingCommands(state.Config().Self) {
				busy[c.Device] = true
			}
		})
		if changes.Whole {
			devices = map[registry.GUID]*upgradable{}
		}
		for d, own := range changes.Each {
			if settings := &d.Profile.Simulation; !own || !d.Profile.Simulated() || settings.Firmware == nil || settings.Suspend {
				delete(devices, d.GUID)
				continue
			}
			devices[d.GUID] = cmp.Or(known[d.GUID], new(upgradable))
			devices[d.GUID].Device = d
		}
		var asking []*upgradable
		for _, d := range devices {
			due := false
			if d.Online && !busy[d.GUID] && !d.Controls.Restarting(now) && d.Controls.Installing == "" {
				due, d.last = d.last.due(d.Device, now)
			}
			if due {
				asking = append(asking, d)
			}
		}
		if len(asking) > 0 {
			s.check(ctx, asking)
		}
	}
}

// check notes each device that has had its answer. The others ask again in the next round.
func (s Simulator) check(ctx context.Context, asking []*upgradable) {
	list, err := s.Gate.Releases(ctx)
	if err != nil {
		return
	}
	upgrades, issued := make([]gate.Pending, len(asking)), 0
	for i, d := range asking {
		if issued == upgradesAtOnce {
			asking = asking[:i]
			break
		}
		first := list.First(&release.Device{ID: d.Profile.Name, Group: d.Profile.Simulation.Firmware.Group, Version: d.FirmwareVersion()})
		if first >= 0 && list[first].Version != d.FirmwareVersion() {
			issued++
			params, _ := json.Marshal(map[string]string{"version": list[first].Version}) // strings always encode
			upgrades[i] = s.Gate.Command(gate.Command{To: d.GUID, Name: command.Upgrade, Params: params, Timeout: time.Minute, IssuedBy: byReleases}, journal.Request{})
		}
	}
	for i, d := range asking {
		if _, err := upgrades[i].Wait(ctx); err == nil {
			d.last = checked{s.Now(), d.FirmwareVersion(), d.Controls}
		}
	}
}
