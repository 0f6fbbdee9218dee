package gate

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// ParseDevice reads the GUID of a write that is about a whole device, as all are but readings.
func ParseDevice(text string) (registry.GUID, error) {
	guid, err := registry.ParseGUID(text)
	if err == nil && guid != guid.Whole() {
		err = problem.New(problem.Invalid, "invalid_guid", "%s is a resource; this route takes its whole device, %s", guid, guid.Whole())
	}
	return guid, err
}

// Locate returns the terminal at which a device last registered, which is where its writes must go.
func (g *Gate) Locate(ctx context.Context, guid registry.GUID) (string, error) {
	if _, err := g.config.Writer.Term(); err != nil {
		return "", err
	}
	d, known := g.device(guid)
	if !known || d.Retired { // it may have registered elsewhere a moment ago
		if err := g.catchUp(ctx); err != nil {
			return "", err
		}
		d, known = g.device(guid)
	}
	if !known {
		return "", ledger.DeviceNotFound(guid)
	}
	return d.Terminal(), nil
}

// HeartbeatRequest is the body of a heartbeat.
type HeartbeatRequest struct {
	TimeStamp json.RawMessage `json:"time_stamp,omitempty" doc:"echoed; by default, the terminal's time"`
	State     *int64          `json:"state,omitempty" doc:"the device's own number, stored and echoed"`
	Messages  uint32          `json:"message_count,omitempty" doc:"since the last heartbeat"`
	Controls  uint32          `json:"control_count,omitempty" doc:"since the last heartbeat"`
}

// Heartbeat keeps a device online. One that has lapsed stays offline.
//
// It is committed only if it brings counts or a new state. So a plain one costs
// no write, and no acknowledged count is lost in a failover.
func (g *Gate) Heartbeat(guid registry.GUID, h HeartbeatRequest, request journal.Request) (p Pending) {
	term, err := g.config.Writer.Term()
	if err != nil {
		return Pending{err: err}
	}
	d, err := g.withinRate(guid, time.Now())
	if err == nil {
		err = d.Check(guid, g.config.Origin)
	}
	if err != nil || !d.Online && !d.Awaited {
		return Pending{result: Result{Lapsed: true}, err: err}
	}
	g.config.Liveness.Heard(guid)

	var writes []ledger.Write
	if p.result.DevicesChanged = d.Awaited; d.Awaited {
		writes = append(writes, ledger.Write{Kind: journal.Online, Device: guid})
	}
	unchanged := registry.Counters{State: d.Counters.State}
	counters := registry.Counters{Messages: uint64(h.Messages), Controls: uint64(h.Controls), State: unchanged.State}
	if h.State != nil {
		counters.State = *h.State
	}
	if counters != unchanged {
		writes = append(writes, ledger.Write{Kind: journal.Count, Device: guid, Counters: counters, Request: request})
	}
	if len(writes) > 0 {
		p.submission = term.SubmitAll(nil, writes...)[len(writes)-1]
	}
	return p
}

// StillThere is a Heartbeat without counts from each of some simulated devices that are online. Their own settings keep them within MaxRate.
func (g *Gate) StillThere(devices ...registry.GUID) { g.config.Liveness.Heard(devices...) }

// LastHeard returns the time of a device's last sign of life in this term, or the zero time.
func (g *Gate) LastHeard(guid registry.GUID) time.Time { return g.config.Liveness.LastHeard(guid) }

// Reconnect brings a device online.
func (g *Gate) Reconnect(guid registry.GUID, request journal.Request) Pending {
	g.config.Liveness.Heard(guid)
	return g.changeDevice(ledger.Write{Kind: journal.Online, Device: guid, Request: request})
}

// Forget ends a device. Its identity gets a new GUID when it next registers; its transactions stay.
func (g *Gate) Forget(ctx context.Context, guid registry.GUID, request journal.Request) (Result, error) {
	result, err := g.changeDevice(ledger.Write{Kind: journal.Forget, Device: guid, Request: request}).Wait(ctx)
	if err != nil {
		return result, err
	}
	d, _ := g.device(guid)
	if !d.Forgotten { // another terminal registered it again at the same moment
		return result, nil
	}
	return result, g.unavailable(g.config.Store.Forget(ctx, guid, d.Generation))
}

// changeDevice submits a write that changes how a device is listed.
func (g *Gate) changeDevice(w ledger.Write) Pending {
	p := g.submit(w)
	p.result.DevicesChanged = p.err == nil
	return p
}
