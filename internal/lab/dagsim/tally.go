package dagsim

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"math"
	"slices"
	"time"
)

const (
	genesis = 2
	samples = 1000 // in a run
)

// Sample is the DAG at one moment.
type Sample struct {
	Time         time.Duration
	Transactions int
	Tips         int // hidden ones included, and none that a hidden one approves
	Unconfirmed  int
}

// Result describes a whole run, its start included. A figure over no samples is nil.
type Result struct {
	Transactions int     `json:"transactions"`
	Seconds      float64 `json:"virtualSeconds"`
	MeanTips     float64 `json:"meanTips"`
	FinalTips    int     `json:"finalTips"`

	// These count from a transaction's creation, and leave out those that never got so far.
	MeanFirstApproval *float64 `json:"meanFirstApprovalSeconds"`
	P99FirstApproval  *float64 `json:"p99FirstApprovalSeconds"`
	MeanConfirmation  *float64 `json:"meanConfirmationSeconds"`
	P99Confirmation   *float64 `json:"p99ConfirmationSeconds"`

	// Unconfirmed is a share of all transactions, and the newest always are. Starved is the same of the older half.
	Unconfirmed float64 `json:"unconfirmed"`
	Starved     float64 `json:"starved"`

	Honest    Class `json:"honest"`
	Dishonest Class `json:"dishonest"`

	// Digest is the SHA-256 of each transaction's time, terminal and parents.
	Digest string `json:"digest"`
}

// Class is the transactions of the honest terminals, or of the others.
type Class struct {
	Transactions     int      `json:"transactions"`
	MeanConfirmation *float64 `json:"meanConfirmationSeconds"`
	P99Confirmation  *float64 `json:"p99ConfirmationSeconds"`
	// LeftBehind is the unconfirmed share of those in the older half of the run.
	LeftBehind *float64 `json:"leftBehind"`
	// WithoutHonestApproval is the share that was confirmed before any honest transaction had approved it, directly or not.
	WithoutHonestApproval *float64 `json:"withoutHonestApproval"`
}

// Figure is one number of a Result, by its path in the JSON.
type Figure struct {
	Name  string
	Value *float64
}

// Figures lists the numbers that can be averaged over runs.
func (r *Result) Figures() []Figure {
	figures := []Figure{
		{"meanTips", &r.MeanTips}, {"finalTips", new(float64(r.FinalTips))},
		{"meanFirstApprovalSeconds", r.MeanFirstApproval}, {"p99FirstApprovalSeconds", r.P99FirstApproval},
		{"meanConfirmationSeconds", r.MeanConfirmation}, {"p99ConfirmationSeconds", r.P99Confirmation},
		{"unconfirmed", &r.Unconfirmed}, {"starved", &r.Starved},
	}
	for i, c := range []*Class{&r.Honest, &r.Dishonest} {
		prefix := []string{"honest.", "dishonest."}[i]
		figures = append(figures, Figure{prefix + "meanConfirmationSeconds", c.MeanConfirmation}, Figure{prefix + "p99ConfirmationSeconds", c.P99Confirmation},
			Figure{prefix + "leftBehind", c.LeftBehind}, Figure{prefix + "withoutHonestApproval", c.WithoutHonestApproval})
	}
	return figures
}

// tally measures a run, and has no part in it.
type tally struct {
	total, parents    int
	now               Sample
	tipSum            float64 // as each arrival found them: Poisson arrivals see the time average
	approvals         []time.Duration
	honest, dishonest classTally
	digest            hash.Hash
	buffer            []byte
	unmarked          []*transaction // room for arrived
}

type classTally struct {
	all, older, olderConfirmed, withoutHonestApproval int
	confirmations                                     []time.Duration
}

func newTally(c Config) *tally {
	return &tally{total: c.Transactions, parents: c.Parents, now: Sample{Tips: genesis}, digest: sha256.New()}
}

func (t *tally) isOlder(tx *transaction) bool { return tx.number < (t.total+1)/2 }

func (t *tally) classOf(tx *transaction) *classTally {
	if tx.by.behavior.Honest() {
		return &t.honest
	}
	return &t.dishonest
}

// created notes a new transaction, and reports whether it is time for a sample.
func (t *tally) created(tx *transaction) (Sample, bool) {
	t.tipSum += float64(t.now.Tips)
	t.buffer = binary.AppendVarint(binary.AppendVarint(t.buffer[:0], int64(tx.created)), int64(tx.by.number))
	for _, parent := range tx.parents {
		t.buffer = binary.AppendVarint(t.buffer, int64(tx.number-parent.number))
		if !parent.approved {
			parent.approved = true
			t.now.Tips--
			if parent.number >= 0 {
				t.approvals = append(t.approvals, tx.created-parent.created)
			}
		}
	}
	t.buffer = append(t.buffer, make([]byte, t.parents-len(tx.parents))...) // a zero for each parent that it lacks
	t.digest.Write(t.buffer)
	if t.classOf(tx).all++; t.isOlder(tx) {
		t.classOf(tx).older++
	}
	confirmed := len(t.honest.confirmations) + len(t.dishonest.confirmations)
	t.now = Sample{Time: tx.created, Transactions: tx.number + 1, Tips: t.now.Tips + 1, Unconfirmed: tx.number + 1 - confirmed}
	return t.now, tx.number*samples/t.total != (tx.number+1)*samples/t.total
}

// arrived marks all that an honest transaction approves. Those then let go of their parents, so the past leaves memory.
func (t *tally) arrived(tx *transaction) {
	if !tx.by.behavior.Honest() {
		return
	}
	for t.unmarked = append(t.unmarked, tx.parents...); len(t.unmarked) > 0; {
		last := len(t.unmarked) - 1
		next := t.unmarked[last]
		t.unmarked = append(t.unmarked[:last], next.parents...)
		next.honestlyApproved, next.parents = true, nil
	}
	tx.parents = nil
}

func (t *tally) confirmed(tx *transaction, now time.Duration) {
	if tx.number < 0 {
		return
	}
	c := t.classOf(tx)
	if c.confirmations = append(c.confirmations, now-tx.created); t.isOlder(tx) {
		c.olderConfirmed++
	}
	if !tx.honestlyApproved {
		c.withoutHonestApproval++
	}
}

func (t *tally) result() Result {
	r := Result{
		Transactions: t.total, Seconds: t.now.Time.Seconds(), MeanTips: t.tipSum / float64(t.total), FinalTips: t.now.Tips,
		Unconfirmed: float64(t.now.Unconfirmed) / float64(t.total), Honest: t.honest.result(), Dishonest: t.dishonest.result(),
		Digest: hex.EncodeToString(t.digest.Sum(nil)),
	}
	older := t.honest.older + t.dishonest.older
	r.Starved = *share(older-t.honest.olderConfirmed-t.dishonest.olderConfirmed, older)
	r.MeanFirstApproval, r.P99FirstApproval = meanAndP99(t.approvals)
	r.MeanConfirmation, r.P99Confirmation = meanAndP99(slices.Concat(t.honest.confirmations, t.dishonest.confirmations))
	return r
}

func (c *classTally) result() Class {
	r := Class{Transactions: c.all, LeftBehind: share(c.older-c.olderConfirmed, c.older), WithoutHonestApproval: share(c.withoutHonestApproval, c.all)}
	r.MeanConfirmation, r.P99Confirmation = meanAndP99(c.confirmations)
	return r
}

func share(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func meanAndP99(times []time.Duration) (mean, p99 *float64) {
	if len(times) == 0 {
		return nil, nil
	}
	slices.Sort(times)
	sum, n := 0.0, float64(len(times))
	for _, d := range times {
		sum += d.Seconds()
	}
	return new(sum / n), new(times[int(math.Ceil(0.99*n))-1].Seconds())
}
