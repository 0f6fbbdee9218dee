// Package commands sends one command to many devices, and gathers their results.
package commands

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/lab/apiclient"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
)

const (
	atOnce = 16
	// patience is how long a request is repeated while no pod takes it.
	patience = 30 * time.Second
)

// Order is what each device is asked to do.
type Order struct {
	Name    string
	Params  map[string]json.RawMessage
	Timeout time.Duration
}

// ParseParams reads words such as state=open. A value that is JSON, such as 5 or true, is taken as that, and any other as text.
func ParseParams(words []string) (map[string]json.RawMessage, error) {
	params := map[string]json.RawMessage{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("%q is not a parameter, such as state=open", word)
		} else if params[name] != nil {
			return nil, fmt.Errorf("the parameter %s is there twice", name)
		}
		if params[name] = json.RawMessage(value); !json.Valid(params[name]) {
			params[name], _ = json.Marshal(value) // a string always encodes
		}
	}
	return params, nil
}

// Targets finds the ledger's devices that match a selector, or if that is nil, one device by its name or GUID.
func Targets(ctx context.Context, bed *testbed.Bed, ledger, device string, selector labels.Selector) ([]testbed.Device, error) {
	if selector == nil {
		guid, err := bed.FindDevice(ctx, ledger, device)
		return []testbed.Device{{Name: device, GUID: guid}}, err
	}
	devices, err := bed.Devices(ctx, ledger, selector)
	if err == nil && len(devices) == 0 {
		return nil, fmt.Errorf("no Device or compact fleet of the Ledger %s has the labels %s", ledger, selector)
	}
	return devices, err
}

// Sent is what has become of one device's command.
type Sent struct {
	event.Command
	// Error says why the command was not issued, or why its result could not be had.
	Error string `json:"error,omitempty"`
}

// Send issues the command to every target. If it is to wait, it then waits until each has ended.
func Send(ctx context.Context, api *apiclient.Client, order Order, targets []testbed.Device, wait bool) []Sent {
	all, key := make([]Sent, len(targets)), rand.Text()
	each := func(do func(*Sent, testbed.Device) error) {
		var group errgroup.Group
		group.SetLimit(atOnce)
		for i := range all {
			group.Go(func() error {
				if err := do(&all[i], targets[i]); err != nil {
					all[i].Error = err.Error()
				}
				return nil
			})
		}
		_ = group.Wait() // none fails
	}
	each(func(s *Sent, to testbed.Device) error {
		if s.DeviceName, s.Name = to.Name, order.Name; to.GUID == (registry.GUID{}) {
			return fmt.Errorf("the Device %s has no GUID yet", to.Name)
		}
		s.DeviceID = to.GUID.String()
		return call(ctx, api, &s.Command, apiclient.Request{
			Method: http.MethodPost, Path: "/api/devices/" + s.DeviceID + "/commands", Header: http.Header{"Idempotency-Key": {key + s.DeviceID}},
			Body: map[string]any{"name": order.Name, "params": order.Params, "timeout": order.Timeout.String()},
		})
	})
	each(func(s *Sent, _ testbed.Device) (err error) {
		for wait && err == nil && s.Pending() {
			if time.Since(s.ExpiresAt) > patience {
				return fmt.Errorf("terminal %s has not ended it by its deadline", s.TerminalID)
			}
			err = call(ctx, api, &s.Command, apiclient.Request{Method: http.MethodGet, Path: "/api/commands/" + s.ID + "?wait=2s"})
		}
		return err
	})
	return all
}

func call(ctx context.Context, api *apiclient.Client, into *event.Command, r apiclient.Request) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r.Timeout = 8 * time.Second
	_, err := api.Do(ctx, r, into)
	if err != nil && problem.From(err).Reason == "route_not_found" {
		return errors.New("the ledger has pods of a release that takes no commands: upgrade it")
	}
	return err
}
