package load

import (
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

const (
	// catchUp is how far a closed loop may fall behind its schedule, and still make up for it.
	catchUp = 100 * time.Millisecond
	// maxWaiting bounds the requests of an open loop that are due and not answered.
	maxWaiting = 50_000
	// tooLate is how long after its time a request may begin. An open loop fails if a tenth of them are later.
	tooLate = time.Second
)

// Pace says when requests are sent.
type Pace struct {
	// From and To are the requests a second, at the start and at the end. If both are zero, it is flat out.
	From, To float64
	// Length is how long it sends. Without one, the rate stays at From until the caller stops it.
	Length time.Duration
	// Connections is the most requests in flight.
	Connections int
	// Open keeps to the schedule while requests wait for a connection. Otherwise the schedule waits with them.
	Open bool
}

// due returns when a request is due, counting from 0, and false for one past the end.
func (p Pace) due(n int) (time.Duration, bool) {
	if p.From+p.To == 0 {
		return 0, true
	}
	count, slope := float64(n), 0.0
	if seconds := p.Length.Seconds(); seconds > 0 {
		if slope = (p.To - p.From) / seconds; count >= math.Round((p.From+p.To)/2*seconds) {
			return 0, false
		}
	}
	if n == 0 {
		return 0, true
	}
	// This solves From·t + slope·t²/2 = n, in the form that also holds for no slope.
	return time.Duration(2 * count / (p.From + math.Sqrt(p.From*p.From+2*slope*count)) * float64(time.Second)), true
}

// Run calls send for each request, until the end or until ctx ends, and then waits for those calls.
// It fails only for an open loop that this process could not keep to.
func (p Pace) Run(ctx context.Context, send func(n int, due time.Time)) error {
	var sending sync.WaitGroup
	defer sending.Wait()
	if !p.Open && p.Length > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.Length)
		defer cancel()
	}
	var waiting, late atomic.Int64
	slots, began, sent := make(chan struct{}, p.Connections), time.Now(), 0
	for ; ctx.Err() == nil; sent++ {
		after, more := p.due(sent)
		n, due := sent, began.Add(after)
		if wait := time.Until(due); !more || wait > 0 && !pace.Sleep(ctx, wait) {
			break
		}
		if waiting.Add(1) > maxWaiting {
			return fmt.Errorf("more than %d requests were waiting for the ledger, and the runner holds no more: lower the rate, or shorten the fault", maxWaiting)
		}
		if !p.Open {
			select {
			case slots <- struct{}{}:
			case <-ctx.Done():
				return nil
			}
			began = began.Add(max(0, time.Since(due)-catchUp))
		}
		sending.Go(func() {
			if p.Open {
				if time.Since(due) > tooLate {
					late.Add(1)
				}
				slots <- struct{}{}
			}
			send(n, due)
			<-slots
			waiting.Add(-1)
		})
	}
	if sending.Wait(); 10*late.Load() > int64(sent) {
		return fmt.Errorf("the runner could not keep up: %d of %d requests began more than %s late; lower the load, or use a less busy machine", late.Load(), sent, tooLate)
	}
	return nil
}
