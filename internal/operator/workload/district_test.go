package workload

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

func TestATerminalNameAloneMakesADistrictInRealTime(t *testing.T) {
	made := time.Date(2026, 6, 15, 10, 7, 0, 0, time.UTC)
	plan, err := DistrictPlan(&v1alpha1.District{ObjectMeta: metav1.ObjectMeta{Name: "north", CreationTimestamp: metav1.NewTime(made)}})
	if err != nil {
		t.Fatal(err)
	}
	want := registry.Grid{Seed: plan.Grid.Seed, KVA: 200, Voltage: 220, Households: 50, Shops: 3, Solar: 10, Chargers: 5, Interval: 15 * time.Minute, Start: made.Add(-22 * time.Minute).Unix()}
	if plan.Grid != want || plan.Grid.Seed == 0 || plan.Clock.Speed != 1 {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestADistrictNumbersItsMetersAsFarAsModbusGoes(t *testing.T) {
	for _, c := range []struct {
		customers, first int32
		want             map[int]int32 // by place
	}{
		{53, 1, map[int]int32{0: 54, 1: 1, 53: 53}},
		{300, 1, map[int]int32{0: 247, 246: 246, 247: 0, 300: 0}},
		{5, 244, map[int]int32{0: 247, 1: 244, 3: 246, 4: 0}},
		{5, 0, map[int]int32{0: 0, 1: 0}},
	} {
		d := &v1alpha1.District{ObjectMeta: metav1.ObjectMeta{Name: "north"}, Spec: v1alpha1.DistrictSpec{FirstModbusUnit: &c.first}}
		devices, addresses := PlanDistrict(d, registry.Grid{Households: int(c.customers)}, nil, 1000).Create, map[string]bool{}
		for place, device := range devices {
			if want, checked := c.want[place]; checked && device.Spec.Wire.ModbusUnit != want || len(device.Spec.Wire.Address) != 12 || addresses[device.Spec.Wire.Address] || MemberOf(device).Place != place {
				t.Errorf("of %d from unit %d, %s has %+v", c.customers, c.first, device.Name, device.Spec.Wire)
			}
			addresses[device.Spec.Wire.Address] = true
		}
	}
}
