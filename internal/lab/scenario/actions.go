package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/release"
	"github.com/fusionsim/fusionsim/internal/lab/commands"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const maxTerminalReplicas = 100

// lasts reports whether an action has a length, after which it is undone.
func lasts(a v1alpha1.ScenarioAction) bool {
	return a.Crash == nil && a.Switchover == nil && a.Releases == nil && a.Command == nil && a.Incident == nil
}

func checkAction(a v1alpha1.ScenarioAction, t topology) (err error) {
	switch {
	case a.Incident != nil && a.For.Duration > 0:
		return errors.New("put for inside incident, where it is simulated time")
	case a.Incident != nil:
		return t.checkIncident(a.Incident)
	case !lasts(a) && a.For.Duration > 0:
		return errors.New("it happens at one moment, and so takes no for")
	case a.Freeze != nil && (a.For.Duration == 0 || a.For.Duration > contract.MaxFreeze):
		return fmt.Errorf("a freeze needs a for, of %s at most", contract.MaxFreeze)
	case a.Crash != nil, a.Freeze != nil, a.Switchover != nil:
		return t.checkOrigin(cmp.Or(a.Crash, a.Freeze, a.Switchover).Terminal)
	case a.Partition != nil:
		return t.checkTerminal(a.Partition.Terminal)
	case a.Delay != nil:
		return cmp.Or(t.checkTerminal(a.Delay.Terminal), within("by", a.Delay.By.Duration, time.Millisecond, 10*time.Second))
	case a.Behavior != nil:
		return t.checkTerminal(a.Behavior.Terminal)
	case a.Outage != nil && a.Outage.Service == contract.ServiceBroker && !t.hasBroker:
		return errors.New("no terminal or Uplink of the ledger uses a broker")
	case a.Scale != nil:
		return checkScale(a.Scale, t)
	case a.Releases != nil:
		_, err = releasesOf(a.Releases)
	case a.Command != nil:
		_, _, err = orderOf(a.Command)
	}
	return err
}

func within(field string, d, least, most time.Duration) error {
	if d < least || d > most {
		return fmt.Errorf("%s must be from %s to %s", field, least, most)
	}
	return nil
}

func checkScale(s *v1alpha1.ScaleAction, t topology) error {
	switch {
	case s.Fleet != "" && !slices.Contains(t.fleets, s.Fleet):
		return fmt.Errorf("no fleet %s has all its terminals in the ledger; these do: [%s]", s.Fleet, strings.Join(t.fleets, ", "))
	case s.Fleet != "":
		return nil
	case s.Replicas > maxTerminalReplicas:
		return fmt.Errorf("a terminal takes %d replicas at most", maxTerminalReplicas)
	}
	return t.checkTerminal(s.Terminal)
}

func releasesOf(given []v1alpha1.ScenarioRelease) (list release.List, _ error) {
	text, err := json.Marshal(given)
	if err := cmp.Or(err, json.Unmarshal(text, &list)); err != nil {
		return nil, err
	}
	return list, list.Validate()
}

// orderOf returns no selector for a command to one device.
func orderOf(c *v1alpha1.CommandAction) (order commands.Order, selector labels.Selector, err error) {
	order = commands.Order{Name: c.Name, Timeout: c.Timeout.Duration}
	if c.Params != nil {
		err = json.Unmarshal(c.Params.Raw, &order.Params)
	}
	if c.Selector != "" && err == nil {
		selector, err = labels.Parse(c.Selector)
	}
	return order, selector, cmp.Or(err, within("timeout", order.Timeout, 100*time.Millisecond, time.Minute))
}

// String says what the action does, for the status and the reports.
func (s step) String() string {
	switch {
	case s.Crash != nil:
		return "crash " + s.Crash.Terminal
	case s.Freeze != nil:
		return "freeze " + s.Freeze.Terminal
	case s.Switchover != nil:
		return "switch over " + s.Switchover.Terminal
	case s.Partition != nil:
		return "partition " + s.Partition.Terminal
	case s.Delay != nil:
		return fmt.Sprintf("delay %s by %s", s.Delay.Terminal, s.Delay.By.Duration)
	case s.Behavior != nil:
		return fmt.Sprintf("%s behaves as %s", s.Behavior.Terminal, s.Behavior.As)
	case s.Outage != nil:
		return fmt.Sprintf("%s outage of %s", map[bool]string{false: "refusing", true: "silent"}[s.Outage.Silent], s.Outage.Service)
	case s.Scale != nil:
		return fmt.Sprintf("scale %s to %d", cmp.Or(s.Scale.Terminal, s.Scale.Fleet), s.Scale.Replicas)
	case s.Command != nil:
		return fmt.Sprintf("command %s to %s", s.Command.Name, cmp.Or(s.Command.Device, s.Command.Selector))
	case s.Incident != nil:
		incident, _ := workload.Incident(s.Incident.Incident) // checkAction has read it
		return district.Describe(incident) + " in " + s.Incident.District
	case s.Releases != nil:
		var versions []string
		for _, r := range s.Releases {
			if versions = append(versions, r.Version); r.Percent != nil {
				versions[len(versions)-1] += fmt.Sprintf(" to %v%%", *r.Percent)
			}
		}
		return "release " + cmp.Or(strings.Join(versions, ", else "), "nothing")
	}
	return "cache mode " + string(s.CacheMode)
}
