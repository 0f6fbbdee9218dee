package cache

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/hack/services"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
)

var server *services.Redis

func TestMain(m *testing.M) {
	var err error
	if server, err = services.StartRedis(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	m.Run()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// prefixes holds a prefix for each *testing.T. A test's name won't do: its next run would find this run's values in Redis.
var prefixes sync.Map

// pod runs a cache that shares Redis with the test's other pods.
func pod(t *testing.T, settings Settings) *Cache {
	prefix, _ := prefixes.LoadOrStore(t, rand.Text())
	c := New(Config{
		Prefix: prefix.(string), Address: server.Address, Password: server.Password, MemoryBytes: 1 << 20,
		Settings: func() Settings { return settings }, Log: slog.New(slog.DiscardHandler),
	})
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(running.Wait)
	eventually(t, "Redis", func() bool { return c.Health().OK })
	return c
}

var twoLevel = Settings{Memory: true, Redis: true, MaxStaleness: time.Hour}

// authority is one origin, whose view is the position of its last write.
type authority struct {
	position, loads atomic.Uint64
	down            atomic.Bool
	midway          atomic.Pointer[func()] // runs in the next load, after it has read the position
}

func (a *authority) write() journal.Ref { return journal.Ref{Origin: "a", Position: a.position.Add(1)} }

func (a *authority) request(version journal.Ref) *Request {
	return &Request{Key: "view", TTL: time.Hour, Topic: "t", Version: version, Load: func(context.Context, journal.Positions) (*Value, error) {
		a.loads.Add(1)
		position := a.position.Load()
		if pause := a.midway.Swap(nil); pause != nil {
			(*pause)()
		}
		if a.down.Load() {
			return nil, problem.New(problem.Unavailable, "down", "down")
		}
		return &Value{Body: fmt.Append(nil, position), Positions: journal.Positions{"a": position}}, nil
	}}
}

func (a *authority) read(t *testing.T, c *Cache, version journal.Ref) (position uint64, level Level) {
	v, level, err := c.Get(t.Context(), a.request(version))
	if err != nil {
		t.Error(err)
		return 0, level
	}
	return v.Positions["a"], level
}

func TestWhereAnswersComeFrom(t *testing.T) {
	for name, c := range map[string]struct {
		Settings
		want string
	}{
		"TwoLevel": {twoLevel, "[source memory redis memory]"},
		"Redis":    {Settings{Redis: true, MaxStaleness: time.Hour}, "[source redis redis redis]"},
		"None":     {Settings{MaxStaleness: time.Hour}, "[source source source source]"},
	} {
		t.Run(name, func(t *testing.T) {
			a, one, two := new(authority), pod(t, c.Settings), pod(t, c.Settings)
			var levels []Level
			for _, c := range []*Cache{one, one, two, two} {
				_, level := a.read(t, c, journal.Ref{})
				levels = append(levels, level)
			}
			if fmt.Sprint(levels) != c.want {
				t.Errorf("got %v, want %s", levels, c.want)
			}
		})
	}
}

func TestAWriteInvalidatesEveryPod(t *testing.T) {
	a, one, two := new(authority), pod(t, twoLevel), pod(t, twoLevel)
	a.read(t, one, journal.Ref{})
	a.read(t, two, journal.Ref{})
	one.Invalidate(t.Context(), a.write(), "t")
	if got, _ := a.read(t, one, journal.Ref{}); got != 1 {
		t.Errorf("the writer's own pod shows %d", got)
	}
	eventually(t, "the other pod", func() bool { got, _ := a.read(t, two, journal.Ref{}); return got == 1 })
}

func TestAReadWithAVersionIsNeverStale(t *testing.T) {
	a, pods := new(authority), []*Cache{pod(t, twoLevel), pod(t, twoLevel)}
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			for n := range 100 {
				version := a.write()
				if n%2 == 0 { // and the other half of the notices is lost
					pods[i%2].Invalidate(t.Context(), version, "t")
				}
				if got, level := a.read(t, pods[1-i%2], version); got < version.Position {
					t.Errorf("after writing %d, read %d from %s", version.Position, got, level)
				}
			}
		})
	}
	writers.Wait()
}

func TestASlowLoadPutsNoOldValueBack(t *testing.T) {
	a, one, two := new(authority), pod(t, twoLevel), pod(t, twoLevel)
	a.midway.Store(new(func() {
		version := a.write()
		one.Saw(version, "t")
		two.Saw(version, "t")
		if _, _, err := one.loadAlone(t.Context(), a.request(version)); err != nil {
			t.Error(err)
		}
	}))
	a.read(t, one, journal.Ref{})
	for _, c := range []*Cache{one, two} {
		if got, level := a.read(t, c, journal.Ref{}); got != 1 {
			t.Errorf("read %d from %s", got, level)
		}
	}
}

func TestConcurrentMissesShareOneLoad(t *testing.T) {
	a, c := new(authority), pod(t, twoLevel)
	var began, readers sync.WaitGroup
	began.Add(1000)
	a.midway.Store(new(began.Wait))
	for range 1000 {
		readers.Go(func() { began.Done(); a.read(t, c, journal.Ref{}) })
	}
	if readers.Wait(); a.loads.Load() != 1 {
		t.Errorf("%d loads", a.loads.Load())
	}
}

func TestWithItsAuthorityDownAViewIsServedStale(t *testing.T) {
	a, c := new(authority), pod(t, twoLevel)
	a.read(t, c, journal.Ref{})
	version := a.write()
	c.Saw(version, "t")
	a.down.Store(true)
	if v, _, err := c.Get(t.Context(), a.request(journal.Ref{})); err != nil || !v.Stale {
		t.Errorf("got %+v, %v", v, err)
	}
	if _, _, err := c.Get(t.Context(), a.request(version)); !problem.Is(err, problem.Unavailable) {
		t.Errorf("a read with the version got %v", err)
	}
	a.down.Store(false)
	eventually(t, "a fresh answer", func() bool { got, _ := a.read(t, c, journal.Ref{}); return got == 1 })
}

func TestWhatMemoryHasFromAnEarlierModeIsNotServed(t *testing.T) {
	a, c := new(authority), pod(t, Settings{Redis: true, MaxStaleness: time.Second})
	version := a.write()
	c.Saw(version, "t")
	request := a.request(journal.Ref{})
	c.memory.Set(request.Key, &Value{Body: []byte("0")})
	a.down.Store(true)
	if v, _, err := c.Get(t.Context(), request); !problem.Is(err, problem.Unavailable) {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestAnswersStayRightWhileRedisIsSick(t *testing.T) {
	for name, f := range map[string]struct{ begin, end func() }{
		"frozen": {func() { server.Freeze() }, func() { server.Thaw() }},
		"killed": {func() { server.Kill() }, func() { _ = server.Start(t.Context()) }},
	} {
		t.Run(name, func(t *testing.T) {
			settings := Settings{Memory: true, Redis: true, MaxStaleness: 50 * time.Millisecond}
			a, one, two := new(authority), pod(t, settings), pod(t, settings)
			a.read(t, two, journal.Ref{})
			f.begin()
			one.Invalidate(t.Context(), a.write(), "t")
			eventually(t, "the write to show, and both pods to notice", func() bool {
				got, _ := a.read(t, two, journal.Ref{})
				return got == 1 && !one.Health().OK && !two.Health().OK
			})
			f.end()
			eventually(t, "both pods to recover", func() bool { return one.Health().OK && two.Health().OK })
		})
	}
}

func TestHowLongAValueLives(t *testing.T) {
	at := func(ms int64) time.Time { return time.UnixMilli(1e9 + ms) }
	r := &Request{TTL: 30 * time.Second, Topic: "t"}
	v := &Value{LoadedAt: at(0).UnixMicro(), Stamps: map[string]string{Source("a", "t"): "1", Source("b", "t"): "1"}}
	heard := func(origin, stamp string, ms int64) notice {
		return notice{Origin: origin, Stamps: map[Topic]string{"t": stamp}, At: at(ms).UnixMicro()}
	}
	for name, c := range map[string]struct {
		notices []notice
		untilMS int64
	}{
		"nothing is heard":          {nil, 1000},
		"both sources are the same": {[]notice{heard("a", "1", 5000), heard("b", "1", 4000)}, 5000},
		"one source is silent":      {[]notice{heard("a", "1", 5000)}, 1000},
		"one source has changed":    {[]notice{heard("a", "1", 5000), heard("b", "2", 5000)}, 1000},
		"nothing ever changes":      {[]notice{heard("a", "1", 99_000), heard("b", "1", 99_000)}, 30_000},
		"a client has written":      {[]notice{{Origin: "a", Written: map[Topic]uint64{"t": 1}}}, 0},
		"on another topic":          {[]notice{{Origin: "a", Written: map[Topic]uint64{"u": 1}}}, 1000},
	} {
		h := newChanges()
		for _, n := range c.notices {
			h.hear(n, at(100_000))
		}
		if got := h.remaining(v, r, time.Second, at(0)); got.Milliseconds() != c.untilMS {
			t.Errorf("%s: it lives for %v, want %d ms", name, got, c.untilMS)
		}
	}
}

func TestAValueFromBulletinsIsHeldToTheSameFreshness(t *testing.T) {
	c, a := pod(t, twoLevel), new(authority)
	get := func(version journal.Ref) Level {
		r := a.request(version)
		r.Derive = func(_ journal.Positions, byOrigin map[string]Bulletin) *Value {
			b := byOrigin["a"]
			return &Value{Positions: journal.Positions{"a": uint64(len(b.Body))}, LoadedAt: b.At}
		}
		_, level, err := c.Get(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		return level
	}
	for _, step := range []struct {
		name            string
		behind          uint64
		age             time.Duration
		saw, hasVersion bool
		want            Level
	}{
		{name: "it has the write", saw: true, want: FromMemory},
		{name: "it lacks a write that the pod knows of", behind: 1, saw: true, want: FromSource},
		{name: "it lacks the client's own write", behind: 1, hasVersion: true, want: FromSource},
		{name: "it is older than maxStaleness", age: 2 * time.Hour, saw: true, want: FromSource},
	} {
		write, version := a.write(), journal.Ref{}
		clear(c.changes.bulletins)
		c.changes.hear(notice{Origin: "a", Bulletin: Bulletin{Body: make([]byte, write.Position-step.behind), At: time.Now().Add(-step.age).UnixMicro()}}, time.Now())
		if step.saw {
			c.Saw(write, "t")
		} else if step.hasVersion {
			version = write
		}
		if got := get(version); got != step.want {
			t.Errorf("%s: the answer is from %s", step.name, got)
		}
	}
}
