// Package workload turns a spec into the Kubernetes objects that it needs. Its
// functions are pure: the controllers fetch what goes in, and write what comes out.
package workload

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// Every object made here has this label, and the operator caches no others.
const (
	LabelManagedBy = "app.kubernetes.io/managed-by"
	ManagedBy      = "fusionsim"
)

// Origin is a terminal or a cloud: a set of pods that writes one log.
type Origin struct {
	Name   string // a terminal's name, or contract.Cloud
	Ledger *v1alpha1.Ledger
	Spec   v1alpha1.OriginSpec
	MQTT   *v1alpha1.MQTTSpec
	Modbus *v1alpha1.ModbusSpec
	DLT645 *v1alpha1.DLT645Spec

	owner metav1.OwnerReference
}

// Cloud returns a ledger's cloud.
func Cloud(ledger *v1alpha1.Ledger) Origin {
	return Origin{
		Name:   contract.Cloud,
		Ledger: ledger,
		Spec:   ledger.Spec.Cloud,
		owner:  ownedBy(ledger, v1alpha1.LedgerKind),
	}
}

// Terminal returns one of a ledger's terminals.
func Terminal(ledger *v1alpha1.Ledger, terminal *v1alpha1.FusionTerminal) Origin {
	return Origin{
		Name:   terminal.Name,
		Ledger: ledger,
		Spec:   terminal.Spec.OriginSpec,
		MQTT:   terminal.Spec.MQTT,
		Modbus: terminal.Spec.Modbus,
		DLT645: terminal.Spec.DLT645,
		owner:  ownedBy(terminal, v1alpha1.FusionTerminalKind),
	}
}

// ObjectName is the name of each of the origin's objects.
func (o Origin) ObjectName() string { return contract.OriginObject(o.Ledger.Name, o.Name) }

// Selector selects an origin's pods, whatever their role.
func Selector(ledger, origin string) map[string]string {
	return map[string]string{contract.LabelLedger: ledger, contract.LabelOrigin: origin}
}

func (o Origin) selector() map[string]string { return Selector(o.Ledger.Name, o.Name) }

func (o Origin) labels() map[string]string {
	labels := ledgerLabels(o.Ledger)
	maps.Copy(labels, o.selector())
	labels["app.kubernetes.io/component"] = "cloud"
	if o.Name != contract.Cloud {
		labels["app.kubernetes.io/component"] = "terminal"
		labels[contract.LabelTerminal] = o.Name
	}
	return labels
}

func (o Origin) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            o.ObjectName(),
		Namespace:       o.Ledger.Namespace,
		Labels:          o.labels(),
		OwnerReferences: []metav1.OwnerReference{o.owner},
	}
}

func ledgerLabels(ledger *v1alpha1.Ledger) map[string]string {
	return map[string]string{
		"app.kubernetes.io/name": "fusionsim",
		LabelManagedBy:           ManagedBy,
		contract.LabelLedger:     ledger.Name,
	}
}

// ownedBy doesn't block the owner's deletion. Clusters that check owner references
// refuse such a block for a while after the CRDs are installed.
func ownedBy(owner metav1.Object, kind string) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}
}
