// Reference prints the field reference of the manual, from the CRDs whose files
// it is given. `make generate` runs it.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const preamble = `<!-- Written by make generate, from the comments in api/v1alpha1. Do not edit. -->

# Field reference

All kinds are namespaced, and ` + "`kubectl get fusionsim`" + ` lists them together. ` + "`kubectl explain`" + ` has the same descriptions.

- A *required* field must be set wherever its parent is.
- A duration is written as ` + "`500ms`, `30s` or `1h30m`" + `.
- In a path, ` + "`[]`" + ` is any item of a list, and ` + "`*`" + ` any key of a map.
`

// crd is what the reference needs of a CustomResourceDefinition.
type crd struct {
	Spec struct {
		Group string
		Names struct {
			Kind       string
			ShortNames []string
		}
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

func main() {
	page, err := render(os.Args[1:])
	if err == nil {
		_, err = fmt.Print(page)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func render(files []string) (string, error) {
	var page strings.Builder
	page.WriteString(preamble)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		var def crd
		if err := yaml.Unmarshal(text, &def); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		if n := len(def.Spec.Versions); n != 1 {
			return "", fmt.Errorf("%s has %d versions, and the page has room for one", file, n)
		}
		writeKind(&page, def)
	}
	return page.String(), nil
}

func writeKind(page *strings.Builder, def crd) {
	kind, version := def.Spec.Names.Kind, def.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	fmt.Fprintf(page, "\n## %s\n\n%s [Its page](%s.md) has examples.\n\n", kind, oneLine(root.Description), strings.ToLower(kind))
	fmt.Fprintf(page, "- `apiVersion: %s/%s`, short name `%s`.\n", def.Spec.Group, version.Name, strings.Join(def.Spec.Names.ShortNames, "`, `"))
	for _, rule := range root.Rules {
		fmt.Fprintf(page, "- %s.\n", rule.Message)
	}

	fmt.Fprintf(page, "\n### %s spec\n\n| Field | Type | Default | Allowed | Description |\n|---|---|---|---|---|\n", kind)
	for _, f := range fieldsOf("", root.Properties["spec"]) {
		writeRow(page, code(f.path), f.typeName(), f.defaultValue(), f.allowed(), f.Description)
	}
	fmt.Fprintf(page, "\n### %s status\n\n| Field | Type | Values | Description |\n|---|---|---|---|\n", kind)
	for _, f := range fieldsOf("", root.Properties["status"]) {
		writeRow(page, code(f.path), f.typeName(), f.allowed(), f.Description)
	}
}

// fieldsOf lists all that is under a schema, depth first. Among siblings the required come first, and then names decide.
func fieldsOf(path string, s schema) (fields []field) {
	switch {
	case kubernetesType(path) != "":
		return nil
	case s.Items != nil:
		return fieldsOf(path+"[]", *s.Items)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Type == "object":
		value := field{schema: *s.AdditionalProperties, path: path + ".*"}
		return append([]field{value}, fieldsOf(value.path, value.schema)...)
	}
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	for i, name := range slices.Concat(s.Required, optional) {
		f := field{schema: s.Properties[name], path: strings.TrimPrefix(path+"."+name, "."), required: i < len(s.Required)}
		// A rule that compares fields is their parent's, and names the one that it blames.
		for _, r := range s.Rules {
			if r.FieldPath == "."+name {
				f.Rules = append(slices.Clone(f.Rules), rule{Message: r.Message})
			}
		}
		fields = append(append(fields, f), fieldsOf(f.path, f.schema)...)
	}
	return fields
}

func writeRow(page *strings.Builder, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(page, "| %s ", strings.ReplaceAll(oneLine(cell), "|", `\|`))
	}
	page.WriteString("|\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func code(text string) string { return "`" + text + "`" }
