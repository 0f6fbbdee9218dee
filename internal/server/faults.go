package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/outage"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

// conductOf returns a terminal's link and behavior, as its spec and then a Scenario's faults have them.
func conductOf(t *v1alpha1.FusionTerminal, playing contract.Playing) (stream.Link, dag.Behavior) {
	link := stream.Link{Delay: t.Spec.Link.Delay.Duration, Jitter: t.Spec.Link.Jitter.Duration, Partitioned: t.Spec.Link.Partitioned}
	behavior := dag.Behavior(t.Spec.Behavior)
	for _, f := range playing.Faults {
		if f.Terminal == t.Name {
			link, behavior = link.Then(stream.Link{Delay: f.Delay, Partitioned: f.Partitioned}), cmp.Or(dag.Behavior(f.Behavior), behavior)
		}
	}
	link.Hold = behavior.Hold()
	return link, behavior
}

// joinedUntil returns that field of the settings that replace some others, or none.
func joinedUntil(before *settings, now time.Time) map[string]time.Time {
	until := map[string]time.Time{}
	if before != nil {
		for terminal, link := range before.links {
			if until[terminal] = now; link.Partitioned {
				until[terminal] = before.joinedUntil[terminal]
			}
		}
	}
	return until
}

// countSlipped counts entries that this pod has read from MySQL, if a simulated link should have kept them from it.
// What was made before a partition began may have been on its way already.
func (s *server) countSlipped(origin string, made time.Time, entries int) {
	settings := s.settings.get()
	cutOff := func(end string) bool { return settings.links[end].Partitioned && made.After(settings.joinedUntil[end]) }
	link := settings.link(s.config.Origin, origin)
	if link.Partitioned && (cutOff(origin) || cutOff(s.config.Origin)) || link.OtherHold > 0 && s.infra.Now().Before(dag.Release(made, link.OtherHold)) {
		s.slipped.Add(uint64(entries))
	}
}

func setOutages(switches map[string]*outage.Switch, playing contract.Playing) {
	for service, s := range switches {
		switch f, away := playing.Outage(service); {
		case !away:
			s.Set(outage.Up)
		case f.Silent:
			s.Set(outage.Silent)
		default:
			s.Set(outage.Refusing)
		}
	}
}

// describeScenario names what is running, and keeps anybody from taking its outages for real ones.
func (s *server) describeScenario(status *contract.Status) {
	settings := s.settings.get()
	if settings == nil {
		return
	}
	playing := settings.playing
	status.Scenario, status.Phase, status.Clock = playing.Scenario, playing.Phase, time.Now()
	name := func(service string, check *contract.Check) {
		if _, away := playing.Outage(service); away && check != nil {
			*check = contract.Check{Reason: outage.Reason, Message: fmt.Sprintf("Scenario %s has injected an outage: %s", playing.Scenario, service)}
		}
	}
	name(contract.ServiceMySQL, &status.Storage)
	name(contract.ServiceRedis, &status.Cache)
	name(contract.ServiceBroker, status.Broker)
	for i, u := range status.Uplinks {
		if !u.Check.OK && slices.ContainsFunc(*s.uplinks.Load(), func(spec contract.Uplink) bool { return spec.Name == u.Name && spec.MQTT != nil }) {
			name(contract.ServiceBroker, &status.Uplinks[i].Check)
		}
	}
}

func (s *server) halt(_ context.Context, order contract.HaltOrder) (struct{}, error) {
	if order.Freeze < 0 || order.Freeze > contract.MaxFreeze {
		return struct{}{}, problem.New(problem.Invalid, "invalid_call", "a freeze lasts %s at most", contract.MaxFreeze)
	}
	s.log.Warn("halting, as a Scenario asks", "freeze", order.Freeze.String())
	s.infra.Halt(order)
	return struct{}{}, nil
}
