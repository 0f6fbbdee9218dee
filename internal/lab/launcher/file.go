package launcher

import (
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/manifests"
)

// File is one Scenario, and any resources that it needs.
type File struct {
	Scenario *unstructured.Unstructured
	Others   []*unstructured.Unstructured
}

// Read reads manifests in YAML or JSON.
func Read(r io.Reader) (f File, _ error) {
	all, err := manifests.Read(r)
	if err != nil {
		return f, err
	}
	for _, obj := range all {
		switch {
		case obj.GetKind() != v1alpha1.ScenarioKind:
			f.Others = append(f.Others, obj)
		case f.Scenario != nil:
			return f, errors.New("it has more than one Scenario: run each from a file of its own")
		default:
			f.Scenario = obj
		}
	}
	if f.Scenario == nil {
		return f, errors.New("it has no Scenario")
	}
	return f, nil
}
