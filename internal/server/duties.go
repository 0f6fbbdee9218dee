package server

import (
	"context"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/edge/mqtt"
	"github.com/fusionsim/fusionsim/internal/edge/simulator"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/pod/duty"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// listDuties lists the work that is the active's alone.
func (m *member) listDuties(stored Store) ([]writer.Duty, error) {
	duties := []writer.Duty{
		m.snapshots.Run, m.followOthers, m.announceStamps, duty.Level{State: m.state, First: stored.FirstLevel()}.Run, duty.Failovers{State: m.state}.Run,
		m.sender.Run,
	}
	if m.config.Origin == contract.Cloud {
		return append(duties,
			duty.Confirm{State: m.state, Now: m.infra.Now, Log: m.log, Confirmed: m.metrics.work.confirmed}.Run,
			duty.Sessions{State: m.state, Store: stored, Health: m.health, Left: m.left, Log: m.log}.Run,
			duty.Lost{
				State: m.state, Heard: m.contacts.Heard, Now: m.infra.Now, Terminals: m.others,
				After: func() time.Duration { return m.settings.get().lostAfter() },
			}.Run,
			duty.Retention{
				State: m.state, Store: stored, Health: m.health, Left: m.left, Now: m.infra.Now, Log: m.log,
				Keep: func() time.Duration { return m.settings.get().ledger.Retention.Duration },
			}.Run,
		), nil
	}

	devices := simulator.Simulator{
		Gate: m.gate, ReadState: m.state.Read, Random: m.random(forSimulator), Now: m.infra.Now,
		Suspended: func() bool { return m.settings.get().ledger.Suspend },
		Copies:    func() int { return m.settings.get().behaviors[m.config.Origin].Copies() },
		RenewLease: func(ctx context.Context, device string) {
			m.metrics.renewed(m.infra.Cluster.RenewDeviceLease(ctx, device))
		},
	}
	duties = append(duties,
		duty.Offline{State: m.state, Liveness: m.liveness}.Run, duty.Expiry{State: m.state, Now: m.infra.Now}.Run,
		func(ctx context.Context, _ *writer.Term) { devices.Run(ctx) }, func(ctx context.Context, _ *writer.Term) { devices.RunCommands(ctx) },
		func(ctx context.Context, _ *writer.Term) { devices.RunFirmware(ctx) }, func(ctx context.Context, _ *writer.Term) { devices.RunDistricts(ctx) },
	)

	config := m.config.MQTT
	if config.Broker == "" {
		return duties, nil
	}
	config.Gate, config.Store, config.Count, config.Log = m.gate, stored, m.metrics.message, m.log
	config.ClientID = m.config.mqttClientID(stored.FirstLevel())
	var err error
	m.broker, err = mqtt.New(config)
	return append(duties,
		func(ctx context.Context, t *writer.Term) { m.broker.Run(ctx, t.Epoch, t.Verify) },
		func(ctx context.Context, t *writer.Term) { m.broker.RunCommands(ctx, t.Verify) },
	), err
}

// announceStamps tells every pod's cache whether this active's answers may have changed.
func (m *member) announceStamps(ctx context.Context, t *writer.Term) {
	m.cache.Load().Announce(ctx, m.config.Origin, func() map[cache.Topic]string { return m.authority.Stamps(t.Epoch) },
		func() []byte { return m.authority.Bulletin(ctx) })
}
