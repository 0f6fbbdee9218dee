package workload

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

const (
	// AnnotationCredentials is a hash of what a running pod can't read again, so that a change rolls the pods.
	AnnotationCredentials = "fusionsim.dev/credentials-hash" //nolint:gosec // The name of an annotation.

	containerName = "fusionsim"
	httpPort      = "http"
)

// Deployment runs the origin's pods, with the image unless the spec names another.
// The account is the UID of its ServiceAccount: one that is made again voids the pods' tokens.
func (o Origin) Deployment(image string, secret *corev1.Secret, account types.UID) *appsv1.Deployment {
	pod := o.Spec.Pod
	selector := &metav1.LabelSelector{MatchLabels: o.selector()}
	return &appsv1.Deployment{
		ObjectMeta: o.meta(),
		Spec: appsv1.DeploymentSpec{
			Replicas:             o.Spec.Replicas,
			Selector:             selector,
			RevisionHistoryLimit: new(int32(2)),
			// A pod stops only once its replacement could take over.
			Strategy: appsv1.DeploymentStrategy{
				Type: appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{
					MaxUnavailable: new(intstr.FromInt32(0)),
					MaxSurge:       new(intstr.FromInt32(1)),
				},
			},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      labels.Merge(pod.Labels, o.labels()),
					Annotations: labels.Merge(pod.Annotations, labels.Set{AnnotationCredentials: o.hash(secret, account), contract.AnnotationPublicKey: publicKeyIn(secret)}),
				},
				Spec: corev1.PodSpec{
					Containers:                    []corev1.Container{o.container(image, secret)},
					ServiceAccountName:            o.ObjectName(),
					ImagePullSecrets:              pod.ImagePullSecrets,
					NodeSelector:                  pod.NodeSelector,
					Tolerations:                   pod.Tolerations,
					Affinity:                      pod.Affinity,
					EnableServiceLinks:            new(false),
					TerminationGracePeriodSeconds: new(int64(30)),
					// A namespace's first process ignores a drill's SIGSTOP and SIGKILL.
					ShareProcessNamespace: new(true),
					SecurityContext:       podSecurity(),
					TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
						MaxSkew:           1,
						TopologyKey:       corev1.LabelHostname,
						WhenUnsatisfiable: corev1.ScheduleAnyway,
						LabelSelector:     selector,
						MatchLabelKeys:    []string{appsv1.DefaultDeploymentUniqueLabelKey},
					}},
				},
			},
		},
	}
}

// podSecurity names no user: the image has one, and a cluster such as OpenShift assigns its own.
func podSecurity() *corev1.PodSecurityContext {
	return &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
}

func publicKeyIn(secret *corev1.Secret) string {
	seed, _ := base64.StdEncoding.DecodeString(string(secret.Data[contract.EnvKey])) // Secret has written it.
	return base64.StdEncoding.EncodeToString(ed25519.NewKeyFromSeed(seed).Public().(ed25519.PublicKey))
}

func (o Origin) container(image string, secret *corev1.Secret) corev1.Container {
	return corev1.Container{
		Name:  containerName,
		Image: cmp.Or(o.Spec.Pod.Image, image),
		Args:  []string{"serve"},
		Env:   o.env(secret),
		Ports: append([]corev1.ContainerPort{
			{Name: httpPort, ContainerPort: contract.HTTPPort},
			{Name: "peer", ContainerPort: contract.PeerPort},
		}, o.pollers().ports...),
		Resources: withRequests(o.Spec.Pod.Resources),
		// Both probes outlast a freeze of 15 s: the Lease deals with that, and sooner.
		ReadinessProbe:           probe("/readyz", 1, 20),
		LivenessProbe:            probe("/healthz", 10, 4),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func (o Origin) env(secret *corev1.Secret) []corev1.EnvVar {
	spec := o.Ledger.Spec
	env := []corev1.EnvVar{
		fromField(contract.EnvNamespace, "metadata.namespace"),
		fromField(contract.EnvPod, "metadata.name"),
		fromField(contract.EnvPodIP, "status.podIP"),
		literal(contract.EnvLedger, o.Ledger.Name),
		literal(contract.EnvOrigin, o.Name),
		literal(contract.EnvAwaitAccess, "true"),
		literal(contract.EnvRedisAddress, spec.Redis.Address),
		literal(contract.EnvRedisTLS, strconv.FormatBool(spec.Redis.TLS != nil)),
		literal(contract.EnvMemoryBytes, strconv.FormatInt(spec.Cache.Memory.Value(), 10)),
		// The kubelet fills this in, so a limit from a LimitRange counts too. Without a limit it is the node's memory.
		{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{
			ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
		}},
	}
	if spec.Redis.User != "" {
		env = append(env, literal(contract.EnvRedisUser, spec.Redis.User))
	}
	env = slices.Concat(env, mysqlEnv(spec.MySQL), o.mqttEnv(), o.pollers().env)
	for _, name := range variablesIn(secret) {
		variable := FromSecret(name, v1alpha1.SecretKeyRef{Name: secret.Name, Key: name})
		if strings.Contains(name, "_CA_") || name == contract.EnvDLT645Password { // These come and go, and a pod from before a change may restart.
			variable.ValueFrom.SecretKeyRef.Optional = new(true)
		}
		env = append(env, variable)
	}
	return env
}

// variablesIn lists the keys of an origin's Secret that pods read only as they start.
func variablesIn(secret *corev1.Secret) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(secret.Data)), func(key string) bool { return key == contract.SecretUplinks || key == contract.SecretAccess })
}

func mysqlEnv(mysql v1alpha1.MySQLSpec) []corev1.EnvVar {
	return []corev1.EnvVar{
		literal(contract.EnvMySQLAddress, mysql.Address),
		literal(contract.EnvMySQLDatabase, mysql.Database),
		literal(contract.EnvMySQLUser, mysql.User),
		literal(contract.EnvMySQLTLS, strconv.FormatBool(mysql.TLS != nil)),
	}
}

// FromSecret is a variable that holds a key of a Secret.
func FromSecret(name string, ref v1alpha1.SecretKeyRef) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: ref.Key},
	}}
}

// literal escapes the value, in which the kubelet would otherwise expand $(NAME).
func literal(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")}
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
}

func probe(path string, periodSeconds, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(httpPort)}},
		PeriodSeconds:    periodSeconds,
		TimeoutSeconds:   periodSeconds,
		FailureThreshold: failures,
	}
}

// withRequests adds the requests that an autoscaler needs. A resource with a
// limit is left alone: Kubernetes requests the limit, and a default could exceed it.
func withRequests(given corev1.ResourceRequirements) corev1.ResourceRequirements {
	resources := *given.DeepCopy()
	resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("50m"),
		corev1.ResourceMemory: resource.MustParse("128Mi"),
	}
	for name := range given.Limits {
		delete(resources.Requests, name)
	}
	maps.Copy(resources.Requests, given.Requests)
	return resources
}

// hash reveals no password, however weak, because the origin's key is hashed with it.
// Running pods learn of new tokens, unless they are of the first release, which only an origin's own image can be.
func (o Origin) hash(secret *corev1.Secret, account types.UID) string {
	text := []byte(account)
	for _, name := range variablesIn(secret) {
		if o.Spec.Pod.Image != "" || name != contract.EnvToken && name != contract.EnvPeerToken {
			text = fmt.Appendf(text, " %s=%q", name, secret.Data[name])
		}
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}
