package extension

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/extension/script"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

func (s *session) showObject(o *manifest.Object) starlark.Value {
	if secret, ok := o.Value.(*corev1.Secret); ok {
		for _, value := range secret.Data {
			s.secrets.expose(string(value), base64.StdEncoding.EncodeToString(value))
		}
	}
	return objectValue(o)
}

func objectValue(o *manifest.Object) starlark.Value {
	u, err := o.Unstructured()
	if err != nil { // Every object was decoded once already.
		return starlark.None
	}
	return script.Dict(u.Object)
}

func (s *session) showObjects(objects []*manifest.Object) starlark.Value {
	list := make([]starlark.Value, len(objects))
	for i, o := range objects {
		list[i] = s.showObject(o)
	}
	return starlark.NewList(list)
}

func (s *session) showManifests() (starlark.Value, error) {
	byKind := map[string][]*manifest.Object{}
	for _, o := range s.Objects.All() {
		byKind[o.Kind] = append(byKind[o.Kind], o)
	}
	return frozen(script.NewTable(sortedKeys(byKind), func(kind string) starlark.Value { return frozen(s.showObjects(byKind[kind])) })), nil
}

type tableKey struct{ kind, key string }

// tables gives the attribute of each kind that a script may write.
var tables = [][2]string{{"Secret", "secrets"}, {"ConfigMap", "configmaps"}}

func (s *session) showTable(kind string) starlark.Value {
	byKey := keyed(s.Objects.Of(kind))
	for key, o := range byKey {
		s.objectOf[tableKey{kind, key}] = o
	}
	return script.NewTable(sortedKeys(byKey), func(key string) starlark.Value { return s.showObject(byKey[key]) })
}

// readObjects takes back the ConfigMaps and Secrets.
func (s *session) readObjects() error {
	for _, pair := range tables {
		kind, attribute := pair[0], pair[1]
		table, shown := s.shown[attribute].(*script.Table)
		if !shown {
			continue
		}
		changes, err := table.Touched()
		if err != nil {
			return fmt.Errorf("ctx.%s: %w", attribute, err)
		}
		for _, change := range changes {
			if err := s.readObject(tableKey{kind, change.Key}, change.Value); err != nil {
				return fmt.Errorf("ctx.%s[%q]: %w", attribute, change.Key, err)
			}
		}
	}
	return nil
}

func (s *session) readObject(at tableKey, value starlark.Value) error {
	old := s.objectOf[at]
	if old != nil && value != nil && same(objectValue(old), value) {
		return nil
	}
	if delete(s.objectOf, at); old != nil {
		s.Objects.Remove(old)
	}
	if value == nil {
		return nil
	}
	u, err := s.unstructured(value)
	if err != nil {
		return err
	}
	namespace, name, qualified := strings.Cut(at.key, "/")
	if !qualified {
		namespace, name = u.GetNamespace(), at.key
	}
	if old != nil {
		namespace = cmp.Or(namespace, old.Namespace)
	}
	u.SetAPIVersion("v1")
	u.SetKind(at.kind)
	u.SetName(name)
	u.SetNamespace(namespace)
	if s.objectOf[at], err = s.put(u, old); err != nil {
		return err
	}
	return s.updateMounted(old, s.objectOf[at])
}

// readManifests adds the objects that a converter has returned.
func (s *session) readManifests(value starlark.Value) error {
	items, err := elements(value)
	for i := 0; i < len(items) && err == nil; i++ {
		var u *unstructured.Unstructured
		if u, err = s.unstructured(items[i]); err == nil {
			_, err = s.put(u, nil)
		}
	}
	if err != nil {
		return fmt.Errorf("manifests: %w", err)
	}
	return nil
}

func (s *session) unstructured(value starlark.Value) (*unstructured.Unstructured, error) {
	plain, err := s.reader.Plain(value)
	object, ok := plain.(map[string]any)
	if err == nil && !ok {
		err = errors.New("an object must be a dict")
	}
	return &unstructured.Unstructured{Object: object}, err
}

// put adds an object in its namespace or, if it names none, in those of the session.
func (s *session) put(u *unstructured.Unstructured, old *manifest.Object) (o *manifest.Object, err error) {
	namespaces, origin, before := []string{u.GetNamespace()}, report.Subject{File: s.extension.File}, ""
	if namespaces[0] == "" {
		namespaces = s.namespaces()
	}
	if old != nil {
		origin, before = old.Subject(), string(bytes.Join(slices.Collect(maps.Values(old.Data())), nil))
	}
	for _, namespace := range namespaces {
		u.SetNamespace(namespace)
		if o, err = manifest.FromValue(u.Object, origin); err != nil {
			return nil, err
		}
		s.Objects.Put(o)
	}
	if o.Is("Secret") {
		for _, value := range o.Data() {
			s.Secrets.Add(string(value))
		}
	} else {
		s.secrets.register(u.Object, before)
	}
	return o, nil
}

// same compares what a script was shown with what it has left.
func same(shown, left starlark.Value) bool {
	const deepest = 200
	equal, err := starlark.EqualDepth(shown, left, deepest)
	return equal && err == nil
}

// elements reads a list, or None.
func elements(value starlark.Value) (items []starlark.Value, err error) {
	list, ok := value.(starlark.Indexable)
	if _, isText := script.Text(value); value != starlark.None && (!ok || isText) {
		return nil, fmt.Errorf("got %s, want a list", value.Type())
	}
	for i := 0; ok && i < list.Len(); i++ {
		items = append(items, list.Index(i))
	}
	return items, nil
}
