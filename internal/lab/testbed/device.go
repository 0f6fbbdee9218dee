package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/lab/apiclient"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// DeviceGUID reads text as a GUID, or else as the name of one of the ledger's Devices. If it is
// neither, it may still be a name that the pods know, which is also all that is left to a user who may not get Devices.
func (b *Bed) DeviceGUID(ctx context.Context, ledger, text string) (guid registry.GUID, found bool, err error) {
	if guid, err := registry.ParseGUID(text); err == nil {
		return guid, true, nil
	}
	if len(validation.IsDNS1123Subdomain(text)) > 0 {
		return guid, false, nil
	}
	var device v1alpha1.Device
	if err := b.Kube.Get(ctx, client.ObjectKey{Name: text}, &device); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return guid, false, nil
	} else if err != nil {
		return guid, false, err
	}
	var terminals v1alpha1.FusionTerminalList
	if err := b.List(ctx, &terminals); err != nil {
		return guid, false, err
	}
	// Each ledger numbers its own devices, so the GUID of another ledger's Device would name a stranger.
	if slices.ContainsFunc(terminals.Items, func(t v1alpha1.FusionTerminal) bool {
		return t.Name == device.Spec.TerminalName && t.Spec.LedgerName != ledger
	}) {
		return guid, false, nil
	}
	if guid, err = registry.ParseGUID(device.Status.GUID); err != nil {
		return guid, false, fmt.Errorf("the Device %s has no GUID yet", text)
	}
	return guid, true, nil
}

// Device is a device that a resource has claimed. Its GUID is zero if it has none yet.
type Device struct {
	GUID registry.GUID `json:"device_id"`
	Name string        `json:"device_name"`
}

// Devices lists a ledger's devices that match a selector of labels. Those of a compact fleet have the labels that its Devices would have.
func (b *Bed) Devices(ctx context.Context, ledger string, selector labels.Selector) (found []Device, _ error) {
	var terminals v1alpha1.FusionTerminalList
	var devices v1alpha1.DeviceList
	var fleets v1alpha1.DeviceFleetList
	if err := errors.Join(b.List(ctx, &terminals), b.List(ctx, &fleets), b.List(ctx, &devices, client.MatchingLabelsSelector{Selector: selector})); err != nil {
		return nil, err
	}
	inLedger := func(terminal string) bool {
		return slices.ContainsFunc(terminals.Items, func(t v1alpha1.FusionTerminal) bool { return t.Name == terminal && t.Spec.LedgerName == ledger })
	}
	for _, d := range devices.Items {
		if guid, _ := registry.ParseGUID(d.Status.GUID); inLedger(d.Spec.TerminalName) {
			found = append(found, Device{GUID: guid, Name: d.Name})
		}
	}
	for _, fleet := range fleets.Items {
		if fleet.Spec.Mode != v1alpha1.FleetCompact || !slices.ContainsFunc(fleet.Spec.TerminalNames, inLedger) || !selector.Matches(labels.Set(workload.FirstOf(&fleet).Labels)) {
			continue
		}
		api, err := b.API(ctx, ledger)
		if err != nil {
			return nil, err
		}
		for page, err := range apiclient.Pages[Device](ctx, api, "/api/devices?order=name&compact_fleet="+fleet.Name) {
			if err != nil {
				return nil, fmt.Errorf("listing the devices of the fleet %s: %w", fleet.Name, err)
			}
			found = append(found, page...)
		}
	}
	return found, nil
}

// FindDevice is DeviceGUID, and then asks the registry for the one device of that name.
func (b *Bed) FindDevice(ctx context.Context, ledger, text string) (registry.GUID, error) {
	if guid, found, err := b.DeviceGUID(ctx, ledger, text); found || err != nil {
		return guid, err
	}
	api, err := b.API(ctx, ledger)
	if err != nil {
		return registry.GUID{}, err
	}
	return deviceNamed(ctx, api, text)
}

func deviceNamed(ctx context.Context, api *apiclient.Client, name string) (guid registry.GUID, _ error) {
	var guids []string
	for page, err := range apiclient.Pages[Device](ctx, api, "/api/devices?name="+url.QueryEscape(name)) {
		if err != nil {
			return guid, fmt.Errorf("looking for the device %q: %w", name, err)
		}
		for _, d := range page {
			if d.Name == name { // A pod of the first release lists every device.
				guid, guids = d.GUID, append(guids, d.GUID.String())
			}
		}
	}
	switch len(guids) {
	case 0:
		return guid, fmt.Errorf("no device is named %q; one that was retired or forgotten needs its GUID", name)
	case 1:
		return guid, nil
	}
	return guid, fmt.Errorf("%d devices are named %q: give one of the GUIDs %s", len(guids), name, listOf(guids))
}
