package election

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/fusionsim/fusionsim/internal/contract"
)

// Candidate is the pod that an Elector speaks for.
type Candidate interface {
	// Lead acts as the active until ctx ends or the pod is fenced. It calls promoted once it has an epoch.
	Lead(ctx context.Context, reason string, promoted func(epoch uint64))
	// Standbys lists the pods that follow this one, the newest last. Only Pod and Address are set.
	Standbys() []Holder
	// Following reports whether a stream from an active is open.
	Following() bool
	// Epoch is the latest epoch that the pod knows of.
	Epoch() uint64
}

// Config configures an Elector.
type Config struct {
	// Leases should be a client that nothing else keeps busy.
	Leases  Leases
	Lease   string
	Pod     string
	Address string
	Timing  func() Timing
	// Seen, if set, is told of each newer version of the Lease.
	Seen func(Holder)
	// Now gives the times that are written in the Lease. They are for people: no pod reads them.
	Now func() time.Time
	Log *slog.Logger
}

// Elector takes, keeps and hands over one origin's Lease.
type Elector struct {
	Config

	// What other goroutines tell Run.
	watched   atomic.Pointer[coordinationv1.Lease]
	gone      atomic.Pointer[string]
	cutOff    atomic.Pointer[string]
	resigning atomic.Bool
	wake      chan struct{}

	// Run's own.
	candidate Candidate
	lease     *coordinationv1.Lease // nil until it has been seen
	silence   silence
	handedFor string
	// sureUntil is how long no other standby can have taken a Lease that was handed to this pod.
	sureUntil time.Time
	term      *term
	failing   bool
}

// term is one stretch of leading.
type term struct {
	holder  Holder
	epoch   atomic.Uint64 // zero until promoted
	renewed time.Time
	cancel  context.CancelFunc
	done    chan struct{}
}

// New returns an elector, which can be told things before it runs.
func New(config Config) *Elector { return &Elector{Config: config, wake: make(chan struct{}, 1)} }

// Observe takes a version of the Lease from a watch.
func (e *Elector) Observe(lease *coordinationv1.Lease) { e.watched.Store(lease); e.wakeUp() }

// Gone says that the process at an address no longer exists.
func (e *Elector) Gone(address string) { e.gone.Store(&address); e.wakeUp() }

// CutOff says that the pod at an address can't reach MySQL, while this one can.
func (e *Elector) CutOff(address string) { e.cutOff.Store(&address); e.wakeUp() }

// Resign says that the pod is stopping. It takes the Lease no more, and hands
// it over as soon as there is a standby. Until then it goes on leading.
func (e *Elector) Resign() { e.resigning.Store(true); e.wakeUp() }

func (e *Elector) wakeUp() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// Run takes part in the election until ctx ends, and then gives up the Lease.
func (e *Elector) Run(ctx context.Context, candidate Candidate) {
	e.candidate = candidate
	for ctx.Err() == nil {
		e.step(ctx)
		select {
		case <-ctx.Done():
		case <-e.wake:
		case <-time.After(min(e.Timing().Interval/10, 100*time.Millisecond)):
		}
	}
	if e.term != nil {
		e.write(context.WithoutCancel(ctx), Holder{Epoch: e.term.holder.Epoch, Reason: contract.ReasonHandover})
		e.stepDown()
	}
}

func (e *Elector) step(ctx context.Context) {
	if lease := e.watched.Swap(nil); lease != nil && e.newer(lease) {
		e.see(lease)
	}
	if e.term != nil {
		select {
		case <-e.term.done: // fenced
			e.stepDown()
		default:
			e.lead(ctx)
			return
		}
	}
	e.standBy(ctx)
}

// newer guards against a watch that lags behind this pod's own writes.
func (e *Elector) newer(lease *coordinationv1.Lease) bool {
	if e.lease == nil {
		return true
	}
	order, err := resourceversion.CompareResourceVersion(lease.ResourceVersion, e.lease.ResourceVersion)
	return err == nil && order > 0
}

func (e *Elector) see(lease *coordinationv1.Lease) {
	changed := e.lease == nil || lease.ResourceVersion != e.lease.ResourceVersion
	holder := HolderOf(lease)
	if e.lease != nil && HolderOf(e.lease).Pod != holder.Pod {
		e.handedFor, e.sureUntil = holder.Reason, e.silence.dueBy(e.Timing())
	}
	e.lease = lease
	e.silence.saw(time.Now(), changed, e.Timing())
	if changed && e.Seen != nil {
		e.Seen(holder)
	}
}

func (e *Elector) standBy(ctx context.Context) {
	cutOff := e.cutOff.Swap(nil) // It must not outlast an outage of the API server.
	if e.lease == nil || e.silence.overdue(time.Now(), e.Timing()) {
		if !e.read(ctx) {
			return
		}
	}
	holder, gone := HolderOf(e.lease), e.gone.Swap(nil)
	if e.resigning.Load() {
		if holder.Pod == e.Pod { // handed over just as this pod began to stop
			e.write(ctx, Holder{Epoch: holder.Epoch, Reason: contract.ReasonHandover})
		}
		return
	}
	reason := takeover(situation{
		self: e.Pod, holder: holder.Pod, handedFor: e.handedFor,
		gone: gone != nil && *gone == holder.Address, cutOff: cutOff != nil && *cutOff == holder.Address,
		following: e.candidate.Following(), silence: e.silence.length(),
	}, e.Timing())
	if reason == "" {
		return
	}
	// A Lease that has named this pod for a while is written first: that shows that it still does.
	claim := Holder{Pod: e.Pod, Address: e.Address, Epoch: e.candidate.Epoch() + 1, Reason: reason}
	justHanded := holder.Pod == e.Pod && e.handedFor != "" && time.Now().Before(e.sureUntil)
	if justHanded {
		claim = holder
	}
	if justHanded || e.write(ctx, claim) {
		e.handedFor = ""
		e.stepUp(ctx, claim)
	}
}

func (e *Elector) stepUp(ctx context.Context, holder Holder) {
	// The term outlives ctx by a moment: the Lease is given up first, and writes go on until then.
	leading, cancel := context.WithCancel(context.WithoutCancel(ctx))
	t := &term{holder: holder, renewed: time.Now(), cancel: cancel, done: make(chan struct{})}
	e.term = t
	go func() {
		defer e.wakeUp()
		defer close(t.done)
		e.candidate.Lead(leading, holder.Reason, func(epoch uint64) { t.epoch.Store(epoch); e.wakeUp() })
	}()
}

func (e *Elector) stepDown() {
	e.term.cancel()
	<-e.term.done
	e.term = nil
	// What was gone before the term may be back at its address, and be the successor.
	e.gone.Store(nil)
	e.cutOff.Store(nil)
}

func (e *Elector) lead(ctx context.Context) {
	t, current := e.term, HolderOf(e.lease)
	if current.Pod != e.Pod && current.Pod != "" {
		e.stepDown()
		return
	}
	if epoch := t.epoch.Load(); epoch != 0 {
		t.holder.Epoch = epoch
	}
	requested := e.lease.Annotations[contract.AnnotationSuccessor]
	// The Lease changes hands first, and only then do writes stop. So a handover
	// that the API server can't record costs nothing.
	if successor, ok := e.successor(requested); ok && e.write(ctx, successor) {
		e.stepDown()
		return
	} else if ok {
		return
	}
	if now := time.Now(); current != t.holder || requested != "" || now.Sub(t.renewed) >= e.Timing().Interval {
		if e.write(ctx, t.holder) {
			t.renewed = now
		}
	}
}

// successor picks the standby to hand over to, if there should be a handover
// and can be one. The newest standby is the least likely to stop next.
func (e *Elector) successor(requested string) (Holder, bool) {
	standbys, reason := e.candidate.Standbys(), contract.ReasonRequested
	switch {
	case e.resigning.Load():
		reason = contract.ReasonHandover
	case requested != contract.AnyPod:
		standbys = slices.DeleteFunc(standbys, func(h Holder) bool { return h.Pod != requested })
	}
	if len(standbys) == 0 {
		return Holder{}, false
	}
	next := standbys[len(standbys)-1]
	next.Epoch, next.Reason = e.term.holder.Epoch+1, reason
	return next, true
}

// write replaces the version of the Lease that was last seen, and reports whether it did.
func (e *Elector) write(ctx context.Context, h Holder) bool {
	call, cancel := context.WithTimeout(ctx, e.Timing().timeout())
	defer cancel()
	lease, err := e.Leases.Update(call, heldBy(e.lease, h, e.Timing(), e.Now()), metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		if e.read(ctx) {
			e.wakeUp()
		}
		return false
	}
	return e.answered(ctx, lease, err)
}

func (e *Elector) read(ctx context.Context) bool {
	call, cancel := context.WithTimeout(ctx, e.Timing().timeout())
	defer cancel()
	asked := time.Now()
	lease, err := e.Leases.Get(call, e.Lease, metav1.GetOptions{})
	if now := time.Now(); now.Sub(asked) > e.Timing().prompt() {
		e.silence.failed(now)
	}
	return e.answered(ctx, lease, err)
}

func (e *Elector) answered(ctx context.Context, lease *coordinationv1.Lease, err error) bool {
	if err != nil && !e.failing && ctx.Err() == nil {
		e.Log.Warn("can't use the Lease; roles stay as they are", "lease", e.Lease, "error", err)
	}
	if e.failing = err != nil; e.failing {
		e.silence.failed(time.Now())
		return false
	}
	e.see(lease)
	return true
}
