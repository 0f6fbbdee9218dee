package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// members describes a pod's own devices, by name.
func members(p *podtest.Pod, describe func(ledger.Device) string) string {
	var all []string
	p.State.Read(func(s *ledger.State) {
		for d := range s.OwnDevices() {
			all = append(all, d.Profile.Name+describe(d))
		}
	})
	return strings.Join(slices.Sorted(slices.Values(all)), " ")
}

func TestACompactFleetIsScaledChangedAndMovedWithItsGUIDs(t *testing.T) {
	g := podtest.NewGrid(t)
	a, b := g.Lead("a").BeginTopLevel(), g.Lead("b").BeginTopLevel()
	claim := func(p *podtest.Pod, c contract.FleetClaim) contract.FleetState {
		return podtest.Must(p.Gate.ClaimFleet(t.Context(), c))
	}
	guid := func(d ledger.Device) string { return "=" + d.GUID.String() }
	expect := func(p *podtest.Pod, want string) {
		t.Helper()
		if got := members(p, func(d ledger.Device) string {
			return fmt.Sprint("/", *d.Profile.Simulation.Seed, "/", d.Profile.Simulation.Revision)
		}); got != want {
			t.Errorf("%s has %q, want %q", p.Origin, got, want)
		}
	}
	c := podtest.FleetClaim("m", 0, 2, 5)
	c.Template.Seed, c.Template.Revision = new(int64(10)), "r1"
	if state := claim(a, c); state.Left != 0 || state.Devices != 3 || state.Online != 3 || !state.Advanced {
		t.Errorf("the state is %+v", state)
	}
	expect(a, "m-0/10/r1 m-2/12/r1 m-4/14/r1")
	guids, end := members(a, guid), a.State.Positions()["a"]
	if claim(a, c); a.State.Positions()["a"] != end {
		t.Error("the same claim has written again")
	}
	if claims := podtest.Must(a.Authority.Claims(contract.ClaimsQuery{})); len(claims.Devices) > 0 || !slices.Equal(claims.Fleets, []string{"m"}) {
		t.Errorf("the operator is told %+v", claims)
	}

	c.End, c.Template.Revision = 3, "r2"
	claim(a, c)
	expect(a, "m-0/10/r2 m-2/12/r2")

	t.Log("Another terminal gets the share, but each device only once the first has retired it. That is no conflict.")
	c.End = 5
	b.CatchUp()
	if state := claim(b, c); state.Left != 2 || state.Conflict != "" {
		t.Errorf("the state is %+v", state)
	}
	claim(a, contract.FleetClaim{Fleet: "m"})
	if expect(a, ""); claim(b, c).Left != 0 || members(b, guid) != guids {
		t.Errorf("b has %s, and a had %s", members(b, guid), guids)
	}
}

func TestACompactFleetAndADeviceOfTheSameNameRefuseEachOther(t *testing.T) {
	p := podtest.NewGrid(t).Lead("a").BeginTopLevel()
	p.Claim(podtest.NewClaim("m-1"))
	state := podtest.Must(p.Gate.ClaimFleet(t.Context(), podtest.FleetClaim("m", 0, 1, 3)))
	if state.Left != 1 || state.Devices != 2 || !strings.Contains(state.Conflict, "belongs to Device m-1") {
		t.Errorf("the state is %+v", state)
	}
	if err := p.Gate.Claim(t.Context(), podtest.NewClaim("m-2")); podtest.Reason(err) != "identity_taken" || !strings.Contains(err.Error(), "DeviceFleet m") {
		t.Errorf("the Device gets %v", err)
	}
}

func TestALargeShareTakesStepsAndWaitsForLevelTwo(t *testing.T) {
	p, c := podtest.NewGrid(t).Lead("a"), podtest.FleetClaim("m", 0, 1, 2100)
	if _, err := p.Gate.ClaimFleet(t.Context(), c); podtest.Reason(err) != "upgrade_in_progress" {
		t.Errorf("at level 1 it gets %v", err)
	}
	p.BeginTopLevel()
	for _, left := range []int{52, 0} {
		if state := podtest.Must(p.Gate.ClaimFleet(t.Context(), c)); state.Left != left {
			t.Errorf("the state is %+v, want %d left", state, left)
		}
	}
	if _, err := p.Gate.ClaimFleet(t.Context(), podtest.FleetClaim("m", 0, 0, 3)); podtest.Reason(err) != "invalid_call" {
		t.Errorf("a step of 0 gets %v", err)
	}
}
