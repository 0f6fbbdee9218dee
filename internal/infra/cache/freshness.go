package cache

import (
	"maps"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Topic is a kind of change. A value depends on one.
type Topic string

// Source names one origin's account of one topic.
func Source(origin string, topic Topic) string { return origin + "/" + string(topic) }

// Value is a finished answer, and what it reflects. It is never changed once it is cached.
type Value struct {
	Body []byte `cbor:"1,keyasint"`
	Next string `cbor:"2,keyasint,omitempty"` // the cursor of the next page
	ETag string `cbor:"3,keyasint"`

	// Positions is how far the authority had read each log, at least.
	Positions journal.Positions `cbor:"4,keyasint"`
	// Stamps holds, by source, a mark that changes whenever the answer might.
	Stamps map[string]string `cbor:"5,keyasint"`
	// Stale means that an authority was down, and this is the last that it said.
	Stale bool `cbor:"6,keyasint,omitempty"`
	// LoadedAt is when the load began, in microseconds since 1970. It travels
	// with the value, so that its ages in the two levels don't add up.
	LoadedAt int64 `cbor:"7,keyasint"`
}

// notice is what an active tells every pod of its ledger, through Redis.
type notice struct {
	Origin string `cbor:"1,keyasint"`
	// Written holds, by topic, the position of the last write by a client.
	Written map[Topic]uint64 `cbor:"2,keyasint,omitempty"`
	// Stamps holds the origin's stamps as they were At.
	Stamps map[Topic]string `cbor:"3,keyasint,omitempty"`
	At     int64            `cbor:"4,keyasint,omitempty"`

	Incarnation uint32 `cbor:"5,keyasint"`

	Bulletin Bulletin `cbor:"6,keyasint,omitzero"`
}

// Bulletin is a short account of itself that an origin sends with each notice. From
// those, a pod can make again at once the values that the notice has made old.
type Bulletin struct {
	Body []byte `cbor:"1,keyasint"`
	At   int64  `cbor:"2,keyasint"` // when it was begun, in microseconds since 1970
}

type announcement struct {
	stamp string
	at    int64
}

// changes is what a pod has heard of changes. It never deletes a value; it
// judges one when it is asked for. A value is good for maxStaleness after its
// load, and for as long again each time that its sources are heard to be
// unchanged. So silence only ever makes values expire: a notice that Redis
// loses can't keep a wrong answer alive, and needs no flush.
type changes struct {
	mu        sync.RWMutex
	floors    map[Topic]journal.Positions
	announced map[string]announcement
	bulletins map[string]Bulletin // by origin
}

func newChanges() *changes {
	return &changes{floors: map[Topic]journal.Positions{}, announced: map[string]announcement{}, bulletins: map[string]Bulletin{}}
}

func (c *changes) hear(n notice, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, position := range n.Written {
		if c.floors[topic] == nil {
			c.floors[topic] = journal.Positions{}
		}
		c.floors[topic].Raise(journal.Ref{Origin: n.Origin, Position: position})
	}
	for topic, stamp := range n.Stamps {
		c.announced[Source(n.Origin, topic)] = announcement{stamp: stamp, at: min(n.At, now.UnixMicro())}
	}
	if b := n.Bulletin; b.Body != nil && b.At >= c.bulletins[n.Origin].At {
		c.bulletins[n.Origin] = Bulletin{Body: b.Body, At: min(b.At, now.UnixMicro())}
	}
}

func (c *changes) allBulletins() map[string]Bulletin {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return maps.Clone(c.bulletins)
}

// floor returns the clients' writes that an answer to r must reflect.
func (c *changes) floor(r *Request) journal.Positions {
	c.mu.RLock()
	defer c.mu.RUnlock()
	floor := journal.Positions{}
	if r.Only == "" {
		maps.Copy(floor, c.floors[r.Topic])
	} else {
		floor.Raise(journal.Ref{Origin: r.Only, Position: c.floors[r.Topic][r.Only]})
	}
	return floor
}

// remaining returns for how much longer v answers r, if nothing more is heard. It is not positive if v doesn't.
func (c *changes) remaining(v *Value, r *Request, maxStaleness time.Duration, now time.Time) time.Duration {
	since := func(at int64) time.Duration { return time.Duration(now.UnixMicro()-at) * time.Microsecond }
	if v.Stale { // the authority is asked again only so often, whatever has been written
		return min(maxStaleness, patience) - since(v.LoadedAt)
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	floors := c.floors[r.Topic]
	if r.Only == "" && !v.Positions.Covers(floors) || r.Only != "" && v.Positions[r.Only] < floors[r.Only] {
		return 0
	}
	// Values that were loaded together expire over the last tenth of their lifetime, not at once.
	lifetime := r.TTL - r.TTL/10000*time.Duration(v.LoadedAt%1000)
	return min(maxStaleness-since(c.currentAt(v)), lifetime-since(v.LoadedAt))
}

// currentAt returns the last time at which v is known to have been right.
func (c *changes) currentAt(v *Value) int64 {
	var oldest int64
	for source, stamp := range v.Stamps {
		b := c.announced[source]
		if b.stamp != stamp {
			return v.LoadedAt
		}
		if oldest == 0 || b.at < oldest {
			oldest = b.at
		}
	}
	return max(oldest, v.LoadedAt)
}
