package query

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"iter"
	"slices"
	"sort"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
)

// An index is a cached view like any other: the sorted digests of all GUIDs, or of
// all keywords. A question about one that isn't in it needs no key and no backend.
// Should two digests collide, a question merely goes to its authority.
const digestSize = 8

func digestOf(text []byte) []byte {
	digest := sha256.Sum256(text)
	return digest[:digestSize]
}

func indexed(index *cache.Value, text []byte) bool {
	digest := digestOf(text)
	_, found := sort.Find(len(index.Body)/digestSize, func(i int) int { return bytes.Compare(digest, index.Body[i*digestSize:][:digestSize]) })
	return found
}

func (a *Authority) index(kind Kind) []byte {
	var digests [][]byte
	infos := map[string]bool{} // which many devices share
	var all iter.Seq[ledger.Device]
	a.State.Read(func(s *ledger.State) {
		if all = s.AllDevices(); kind == guidIndex { // readings outlast their device
			for _, d := range s.LongForgotten(0) {
				digests = append(digests, digestOf(d.GUID[:]))
			}
		}
	})
	for d := range all {
		if kind == guidIndex {
			digests = append(digests, digestOf(d.GUID[:]))
		} else if !d.Retired {
			infos[d.Profile.Info] = true
		}
	}
	for text := range infos {
		for keyword := range infoOf(text) {
			digests = append(digests, digestOf([]byte(keyword)))
		}
	}
	slices.SortFunc(digests, bytes.Compare)
	return bytes.Join(slices.CompactFunc(digests, bytes.Equal), nil)
}

func infoOf(text string) (info map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(text), &info) // It is an object, or empty.
	return info
}

var noDevices = func() *cache.Value {
	body, _ := OK([]Device{}) // can't fail
	return &cache.Value{Body: body, ETag: cache.ETag(body)}
}()

// fromIndex answers a question about a GUID or a keyword that the ledger doesn't have. For any other it returns nothing.
func (s *Service) fromIndex(ctx context.Context, q Query) (*cache.Value, cache.Level, error) {
	if q.Keyword != "" && q.Kind == DevicesView {
		index, level, err := s.Get(ctx, Query{Kind: keywordIndex}, Freshness{})
		if err != nil || indexed(index, []byte(q.Keyword)) {
			return nil, level, err
		}
		return asStaleAs(index, noDevices), level, nil
	}
	if q.Kind != DeviceView && q.Kind != ReadingsView && q.Kind != MeasuredView && q.Kind != SeriesView {
		return nil, "", nil
	}
	guid, err := registry.ParseGUID(q.Subject)
	if err != nil {
		return nil, "", err
	}
	// This pod's own state hears of a new Device sooner than its cache does.
	whole, held := guid.Whole(), false
	if s.state.Read(func(current *ledger.State) { _, held = current.Device(whole) }); held {
		return nil, "", nil
	}
	index, level, err := s.Get(ctx, Query{Kind: guidIndex}, Freshness{})
	if err != nil || index.Stale || indexed(index, whole[:]) {
		return nil, level, err
	}
	return nil, level, ledger.DeviceNotFound(guid)
}
