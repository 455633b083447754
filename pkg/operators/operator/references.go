package operator

import (
	"crypto/rand"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Key reads the key of a Secret or a ConfigMap, in the resource's namespace, that a field refers to.
func (r *Resource) Key(field, kind, name, key string) ([]byte, error) {
	o := r.Ctx.Objects.Get(kind, r.Namespace, name)
	if o == nil {
		return nil, r.Fault(field, "it needs %s %q, which is not in the input", kind, name)
	}
	value, ok := o.Data()[key]
	if !ok {
		return nil, r.Fault(field, "it needs the key %q, which %s %q does not have", key, kind, name)
	}
	return value, nil
}

// Keep gives the value that the first conversion of the resource saved under a name. On that first
// conversion, it is the value given.
func (r *Resource) Keep(name, first string) (string, error) {
	entry := r.Entry(name)
	if found, err := r.Ctx.State.Get(entry, &first); found || err != nil {
		return first, err
	}
	return first, r.Ctx.State.Put(entry, first)
}

// Entry names something of the resource's in the saved state.
func (r *Resource) Entry(name string) string {
	return "operator/" + r.Type() + "/" + r.Namespace + "/" + r.Name + "/" + name
}

// Password gives a password that is the same on every run.
func (r *Resource) Password(name string) (string, error) { return r.Keep(name, rand.Text()) }

// Selector reads a label selector. As in Kubernetes, an empty one matches all and a missing one none.
func (r *Resource) Selector(field string, selector *metav1.LabelSelector) (labels.Selector, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, r.Fault(field, "%v", err)
	}
	return parsed, nil
}

// Namespaces lists the namespaces of the input.
func Namespaces(ctx *Input) []string {
	var names []string
	for _, o := range ctx.Objects.All() {
		if o.Namespace != "" {
			names = append(names, o.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SelectsNamespace tells whether a selector takes a namespace. Charts rarely hold their Namespace,
// so one that is not in the input is judged by its name alone.
func SelectsNamespace(ctx *Input, selector labels.Selector, name string) bool {
	known := labels.Set{corev1.LabelMetadataName: name}
	if o := ctx.Objects.Get("Namespace", "", name); o != nil {
		return selector.Matches(labels.Merge(o.Labels, known))
	}
	requirements, selectable := selector.Requirements()
	return selectable && !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return known.Has(r.Key()) && !r.Matches(known)
	})
}

// ClusterNamespace is where cert-manager and trust-manager look for what cluster-wide resources
// refer to, unless they are installed elsewhere.
const ClusterNamespace = "cert-manager"
