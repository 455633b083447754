package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"
)

// Value converts what a JSON or YAML decoder gives. Keys come in sorted order.
func Value(plain any) starlark.Value {
	switch v := plain.(type) {
	case nil:
		return starlark.None
	case starlark.Value:
		return v
	case string:
		return starlark.String(v)
	case bool:
		return starlark.Bool(v)
	case int:
		return starlark.MakeInt(v)
	case int32:
		return starlark.MakeInt(int(v))
	case int64:
		return starlark.MakeInt64(v)
	case uint64:
		return starlark.MakeUint64(v)
	case float64:
		return starlark.Float(v)
	case time.Time:
		return starlark.String(v.Format(time.RFC3339Nano))
	case []any:
		return List(v)
	case []string:
		return List(v)
	case map[string]any:
		return Dict(v)
	case map[string]string:
		return Dict(v)
	case map[any]any:
		named := make(map[string]any, len(v))
		for key, inner := range v {
			named[fmt.Sprint(key)] = inner
		}
		return Dict(named)
	}
	return starlark.String(fmt.Sprint(plain))
}

// List converts a slice.
func List[T any](items []T) *starlark.List {
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = Value(item)
	}
	return starlark.NewList(values)
}

// Dict converts a map.
func Dict[T any](entries map[string]T) *starlark.Dict {
	dict := starlark.NewDict(len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		_ = dict.SetKey(starlark.String(key), Value(entries[key])) // A new dict takes any string.
	}
	return dict
}

// Opaque is a value that only the program reads. As data it is null.
type Opaque[T any] struct{ Held T }

func (Opaque[T]) String() string       { return "<opaque>" }
func (Opaque[T]) Type() string         { return "opaque" }
func (Opaque[T]) Freeze()              {}
func (Opaque[T]) Truth() starlark.Bool { return true }
func (Opaque[T]) Hash() (uint32, error) {
	return 0, errors.New("unhashable type: opaque")
}

func (Opaque[T]) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// Limits on the data that comes out of a script. A list that holds itself, or one list many times
// over, is small within the script and endless outside.
const (
	maxDataSize  = 256 << 20
	maxDataDepth = 100
)

// Reader converts values to what a JSON decoder would give. Its limit is on all of them together.
type Reader struct{ size int }

// Plain converts a value.
func (r *Reader) Plain(value starlark.Value) (any, error) { return r.plain(value, 0) }

func (r *Reader) plain(value starlark.Value, depth int) (any, error) {
	const overhead = 128
	text, isText := Text(value)
	if r.size += overhead + len(text); r.size > maxDataSize || depth > maxDataDepth {
		return nil, fmt.Errorf("the data comes to more than %d MiB or nests more than %d deep, which are the limits", maxDataSize>>20, maxDataDepth)
	}
	if isText {
		return text, nil
	}
	switch v := value.(type) {
	case starlark.NoneType, interface{ MarshalJSON() ([]byte, error) }:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Float:
		return float64(v), nil
	case starlark.Int:
		if number, fits := v.Int64(); fits {
			return number, nil
		}
		return nil, errors.New("a number is too large")
	case starlark.IterableMapping:
		return r.mapping(v, depth)
	case starlark.Iterable:
		list := []any{}
		for item := range starlark.Elements(v) {
			plain, err := r.plain(item, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, plain)
		}
		return list, nil
	}
	return nil, fmt.Errorf("a %s is not data: use strings, numbers, booleans, lists and dicts", value.Type())
}

func (r *Reader) mapping(v starlark.IterableMapping, depth int) (any, error) {
	entries := map[string]any{}
	for _, item := range v.Items() {
		key, err := r.plain(item[0], depth+1)
		if err != nil {
			return nil, err
		}
		if entries[fmt.Sprint(key)], err = r.plain(item[1], depth+1); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Text reads a string, or bytes.
func Text(value starlark.Value) (string, bool) {
	if data, ok := value.(starlark.Bytes); ok {
		return string(data), true
	}
	return starlark.AsString(value)
}

// Field follows keys through nested dicts. It gives None where one is missing.
func Field(value starlark.Value, keys ...string) starlark.Value {
	for _, key := range keys {
		mapping, ok := value.(starlark.Mapping)
		if !ok {
			return starlark.None
		}
		if value, ok, _ = mapping.Get(starlark.String(key)); !ok {
			return starlark.None
		}
	}
	return value
}

// TextField is Field for a string. It gives "" for anything else.
func TextField(value starlark.Value, keys ...string) string {
	return TextOf(Field(value, keys...))
}

// Function makes a built-in function.
func Function(name string, call func(*Call) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return call(&Call{thread, name, args, kwargs})
	})
}

// Call is one call of a built-in function.
type Call struct {
	Thread *starlark.Thread
	Name   string
	Args   starlark.Tuple
	Kwargs []starlark.Tuple
}

// Unpack reads the arguments, as starlark.UnpackArgs does.
func (c *Call) Unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.Name, c.Args, c.Kwargs, pairs...)
}

// TextOf gives a string's text, or "" for anything else.
func TextOf(value starlark.Value) string {
	text, _ := Text(value)
	return text
}
