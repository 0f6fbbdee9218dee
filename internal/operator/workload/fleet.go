package workload

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

const (
	// LabelFleet names the fleet of a Device.
	LabelFleet = "fusionsim.dev/fleet"
	// annotationTemplate is a hash of the template that a Device was last given. Until the
	// template changes, a user may edit the Device: to suspend that one, say.
	annotationTemplate = "fusionsim.dev/template"
)

// FleetName splits a name of the form FLEET-NUMBER. The fleet is empty for any other.
func FleetName(device string) (fleet string, number int) {
	if fleet, place := district.ParseDeviceName(device); place != registry.TransformerPlace {
		return fleet, place - 1
	}
	return "", 0
}

// IsMember reports whether a fleet or a District controls the Device, and so sums it up.
func IsMember(device *v1alpha1.Device) bool {
	owner := metav1.GetControllerOfNoCopy(device)
	return owner != nil && (owner.Kind == v1alpha1.DeviceFleetKind || owner.Kind == v1alpha1.DistrictKind)
}

// DevicePlan is what a fleet or a District has, and the next steps to what it should have.
type DevicePlan struct {
	// Members are its own Devices, by number.
	Members []*v1alpha1.Device
	// Strangers have names that it needs, and were not made by it.
	Strangers []*v1alpha1.Device

	Create, Update, Delete []*v1alpha1.Device
}

// Steps counts the writes that the plan calls for.
func (p *DevicePlan) Steps() int { return len(p.Create) + len(p.Update) + len(p.Delete) }

// PlanFleet takes at least all Devices whose FleetName is the fleet's, and changes none of them. It plans maxSteps at most.
func PlanFleet(fleet *v1alpha1.DeviceFleet, devices []v1alpha1.Device, maxSteps int) DevicePlan {
	var plan DevicePlan
	replicas, template := int(ptr.Deref(fleet.Spec.Replicas, 1)), templateHash(fleet)
	load := map[string]int{}
	for _, terminal := range fleet.Spec.TerminalNames {
		load[terminal] = 0
	}
	byNumber := make(map[int]*v1alpha1.Device, len(devices))
	for i := range devices {
		if name, number := FleetName(devices[i].Name); name == fleet.Name {
			byNumber[number] = &devices[i]
		}
	}

	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		device := byNumber[number]
		if !metav1.IsControlledBy(device, fleet) {
			if number < replicas {
				plan.Strangers = append(plan.Strangers, device)
			}
			continue
		}
		plan.Members = append(plan.Members, device)
		terminal := device.Spec.TerminalName
		_, listed := load[terminal]
		stays := listed && number < replicas
		if stays {
			load[terminal]++
		}
		switch {
		case device.DeletionTimestamp != nil || plan.Steps() >= maxSteps:
		case !stays:
			// One whose terminal is no longer listed is made again on another, and has its old GUID there.
			plan.Delete = append(plan.Delete, device)
		case device.Annotations[annotationTemplate] != template || device.Labels[LabelFleet] != fleet.Name:
			plan.Update = append(plan.Update, stamp(device.DeepCopy(), fleet, number, template))
		}
	}

	for number := 0; number < replicas && plan.Steps() < maxSteps; number++ {
		if byNumber[number] != nil {
			continue
		}
		emptiest := slices.MinFunc(fleet.Spec.TerminalNames, func(a, b string) int { return load[a] - load[b] })
		load[emptiest]++
		plan.Create = append(plan.Create, stamp(&v1alpha1.Device{
			ObjectMeta: metav1.ObjectMeta{
				Name:            fmt.Sprintf("%s-%d", fleet.Name, number),
				Namespace:       fleet.Namespace,
				OwnerReferences: []metav1.OwnerReference{ownedBy(fleet, v1alpha1.DeviceFleetKind)},
			},
			Spec: v1alpha1.DeviceSpec{TerminalName: emptiest},
		}, fleet, number, template))
	}
	return plan
}

// stamp gives a Device the template's labels and settings.
func stamp(device *v1alpha1.Device, fleet *v1alpha1.DeviceFleet, number int, hash string) *v1alpha1.Device {
	template := fleet.Spec.Template.DeepCopy()
	device.Labels, device.Spec.DeviceSettings = template.Metadata.Labels, template.Spec
	metav1.SetMetaDataLabel(&device.ObjectMeta, LabelFleet, fleet.Name)
	metav1.SetMetaDataAnnotation(&device.ObjectMeta, annotationTemplate, hash)
	device.Spec.Heartbeat.Lease = new(ptr.Deref(template.Spec.Heartbeat.Lease, false))
	if seed := template.Spec.Telemetry.Seed; seed != nil {
		// With one seed, all would send the same values.
		device.Spec.Telemetry.Seed = new(*seed + int64(number))
	}
	return device
}

// FleetClaims returns what a compact fleet asks of each of its terminals. recording is the digest of the file that it replays, if any.
func FleetClaims(fleet *v1alpha1.DeviceFleet, recording string) map[string]contract.FleetClaim {
	template := Claim(FirstOf(fleet), recording)
	// Scaling changes the generation, and must not change each device.
	template.Revision = fmt.Sprintf("%.8s/%s/%.16s", fleet.UID, templateHash(fleet), recording)
	claims, terminals := map[string]contract.FleetClaim{}, fleet.Spec.TerminalNames
	for i, terminal := range terminals {
		claims[terminal] = contract.FleetClaim{Fleet: fleet.Name, First: i, Step: len(terminals), End: int(ptr.Deref(fleet.Spec.Replicas, 1)), Template: template}
	}
	return claims
}

// FirstOf returns a fleet's device 0, as a Device without a terminal.
func FirstOf(fleet *v1alpha1.DeviceFleet) *v1alpha1.Device {
	return stamp(&v1alpha1.Device{ObjectMeta: metav1.ObjectMeta{Name: fleet.Name + "-0", Namespace: fleet.Namespace}}, fleet, 0, "")
}

func templateHash(fleet *v1alpha1.DeviceFleet) string {
	text, _ := json.Marshal(fleet.Spec.Template) //nolint:errchkjson // It was read from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
