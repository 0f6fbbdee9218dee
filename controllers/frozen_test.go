package controllers

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
)

// The files in testdata/v1alpha1 are what users have applied, and what their
// clusters have stored. Change and remove nothing: if these tests fail, the API
// has broken. New fields go in a file beside the kind's own, such as
// ledger_level2.yaml. Each kind's file starts with an object that has a full status.

// columns are those that `kubectl get -o wide` shows.
var columns = map[string]string{
	ledgerKind:   "Name Ready Terminals Transactions Confirmed Tips Snapshot Age Status",
	terminalKind: "Name Ready Replicas Active Epoch Devices Age Status",
	deviceKind:   "Name GUID Terminal Type Phase Age Status",
	fleetKind:    "Name Ready Desired Online Age Status",
	districtKind: "Name Ready Terminal Meters Time Age Status",
	uplinkKind:   "Name Ready Target Delivered Behind Age Status",
	scenarioKind: "Name Result Phase Duration Age Status",
}

const strictly = client.FieldValidation("Strict")

func (l *lab) frozen(name string) (objects []*unstructured.Unstructured) {
	l.Helper()
	base := filepath.Join("testdata", "v1alpha1", strings.ToLower(name))
	later, err := filepath.Glob(base + "_*.yaml")
	l.must(err)
	for _, path := range append([]string{base + ".yaml"}, later...) {
		objects = append(objects, l.objectsIn(path)...)
	}
	return objects
}

func (l *lab) objectsIn(path string) (objects []*unstructured.Unstructured) {
	l.Helper()
	text, err := os.ReadFile(path)
	l.must(err)
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		obj := new(unstructured.Unstructured)
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			return objects
		}
		l.must(err)
		obj.SetNamespace(l.namespace)
		objects = append(objects, obj)
	}
}

// store creates an object, and gives it its status if it has one.
func (l *lab) store(want *unstructured.Unstructured) {
	l.Helper()
	obj := want.DeepCopy()
	l.must(admin.Create(l.Context(), obj, strictly))
	if status, ok := want.DeepCopy().Object["status"]; ok {
		obj.Object["status"] = status
		l.must(admin.Status().Update(l.Context(), obj, strictly))
	}
}

func (l *lab) checkStored(want *unstructured.Unstructured) {
	l.Helper()
	got := l.resource(want.GetKind(), want.GetName())
	l.must(admin.Get(l.Context(), l.key(want.GetName()), got))
	for _, part := range []string{"spec", "status"} {
		if diff := cmp.Diff(want.Object[part], got.Object[part]); diff != "" && want.Object[part] != nil {
			l.Errorf("the %s of %s %s (-frozen +stored):\n%s", part, want.GetKind(), want.GetName(), diff)
		}
	}
}

func (l *lab) typed(kind string) client.Object {
	l.Helper()
	obj, err := admin.Scheme().New(v1alpha1.GroupVersion.WithKind(kind))
	l.must(err)
	return obj.(client.Object)
}

func TestFrozenResourcesLoseNoField(t *testing.T) {
	l := newLab(t)
	for kind := range least {
		for _, want := range l.frozen(kind) {
			l.store(want)
			l.checkStored(want)

			// The Go types must carry it all too, or the operator's next write would drop something.
			obj := l.typed(kind)
			l.must(admin.Get(t.Context(), l.key(want.GetName()), obj))
			l.must(admin.Update(t.Context(), obj, strictly))
			l.must(admin.Status().Update(t.Context(), obj, strictly))
			l.checkStored(want)
		}
	}
}

func TestFrozenResourcesGetTheSameDefaults(t *testing.T) {
	l := newLab(t)
	for _, obj := range l.frozen("least") {
		l.store(obj)
	}
	for _, want := range l.frozen("defaults") {
		l.checkStored(want)
	}
}

func TestFrozenResourcesFillTheSameColumns(t *testing.T) {
	l := newLab(t)
	api, err := discovery.NewDiscoveryClientForConfig(adminConfig)
	l.must(err)
	for kind, want := range columns {
		obj := l.frozen(kind)[0]
		l.store(obj)
		text, err := api.RESTClient().Get().SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").
			AbsPath("/apis", obj.GetAPIVersion(), "namespaces", l.namespace, strings.ToLower(kind)+"s", obj.GetName()).DoRaw(t.Context())
		l.must(err)
		var table metav1.Table
		l.must(yaml.Unmarshal(text, &table))
		var names []string
		for _, column := range table.ColumnDefinitions {
			names = append(names, column.Name)
		}
		if got, cells := strings.Join(names, " "), table.Rows[0].Cells; got != want || slices.Contains(cells, nil) {
			t.Errorf("a %s shows %v under %q, want a value under each of %q", kind, cells, got, want)
		}
	}
}

func TestFrozenResourcesKeepTheirNames(t *testing.T) {
	l := newLab(t)
	api, err := discovery.NewDiscoveryClientForConfig(adminConfig)
	l.must(err)
	list, err := api.ServerResourcesForGroupVersion("fusionsim.dev/v1alpha1")
	l.must(err)
	var got []string
	for _, r := range list.APIResources {
		got = append(got, strings.Join(slices.Concat([]string{r.Name}, r.ShortNames, r.Categories), " "))
	}
	slices.Sort(got)
	want := []string{
		"devicefleets fsf fusionsim", "devicefleets/scale", "devicefleets/status",
		"devices fsd fusionsim", "devices/status",
		"districts fsdi fusionsim", "districts/status",
		"fusionterminals fst fusionsim", "fusionterminals/scale", "fusionterminals/status",
		"ledgers fsl fusionsim", "ledgers/status",
		"scenarios fss fusionsim", "scenarios/status",
		"uplinks fsu fusionsim", "uplinks/status",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("names, short names and categories (-frozen +served):\n%s", diff)
	}
}

func TestFrozenResourcesHaveEveryField(t *testing.T) {
	l := newLab(t)
	for kind := range least {
		var values []any
		for _, obj := range l.frozen(kind) {
			values = append(values, obj.Object)
		}
		for _, path := range unset(kind, reflect.TypeOf(l.typed(kind)), values) {
			t.Errorf("no fixture sets %s", path)
		}
	}
}

// unset returns the fields of one of the API's own types that none of its JSON values has.
func unset(path string, of reflect.Type, values []any) (paths []string) {
	switch of.Kind() {
	case reflect.Pointer:
		return unset(path, of.Elem(), values)
	case reflect.Slice, reflect.Map:
		var items []any
		for _, value := range values {
			for _, item := range reflect.ValueOf(value).Seq2() {
				items = append(items, item.Interface())
			}
		}
		return unset(path+"[]", of.Elem(), items)
	}
	if of.Kind() != reflect.Struct || of.PkgPath() != reflect.TypeFor[v1alpha1.Ledger]().PkgPath() {
		return nil
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" { // inline
			paths = append(paths, unset(path, field.Type, values)...)
			continue
		}
		var set []any
		for _, value := range values {
			if inner, ok := value.(map[string]any)[name]; ok {
				set = append(set, inner)
			}
		}
		if len(set) == 0 {
			paths = append(paths, path+"."+name)
		}
		paths = append(paths, unset(path+"."+name, field.Type, set)...)
	}
	return paths
}
