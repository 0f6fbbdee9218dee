package server

import (
	"crypto/ed25519"
	"encoding/base64"

	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/ledger"
)

func (s *server) status() control.Status {
	status := control.Status{
		Pod:       s.config.Pod,
		PublicKey: base64.StdEncoding.EncodeToString(s.config.Key.Public().(ed25519.PublicKey)),
		Storage:   *s.joining.Load(),
		Cache:     control.Check{Reason: control.ReasonStarting, Message: "waiting for the Ledger's settings"},
		Traffic:   s.traffic(),
	}
	if c := s.cache.Load(); c != nil {
		status.Cache = c.Health()
	}
	if m := s.member.Load(); m != nil {
		m.describe(&status)
	}
	return status
}

func (m *member) describe(status *control.Status) {
	status.Storage = control.Check{OK: true, Reason: "Connected", Message: "MySQL at " + m.config.MySQL.Address + " answers"}
	if err := m.origin.StorageFailure(); err != nil {
		reason, message := m.db.Explain(err)
		status.Storage = control.Check{Reason: reason, Message: message}
	}
	t, err := m.origin.Term()
	if err != nil {
		return
	}
	status.Active, status.Epoch, status.Failovers = true, t.Epoch, t.Failovers
	for _, standby := range m.streams.Standbys() {
		status.Standbys = append(status.Standbys, standby.Pod)
	}
	if m.broker != nil {
		status.Broker = new(m.broker.Health())
	}
	if last := t.Snapshots().Last; !last.IsZero() {
		status.LastSnapshot = &last
	}
	status.Unread, status.Late = m.origin.Lag()
	t.Read(func(s *ledger.State) {
		counts := s.Counts()
		status.Transactions, status.Confirmed, status.Pending = counts.Total(), counts.Confirmed(), counts.Pending
		status.Tips, status.Devices = s.Tips(), s.DeviceCount(m.config.Origin, t.Left)
		status.StoredBytes = s.StoredBytes()
	})
}
