// Package wire is what Modbus and DL/T 645 have in common: the meter behind an address,
// the quantities in its latest reading, and its relay. It works on any pod of a terminal.
package wire

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/meters/command"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// The bounds on each protocol, in each pod.
const (
	MaxConnections = 64
	IdleTimeout    = 150 * time.Second
	// RelayTimeout is how long a device has to answer a relay command.
	RelayTimeout = 3 * time.Second
)

// What becomes of a request, beside the reasons of query.Polled.
const (
	Answered = "answered"
	// Refused means an error reply.
	Refused = "refused"
	// Dropped means bytes that were no request, or a connection too many.
	Dropped = "dropped"
)

// Meters is a terminal's devices, as a protocol uses them.
type Meters struct {
	Find func(context.Context, registry.Wire) (query.Polled, error)
	// Switch sends a device the command relay, in a protocol's name. It returns an error unless that succeeds.
	Switch func(ctx context.Context, device registry.GUID, open bool, protocol string) error
}

type issue struct {
	Command gate.Command    `json:"command"`
	Request journal.Request `json:"request"`
}

// NewMeters returns the meters of the pod's terminal, and offers this pod's part to the others.
func NewMeters(network *peer.Network, g *gate.Gate, a *query.Authority, views *query.Service) Meters {
	send := peer.Handle(network, "/peer/2/relay", func(ctx context.Context, i issue) (event.Command, error) {
		result, err := g.Command(i.Command, i.Request).Wait(ctx)
		if err != nil {
			return event.Command{}, err
		}
		return a.CommandAt(ctx, result.Ref, result.Entry)
	}, g.EnterForwarded)

	return Meters{Find: views.Polled, Switch: func(ctx context.Context, device registry.GUID, open bool, protocol string) error {
		params, _ := json.Marshal(map[string]string{"state": map[bool]string{true: "open", false: "closed"}[open]}) // strings always encode
		i := issue{Command: gate.Command{To: device, Name: command.Relay, Params: params, Timeout: RelayTimeout, IssuedBy: protocol}}
		i.Request, _ = gate.RequestOf("", i.Command) // only a key can be at fault
		c, err := send(ctx, network.Origin, i)
		if id, _ := gate.ParseCommandID(c.ID); err == nil && c.Pending() {
			c, err = views.Command(ctx, "", query.CommandQuestion{ID: id, Wait: RelayTimeout})
		}
		switch {
		case err != nil || c.Status == journal.Succeeded.String():
			return err
		case c.Status == journal.Failed.String():
			return problem.New(problem.Conflict, "command_failed", "%s", c.Result)
		}
		return problem.New(problem.Conflict, query.ReasonOffline, "device %s has not answered in time", device)
	}}
}
