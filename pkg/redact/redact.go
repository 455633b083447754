// Package redact finds the values of Secrets in text, wherever a chart or an extension has copied
// them, and however it has escaped or encoded them.
package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

// MinLength is the length below which a value is not looked for: "true" or "5432" in some text
// says nothing about a Secret. Conversion follows values of any length by where they come from.
const MinLength = 6

// Masked stands for a value that is not shown.
const Masked = "***"

// Index holds secret values. The cost of a search grows with the text, not with their number. The
// zero value is empty, and searches may run side by side.
type Index struct {
	// starts has a bit for each pair of bytes that a spelling begins with.
	starts [1 << 16 / 64]uint64
	// lengths gives the lengths of the spellings that have one beginning.
	lengths map[string][]int
	// values gives the value that a spelling stands for.
	values map[string]string
	// whole holds the texts that are secret only when they stand alone.
	whole map[string]bool
	// spaced is set if a value has white space in it, which indenting or folding would change.
	spaced bool
}

// Add records a value, without the white space around it, and the passwords inside it.
func (x *Index) Add(value string) {
	x.add(value)
	for _, password := range Passwords(value) {
		x.add(password)
	}
	// Some programs take their password in base64, so a Secret holds it encoded twice.
	if plain, err := base64.StdEncoding.DecodeString(value); err == nil && !bytes.ContainsFunc(plain, func(r rune) bool { return r < ' ' || r > '~' }) {
		x.add(string(plain))
	}
}

// AddText records the whole text of a field. Unlike Add, it also takes one that is too short to be
// looked for inside others.
func (x *Index) AddText(text string) {
	if x.add(text); text != "" && len(strings.TrimSpace(text)) < MinLength {
		if x.whole == nil {
			x.whole = map[string]bool{}
		}
		x.whole[text] = true
	}
}

func (x *Index) add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < MinLength || x.values[value] == value {
		return
	}
	if x.values == nil {
		x.values, x.lengths = map[string]string{}, map[string][]int{}
	}
	x.addSpelling(value, value)
	if strings.ContainsAny(value, whiteSpace) {
		x.spaced = true
		x.addSpelling(spaces.decode(value, nil), value)
		x.addSpelling(strings.ReplaceAll(value, " ", "+"), value) // As in a URL's query.
	}
	x.addSpelling(strings.ReplaceAll(value, "'", "''"), value) // As in YAML and SQL.
}

func (x *Index) addSpelling(spelling, value string) {
	if _, known := x.values[spelling]; len(spelling) < MinLength || known && spelling != value {
		return
	}
	x.values[spelling] = value
	if start := spelling[:MinLength]; !slices.Contains(x.lengths[start], len(spelling)) {
		x.lengths[start] = append(x.lengths[start], len(spelling))
	}
	word, bit := pair(spelling)
	x.starts[word] |= bit
}

func pair(text string) (word int, bit uint64) {
	n := int(text[0])<<8 | int(text[1])
	return n / 64, 1 << (n % 64)
}

// Contains tells whether the text holds one of the values, in any form.
func (x *Index) Contains(text string) bool {
	s := search{Index: x, firstOnly: true, change: func(string) (string, bool) { return "", true }}
	return x.whole[text] || len(s.edits(text, deepest)) > 0
}

// Find lists the values that the text holds, in order and once each.
func (x *Index) Find(text string) (values []string) {
	x.Replace(text, func(value string) (string, bool) {
		values = append(values, value)
		return "", true
	})
	slices.Sort(values)
	return slices.Compact(values)
}

// Mask replaces each value in the text. Values that overlap become one mask.
func (x *Index) Mask(text string) string {
	return x.MaskExcept(text, func(string) bool { return false })
}

// MaskExcept is Mask, but leaves the values that are known to be public.
func (x *Index) MaskExcept(text string, public func(value string) bool) string {
	s := search{Index: x, change: func(value string) (string, bool) { return Masked, !public(value) }}
	return apply(text, s.edits(text, deepest))
}

// Replace puts what change makes of each value in its place, escaped or encoded as the value was.
// A value for which change returns false stays.
func (x *Index) Replace(text string, change func(value string) (string, bool)) string {
	s := search{Index: x, change: change, encode: true}
	return apply(text, s.edits(text, deepest))
}

// edit is a span of a text, and what replaces it.
type edit struct {
	start, end int
	text       string
}

// apply makes the edits. Of several that overlap, the first and longest takes the place of all.
func apply(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(text[done:e.start] + e.text)
		}
		done = max(done, e.end)
	}
	return out.String() + text[done:]
}
