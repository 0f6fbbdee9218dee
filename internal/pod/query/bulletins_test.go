package query_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestAWriteShowsInHealthOnEveryPodWithoutACall(t *testing.T) {
	g := podtest.NewGrid(t)
	readers := serve(g, cache.Settings{Memory: true, Redis: true, MaxStaleness: time.Hour}, g.Lead("cloud"), g.Lead("a"), g.Lead("b"))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, r := range readers {
		running.Go(func() { r.cache.Run(t.Context()) })
		podtest.Eventually(t, "Redis", func() bool { return r.cache.Health().OK })
	}
	for _, r := range readers {
		running.Go(func() {
			r.cache.Announce(t.Context(), r.Origin, func() map[cache.Topic]string { return r.Authority.Stamps(1) }, func() []byte { return r.Authority.Bulletin(t.Context()) })
		})
	}
	a, other := readers["a"], readers["b"]
	written := a.Device(a.Register("first", true)).Registration.Ref
	readers["cloud"].CatchUp()
	if health, _ := get[query.Health](other, query.Query{Kind: query.HealthView}, query.Freshness{Version: written}); health.Cloud.DeviceCount != 1 {
		t.Errorf("a reader who names a write is told that the cloud has %d devices", health.Cloud.DeviceCount)
	}
	a.cache.Invalidate(t.Context(), written, query.LedgerTopic)
	for _, r := range readers { // so that only bulletins are left to answer from
		r.port.Close()
	}
	devicesAt := func(r *reader) int {
		if v, level, err := r.Get(t.Context(), query.Query{Kind: query.HealthView}, anyAge); err == nil && level == cache.FromMemory && !v.Stale {
			return dataOf[query.Health](v).Fusions[0].Summary.DeviceCount
		}
		return -1
	}
	podtest.Eventually(t, "the first bulletins", func() bool { return devicesAt(other) == 1 })
	for n := 2; n <= 4; n++ {
		a.cache.Invalidate(t.Context(), a.Device(a.Register(fmt.Sprint("meter-", n), true)).Registration.Ref, query.LedgerTopic)
		podtest.Eventually(t, "the write to show", func() bool { return devicesAt(other) == n && devicesAt(a) == n })
	}
}
