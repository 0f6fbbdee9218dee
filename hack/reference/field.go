package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// schema is the part of OpenAPI that the CRDs use.
type schema struct {
	Type, Format, Description, Pattern string

	Default json.RawMessage
	Enum    []string

	Minimum, Maximum             *float64
	MinLength, MaxLength         *float64
	MinItems, MaxItems           *float64
	MinProperties, MaxProperties *float64

	Properties                  map[string]schema
	Required                    []string
	Items, AdditionalProperties *schema

	Rules       []rule `json:"x-kubernetes-validations"`
	ListType    string `json:"x-kubernetes-list-type"`
	IntOrString bool   `json:"x-kubernetes-int-or-string"`
}

// rule is a check in CEL. Its message is written for users, so that is what the page shows.
type rule struct{ Rule, Message, FieldPath string }

// field is one row of the page.
type field struct {
	schema
	path     string
	required bool
}

// kubernetesType names the type of a field that Kubernetes documents, and is empty for any other.
func kubernetesType(path string) string {
	return map[string]string{
		"conditions":           "list of Condition",
		"pod.affinity":         "Affinity",
		"pod.imagePullSecrets": "list of LocalObjectReference",
		"pod.resources":        "ResourceRequirements",
		"pod.tolerations":      "list of Toleration",
	}[strings.TrimPrefix(path, "cloud.")]
}

func (f field) typeName() string { return cmp.Or(kubernetesType(f.path), f.schema.typeName()) }

func (s schema) typeName() string {
	switch {
	case s.IntOrString:
		return "quantity"
	case s.Format == "date-time":
		return "time"
	case slices.ContainsFunc(s.Rules, func(r rule) bool { return strings.Contains(r.Rule, "duration(self)") }):
		return "duration"
	case s.Items != nil:
		return "list of " + s.Items.typeName()
	case s.AdditionalProperties != nil:
		return "map of " + s.AdditionalProperties.typeName()
	}
	return s.Type
}

func (f field) defaultValue() string {
	switch text := string(f.Default); {
	case f.required:
		return "*required*"
	case text == "" || text == "{}": // An empty object only lets its fields' defaults apply.
		return ""
	default:
		return code(strings.Trim(text, `"`))
	}
}

// allowed says in words all that the API server checks.
func (s schema) allowed() string {
	var values []string
	for _, value := range s.Enum {
		values = append(values, code(value))
	}
	checks := []string{
		strings.Join(values, " or "),
		span(s.Minimum, s.Maximum, ""),
		span(s.MinItems, s.MaxItems, " items"),
		span(s.MinProperties, s.MaxProperties, " keys"),
		span(s.MinLength, s.MaxLength, " characters"),
	}
	if len(values) > 2 {
		checks[0] = strings.Join(values, ", ")
	}
	if s.ListType == "set" {
		checks = append(checks, "no repeats")
	}
	if s.Pattern != "" && !s.IntOrString {
		checks = append(checks, "matches "+code(s.Pattern))
	}
	for _, r := range s.Rules {
		if r.FieldPath == "" && !slices.Contains(checks, r.Message) {
			checks = append(checks, r.Message)
		}
	}
	if s.Items != nil && s.Items.allowed() != "" {
		checks = append(checks, "each: "+s.Items.allowed())
	}
	return strings.Join(slices.DeleteFunc(checks, func(check string) bool { return check == "" }), "; ")
}

func span(least, most *float64, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf("%g to %g%s", *least, *most, unit)
	case least != nil:
		return fmt.Sprintf("%g%s or more", *least, unit)
	case most != nil:
		return fmt.Sprintf("up to %g%s", *most, unit)
	}
	return ""
}
