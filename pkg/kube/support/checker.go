// Package support says of every field of a pod, a Service, a claim and their controllers whether it
// is converted, harmless or lost, and reports each lost one that the input uses. A test fails on
// any field that the table lacks, and docs/fields.md is generated from it.
package support

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/report"
)

var (
	fieldLost = report.Code{
		ID: "field-lost", Severity: report.Warning,
		Title:  "A field changes behaviour in Kubernetes, and has no counterpart here",
		Remedy: "Check that the application can do without it, or make up for it under overrides in dekube.yaml.",
	}
	claimAssumed = report.Code{
		ID: "claim-assumed", Severity: report.Note,
		Title:  "A pod mounts a claim that is not in the input, so it starts empty",
		Remedy: "To give it data, set its host_path under volumes in dekube.yaml.",
	}
)

// Check reports the lost fields of everything that runs.
func Check(cluster *kube.Cluster, r *report.Report) {
	w := walker{report: r, plans: map[reflect.Type][]check{}}
	for _, workload := range cluster.Workloads {
		subject := workload.Object.Subject()
		w.object(subject, workload.SpecPath, &workload.Template.Spec)
		w.object(subject, strings.TrimSuffix(workload.SpecPath, ".template.spec"), workload.Job)
		w.object(subject, "spec", workload.CronJob)
		w.object(subject, "spec", workload.StatefulSet)
		if len(workload.Pods) > 0 {
			checkContainers(r, workload.Pods[0])
		}
	}
	for _, s := range cluster.Services {
		w.object(s.Object.Subject(), "spec", s.Spec)
		if s.Spec.ClusterIP != "" && !s.Headless() {
			r.Add(fieldLost, s.Object.Subject(), "spec.clusterIP", "the Service answers to its names, and not at this address")
		}
	}
	for _, claim := range cluster.Claims {
		at := "spec"
		if claim.Subject.Kind == "StatefulSet" {
			at = "spec.volumeClaimTemplates[" + claim.Template + "].spec"
		}
		w.object(claim.Subject, at, claim.Spec)
		// A name with an underscore stands in for another kind of volume, which is reported as lost.
		if claim.Spec == nil && !strings.Contains(claim.Name, "_") {
			r.Add(claimAssumed, claim.Subject, "", "%s", claim.Name)
		}
	}
}

// checkContainers reports the values that are lost of fields that are otherwise converted.
func checkContainers(r *report.Report, pod *kube.Pod) {
	for _, c := range pod.Containers {
		if c.RestartPolicy != nil && !c.Sidecar() {
			pod.Diagnose(r, fieldLost, c.Field("restartPolicy"), "the pod's restart policy holds")
		}
		for name, limit := range c.Resources.Limits {
			if !limit.IsZero() && name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage {
				pod.Diagnose(r, fieldLost, c.Field("resources.limits["+string(name)+"]"), noDevices)
			}
		}
	}
}

type walker struct {
	report  *report.Report
	subject report.Subject
	// path holds the steps to the current value. It is only spelled out for a diagnostic.
	path  []step
	plans map[reflect.Type][]check
}

type step struct {
	name string
	// item is set for an element of a list.
	item reflect.Value
}

// check is a field that is lost, or that holds one that is.
type check struct {
	index int
	name  string
	field
}

func (w *walker) object(subject report.Subject, at string, spec any) {
	w.subject, w.path = subject, append(w.path[:0], step{name: at})
	w.walk(reflect.ValueOf(spec))
}

func (w *walker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		w.walk(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			w.path[len(w.path)-1].item = v.Index(i)
			w.walk(v.Index(i))
		}
	case reflect.Struct:
		for _, c := range w.plan(v.Type()) {
			value := v.Field(c.index)
			if value.Kind() != reflect.Struct && value.IsZero() {
				continue
			}
			w.path = append(w.path, step{name: c.name})
			if c.fate == isNested {
				w.walk(value)
			} else if matters(value, c.usual) {
				w.report.Add(fieldLost, w.subject, w.spell(), "%s", c.note)
			}
			w.path = w.path[:len(w.path)-1]
		}
	}
}

func matters(value reflect.Value, usual []string) bool {
	value = reflect.Indirect(value)
	if kind := value.Kind(); (kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0 {
		return false
	}
	return !slices.Contains(usual, fmt.Sprint(value.Interface()))
}

func (w *walker) plan(t reflect.Type) []check {
	checks, known := w.plans[t]
	if known {
		return checks
	}
	for i := range t.NumField() {
		name := jsonName(t.Field(i))
		entry := lookUp(t.Name(), name)
		if name == "" {
			entry.fate = isNested
		}
		if entry.fate == isLost || entry.fate == isNested && len(w.plan(inner(t.Field(i).Type))) > 0 {
			checks = append(checks, check{i, name, entry})
		}
	}
	w.plans[t] = checks
	return checks
}

func (w *walker) spell() string {
	var parts []string
	for _, s := range w.path {
		if s.item.IsValid() {
			if name := s.item.FieldByName("Name"); name.IsValid() {
				s.name += "[" + name.String() + "]"
			}
		}
		if s.name != "" {
			parts = append(parts, s.name)
		}
	}
	return strings.Join(parts, ".")
}

// jsonName gives a field's key, which is empty for a struct whose fields are inlined.
func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// inner gives the type that a field holds, behind any pointer or list.
func inner(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}
