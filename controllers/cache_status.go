package controllers

import (
	"context"
	"math"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/control"
)

// trafficTimeout is short, because a frozen terminal must not hold up the Ledger's conditions for the sake of figures.
const trafficTimeout = 500 * time.Millisecond

// cacheStatusOf is the key under which cluster.counted holds a Ledger's last cache status.
type cacheStatusOf types.UID

// cacheStatus sums the traffic of all of a ledger's pods, which it asks once in each counterInterval.
func (r *ledgerReconciler) cacheStatus(ctx context.Context, ledger *v1alpha1.Ledger) v1alpha1.CacheStatus {
	if recent, ok := r.counted.Get(cacheStatusOf(ledger.UID)); ok {
		return recent.(v1alpha1.CacheStatus)
	}
	status := ledger.Status.Cache
	// Pods poll MySQL and Redis even when idle, and that alone is not worth a write.
	if now := sumTraffic(r.trafficOf(ctx, ledger)); now.Pods > 0 && (now.Pods != status.Pods || readsOf(now) != readsOf(status)) {
		status = now
	}
	r.counted.Set(cacheStatusOf(ledger.UID), status, counterInterval)
	return status
}

// trafficOf returns the traffic of those of a ledger's pods that answer in time.
func (r *ledgerReconciler) trafficOf(ctx context.Context, ledger *v1alpha1.Ledger) (all []control.Traffic) {
	var pods corev1.PodList
	token, err := r.peerToken(ctx, client.ObjectKey{Namespace: ledger.Namespace, Name: control.OriginObject(ledger.Name, control.Cloud)})
	if err != nil || r.List(ctx, &pods, client.InNamespace(ledger.Namespace), client.MatchingLabels{control.LabelLedger: ledger.Name}) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, trafficTimeout)
	defer cancel()
	answers := make([]*control.Status, len(pods.Items))
	var asking sync.WaitGroup
	for i := range pods.Items {
		pod := &pods.Items[i]
		asking.Go(func() { answers[i] = r.ask(ctx, pod, pod.Labels[control.LabelOrigin], token) })
	}
	asking.Wait()
	for _, status := range answers {
		if status != nil {
			all = append(all, status.Traffic)
		}
	}
	return all
}

func sumTraffic(pods []control.Traffic) v1alpha1.CacheStatus {
	sum := v1alpha1.CacheStatus{Pods: int64(len(pods))}
	for _, t := range pods {
		sum.Memory.Reads += signed(t.Memory)
		sum.Redis.Reads += signed(t.Redis)
		sum.Source.Reads += signed(t.Source)
		sum.Loads += signed(t.Loads)
		sum.Evictions += signed(t.Evictions)
		sum.RedisCalls += signed(t.RedisCalls)
		sum.RedisConnections += int64(t.RedisConnections)
		sum.MySQLCalls += signed(t.MySQLCalls)
		sum.MySQLConnections += int64(t.MySQLConnections)
	}
	for _, level := range []*v1alpha1.CacheLevelStatus{&sum.Memory, &sum.Redis, &sum.Source} {
		level.Ratio = math.Round(1e4*float64(level.Reads)/float64(max(readsOf(sum), 1))) / 1e4
	}
	return sum
}

func readsOf(s v1alpha1.CacheStatus) int64 { return s.Memory.Reads + s.Redis.Reads + s.Source.Reads }
