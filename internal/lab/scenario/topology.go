package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/lab/report"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// topology is what a ledger has as a Scenario begins, and so all that the Scenario may name.
type topology struct {
	terminals       map[string]int32 // their replicas
	cloud           int32
	fleets, uplinks []string
	districts       map[string]registry.Grid
	hasBroker       bool
	cacheMode       v1alpha1.CacheMode
	retention       time.Duration
}

// readTopology also puts the specs that it reads in the report.
func readTopology(ctx context.Context, bed *testbed.Bed, into *report.Report) (t topology, _ error) {
	var terminals v1alpha1.FusionTerminalList
	var fleets v1alpha1.DeviceFleetList
	var districts v1alpha1.DistrictList
	var uplinks v1alpha1.UplinkList
	ledger, err := bed.Ledger(ctx)
	if err := errors.Join(err, bed.List(ctx, &terminals), bed.List(ctx, &fleets), bed.List(ctx, &districts), bed.List(ctx, &uplinks)); err != nil {
		return t, err
	}
	t = topology{terminals: map[string]int32{}, cloud: *ledger.Spec.Cloud.Replicas, cacheMode: ledger.Spec.Cache.Mode, retention: ledger.Spec.Retention.Duration}
	into.Specs = map[string]any{"ledger/" + ledger.Name: ledger.Spec}
	for _, terminal := range terminals.Items {
		if terminal.Spec.LedgerName == ledger.Name {
			t.terminals[terminal.Name], t.hasBroker = *terminal.Spec.Replicas, t.hasBroker || terminal.Spec.MQTT != nil
			into.Specs["fusionterminal/"+terminal.Name] = terminal.Spec
		}
	}
	t.fleets = workload.FleetsWithin(fleets.Items, slices.Collect(maps.Keys(t.terminals)))
	for _, fleet := range fleets.Items {
		if slices.Contains(t.fleets, fleet.Name) {
			into.Specs["devicefleet/"+fleet.Name] = fleet.Spec
		}
	}
	t.districts = map[string]registry.Grid{}
	for _, d := range districts.Items {
		if grid, err := workload.DistrictGrid(&d); err == nil && t.checkTerminal(d.Spec.TerminalName) == nil {
			t.districts[d.Name], into.Specs["district/"+d.Name] = grid, d.Spec
		}
	}
	for _, u := range uplinks.Items {
		if u.Spec.LedgerName == ledger.Name {
			t.uplinks, t.hasBroker = append(t.uplinks, u.Name), t.hasBroker || u.Spec.MQTT != nil
			into.Specs["uplink/"+u.Name] = u.Spec
		}
	}
	return t, nil
}

// running lists the terminals that have pods, by name.
func (t topology) running() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.terminals)), func(name string) bool { return t.terminals[name] == 0 })
}

func (t topology) replicas(origin string) int32 {
	if origin == contract.Cloud {
		return t.cloud
	}
	return t.terminals[origin]
}

func (t topology) checkTerminal(name string) error {
	if _, found := t.terminals[name]; !found {
		return fmt.Errorf("the ledger has no terminal %s; it has [%s]", name, strings.Join(slices.Sorted(maps.Keys(t.terminals)), ", "))
	}
	return nil
}

func (t topology) checkIncident(i *v1alpha1.IncidentAction) error {
	grid, found := t.districts[i.District]
	if !found {
		return fmt.Errorf("the ledger has no district %s; it has [%s]", i.District, strings.Join(slices.Sorted(maps.Keys(t.districts)), ", "))
	}
	incident, err := workload.Incident(i.Incident)
	if err != nil {
		return err
	}
	return district.CheckIncident(incident, grid)
}

func (t topology) checkOrigin(name string) error {
	if name == contract.Cloud {
		return nil
	}
	return t.checkTerminal(name)
}
