package model

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/yamltree"
)

// Literal gives any value as a YAML tree, without the empty fields of its structs. Encode that in
// place of the value: on its own, the encoder damages a text that starts with white space.
func Literal(value any) *yaml.Node { return (&treeBuilder{}).node(reflect.ValueOf(value), false) }

// Escaped is Literal for a value that goes in a Compose file.
func Escaped(value any) *yaml.Node {
	return (&treeBuilder{escape: true}).node(reflect.ValueOf(value), false)
}

// treeBuilder makes YAML trees of the model. yaml.Node.Encode would write and parse each value on
// the way, and could not escape it.
type treeBuilder struct {
	escape bool
	spare  []yaml.Node
}

func (b *treeBuilder) new(n yaml.Node) *yaml.Node {
	if len(b.spare) == 0 {
		b.spare = make([]yaml.Node, 32)
	}
	made := &b.spare[0]
	*made, b.spare = n, b.spare[1:]
	return made
}

func (b *treeBuilder) node(v reflect.Value, flow bool) *yaml.Node {
	if v.IsValid() && v.Kind() != reflect.Pointer && v.Type().PkgPath() != "" {
		if short, ok := v.Interface().(interface{ written() any }); ok {
			return b.node(reflect.ValueOf(short.written()), flow)
		}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return b.node(v.Elem(), flow)
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[Plain]() && !HasVariable(v.String()) {
			return b.new(yaml.Node{Kind: yaml.ScalarNode, Value: v.String()})
		}
		return b.text(v.String())
	case reflect.Slice:
		return b.sequence(v, flow)
	case reflect.Map:
		return b.entries(b.new(yaml.Node{Kind: yaml.MappingNode}), v)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[yaml.Node]() {
			return b.given(new(v.Interface().(yaml.Node)))
		}
		return b.fields(v)
	case reflect.Float64:
		return b.new(yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(v.Float(), 'f', -1, 64)})
	case reflect.Invalid:
	default:
		return b.new(yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v.Interface())})
	}
	return b.new(yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"})
}

func (b *treeBuilder) text(text string) *yaml.Node {
	switch {
	case text == unset && b.escape:
		return b.node(reflect.Value{}, false)
	case b.escape:
		text = Escape(text)
	}
	return b.new(yamltree.Text(text))
}

// given copies a tree that a user has written.
func (b *treeBuilder) given(n *yaml.Node) *yaml.Node {
	if n.Tag == "!!str" {
		return b.text(n.Value)
	}
	return mapContent(n, func(i int, item *yaml.Node) *yaml.Node {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			return item
		}
		return b.given(item)
	})
}

// sequence puts a list on one line if its field asks for that and the line is short.
func (b *treeBuilder) sequence(v reflect.Value, flow bool) *yaml.Node {
	const widest = 90
	list, width := b.new(yaml.Node{Kind: yaml.SequenceNode, Content: make([]*yaml.Node, v.Len())}), 0
	for i := range list.Content {
		item := b.node(v.Index(i), false)
		list.Content[i] = item
		width += len(item.Value) + len(", ")
		flow = flow && width <= widest && !strings.Contains(item.Value, "\n")
	}
	if flow {
		list.Style = yaml.FlowStyle
		for _, item := range list.Content {
			if strings.ContainsAny(item.Value, ":?") { // Parsers disagree on these within brackets.
				item.Style = yaml.DoubleQuotedStyle
			}
		}
	}
	return list
}

func (b *treeBuilder) entries(mapping *yaml.Node, m reflect.Value) *yaml.Node {
	type entry struct {
		key   string
		value reflect.Value
	}
	entries := make([]entry, 0, m.Len())
	for key, value := range m.Seq2() {
		if key.Kind() == reflect.String {
			entries = append(entries, entry{key.String(), value})
		} else {
			entries = append(entries, entry{fmt.Sprint(key.Interface()), value})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	for _, e := range entries {
		mapping.Content = append(mapping.Content, b.new(yamltree.Text(e.key)), b.node(e.value, false))
	}
	return mapping
}

// fields leaves out every field that is empty.
func (b *treeBuilder) fields(v reflect.Value) *yaml.Node {
	mapping := b.new(yaml.Node{Kind: yaml.MappingNode})
	for i := range v.NumField() {
		value := v.Field(i)
		if value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0 && value.Type() != reflect.TypeFor[Command]() {
			continue
		}
		switch name, option, _ := strings.Cut(v.Type().Field(i).Tag.Get("yaml"), ","); {
		case option == "inline":
			b.entries(mapping, value)
		case name != "-":
			mapping.Content = append(mapping.Content, b.new(yamltree.Text(name)), b.node(value, option == "flow"))
		}
	}
	return mapping
}

// Unset tells whether a node of a Literal tree stands for a name that takes the host's value.
func Unset(n *yaml.Node) bool { return n.Value == unset }
