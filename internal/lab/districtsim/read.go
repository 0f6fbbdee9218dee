package districtsim

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/manifests"
)

// Read finds the one District among some manifests. It refuses a field that a District doesn't have.
func Read(r io.Reader) (d *v1alpha1.District, _ error) {
	all, err := manifests.Read(r)
	if err != nil {
		return nil, err
	}
	for _, obj := range all {
		if obj.GroupVersionKind() != v1alpha1.GroupVersion.WithKind(v1alpha1.DistrictKind) {
			continue
		} else if d != nil {
			return nil, errors.New("it has more than one District: simulate each from a file of its own")
		}
		text, err := obj.MarshalJSON()
		if err != nil {
			return nil, err
		}
		d = new(v1alpha1.District)
		if unknown, err := strictjson.UnmarshalStrict(text, d); err != nil || unknown != nil {
			return nil, errors.Join(append(unknown, err)...)
		}
	}
	if d == nil {
		return nil, fmt.Errorf("it has no District of %s", v1alpha1.GroupVersion)
	}
	if faults := validation.IsDNS1123Label(d.Name); faults != nil {
		return nil, fmt.Errorf("metadata.name %.80q: %s", d.Name, strings.Join(faults, "; "))
	}
	return d, nil
}
