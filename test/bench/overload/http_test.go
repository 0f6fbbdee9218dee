package overload

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/test/bench"
	"github.com/fusionsim/fusionsim/test/harness"
)

const (
	// maxConnections is for each terminal. It is more than a pod lets wait, so a flood reaches the point where the pod refuses at once.
	maxConnections = 2000
	// answerTime is longer than any answer may take, and shorter than the time for which a pod keeps an idle connection.
	answerTime = 40 * time.Second

	smallReading = `{"dataPayload":{"voltage_v":230.1,"current_a":4.2,"power_w":966.4}}`
)

var largeReading = `{"dataPayload":{"text":"` + strings.Repeat("x", 60<<10) + `"}}`

// connection is an HTTP client that costs far less than the server, with which it shares the cores.
type connection struct {
	address string
	conn    net.Conn // nil while it is closed
	in      *bufio.Reader
	used    time.Time
}

func newConnection(api *harness.API) *connection {
	return &connection{address: strings.TrimPrefix(api.URL, "http://"), in: bufio.NewReader(nil)}
}

// request builds a POST once, to be sent any number of times.
func request(api *harness.API, path, body string) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", path, api.Token, len(body), body)
}

// requests builds one reading for each device.
func (d devices) requests(api *harness.API, body string) (all [][]byte) {
	for _, guid := range d.guids {
		all = append(all, request(api, harness.TelemetryPath(d.terminal, guid), body))
	}
	return all
}

// open makes sure of a connection that the server isn't about to close for being idle.
func (c *connection) open() (err error) {
	now := time.Now()
	if c.conn == nil || now.Sub(c.used) > answerTime {
		c.close()
		if c.conn, err = (&net.Dialer{Timeout: answerTime, KeepAlive: -1}).Dial("tcp", c.address); err != nil {
			return err
		}
		c.in.Reset(c.conn)
	}
	c.used = now
	return c.conn.SetDeadline(now.Add(answerTime))
}

// post returns the answer's status, or zero if there was none.
func (c *connection) post(request []byte) int {
	if c.open() != nil {
		return 0
	}
	_, unsent := c.conn.Write(request) // A server may answer and close before it has read a large body.
	status, open, err := bench.SkipResponse(c.in)
	if unsent != nil || err != nil || !open {
		c.close()
	}
	return status
}

func (c *connection) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// posters are devices that post small readings to their terminals' active pods.
type posters struct {
	*run
	devices []devices
}

func newPosters(r *run) source { return posters{r, r.registerEverywhere("poster", devicesPerTerminal)} }

func (p posters) prepare(rate float64) load {
	l := &paced{ctx: p.T.Context(), rate: rate}
	for i, terminal := range p.terminals() {
		api := p.Pod(terminal.pod)
		l.senders = append(l.senders, &pool{api: api, requests: p.devices[i].requests(api, smallReading)})
	}
	return l
}

// batchSize is how many readings a batch has.
const batchSize = 100

// batchers are devices that post their readings in batches.
type batchers struct{ posters }

func newBatchers(r *run) source {
	return batchers{posters{r, r.registerEverywhere("batcher", devicesPerTerminal)}}
}

func (b batchers) prepare(rate float64) load {
	l, body := &paced{ctx: b.T.Context(), rate: rate}, "["+strings.Repeat(smallReading+",", batchSize-1)+smallReading+"]"
	for i, terminal := range b.terminals() {
		batches := &pool{api: b.Pod(terminal.pod)}
		for _, guid := range b.devices[i].guids {
			batches.requests = append(batches.requests, request(batches.api, "/api/devices/"+guid+"/readings", body))
		}
		l.senders = append(l.senders, inBatches{batches})
	}
	return l
}

// inBatches counts the readings of a pool's batches.
type inBatches struct{ *pool }

func (b inBatches) send(due int) int { return batchSize * b.pool.send(due/batchSize) }

// pool sends each request on the connection that was used last, so that a light load keeps few of them busy.
type pool struct {
	api      *harness.API
	requests [][]byte
	sent     int
	all      []chan []byte // each feeds one connection
	running  sync.WaitGroup

	mu      sync.Mutex
	idle    []chan []byte
	answers tally
}

func (p *pool) send(due int) (sent int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; sent < due && (len(p.idle) > 0 || len(p.all) < maxConnections); sent++ {
		if len(p.idle) == 0 {
			p.grow()
		}
		last := len(p.idle) - 1
		p.idle[last] <- p.requests[p.sent%len(p.requests)]
		p.idle, p.sent = p.idle[:last], p.sent+1
	}
	return sent
}

func (p *pool) grow() {
	requests := make(chan []byte, 1)
	p.all, p.idle = append(p.all, requests), append(p.idle, requests)
	p.running.Go(func() {
		c := newConnection(p.api)
		defer c.close()
		for request := range requests {
			status := c.post(request)
			p.mu.Lock()
			p.answers.answered(status)
			p.idle = append(p.idle, requests)
			p.mu.Unlock()
		}
	})
}

func (p *pool) finish() tally {
	for _, requests := range p.all {
		close(requests)
	}
	p.running.Wait()
	return p.answers
}

// insist repeats a write for as long as it is refused, as a client should. It gives up when ctx ends.
func insist(ctx context.Context, api *harness.API, method, path string, body, into any, headers ...string) error {
	for {
		answer, err := api.Do(ctx, method, path, body, headers...)
		if err != nil {
			return err
		}
		if answer.Status != http.StatusServiceUnavailable && answer.Status != http.StatusTooManyRequests || !pace.Sleep(ctx, 100*time.Millisecond) {
			return answer.Decode(into)
		}
	}
}

// inParallel does the jobs from 0 to count-1, until one fails or the patience is over. It returns how many succeeded.
func (r *run) inParallel(count int, job func(ctx context.Context, i int) error) (done int) {
	const workers = 96
	ctx, cancel := context.WithTimeout(r.T.Context(), patience)
	defer cancel()
	var next, succeeded atomic.Int64
	var report sync.Once
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := job(ctx, i); err != nil {
					report.Do(func() { fmt.Printf("%s: request %d failed: %v\n", r.title, i, err) })
					cancel()
					return
				}
				succeeded.Add(1)
			}
		})
	}
	running.Wait()
	return int(succeeded.Load())
}
