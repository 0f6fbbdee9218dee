package simulation

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/election"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/server"
	"github.com/fusionsim/fusionsim/test/simulation/standin"
)

const namespace, ledgerName, token = "lab", "grid", "token"

var (
	terminals = []string{"a", "b"}
	origins   = []string{contract.Cloud, "a", "b"}
)

func keyOf(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// testBed is a ledger, and what Kubernetes and the operator would do for it.
type testBed struct {
	*history
	seed   uint64
	world  *standin.World
	mysql  standin.MySQL
	leases standin.Leases
	logs   *committedLogs
	limits ledger.Limits

	running sync.WaitGroup // the pods, the dead ones too

	mu        sync.Mutex
	ledger    v1alpha1.Ledger
	terminals []v1alpha1.FusionTerminal
	changed   pace.Signal // the resources have
	pods      []*pod      // one for each replica: the latest to have run in its place
	made      int         // how many pods have had a name
}

// pod is one run of a pod's container.
type pod struct {
	*standin.Process
	name, origin string
	// clockRate is how fast its timers run, as far as elections go.
	clockRate float64
	stop      context.CancelFunc
	stopped   chan struct{}
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)))
}

func seconds(n int) metav1.Duration { return metav1.Duration{Duration: time.Duration(n) * time.Second} }

// tightLimits are reached by the simulation's few clients.
var tightLimits = ledger.Limits{Backlog: 30, Lag: 4, PayloadBytes: 200}

// newTestBed starts a ledger whose settings the seed chooses.
func newTestBed(seed uint64, h *history) *testBed {
	b := &testBed{history: h, seed: seed, world: standin.NewWorld(seed)}
	if b.mysql.Upgraded, b.limits = seed%2 == 1, ledger.DefaultLimits; seed%4 >= 2 {
		b.limits = tightLimits
	}
	r := b.random("settings")
	failover := func() v1alpha1.FailoverSpec {
		return v1alpha1.FailoverSpec{Standby: oneOf(r, v1alpha1.StandbyHot, v1alpha1.StandbyHot, v1alpha1.StandbyCold), RenewInterval: seconds(1), MissedRenewals: oneOf[int32](r, 2, 3)}
	}
	b.ledger = v1alpha1.Ledger{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: ledgerName}, Spec: v1alpha1.LedgerSpec{
		Cloud: v1alpha1.OriginSpec{Failover: failover()},
		Consensus: v1alpha1.ConsensusSpec{
			RegisterThreshold: oneOf[int32](r, 4, 30), BusinessThreshold: oneOf[int32](r, 2, 5),
			TipSelection: oneOf(r, v1alpha1.TipsUniform, v1alpha1.TipsWeighted), Alpha: new(oneOf(r, 0.4, 5)), Rescue: new(oneOf(r, true, true, false)),
		},
		Retention: seconds(oneOf(r, 0, 0, 15)),
		Snapshot:  v1alpha1.SnapshotSpec{Interval: seconds(oneOf(r, 2, 5, 20))},
		Cache:     v1alpha1.CacheSpec{Mode: oneOf(r, v1alpha1.CacheTwoLevel, v1alpha1.CacheTwoLevel, v1alpha1.CacheNone), MaxStaleness: seconds(2)},
	}}
	for _, name := range terminals {
		b.terminals = append(b.terminals, v1alpha1.FusionTerminal{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       v1alpha1.FusionTerminalSpec{LedgerName: ledgerName, OriginSpec: v1alpha1.OriginSpec{Failover: failover()}},
		})
	}
	if conduct := b.random("conduct"); seed%6 == 0 { // never a ledger of the first release
		b.ledger.Spec.Consensus.MinTerminals, b.terminals[0].Spec.Behavior = 2, oneOf[v1alpha1.Behavior](conduct, "honest", "spam")
		b.note("settings", "minTerminals 2, and a is %s", b.terminals[0].Spec.Behavior)
	}
	spec := b.ledger.Spec
	b.note("settings", "thresholds %d and %d, %s tips, retention %s, snapshots each %s, cache %s; standbys: cloud %s, a %s, b %s",
		spec.Consensus.RegisterThreshold, spec.Consensus.BusinessThreshold, spec.Consensus.TipSelection, spec.Retention.Duration, spec.Snapshot.Interval.Duration,
		spec.Cache.Mode, spec.Cloud.Failover.Standby, b.terminals[0].Spec.Failover.Standby, b.terminals[1].Spec.Failover.Standby)
	b.note("settings", "alpha %v, rescue %t, limits %+v, made by the first release %t", *spec.Consensus.Alpha, *spec.Consensus.Rescue, b.limits, b.mysql.Upgraded)
	b.logs = newCommittedLogs(h, spec, b.limits, b.mysql.Upgraded)
	b.mysql.Observe = b.logs.observe

	for _, origin := range origins {
		b.createLease(origin)
	}
	for _, origin := range []string{contract.Cloud, contract.Cloud, "a", "a", "b", "b", oneOf(r, origins...)} {
		b.mu.Lock()
		b.pods = append(b.pods, b.startPod(origin, nil))
		b.mu.Unlock()
		time.Sleep(between(r, 0, 100*time.Millisecond))
	}
	return b
}

// random returns a source that depends only on the seed and its purpose.
func (b *testBed) random(purpose string) *rand.Rand {
	digest := sha256.Sum256([]byte(purpose))
	return rand.New(rand.NewPCG(b.seed, binary.LittleEndian.Uint64(digest[:])))
}

func leaseOf(origin string) string { return contract.OriginObject(ledgerName, origin) }

func (b *testBed) createLease(origin string) {
	b.leases.Create(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name: leaseOf(origin), Labels: map[string]string{contract.LabelLedger: ledgerName, contract.LabelOrigin: origin},
	}})
}

// startPod starts a new pod, or restarts the container of one that has died. The caller holds b.mu.
func (b *testBed) startPod(origin string, again *pod) *pod {
	p := &pod{origin: origin, clockRate: 1, stopped: make(chan struct{})}
	if again != nil {
		p.name, p.Process = again.name, b.world.Start(again.Address)
	} else {
		b.made++
		p.name, p.Process = fmt.Sprintf("%s-%d", origin, b.made), b.world.Start(fmt.Sprintf("10.0.%d.%d", b.made/250, 1+b.made%250))
	}
	b.note(p.name, "starts at %s", p.Address)
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	config := server.Config{
		Namespace: namespace, Ledger: ledgerName, Origin: origin, Pod: p.name, PodIP: p.Address, Key: keyOf(origin), Token: token, PeerToken: token,
		// An address without a port is never dialled. So Redis is always away, which no answer may suffer from.
		Redis:  cache.Config{Address: "no-redis", MemoryBytes: 1 << 20},
		Limits: b.limits,
	}
	infra := server.Infrastructure{
		Database: b.mysql.Connect(p.Process), Cluster: cluster{b, p}, Listen: p.Listen, Dial: p.Dial, DialReceiver: p.Dial, Now: p.Now,
		Seed: b.random(fmt.Sprint(p.name, time.Now())).Uint64(),
	}
	b.running.Go(func() {
		defer close(p.stopped)
		if err := server.Run(ctx, config, infra, podLog{b.history, p}.logger()); err != nil && !p.Dead() {
			b.violate(podError, "%s exited: %v", p.name, err)
		}
		p.Kill()
	})
	return p
}

// replace starts a pod in the place of one that has died or is stopping, unless that has been done.
func (b *testBed) replace(old *pod, samePod bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.pods, old); i >= 0 && samePod {
		b.pods[i] = b.startPod(old.origin, old)
	} else if i >= 0 {
		b.pods[i] = b.startPod(old.origin, nil)
	}
}

// podsOf returns an origin's pods, or with no origin, all.
func (b *testBed) podsOf(origin string) []*pod {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.pods), func(p *pod) bool { return origin != "" && p.origin != origin })
}

// holder returns the name of the pod that holds an origin's Lease, if one does.
func (b *testBed) holder(origin string) string {
	lease, err := b.leases.Get(leaseOf(origin))
	if err != nil {
		return ""
	}
	return election.HolderOf(lease).Pod
}

// edit changes the resources, or how a pod sees them.
func (b *testBed) edit(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.changed.Notify()
}

// shutDown ends every pod, and waits for all that they have started.
func (b *testBed) shutDown() {
	for _, p := range b.podsOf("") {
		p.Kill()
		p.stop()
	}
	b.running.Wait()
	time.Sleep(time.Minute) // for the libraries' timers
}

// cluster is the API server as one pod reaches it.
type cluster struct {
	bed *testBed
	pod *pod
}

func (c cluster) Leases() election.Leases { return c.bed.leases.Client(c.pod.Process) }

func (c cluster) RenewDeviceLease(context.Context, string) error {
	return errors.New("no device of the simulation has a Lease")
}

func (c cluster) WatchResources(ctx context.Context, seen func(*v1alpha1.Ledger, []v1alpha1.FusionTerminal)) error {
	for r := c.bed.random(c.pod.name); pace.Sleep(ctx, between(r, time.Millisecond, 20*time.Millisecond)); {
		c.bed.mu.Lock()
		changed, ledger, terminals := c.bed.changed.Next(), c.bed.ledger, slices.Clone(c.bed.terminals)
		// A pod whose clock runs fast acts as one that has been given a shorter interval.
		interval := metav1.Duration{Duration: time.Duration(float64(time.Second) / c.pod.clockRate)}
		c.bed.mu.Unlock()
		ledger.Spec.Cloud.Failover.RenewInterval = interval
		for i := range terminals {
			terminals[i].Spec.Failover.RenewInterval = interval
		}
		seen(&ledger, terminals)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}
