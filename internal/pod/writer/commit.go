package writer

import (
	"context"
	"errors"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

const (
	// groupInterval is the least time from the start of one group to the next,
	// unless that one is full. A lone write doesn't wait; under load, groups fill.
	groupInterval = 5 * time.Millisecond
	// appendTimeout is how long clients wait for a MySQL that has stopped answering.
	appendTimeout = 3 * time.Second
	retryPause    = 200 * time.Millisecond
)

// committer commits a term's queue, one group at a time.
type committer struct {
	*Config
	term *Term
	// mustRescue is set once too many transactions lack weight, and until half as many do.
	mustRescue bool
}

func (c *committer) run() {
	ctx, queue := c.term.ctx, c.term.queue
	defer queue.refuse(contract.ErrNotActive)
	for ctx.Err() == nil {
		group, more := queue.take()
		if len(group) == 0 {
			select {
			case <-queue.filled:
			case <-ctx.Done():
			}
			continue
		}
		began := time.Now()
		if err := c.commit(ctx, group); err != nil {
			c.term.end(err)
		}
		if !more {
			pace.Sleep(ctx, groupInterval-time.Since(began))
		}
	}
}

// rule is how the next group selects its parents. Only new transactions can give
// weight to those that lack it, so the way to bound those is to approve them. So is it for
// the readings that lack terminals. A terminal that misbehaves keeps to this too, or it would fill every pod's memory.
func (c *committer) rule(s *ledger.State) dag.Rule {
	lacking, limit := s.LackingWeight(), uint64(s.Config().Limits.Backlog)
	c.mustRescue = lacking >= limit || c.mustRescue && lacking > limit/2
	rule := c.Rule()
	if waiting := s.Awaiting(); uint64(waiting.Own) >= limit && waiting.Unapproved > 0 {
		rule.Behavior, rule.Overdue = dag.Honest, time.Nanosecond
	}
	if c.mustRescue {
		if !c.term.RescueForced() {
			c.Log.Warn("too many transactions lack weight, so this writer rescues tips against the Ledger's settings", "transactions", lacking)
		}
		rule.Behavior, rule.Overdue = dag.Honest, time.Nanosecond // A rescuer that is left behind itself would otherwise wait as long again.
		c.term.rescued.Store(new(time.Now()))
	}
	return rule
}

// commit admits, signs, commits, applies and acknowledges one group. An error ends the term.
func (c *committer) commit(ctx context.Context, group []*Submission) error {
	draft, admitted := c.admit(group)
	fail := func(err error) {
		refuseAll(admitted, err)
		admitted = nil
	}

	var batch journal.Batch
	if entries := draft.Finish(c.Key); len(entries) > 0 {
		batch = journal.Seal(c.Key, draft.Previous, entries)
		var err error
		// No pod could read past an invalid entry, so a bug must not get one into the log.
		c.State.Read(func(s *ledger.State) { err = s.Check(batch) })
		if invalid, ok := errors.AsType[*ledger.InvalidError](err); ok {
			c.Log.Error("this pod made an invalid entry, and has refused the writes of its group", "error", err)
			refuseInvalid(admitted, invalid)
			return nil
		}
		if err = c.append(ctx, batch, fail); err == nil {
			err = c.State.Apply(batch)
		}
		if err != nil {
			fail(contract.ErrNotActive)
			return err
		}
	}
	for _, s := range admitted {
		receipt := Receipt{Ref: journal.Ref{Origin: c.Origin, Position: s.position}}
		if !s.doneBefore {
			receipt.Entry, receipt.Signature = &batch.Entries[s.position-draft.Previous.Position-1], batch.Signature
		}
		s.settle(receipt, nil)
	}
	return nil
}

// admit settles the writes that the rules refuse, and gives the others their positions.
func (c *committer) admit(group []*Submission) (draft *ledger.Draft, admitted []*Submission) {
	c.State.Read(func(current *ledger.State) {
		draft = current.Draft(c.Now(), c.Random, c.rule(current))
		draft.Expect(len(group))
		end := draft.Previous.Position
		for _, s := range group {
			if err := s.turnedAway[s.write.Device.Whole()]; err != nil {
				s.refuse(err)
				continue
			}
			position, err := draft.Add(s.write)
			if err != nil {
				s.refuse(err)
				continue
			}
			s.position, s.doneBefore, end = position, position <= end, max(end, position)
			if admitted = append(admitted, s); s.observer != nil {
				s.observer.Admitted(&s.write, s.doneBefore)
			}
		}
	})
	return draft, admitted
}

// refuseInvalid refuses for good the write that made an invalid entry. The others of its group may be sent again.
func refuseInvalid(group []*Submission, invalid *ledger.InvalidError) {
	for _, s := range group {
		class := problem.Unavailable
		if s.position == invalid.Ref.Position {
			class = problem.Internal
		}
		s.refuse(problem.New(class, "internal_error", "the write's group was not committed: %v", invalid))
	}
}

// append resends the identical batch until MySQL says that it is in the log, or
// never will be. Clients don't wait that long: once MySQL looks broken, fail
// answers them, and new writes are refused until this batch is through.
func (c *committer) append(ctx context.Context, batch journal.Batch, fail func(error)) error {
	began := time.Now()
	for try := 1; ; try++ {
		// A statement that is under way is let finish, so that a handover leaves no outcome unknown.
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendTimeout)
		err := c.Store.Append(attempt, c.term.Epoch, batch)
		cancel()
		switch {
		case err == nil:
			c.Health.NoteWrite(nil)
			c.term.queue.refuse(nil)
			if c.Committed != nil {
				c.Committed(batch.Entries, time.Since(began))
			}
			return nil
		case errors.Is(err, mysql.ErrFenced) || ctx.Err() != nil:
			return err
		case try == 1 && time.Since(began) < appendTimeout/2:
			continue // most often one dead connection, or one lost reply
		}
		c.Health.NoteWrite(err)
		fail(c.Health.Unavailable(err))
		c.term.queue.refuse(c.Health.Unavailable(err))
		if !pace.Sleep(ctx, retryPause) {
			return err
		}
	}
}
