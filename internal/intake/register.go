package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/origin"
	"github.com/fusionsim/fusionsim/internal/registry"
	"github.com/fusionsim/fusionsim/internal/view"
)

// RegisterRequest is the body of a registration.
type RegisterRequest struct {
	DeviceName  string          `json:"deviceName,omitempty" doc:"without identity_info, the name is the identity"`
	Bootstrap   bool            `json:"useBootstrapIdentity,omitempty" doc:"derive the device's key from its name alone"`
	AutoConfirm *bool           `json:"autoConfirm,omitempty" default:"true"`
	Type        string          `json:"type,omitempty" default:"Others"`
	Class       string          `json:"class,omitempty" default:"Endpoint"`
	Identity    string          `json:"identity_info,omitempty" doc:"mark1+mark2[+other]"`
	Info        json.RawMessage `json:"other_info,omitempty" doc:"an object, a string that holds one, or empty"`
}

func (r RegisterRequest) parse() (origin.Registration, error) {
	var none origin.Registration
	deviceType, err := registry.ParseType(r.Type)
	if err != nil {
		return none, err
	}
	class, err := registry.ParseClass(r.Class)
	if err != nil {
		return none, err
	}
	identity, err := registry.NamedIdentity(deviceType, r.DeviceName)
	if r.Identity != "" {
		identity, err = registry.ParseIdentity(deviceType, r.Identity)
	}
	if err != nil {
		return none, err
	}
	if len(r.DeviceName) > registry.MaxMark {
		return none, fault.New(fault.Invalid, "invalid_name", "deviceName has more than %d bytes", registry.MaxMark)
	}

	var quoted string
	if json.Unmarshal(r.Info, &quoted) == nil {
		r.Info = json.RawMessage(strings.TrimSpace(quoted))
	}
	info, err := object("other_info", r.Info)
	return origin.Registration{
		Profile: &registry.Profile{
			Name: cmp.Or(r.DeviceName, identity.String()), Identity: identity, Given: r.Identity, Info: string(info), Bootstrap: r.Bootstrap,
		},
		Class: class, AutoConfirm: r.AutoConfirm == nil || *r.AutoConfirm,
	}, err
}

// Register registers a device at a terminal.
func (s *Service) Register(ctx context.Context, terminal, key string, r RegisterRequest) (Answer, error) {
	registration, err := r.parse()
	if err != nil {
		return Answer{}, err
	}
	return s.register(ctx, terminal, key, registration)
}

func (s *Service) registerHere(ctx context.Context, t *origin.Term, r origin.Registration, request journal.Request) (outcome, error) {
	receipt, err := t.Register(ctx, r, request)
	if err != nil {
		return outcome{}, err
	}
	written, tx, err := s.authority.Receipt(ctx, t, receipt)
	if err != nil {
		return outcome{}, err
	}
	return outcome{
		data:    view.Registered{Written: written, DeviceName: tx.Payload.DeviceName, RegisterTx: tx},
		version: receipt.Ref, topics: []cache.Topic{view.LedgerTopic, view.DevicesTopic},
	}, nil
}
