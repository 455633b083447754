package manifest

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Set holds objects by type, namespace and name. Its lists are sorted in that order, so that the
// order of the input never shows in the output. The zero value is empty.
//
// Hooks of different events may share a name, with each other and with a regular object, since each
// exists at its own time.
type Set struct {
	byKind map[string]map[identity]*Object
	// hooks lists the hooks of each name.
	hooks map[identity][]*Object
	// events is the time from which Get looks.
	events []string
}

type identity struct{ typ, namespace, name, events string }

func (o *Object) identity() identity {
	id := identity{typ: o.Type(), namespace: o.Namespace, name: o.Name}
	if len(o.Annotations) > 0 && o.hasTwins() {
		id.events = strings.Join(slices.Sorted(slices.Values(o.Hooks())), ",")
	}
	return id
}

// hasTwins tells whether it can matter which of two objects of one name is there at some time. Of a
// Service or a claim, one stands for both.
func (o *Object) hasTwins() bool {
	template, _ := o.PodTemplate()
	return template != nil || o.Is("ConfigMap") || o.Is("Secret")
}

func (id identity) regular() identity { return identity{id.typ, id.namespace, id.name, ""} }

// During gives a view in which Get prefers the hooks of some events, as a hook's pod finds them.
func (s *Set) During(events []string) *Set { return &Set{s.byKind, s.hooks, events} }

// NewSet indexes objects. Of two with one identity, the later stays.
func NewSet(objects ...*Object) *Set {
	s := &Set{}
	for _, o := range objects {
		s.Put(o)
	}
	return s
}

// Put adds an object, and returns the one that it replaces, if any.
func (s *Set) Put(o *Object) (replaced *Object) {
	if s.byKind == nil {
		s.byKind, s.hooks = map[string]map[identity]*Object{}, map[identity][]*Object{}
	}
	if s.byKind[o.Kind] == nil {
		s.byKind[o.Kind] = map[identity]*Object{}
	}
	id := o.identity()
	if replaced = s.byKind[o.Kind][id]; replaced != nil {
		if events := replaced.Hooks(); !slices.Equal(events, o.Hooks()) && !o.hasTwins() {
			if len(events) > 0 {
				s.byKind[o.Kind][id] = o
			}
			return nil
		}
		s.Remove(replaced)
	}
	if s.byKind[o.Kind][id] = o; id.events != "" {
		s.hooks[id.regular()] = sorted(append(s.hooks[id.regular()], o))
	}
	return replaced
}

// Remove takes an object out.
func (s *Set) Remove(o *Object) {
	id := o.identity()
	if delete(s.byKind[o.Kind], id); id.events != "" && s.hooks != nil {
		s.hooks[id.regular()] = slices.DeleteFunc(s.hooks[id.regular()], func(hook *Object) bool { return hook.identity() == id })
	}
}

// Get finds an object by its Type, namespace and name. It returns nil if there is none. Of several,
// it gives the regular one, or else the one that an install leaves.
func (s *Set) Get(typ, namespace, name string) *Object {
	id := identity{typ: typ, namespace: namespace, name: name}
	hooks := s.hooks[id]
	if len(hooks) == 0 {
		return s.byKind[bareKind(typ)][id]
	}
	hookOf := func(events ...string) *Object {
		for _, event := range events {
			if i := slices.IndexFunc(hooks, func(o *Object) bool { return slices.Contains(o.Hooks(), event) }); i >= 0 {
				return hooks[i]
			}
		}
		return nil
	}
	return cmp.Or(hookOf(s.events...), s.byKind[bareKind(typ)][id], hookOf(PreInstall, PostInstall), hooks[0])
}

// Of lists the objects of some kinds, as Object.Is reads them.
func (s *Set) Of(kinds ...string) []*Object {
	var found []*Object
	for _, kind := range kinds {
		for _, o := range s.byKind[bareKind(kind)] {
			if o.Is(kind) {
				found = append(found, o)
			}
		}
	}
	return slices.Compact(sorted(found))
}

// All lists every object.
func (s *Set) All() []*Object {
	var found []*Object
	for _, objects := range s.byKind {
		for _, o := range objects {
			found = append(found, o)
		}
	}
	return sorted(found)
}

// Releases gives the release of each template that the objects come from. Of several, it is the first by name.
func (s *Set) Releases() map[string]*Release {
	byFile := map[string]*Release{}
	for _, objects := range s.byKind {
		for _, o := range objects {
			if other := byFile[o.File]; o.Release != nil && (other == nil || o.Release.Name < other.Name) {
				byFile[o.File] = o.Release
			}
		}
	}
	return byFile
}

// ConfigMap returns a ConfigMap, or nil.
func (s *Set) ConfigMap(namespace, name string) *corev1.ConfigMap {
	return value[*corev1.ConfigMap](s.Get("ConfigMap", namespace, name))
}

// Secret returns a Secret, or nil.
func (s *Set) Secret(namespace, name string) *corev1.Secret {
	return value[*corev1.Secret](s.Get("Secret", namespace, name))
}

// Service returns a Service, or nil.
func (s *Set) Service(namespace, name string) *corev1.Service {
	return value[*corev1.Service](s.Get("Service", namespace, name))
}

func value[T any](o *Object) (typed T) {
	if o != nil {
		typed, _ = o.Value.(T)
	}
	return typed
}

func bareKind(typ string) string {
	kind, _, _ := strings.Cut(typ, ".")
	return kind
}

func sorted(objects []*Object) []*Object {
	slices.SortFunc(objects, func(a, b *Object) int {
		if order := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion)); order != 0 {
			return order
		}
		return cmp.Compare(a.identity().events, b.identity().events)
	})
	return objects
}
