// Package edit changes the input with the rule engine, before anything is made of it.
package edit

import (
	"maps"
	"slices"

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

// Mirror copies those of some sources that are annotated into the set's other namespaces, as a
// cluster would have them.
func Mirror(objects *manifest.Set, sources []*manifest.Object, r *report.Report) error {
	sources = slices.DeleteFunc(sources, func(o *manifest.Object) bool {
		return o.Namespace == "" || !mirror.IsAnnotated(o.Annotations) || mirror.OwnerOf(o.Name, o.Labels, o.Annotations) != nil
	})
	if len(sources) == 0 {
		return nil
	}
	namespaces := namespacesOf(objects.All())
	if len(namespaces.ByName) < 2 {
		return nil
	}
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
		if plan.Refusal != nil {
			r.Add(mirror.Refused, o.Subject(), "", "%v", plan.Refusal)
		}
		for _, namespace := range slices.Sorted(maps.Keys(plan.Targets)) {
			if plan.Targets[namespace] == mirror.Wanted {
				addCopy(objects, r, o, source, namespace)
			}
		}
	}
	return nil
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
	labels := map[string]map[string]string{}
	for _, o := range objects {
		if o.Is("Namespace") {
			labels[o.Name] = o.Labels
		}
	}
	for _, o := range objects {
		if o.Namespace != "" {
			namespaces.ByName[o.Namespace] = mirror.Namespace{Labels: labels[o.Namespace]}
		}
	}
	return namespaces
}

func addCopy(objects *manifest.Set, r *report.Report, o *manifest.Object, source *mirror.Source, namespace string) {
	if there := objects.Get(o.Type(), namespace, o.Name); there != nil {
		// An export holds the copies that the cluster has made, and they are what its pods use.
		if owner := mirror.OwnerOf(there.Name, there.Labels, there.Annotations); owner == nil || owner.Namespace != o.Namespace {
			r.Add(nameTaken, o.Subject(), "", "in the namespace %s", namespace)
		}
		return
	}
	for refused := map[*rules.Rule]error{}; ; {
		rendering := source.Render(namespace, refused)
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
