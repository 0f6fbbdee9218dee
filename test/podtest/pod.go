package podtest

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
	"github.com/fusionsim/fusionsim/internal/pod/duty"
	"github.com/fusionsim/fusionsim/internal/pod/feed"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/query"
	"github.com/fusionsim/fusionsim/internal/pod/state"
	"github.com/fusionsim/fusionsim/internal/pod/stream"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
)

// Pod is the parts of one pod.
type Pod struct {
	Origin    string
	Store     *mysql.Ledger
	Health    *mysql.Health
	State     *state.Ledger
	Writer    *writer.Writer
	Gate      *gate.Gate
	Liveness  *state.Liveness
	Snapshots *duty.Snapshots
	Retention duty.Retention
	Authority *query.Authority

	// Term and Stop are set once it leads. As it stops, it saves a snapshot.
	Term *writer.Term
	Stop func()

	grid   *Grid
	mu     sync.Mutex
	counts map[string]int
}

// Standby returns a pod that has read nothing yet.
func (g *Grid) Standby(origin string) *Pod { return g.NamedStandby(origin, "pod") }

// NamedStandby is Standby, for a pod whose name matters.
func (g *Grid) NamedStandby(origin, name string) *Pod {
	db, key := g.Open(), g.Key(origin)
	p := &Pod{Origin: origin, grid: g, Health: &mysql.Health{Explain: db.Explain, Log: g.Log}, Liveness: state.NewLiveness(), counts: map[string]int{}}
	p.Store = Must(db.Join(g.T.Context(), mysql.Member{
		Namespace: g.Namespace, Ledger: g.Ledger, Origin: origin, PublicKey: key.Public().(ed25519.PublicKey),
		RegisterThreshold: Thresholds.Register, BusinessThreshold: Thresholds.Business, MinTerminals: g.MinTerminals,
	}))
	thresholds := Thresholds
	thresholds.Terminals = g.MinTerminals
	p.State = state.New(ledger.Config{Self: origin, Cloud: contract.Cloud, Thresholds: thresholds, Limits: g.Limits}, p.Store, new(stream.Buffer), time.Now, g.Log)
	p.Writer = writer.New(writer.Config{
		Origin: origin, Pod: name, Address: "192.0.2.1:8081", Key: key, Store: p.Store, Health: p.Health, State: p.State, Log: g.Log,
		Now: time.Now, Rule: func() dag.Rule { return g.ruleOf(origin) }, Random: rand.New(rand.NewPCG(rand.Uint64(), 0)),
	})
	p.Gate = gate.New(gate.Config{
		Origin: origin, Writer: p.Writer, State: p.State, Liveness: p.Liveness, Store: p.Store, Health: p.Health, Left: g.hasLeft, Count: p.count,
		Now: time.Now, RoundTrip: func() time.Duration { return 0 }, Log: g.Log,
	})
	p.Snapshots = &duty.Snapshots{
		Origin: origin, State: p.State, Store: p.Store, Health: p.Health, Interval: func() time.Duration { return time.Hour }, Now: time.Now, Log: g.Log,
	}
	p.Retention = duty.Retention{State: p.State, Store: p.Store, Health: p.Health, Left: g.hasLeft, Now: time.Now, Log: g.Log}
	p.Authority = &query.Authority{
		Origin: origin, State: p.State, Store: p.Store, Health: p.Health, Epoch: p.Writer.Epoch, Snapshots: p.Snapshots.Report,
		Feed: feed.New(feed.Config{State: p.State, Store: p.Store, Health: p.Health, Incarnation: p.Store.Incarnation()}),
		Left: g.hasLeft, Silent: func() []string { return nil }, Link: func(string) stream.Link { return stream.Link{} },
	}
	return p
}

func (g *Grid) ruleOf(origin string) dag.Rule {
	rule := g.Rule
	if behavior, ok := g.Behaviors.Load(origin); ok {
		rule.Behavior = behavior.(dag.Behavior)
	}
	return rule
}

// Duty makes a duty from a pod's parts.
type Duty func(*Pod) writer.Duty

// Confirm is the cloud's duty to confirm.
func Confirm(p *Pod) writer.Duty {
	return duty.Confirm{State: p.State, Now: time.Now, Log: p.grid.Log, Confirmed: func(time.Duration) {}}.Run
}

// ShowSessions is the cloud's duty to the view device_sessions.
func ShowSessions(p *Pod) writer.Duty {
	return duty.Sessions{State: p.State, Store: p.Store, Health: p.Health, Left: p.grid.hasLeft, Log: p.grid.Log}.Run
}

// Lead starts an origin's active.
func (g *Grid) Lead(origin string, duties ...Duty) *Pod { return g.Standby(origin).Lead(duties...) }

// Lead makes the pod its origin's active, and returns it.
func (p *Pod) Lead(duties ...Duty) *Pod {
	running := []writer.Duty{p.Snapshots.Run}
	for _, of := range duties {
		running = append(running, of(p))
	}
	t := p.grid.T
	ctx, cancel := context.WithCancel(t.Context())
	var leading sync.WaitGroup
	leading.Go(func() { p.Writer.Lead(ctx, contract.ReasonHandover, func(uint64) {}, running...) })
	p.Stop = func() { cancel(); leading.Wait() }
	t.Cleanup(p.Stop)
	Eventually(t, p.Origin+" to lead", func() bool { p.Term, _ = p.Writer.Term(); return p.Term != nil })
	return p
}

func (p *Pod) count(from gate.Source, result string, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[string(from)+" "+result] += n
}

// Counts returns what the gate has counted, by keys such as "http recorded".
func (p *Pod) Counts() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.counts)
}

// CatchUp reads every log to its end.
func (p *Pod) CatchUp() { Check(p.State.CatchUp(p.grid.T.Context())) }

// Register registers a device whose name is its identity.
func (p *Pod) Register(name string, autoConfirm bool) registry.GUID {
	profile := &registry.Profile{Name: name, Identity: registry.Identity{Type: 1, Mark1: name}}
	return Must(p.Gate.Register(p.grid.T.Context(), gate.Registration{Profile: profile, AutoConfirm: autoConfirm}, journal.Request{})).Entry.Device
}

// Write commits a write, which doesn't pass the gate.
func (p *Pod) Write(w ledger.Write) writer.Receipt {
	return Must(p.Term.Submit(w).Wait(p.grid.T.Context()))
}

// Report commits readings, each in a group of its own.
func (p *Pod) Report(device registry.GUID, n int) {
	for i := range n {
		p.Write(ledger.Write{Kind: journal.Reading, Device: device, Payload: fmt.Appendf(nil, `{"n":%d}`, i)})
	}
}

// ReportAtOnce commits readings in as few groups as they fit.
func (p *Pod) ReportAtOnce(device registry.GUID, n int, payload string) {
	for _, s := range p.Term.SubmitAll(nil, slices.Repeat([]ledger.Write{{Kind: journal.Reading, Device: device, Payload: []byte(payload)}}, n)...) {
		Must(s.Wait(p.grid.T.Context()))
	}
}

// BeginTopLevel raises the pod's own log to the top level.
func (p *Pod) BeginTopLevel() *Pod {
	p.Write(ledger.Write{Kind: journal.Level, Level: journal.TopLevel})
	return p
}

// CutAt applies a retention once.
func (p *Pod) CutAt(retention time.Duration) {
	Must(p.Retention.Apply(p.grid.T.Context(), p.Term, retention))
}

// Summary is the same for all pods that have read the same entries.
func (p *Pod) Summary() (text string) {
	p.State.Read(func(s *ledger.State) { text = fmt.Sprint(s.Positions(), s.Counts(), s.Tips(), s.StoredBytes()) })
	return text
}
