package query

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/pod/duty"
	"github.com/fusionsim/fusionsim/internal/pod/feed"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
)

// Store is the part of MySQL that answers queries.
type Store interface {
	Transaction(ctx context.Context, id journal.Hash) ([]mysql.Archived, error)
	TransactionAt(ctx context.Context, ref journal.Ref) ([]mysql.Archived, error)
	Readings(ctx context.Context, device registry.GUID, after *mysql.Cursor, limit int) ([]mysql.Archived, error)
	Entries(ctx context.Context, origin string, positions []uint64) ([]journal.Entry, error)
	Measured(ctx context.Context, s mysql.Span, after *mysql.Cursor, limit int) ([]journal.Entry, error)
	CountMeasured(ctx context.Context, s mysql.Span, limit int) (int, error)
	Payloads(ctx context.Context, s mysql.Span, visit func(measuredAt int64, payload []byte) bool) error
	Latest(ctx context.Context, devices []registry.GUID) ([]journal.Entry, error)
	Command(ctx context.Context, id journal.Hash) ([]journal.Entry, error)
	Commands(ctx context.Context, list mysql.CommandList) ([]journal.Entry, error)
	Chain(ctx context.Context, origin string, from, to uint64) ([]journal.Chained, error)
	Confirmation(ctx context.Context, tx journal.Link) ([]journal.Entry, error)
	Releases(ctx context.Context) (data []byte, revision uint64, err error)
	PublicKey(ctx context.Context, origin string) (ed25519.PublicKey, error)
}

// Authority answers from an active pod's own state, and from the archive.
type Authority struct {
	Origin string
	State  *state.Ledger
	Store  Store
	Health *mysql.Health
	Feed   *feed.Feed
	// Epoch returns the pod's epoch, or an error for a client if it is not the active.
	Epoch     func() (uint64, error)
	Snapshots func() duty.SnapshotReport
	// Left reports whether a terminal has left the ledger.
	Left func(terminal string) bool
	// Silent lists, in order, the origins from which this pod has had no stream for some seconds.
	Silent func() []string
	// Link is the simulated network to another origin.
	Link func(to string) stream.Link

	unknownTransactions, unknownCommands, unknownVersions misses
	wired                                                 atomic.Pointer[wiredDevices]
}

// question is a query on its way to an authority, with the writes that the answer must reflect.
type question struct {
	Query Query             `json:"query"`
	Floor journal.Positions `json:"floor"`
	// Insist is the origin of a client's version. That part of the floor is met even across a simulated link.
	Insist string `json:"insist,omitempty"`
}

// Stamps returns, by topic, a mark that changes whenever one of the answers in an epoch might.
func (a *Authority) Stamps(epoch uint64) (stamps map[cache.Topic]string) {
	snapshots, silent := a.Snapshots(), a.Silent()
	a.State.Read(func(s *ledger.State) {
		left := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Positions())), func(origin string) bool { return !a.Left(origin) })
		stamps = map[cache.Topic]string{
			LedgerTopic:  fmt.Sprint(epoch, s.Entries(), snapshots.Submitted, snapshots.Completed, snapshots.LastError != "", left, silent),
			DevicesTopic: fmt.Sprint(epoch, s.DeviceChanges(), left, silent),
		}
	})
	return stamps
}

// near leaves out of floor the logs that come over a simulated link, other than
// insist's. To catch up with those from MySQL would let a query undo a delay or a partition.
func (a *Authority) near(floor journal.Positions, insist string) journal.Positions {
	floor = maps.Clone(floor)
	maps.DeleteFunc(floor, func(origin string, _ uint64) bool {
		return origin != insist && a.Link(origin) != stream.Link{}
	})
	return floor
}

// begin catches up with floor, and returns a value that says what any answer from now on reflects.
func (a *Authority) begin(ctx context.Context, floor journal.Positions, topic cache.Topic) (*cache.Value, error) {
	epoch, err := a.Epoch()
	if err != nil {
		return nil, err
	}
	if !a.State.Positions().Covers(floor) {
		hit, err := a.unknownVersions.begin("versions")
		if err != nil {
			return nil, err
		}
		if err = a.State.Reach(ctx, floor); errors.Is(err, state.ErrNoSuchEntry) {
			return nil, problem.New(problem.Invalid, "unknown_version", "this ledger has returned no such version: %v", err)
		}
		if hit(); err != nil {
			return nil, a.Health.Unavailable(err)
		}
	}
	return &cache.Value{Positions: a.State.Positions(), Stamps: map[string]string{cache.Source(a.Origin, topic): a.Stamps(epoch)[topic]}}, nil
}

func (a *Authority) render(ctx context.Context, ask question) (*cache.Value, error) {
	q := ask.Query
	if q.Kind == ReleasesView {
		return a.releases(ctx, ask.Floor)
	}
	v, err := a.begin(ctx, a.near(ask.Floor, ask.Insist), topicOf(q.Kind))
	if err != nil {
		return nil, err
	}
	var data any
	switch q.Kind {
	case guidIndex, keywordIndex:
		v.Body = a.index(q.Kind)
		return v, nil
	case MeasuredView:
		v.Body, v.Next, err = a.measured(ctx, q)
		return v, err
	case LatestView:
		v.Body, v.Next, err = a.latest(ctx, q)
		return v, err
	case SeriesView:
		v.Body, err = a.series(ctx, q)
		return v, err
	case CloudLedgerView, TerminalLedgerView:
		data, v.Next, err = a.ledger(ctx, q)
	case DevicesView:
		data, v.Next, err = a.devices(q)
	case DeviceCountsView:
		data = a.deviceCounts(q)
	case DeviceView:
		data, err = a.device(q)
	case ReadingsView:
		data, v.Next, err = a.readings(ctx, q)
	case DistrictsView:
		data = a.districts()
	case TruthView:
		data, err = a.Truth(q.Subject)
	case ReceiptView:
		data, err = a.Receipt(ctx, q.Subject)
	case TransactionView:
		data, err = a.transaction(ctx, q)
	default:
		err = problem.New(problem.Invalid, "invalid_call", "%q is not a view of one origin", q.Kind)
	}
	if err == nil {
		v.Body, err = OK(data)
	}
	return v, err
}

func (a *Authority) storage() Storage {
	s := a.Snapshots()
	storage := Storage{
		SnapshotRestored: a.State.Restored(),
		Persistence:      Persistence{Mode: "async_mysql_snapshot", Submitted: s.Submitted, Completed: s.Completed},
	}
	if s.LastError != "" {
		storage.Persistence.LastError = &s.LastError
	}
	return storage
}

// ledger lists the transactions in memory, and the recently pruned.
func (a *Authority) ledger(ctx context.Context, q Query) (data any, next string, err error) {
	after, err := parseCursor(q.Cursor)
	if err != nil {
		return nil, "", err
	}
	type weighed struct {
		tx     *ledger.Transaction
		weight int
	}
	var all []weighed
	var summary Summary
	var counts ledger.Counts
	a.State.Read(func(s *ledger.State) {
		for tx, weight := range s.Transactions() {
			if after == nil || newestFirst(*after, cursorOf(&tx.Record)) < 0 {
				all = append(all, weighed{tx, weight})
			}
		}
		summary, counts = summarise(s, a.Origin, a.Left), s.Counts()
	})
	slices.SortFunc(all, func(a, b weighed) int { return newestFirst(cursorOf(&a.tx.Record), cursorOf(&b.tx.Record)) })
	all, next = firstPage(all, q.Limit, func(w weighed) (mysql.Cursor, int) { return cursorOf(&w.tx.Record), w.tx.PayloadSize() })
	transactions := make([]*ledger.Transaction, len(all))
	for i, w := range all {
		transactions[i] = w.tx
	}
	if err := a.State.LoadPayloads(ctx, transactions); err != nil {
		return nil, "", a.Health.Unavailable(err)
	}
	page := make([]Transaction, len(all))
	a.State.Read(func(s *ledger.State) {
		for i, tx := range transactions {
			page[i] = describe(s, tx, all[i].weight)
		}
	})
	if err := a.addKeys(ctx, page); err != nil {
		return nil, "", err
	}
	if q.Kind == CloudLedgerView {
		return CloudLedger{Summary: summary, Transactions: page, ArchiveSize: counts.Settling + counts.Pruned, Storage: a.storage()}, next, nil
	}
	return TerminalLedger{TerminalID: a.Origin, Summary: summary, Transactions: page, Storage: a.storage()}, next, nil
}

// addKeys fills in the terminals' keys. The store remembers them, so this seldom reaches MySQL.
func (a *Authority) addKeys(ctx context.Context, page []Transaction) (err error) {
	for i := range page {
		if tx := &page[i]; tx.SourceTerminalID != "" {
			if tx.SourceTerminalKey, err = a.Store.PublicKey(ctx, tx.SourceTerminalID); err != nil {
				return a.Health.Unavailable(err)
			}
		}
	}
	return nil
}
