// Package yamltree reads and edits YAML as trees of nodes, which keep the order of keys and their lines.
package yamltree

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

func keyIndex(mapping *yaml.Node, key string) int {
	if mapping != nil && mapping.Kind == yaml.MappingNode {
		for i := 0; i < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// Entry returns the nodes of a key and its value in a YAML mapping, or nil.
func Entry(mapping *yaml.Node, key string) (name, value *yaml.Node) {
	if i := keyIndex(mapping, key); i >= 0 {
		return mapping.Content[i], mapping.Content[i+1]
	}
	return nil, nil
}

// Child returns the value of a key in a YAML mapping, or nil.
func Child(mapping *yaml.Node, key string) *yaml.Node {
	_, value := Entry(mapping, key)
	return value
}

// Set gives a key of a YAML mapping a value.
func Set(mapping *yaml.Node, key string, value *yaml.Node) {
	if i := keyIndex(mapping, key); i >= 0 {
		mapping.Content[i+1] = value
		return
	}
	mapping.Content = append(mapping.Content, new(Text(key)), value)
}

// Take removes a key from a YAML mapping, and returns its value, or nil.
func Take(mapping *yaml.Node, key string) *yaml.Node {
	i := keyIndex(mapping, key)
	if i < 0 {
		return nil
	}
	value := mapping.Content[i+1]
	mapping.Content = slices.Delete(mapping.Content, i, i+2)
	return value
}

// Merge returns base with a patch applied: mappings merge key by key, null deletes a key, and
// anything else replaces what was there. As in Compose, the tag !reset deletes too, and !override
// makes a mapping replace. It changes neither tree, and base may be nil.
func Merge(base, patch *yaml.Node) *yaml.Node {
	if patch.Kind != yaml.MappingNode {
		return patch
	}
	merged := &yaml.Node{Kind: yaml.MappingNode}
	if base != nil && base.Kind == yaml.MappingNode && patch.Tag != "!override" {
		merged.Content = slices.Clone(base.Content)
	}
	for pair := range slices.Chunk(patch.Content, 2) {
		if key, value := pair[0].Value, pair[1]; value.Tag == "!!null" || value.Tag == "!reset" {
			Take(merged, key)
		} else {
			Set(merged, key, Merge(Child(merged, key), value))
		}
	}
	return merged
}

// Mapping makes a mapping with one key.
func Mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{new(Text(key)), value}}
}

// misread matches what some YAML parser takes for other than a string when it has no quotes.
var misread = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off)|<<|=|[-+]?[0-9][0-9_:.]*|[0-9.]+:[0-9:]+/\w+)$`)

// Text makes a YAML string that every parser reads back as it is.
func Text(text string) yaml.Node {
	n := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case text == "":
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }):
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		n.Style = yaml.LiteralStyle
		// The encoder gets blocks that start with white space wrong, and editors trim blank last lines.
		if text[0] == ' ' || text[0] == '\n' || strings.HasSuffix(text, "\n\n") {
			n.Style = yaml.DoubleQuotedStyle
		}
	case (len(text) <= len("yes") || text[0] <= '9' && text[0] != '.' && text[0] != '/') && misread.MatchString(text):
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
