package command

import (
	"errors"
	"fmt"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

// Incident is the command to a district's transformer that adds an incident. Its params are the incident.
const Incident = "incident"

// InDistrict returns the outcome of a command that a district's meter takes in another way than other devices do, or nil.
func InDistrict(order journal.Order, d *ledger.District, place int) *journal.Outcome {
	switch isTransformer := place == registry.TransformerPlace; {
	case order.Name == setInterval:
		return Failure("not_supported", errors.New("a district's meters all have its spec.interval"))
	case order.Name == Relay && isTransformer:
		return Failure("not_supported", errors.New("the transformer has no relay; an outage cuts its lines"))
	case order.Name == Relay && len(d.Meters[place].Switched) >= district.MaxSwitchings:
		return Failure("too_many_switchings", fmt.Errorf("the relay has switched %d times since the last reading of a meter that is still silent or without power", district.MaxSwitchings))
	case order.Name == Incident && isTransformer:
		return addIncident(order.Params, d)
	case order.Name == Incident:
		return Failure("not_supported", errors.New("only a district's transformer takes incidents"))
	}
	return nil
}

func addIncident(params []byte, d *ledger.District) *journal.Outcome {
	if params == nil {
		params = []byte("{}")
	}
	incident, err := district.ParseIncident(params)
	if err == nil {
		err = district.CheckIncident(incident, d.Plan.Grid)
	}
	now := time.Duration(d.Clock.Step) * d.Plan.Grid.Interval
	switch {
	case err != nil:
		return Failure("invalid_params", err)
	case len(d.Incidents) >= district.MaxIncidents:
		return Failure("too_many_incidents", fmt.Errorf("the district has had %d incidents, which is the limit", district.MaxIncidents))
	case d.Clock.Step >= d.Plan.Clock.End:
		return Failure("too_late", errors.New("the district's clock has come to its end"))
	case !incident.AtOnce && incident.At < now:
		return Failure("too_late", fmt.Errorf("at is %s, and the district's clock is already at %s; leave at out to begin now", incident.At, now))
	}
	return &journal.Outcome{Status: journal.Succeeded, Result: encode(map[string]string{"kind": string(incident.Kind)}), Incident: &incident}
}
