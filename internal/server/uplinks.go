package server

import (
	"slices"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/edge/mqtt"
	"github.com/fusionsim/fusionsim/internal/edge/webhook"
	"github.com/fusionsim/fusionsim/internal/pod/uplink"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

func (m *member) newSender(stored Store) *uplink.Duty {
	return &uplink.Duty{
		Origin: m.config.Origin, State: m.state, Feed: m.authority.Feed, Store: stored, Health: m.health,
		Wanted: m.wantedUplinks, Left: m.left, Open: m.openUplink, Now: m.infra.Now, Log: m.log,
	}
}

func (m *member) wantedUplinks() (wanted uplink.Wanted, changed <-chan struct{}) {
	changed = m.settings.changed.Next()
	if list := m.uplinks.Load(); list != nil {
		wanted = uplink.Wanted{Uplinks: *list, Partitioned: m.link(contract.Cloud).Partitioned}
	}
	return wanted, changed
}

func (m *member) openUplink(u contract.Uplink, t *writer.Term) uplink.Target {
	if u.MQTT != nil {
		return mqtt.NewUplink(mqtt.UplinkConfig{
			Uplink: u, Origin: m.config.Origin, TLS: u.MQTT.Config(), Dial: m.config.MQTT.Dial, Gate: m.gate, Online: m.onlineDevices, StillActive: t.Verify,
		})
	}
	return webhook.New(webhook.Config{
		UplinkWebhook: *u.Webhook, Namespace: m.config.Namespace, Ledger: m.config.Ledger, TLS: u.Webhook.Config(), Dial: m.infra.DialReceiver, Now: m.infra.Now,
	})
}

func (m *member) onlineDevices() (names []string) {
	m.state.Read(func(s *ledger.State) {
		for d := range s.OwnDevices() {
			if d.Online {
				names = append(names, d.Profile.Name)
			}
		}
	})
	slices.Sort(names)
	return names
}
