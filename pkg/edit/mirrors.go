// Package edit changes the input with the rule engine, before anything is made of it.
package edit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/manifest"
	"dekube/pkg/mirror"
	"dekube/pkg/report"
	"dekube/pkg/rules"
)

var nameTaken = report.Code{
	ID: "mirror-name-taken", Severity: report.Warning,
	Title:  "A namespace of the input already has an object with the name of a copy, and keeps it",
	Remedy: "Remove or rename one of the two.",
}

// Mirror adds to the set the copies that a cluster would have of the annotated objects among sources.
func Mirror(objects *manifest.Set, sources []*manifest.Object, r *report.Report) error {
	sources = slices.DeleteFunc(sources, func(o *manifest.Object) bool {
		return o.Namespace == "" || !mirror.IsAnnotated(o.Annotations) || metaOf(o).Owner() != nil
	})
	if len(sources) == 0 {
		return nil
	}
	namespaces := namespacesOf(objects.All())
	shapes := shapesOf(objects)
	options := &mirror.Options{Origin: mirror.Annotated, MaxTargets: mirror.DefaultMaxTargets, Cache: rules.NewCache()}
	for _, o := range sources {
		u, err := o.Unstructured()
		if err != nil {
			return err
		}
		source := mirror.NewSource(mirror.Ref{Kind: kindOf(u), Namespace: o.Namespace, Name: o.Name}, u, options)
		source.Shape = shapes.of(u.GroupVersionKind())
		plan := source.Plan(namespaces)
		// In an input of one namespace, most sources have no copy to make, and their faults do not matter.
		if plan.Refusal != nil && len(namespaces.ByName) > 1 {
			r.Add(mirror.Refused, o.Subject(), "", "%v", plan.Refusal)
		}
		for _, namespace := range slices.Sorted(maps.Keys(plan.Targets)) {
			switch target := plan.Targets[namespace]; target.Verdict {
			case mirror.Wanted:
				addCopy(objects, r, o, plan, plan.Place(namespace))
			case mirror.Nameless:
				r.Add(mirror.Refused, o.Subject(), "", "for the namespace %s: %v", namespace, target.Fault)
			}
		}
	}
	return nil
}

func metaOf(o *manifest.Object) *mirror.Meta {
	return &mirror.Meta{Name: o.Name, Namespace: o.Namespace, Labels: o.Labels, Annotations: o.Annotations}
}

func kindOf(u *unstructured.Unstructured) mirror.Kind {
	for _, plain := range []mirror.Kind{mirror.Secret, mirror.ConfigMap} {
		if plain.GroupVersionKind == u.GroupVersionKind() {
			return plain
		}
	}
	return mirror.Kind{GroupVersionKind: u.GroupVersionKind()}
}

// namespacesOf finds the namespaces that have objects. One that is only declared needs no copies.
func namespacesOf(objects []*manifest.Object) *mirror.Namespaces {
	namespaces := &mirror.Namespaces{ByName: map[string]mirror.Namespace{}, Complete: true}
	declared := map[string]*manifest.Object{}
	for _, o := range objects {
		if o.Is("Namespace") {
			declared[o.Name] = o
		}
	}
	for _, o := range objects {
		if _, known := namespaces.ByName[o.Namespace]; known || o.Namespace == "" {
			continue
		}
		namespace := metaOf(cmp.Or(declared[o.Namespace], &manifest.Object{})).AsNamespace()
		labels := map[string]string{}
		maps.Copy(labels, namespace.Labels)
		// The API server gives every namespace this label.
		labels[corev1.LabelMetadataName] = o.Namespace
		namespace.Labels = labels
		namespaces.ByName[o.Namespace] = namespace
	}
	return namespaces
}

func addCopy(objects *manifest.Set, r *report.Report, o *manifest.Object, plan *mirror.Plan, at mirror.Ref) {
	namespace := at.Namespace
	if there := objects.Get(o.Type(), namespace, at.Name); there != nil {
		// An export holds the copies that the cluster has made, and they are what its pods use.
		if owner := metaOf(there).Owner(); owner == nil || owner.Source(at.Kind) != plan.Source.Ref {
			r.Add(nameTaken, o.Subject(), "", "%s in the namespace %s", at.Name, namespace)
		}
		return
	}
	for refused := map[*rules.Rule]error{}; ; {
		rendering := plan.Render(namespace, refused)
		var made *manifest.Object
		err := rendering.Blocked
		if err == nil {
			made, err = manifest.FromValue(rendering.Object, o.Subject())
		}
		if refuse(refused, rendering.Applied, err) {
			continue
		}
		if err != nil {
			r.Add(mirror.Refused, o.Subject(), "", "for the namespace %s: %v", namespace, err)
			return
		}
		for _, failure := range rendering.Skipped {
			r.Add(mirror.RuleSkipped, o.Subject(), "", "%v", failure)
		}
		objects.Put(made)
		return
	}
}
