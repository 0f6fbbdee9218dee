package server

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

func (s *server) status() contract.Status {
	status := contract.Status{
		Pod:        s.config.Pod,
		PublicKey:  base64.StdEncoding.EncodeToString(s.config.Key.Public().(ed25519.PublicKey)),
		Storage:    *s.joining.Load(),
		Cache:      contract.Check{Reason: contract.ReasonStarting, Message: "waiting for the Ledger's settings"},
		Traffic:    s.traffic(),
		Work:       s.metrics.work.read(),
		ReadsLevel: journal.TopLevel,
	}
	if c := s.cache.Load(); c != nil {
		status.Cache = c.Health()
	}
	if m := s.member.Load(); m != nil {
		m.describe(&status)
	}
	s.describeScenario(&status)
	return status
}

func (m *member) describe(status *contract.Status) {
	status.Storage = contract.Check{OK: true, Reason: "Connected", Message: "MySQL at " + m.config.MySQL.Address + " answers"}
	if err := m.health.Failure(); err != nil {
		reason, message := m.infra.Database.Explain(err)
		status.Storage = contract.Check{Reason: reason, Message: message}
	}
	status.Overload = m.gate.Overload()
	t, err := m.writer.Term()
	if err != nil {
		return
	}
	status.Active, status.Epoch, status.Failovers = true, t.Epoch, t.Failovers
	status.RescueForced, status.Uplinks = t.RescueForced(), m.sender.Status()
	for _, standby := range m.streams.Standbys() {
		status.Standbys = append(status.Standbys, standby.Pod)
	}
	if m.broker != nil {
		status.Broker, status.Messages = new(m.broker.Health()), m.broker.Messages()
	}
	snapshots := m.snapshots.Report()
	if status.SnapshotFailing = snapshots.LastError != ""; !snapshots.Last.IsZero() {
		status.LastSnapshot = &snapshots.Last
	}
	status.Unread, status.Late = m.poller.Lag()
	if behavior := m.settings.get().behaviors[m.config.Origin]; !behavior.Honest() {
		status.Behavior = string(behavior)
	}
	status.Slipped = m.slipped.Load()
	status.Incarnation, status.ScaledToZero = m.incarnation, m.settings.get().scaledToZero
	for terminal, link := range m.settings.get().links {
		if link.Partitioned {
			status.Partitioned = append(status.Partitioned, terminal)
		}
	}
	m.state.Read(func(s *ledger.State) {
		counts := s.Counts()
		status.Transactions, status.Confirmed, status.Pending = counts.Total(), counts.Confirmed(), counts.Pending
		devices := s.DeviceCounts(m.config.Origin, m.left)
		status.Tips, status.Devices, status.AwaitingTerminals = s.Tips(), devices.All, s.Awaiting().All
		status.StoredBytes, status.LackingWeight, status.Level = s.StoredBytes(), s.LackingWeight(), s.Level()
		status.Online, status.PendingCommands = devices.Online, len(s.PendingCommands(m.config.Origin))
		if status.Districts = districtsOf(s); s.IsCloud() {
			status.Lost, status.Origins = map[string]bool{}, slices.Sorted(maps.Keys(s.Positions()))
			for _, terminal := range m.others() {
				status.Lost[terminal] = s.Lost(terminal)
			}
		}
	})
}

func districtsOf(s *ledger.State) (all []contract.DistrictStatus) {
	for _, transformer := range s.Transformers() {
		d := s.DistrictOf(transformer)
		if d.Terminal != s.Config().Self {
			continue
		}
		status := contract.DistrictStatus{
			Run: d.Run, Revision: transformer.Profile.Simulation.Revision, Time: d.Plan.Grid.TimeAt(d.Clock.Step), Finished: d.Clock.Finished, Late: district.Late(d),
		}
		for place := 0; place < len(d.Meters) && (place == registry.TransformerPlace || d.Clock.Step >= d.Plan.Clock.End); place++ {
			if meter, live := s.MeterOf(d, place); live && meter.Profile.Simulation.Suspend {
				status.Waiting = meter.Profile.Name
			}
		}
		for place := 0; place < len(d.Meters) && d.Clock.Step == 0; place++ {
			if _, live := s.MeterOf(d, place); !live {
				status.Incomplete = true
			}
		}
		all = append(all, status)
	}
	return all
}

// standbyTimeout keeps a frozen standby from making its active look absent.
const standbyTimeout = 300 * time.Millisecond

// listPods returns the status of this pod, if it is the active, and then that of each standby that answers.
func (m *member) listPods(ctx context.Context, _ struct{}) ([]contract.Status, error) {
	own := m.status()
	if !own.Active {
		return nil, contract.ErrNotActive
	}
	ctx, cancel := context.WithTimeout(ctx, standbyTimeout)
	defer cancel()
	standbys := m.streams.Standbys()
	pods := make([]contract.Status, 1+len(standbys))
	var asking sync.WaitGroup
	for i, standby := range standbys {
		asking.Go(func() {
			pods[1+i], _ = peer.Call(ctx, m.network, m.config.Origin, standby.Address, contract.GetStatus, struct{}{})
		})
	}
	pods[0] = own
	asking.Wait()
	return slices.DeleteFunc(pods, func(s contract.Status) bool { return s.Pod == "" }), nil
}
