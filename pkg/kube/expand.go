package kube

import (
	"fmt"
	"strings"
)

// MaxValueSize is the limit on one expanded variable or argument. Linux takes 128 KiB.
const MaxValueSize = 4 << 20

// Expand replaces each $(NAME) that lookup knows, as the kubelet does. $$ stands for one dollar,
// and anything else stays as it is.
func Expand(text string, lookup func(name string) (Value, bool)) (Value, error) {
	if !strings.Contains(text, "$") {
		return Value{Text: text}, nil
	}
	var out strings.Builder
	secret, given, closed := false, false, true
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if out.Len() > MaxValueSize {
			return Value{}, fmt.Errorf("a $(VAR) reference expands to more than %d MiB, which is the limit", MaxValueSize>>20)
		}
		if !found {
			return Value{out.String(), secret, given}, nil
		}
		if closed && strings.HasPrefix(rest, "(") {
			var name string
			if name, text, closed = strings.Cut(rest[1:], ")"); closed {
				value, known := lookup(name)
				if !known {
					value.Text = "$(" + name + ")"
				}
				out.WriteString(value.Text)
				secret, given = secret || value.Secret, given || value.Given
				continue
			}
		}
		out.WriteByte('$')
		text = strings.TrimPrefix(rest, "$")
	}
}

// ExpandAll expands each word of a command line.
func ExpandAll(words []string, lookup func(name string) (Value, bool)) (Words, error) {
	var expanded Words
	size := 0
	for _, word := range words {
		value, err := Expand(word, lookup)
		if err != nil {
			return Words{}, err
		}
		if size += len(value.Text); size > MaxValueSize {
			return Words{}, fmt.Errorf("a command comes to more than %d MiB, which is the limit", MaxValueSize>>20)
		}
		expanded.Text = append(expanded.Text, value.Text)
		expanded.Secret = expanded.Secret || value.Secret
	}
	return expanded, nil
}
