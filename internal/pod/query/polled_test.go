package query_test

import (
	"testing"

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
