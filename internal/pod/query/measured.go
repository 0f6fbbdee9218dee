package query

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fusionsim/fusionsim/internal/core/event"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

func utc(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// subjectOf returns the device or resource that a query is about. Readings outlast their device.
func (a *Authority) subjectOf(q Query) (registry.GUID, error) {
	guid, err := registry.ParseGUID(q.Subject)
	if err != nil {
		return guid, err
	}
	var known bool
	if a.State.Read(func(s *ledger.State) { _, known = s.Device(guid.Whole()) }); !known {
		return guid, ledger.DeviceNotFound(guid)
	}
	return guid, nil
}

func (a *Authority) measured(ctx context.Context, q Query) (body []byte, next string, err error) {
	guid, err := a.subjectOf(q)
	if err != nil {
		return nil, "", err
	}
	after, err := parseCursor(q.Cursor)
	if err != nil {
		return nil, "", err
	}
	found, err := a.Store.Measured(ctx, mysql.Span{Device: guid, From: q.Options.From, To: q.Options.To, NewestFirst: q.Options.NewestFirst}, after, q.Limit+1)
	if errors.Is(err, mysql.ErrUnknownOrigin) {
		return nil, "", invalidCursor(q.Cursor)
	} else if err != nil {
		return nil, "", a.Health.Unavailable(err)
	}
	return a.list(q, found, func(last *journal.Entry) string {
		return formatCursor(mysql.Cursor{Time: last.Measured(), Ref: last.Ref})
	})
}

// leastAsked is the fewest devices whose latest readings are asked for at once. Many may have none.
const leastAsked = 100

// latest lists the latest reading of each listed device, and of each of its resources, by GUID.
func (a *Authority) latest(ctx context.Context, q Query) (body []byte, next string, err error) {
	after, _ := registry.ParseGUID(q.Cursor) // the zero GUID, before all others, for the first page
	var guids []registry.GUID
	var all iter.Seq[ledger.Device]
	a.State.Read(func(s *ledger.State) { all = s.Devices() })
	for d := range all {
		if a.Left(d.Terminal()) || q.Terminal != "" && d.Terminal() != q.Terminal {
			continue
		}
		guids = append(guids, d.GUID)
		for _, number := range d.Profile.Resources {
			guids = append(guids, d.GUID.WithResource(number))
		}
	}
	guids = slices.DeleteFunc(guids, func(g registry.GUID) bool { return bytes.Compare(g[:], after[:]) <= 0 })
	slices.SortFunc(guids, func(x, y registry.GUID) int { return bytes.Compare(x[:], y[:]) })

	var found []journal.Entry
	for some := range slices.Chunk(guids, max(q.Limit+1, leastAsked)) {
		more, err := a.latestOf(ctx, some)
		if err != nil {
			return nil, "", a.Health.Unavailable(err)
		}
		if found = append(found, more...); len(onePage(found, q.Limit)) < len(found) {
			break
		}
	}
	return a.list(q, found, func(last *journal.Entry) string { return last.Device.String() })
}

// latestOf asks for each half of many devices at once, since MySQL runs a statement on one core.
// A half that ends early has more bytes than a page, so no page spans the devices that it left out.
func (a *Authority) latestOf(ctx context.Context, guids []registry.GUID) ([]journal.Entry, error) {
	var halves [2][]journal.Entry
	asking, ctx := errgroup.WithContext(ctx)
	for i, half := range slices.Collect(slices.Chunk(guids, max((len(guids)+1)/2, leastAsked))) {
		asking.Go(func() (err error) {
			halves[i], err = a.Store.Latest(ctx, half)
			return err
		})
	}
	err := asking.Wait()
	return slices.Concat(halves[:]...), err
}

func onePage(found []journal.Entry, limit int) []journal.Entry {
	page, _ := firstPage(found, limit, func(e journal.Entry) (mysql.Cursor, int) { return mysql.Cursor{}, len(e.Payload) })
	return page
}

// list renders the first page of some readings, and returns the cursor of the rest if there are any.
func (a *Authority) list(q Query, found []journal.Entry, cursorAfter func(*journal.Entry) string) (body []byte, next string, err error) {
	page := make([]event.Reading, len(onePage(found, q.Limit)))
	a.State.Read(func(s *ledger.State) {
		for i := range page {
			page[i] = event.ReadingOf(&found[i], s.NameOf(found[i].Device))
		}
	})
	shown := len(page)
	if q.Options.CSV {
		body, shown, err = readingsCSV(page)
	} else {
		body, err = OK(page)
	}
	if shown < len(found) {
		next = cursorAfter(&found[shown-1])
	}
	return body, next, err
}
