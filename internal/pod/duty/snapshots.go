package duty

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// A snapshot is saved once the logs have grown by so much, which bounds the tail that a
// restore has to read. A backlog or a large registry makes a snapshot costly, and so makes them rarer.
const (
	tailEntries = 40_000
	tailBytes   = 64 << 20
	// perDevice lengthens the interval of a large registry, so that saving takes about a hundredth of the time.
	perDevice = time.Millisecond
)

const (
	// saveTimeout bounds a save, and so how long it can hold up the end of a term.
	saveTimeout = 20 * time.Second
	// successorFirst keeps the snapshot at the end of a term from slowing down the takeover.
	successorFirst = 50 * time.Millisecond
	// failurePause keeps saves that fail from adding to the load that may be their cause.
	failurePause = 5 * time.Second
)

// SnapshotStore is the part of MySQL that Snapshots uses.
type SnapshotStore interface {
	Snapshots(ctx context.Context, origin string) ([]mysql.Snapshot, error)
	SaveSnapshot(ctx context.Context, epoch, entries uint64, settled journal.Positions, encode func(io.Writer) error, now time.Time) error
}

// Snapshots is every active's duty to save its state when that has changed: on
// an interval, after many entries, and as the term ends.
type Snapshots struct {
	Origin   string
	State    *state.Ledger
	Store    SnapshotStore
	Health   *mysql.Health
	Interval func() time.Duration
	Now      func() time.Time
	Log      *slog.Logger

	mu     sync.Mutex
	report SnapshotReport
}

// SnapshotReport says how this term's snapshots have gone.
type SnapshotReport struct {
	Submitted uint64
	Completed uint64
	Last      time.Time // of the origin's newest, also from an earlier term
	LastError string    // empty once one has worked again
}

// Report says how this term's snapshots have gone.
func (d *Snapshots) Report() SnapshotReport {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.report
}

func (d *Snapshots) note(change func(*SnapshotReport)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.report)
}

// Run is a writer.Duty.
func (d *Snapshots) Run(ctx context.Context, t *writer.Term) {
	defer d.note(func(r *SnapshotReport) { *r = SnapshotReport{} })
	var saved uint64
	if earlier, err := d.Store.Snapshots(ctx, d.Origin); err == nil && len(earlier) > 0 {
		saved = earlier[0].Entries
		d.note(func(r *SnapshotReport) { r.Last = earlier[0].Time() })
	}
	var savedBytes uint64
	d.State.Read(func(s *ledger.State) { savedBytes = s.Bytes() })
	for tried, live := time.Now(), true; live; {
		live = pace.Sleep(ctx, 500*time.Millisecond)
		var entries, bytes, pending, devices uint64
		d.State.Read(func(s *ledger.State) {
			entries, bytes, pending, devices = s.Entries(), s.Bytes(), s.Counts().Pending, uint64(s.DevicesKnown())
		})
		long := entries >= saved+tailEntries+pending/8+devices || bytes >= savedBytes+tailBytes
		if entries <= saved || live && !long && time.Since(tried) < max(d.Interval(), time.Duration(devices)*perDevice) || d.Health.Failure() != nil {
			continue
		}
		if !live {
			pace.Sleep(context.WithoutCancel(ctx), successorFirst)
		}
		tried = time.Now()
		if entries = d.Save(ctx, t); entries > 0 {
			saved, savedBytes = entries, bytes
		} else {
			pace.Sleep(ctx, min(d.Interval(), failurePause))
		}
	}
}

// Save saves the state now. It returns how many entries the saved state reflects, or zero if it failed.
func (d *Snapshots) Save(ctx context.Context, t *writer.Term) (entries uint64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	d.note(func(r *SnapshotReport) { r.Submitted++ })
	var snapshot ledger.Snapshot
	var settled journal.Positions
	d.State.Read(func(s *ledger.State) { entries, settled, snapshot = s.Entries(), s.Settled(), s.Snapshot() })
	now := d.Now()
	err := d.Store.SaveSnapshot(ctx, t.Epoch, entries, settled, snapshot.Encode, now)
	if err != nil {
		_, message := d.Health.Explain(err)
		if errors.Is(err, ledger.ErrSnapshotNeedsLevel) {
			message = err.Error()
		}
		d.Log.Warn("can't save a snapshot", "error", err)
		d.note(func(r *SnapshotReport) { r.LastError = message })
		return 0
	}
	d.note(func(r *SnapshotReport) { r.Completed, r.Last, r.LastError = r.Completed+1, now, "" })
	return entries
}
