package workload

import (
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// LedgerService reaches every pod of a ledger, since any pod takes any request.
func LedgerService(ledger *v1alpha1.Ledger) *corev1.Service {
	return service(metav1.ObjectMeta{
		Name:            contract.LedgerObject(ledger.Name),
		Namespace:       ledger.Namespace,
		Labels:          ledgerLabels(ledger),
		OwnerReferences: []metav1.OwnerReference{ownedBy(ledger, v1alpha1.LedgerKind)},
	}, map[string]string{contract.LabelLedger: ledger.Name})
}

// Service reaches the origin's own pods.
func (o Origin) Service() *corev1.Service {
	s := service(o.meta(), o.selector())
	s.Spec.Ports = append(s.Spec.Ports, o.pollers().service...)
	return s
}

func service(meta metav1.ObjectMeta, selector map[string]string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: meta,
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: selector,
			Ports: []corev1.ServicePort{{
				Name:       httpPort,
				Protocol:   corev1.ProtocolTCP,
				Port:       contract.HTTPPort,
				TargetPort: intstr.FromString(httpPort),
			}},
		},
	}
}

// Lease is what the origin's pods compete for. Its spec is theirs.
func (o Origin) Lease() *coordinationv1.Lease { return &coordinationv1.Lease{ObjectMeta: o.meta()} }

// DisruptionBudget lets a drain take one pod at a time, so that a standby is left to take over.
func (o Origin) DisruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: o.meta(),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:       &metav1.LabelSelector{MatchLabels: o.selector()},
			MaxUnavailable: new(intstr.FromInt32(1)),
			// Pods that wait for MySQL must not hold up a drain.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// ServiceAccount is the identity of the origin's pods.
func (o Origin) ServiceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: o.meta()}
}

// maxLeaseNames bounds the bytes of the names in a Role, well within what the API server stores.
const maxLeaseNames = 512 << 10

// Role is all that a pod may do. It reads no Secret but its own origin's, so it can't learn another origin's key.
// It writes only its origin's Lease and those of its Devices, unless they are too many to name: RBAC knows no patterns.
func (o Origin) Role(deviceLeases []string) *rbacv1.Role {
	role := &rbacv1.Role{
		ObjectMeta: o.meta(),
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{v1alpha1.GroupVersion.Group},
			Resources: []string{"ledgers", "fusionterminals"},
			Verbs:     []string{"get", "list", "watch"},
		}, {
			APIGroups: []string{coordinationv1.GroupName},
			Resources: []string{"leases"},
			Verbs:     []string{"get", "list", "watch"},
		}, {
			APIGroups:     []string{coordinationv1.GroupName},
			Resources:     []string{"leases"},
			ResourceNames: []string{o.ObjectName()},
			Verbs:         []string{"update"},
		}, {
			APIGroups:     []string{corev1.GroupName},
			Resources:     []string{"secrets"},
			ResourceNames: []string{o.ObjectName()},
			Verbs:         []string{"list", "watch"},
		}},
	}
	if len(deviceLeases) > 0 {
		rule := rbacv1.PolicyRule{APIGroups: []string{coordinationv1.GroupName}, Resources: []string{"leases"}, Verbs: []string{"patch"}}
		if len(strings.Join(deviceLeases, `","`)) <= maxLeaseNames {
			rule.ResourceNames = slices.Sorted(slices.Values(deviceLeases))
		}
		role.Rules = append(role.Rules, rule)
	}
	return role
}

// RoleBinding gives the Role to the ServiceAccount.
func (o Origin) RoleBinding() *rbacv1.RoleBinding { return bindingFor(o.meta()) }

// bindingFor binds the Role and the ServiceAccount that have the binding's own name.
func bindingFor(meta metav1.ObjectMeta) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: meta.Name, Namespace: meta.Namespace}},
	}
}
