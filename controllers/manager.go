// Package controllers holds the operator: one reconciler for each kind, and
// what they share. It speaks to the API server and to pods, never to MySQL or
// Redis, and nothing that runs depends on it being up.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// +kubebuilder:rbac:groups=fusionsim.dev,resources=ledgers;fusionterminals;devices;devicefleets;districts;uplinks,verbs=get;list;watch
// +kubebuilder:rbac:groups=fusionsim.dev,resources=devices,verbs=create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get
// +kubebuilder:rbac:groups=fusionsim.dev,resources=ledgers/status;fusionterminals/status;devices/status;devicefleets/status;districts/status;uplinks/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets;services;serviceaccounts,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Config is the operator's settings.
type Config struct {
	// Image runs the pods whose spec names none.
	Image string
	// Namespaces are those to watch. None means all.
	Namespaces []string
	// MetricsAddress and ProbeAddress are host:port, or "0" for no listener.
	MetricsAddress, ProbeAddress string
	// LeaseNamespace and LeaseName name the Lease that the operator's replicas
	// compete for. Without a namespace there is no election.
	LeaseNamespace, LeaseName string
}

// workers is how many objects of a kind are reconciled at once. Most of that time is spent waiting for pods.
const workers = 8

// NewManager returns the operator, ready to start.
func NewManager(ctx context.Context, cluster *rest.Config, cfg Config) (ctrl.Manager, error) {
	if cfg.Image == "" {
		return nil, errors.New("no image is given for the pods")
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions(cfg.Namespaces),
		Client:                        client.Options{FieldOwner: workload.ManagedBy},
		Metrics:                       metricsserver.Options{BindAddress: cfg.MetricsAddress},
		HealthProbeBindAddress:        cfg.ProbeAddress,
		LeaderElection:                cfg.LeaseNamespace != "",
		LeaderElectionNamespace:       cfg.LeaseNamespace,
		LeaderElectionID:              cfg.LeaseName,
		LeaderElectionReleaseOnCancel: true,
		// The check of names is per process, and would refuse a manager that follows a stopped one.
		Controller: config.Controller{MaxConcurrentReconciles: workers, SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}

	pods := contract.NewClient((&net.Dialer{Timeout: claimTimeout}).DialContext, deviceWorkers)
	kube := newCluster(mgr)
	origins := newOrigins(kube, pods, cfg.Image)
	devices := newDeviceReconciler(kube, pods)
	return mgr, errors.Join(
		newLedgerReconciler(origins).setup(mgr),
		(&terminalReconciler{origins}).setup(mgr),
		devices.setup(ctx, mgr),
		(&fleetReconciler{devices.claimsWatcher, devices.recordings}).setup(mgr),
		(&districtReconciler{origins}).setup(mgr),
		(&uplinkReconciler{origins}).setup(mgr),
		newScenarioReconciler(kube, cfg.Image).setup(mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", func(req *http.Request) error {
			if !mgr.GetCache().WaitForCacheSync(req.Context()) {
				return errors.New("the cache has not read the cluster yet")
			}
			return nil
		}),
	)
}

// ownedKinds are those of an origin's objects, apart from its Lease.
func ownedKinds() []client.Object {
	return []client.Object{
		&appsv1.Deployment{}, &corev1.Service{}, &corev1.Secret{}, &corev1.ServiceAccount{},
		&rbacv1.Role{}, &rbacv1.RoleBinding{}, &policyv1.PodDisruptionBudget{},
	}
}

// cacheOptions keep other people's pods and Secrets out of the operator's memory.
func cacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject:         map[client.Object]cache.ByObject{},
	}
	ours := labels.SelectorFromSet(labels.Set{workload.LabelManagedBy: workload.ManagedBy})
	for _, kind := range append(ownedKinds(), &corev1.Pod{}, &coordinationv1.Lease{}) {
		options.ByObject[kind] = cache.ByObject{Label: ours}
	}
	for _, kind := range []client.Object{&v1alpha1.FusionTerminal{}, &v1alpha1.DeviceFleet{}} { // for releaseScale
		options.ByObject[kind] = cache.ByObject{Transform: func(obj any) (any, error) { return obj, nil }}
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}
