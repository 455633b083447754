// Package fakeapi is an API server for unit tests, in the test's own process. It stores objects of any
// resource in the core group, and has what mirroring relies on: resource versions, preconditions, field
// managers, dry runs, paged lists, label selectors and watches. It sets no defaults and validates nothing.
package fakeapi

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Key is the place of an object. A namespace has the resource "namespaces" and no Namespace.
type Key struct{ Resource, Namespace, Name string }

// Request is a request to the server, with a verb as RBAC spells it.
type Request struct {
	Verb string
	Key
}

// Write is a change that a client has made. Old is nil for a create.
type Write struct {
	Request
	Old *unstructured.Unstructured
}

type event struct {
	key    Key
	Type   watch.EventType `json:"type"`
	Object map[string]any  `json:"object"`
}

// Server is safe for concurrent use.
type Server struct {
	// Config is that of a client.
	Config *rest.Config

	mu      sync.Mutex
	objects map[Key]*unstructured.Unstructured
	// events holds every change. A resource version is a length of this list.
	events []event
	// changed is closed and replaced at each change.
	changed chan struct{}
	writes  []Write
	hook    func(Request) error
}

// Start starts a server with some namespaces. It runs until the test ends.
func Start(t interface{ Cleanup(func()) }, namespaces ...string) *Server {
	s := &Server{objects: map[Key]*unstructured.Unstructured{}, changed: make(chan struct{})}
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.Config = &rest.Config{Host: listener.URL}
	for _, name := range namespaces {
		s.Create(Key{Resource: "namespaces", Name: name}, &unstructured.Unstructured{}, "kubectl")
	}
	return s
}

// Hook sets a function that runs before each request, and that may refuse it with an API error.
func (s *Server) Hook(hook func(Request) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Get returns a copy of an object, or nil.
func (s *Server) Get(key Key) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key].DeepCopy()
}

// Keys lists the places of a resource's objects, sorted.
func (s *Server) Keys(resource string) []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keys(Key{Resource: resource})
}

func (s *Server) keys(collection Key) (keys []Key) {
	for key := range s.objects {
		if collection.holds(key) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	return keys
}

func (k Key) holds(key Key) bool {
	return k.Resource == key.Resource && (k.Namespace == "" || k.Namespace == key.Namespace)
}

// Create stores a new object in a place, whatever was there, as written by some field manager.
func (s *Server) Create(key Key, object *unstructured.Unstructured, manager string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(key, s.stamp(key, object.DeepCopy(), nil, manager))
}

// Edit changes an object as a user would, if it exists.
func (s *Server) Edit(key Key, edit func(*unstructured.Unstructured)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.objects[key]; old != nil {
		edited := old.DeepCopy()
		edit(edited)
		s.store(key, s.stamp(key, edited, old, "kubectl-edit"))
	}
}

// Delete deletes an object as a user would, if it exists.
func (s *Server) Delete(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[key] != nil {
		s.store(key, nil)
	}
}

// Writes returns the changes that clients have made since the last call, in their order.
func (s *Server) Writes() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	return writes
}

// stamp sets the metadata that is the server's to set.
func (s *Server) stamp(key Key, object, old *unstructured.Unstructured, manager string) *unstructured.Unstructured {
	version := len(s.events) + 1
	uid, managers := types.UID(fmt.Sprint("uid-", version)), []metav1.ManagedFieldsEntry(nil)
	if old != nil {
		uid, managers = old.GetUID(), old.GetManagedFields()
	}
	if entry := (metav1.ManagedFieldsEntry{Manager: manager}); !slices.Contains(managers, entry) {
		managers = append(managers, entry)
	}
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	object.SetUID(uid)
	object.SetResourceVersion(strconv.Itoa(version))
	object.SetManagedFields(managers)
	return object
}

// store deletes the object in a place if it is given nil.
func (s *Server) store(key Key, object *unstructured.Unstructured) {
	change := watch.Modified
	if old := s.objects[key]; object == nil {
		change, object = watch.Deleted, old.DeepCopy()
		object.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
		delete(s.objects, key)
	} else if s.objects[key] = object; old == nil {
		change = watch.Added
	}
	s.events = append(s.events, event{key, change, object.Object})
	close(s.changed)
	s.changed = make(chan struct{})
}
