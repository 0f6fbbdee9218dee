package query

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
)

// reportTimeout is how long one origin may hold up a view of them all.
const reportTimeout = 2 * time.Second

// report is an origin's part in the views that show them all.
type report struct {
	Summary   Summary      `json:"summary"`
	Storage   Storage      `json:"storage"`
	Simulated int          `json:"simulated"`
	Reflects  *cache.Value `json:"reflects"`
}

func (a *Authority) report(ctx context.Context, floor journal.Positions) (report, error) {
	v, err := a.begin(ctx, floor, LedgerTopic)
	if err != nil {
		return report{}, err
	}
	r := report{Storage: a.storage(), Reflects: v}
	a.State.Read(func(s *ledger.State) {
		if r.Summary = summarise(s, a.Origin, a.Left); !s.IsCloud() {
			r.Simulated = s.DeviceCounts(a.Origin, a.Left).Simulated
		}
	})
	return r, nil
}

// Bulletin is this origin's report as a cache.Bulletin's body, or nil if the pod is not the active.
func (a *Authority) Bulletin(ctx context.Context) []byte {
	r, err := a.report(ctx, nil)
	if err != nil {
		return nil
	}
	body, _ := json.Marshal(r) // holds only text and numbers
	return body
}

func originsIn(q Query, settings *Settings) []string {
	if q.Kind == FusionsView {
		return settings.Terminals
	}
	return append([]string{contract.Cloud}, settings.Terminals...)
}

// gather builds a view that shows every origin. Each speaks for itself, so a
// terminal that lags is seen to. For one that is down, its last report stands
// in, and the view is stale.
func (s *Service) gather(ctx context.Context, q Query, settings *Settings, floor journal.Positions) (*cache.Value, error) {
	reports, err := s.reports(ctx, originsIn(q, settings), floor)
	if err != nil {
		return nil, err
	}
	return s.compose(ctx, q, settings, floor, reports)
}

// fromBulletins is gather for a pod that has been sent every origin's report, and so needs no call. For any other it returns nil.
func (s *Service) fromBulletins(ctx context.Context, q Query, settings *Settings, floor journal.Positions, bulletins map[string]cache.Bulletin) *cache.Value {
	var reports []*report
	oldest := time.Now().UnixMicro()
	for _, origin := range originsIn(q, settings) {
		r := new(report)
		if json.Unmarshal(bulletins[origin].Body, r) != nil || r.Reflects == nil {
			return nil
		}
		reports, oldest = append(reports, r), min(oldest, bulletins[origin].At)
		if last, ok := s.lastReports.Load(origin); !ok || last.(*report).Reflects.Positions[origin] < r.Reflects.Positions[origin] {
			s.lastReports.Store(origin, r) // A bulletin is old if Redis is away.
		}
	}
	v, err := s.compose(ctx, q, settings, floor, reports)
	if err != nil {
		return nil
	}
	v.LoadedAt = oldest
	return v
}

func (s *Service) compose(ctx context.Context, q Query, settings *Settings, floor journal.Positions, reports []*report) (_ *cache.Value, err error) {
	// What the floor says of a terminal that has left asks nothing of this view.
	v := &cache.Value{Positions: maps.Clone(floor), Stamps: map[string]string{}}
	health := Health{Service: "fusionsim", Mode: settings.CacheMode, Fusions: []Fusion{}}
	for i, origin := range originsIn(q, settings) {
		r := reports[i]
		if r == nil {
			v.Stale = true
			if last, ok := s.lastReports.Load(origin); ok {
				r = last.(*report)
			}
		}
		var summary *Summary
		if v.Positions[origin] = 0; r != nil {
			v.Positions[origin], summary = r.Reflects.Positions[origin], &r.Summary
			maps.Copy(v.Stamps, r.Reflects.Stamps)
			health.SimulatedDevices += r.Simulated
		}
		if origin != contract.Cloud {
			health.Fusions = append(health.Fusions, Fusion{TerminalID: origin, Summary: summary})
		} else if r != nil {
			health.Cloud, health.Storage = summary, &r.Storage
		}
	}

	var data any = health
	switch q.Kind {
	case FusionsView:
		data = health.Fusions
	case TopologyView:
		if data, err = s.topology(ctx, q, health, v); err != nil {
			return nil, err
		}
	}
	v.Body, err = OK(data)
	return v, err
}

// reports asks the origins at once. The report of one that is down is nil.
func (s *Service) reports(ctx context.Context, origins []string, floor journal.Positions) ([]*report, error) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	reports := make([]*report, len(origins))
	var asking errgroup.Group
	for i, origin := range origins {
		asking.Go(func() error {
			r, err := s.report(ctx, origin, journal.Positions{origin: floor[origin]})
			if err == nil {
				reports[i] = &r
				s.lastReports.Store(origin, &r)
			} else if !problem.Is(err, problem.Unavailable) {
				return err
			}
			return nil
		})
	}
	return reports, asking.Wait()
}

// topology adds the cloud's list of devices to the origins' reports. The list must reflect all that they do.
func (s *Service) topology(ctx context.Context, q Query, h Health, v *cache.Value) (Topology, error) {
	list, err := s.render(ctx, contract.Cloud, question{Query: Query{Kind: DevicesView, Limit: q.Limit, Cursor: q.Cursor}, Floor: v.Positions})
	if err != nil {
		return Topology{}, err
	}
	var devices Envelope[[]Device]
	err = json.Unmarshal(list.Body, &devices)
	v.Next = list.Next
	maps.Copy(v.Stamps, list.Stamps)
	return Topology{Storage: h.Storage, Cloud: h.Cloud, Fusions: h.Fusions, Devices: devices.Data}, err
}
