package simulation

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// clients is the users of a test bed, and all that they have been told.
type clients struct {
	*testBed
	devices []*device // registered before the faults begin
	reader  *follower
	webhook *receiver

	mu         sync.Mutex
	writes     []write      // the acknowledged ones
	operations []operation  // on the devices' sequences
	turnedAway atomic.Int64 // answers that blame overload
}

type device struct{ guid, terminal string }

// write is an acknowledged write.
type write struct {
	method, path, body, key string

	version  journal.Ref
	lapsed   bool    // It is a heartbeat that came too late, and so wrote nothing.
	device   *device // of a reading
	sequence uint64
	batch    int      // how many readings it has, if it is one
	ids      []string // of those
}

// client makes one request at a time, each to any pod, as through a Service.
type client struct {
	*clients
	name     string
	random   *rand.Rand
	http     *http.Client
	requests int
}

func (all *clients) connect(name string) *client {
	transport := &http.Transport{DialContext: all.world.Start(name).Dial, IdleConnTimeout: 20 * time.Second}
	r := all.random(name)
	return &client{clients: all, name: name, random: r, http: &http.Client{Transport: transport, Timeout: between(r, 500*time.Millisecond, 7*time.Second)}}
}

// answer is the parts of any answer that the clients look at.
type answer struct {
	status  int // zero if there was no answer
	version journal.Ref
	Message string
	Detail  string
	Data    struct {
		deviceData
		Status  query.RegistryStatus
		Cursor  string
		Events  []struct{ ID string }
		IDs     []string                                       `json:"tx_ids"`
		Reading struct{ Attributes struct{ Sequence uint64 } } `json:"business_tx"`
	}
}

type deviceData struct {
	DeviceID     string `json:"device_id"`
	Name         string `json:"device_name"`
	Terminal     string `json:"terminal_id"`
	Registration string `json:"registration_tx_id"`
	Key          string `json:"sign_pubkey"`
	Online       bool
	Sequence     uint64
	Messages     uint64 `json:"message_count"`
}

func (a *answer) String() string {
	switch {
	case a.status == 0:
		return "no answer"
	case a.version == journal.Ref{}:
		return fmt.Sprint(a.status, " ", a.Message)
	}
	return fmt.Sprint(a.status, " at ", a.version)
}

// open reports whether the answer says nothing of what the request has done.
func (a *answer) open() bool { return a.status == 0 || a.status == http.StatusServiceUnavailable }

// try sends a request to any pod.
func (c *client) try(method, path, body string, header http.Header) answer {
	to := oneOf(c.random, c.podsOf("")...)
	a := c.request(to, method, path, body, header)
	if a.Message == contract.RefusalOverloaded || a.Message == contract.RefusalBacklogFull {
		c.turnedAway.Add(1)
	}
	path, _, _ = strings.Cut(path, "&cursor=") // which is long, and says nothing to a person
	c.note(c.name, "%s %s %s via %s: %s", method, path, header.Get("Idempotency-Key"), to.name, &a)
	return a
}

func (c *client) request(to *pod, method, path, body string, header http.Header) (a answer) {
	req, _ := http.NewRequestWithContext(context.Background(), method, fmt.Sprint("http://", net.JoinHostPort(to.Address, strconv.Itoa(contract.HTTPPort)), path), strings.NewReader(body))
	req.Header = header.Clone()
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := c.http.Do(req)
	if err != nil {
		return answer{}
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return answer{}
	}
	if err := json.Unmarshal(data, &a); err != nil {
		c.violate(wrongAnswer, "%s %s gave %q: %v", method, path, data, err)
	}
	a.status = resp.StatusCode
	a.version, _ = query.ParseVersion(resp.Header.Get("X-Ledger-Version"))
	return a
}

// patience is far longer than faults can keep an origin from having an active.
const patience = 5 * time.Minute

// send repeats a write, with its key, until it is answered. Any refusal but the expected ones is a wrong answer.
func (c *client) send(w *write, expected ...string) (a answer, acknowledged bool) {
	if w.key == "" {
		c.requests++
		w.key = fmt.Sprint(c.name, "/", c.requests)
	}
	for began := time.Now(); ; time.Sleep(between(c.random, 10*time.Millisecond, 400*time.Millisecond)) {
		if a = c.try(w.method, w.path, w.body, http.Header{"Idempotency-Key": {w.key}}); !a.open() {
			break
		}
		if c.over() {
			return a, false
		}
		if time.Since(began) > patience {
			c.violate(stuck, "%s has had no answer for %s", w.key, patience)
			return a, false
		}
	}
	if a.status != http.StatusOK {
		if !slices.Contains(expected, a.Message) {
			c.violate(wrongAnswer, "%s %s with key %s got %d %s: %s", w.method, w.path, w.key, a.status, a.Message, a.Detail)
		}
		return a, false
	}
	w.version, w.sequence, w.lapsed = a.version, a.Data.Reading.Attributes.Sequence, a.Data.Status == query.Inactivate
	w.ids = a.Data.IDs
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes = append(c.writes, *w)
	return a, true
}

func post(path, format string, args ...any) *write {
	return &write{method: http.MethodPost, path: path, body: fmt.Sprintf(format, args...)}
}

func (c *client) register(terminal, name, more string, expected ...string) (*device, bool) {
	a, ok := c.send(post("/api/fusions/"+terminal+"/devices/register", `{"deviceName": %q%s}`, name, more), expected...)
	return &device{guid: a.Data.DeviceID, terminal: terminal}, ok
}

func (d *device) readings() string {
	return "/api/fusions/" + d.terminal + "/devices/" + d.guid + "/telemetry"
}

// record sends a reading, which may be a repetition, and notes the sequence number that it got.
func (c *client) record(w *write) {
	op := operation{device: w.device, call: time.Now(), client: c.name}
	var expected []string
	if c.logs.retention { // A repetition is answered with the first one's transaction, which may be gone.
		expected = append(expected, "transaction_not_found")
	}
	_, op.answered = c.send(w, expected...)
	op.key, op.sequence = w.key, w.sequence
	c.did(op)
}

func (c *client) did(op operation) {
	op.returned = time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.operations = append(c.operations, op)
}

// earlierReading picks one of the latest acknowledged readings, of any client.
func (c *client) earlierReading() (w write, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w = oneOf(c.random, c.writes[max(0, len(c.writes)-10):]...)
	return w, w.device != nil
}

// act does one thing that users do.
func (c *client) act() {
	d := oneOf(c.random, c.devices...)
	switch earlier, ok := c.earlierReading(); c.random.IntN(12) {
	case 0, 1:
		if ok {
			c.record(&earlier)
		}
	case 2:
		if earlier.body = `{"dataPayload": {"another": true}}`; ok && slices.Contains(c.devices, earlier.device) { // the signer's would be wrong in two ways
			if _, taken := c.send(&earlier, "idempotency_key_reused"); taken {
				c.violate(wrongAnswer, "key %s was taken with another reading", earlier.key)
			}
		}
	case 3, 4, 5:
		if ok {
			c.readBack(earlier)
		}
	case 6:
		c.send(post("/api/devices/"+d.guid+"/heartbeat", `{"message_count": 1}`))
	case 7: // Clients race for a few identities, at both terminals, and delete some.
		if d, ok := c.register(d.terminal, fmt.Sprint("contested-", c.random.IntN(4)), "", "identity_taken"); ok && c.random.IntN(2) == 0 {
			c.send(&write{method: http.MethodDelete, path: "/api/devices/" + d.guid}, "device_not_found")
		}
	default:
		w := post(d.readings(), `{"dataPayload": {"value": %d}}`, c.random.Uint32())
		w.device = d
		c.record(w)
	}
}

// readBack reads a device with the version of one of its readings. The read may fail, but must not miss that reading.
func (c *client) readBack(w write) {
	op := operation{device: w.device, key: w.key, read: true, call: time.Now(), client: c.name}
	a := c.try(http.MethodGet, "/api/devices/"+w.device.guid, "", http.Header{"X-Ledger-Version": {w.version.String()}})
	if op.answered, op.sequence = a.status == http.StatusOK, a.Data.Sequence; op.answered {
		c.did(op)
	} else if !a.open() {
		c.violate(wrongAnswer, "a read with version %s got %d %s: %s", w.version, a.status, a.Message, a.Detail)
	}
}

// signer returns the action of a device that signs for itself, and so has each reading recorded before it sends the next.
func (c *client) signer(terminal string) func() {
	key := keyOf(c.name)
	d, _ := c.register(terminal, c.name, fmt.Sprintf(`, "publicKey": %q`, base64.StdEncoding.EncodeToString(key.Public().(ed25519.PublicKey))))
	guid, _ := registry.ParseGUID(d.guid)
	var sequence uint64
	return func() {
		sequence++
		signature := ed25519.Sign(key, registry.SignedBytes(guid, sequence, []byte("{}")))
		w := post(d.readings(), `{"dataPayload": {}, "sequence": %d, "signature": %q}`, sequence, base64.StdEncoding.EncodeToString(signature))
		w.device = d
		c.record(w)
	}
}

// target is a pod's peer port, for the operator's calls.
func (p *pod) target() contract.Target {
	return contract.Target{Address: net.JoinHostPort(p.Address, strconv.Itoa(contract.PeerPort)), Origin: p.origin, Token: token}
}

// claim has a terminal simulate a device, as the operator does for a Device.
func (c *client) claim(terminal, name string, interval time.Duration) {
	claim := contract.Claim{
		Name: name, Type: "Others", Identity: name + "+" + terminal, AutoConfirm: true,
		HeartbeatInterval: time.Second, TTL: 3 * time.Second, TelemetryInterval: interval,
	}
	c.eventually(terminal+" to take a claim", func() error {
		_, err := contract.ClaimDevice.Call(context.Background(), c.http, oneOf(c.random, c.podsOf(terminal)...).target(), claim)
		return err
	})
}

// finishUpgrade reports an old pod, as the operator does, and after a while that all pods are new.
func (c *client) finishUpgrade(ctx context.Context) {
	report := func(oldest int) {
		c.eventually("the cloud to take a report of levels", func() error {
			_, err := contract.ReportLevels.Call(context.Background(), c.http, oneOf(c.random, c.podsOf(contract.Cloud)...).target(),
				contract.LevelReport{Reads: map[string]int{"newest": journal.TopLevel, "oldest": oldest}})
			return err
		})
	}
	report(journal.FirstLevel)
	pace.Sleep(ctx, between(c.random, 0, 40*time.Second))
	c.note(c.name, "reports that every pod reads level %d", journal.TopLevel)
	c.logs.oldPods.Store(false)
	report(journal.TopLevel)
}

// startClients registers devices, and has clients use them until stop is called.
func (b *testBed) startClients() (all *clients, stop func()) {
	all = &clients{testBed: b}
	all.webhook = all.connect("uplink-checker").receiver()
	operator := all.connect("operator")
	for _, terminal := range terminals {
		operator.claim(terminal, "simulated", time.Second)
		if b.ledger.Spec.Consensus.MinTerminals > 1 {
			// A terminal at its limit waits for the other to send. The clients may all be waiting at the first,
			// and a reboot under a wrong clock may silence a device for an hour. So this one gets no commands.
			operator.claim(terminal, "steady", time.Second)
		}
		d, _ := operator.register(terminal, "meter-"+terminal, "")
		all.devices = append(all.devices, d)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var acting sync.WaitGroup
	run := func(c *client, act func()) {
		acting.Go(func() {
			for pace.Sleep(ctx, between(c.random, 0, 300*time.Millisecond)) {
				act()
			}
		})
	}
	acting.Go(func() { operator.finishUpgrade(ctx) })
	signer := all.connect("signer")
	run(signer, signer.signer(oneOf(signer.random, terminals...)))
	gateway := all.connect("gateway")
	run(gateway, gateway.batcher())
	all.reader = all.connect("reader").follower()
	run(all.reader.client, func() { all.reader.poll() })
	commander := all.connect("commander")
	run(commander, commander.command)
	for i := range 4 {
		c := all.connect(fmt.Sprint("client-", i))
		run(c, c.act)
	}
	return all, func() { cancel(); acting.Wait() }
}
