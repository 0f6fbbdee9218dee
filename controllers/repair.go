package controllers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationRestartedAt is how `kubectl rollout restart` changes a pod template.
const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// repaired returns got, with the parts that belong to the operator as in want.
// Specs are replaced whole, because server-side apply would keep what somebody
// has added, such as a command or a second container.
func repaired(got, want client.Object) client.Object {
	got, want = clone(got), clone(want)
	got.SetLabels(labels.Merge(got.GetLabels(), want.GetLabels()))
	others := slices.DeleteFunc(got.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ptr.Deref(ref.Controller, false) || ref.UID == metav1.GetControllerOf(want).UID
	})
	got.SetOwnerReferences(append(want.GetOwnerReferences(), others...))

	switch got := got.(type) {
	case *appsv1.Deployment:
		restartedAt, restarted := got.Spec.Template.Annotations[annotationRestartedAt]
		got.Spec = like(got, want).Spec
		if restarted {
			metav1.SetMetaDataAnnotation(&got.Spec.Template.ObjectMeta, annotationRestartedAt, restartedAt)
		}
	case *corev1.Service:
		got.Spec = like(got, want).Spec // the API server keeps the addresses that it has allocated
	case *corev1.Secret:
		got.Data = like(got, want).Data
	case *rbacv1.Role:
		got.Rules = like(got, want).Rules
	case *rbacv1.RoleBinding:
		got.Subjects = like(got, want).Subjects
	case *policyv1.PodDisruptionBudget:
		got.Spec = like(got, want).Spec
	case *coordinationv1.Lease:
		// An origin's Lease is wanted with no spec: that is for its pods to write.
		if spec := like(got, want).Spec; spec.HolderIdentity != nil {
			got.Spec.HolderIdentity, got.Spec.LeaseDurationSeconds = spec.HolderIdentity, spec.LeaseDurationSeconds
		}
	}
	return got
}

// content is what repaired may change, without what changes by itself, such as a status.
func content(obj client.Object) []any {
	parts := []any{obj.GetLabels(), obj.GetOwnerReferences()}
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return append(parts, obj.Spec)
	case *corev1.Service:
		return append(parts, obj.Spec)
	case *corev1.Secret:
		return append(parts, obj.Data)
	case *rbacv1.Role:
		return append(parts, obj.Rules)
	case *rbacv1.RoleBinding:
		return append(parts, obj.Subjects)
	case *policyv1.PodDisruptionBudget:
		return append(parts, obj.Spec)
	case *coordinationv1.Lease:
		return append(parts, obj.Spec.HolderIdentity, obj.Spec.LeaseDurationSeconds)
	}
	return parts
}

// like gives obj the type of its first argument.
func like[T client.Object](_ T, obj client.Object) T {
	typed, _ := obj.(T)
	return typed
}
