package apply

import (
	"maps"
	"slices"
	"sync"

	"dekube/pkg/mirror"
)

// Index holds what is known of the copies, and of other objects that stand where a copy belongs.
// The zero value is empty. It is safe for concurrent use.
type Index struct {
	mu      sync.RWMutex
	byPlace map[mirror.Ref]*mirror.Copy
	// bySource holds the places of each source's copies, whatever their origin.
	bySource map[mirror.Ref]map[place]bool
}

// place is a mirror.Ref without its kind, which is most of a Ref's size.
type place struct{ namespace, name string }

// Get returns nil where nothing is known to be.
func (x *Index) Get(at mirror.Ref) *mirror.Copy {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.byPlace[at]
}

// CopiesOf lists the places of the copies that name a source, whatever their origin.
func (x *Index) CopiesOf(source mirror.Ref) []mirror.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var places []mirror.Ref
	for at := range x.bySource[source] {
		places = append(places, mirror.Ref{Kind: source.Kind, Namespace: at.namespace, Name: at.name})
	}
	return places
}

// Holding lists the places of the copies that a source owns.
func (x *Index) Holding(source *mirror.Source) []mirror.Ref {
	return slices.DeleteFunc(x.CopiesOf(source.Ref), func(at mirror.Ref) bool { return !source.Owns(x.Get(at)) })
}

// All returns a snapshot.
func (x *Index) All() map[mirror.Ref]*mirror.Copy {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return maps.Clone(x.byPlace)
}

// Forget drops what is known of a place.
func (x *Index) Forget(at mirror.Ref) { x.put(at, nil) }

func (x *Index) put(at mirror.Ref, c *mirror.Copy) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if old := x.byPlace[at]; old != nil && old.Owner != nil {
		source := old.Owner.Source(at.Kind)
		if delete(x.bySource[source], place{at.Namespace, at.Name}); len(x.bySource[source]) == 0 {
			delete(x.bySource, source)
		}
	}
	if c == nil {
		delete(x.byPlace, at)
		return
	}
	if x.byPlace == nil {
		x.byPlace, x.bySource = map[mirror.Ref]*mirror.Copy{}, map[mirror.Ref]map[place]bool{}
	}
	if x.byPlace[at] = c; c.Owner != nil {
		source := c.Owner.Source(at.Kind)
		if x.bySource[source] == nil {
			x.bySource[source] = map[place]bool{}
		}
		x.bySource[source][place{at.Namespace, at.Name}] = true
	}
}
