// Package query is the read side. Its Service answers a query on any pod, as
// finished bytes: from the cache if it can, and otherwise by asking the Authority
// on the active that knows. It also says which writes make an answer old.
package query

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

// Kind names a view.
type Kind string

// The views.
const (
	HealthView         Kind = "health"
	TopologyView       Kind = "topology"
	FusionsView        Kind = "fusions"
	CloudLedgerView    Kind = "cloud-ledger"
	TerminalLedgerView Kind = "terminal-ledger"
	DevicesView        Kind = "devices"
	DeviceCountsView   Kind = "device-counts"
	DeviceView         Kind = "device"
	ReadingsView       Kind = "readings"
	TransactionView    Kind = "transaction"
	ReceiptView        Kind = "receipt"
	ReleasesView       Kind = "releases"
	OriginsView        Kind = "origins"
	MeasuredView       Kind = "measured" // a device's readings, by the time of their measurement
	LatestView         Kind = "latest"
	SeriesView         Kind = "series"
	DistrictsView      Kind = "districts"
	TruthView          Kind = "truth"

	guidIndex    Kind = "guids"
	keywordIndex Kind = "keywords"
)

// The topics on which views depend.
const (
	LedgerTopic   cache.Topic = "ledger"  // any entry
	DevicesTopic  cache.Topic = "devices" // the registry
	ReleasesTopic cache.Topic = "releases"

	originsTopic cache.Topic = "origins" // which no write touches
)

// MaxLimit is the most items on a page.
const MaxLimit = 1000

// Query asks for a view. Equal queries have the same answer, so build one with the Parse functions.
type Query struct {
	Kind     Kind          `json:"kind"`
	Terminal string        `json:"terminal,omitempty"`
	Subject  string        `json:"subject,omitempty"` // a GUID, a transaction's ID, or a district's name
	Type     registry.Type `json:"type,omitempty"`
	Keyword  string        `json:"keyword,omitempty"`
	Limit    int           `json:"limit,omitempty"`
	Cursor   string        `json:"cursor,omitempty"`
	Options  Options       `json:"options,omitzero"`
}

// released reports whether a pod of the first release understands the query.
func (q Query) released() bool {
	return q.Options == Options{} && !slices.Contains([]Kind{MeasuredView, LatestView, SeriesView, DistrictsView, TruthView, DeviceCountsView, ReceiptView}, q.Kind)
}

func (q Query) key() string {
	if !q.released() {
		text, _ := json.Marshal(q) // holds only text and numbers
		return string(text)
	}
	// The keyword goes last: it alone may hold the separator.
	return string(q.Kind) + " " + q.Terminal + " " + q.Subject + " " + strconv.Itoa(int(q.Type)) + " " +
		strconv.Itoa(q.Limit) + " " + q.Cursor + " " + q.Keyword
}

// ParsePage sets the page of a query that lists transactions, readings or devices.
func (q *Query) ParsePage(limit, cursor string) (err error) {
	listsDevices := q.Kind == DevicesView || q.Kind == TopologyView || q.Kind == LatestView
	if q.Limit = 100; listsDevices || q.Kind == MeasuredView {
		q.Limit = MaxLimit
	}
	if limit != "" {
		if q.Limit, err = strconv.Atoi(limit); err != nil || q.Limit < 1 || q.Limit > MaxLimit {
			return problem.New(problem.Invalid, "invalid_limit", "limit %.20q is not a whole number from 1 to %d", limit, MaxLimit)
		}
	}
	if q.Cursor = cursor; cursor == "" {
		return nil
	}
	if listsDevices {
		_, err = registry.ParseGUID(cursor)
	} else {
		_, err = parseCursor(cursor)
	}
	if err != nil {
		return invalidCursor(cursor)
	}
	return nil
}

func invalidCursor(cursor string) error {
	return problem.New(problem.Invalid, "invalid_cursor", "cursor %.40q is not from a Link header of this route", cursor)
}

func formatCursor(c mysql.Cursor) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", c.Time, c.Ref))
}

// parseCursor returns nil for the first page.
func parseCursor(text string) (*mysql.Cursor, error) {
	if text == "" {
		return nil, nil
	}
	plain, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	at, ref, _ := strings.Cut(string(plain), " ")
	var c mysql.Cursor
	if c.Time, err = strconv.ParseInt(at, 10, 64); err != nil {
		return nil, err
	}
	c.Ref, err = ParseVersion(ref)
	return &c, err
}

func cursorOf(r *journal.Record) mysql.Cursor { return mysql.Cursor{Time: r.Time, Ref: r.Ref} }

// newestFirst orders transactions.
func newestFirst(a, b mysql.Cursor) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Origin, a.Origin), cmp.Compare(b.Position, a.Position))
}

// ParseVersion reads the X-Ledger-Version of a write: ORIGIN:POSITION.
func ParseVersion(text string) (journal.Ref, error) {
	origin, number, _ := strings.Cut(text, ":")
	position, err := strconv.ParseUint(number, 10, 63)
	if err != nil || len(origin) > 63 {
		return journal.Ref{}, problem.New(problem.Invalid, "invalid_version", "version %.80q is not one that a write returned, such as fusion1:42", text)
	}
	return journal.Ref{Origin: origin, Position: position}, nil
}

// ParseID reads a transaction's ID.
func ParseID(text string) (journal.Hash, error) {
	id, err := hex.DecodeString(text)
	if err != nil || len(id) != len(journal.Hash{}) {
		return journal.Hash{}, problem.New(problem.Invalid, "invalid_transaction_id", "%.80q is not a transaction's ID, which is 64 hex digits", text)
	}
	return journal.Hash(id), nil
}

// firstPage returns up to limit transactions, and the cursor of the rest if there are any.
// It ends early, with the one that takes their payloads past mysql.MaxPageBytes.
func firstPage[T any](all []T, limit int, describe func(T) (at mysql.Cursor, payloadSize int)) (page []T, next string) {
	size := 0
	for i := range len(all) - 1 {
		at, n := describe(all[i])
		if size += n; i+1 == limit || size > mysql.MaxPageBytes {
			return all[:i+1], formatCursor(at)
		}
	}
	return all, ""
}
