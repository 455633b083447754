package generated

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/source"
)

const comparedEntry = "compared-values"

// token matches the pieces that a generated value is made of: a PEM block, a bcrypt hash, or a word.
var token = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----|\$2[aby]\$\d\d\$[./\w]{53}|[\w+/-]+`)

// piece is a part of a field that differs between two renderings of the same input.
type piece struct {
	// slot names the piece from run to run, and template is the file that made it.
	slot, template string
	text           string
	// start is its offset in the field.
	start int
}

// field is a string in an object.
type field struct {
	path, text, template string
}

// Keep gives the objects of first, with the generated values of earlier runs in place of its own.
// Second is another rendering of the same input: what differs between the two is generated.
func Keep(env source.Env, first, second []*manifest.Object) ([]*manifest.Object, error) {
	env = env.Complete()
	for _, o := range first {
		env.Origins.AddTemplate(o.File)
	}
	kept := map[string][]byte{}
	if _, err := env.State.Get(comparedEntry, &kept); err != nil {
		return nil, err
	}
	pieces, err := differences(first, second)
	if err != nil || len(pieces) == 0 {
		return first, err
	}
	var all []piece
	for _, key := range slices.Sorted(maps.Keys(pieces)) {
		all = append(all, pieces[key]...)
	}
	followNamespaces(all, kept)
	earlier := earlierValues(all, kept, first)
	for _, p := range all {
		kept[p.slot] = []byte(cmp.Or(earlier[p.text], p.text))
	}
	objects, err := eachField(first, second, func(key string, f field) string {
		for _, p := range slices.Backward(pieces[key]) {
			f.text = f.text[:p.start] + string(kept[p.slot]) + f.text[p.start+len(p.text):]
			env.Secrets.Add(string(kept[p.slot]))
			env.Origins.Generated.Add(string(kept[p.slot]))
		}
		if slices.ContainsFunc(pieces[key], func(p piece) bool { return len(kept[p.slot]) < redact.MinLength }) {
			env.Secrets.AddText(f.text)
		}
		return f.text
	})
	if err != nil {
		return nil, err
	}
	return objects, env.State.Put(comparedEntry, kept)
}

// inNamespace matches the namespace in a slot.
var inNamespace = regexp.MustCompile(`^(\w+/)[a-z0-9-]+:`)

// followNamespaces gives a new slot the value that it had in the namespace which its object has left,
// unless there are several to choose from.
func followNamespaces(pieces []piece, kept map[string][]byte) {
	left, arrived := map[string][]string{}, map[string][]string{}
	present := map[string]bool{}
	for _, p := range pieces {
		if _, known := kept[p.slot]; !known {
			bare := inNamespace.ReplaceAllString(p.slot, "$1")
			arrived[bare] = append(arrived[bare], p.slot)
		}
		present[p.slot] = true
	}
	for slot := range kept {
		if bare := inNamespace.ReplaceAllString(slot, "$1"); !present[slot] {
			left[bare] = append(left[bare], slot)
		}
	}
	for bare, slots := range arrived {
		from := left[bare]
		differs := func(slot string) bool { return !bytes.Equal(kept[slot], kept[from[0]]) }
		if len(slots) == 1 && len(from) > 0 && !slices.ContainsFunc(from, differs) {
			kept[slots[0]] = kept[from[0]]
		}
	}
}

// eachField gives the objects with their strings edited. The key is unique to each string, and the
// same in the other rendering: an object whose name is generated goes by its template.
func eachField(objects, other []*manifest.Object, edit func(key string, f field) string) ([]*manifest.Object, error) {
	edited, counts := slices.Clone(objects), map[string]int{}
	inOther := map[string]bool{}
	for _, o := range other {
		inOther[objectPath(o, "")] = true
	}
	for i, o := range objects {
		start, changed := objectPath(o, ""), false
		if !inOther[start] {
			start = o.Kind + "/" + o.File
		}
		u, err := editFields(o, start, func(path, text string) string {
			counts[path]++
			result := edit(fmt.Sprint(path, "#", counts[path]), field{path, text, o.File})
			changed = changed || result != text
			return result
		})
		if err == nil && changed {
			edited[i], err = o.Edited(u)
		}
		if err != nil {
			return nil, err
		}
	}
	return edited, nil
}

// differences gives the generated pieces of the fields of first.
func differences(first, second []*manifest.Object) (map[string][]piece, error) {
	others := map[string]string{}
	if _, err := eachField(second, first, func(key string, f field) string {
		others[key] = f.text
		return f.text
	}); err != nil {
		return nil, err
	}
	pieces, slots := map[string][]piece{}, map[string]int{}
	_, err := eachField(first, second, func(key string, f field) string {
		if other, ok := others[key]; ok && other != f.text {
			end := 0
			for _, span := range differingSpans(f.text, other) {
				// The word before a value names it: "password=", or the user in a URL.
				slot := f.path
				if words := token.FindAllString(f.text[end:span[0]], -1); len(words) > 0 {
					slot += " " + words[len(words)-1]
				}
				slots[slot]++
				pieces[key] = append(pieces[key], piece{fmt.Sprint(slot, " ", slots[slot]), f.template, f.text[span[0]:span[1]], span[0]})
				end = span[1]
			}
		}
		return f.text
	})
	return pieces, err
}

// differingSpans gives the tokens of a that differ from those of b. A value with punctuation in it
// is not one token: then the span is all that lies between the text that both start and end with.
func differingSpans(a, b string) (spans [][]int) {
	if token.ReplaceAllString(a, "x") == token.ReplaceAllString(b, "x") {
		others := token.FindAllString(b, -1)
		for i, span := range token.FindAllStringIndex(a, -1) {
			if a[span[0]:span[1]] != others[i] {
				spans = append(spans, span)
			}
		}
		return spans
	}
	// Two random values may start or end alike by chance, so only whole words and lines count.
	const boundaries = " \n"
	start, end := 0, len(a)
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if i > 0 && strings.IndexByte(boundaries, a[i]) >= 0 {
			start = i + 1
		}
	}
	for n := 1; n <= min(len(a), len(b))-start && a[len(a)-n] == b[len(b)-n]; n++ {
		if a[len(a)-n] == '\n' {
			end = len(a) - n
		}
	}
	return [][]int{{start, end}}
}
