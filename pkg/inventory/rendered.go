package inventory

import (
	"bytes"
	"slices"

	"dekube/pkg/manifest"
)

// Rendered is what a chart has given for one revision of a release.
type Rendered struct {
	Revision int      `json:"revision,omitempty"`
	Objects  []Object `json:"objects,omitempty"`
	// Notes is NOTES.txt, with the values of Secrets masked.
	Notes string `json:"notes,omitempty"`
}

// Object is one of a chart's, as it was read.
type Object struct {
	File      string `json:"file"`
	Namespace string `json:"namespace,omitempty"`
	JSON      []byte `json:"json"`
}

// IsKept leaves out the definitions of resources: they are large, and the install rendering's serve for any other.
func IsKept(o *manifest.Object) bool { return o.Kind != "CustomResourceDefinition" }

// Keep gives objects in their saved form.
func Keep(objects []*manifest.Object) (kept []Object) {
	for _, o := range objects {
		if IsKept(o) {
			kept = append(kept, Object{o.File, o.Namespace, o.JSON()})
		}
	}
	return kept
}

// Decode gives the objects back, as those of a release.
func (r Rendered) Decode(release *manifest.Release) ([]*manifest.Object, error) {
	objects := make([]*manifest.Object, len(r.Objects))
	for i, kept := range r.Objects {
		o, err := manifest.FromJSON(kept.JSON, kept.File, 0)
		if err != nil {
			return nil, err
		}
		o.SetNamespace(kept.Namespace)
		objects[i], o.Release = o, release
	}
	return objects, nil
}

// SameObjects tells whether two renderings differ in no more than their order and their notes.
func (r Rendered) SameObjects(other Rendered) bool {
	texts := func(r Rendered) (all [][]byte) {
		for _, o := range r.Objects {
			all = append(all, o.JSON)
		}
		slices.SortFunc(all, bytes.Compare)
		return all
	}
	return slices.EqualFunc(texts(r), texts(other), bytes.Equal)
}
