package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
)

// watcher asks the ledger's pods how they are, and sums up their counters across restarts.
type watcher struct {
	bed     *testbed.Bed
	tokens  testbed.Tokens
	origins []string

	mu      sync.Mutex
	traffic map[string]contract.Traffic // by pod, as last seen
	slipped map[string]uint64           // by pod, as last seen while it was an active
	epochs  map[string]uint64           // by origin, the latest whose failover has been counted
	counts  counts
}

// counts only grow.
type counts struct{ failovers, redis, mysql, slipped int64 }

// view is what the pods have said at one time.
type view struct {
	counts
	at, end time.Time // of the asking
	pods    []corev1.Pod
	answers []*contract.Status // nil for a pod that gave none
	actives map[string]*contract.Status
	away    []string // the origins that should have an active, and have none
}

func newWatcher(bed *testbed.Bed, tokens testbed.Tokens, origins []string) *watcher {
	return &watcher{bed: bed, tokens: tokens, origins: origins, traffic: map[string]contract.Traffic{}, slipped: map[string]uint64{}, epochs: map[string]uint64{}}
}

// look gives each pod some time to answer. What a pod counts between the last look and its crash is not seen.
func (w *watcher) look(ctx context.Context, patience time.Duration) (v view, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if v.pods, err = w.bed.RunningPods(ctx, w.bed.LedgerName); err != nil {
		return v, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v.at, v.answers = time.Now(), make([]*contract.Status, len(v.pods))
	var asking sync.WaitGroup
	for i, pod := range v.pods {
		asking.Go(func() {
			if status, err := contract.GetStatus.Call(ctx, w.bed.HTTP, testbed.PeerTarget(pod, w.tokens), struct{}{}); err == nil {
				v.answers[i] = &status
			}
		})
	}
	asking.Wait()
	v.end = time.Now()
	w.sum(&v)
	return v, nil
}

func (w *watcher) sum(v *view) {
	byOrigin := map[string][]*contract.Status{}
	for i, status := range v.answers {
		if status == nil {
			continue
		}
		origin, now, was := v.pods[i].Labels[contract.LabelOrigin], status.Traffic, w.traffic[status.Pod]
		if now.CPU.Process < was.CPU.Process || now.MySQLCalls < was.MySQLCalls || now.RedisCalls < was.RedisCalls { // it has restarted
			was, w.slipped[status.Pod] = contract.Traffic{}, 0
		}
		if status.Slipped > w.slipped[status.Pod] {
			w.counts.slipped, w.slipped[status.Pod] = w.counts.slipped+int64(status.Slipped-w.slipped[status.Pod]), status.Slipped
		}
		w.counts.redis, w.counts.mysql = w.counts.redis+int64(now.RedisCalls-was.RedisCalls), w.counts.mysql+int64(now.MySQLCalls-was.MySQLCalls)
		w.traffic[status.Pod], byOrigin[origin] = now, append(byOrigin[origin], status)
	}
	v.actives = map[string]*contract.Status{}
	var scaledToZero []string
	for origin, answers := range byOrigin {
		active := contract.ActiveStatus(contract.Contender{}, answers...)
		if active == nil {
			continue
		}
		v.actives[origin], scaledToZero = active, append(scaledToZero, active.ScaledToZero...)
		for _, f := range active.Failovers {
			if f.Epoch > w.epochs[origin] {
				w.epochs[origin] = f.Epoch
				w.counts.failovers++
			}
		}
	}
	v.counts = w.counts
	v.away = slices.DeleteFunc(slices.Clone(w.origins), func(origin string) bool { return v.actives[origin] != nil || slices.Contains(scaledToZero, origin) })
}

// addFigures adds those that come from the pods. The counts are since the start of the phase, and of the run.
func (v view) addFigures(into values, phase, run counts, err error) {
	for prefix, since := range map[string]counts{"": phase, "total.": run} {
		into.set(prefix+"failovers", v.failovers-since.failovers, err)
		into.set(prefix+"slipped", v.slipped-since.slipped, err)
		into.set(prefix+"redis.calls", v.redis-since.redis, err)
		into.set(prefix+"mysql.calls", v.mysql-since.mysql, err)
	}
	into.set("ledger.converged", v.converged(), err)
	into.set("ledger.pods", int64(len(v.pods)), err)
	if len(v.away) > 0 && err == nil { // what it has yet to send would be left out
		err = fmt.Errorf("%s has no active pod", v.away[0])
	}
	var pending, confirmed uint64
	for _, active := range v.actives { // the cloud knows nothing of a partitioned terminal's
		pending, confirmed = max(pending, active.Pending), max(confirmed, active.Confirmed)
	}
	into.set("ledger.pending", int64(pending), err)
	into.set("ledger.confirmed", int64(confirmed), err)
	into.set("uplinks", v.uplinks(), err)
}

func (v view) converged() any {
	if len(v.away) > 0 {
		return because{false, v.away[0] + " has no active pod"}
	}
	for _, origin := range slices.Sorted(maps.Keys(v.actives)) {
		if active := v.actives[origin]; len(active.Partitioned) > 0 {
			return because{false, slices.Min(active.Partitioned) + " is partitioned"}
		} else if !active.Storage.OK {
			return because{false, origin + " can't use MySQL"}
		} else if active.Late {
			return because{false, origin + " is behind the other logs"}
		}
	}
	return true
}

// uplinks leaves out one that some origin has yet to begin with.
func (v view) uplinks() map[string]map[string]int64 {
	all := map[string]map[string]int64{}
	var starting []string
	for _, active := range v.actives {
		for _, u := range active.Uplinks {
			if all[u.Name] == nil {
				all[u.Name] = map[string]int64{}
			}
			for name, n := range map[string]uint64{"behind": u.Behind, "delivered": u.Delivered, "missed": u.Missed, "refused": u.Refused} {
				all[u.Name][name] += int64(n)
			}
			if u.Check.Reason == contract.ReasonStarting {
				starting = append(starting, u.Name)
			}
		}
	}
	maps.DeleteFunc(all, func(name string, _ map[string]int64) bool { return slices.Contains(starting, name) })
	return all
}
