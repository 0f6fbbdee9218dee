package state

import (
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// Liveness is when the active last heard each device. It is in no log: a new
// active begins again, and gives every device a full TTL.
type Liveness struct {
	mu    sync.Mutex
	heard *registry.Liveness
}

// NewLiveness returns a Liveness that has heard nobody.
func NewLiveness() *Liveness { return &Liveness{heard: registry.NewLiveness()} }

// Reset forgets all that was heard.
func (l *Liveness) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard = registry.NewLiveness()
}

// Heard notes a sign of life from each of some devices.
func (l *Liveness) Heard(devices ...registry.GUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, device := range devices {
		l.heard.Heard(device, now)
	}
}

// LastHeard returns the time of a device's last sign of life, or the zero time.
func (l *Liveness) LastHeard(device registry.GUID) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard.LastHeard(device)
}

// SetBehind says whether devices' messages are waiting at a broker.
func (l *Liveness) SetBehind(behind bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard.SetBehind(behind)
}

// Advance begins a round of verdicts.
func (l *Liveness) Advance() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard.Advance(time.Now())
}

// Remaining is registry.Liveness.Remaining.
func (l *Liveness) Remaining(device registry.GUID, p *registry.Profile) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard.Remaining(device, p)
}

// Prune forgets the devices that are not live, unless they were heard lately. count is how many are.
func (l *Liveness) Prune(count int, live func(registry.GUID) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heard.Prune(time.Now(), count, live)
}
