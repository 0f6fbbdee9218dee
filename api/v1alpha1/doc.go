// Package v1alpha1 holds the kinds of the fusionsim.dev API. The API server
// fills in every default and checks every rule, so a reader of these types sees
// complete, valid values and there is no webhook to run.
//
// +kubebuilder:object:generate=true
// +groupName=fusionsim.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "fusionsim.dev", Version: "v1alpha1"}

// The names of the kinds.
const (
	LedgerKind         = "Ledger"
	FusionTerminalKind = "FusionTerminal"
	DeviceKind         = "Device"
	DeviceFleetKind    = "DeviceFleet"
	DistrictKind       = "District"
	UplinkKind         = "Uplink"
	ScenarioKind       = "Scenario"
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Ledger{}, &LedgerList{},
		&FusionTerminal{}, &FusionTerminalList{},
		&Device{}, &DeviceList{},
		&DeviceFleet{}, &DeviceFleetList{},
		&District{}, &DistrictList{},
		&Uplink{}, &UplinkList{},
		&Scenario{}, &ScenarioList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
