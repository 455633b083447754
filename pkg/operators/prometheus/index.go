package prometheus

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// index finds objects by label, so that a monitor does not look at every one.
type index[T any] struct {
	all      []T
	labelled map[[2]string][]T
	describe func(T) (namespace string, set labels.Set)
}

func newIndex[T any](all []T, describe func(T) (string, labels.Set)) index[T] {
	x := index[T]{all, map[[2]string][]T{}, describe}
	for _, item := range all {
		_, set := describe(item)
		for key, value := range set {
			x.labelled[[2]string{key, value}] = append(x.labelled[[2]string{key, value}], item)
		}
	}
	return x
}

func (x index[T]) find(selector labels.Selector, watches func(namespace string) bool) []T {
	candidates := x.all
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if value, exact := selector.RequiresExactMatch(r.Key()); exact && len(x.labelled[[2]string{r.Key(), value}]) < len(candidates) {
			candidates = x.labelled[[2]string{r.Key(), value}]
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(item T) bool {
		namespace, set := x.describe(item)
		return !watches(namespace) || !selector.Matches(set)
	})
}
