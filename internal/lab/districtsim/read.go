package districtsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/lab/manifests"
	"github.com/fusionsim/fusionsim/internal/meters/district"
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
		if err := checkDurations(obj.Object); err != nil {
			return nil, err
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

// checkDurations names a field that isn't a duration, which the decoder's own error doesn't.
func checkDurations(obj map[string]any) error {
	for _, path := range [][]string{{"spec", "interval"}, {"spec", "clock", "duration"}} {
		if value, _, _ := unstructured.NestedFieldNoCopy(obj, path...); value != nil {
			text, _ := value.(string)
			if _, err := time.ParseDuration(text); err != nil {
				return fmt.Errorf("%s %.40q is not a duration in h, m and s, such as 15m or 168h", strings.Join(path, "."), fmt.Sprint(value))
			}
		}
	}
	incidents, _, _ := unstructured.NestedSlice(obj, "spec", "incidents")
	for i, incident := range incidents {
		text, err := json.Marshal(incident)
		if err == nil {
			_, err = district.ParseIncident(text)
		}
		if err != nil {
			return fmt.Errorf("spec.incidents[%d]: %w", i, err)
		}
	}
	return nil
}
