package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

const (
	// askTimeout bounds a question to a pod, which may be frozen.
	askTimeout = 2 * time.Second
	// handoverGrace is how long an origin may be between two actives and still be
	// Ready. Pods hold writes meanwhile, so those still succeed.
	handoverGrace = time.Second
)

// deletionCosts make a Deployment that shrinks remove standbys first.
var deletionCosts = map[string]string{contract.RoleActive: "1000", contract.RoleStandby: "0"}

// originPods is what an origin's pods and Lease say at one moment.
type originPods struct {
	holder contract.Contender // of the Lease
	first  bool               // no pod has been active yet
	pods   []askedPod         // the holder first, and then by name
}

type askedPod struct {
	*corev1.Pod
	says *contract.Status // nil if it didn't answer
}

// askOriginPods asks an origin's pods how they are, and labels them with their roles.
func (r *origins) askOriginPods(ctx context.Context, origin workload.Origin, last v1alpha1.OriginStatus) (originPods, error) {
	deadline := time.Now().Add(handoverGrace)
	for {
		o, err := r.askOriginPodsOnce(ctx, origin)
		o.first = last.Epoch == 0
		if err != nil || last.ActivePod == "" || o.active() != nil || time.Now().After(deadline) {
			return o, err
		}
		select {
		case <-ctx.Done():
			return o, ctx.Err()
		case <-time.After(handoverGrace / 10):
		}
	}
}

func (r *origins) askOriginPodsOnce(ctx context.Context, origin workload.Origin) (originPods, error) {
	key := client.ObjectKey{Namespace: origin.Ledger.Namespace, Name: origin.ObjectName()}
	holder, err := r.leaseHolder(ctx, key)
	if err != nil {
		return originPods{}, err
	}
	var list corev1.PodList
	if err := r.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels(workload.Selector(origin.Ledger.Name, origin.Name))); err != nil {
		return originPods{}, err
	}
	as, err := r.callerOf(ctx, key)
	if err != nil {
		return originPods{}, err
	}

	o := originPods{holder: holder}
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	for i := range list.Items {
		pod := &list.Items[i]
		switch {
		case hasTerminated(pod):
		case pod.Name == holder.Pod:
			o.pods = slices.Insert(o.pods, 0, askedPod{Pod: pod})
		case pod.DeletionTimestamp == nil:
			o.pods = append(o.pods, askedPod{Pod: pod})
		}
	}
	// A Lease with a holder decides the labels at once, since a frozen pod is slow to be asked.
	if holder.Pod != "" {
		if err := r.setRoles(ctx, list.Items, holder.Pod); err != nil {
			return originPods{}, err
		}
	}
	var wg sync.WaitGroup
	for i := range o.pods {
		wg.Go(func() { o.pods[i].says = r.ask(ctx, o.pods[i].Pod, as) })
	}
	wg.Wait()
	if holder.Pod == "" && ctx.Err() == nil {
		return o, r.setRoles(ctx, list.Items, ptr.Deref(o.active(), contract.Status{}).Pod)
	}
	return o, ctx.Err()
}

func hasTerminated(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func (r *origins) setRoles(ctx context.Context, pods []corev1.Pod, active string) error {
	for i := range pods {
		if err := r.setRole(ctx, &pods[i], active); err != nil {
			return err
		}
	}
	return nil
}

// leaseHolder takes a Lease that has been deleted for a vacant one.
func (r *origins) leaseHolder(ctx context.Context, key client.ObjectKey) (contract.Contender, error) {
	var lease coordinationv1.Lease
	err := r.Get(ctx, key, &lease)
	return contract.LeaseHolder(lease.Spec.HolderIdentity, lease.Annotations), client.IgnoreNotFound(err)
}

func (r *origins) ask(ctx context.Context, pod *corev1.Pod, as caller) *contract.Status {
	if pod.Status.PodIP == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	status, err := contract.GetStatus.Call(ctx, r.pods, as.peerPort(pod), struct{}{})
	if err != nil || status.Pod != pod.Name { // another pod may have the address by now
		ctrl.LoggerFrom(ctx).V(1).Info("No answer", "pod", pod.Name, "error", err)
		return nil
	}
	return &status
}

func (r *origins) setRole(ctx context.Context, pod *corev1.Pod, active string) error {
	role := contract.RoleStandby
	if pod.Name == active {
		role = contract.RoleActive
	}
	if pod.Labels[contract.LabelRole] == role && pod.Annotations[corev1.PodDeletionCost] == deletionCosts[role] {
		return nil
	}
	labelled := clone(pod)
	metav1.SetMetaDataLabel(&labelled.ObjectMeta, contract.LabelRole, role)
	metav1.SetMetaDataAnnotation(&labelled.ObjectMeta, corev1.PodDeletionCost, deletionCosts[role])
	if err := r.Patch(ctx, labelled, client.MergeFrom(pod)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("labelling pod %s as %s: %w", pod.Name, role, err)
	}
	return nil
}

// askHolder returns the status of the pod that holds an origin's Lease, if that is the active.
func (r *origins) askHolder(ctx context.Context, ledger *v1alpha1.Ledger, origin string, as caller) *contract.Status {
	holder, _ := r.leaseHolder(ctx, client.ObjectKey{Namespace: ledger.Namespace, Name: contract.OriginObject(ledger.Name, origin)})
	pod := new(corev1.Pod)
	if holder.Pod == "" || r.Get(ctx, client.ObjectKey{Namespace: ledger.Namespace, Name: holder.Pod}, pod) != nil {
		return nil
	}
	return contract.ActiveStatus(holder, r.ask(ctx, pod, as))
}
