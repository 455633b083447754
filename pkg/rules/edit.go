package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/rules/shape"
)

// absent is the value of a field that is not there, or is to be removed. Kubernetes reads null the
// same way.
var absent any

// ErrNoField is the cause of a Failure whose path names a field that the kind does not have.
var ErrNoField = errors.New("there is no field")

var errNoItem = errors.New("no item of the list fits the path")

// editor walks a path and changes what is at its end. It copies each map and list on the way.
type editor struct {
	// change gives a field's new value.
	change func(old any, s *shape.Shape) (any, error)
	// deletes is set if a path that leads nowhere is no error.
	deletes bool
}

// edit returns the new value of a node, whose own name is given.
func (e *editor) edit(node any, name string, s *shape.Shape, p path) (any, error) {
	if len(p) == 0 {
		return e.change(node, s)
	}
	entries, isMap := node.(map[string]any)
	items, isList := node.([]any)
	switch {
	case p[0].named() && (isMap || node == absent) && s.Type != shape.List && !s.Type.Scalar():
		key, rest := splitKey(entries, name, s, p)
		return e.editEntries(entries, s, []string{key}, rest)
	case p[0].kind == stepEach && (isMap || node == absent && s.Type == shape.Object):
		return e.editEntries(entries, s, slices.Sorted(maps.Keys(entries)), p[1:])
	case !p[0].named() && (isList || node == absent) && s.Item() != nil:
		return e.editItems(items, name, s.Item(), p)
	case p[0].named():
		return nil, fmt.Errorf("%s is not a mapping, so it has no %q", name, p[0].name)
	}
	return nil, fmt.Errorf("%s is not a list", name)
}

// keyedByUser names the fields that hold flat maps, for kinds whose shape is unknown.
var keyedByUser = []string{"data", "stringData", "labels", "annotations", "matchLabels", "nodeSelector"}

// splitKey takes the next key off a path. In a flat map the whole rest of the path is the key.
func splitKey(entries map[string]any, name string, s *shape.Shape, p path) (key string, rest path) {
	flat := s.Flat()
	if len(p) > 1 && !flat && len(s.Fields) == 0 && (s.Elem == nil || s.Elem.Type == shape.Any) {
		_, nested := entries[p[0].name].(map[string]any)
		whole, _ := p.asKey()
		flat = !nested && (slices.Contains(keyedByUser, name) || entries[whole] != absent)
	}
	if flat {
		if key, ok := p.asKey(); ok {
			return key, nil
		}
	}
	return p[0].name, p[1:]
}

func (e *editor) editEntries(entries map[string]any, s *shape.Shape, keys []string, rest path) (any, error) {
	edited := cloneEntries(entries)
	for _, key := range keys {
		field, err := fieldShape(s, key)
		if err != nil {
			return nil, err
		}
		value, err := e.edit(entries[key], key, field, rest)
		if err != nil {
			return nil, err
		}
		setEntry(edited, key, value)
	}
	if entries == nil && len(edited) == 0 {
		return absent, nil
	}
	return edited, nil
}

func cloneEntries(entries map[string]any) map[string]any {
	if entries == nil {
		return map[string]any{}
	}
	return maps.Clone(entries)
}

func setEntry(entries map[string]any, key string, value any) {
	if value == absent {
		delete(entries, key)
	} else {
		entries[key] = value
	}
}

func fieldShape(s *shape.Shape, key string) (*shape.Shape, error) {
	switch field := s.Field(key); {
	case key == "":
		return nil, errors.New("the path has an empty name: remove the spare dot")
	case field == nil:
		return nil, fmt.Errorf("%w %q: the nearest is %q", ErrNoField, key, config.Nearest(key, slices.Sorted(maps.Keys(s.Fields))))
	default:
		return field, nil
	}
}

// editItems edits the items that a step picks. Of several, it is enough that one has the rest of
// the path, as when only some containers have a variable.
func (e *editor) editItems(items []any, name string, s *shape.Shape, p path) (any, error) {
	edited := make([]any, 0, len(items))
	found := e.deletes || p[0].kind == stepEach && len(items) == 0
	for i, item := range items {
		if p[0].picks(i, item) {
			switch value, err := e.edit(item, "an item of "+name, s, p[1:]); {
			case errors.Is(err, errNoItem):
			case err != nil:
				return nil, err
			case value == absent:
				found = true
				continue
			default:
				item, found = value, true
			}
		}
		edited = append(edited, item)
	}
	switch {
	case !found:
		return nil, errNoItem
	case items == nil:
		return absent, nil
	}
	return edited, nil
}

func (s step) picks(index int, item any) bool {
	if s.kind == stepMatch {
		entries, _ := item.(map[string]any)
		return entries[s.name] != absent && fmt.Sprint(entries[s.name]) == s.value
	}
	return s.kind == stepEach || s.index == index
}
