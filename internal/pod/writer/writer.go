// Package writer is the only code that appends to an origin's log. While its
// pod is the active, it takes writes from the gate and from the duties, gathers
// them into a group, signs that, commits it to MySQL, and applies it to the
// pod's state. Only then does it tell those who wait. Next: package state.
package writer

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/state"
)

// Store is the writer's part of MySQL. *mysql.Ledger says what each method promises.
type Store interface {
	Promote(ctx context.Context, pod, address, reason string, now time.Time) (uint64, []contract.Failover, error)
	Append(ctx context.Context, epoch uint64, b journal.Batch) error
	Epoch(ctx context.Context) (uint64, error)
}

// Duty is work that is the active's alone. It runs for one term, and returns when ctx ends.
type Duty func(ctx context.Context, term *Term)

// Config configures a Writer.
type Config struct {
	Origin  string
	Pod     string
	Address string
	Key     ed25519.PrivateKey
	Store   Store
	Health  *mysql.Health
	State   *state.Ledger
	Log     *slog.Logger

	// Now gives entries their times.
	Now func() time.Time
	// Rule says how the next group selects its parents, and Random is the writer's own source for that.
	Rule   func() dag.Rule
	Random *rand.Rand
	// Committed, if set, is told of each group that this pod has committed.
	Committed func(entries []journal.Entry, took time.Duration)
}

// Writer is one pod's part in writing its origin's log.
type Writer struct {
	config Config
	term   atomic.Pointer[Term]
}

// New returns the writer of a pod that is not the active.
func New(config Config) *Writer { return &Writer{config: config} }

// Term returns the current term, or an error for a client if this pod is not the active.
func (w *Writer) Term() (*Term, error) {
	if t := w.term.Load(); t != nil {
		return t, nil
	}
	if err := w.config.Health.WriteFailure(); err != nil { // it is meant to be, and nobody else will
		return nil, w.config.Health.Unavailable(err)
	}
	return nil, contract.ErrNotActive
}

// Epoch returns the current term's epoch, or the error of Term.
func (w *Writer) Epoch() (uint64, error) {
	t, err := w.Term()
	if err != nil {
		return 0, err
	}
	return t.Epoch, nil
}

// Lead makes this pod the active and runs the duties. It calls promoted once
// writes are taken, and returns when ctx ends or another pod fences this one.
func (w *Writer) Lead(ctx context.Context, reason string, promoted func(epoch uint64), duties ...Duty) {
	health, log := w.config.Health, w.config.Log
	defer health.ForgetWrites()
	t, err := w.promote(ctx, reason)
	for err != nil {
		if ctx.Err() != nil || errors.Is(err, mysql.ErrFenced) {
			return
		}
		health.NoteWrite(err)
		pace.Sleep(ctx, retryPause)
		t, err = w.promote(ctx, reason)
	}
	health.NoteWrite(nil)
	w.term.Store(t)
	log.Info("active", "epoch", t.Epoch, "reason", reason)
	promoted(t.Epoch)

	var running sync.WaitGroup
	running.Go((&committer{Config: &w.config, term: t}).run)
	for _, duty := range duties {
		running.Go(func() { duty(t.ctx, t) })
	}
	<-t.ctx.Done()
	w.term.Store(nil)
	log.Info("no longer active", "epoch", t.Epoch, "cause", context.Cause(t.ctx))
	running.Wait()
}

// promote raises the fence, and only then reads the tail, which can grow no more.
func (w *Writer) promote(ctx context.Context, reason string) (*Term, error) {
	c := &w.config
	// A cold standby has most of its reading to do, and does it while any old active still works.
	if err := c.State.Restore(ctx); err != nil {
		return nil, err
	}
	epoch, failovers, err := c.Store.Promote(ctx, c.Pod, c.Address, reason, c.Now())
	if err != nil {
		return nil, err
	}
	if err := c.State.CatchUp(ctx); err != nil {
		return nil, err
	}
	t := &Term{Epoch: epoch, Failovers: failovers, store: c.Store, queue: newQueue(c.Origin)}
	t.ctx, t.end = context.WithCancelCause(ctx)
	return t, nil
}
