// Package memory tells Go's collector how much memory a pod may use.
package memory

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

const (
	// gcPercent trades memory for time. A pod's live heap is mostly small, and at Go's default a busy one collects many times a second.
	gcPercent = 200
	// modest is the memory past which a pod stops making that trade, and collects once its heap has grown by a half.
	modest = 128 << 20
	// overhead is what the runtime needs beside the heap and the stacks.
	overhead = 24 << 20
)

// softLimit is what the collector aims at, given what the pod can't free and its container's limit.
// It stays below that limit, which also covers the program's own pages.
func softLimit(live, container int64) int64 {
	return min(max(modest, live+live/2+overhead), container/100*85)
}

// Limit keeps the collector's limit in step with the live heap until ctx ends. The container's
// limit is the GOMEMLIMIT that the program started with. If GOGC is set, that alone paces the collector.
func Limit(ctx context.Context) {
	container := debug.SetMemoryLimit(-1)
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for limit, ok := container, true; ok; ok = pace.Sleep(ctx, 200*time.Millisecond) {
		metrics.Read(samples)
		next := softLimit(int64(samples[0].Value.Uint64()+samples[1].Value.Uint64()), container)
		if next != limit { // setting it stops the world
			limit = next
			debug.SetMemoryLimit(limit)
		}
	}
}
