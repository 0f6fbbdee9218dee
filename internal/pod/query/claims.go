package query

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Claim says how the device stands that a Device has just claimed.
func (a *Authority) Claim(name string) (claim contract.ClaimState, err error) {
	a.State.Read(func(s *ledger.State) {
		if d, ok := s.DeviceByClaim(name); ok {
			claim = a.claimState(s, d)
		} else {
			err = problem.New(problem.Unavailable, "device_changed", "Device %s was retired while it registered; try again", name)
		}
	})
	return claim, err
}

// Claims lists this terminal's live devices that Devices have claimed.
func (a *Authority) Claims(q contract.ClaimsQuery) (claims contract.Claims, err error) {
	epoch, err := a.Epoch()
	if err != nil {
		return claims, err
	}
	var own iter.Seq[ledger.Device]
	a.State.Read(func(s *ledger.State) {
		claims.Version = fmt.Sprint(epoch, s.DeviceChanges(), s.RegistrationProgress())
		if claims.Unchanged = claims.Version == q.Version; !claims.Unchanged {
			own = s.OwnDevices()
		}
	})
	if claims.Unchanged {
		return claims, nil
	}
	var alone []ledger.Device
	for d := range own {
		if fleet := d.Profile.Simulation.Fleet; d.Profile.ClaimedAlone() {
			alone = append(alone, d)
		} else if fleet != "" && !slices.Contains(claims.Fleets, fleet) {
			claims.Fleets = append(claims.Fleets, fleet)
		}
	}
	a.State.Read(func(s *ledger.State) {
		for _, d := range alone {
			claims.Devices = append(claims.Devices, a.claimState(s, d))
		}
	})
	slices.Sort(claims.Fleets)
	slices.SortFunc(claims.Devices, func(a, b contract.ClaimState) int { return strings.Compare(a.Name, b.Name) })
	return claims, nil
}

func (a *Authority) claimState(s *ledger.State, d ledger.Device) contract.ClaimState {
	claim := contract.ClaimState{
		Name: d.Profile.Name, Revision: d.Profile.Simulation.Revision, GUID: d.GUID.String(), RegistrationTx: d.Registration.ID.String(),
		Threshold: s.Config().Thresholds.Register, Online: d.Online, Awaited: d.Awaited, Resources: d.Profile.ResourceGUIDs(d.GUID),
		Firmware: d.FirmwareVersion(), Unreachable: d.Unreachable, ReplayEnded: d.ReplayEnded,
	}
	if d.Profile.Simulation.Wire != (registry.Wire{}) {
		claim.Conflict = a.wiredDevices(s).conflict(d)
	}
	if claim.Confirmed = s.Confirmed(d); !claim.Confirmed {
		_, weight, _ := s.Transaction(d.Registration.Ref)
		claim.Weight = min(weight, claim.Threshold)
	}
	return claim
}
