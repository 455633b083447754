package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// The texts of a project are literal. Users' own Compose syntax can say three things more, and a
// byte that no UTF-8 text holds stands for each until the project is rendered.
const (
	// variable is a dollar sign that Compose interpolates.
	variable = "\xff"
	// unset is a name without a value, which takes that of the host.
	unset = "\xfe"
	// unsplit starts the one word of a Command that Compose splits, after it has interpolated it.
	unsplit = "\xfd"
)

var (
	fromSyntax = strings.NewReplacer("$$", "$", "$", variable)
	toSyntax   = strings.NewReplacer("$", "$$", variable, "$")
)

// Interpolated reads a text in Compose's syntax, where ${VAR} is a variable and $$ a dollar.
func Interpolated(text string) string { return fromSyntax.Replace(text) }

// Escape writes a text in Compose's syntax.
func Escape(text string) string { return toSyntax.Replace(text) }

// HasVariable tells whether only Compose knows the whole of a text.
func HasVariable(text string) bool { return strings.Contains(text, variable) }

// Keys holds the Compose keys that have no field. They are users' own, and pass through.
type Keys map[string]yaml.Node

// Plain is a number or a boolean, or a variable that gives one. Empty means not set.
type Plain string

// True is a flag that is set.
const True Plain = "true"

// Flag gives True, or nothing.
func Flag(on bool) Plain {
	if on {
		return True
	}
	return ""
}

// Number gives a number.
func Number[N int | int32 | int64 | float64](n N) Plain { return Plain(fmt.Sprint(n)) }

// Command is the words of a command line. An empty one that is not nil clears the image's own.
type Command []string

// UnmarshalYAML takes a line too.
func (c *Command) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*c = Command{unsplit + n.Value}
		return nil
	}
	return n.Decode((*[]string)(c))
}

func (c Command) written() any {
	if len(c) == 1 && strings.HasPrefix(c[0], unsplit) {
		return c[0][len(unsplit):]
	}
	return []string(c)
}

// Pairs is a key that Compose takes as a mapping, or as a list of NAME=value.
type Pairs map[string]string

// UnmarshalYAML takes the mapping.
func (p *Pairs) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return errors.New("give a mapping, or a list of NAME=value")
	}
	for pair := range slices.Chunk(n.Content, 2) {
		switch name, value := pair[0].Value, pair[1]; {
		case value.Kind != yaml.ScalarNode:
			return errors.New("give each name a string, a number or a boolean")
		case value.Tag == "!!null":
			put(p, name, unset)
		default:
			var read any = value.Value
			if value.Tag == "!!int" || value.Tag == "!!float" || value.Tag == "!!bool" {
				_ = value.Decode(&read) // Compose reads 1.50 as a number too, and passes on 1.5.
			}
			put(p, name, fmt.Sprint(read))
		}
	}
	return nil
}

// written gives a list if a name has a variable, since Compose interpolates no key of a mapping.
func (p Pairs) written() any {
	for name := range p {
		if HasVariable(name) {
			return joined(p, "=", func(value string) []string { return []string{value} })
		}
	}
	return map[string]string(p)
}

// Hosts gives the addresses of each name in /etc/hosts.
type Hosts map[string][]string

func (h Hosts) written() any { return joined(h, ":", slices.Clone) }

func joined[V any](entries map[string]V, separator string, values func(V) []string) (list []string) {
	for name, entry := range entries {
		for _, value := range values(entry) {
			list = append(list, strings.TrimSuffix(name+separator+value, separator+unset))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// splitShort cuts the short syntax of a mount or a port at each colon outside ${...} and [...].
func splitShort(text string) (parts []string) {
	start, depth := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ':' && depth <= 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
