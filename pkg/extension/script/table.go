package script

import (
	"errors"
	"maps"
	"slices"

	"go.starlark.net/starlark"
)

// Table works as a dict does, but makes each value when a script first asks for it, and remembers
// which keys the script has touched. So a script that touches little costs little.
type Table struct {
	dict *starlark.Dict
	load func(key string) starlark.Value
	// loaded holds the values that load has made.
	loaded  map[string]starlark.Value
	touched map[string]bool
	// named holds the keys that the script has asked for by name.
	named map[string]bool
	// whole is set once every value is made, and any key may have changed.
	whole bool
}

// unmade stands for a value in the dict until it is made.
type unmade = Opaque[struct{}]

// NewTable returns a table with some keys.
func NewTable(keys []string, load func(key string) starlark.Value) *Table {
	t := &Table{
		dict: starlark.NewDict(len(keys)), load: load,
		loaded: map[string]starlark.Value{}, touched: map[string]bool{}, named: map[string]bool{},
	}
	for _, key := range keys {
		_ = t.dict.SetKey(starlark.String(key), new(unmade)) // A new dict takes any string.
	}
	return t
}

// Change is what has become of one key.
type Change struct {
	Key string
	// Value is nil if the key is gone. It may be the value that was loaded, edited or not.
	Value starlark.Value
}

// Touched lists the keys that the script has read or written since the last call.
func (t *Table) Touched() ([]Change, error) {
	if t.whole {
		for _, key := range t.dict.Keys() {
			name, ok := starlark.AsString(key)
			if !ok {
				return nil, errNotString
			}
			t.touched[name] = true
		}
	}
	var changes []Change
	for _, key := range slices.Sorted(maps.Keys(t.touched)) {
		value, found, _ := t.Get(starlark.String(key))
		if !found {
			value = nil
		}
		changes = append(changes, Change{key, value})
	}
	clear(t.touched)
	t.whole = false
	return changes, nil
}

// Named tells whether the script has asked for a key by name, and not only in passing.
func (t *Table) Named(key string) bool { return t.named[key] }

var errNotString = errors.New("every key must be a string")

func (t *Table) touch(key starlark.Value) {
	if name, ok := starlark.AsString(key); ok {
		t.touched[name], t.named[name] = true, true
	}
}

// made gives the value for what the dict holds. The dict keeps the stand-in, since a loop over the
// keys forbids any change to it.
func (t *Table) made(key, held starlark.Value) starlark.Value {
	if _, waiting := held.(*unmade); !waiting {
		return held
	}
	name, _ := starlark.AsString(key)
	if t.loaded[name] == nil {
		t.loaded[name] = t.load(name)
	}
	return t.loaded[name]
}

func (t *Table) Get(key starlark.Value) (starlark.Value, bool, error) {
	held, found, err := t.dict.Get(key)
	if !found {
		return held, found, err
	}
	t.touch(key)
	return t.made(key, held), true, nil
}

func (t *Table) SetKey(key, value starlark.Value) error {
	if _, ok := key.(starlark.String); !ok {
		return errNotString
	}
	t.touch(key)
	return t.dict.SetKey(key, value)
}

func (t *Table) Items() []starlark.Tuple {
	items := t.dict.Items()
	for _, item := range items {
		item[1] = t.made(item[0], item[1])
	}
	t.whole = true
	return items
}

// Attr gives a dict's methods.
func (t *Table) Attr(name string) (starlark.Value, error) {
	method, err := t.dict.Attr(name)
	if method == nil || name == "keys" {
		return method, err
	}
	return Function(name, func(c *Call) (starlark.Value, error) { return t.call(c, method) }), nil
}

func (t *Table) call(c *Call, method starlark.Value) (starlark.Value, error) {
	switch c.Name {
	case "items", "values":
		var list []starlark.Value
		for _, item := range t.Items() {
			list = append(list, map[bool]starlark.Value{true: item, false: item[1]}[c.Name == "items"])
		}
		return starlark.NewList(list), c.Unpack()
	case "clear", "popitem":
		for _, key := range t.dict.Keys() {
			t.touch(key)
		}
	case "update":
		t.whole = true
	}
	result, err := starlark.Call(c.Thread, method, c.Args, c.Kwargs)
	switch {
	case err != nil, c.Name == "clear", c.Name == "update":
		return result, err
	case c.Name == "popitem":
		item := result.(starlark.Tuple)
		return starlark.Tuple{item[0], t.made(item[0], item[1])}, nil
	}
	t.touch(c.Args[0]) // That leaves get, pop and setdefault.
	return t.made(c.Args[0], result), nil
}

// These implement the rest of a dict.

func (t *Table) AttrNames() []string        { return t.dict.AttrNames() }
func (t *Table) Iterate() starlark.Iterator { return t.dict.Iterate() }
func (t *Table) Len() int                   { return t.dict.Len() }
func (t *Table) Type() string               { return "mapping" }
func (t *Table) Freeze()                    { t.dict.Freeze() }
func (t *Table) Truth() starlark.Bool       { return t.dict.Truth() }
func (t *Table) Hash() (uint32, error)      { return t.dict.Hash() }

// String shows only the keys: a value may hold the table itself.
func (t *Table) String() string { return "mapping(" + starlark.NewList(t.dict.Keys()).String() + ")" }
