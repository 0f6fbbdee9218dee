package gate

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// RegisterUnknown registers a name that an edge has met for the first time, while the terminal has fewer than maxDevices.
// Nobody has asked for this registration, so it never changes a device that exists.
func (g *Gate) RegisterUnknown(ctx context.Context, name string, ttl time.Duration, maxDevices int) (registry.GUID, error) {
	r, err := RegisterRequest{DeviceName: name, TTL: json.RawMessage(strconv.Quote(ttl.String()))}.Parse()
	if err != nil {
		return registry.GUID{}, err
	}
	g.config.State.Read(func(s *ledger.State) {
		d, known := s.DeviceByIdentity(r.Profile.Identity)
		if n := s.DeviceCounts(g.config.Origin, g.config.Left).All; n >= maxDevices {
			err = problem.New(problem.Conflict, "too_many_devices", "%q is not registered: the terminal has %d devices, and maxDevices is %d", name, n, maxDevices)
		} else if known && d.Check(d.GUID, g.config.Origin) == nil && d.Profile.Name != name {
			err = problem.New(problem.Conflict, "identity_taken", "%q is the identity of the device named %q, with GUID %s", name, d.Profile.Name, d.GUID)
		}
	})
	if err == nil {
		_, err = g.Register(ctx, r, journal.Request{})
	}
	if err != nil {
		return registry.GUID{}, err
	}
	return g.Named(name)
}
