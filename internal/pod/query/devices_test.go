package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestTheDevicesOfASilentTerminalAreNeitherOnlineNorOffline(t *testing.T) {
	g := podtest.NewGrid(t)
	cloud, a, b := g.Lead("cloud"), g.Lead("a").BeginTopLevel(), g.Lead("b")
	up, down, stranded := a.Register("up", true), a.Register("down", true), b.Register("stranded", true)
	a.Write(ledger.Write{Kind: journal.Offline, Device: down})
	seen := measure(a, up, 0, "{}").Time
	cloud.CatchUp()
	before := cloud.Authority.Stamps(1)
	cloud.Authority.Silent = func() []string { return []string{"b"} }
	for _, topic := range []cache.Topic{query.DevicesTopic, query.LedgerTopic} {
		if cloud.Authority.Stamps(1)[topic] == before[topic] {
			t.Errorf("cached answers about %s outlast the terminal", topic)
		}
	}

	readers := serve(g, inMemory, cloud, a, b)
	describe := func(page []query.Device) (all []string) {
		for _, d := range page {
			all = append(all, fmt.Sprint(d.DeviceName, ":", d.Liveness, ":", d.Online))
		}
		return all
	}
	for filter, want := range map[[2]string]string{
		{"", ""}:         "up:online:true down:offline:false stranded:unknown:true",
		{"true", ""}:     "up:online:true",
		{"false", ""}:    "down:offline:false",
		{"unknown", ""}:  "stranded:unknown:true",
		{"", "down"}:     "down:offline:false",
		{"", "Down"}:     "",
		{"true", "down"}: "",
	} {
		q := query.Query{Kind: query.DevicesView, Options: query.Options{Name: filter[1]}}
		podtest.Check(q.Options.ParseOnline(filter[0]))
		checkPages(readers["a"], q, describe, strings.Fields(want))
	}
	if d, _ := get[query.DeviceDetail](readers["cloud"], query.Query{Kind: query.DeviceView, Subject: stranded.String()}, anyAge); d.Liveness != query.Unheard {
		t.Errorf("asked for alone, it is %s", d.Liveness)
	}
	if list, _ := get[[]query.Device](readers["a"], allDevices, anyAge); list[0].LastSeen == nil || list[0].LastSeen.UnixMicro() != seen {
		t.Errorf("a device whose reading came at %d was last seen at %v", seen, list[0].LastSeen)
	}
}

func TestTheServerSearchesSortsAndCountsDevices(t *testing.T) {
	g := podtest.NewGrid(t)
	cloud, a, b := g.Lead("cloud"), g.Lead("a").BeginTopLevel(), g.Lead("north").BeginTopLevel()
	for first, p := range []*podtest.Pod{a, b} {
		c := podtest.FleetClaim("m", first, 2, 12)
		c.Template.Firmware = &registry.Firmware{Version: fmt.Sprint("2.", 10-first)}
		podtest.Must(p.Gate.ClaimFleet(t.Context(), c))
	}
	pump := a.Register("Pump 7", true)
	a.Write(ledger.Write{Kind: journal.Offline, Device: pump})
	cloud.CatchUp()
	r := serve(g, inMemory, cloud, a, b)["a"]
	names := func(page []query.Device) (all []string) {
		for _, d := range page {
			all = append(all, d.DeviceName)
		}
		return all
	}
	fleet := strings.Fields("m-0 m-1 m-2 m-3 m-4 m-5 m-6 m-7 m-8 m-9 m-10 m-11")
	for options, want := range map[query.Options][]string{
		{}: append([]string{"Pump 7"}, fleet...), {Fleet: "m"}: fleet, {Search: " NORTH  m-1"}: {"m-1", "m-11"},
		{Search: "pump"}: {"Pump 7"}, {Search: strings.ToLower(pump.String())}: {"Pump 7"}, {Search: "%"}: nil,
	} {
		options.ByName = true
		checkPages(r, query.Query{Kind: query.DevicesView, Options: options}, names, want)
	}
	unknown := query.Query{Kind: query.DevicesView, Limit: 5, Cursor: registry.NewGUID(9, 9, registry.Endpoint).String(), Options: query.Options{ByName: true}}
	if _, _, err := r.Get(t.Context(), unknown, anyAge); podtest.Reason(err) != "invalid_cursor" {
		t.Errorf("a page after an unknown device gives %v", err)
	}
	for search, want := range map[string]string{
		"":     "{map[a:map[offline:1 online:6 unknown:0] north:map[offline:0 online:6 unknown:0]] [{m 2.9 6} {m 2.10 6}]}",
		"pump": "{map[a:map[offline:1 online:0 unknown:0]] []}",
	} {
		if got, _ := get[query.DeviceCounts](r, query.Query{Kind: query.DeviceCountsView, Options: query.Options{Search: search}}, anyAge); fmt.Sprint(got) != want {
			t.Errorf("the counts of %q are %v", search, got)
		}
	}
}
