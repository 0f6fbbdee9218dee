package audit

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
)

// clockSkew is how far origins' clocks may differ, for Report.Unweighed.
const clockSkew = time.Minute

// mark is what is remembered of every entry. A terminal that was cut off can name a parent of any age.
type mark struct {
	id, chain [14]byte // the beginnings of its ID, and of its log's hash up to it
	kind      journal.Kind
	confirmed bool
}

// registration is a registration, with the sequence numbers that its readings have spent.
type registration struct {
	*journal.Entry
	spent ledger.Sequences
	// sure is false while retention may have taken all its readings so far.
	sure bool
}

// claim is the time at which a transaction is shown as confirmed, until its confirmation bears that out.
type claim struct{ created, confirmedAt int64 }

// checker checks what signed entries say of each other.
type checker struct {
	scope  Scope
	report Report

	marks         map[string][]mark     // by origin, from the cut on
	kept          map[journal.Ref]*mark // before the cut
	registrations map[journal.Ref]*registration
	levels        map[string]int // by origin

	graph  *dag.Graph[journal.Ref]
	nodes  map[journal.Ref]*dag.Node[journal.Ref] // those below saturation
	claims map[journal.Ref]claim
	// light holds, with its confirmation, each transaction that is confirmed and has yet to reach its weight.
	light map[journal.Ref]journal.Ref
	// weighedFrom is the time after which no transaction can have a descendant that retention has taken.
	weighedFrom int64
	cut         *journal.Entry
}

func newChecker(scope Scope) (*checker, error) {
	thresholds := dag.Thresholds{Register: scope.RegisterThreshold, Business: scope.BusinessThreshold, Terminals: scope.MinTerminals}
	if min(thresholds.Register, thresholds.Business) < 1 || thresholds.Saturation() > dag.MaxThreshold {
		return nil, fmt.Errorf("its thresholds, %d and %d, are not from 1 to %d", thresholds.Register, thresholds.Business, dag.MaxThreshold)
	}
	if scope.MinTerminals < 0 || scope.MinTerminals > dag.MaxTerminals {
		return nil, fmt.Errorf("its min_terminals, %d, is not from 1 to %d", scope.MinTerminals, dag.MaxTerminals)
	}
	t := &checker{
		scope: scope, report: Report{Entries: map[string]uint64{}},
		marks: map[string][]mark{}, kept: map[journal.Ref]*mark{}, registrations: map[journal.Ref]*registration{}, levels: map[string]int{},
		graph: dag.New[journal.Ref](thresholds), nodes: map[journal.Ref]*dag.Node[journal.Ref]{},
		claims: map[journal.Ref]claim{}, light: map[journal.Ref]journal.Ref{},
	}
	for _, e := range ledger.Genesis() {
		t.kept[e.Ref] = &mark{id: [14]byte(e.ID[:]), kind: journal.Genesis, confirmed: true}
	}
	for _, log := range scope.Origins {
		if log.Removed.Until != 0 {
			t.weighedFrom = max(t.weighedFrom, log.Removed.Until+clockSkew.Microseconds())
		}
	}
	return t, nil
}

func (t *checker) cutOf(origin string) uint64 { return t.scope.Origins[origin].Removed.Head.Position }

// mark returns the mark of an entry, or nil if it has not come, or retention has taken it.
func (t *checker) mark(at journal.Ref) *mark {
	if marks, cut := t.marks[at.Origin], t.cutOf(at.Origin); at.Position > cut && at.Position-cut <= uint64(len(marks)) {
		return &marks[at.Position-cut-1]
	}
	return t.kept[at]
}

// Find, Spent, LevelOf and OtherChain make a checker a ledger.History.
func (t *checker) Find(link journal.Link) (ledger.Earlier, bool) {
	m := t.mark(link.Ref)
	if m == nil {
		return ledger.Earlier{Kind: journal.Reading}, link.Position >= 1 && link.Position <= t.cutOf(link.Origin)
	}
	earlier := ledger.Earlier{Kind: m.kind, OtherID: m.id != [14]byte(link.ID[:]), Confirmed: m.confirmed}
	if r := t.registrations[link.Ref]; r != nil {
		earlier.Device, earlier.Generation, earlier.OtherID = r.Device, r.Generation, r.ID != link.ID
	}
	return earlier, true
}

func (t *checker) Spent(registration journal.Ref) (ledger.Sequences, bool) {
	r := t.registrations[registration]
	return r.spent, r.sure
}

func (t *checker) LevelOf(origin string) int { return max(t.levels[origin], journal.FirstLevel) }

func (t *checker) OtherChain(r journal.Range) bool {
	m := t.mark(r.End())
	return m != nil && m.chain != [14]byte(r.Last.Hash[:])
}

// validate applies the pods' own rule. Merge has put first all that an entry names, so here nothing is merely late.
func (t *checker) validate(e *journal.Entry) error {
	err := ledger.Validate(e, contract.Cloud, t)
	if missing, ok := errors.AsType[*ledger.MissingError](err); ok {
		return finding(e.Ref, "it names %s, which is missing, or doesn't come before it", missing.Ref)
	}
	if invalid, ok := errors.AsType[*ledger.InvalidError](err); ok {
		return finding(e.Ref, "%s", invalid.Problem)
	}
	return err
}

func (t *checker) add(item Item) (err error) {
	e := item.Entry
	if item.Flaw != "" {
		return finding(e.Ref, "%s", item.Flaw)
	}
	switch err = t.validate(e); {
	case err != nil:
	case e.Kind.IsTransaction():
		err = t.transaction(item)
	case e.Kind == journal.Level:
		t.levels[e.Origin] = e.Level
	case e.Kind == journal.Cut:
		t.cut = e
	default:
		for subject := range e.Confirms() {
			err = cmp.Or(err, t.confirmation(e, subject))
		}
	}
	if err != nil {
		return err
	}
	m := mark{id: [14]byte(e.ID[:]), kind: e.Kind, confirmed: e.AutoConfirm}
	if copy(m.chain[:], item.Hash); e.Position <= t.cutOf(e.Origin) {
		t.kept[e.Ref] = new(m)
	} else {
		t.marks[e.Origin] = append(t.marks[e.Origin], m)
	}
	t.report.Entries[e.Origin]++
	return nil
}

func (t *checker) transaction(item Item) error {
	e := item.Entry
	if e.Kind == journal.Register {
		t.registrations[e.Ref] = &registration{Entry: e, spent: ledger.Sequences{Highest: e.Sequence}, sure: e.Position > t.cutOf(e.Origin)}
	} else if err := t.reading(e); err != nil {
		return err
	}
	edges := dag.Edges[journal.Ref]{Terminal: e.Origin, Anchor: t.nodes[e.Subject.Ref]}
	for _, parent := range e.Parents {
		edges.Parents = append(edges.Parents, t.nodes[parent.Ref])
	}
	n, growth := t.graph.Insert(e.Ref, e.Kind == journal.Register, edges, time.Time{})
	t.nodes[e.Ref] = n
	for _, confirmable := range growth.Confirmable {
		delete(t.light, confirmable.Value)
	}
	for _, saturated := range growth.Saturated {
		delete(t.nodes, saturated.Value)
	}
	if !e.AutoConfirm {
		t.claims[e.Ref] = claim{created: e.Time, confirmedAt: item.ConfirmedAt}
	}
	t.report.Transactions++
	return nil
}

func (t *checker) reading(e *journal.Entry) error {
	anchor := t.registrations[e.Subject.Ref]
	if !anchor.sure { // Any number but this one may be open.
		anchor.spent = ledger.Sequences{}
	}
	anchor.spent, anchor.sure = anchor.spent.After(e.Sequence, t.LevelOf(e.Origin)), true
	if len(anchor.DeviceKey) != ed25519.PublicKeySize || !ed25519.Verify(anchor.DeviceKey, e.SignedBytes(), e.DeviceSignature) {
		return finding(e.Ref, "it is not signed by device %s", e.Device)
	}
	return nil
}

func (t *checker) confirmation(e *journal.Entry, subject journal.Ref) error {
	m := t.mark(subject)
	if t.report.Confirmations++; m == nil {
		t.report.Unweighed++
		return nil
	}
	c := t.claims[subject]
	if c.confirmedAt != e.Time {
		return finding(subject, "its confirmed_at is not the time of its confirmation, %s", e.Ref)
	}
	m.confirmed = true
	delete(t.claims, subject)
	// The descendants that the cloud saw may come later in this order.
	if n := t.nodes[subject]; n != nil && !t.graph.Confirmable(n) {
		t.light[subject] = e.Ref
		if c.created <= t.weighedFrom {
			delete(t.light, subject)
			t.report.Unweighed++
		}
	}
	return nil
}

func byPlace(a, b journal.Ref) int {
	return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.Origin, b.Origin))
}

func (t *checker) end() error {
	if len(t.light) > 0 {
		subject := slices.MinFunc(slices.Collect(maps.Keys(t.light)), func(a, b journal.Ref) int { return byPlace(t.light[a], t.light[b]) })
		if approvers := t.nodes[subject].Standing().Approvers; approvers != "" {
			return finding(t.light[subject], "it confirms %s, which needs %d terminals, and only these have approved: %s", subject, t.scope.MinTerminals, approvers)
		}
		return finding(t.light[subject], "it confirms %s, whose weight is only %d", subject, t.nodes[subject].Weight())
	}
	for _, ref := range slices.SortedFunc(maps.Keys(t.claims), byPlace) {
		if t.claims[ref].confirmedAt != 0 {
			return finding(ref, "it is shown as confirmed, and the cloud's log has no confirmation of it")
		}
	}
	// All along, the gaps were taken on trust.
	var signed map[string]journal.Removal
	if t.cut != nil {
		signed = t.cut.Removals
	}
	for _, origin := range slices.Sorted(maps.Keys(t.scope.Origins)) {
		if t.scope.Origins[origin].Removed != signed[origin] {
			return finding(journal.Ref{Origin: origin, Position: 1}, "its log is said to be cut at position %d, and the cloud has signed no such cut", t.cutOf(origin))
		}
	}
	return nil
}
