package replica

import (
	"context"
	"errors"
	"slices"

	"github.com/fusionsim/fusionsim/internal/ledger"
	"github.com/fusionsim/fusionsim/internal/store"
)

// worthRestoring is how many entries a snapshot must save a replica that
// already has a state: for fewer, reading them is quicker.
const worthRestoring = 20_000

// Restore brings the replica up to date from MySQL: the newest snapshot that is
// whole, and then each log's tail. A new origin starts from the cloud's
// snapshot. With no snapshot to use, it reads the logs from their start.
func (r *Replica) Restore(ctx context.Context) error {
	for _, origin := range slices.Compact([]string{r.config.Self, r.config.Cloud}) {
		done, err := r.restoreFrom(ctx, origin)
		if err != nil {
			return err
		}
		if done {
			break
		}
	}
	return r.CatchUp(ctx)
}

func (r *Replica) restoreFrom(ctx context.Context, origin string) (done bool, err error) {
	snapshots, err := r.store.Snapshots(ctx, origin)
	if err != nil {
		return false, err
	}
	var have uint64
	r.Read(func(s *ledger.State) { have = s.Entries() })
	for _, snapshot := range snapshots {
		if have > 0 && snapshot.Entries < have+worthRestoring {
			return true, nil
		}
		data, err := r.store.LoadSnapshot(ctx, snapshot)
		if err != nil && !errors.Is(err, store.ErrDamagedSnapshot) {
			return false, err
		}
		var state *ledger.State
		if err == nil {
			state, err = ledger.Restore(r.config, data)
		}
		if err == nil {
			r.replace(state)
			return true, nil
		}
		r.log.Warn("passing over a snapshot", "of", origin, "entries", snapshot.Entries, "error", err)
	}
	return false, nil
}

// replace swaps the state for one that is further on in every log. Others rely on positions never going back.
func (r *Replica) replace(state *ledger.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state.Positions().Covers(r.state.Positions()) {
		r.state, r.restored = state, true
		r.changed.Notify()
	}
}

// Restored reports whether the state began from a snapshot.
func (r *Replica) Restored() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.restored
}
