// Package cache answers a query from the pod's memory, then from Redis, and
// only then from its authority. It knows keys and bytes, and Redis is never
// needed for a right answer.
package cache

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/outage"
)

// Level is where an answer came from.
type Level string

// The levels.
const (
	FromMemory Level = "memory"
	FromRedis  Level = "redis"
	FromSource Level = "source"
)

// Settings can change while the cache runs.
type Settings struct {
	Memory       bool // use the first level
	Redis        bool // use the second
	MaxStaleness time.Duration
}

// Config configures a Cache.
type Config struct {
	Prefix      string // of this ledger's keys and channel in Redis
	Address     string
	User        string // empty for the default one
	Password    string
	TLS         *tls.Config
	Dial        outage.Dial
	MemoryBytes uint64
	Settings    func() Settings
	Log         *slog.Logger
}

// Request is a query.
type Request struct {
	Key   string
	TTL   time.Duration
	Topic Topic
	// Only, if set, is the one origin whose clients' writes the answer must reflect at once.
	Only string
	// Version, if set, is an entry that the answer must reflect.
	Version journal.Ref
	// Reload passes over both levels.
	Reload bool
	// Load asks the authority for a value that reflects at least floor.
	Load func(ctx context.Context, floor journal.Positions) (*Value, error)
	// Derive, if set, makes the value from the origins' bulletins, or returns nil. Its LoadedAt is that of the oldest that it has used.
	Derive func(floor journal.Positions, byOrigin map[string]Bulletin) *Value
}

func (r *Request) reflectedIn(v *Value) bool {
	return v.Positions[r.Version.Origin] >= r.Version.Position
}

// patience is how long a reader waits for a load while there is an old answer to give instead.
const patience = time.Second

// Cache is one pod's two levels.
type Cache struct {
	settings func() Settings
	memory   *otter.Cache[string, *Value]
	shared   *shared
	changes  *changes
	loads    singleflight.Group

	bulletinBody atomic.Pointer[func() []byte] // while this pod announces

	loaded, evicted atomic.Uint64
}

// New returns a cache. It works at once, and uses Redis while Run runs.
func New(config Config) *Cache {
	c := &Cache{settings: config.Settings, changes: newChanges()}
	c.shared = newShared(config, c.changes)
	c.memory = otter.Must(&otter.Options[string, *Value]{
		MaximumWeight: config.MemoryBytes,
		Weigher:       func(key string, v *Value) uint32 { return uint32(len(key) + len(v.Body) + 512) },
		OnAtomicDeletion: func(e otter.DeletionEvent[string, *Value]) {
			if e.WasEvicted() {
				c.evicted.Add(1)
			}
		},
	})
	return c
}

// Get answers a request.
func (c *Cache) Get(ctx context.Context, r *Request) (*Value, Level, error) {
	settings := c.settings()
	if r.Reload || !settings.Memory && !settings.Redis {
		return c.loadAlone(ctx, r)
	}
	if !settings.Memory { // A pod then shares only loads: each request is a call to Redis.
		if v := c.shared.get(ctx, r.Key); v != nil && r.reflectedIn(v) && c.changes.remaining(v, r, settings.MaxStaleness, time.Now()) > 0 {
			return v, FromRedis, nil
		}
		return c.miss(ctx, r, nil)
	}
	var old *Value
	if v, ok := c.memory.GetIfPresent(r.Key); ok && r.reflectedIn(v) {
		left := c.changes.remaining(v, r, settings.MaxStaleness, time.Now())
		if left > 0 && left < min(settings.MaxStaleness, r.TTL)/4 && c.derive(r, v.LoadedAt) == nil {
			c.join(ctx, r, v) // a key that is asked for this late is hot: its next reader need not wait
		}
		if left > 0 {
			return v, FromMemory, nil
		}
		old = v
	}
	if v := c.derive(r, 0); v != nil {
		return v, FromMemory, nil
	}
	return c.miss(ctx, r, old)
}

// derive makes and keeps a value from the bulletins, if those are from after some time, and give one that is as fresh as any other must be.
func (c *Cache) derive(r *Request, after int64) *Value {
	if r.Derive == nil {
		return nil
	}
	v := r.Derive(c.changes.floor(r), c.changes.allBulletins())
	if v == nil || v.LoadedAt <= after || !r.reflectedIn(v) || c.changes.remaining(v, r, c.settings().MaxStaleness, time.Now()) <= 0 {
		return nil
	}
	v.ETag = ETag(v.Body)
	c.memory.Set(r.Key, v)
	return v
}

type loaded struct {
	value *Value
	level Level
}

func (c *Cache) miss(ctx context.Context, r *Request, old *Value) (*Value, Level, error) {
	var giveUp <-chan time.Time
	if old != nil {
		giveUp = time.After(patience)
	}
	// A load that was under way may have begun before a write that this reader
	// must see. The one after it can't have.
	floor := c.changes.floor(r)
	for range 2 {
		select {
		case result := <-c.join(ctx, r, nil):
			if problem.Is(result.Err, problem.NotFound) && (result.Shared || r.Version != journal.Ref{}) {
				return c.loadAlone(ctx, r) // a refusal says nothing of what it reflects
			} else if result.Err != nil {
				return nil, FromSource, result.Err
			}
			if got := result.Val.(loaded); r.reflectedIn(got.value) && (got.value.Stale || got.value.Positions.Covers(floor)) {
				return got.value, got.level, nil
			}
		case <-giveUp:
			return c.keepStale(r, old), FromMemory, nil
		case <-ctx.Done():
			return nil, FromSource, problem.New(problem.Unavailable, "cancelled", "the request was given up")
		}
	}
	return c.loadAlone(ctx, r)
}

// join shares the one load of a key. With a value to replace, only a newer one will do.
func (c *Cache) join(ctx context.Context, r *Request, replace *Value) <-chan singleflight.Result {
	return c.loads.DoChan(r.Key, func() (any, error) {
		ctx := context.WithoutCancel(ctx) // others may be waiting; Load has a bound of its own
		settings := c.settings()
		fresh := func(v *Value) bool {
			return v != nil && (replace == nil || v.LoadedAt > replace.LoadedAt) &&
				c.changes.remaining(v, r, settings.MaxStaleness, time.Now()) > 0
		}
		var held *Value
		if settings.Memory { // In another mode, what memory still has is not the last value.
			held, _ = c.memory.GetIfPresent(r.Key)
		}
		if fresh(held) { // the load before this one has just ended
			return loaded{held, FromMemory}, nil
		}
		if v := c.shared.get(ctx, r.Key); fresh(v) {
			c.keep(r, v)
			return loaded{v, FromRedis}, nil
		}
		v, err := c.load(ctx, r, c.changes.floor(r))
		if held != nil && problem.Is(err, problem.Unavailable) {
			return loaded{c.keepStale(r, held), FromMemory}, nil
		}
		return loaded{v, FromSource}, err
	})
}

// loadAlone is for a request that no shared load can serve. A client's version
// goes into no other reader's load, since it may be one that doesn't exist.
func (c *Cache) loadAlone(ctx context.Context, r *Request) (*Value, Level, error) {
	floor := c.changes.floor(r)
	floor.Raise(r.Version)
	v, err := c.load(ctx, r, floor)
	if err == nil && !r.reflectedIn(v) {
		err = problem.New(problem.Unavailable, "no_active_pod", "no active pod of %s answers for version %s", r.Version.Origin, r.Version)
	}
	return v, FromSource, err
}

func (c *Cache) load(ctx context.Context, r *Request, floor journal.Positions) (*Value, error) {
	began := time.Now()
	c.loaded.Add(1)
	v, err := r.Load(ctx, floor)
	if err != nil {
		return nil, err
	}
	v.ETag, v.LoadedAt = ETag(v.Body), began.UnixMicro()
	if v.Stale { // it has waited for the authority that is down, and the next reader shouldn't
		v.LoadedAt = time.Now().UnixMicro()
	}
	c.keep(r, v)
	if c.settings().Redis && !v.Stale {
		c.shared.set(ctx, r.Key, v, r.TTL)
	}
	return v, nil
}

// ETag names a body.
func ETag(body []byte) string {
	digest := sha256.Sum256(body)
	return fmt.Sprintf(`"%x"`, digest[:12])
}

// UsesMemory reports whether the first level is on.
func (c *Cache) UsesMemory() bool { return c.settings().Memory }

// keep puts a value in memory, unless a slow load would put back an older one.
func (c *Cache) keep(r *Request, v *Value) {
	if !c.settings().Memory {
		return
	}
	c.memory.Compute(r.Key, func(held *Value, found bool) (*Value, otter.ComputeOp) {
		if found && held.LoadedAt > v.LoadedAt && !held.Stale {
			return held, otter.CancelOp
		}
		return v, otter.WriteOp
	})
}

// keepStale marks an old value as stale and keeps it, so that the readers who follow don't wait too.
func (c *Cache) keepStale(r *Request, old *Value) *Value {
	stale := *old
	stale.Stale, stale.LoadedAt = true, time.Now().UnixMicro()
	c.memory.Compute(r.Key, func(held *Value, found bool) (*Value, otter.ComputeOp) {
		if found && held != old {
			return held, otter.CancelOp
		}
		return &stale, otter.WriteOp
	})
	return &stale
}
