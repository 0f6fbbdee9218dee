package query_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestAPollerFindsTheOneOnlineDeviceAtAnAddress(t *testing.T) {
	g := podtest.NewGrid(t)
	a, b := g.Lead("a").BeginTopLevel(), g.Lead("b").BeginTopLevel()
	claim := func(p *podtest.Pod, name string, unit int, address string) registry.GUID {
		c := podtest.NewClaim(name)
		c.Wire = registry.Wire{ModbusUnit: unit, Address: address}
		return p.Claim(c)
	}
	one := claim(a, "one", 1, "000000000161")
	claim(a, "two", 2, "000000000261")
	claim(a, "rival", 2, "")
	a.Write(ledger.Write{Kind: journal.Offline, Device: claim(a, "off", 3, "")})
	claim(b, "elsewhere", 1, "000000000161")
	a.CatchUp()
	a.Write(ledger.Write{Kind: journal.Reading, Device: one, Payload: []byte(`{"n":1}`), MeasuredAt: 2e15})
	a.Write(ledger.Write{Kind: journal.Reading, Device: one, Payload: []byte(`{"n":2}`)})

	for wire, want := range map[registry.Wire]string{
		{ModbusUnit: 1}: `{"n":1}`, {Address: "000000000161"}: `{"n":1}`, {Address: "0161"}: `{"n":1}`, {Address: "0261"}: "",
		{ModbusUnit: 2}: "address_conflict", {Address: "61"}: "address_conflict", {}: "address_conflict", {ModbusUnit: 3}: "device_offline", {ModbusUnit: 4}: "address_not_found",
	} {
		if got, err := a.Authority.Polled(t.Context(), wire); string(got.Values)+podtest.Reason(err) != want {
			t.Errorf("%+v finds %s and %v, want %s", wire, got.Values, err, want)
		}
	}
	conflicts := func() string {
		return podtest.Must(a.Authority.Claim("one")).Conflict + podtest.Must(a.Authority.Claim("two")).Conflict
	}
	if got := conflicts(); got != "Device rival has Modbus unit 2 too" {
		t.Errorf("the conflicts are %q", got)
	}
	if claim(a, "rival", 5, ""); conflicts() != "" {
		t.Errorf("%q is left", conflicts())
	}
}

func TestAPollerGetsTheLatestIntervalOfAMeterWhoseClockWasSetBack(t *testing.T) {
	p := podtest.NewGrid(t).Lead("a").BeginTopLevel()
	plan := registry.Plan{Grid: registry.Grid{KVA: 50, Voltage: 220, Households: 1, Interval: time.Minute, Start: 1781452800}, Clock: registry.Clock{Speed: 1, End: 9}}
	transformer, claim := p.ClaimDistrict(plan)[0], podtest.DistrictClaim(plan, 1)
	claim.Wire.ModbusUnit = 1
	meter := p.Claim(claim)
	podtest.Must(p.Gate.Tick(p.Device(transformer), 0, journal.ClockTick{Step: 2}).Wait(t.Context()))
	for step, at := range []int64{2e15, 1e15} {
		p.Write(ledger.Write{Kind: journal.Reading, Device: meter, Payload: fmt.Appendf(nil, `{"n":%d}`, step), MeasuredAt: at, AfterStep: uint64(step), Tally: &registry.Tally{Step: uint64(step + 1)}})
	}
	if got := podtest.Must(p.Authority.Polled(t.Context(), claim.Wire)); string(got.Values) != `{"n":1}` {
		t.Errorf("the poller gets %s", got.Values)
	}
}
