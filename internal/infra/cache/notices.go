package cache

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-redis/redis/v8"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

const (
	pingInterval = time.Second
	// maxHoldUp is how long a write waits for Redis to take its invalidation.
	maxHoldUp = 100 * time.Millisecond
)

// Run keeps the cache in touch with Redis until ctx ends, and then closes it.
func (c *Cache) Run(ctx context.Context) {
	s := c.shared
	defer c.memory.StopAllGoroutines()
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { c.send(ctx) })
	for ok := true; ok; ok = pace.Sleep(ctx, 250*time.Millisecond) {
		if err := s.listen(ctx); ctx.Err() == nil {
			s.note(err)
		}
	}
}

// listen runs one session, and hears notices until that fails. It pings by itself,
// because go-redis never waits for the answer to its own health check.
func (s *shared) listen(ctx context.Context) error {
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	defer s.session.Store(nil)
	ctx, end := context.WithCancelCause(ctx)
	subscription := client.Subscribe(ctx, s.channel())
	var pinging sync.WaitGroup
	defer pinging.Wait()
	defer end(nil)
	pinging.Go(func() {
		defer subscription.Close()
		for pace.Sleep(ctx, pingInterval) && subscription.Ping(ctx) == nil {
			s.calls.Add(1)
		}
	})
	for {
		received, err := subscription.ReceiveTimeout(ctx, 3*pingInterval)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if _, begun := received.(*redis.Subscription); begun {
			s.session.Store(&session{client, end})
			s.note(nil)
		}
		message, ok := received.(*redis.Message)
		if !ok {
			continue
		}
		var n notice
		if cbor.Unmarshal([]byte(message.Payload), &n) == nil && n.Incarnation == s.incarnation.Load() {
			s.changes.hear(n, time.Now())
		}
	}
}

// outbox gathers the invalidations that come while one is being published, so that a burst of writes costs few calls.
type outbox struct {
	mu     *sync.Mutex
	next   map[string]map[Topic]uint64 // by origin
	sent   chan struct{}               // closes when next has been published
	filled chan struct{}
}

func newOutbox() outbox {
	return outbox{mu: new(sync.Mutex), next: map[string]map[Topic]uint64{}, sent: make(chan struct{}), filled: make(chan struct{}, 1)}
}

func (c *Cache) send(ctx context.Context) {
	s, o := c.shared, &c.shared.outbox
	for {
		select {
		case <-ctx.Done():
			return
		case <-o.filled:
		}
		o.mu.Lock()
		next, sent := o.next, o.sent
		o.next, o.sent = map[string]map[Topic]uint64{}, make(chan struct{})
		o.mu.Unlock()
		for origin, written := range next {
			n := notice{Origin: origin, Written: written, Bulletin: c.bulletin()}
			s.changes.hear(n, time.Now())
			s.publish(ctx, n)
		}
		close(sent)
	}
}

// Saw makes this pod's answers on the topics reflect a write from now on.
func (c *Cache) Saw(write journal.Ref, topics ...Topic) {
	n := notice{Origin: write.Origin, Written: map[Topic]uint64{}}
	for _, topic := range topics {
		n.Written[topic] = write.Position
	}
	c.changes.hear(n, time.Now())
}

// Invalidate makes every pod's answers on the topics reflect a write. A sick
// Redis doesn't hold it up; the other pods then catch up within maxStaleness.
func (c *Cache) Invalidate(ctx context.Context, write journal.Ref, topics ...Topic) {
	c.Saw(write, topics...)
	if !c.shared.up() {
		return
	}
	o := &c.shared.outbox
	o.mu.Lock()
	if o.next[write.Origin] == nil {
		o.next[write.Origin] = map[Topic]uint64{}
	}
	for _, topic := range topics {
		o.next[write.Origin][topic] = max(o.next[write.Origin][topic], write.Position)
	}
	sent := o.sent
	o.mu.Unlock()
	select {
	case o.filled <- struct{}{}:
	default:
	}
	select {
	case <-sent:
	case <-time.After(maxHoldUp):
	case <-ctx.Done():
	}
}

// Announce tells every pod an origin's stamps, four times in each maxStaleness, until ctx ends. Meanwhile every notice of this pod's has a bulletin, unless that is nil.
func (c *Cache) Announce(ctx context.Context, origin string, stamps func() map[Topic]string, bulletin func() []byte) {
	c.bulletinBody.Store(&bulletin)
	defer c.bulletinBody.Store(nil)
	for ok := true; ok; ok = pace.Sleep(ctx, max(c.settings().MaxStaleness/4, 25*time.Millisecond)) {
		n := notice{Origin: origin, At: time.Now().UnixMicro()}
		n.Stamps, n.Bulletin = stamps(), c.bulletin()
		c.shared.publish(ctx, n)
	}
}

func (c *Cache) bulletin() (b Bulletin) {
	if body := c.bulletinBody.Load(); body != nil && c.UsesMemory() {
		b.At = time.Now().UnixMicro()
		b.Body = (*body)()
	}
	return b
}
