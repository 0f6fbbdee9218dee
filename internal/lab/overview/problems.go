package overview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const (
	ledgerKind = "Ledger"
	deviceKind = "Device"

	// These two are the plugin's own. All other reasons are those of conditions.
	reasonOperatorAway = "OperatorAway"
	reasonNotObserved  = "NotObserved"
)

// Problem is one thing that is wrong, with one or more objects of a kind.
type Problem struct {
	Kind    string   `json:"kind"`
	Names   []string `json:"names,omitempty"`
	Reason  string   `json:"reason"`
	Message string   `json:"message"` // that of the first object
}

// Problems lists what is wrong, in the order in which it was found.
type Problems []Problem

// add notes the problems in an object's conditions, and leaves out what only follows from the rest.
func (ps *Problems) add(kind string, object metav1.Object, conditions []metav1.Condition) {
	ready := workload.ReadyOf(conditions)
	if ready == nil || ready.ObservedGeneration < object.GetGeneration() {
		ps.note(kind, object.GetName(), reasonNotObserved, "the operator has yet to act on its spec")
		return
	}
	isReady := ready.Status == metav1.ConditionTrue
	if !isReady && ready.Reason != v1alpha1.ReasonTerminalsNotReady {
		ps.note(kind, object.GetName(), ready.Reason, ready.Message)
	}
	for _, c := range conditions {
		follows := kind == deviceKind && c.Type != v1alpha1.ConditionAddressable || // its Ready repeats the first of the others that is false
			c.Type == v1alpha1.ConditionFinished ||
			c.Type == v1alpha1.ConditionStandbyReady && !isReady ||
			c.Type == v1alpha1.ConditionAcceptingReadings && kind != ledgerKind || // the Ledger's names every origin
			c.Reason == v1alpha1.ReasonPodsStarting && meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionStorageReady)
		if c.Status == metav1.ConditionFalse && c.Reason != ready.Reason && !follows {
			ps.note(kind, object.GetName(), c.Reason, c.Message)
		}
	}
}

// note joins objects that say the same, whichever pod said it. Devices, which may be many, need only have the same reason.
func (ps *Problems) note(kind, name, reason, message string) {
	cause := func(message string) string { before, _, _ := strings.Cut(message, " (pod "); return before }
	i := slices.IndexFunc(*ps, func(p Problem) bool {
		return p.Kind == kind && p.Reason == reason && (cause(p.Message) == cause(message) || kind == deviceKind)
	})
	if i < 0 {
		*ps = append(*ps, Problem{Kind: kind, Names: []string{name}, Reason: reason, Message: message})
	} else if p := &(*ps)[i]; p.Names[len(p.Names)-1] != name {
		p.Names = append(p.Names, name)
	}
}
