package generated

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"

	"dekube/pkg/manifest"
	"dekube/pkg/state"
)

// Keeper keeps the generated values of one object where no state is saved, and an earlier rendering
// lives on in a cluster instead.
type Keeper struct {
	path string
	// fresh holds the texts of the fields that have a generated value in them.
	fresh map[string]string
}

// Keepers returns a Keeper for each object that has generated values, going by the state that Replay
// left when it rendered them.
func Keepers(saved *state.State, objects []*manifest.Object, namespace string) (map[*manifest.Object]*Keeper, error) {
	generated := map[string]bool{}
	for _, entry := range saved.Names(releasePrefix) {
		b, err := readValues(saved, entry)
		if err != nil {
			return nil, err
		}
		maps.Copy(generated, b.locatedFields())
	}
	keepers := map[*manifest.Object]*Keeper{}
	for _, o := range objects {
		u, err := o.Unstructured()
		if err != nil {
			return nil, err
		}
		k := &Keeper{path: objectPath(o, namespace), fresh: map[string]string{}}
		for field, text := range k.texts(u.Object) {
			if generated[field] {
				k.fresh[field], keepers[o] = text, k
			}
		}
	}
	return keepers, nil
}

// texts gives an object's strings by field. It leaves out a list of several, whose items share a field.
func (k *Keeper) texts(object map[string]any) map[string]string {
	texts, seen := map[string]string{}, map[string]bool{}
	editValue(runtime.DeepCopyJSON(object), k.path, func(field, text string) string {
		if texts[field] = text; seen[field] {
			delete(texts, field)
		}
		seen[field] = true
		return text
	})
	return texts
}

// Keep returns the object with the earlier texts in its generated fields, unless something else has
// set them since it was rendered.
func (k *Keeper) Keep(object, earlier map[string]any) map[string]any {
	old := k.texts(earlier)
	return editValue(runtime.DeepCopyJSON(object), k.path, func(field, text string) string {
		fresh, generated := k.fresh[field]
		if kept, had := old[field]; had && generated && text == fresh {
			return kept
		}
		return text
	}).(map[string]any)
}
