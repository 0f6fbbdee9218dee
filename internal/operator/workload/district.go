package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/district"
)

// LabelDistrict names the District of a Device.
const LabelDistrict = "fusionsim.dev/district"

const lastModbusUnit = 247

func hashName(name string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(name))
	return h.Sum32()
}

// DistrictGrid is the part of a District's spec that can't change. It has the schema's defaults too, for a file that no API server has seen.
func DistrictGrid(d *v1alpha1.District) (g registry.Grid, err error) {
	spec := d.Spec
	households := ptr.Deref(spec.Households, 50)
	g = registry.Grid{
		Seed: ptr.Deref(spec.Seed, int64(hashName(d.Name))), Voltage: ptr.Deref(spec.NominalVoltage, 220), Households: int(households),
		Shops: int(ptr.Deref(spec.Shops, households/16)), Solar: int(ptr.Deref(spec.Solar, households/5)), Chargers: int(ptr.Deref(spec.Chargers, households/10)),
		Interval: ptr.Deref(spec.Interval, metav1.Duration{Duration: 15 * time.Minute}).Duration,
	}
	g.KVA = ptr.Deref(spec.TransformerKVA, 50*math.Ceil(3.5*float64(g.Customers())/50))
	start := d.CreationTimestamp.UTC().Truncate(g.Interval).Add(-g.Interval)
	if spec.Clock.Start != "" {
		if start, err = time.Parse(time.RFC3339, spec.Clock.Start); err != nil || start.Nanosecond() != 0 {
			return g, fmt.Errorf("clock.start %.60q is not a time in whole seconds with an offset, such as 2026-06-15T00:00:00+08:00", spec.Clock.Start)
		}
	}
	g.Start = start.Unix()
	_, g.Offset = start.Zone()
	return g, nil
}

// DistrictPlan is what a District asks of its terminal.
func DistrictPlan(d *v1alpha1.District) (*registry.Plan, error) {
	grid, err := DistrictGrid(d)
	if err != nil {
		return nil, err
	}
	clock := d.Spec.Clock
	plan := &registry.Plan{Grid: grid, Clock: registry.Clock{Speed: ptr.Deref(clock.Speed, 1), Paused: clock.Paused}}
	if duration := ptr.Deref(clock.Duration, metav1.Duration{Duration: district.MaxDuration}).Duration; grid.Interval > 0 && duration > 0 {
		plan.Clock.End = grid.StepsIn(duration)
	}
	for i, given := range d.Spec.Incidents {
		incident, err := Incident(given)
		if err != nil {
			return nil, fmt.Errorf("incidents[%d]: %w", i, err)
		}
		plan.Incidents = append(plan.Incidents, incident)
	}
	return plan, district.Check(plan)
}

// Incident reads an incident as a transformer reads the params of a command.
func Incident(given v1alpha1.Incident) (registry.Incident, error) {
	text, err := json.Marshal(given)
	if err != nil {
		return registry.Incident{}, err
	}
	return district.ParseIncident(text)
}

// MemberOf says which meter of which District a Device is, without the plan. It is nil for a Device that no District controls.
func MemberOf(device *v1alpha1.Device) *registry.Member {
	owner := metav1.GetControllerOfNoCopy(device)
	if name, place := district.ParseDeviceName(device.Name); owner != nil && owner.Kind == v1alpha1.DistrictKind && owner.Name == name {
		return &registry.Member{District: name, Run: string(owner.UID), Place: place}
	}
	return nil
}

// PlanRevision ends the Revision of a transformer's claim that has a District's present plan.
func PlanRevision(d *v1alpha1.District) string { return fmt.Sprintf("/plan-%d", d.Generation) }

// PlanDistrict takes all Devices that have the names of a District's meters, and changes none of them. It plans maxSteps at most.
func PlanDistrict(d *v1alpha1.District, grid registry.Grid, devices []v1alpha1.Device, maxSteps int) (plan DevicePlan) {
	byName := make(map[string]*v1alpha1.Device, len(devices))
	for i := range devices {
		byName[devices[i].Name] = &devices[i]
	}
	for place := range grid.Customers() + 1 {
		name := district.DeviceName(d.Name, place)
		switch device := byName[name]; {
		case device == nil && plan.Steps() < maxSteps:
			plan.Create = append(plan.Create, asMeter(&v1alpha1.Device{
				ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: d.Namespace, OwnerReferences: []metav1.OwnerReference{ownedBy(d, v1alpha1.DistrictKind)}},
				// With the UID, a District that is made again has new devices, whose readings don't mix with those of the last run.
				Spec: v1alpha1.DeviceSpec{Identity: string(d.UID) + "+" + name},
			}, d, grid, place))
		case device == nil:
		case !metav1.IsControlledBy(device, d):
			plan.Strangers = append(plan.Strangers, device)
		default:
			plan.Members = append(plan.Members, device)
			if want := asMeter(device.DeepCopy(), d, grid, place); plan.Steps() < maxSteps && !equality.Semantic.DeepEqual(want, device) {
				plan.Update = append(plan.Update, want)
			}
		}
	}
	return plan
}

// asMeter sets what a District decides of its Device. The rest, such as suspend and firmware, is the user's.
func asMeter(device *v1alpha1.Device, d *v1alpha1.District, grid registry.Grid, place int) *v1alpha1.Device {
	metav1.SetMetaDataLabel(&device.ObjectMeta, LabelDistrict, d.Name)
	spec := &device.Spec
	spec.TerminalName, spec.External, spec.Telemetry = d.Spec.TerminalName, nil, v1alpha1.TelemetrySpec{Interval: metav1.Duration{Duration: grid.Interval}}
	spec.Heartbeat.Lease = cmp.Or(spec.Heartbeat.Lease, new(false))
	spec.Wire = &v1alpha1.WireSpec{Address: fmt.Sprintf("%08d%04d", hashName(d.Name)%1e8, place)}
	switch first := int(ptr.Deref(d.Spec.FirstModbusUnit, 1)); {
	case first == 0:
	case place == registry.TransformerPlace:
		spec.Wire.ModbusUnit = int32(min(first+grid.Customers(), lastModbusUnit))
	case first+place-1 < lastModbusUnit:
		spec.Wire.ModbusUnit = int32(first + place - 1)
	}
	return device
}
