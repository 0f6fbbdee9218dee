// Package manifests reads a file of Kubernetes resources.
package manifests

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const maxFile = 4 << 20

// Read reads manifests in YAML or JSON. A List, as `kubectl get` writes it, stands for its items.
func Read(r io.Reader) (all []*unstructured.Unstructured, _ error) {
	limited := &io.LimitedReader{R: r, N: maxFile + 1}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))))
	for n := 1; ; n++ {
		text, err := documents.Read()
		if limited.N == 0 {
			return nil, errors.New("it has more than 4 MiB")
		} else if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err == nil {
			text, err = yaml.YAMLToJSONStrict(text) // which refuses a key that is there twice
		}
		if err == nil && string(text) == "null" { // only comments
			continue
		}
		obj := new(unstructured.Unstructured)
		if err == nil && (obj.UnmarshalJSON(text) != nil || obj.GetAPIVersion() == "") {
			err = errors.New("it is no resource, with an apiVersion and a kind")
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
		if !obj.IsList() {
			all = append(all, obj)
		} else if err := obj.EachListItem(func(item runtime.Object) error { all = append(all, item.(*unstructured.Unstructured)); return nil }); err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
	}
}
