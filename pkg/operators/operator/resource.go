// Package operator is what the stand-ins for operators share: they read a custom
// resource, report the fields that they do not carry over, and add the plain objects that the
// operator would.
package operator

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

var invalid = report.Code{
	ID: "resource-invalid", Severity: report.Error,
	Title:  "A custom resource is left out, since its operator could not act on it either",
	Remedy: "Correct the field, or add what it refers to (with a chart: --manifest FILE).",
}

// Operator stands in for one, by adding the plain objects that it would make of its custom resources.
type Operator struct {
	name  string
	kinds []string
	// Reconcile is called once, even without resources.
	Reconcile func(ctx *Input, resources []*manifest.Object) error
	// unexported is set if an export has no use for the resources.
	unexported bool
}

// New makes the stand-in for some kinds, given as manifest.Object.Is reads them.
func New(name string, reconcile func(*Input, []*manifest.Object) error, kinds ...string) Operator {
	return Operator{name: name, kinds: kinds, Reconcile: reconcile}
}

// Unexported keeps the resources out of exports, which take what the real operator has made of them.
func (o Operator) Unexported() Operator {
	o.unexported = true
	return o
}

// IsUnexported tells whether Unexported was called.
func (o Operator) IsUnexported() bool { return o.unexported }

// Name is its key under extensions in dekube.yaml.
func (o Operator) Name() string { return o.name }

// Kinds lists the kinds of its resources.
func (o Operator) Kinds() []string { return o.kinds }

// Input is what an Operator works from. It may add, replace and remove objects.
type Input struct {
	Objects *manifest.Set
	Config  *config.Config
	State   *state.State
	Report  *report.Report
	// Preview works out what would run.
	Preview func() (*kube.Cluster, error)
}

// Resource is one custom resource on its way to plain objects.
type Resource struct {
	*manifest.Object
	Ctx *Input

	added []runtime.Object
	// replaced are the objects that the operator made of the resource in a cluster.
	replaced []*manifest.Object
}

// Each converts resources one by one. What a resource adds counts only if its conversion succeeds,
// and a fault in one resource leaves out that one alone.
func Each(ctx *Input, objects []*manifest.Object, do func(*Resource) error) error {
	if len(objects) == 0 {
		return nil
	}
	owned := ownedObjects(ctx)
	for _, o := range objects {
		r := &Resource{Object: o, Ctx: ctx, replaced: owned[owner{o.Kind, o.Namespace, o.Name}]}
		err := do(r)
		if err == nil {
			err = r.Commit()
		}
		if err := ReportFault(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

// ReportFault reports a fault in the input, and returns any other error.
func ReportFault(ctx *Input, err error) error {
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		ctx.Report.Add(invalid, fault.Subject, fault.Field, "%s", fault.Reason)
		return nil
	}
	return err
}

// Fault is the error for a field that the operator could not act on.
func (r *Resource) Fault(field, format string, args ...any) error {
	return &manifest.Error{Subject: r.Subject(), Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Meta starts the metadata of an object in the resource's namespace.
func (r *Resource) Meta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: r.Namespace, Labels: labels}
}

// Add adds objects of k8s.io/api types. One that the input has already stays as it is there.
func (r *Resource) Add(objects ...runtime.Object) { r.added = append(r.added, objects...) }

// Replace removes objects that the operator has made in a cluster, and that cannot work here.
func (r *Resource) Replace(objects ...*manifest.Object) { r.replaced = append(r.replaced, objects...) }

var groups = map[string]string{"Deployment": "apps", "StatefulSet": "apps", "Ingress": "networking.k8s.io"}

// Commit puts what was added so far into the conversion. Each calls it.
func (r *Resource) Commit() error {
	made := make([]*manifest.Object, len(r.added))
	for i, value := range r.added {
		kind := reflect.TypeOf(value).Elem().Name()
		value.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: groups[kind], Version: "v1", Kind: kind})
		var err error
		if made[i], err = manifest.FromValue(value, r.Subject()); err != nil {
			if fault, ok := errors.AsType[*manifest.Error](err); ok {
				return r.Fault("", "its %s: %s: %s", kind, fault.Field, fault.Reason)
			}
			return err
		}
	}
	for _, o := range r.replaced {
		r.Ctx.Objects.Remove(o)
	}
	r.added, r.replaced = nil, nil
	for _, o := range made {
		if r.Ctx.Objects.Get(o.Type(), o.Namespace, o.Name) == nil {
			r.Ctx.Objects.Put(o)
		}
	}
	return nil
}

type owner struct{ kind, namespace, name string }

// ownedObjects finds, in a dump of a cluster, the pods and Services that an operator made there.
// They need the operator and the API server, so ours take their place.
func ownedObjects(ctx *Input) map[owner][]*manifest.Object {
	owned := map[owner][]*manifest.Object{}
	var rootOf func(o *manifest.Object, depth int) (owner, bool)
	rootOf = func(o *manifest.Object, depth int) (owner, bool) {
		refs := o.Value.GetOwnerReferences()
		if len(refs) == 0 || depth == 0 {
			return owner{}, false
		}
		ref := cmp.Or(metav1.GetControllerOfNoCopy(o.Value), &refs[0])
		if parent := ctx.Objects.Get(ref.Kind, o.Namespace, ref.Name); parent != nil && parent.Value != nil {
			return rootOf(parent, depth-1)
		}
		return owner{ref.Kind, o.Namespace, ref.Name}, true
	}
	const deepest = 3 // A Pod, its ReplicaSet, and their Deployment.
	for _, o := range ctx.Objects.Of(slices.Concat(kube.WorkloadKinds, []string{"Service"})...) {
		if root, ok := rootOf(o, deepest); ok {
			owned[root] = append(owned[root], o)
		}
	}
	return owned
}

// Only lists those of a converter's objects that are of one kind.
func Only(objects []*manifest.Object, kind string) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !o.Is(kind) })
}
