package duty

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// shown is what decides a device's row in device_sessions.
type shown struct {
	profile *registry.Profile
	state   string
}

// SessionStore is the part of MySQL that Sessions uses.
type SessionStore interface {
	SaveSessions(ctx context.Context, epoch uint64, sessions []mysql.Session) error
	SaveForgotten(ctx context.Context, epoch uint64, sessions []mysql.Session) error
}

// Sessions is the cloud's duty to keep the SQL view device_sessions up with the registry.
type Sessions struct {
	State  *state.Ledger
	Store  SessionStore
	Health *mysql.Health
	// Left reports whether a terminal has left the ledger.
	Left func(terminal string) bool
	Log  *slog.Logger
}

// perStatement is how many rows are written at once.
const perStatement = 100

// sessionsTerm is what Sessions has written in one term.
type sessionsTerm struct {
	Sessions
	epoch     uint64
	saved     map[registry.GUID]shown
	forgotten int           // the mark of the last of the state's LongForgotten
	complete  registryStamp // as of which every row has been written
}

// registryStamp changes when a device does, or when a terminal that has some leaves or comes back.
type registryStamp struct {
	state   *ledger.State
	changes uint64
	listed  int
}

// Run is a writer.Duty.
func (v Sessions) Run(ctx context.Context, t *writer.Term) {
	s := sessionsTerm{Sessions: v, epoch: t.Epoch, saved: map[registry.GUID]shown{}}
	for pace.Sleep(ctx, time.Second) {
		err := s.saveChanged(ctx)
		for more := true; err == nil && more; {
			more, err = s.saveLongForgotten(ctx)
		}
		if err != nil && ctx.Err() == nil && v.Health.Failure() == nil {
			v.Log.Warn("can't update device_sessions", "error", err)
		}
	}
}

func sessionOf(d ledger.Device, state string) mysql.Session {
	return mysql.Session{
		GUID: d.GUID, DeviceID: d.GUID.String(), Name: d.Profile.Name, Terminal: d.Terminal(), Type: d.Profile.Identity.Type.String(),
		Identity: d.Profile.Identity.String(), Info: d.Profile.Info, PublicKey: d.PublicKey, Registration: d.Registration.ID.String(), State: state,
	}
}

func (v *sessionsTerm) saveChanged(ctx context.Context) error {
	var changed []registry.GUID
	var stamp registryStamp
	var all iter.Seq[ledger.Device]
	v.State.Read(func(s *ledger.State) {
		if stamp = (registryStamp{s, s.DeviceChanges(), s.DeviceCounts(s.Config().Cloud, v.Left).All}); stamp != v.complete {
			all = s.AllDevices()
		}
	})
	if all == nil {
		return nil
	}
	for d := range all {
		if (shown{d.Profile, v.stateOf(d)}) != v.saved[d.GUID] {
			changed = append(changed, d.GUID)
		}
	}
	slices.SortFunc(changed, registry.GUID.Compare) // as the table is
	for guids := range slices.Chunk(changed, perStatement) {
		var page []ledger.Device
		v.State.Read(func(s *ledger.State) {
			for _, guid := range guids {
				if d, _ := s.Device(guid); d.Profile.Name != "" { // or else saveLongForgotten has it by now
					page = append(page, d)
				}
			}
		})
		if len(page) == 0 {
			continue
		}
		sessions := make([]mysql.Session, len(page))
		for i, d := range page {
			sessions[i] = sessionOf(d, v.stateOf(d))
		}
		if err := v.Store.SaveSessions(ctx, v.epoch, sessions); err != nil {
			return err
		}
		for i, d := range page {
			v.saved[d.GUID] = shown{d.Profile, sessions[i].State}
		}
	}
	v.complete = stamp
	return nil
}

// saveLongForgotten writes the next devices whose profiles the state has dropped, perhaps before their rows were written.
func (v *sessionsTerm) saveLongForgotten(ctx context.Context) (more bool, _ error) {
	var page []ledger.Device
	var links []journal.Link
	var mark int
	v.State.Read(func(s *ledger.State) {
		for at, d := range s.LongForgotten(v.forgotten) {
			if page, links, mark = append(page, d), append(links, d.Registration), at; len(page) == perStatement {
				break
			}
		}
	})
	if len(page) == 0 {
		return false, nil
	}
	registrations, err := v.State.ReadBack(ctx, links)
	if err != nil {
		return false, err
	}
	sessions := make([]mysql.Session, len(page))
	for i, d := range page {
		e, ok := registrations[d.Registration]
		if !ok {
			return false, fmt.Errorf("MySQL no longer has the registration %s", d.Registration.Ref)
		}
		d.Profile = e.Profile
		sessions[i] = sessionOf(d, v.stateOf(d))
		delete(v.saved, d.GUID)
	}
	if err := v.Store.SaveForgotten(ctx, v.epoch, sessions); err != nil {
		return false, err
	}
	v.forgotten = mark
	return true, nil
}

func (v Sessions) stateOf(d ledger.Device) string {
	switch {
	case d.Forgotten:
		return "forgotten"
	case d.Retired || v.Left(d.Terminal()):
		return "retired"
	case d.Online:
		return "online"
	}
	return "offline"
}
