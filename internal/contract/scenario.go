package contract

import (
	"encoding/json"
	"slices"
	"time"
)

// AnnotationScenario holds a Playing in JSON, on a Ledger. Only the runner of a Scenario writes it.
const AnnotationScenario = "fusionsim.dev/scenario"

// Playing is the phase of a Scenario that is running on a ledger, with the faults that the pods are to simulate.
// Each part ends at its deadline, so pods recover even if the runner and the operator are both gone.
type Playing struct {
	Scenario string    `json:"scenario"`
	UID      string    `json:"uid"`
	Phase    string    `json:"phase"`
	Until    time.Time `json:"until"`
	Faults   []Fault   `json:"faults,omitempty"`
}

// Fault is a partition, a delay or a behavior of a terminal, or an outage of a service.
type Fault struct {
	Terminal    string        `json:"terminal,omitempty"`
	Partitioned bool          `json:"partitioned,omitempty"`
	Delay       time.Duration `json:"delay,omitempty"`
	Behavior    string        `json:"behavior,omitempty"`

	Service string `json:"service,omitempty"`
	Silent  bool   `json:"silent,omitempty"`

	Until time.Time `json:"until"`
}

// The services that can have an outage.
const (
	ServiceMySQL  = "MySQL"
	ServiceRedis  = "Redis"
	ServiceBroker = "Broker"
)

// PlayingIn returns what a Ledger's annotations ask for at a time. It is zero if no Scenario is running.
func PlayingIn(annotations map[string]string, now time.Time) (p Playing) {
	if json.Unmarshal([]byte(annotations[AnnotationScenario]), &p) != nil || !now.Before(p.Until) {
		return Playing{}
	}
	p.Faults = slices.DeleteFunc(p.Faults, func(f Fault) bool { return !now.Before(f.Until) })
	return p
}

// NextChange is the earliest deadline. It is zero if nothing is playing.
func (p Playing) NextChange() time.Time {
	next := p.Until
	for _, f := range p.Faults {
		if f.Until.Before(next) {
			next = f.Until
		}
	}
	return next
}

// Outage returns the latest outage of a service, if there is one.
func (p Playing) Outage(service string) (Fault, bool) {
	for _, f := range slices.Backward(p.Faults) {
		if f.Service == service {
			return f, true
		}
	}
	return Fault{}, false
}

// Halt makes a pod crash or freeze, a moment after it has answered.
const Halt Method[HaltOrder, struct{}] = "/control/2/halt"

// HaltOrder is a freeze of some length, or with none, a crash.
type HaltOrder struct {
	Freeze time.Duration `json:"freeze,omitempty"`
}

// MaxFreeze is the longest freeze. A pod's probes are more patient than this.
const MaxFreeze = 10 * time.Second
