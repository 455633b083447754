package rules

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/manifest"
	"dekube/pkg/rules/sandbox"
	"dekube/pkg/rules/shape"
)

// value is what a rule writes, before the field that it goes into has given it a type.
type value struct {
	// kind is Any for null, Object, List, or String for every other scalar.
	kind  shape.Type
	keys  []string
	inner []*value

	// text is a scalar as it was typed, so that 1.10 and 0755 stay so where a text belongs.
	text string
	// typed is the scalar as kubectl would read it.
	typed any
	block bool
	// template is the index of the text's template, or -1.
	template int
}

// newValue reads a value. With a group, texts inside it are templates.
func newValue(n *yaml.Node, templates *sandbox.Group) (*value, error) {
	v := &value{template: -1}
	switch {
	case n.Kind == yaml.ScalarNode && n.Tag == "!!null":
	case n.Kind == yaml.ScalarNode:
		v.kind, v.text, v.typed = shape.String, n.Value, manifest.Scalar(n)
		if text, ok := v.typed.(string); ok {
			v.text = text
		}
		v.block = n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
		if templates != nil && strings.Contains(v.text, "{{") {
			var err error
			v.template, err = templates.Add(v.text)
			return v, err
		}
	default:
		v.kind = shape.List
		if n.Kind == yaml.MappingNode {
			v.kind = shape.Object
		}
		for i, child := range n.Content {
			if v.kind == shape.Object && i%2 == 0 {
				if child.Kind != yaml.ScalarNode {
					return nil, errors.New("a value that starts with {{ must be in quotes")
				}
				v.keys = append(v.keys, child.Value)
				continue
			}
			inner, err := newValue(child, templates)
			if err != nil {
				return nil, err
			}
			v.inner = append(v.inner, inner)
		}
	}
	return v, nil
}

// writer turns values into fields.
type writer struct {
	templates expander
	merges    bool
	// size counts what is written, since one value may go into each item of a long list.
	size int
}

// write returns a field's new value.
func (w *writer) write(v *value, old any, s *shape.Shape) (any, error) {
	if w.size++; w.size > sandbox.MaxOutput {
		return nil, sandbox.ErrOutput
	}
	if v.kind == shape.Any {
		return absent, nil
	}
	wanted := s.Type
	if wanted == shape.Any {
		wanted = shape.TypeOf(old)
	}
	switch {
	case v.kind == shape.String && wanted != shape.Object && wanted != shape.List:
		return w.scalar(v, old, s, wanted)
	case wanted != shape.Any && wanted != v.kind:
		return nil, mismatch(wanted)
	case v.kind == shape.Object:
		return w.object(v, old, s)
	}
	// A list is replaced whole, also inside a merge.
	items := make([]any, 0, len(v.inner))
	for _, inner := range v.inner {
		item, err := w.write(inner, absent, s.Item())
		if err != nil {
			return nil, err
		}
		if item != absent {
			items = append(items, item)
		}
	}
	return items, nil
}

func (w *writer) object(v *value, old any, s *shape.Shape) (any, error) {
	before, _ := old.(map[string]any)
	entries := map[string]any{}
	if w.merges {
		entries = cloneEntries(before)
	}
	for i, key := range v.keys {
		field, err := fieldShape(s, key)
		if err != nil {
			return nil, err
		}
		w.size += len(key)
		entry, err := w.write(v.inner[i], before[key], field)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		setEntry(entries, key, entry)
	}
	return entries, nil
}

// scalar converts a scalar to the wanted type. Where that type is only guessed from the field's old
// value, a scalar that does not fit keeps its own.
func (w *writer) scalar(v *value, old any, s *shape.Shape, wanted shape.Type) (any, error) {
	text, typed, read := v.text, v.typed, absent
	if v.template >= 0 {
		var err error
		if text, read, err = w.templates.expand(v.template, old, s); err != nil {
			return nil, err
		}
	}
	if v.block {
		text = trimBlock(text, read)
	}
	if _, isText := typed.(string); isText {
		typed = text
	}
	if w.size += len(text); w.size > sandbox.MaxOutput {
		return nil, sandbox.ErrOutput
	}
	if result, fits := convert(text, typed, wanted); fits {
		return result, nil
	}
	if s.Type == shape.Any {
		return typed, nil
	}
	return nil, mismatch(wanted)
}

// trimBlock drops the newline that YAML puts after a block scalar, where it would change a value's
// meaning: after a single line, or after a text that the template has read from the field.
func trimBlock(text string, read any) string {
	newlines := func(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }
	spare := strings.IndexByte(text, '\n') == len(text)-1
	if old, _ := read.(string); old != "" {
		spare = newlines(text) > newlines(old)
	}
	if spare {
		return strings.TrimSuffix(text, "\n")
	}
	return text
}

func convert(text string, typed any, wanted shape.Type) (result any, fits bool) {
	switch wanted {
	case shape.String:
		return text, true
	case shape.SecretText:
		return base64.StdEncoding.EncodeToString([]byte(text)), true
	case shape.Base64:
		_, err := base64.StdEncoding.DecodeString(text)
		return text, err == nil
	case shape.Any:
		return typed, true
	}
	if _, isText := typed.(string); isText {
		typed = parseScalar(strings.TrimSpace(text))
	}
	switch typed.(type) {
	case bool:
		if wanted == shape.Boolean {
			return typed, true
		}
	case int64:
		return typed, wanted != shape.Boolean
	case float64:
		if wanted == shape.Number {
			return typed, true
		}
	}
	return text, wanted == shape.IntOrString
}

// parseScalar reads a text that goes into a field of another type, as a template's output may.
func parseScalar(text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return number
	}
	if truth, err := strconv.ParseBool(text); err == nil {
		return truth
	}
	return text
}

// mismatch never quotes the value, which may be a secret.
func mismatch(wanted shape.Type) error { return fmt.Errorf("the field takes %s", wanted) }
