package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/hack/checkout"
)

// The tests share one real API server, set up from config/default. Each has a
// namespace, and an operator that has only the rights that config/rbac gives it.
var (
	adminConfig *rest.Config
	admin       client.Client
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(funcr.NewJSON(operatorLog.add, funcr.Options{}))
	if err := runWithCluster(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithCluster(m *testing.M) (err error) {
	kubectl, err := checkout.Tool("kubectl")
	if err != nil {
		return err
	}
	env := &envtest.Environment{
		BinaryAssetsDirectory:    filepath.Dir(kubectl),
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{"../config/crd/bases"},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	env.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	defer func() { err = errors.Join(err, env.Stop()) }()
	if adminConfig, err = env.Start(); err != nil {
		return err
	}
	kubeconfig := filepath.Join(env.ControlPlane.GetAPIServer().CertDir, "admin.kubeconfig")
	if err := os.WriteFile(kubeconfig, env.KubeConfig, 0o600); err != nil {
		return err
	}
	install := exec.CommandContext(context.Background(), kubectl, "--kubeconfig", kubeconfig, "--cache-dir=", "apply", "-k", "../config/default")
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("installing config/default: %w: %s", err, out)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if admin, err = client.New(adminConfig, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	m.Run()
	return nil
}

// lab is one test's namespace.
type lab struct {
	*testing.T
	namespace string

	writes  atomic.Int64 // the operator's requests that aren't reads, Events aside
	apiAway atomic.Bool  // fails the operator's new requests
}

func newLab(t *testing.T) *lab {
	t.Helper()
	t.Parallel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "lab-",
		Labels:       map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	l := &lab{T: t}
	l.must(admin.Create(t.Context(), namespace))
	l.namespace = namespace.Name
	return l
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (l *lab) startOperator() (stop func()) {
	l.Helper()
	config := rest.CopyConfig(adminConfig)
	config.Impersonate.UserName = "system:serviceaccount:fusionsim-system:fusionsim-operator"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if l.apiAway.Load() {
				return nil, errors.New("the API server is away")
			}
			if req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/events") {
				l.writes.Add(1)
			}
			return next.RoundTrip(req)
		})
	})
	ctx, cancel := context.WithCancel(l.Context())
	mgr, err := NewManager(ctx, config, Config{Image: "fusionsim:test", Namespaces: []string{l.namespace}, MetricsAddress: "0", ProbeAddress: "0"})
	var wg sync.WaitGroup
	stop = func() { cancel(); wg.Wait() }
	l.Cleanup(stop)
	l.must(err)
	wg.Go(func() {
		if err := mgr.Start(ctx); err != nil {
			l.Errorf("the operator failed: %v", err)
		}
	})
	return stop
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// eventually waits until check has no complaint.
func (l *lab) eventually(check func() error) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			l.must(err)
			return
		}
	}
}

func (l *lab) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: l.namespace, Name: name}
}

func (l *lab) resource(kind, name string) *unstructured.Unstructured {
	obj := new(unstructured.Unstructured)
	obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	obj.SetNamespace(l.namespace)
	obj.SetName(name)
	return obj
}

// create takes a spec in YAML, as a user would write it.
func (l *lab) create(kind, name, spec string) error {
	l.Helper()
	obj := l.resource(kind, name)
	var fields map[string]any
	l.must(yaml.Unmarshal([]byte(spec), &fields))
	obj.Object["spec"] = fields
	return admin.Create(l.Context(), obj, strictly)
}

// change merges YAML into a spec.
func (l *lab) change(kind, name, spec string) error {
	l.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: " + spec))
	l.must(err)
	return admin.Patch(l.Context(), l.resource(kind, name), client.RawPatch(types.MergePatchType, patch))
}

// await returns the named object once it exists and passes all the tests.
func await[T any, P interface {
	*T
	client.Object
}](l *lab, name string, tests ...func(P) bool) P {
	l.Helper()
	var obj P
	l.eventually(func() error {
		obj = new(T)
		if err := admin.Get(l.Context(), l.key(name), obj); err != nil {
			return err
		}
		for _, test := range tests {
			if !test(obj) {
				text, err := yaml.Marshal(obj)
				return errors.Join(err, fmt.Errorf("%s is not as expected:\n%s", name, text))
			}
		}
		return nil
	})
	return obj
}

// awaitCondition waits for a status that describes the current spec, and returns the condition's message.
func (l *lab) awaitCondition(kind, name, conditionType string, status metav1.ConditionStatus, reason string) (message string) {
	l.Helper()
	l.eventually(func() error {
		obj := l.resource(kind, name)
		l.must(admin.Get(l.Context(), l.key(name), obj))
		var got v1alpha1.Device // any kind will do for the fields that they share
		l.must(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &got))
		c := meta.FindStatusCondition(got.Status.Conditions, conditionType)
		if c == nil || c.Status != status || c.Reason != reason || c.ObservedGeneration != got.Generation || got.Status.ObservedGeneration != got.Generation {
			return fmt.Errorf("%s of %s at generation %d is %v, want %s (%s)", conditionType, name, got.Generation, c, status, reason)
		}
		message = c.Message
		return nil
	})
	return message
}

// awaitEvents waits for exactly n Events with a reason.
func (l *lab) awaitEvents(name, reason string, n int32) {
	l.Helper()
	l.eventually(func() error {
		var list eventsv1.EventList
		l.must(admin.List(l.Context(), &list, client.InNamespace(l.namespace), client.MatchingFields{"regarding.name": name, "reason": reason}))
		var got int32
		for _, e := range list.Items {
			if got++; e.Series != nil {
				got += e.Series.Count - 1
			}
		}
		if got != n {
			return fmt.Errorf("%s has %d %s Events, want %d", name, got, reason, n)
		}
		return nil
	})
}
