package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// A runner's pod has the name of its Scenario in an annotation, and the UID in a label.
const (
	AnnotationRuns = "fusionsim.dev/runs"
	LabelScenario  = "fusionsim.dev/scenario-uid"
)

// MaxScenario is the most that a Scenario's phases may last together.
const MaxScenario = 6 * time.Hour

// RunnerPod names the pod that plays a Scenario. A ledger has one such name, so the API server lets only one Scenario run on it.
func RunnerPod(ledger string) string { return "runner-" + ledger }

// ReportObject names the ConfigMap with a Scenario's reports.
func ReportObject(scenario string) string { return "scenario-" + scenario + "-report" }

// OwnedByScenario is the reference to a Scenario in what it owns.
func OwnedByScenario(s *v1alpha1.Scenario) metav1.OwnerReference {
	return ownedBy(s, v1alpha1.ScenarioKind)
}

// FleetsWithin names the fleets that have no other terminals than these.
func FleetsWithin(fleets []v1alpha1.DeviceFleet, terminals []string) (names []string) {
	for _, f := range fleets {
		if !slices.ContainsFunc(f.Spec.TerminalNames, func(name string) bool { return !slices.Contains(terminals, name) }) {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Runner is the objects with which a Scenario is played.
type Runner struct {
	Scenario *v1alpha1.Scenario
	Ledger   *v1alpha1.Ledger
	// Terminals and Fleets are the ledger's, by name.
	Terminals, Fleets []string
}

// meta has a part of the UID in its name: the objects of a deleted Scenario of the same name may still be on their way out.
func (r Runner) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: fmt.Sprintf("scenario-%s-%.8s", r.Scenario.Name, r.Scenario.UID), Namespace: r.Scenario.Namespace,
		Labels: ledgerLabels(r.Ledger), OwnerReferences: []metav1.OwnerReference{OwnedByScenario(r.Scenario)},
	}
}

// ServiceAccount is the runner's identity.
func (r Runner) ServiceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: r.meta()}
}

// RoleBinding gives the Role to the ServiceAccount.
func (r Runner) RoleBinding() *rbacv1.RoleBinding { return bindingFor(r.meta()) }

// Role lets the runner change its own Scenario, report and ledger, and nothing else.
func (r Runner) Role() *rbacv1.Role {
	role, ours := &rbacv1.Role{ObjectMeta: r.meta()}, v1alpha1.GroupVersion.Group
	read := func(group, verbs string, resources ...string) {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: strings.Fields(verbs)})
	}
	named := func(group, verbs, resource string, names ...string) {
		if len(names) > 0 { // a rule without names would be for all
			read(group, verbs, resource)
			role.Rules[len(role.Rules)-1].ResourceNames = names
		}
	}
	origins := []string{contract.OriginObject(r.Ledger.Name, contract.Cloud)}
	for _, terminal := range r.Terminals {
		origins = append(origins, contract.OriginObject(r.Ledger.Name, terminal))
	}
	read(ours, "get list", "ledgers", "fusionterminals", "devicefleets", "districts", "devices", "uplinks")
	read(corev1.GroupName, "get list", "pods", "services")
	named(ours, "get", "scenarios", r.Scenario.Name)
	named(ours, "update", "scenarios/status", r.Scenario.Name)
	named(ours, "patch", "ledgers", r.Ledger.Name)
	named(ours, "patch", "fusionterminals", r.Terminals...)
	named(ours, "patch", "devicefleets", r.Fleets...)
	named(coordinationv1.GroupName, "get patch", "leases", origins...)
	named(corev1.GroupName, "get", "secrets", contract.LedgerObject(r.Ledger.Name), contract.ReaderObject(r.Ledger.Name))
	named(corev1.GroupName, "get create patch delete", "configmaps", ReportObject(r.Scenario.Name))
	return role
}

// Pod runs the runner once, where the cloud's pods may run, and with their image.
func (r Runner) Pod(image string) *corev1.Pod {
	var planned time.Duration
	for _, p := range r.Scenario.Spec.Phases {
		planned = min(planned+min(p.Duration.Duration, MaxScenario), MaxScenario)
	}
	cloud := r.Ledger.Spec.Cloud.Pod
	pod := OneOff{
		Purpose: "runner", Ledger: r.Ledger.Name, Env: []corev1.EnvVar{fromField(contract.EnvNamespace, "metadata.namespace")},
		Like: corev1.PodSpec{
			Containers:       []corev1.Container{{Image: cmp.Or(cloud.Image, image)}},
			ImagePullSecrets: cloud.ImagePullSecrets, NodeSelector: cloud.NodeSelector, Tolerations: cloud.Tolerations,
		},
		Resources: withRequests(corev1.ResourceRequirements{}),
		// After each phase it waits for the last answers, and checks the archive and perhaps the whole ledger.
		Lifetime: planned + time.Duration(1+len(r.Scenario.Spec.Phases))*10*time.Minute,
	}.Pod("scenario", "play", r.Scenario.Name)

	of := r.meta()
	pod.GenerateName, pod.Name, pod.Namespace, pod.OwnerReferences = "", RunnerPod(r.Ledger.Name), of.Namespace, of.OwnerReferences
	pod.Labels[LabelManagedBy], pod.Labels[LabelScenario] = ManagedBy, string(r.Scenario.UID)
	pod.Annotations = map[string]string{AnnotationRuns: r.Scenario.Name}
	pod.Spec.ServiceAccountName, pod.Spec.AutomountServiceAccountToken = of.Name, nil
	pod.Spec.RestartPolicy, pod.Spec.TerminationGracePeriodSeconds = corev1.RestartPolicyNever, new(int64(15))
	pod.Spec.Containers[0].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	return pod
}

// SetResult puts a result in a Scenario's status, with the conditions that follow from it.
func SetResult(s *v1alpha1.Scenario, result v1alpha1.ScenarioResult, reason, message string, now time.Time) {
	const maxMessage = 1000
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "…"
	}
	status := &s.Status
	if status.Result, status.ObservedGeneration = result, s.Generation; status.StartTime != nil {
		status.Duration = now.Sub(status.StartTime.Time).Truncate(time.Second).String()
	}
	set := func(conditionType string, holds bool) {
		is := map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[holds]
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: conditionType, Status: is, Reason: reason, Message: message, ObservedGeneration: s.Generation})
	}
	set(v1alpha1.ConditionFinished, result.Final())
	set(v1alpha1.ConditionReady, result == v1alpha1.ResultPassed)
	if result.Final() && result != v1alpha1.ResultPassed {
		set(v1alpha1.ConditionStalled, true)
		for i := range status.Phases {
			if status.Phases[i].Result == v1alpha1.ResultRunning {
				status.Phases[i].Result = v1alpha1.ResultError
			}
		}
	}
}
