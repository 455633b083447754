package operator

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"dekube/pkg/report"
)

var (
	fieldDropped = report.Code{
		ID: "resource-field-dropped", Severity: report.Warning,
		Title:  "A field of a custom resource is not carried over",
		Remedy: "Check its spelling. If you need its effect, use overrides in dekube.yaml, or an extension for the kind.",
	}
	fieldNeedless = report.Code{
		ID: "resource-field-skipped", Severity: report.Note,
		Title: "Fields of custom resources that have no use on one machine are skipped",
	}
)

// placement are the fields that say where and as whom a cluster runs pods.
var placement = []string{
	"affinity", "nodeSelector", "tolerations", "topologySpreadConstraints", "priorityClassName", "schedulerName",
	"serviceAccountName", "automountServiceAccountToken", "imagePullSecrets",
}

// Spec decodes a resource's spec, and reports each field that S lacks. The needless fields, given
// by their path in the spec, change nothing on one machine.
func Spec[S any](r *Resource, needless ...string) (*S, error) {
	var typed, probe struct {
		Spec S `json:"spec"`
	}
	var loose struct {
		Spec any `json:"spec"`
	}
	if r.Name == "" {
		return nil, r.Fault("metadata.name", "it is missing: add it")
	}
	if err := errors.Join(r.Decode(&typed), r.Decode(&loose)); err != nil {
		return nil, err
	}
	prune(loose.Spec)
	data, err := json.Marshal(loose)
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(data, &probe, kjson.DisallowUnknownFields)
	for _, e := range unknown {
		if field := kjson.FieldError(nil); errors.As(e, &field) {
			code, path := fieldDropped, strings.TrimPrefix(field.FieldPath(), "spec.")
			if slices.Contains(needless, path) || slices.Contains(placement, path) {
				code = fieldNeedless
			}
			r.Ctx.Report.Add(code, r.Subject(), field.FieldPath(), "")
		}
	}
	return &typed.Spec, err
}

// prune removes the fields that ask for nothing, as charts write many, and tells whether the value
// is then empty itself.
func prune(value any) (empty bool) {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, inner any) bool { return prune(inner) })
		return len(v) == 0
	case []any:
		for _, inner := range v {
			prune(inner)
		}
		return len(v) == 0
	}
	return value == nil || value == "" || value == false
}

// Dropped reports a field whose effect is lost.
func (r *Resource) Dropped(field, format string, args ...any) {
	r.Ctx.Report.Add(fieldDropped, r.Subject(), field, format, args...)
}

// Skipped reports a field that has no use on one machine.
func (r *Resource) Skipped(field, format string, args ...any) {
	r.Ctx.Report.Add(fieldNeedless, r.Subject(), field, format, args...)
}

// Instances gives the number of pods to run of those that a field asks for: one, or none.
func (r *Resource) Instances(field string, asked *int32) *int32 {
	if asked != nil && *asked > 1 {
		r.Skipped(field, "one instance stands for all %d", *asked)
	}
	if asked != nil && *asked <= 0 {
		return new(int32(0))
	}
	return new(int32(1))
}

// Metadata is what a resource adds to the objects that are made of it.
type Metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Merged joins sets of labels or annotations. A later one wins.
func Merged(sets ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, set := range sets {
		maps.Copy(merged, set)
	}
	return merged
}
