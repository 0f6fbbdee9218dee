package gate

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

func registrationOf(c contract.Claim) (Registration, error) {
	if c.HeartbeatInterval <= 0 || c.TTL <= 0 || c.TelemetryInterval <= 0 {
		return Registration{}, problem.New(problem.Invalid, "invalid_call", "the claim of %s needs its intervals and its TTL", c.Name)
	}
	request := RegisterRequest{
		DeviceName: c.Name, AutoConfirm: &c.AutoConfirm, Type: c.Type, Class: c.Class, Identity: c.Identity,
		Resources: c.Resources, PublicKey: c.PublicKey,
	}
	request.Info, _ = json.Marshal(c.Info) // a map of strings always encodes
	r, err := request.Parse()
	if err != nil {
		return r, err
	}
	if len(c.Metrics) > registry.MaxMetrics {
		return r, problem.New(problem.Invalid, "too_many_metrics", "Device %s has more than %d metrics", c.Name, registry.MaxMetrics)
	}
	r.Profile.Real, r.Profile.Simulation = c.Real, c.Simulation()
	return r, nil
}

func (g *Gate) claimed(name string) (d ledger.Device, ok bool) {
	g.config.State.Read(func(s *ledger.State) { d, ok = s.DeviceByClaim(name) })
	return d, ok
}

// checkClaim returns a claim's registration, if this terminal can run the device.
func (g *Gate) checkClaim(ctx context.Context, c contract.Claim) (r Registration, err error) {
	if _, err := g.config.Writer.Term(); err != nil {
		return r, err
	}
	if r, err = registrationOf(c); err != nil {
		return r, err
	}
	if err := g.checkMember(c); err != nil {
		return r, err
	}
	if player, err := g.meters.player(ctx, r.Profile); errors.Is(err, mysql.ErrNoRecording) {
		return r, problem.New(problem.NotFound, contract.RefusalRecordingNeeded, "the ledger doesn't have the recording of Device %s yet", c.Name)
	} else if err != nil {
		return r, g.unavailable(err)
	} else if player != nil && !g.canPlay(player) {
		return r, problem.ErrUpgrading
	}
	return g.numberResources(ctx, r)
}

// Claim makes the log agree with a Device.
func (g *Gate) Claim(ctx context.Context, c contract.Claim) error {
	r, err := g.checkClaim(ctx, c)
	if err != nil {
		return err
	}
	d, ok := g.claimed(c.Name)
	// Neither can change within a registration. With another key, the same identity gets its GUID back.
	if ok && (d.Profile.Identity != r.Profile.Identity || !d.Profile.SameKey(r.Profile)) {
		if err := g.Release(ctx, contract.Release{Name: c.Name, GUID: d.GUID.String()}); err != nil {
			return err
		}
		ok = false
	}
	g.config.State.Read(func(s *ledger.State) { ok = ok && (s.Confirmed(d) || !c.AutoConfirm) })
	if !ok {
		_, err = g.Register(ctx, r, journal.Request{})
	} else if !d.Profile.Equal(r.Profile) {
		_, err = g.changeDevice(ledger.Write{Kind: journal.Update, Device: d.GUID, Profile: r.Profile}).Wait(ctx)
	}
	return err
}

// Release retires the device that a name has claimed, if it is still the one with this GUID.
func (g *Gate) Release(ctx context.Context, r contract.Release) error {
	_, err := g.config.Writer.Term()
	if d, ok := g.claimed(r.Name); err == nil && ok && d.GUID.String() == r.GUID {
		_, err = g.changeDevice(ledger.Write{Kind: journal.Retire, Device: d.GUID}).Wait(ctx)
	}
	if problem.Is(err, problem.NotFound) { // another call was first
		return nil
	}
	return err
}

// PutRecording stores a recording for claimed devices to replay.
func (g *Gate) PutRecording(ctx context.Context, r replay.Recording) error {
	if _, err := g.config.Writer.Term(); err != nil {
		return err
	}
	if player, err := replay.Open(r); err != nil {
		return problem.New(problem.Invalid, "invalid_recording", "%v", err)
	} else if !g.canPlay(player) {
		return problem.ErrUpgrading
	}
	return g.unavailable(g.config.Store.PutRecording(ctx, r))
}

// canPlay reports whether every pod that may take over this terminal can play a recording.
func (g *Gate) canPlay(p *replay.Player) (can bool) {
	g.config.State.Read(func(s *ledger.State) { can = !p.NeedsLevel2() || s.LevelOf(g.config.Origin) >= journal.SecondLevel })
	return can
}
