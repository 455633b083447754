package generated

import (
	"reflect"
	"slices"
	"strings"

	"dekube/pkg/redact"
)

// form is a generated value, or a text that a chart has made of some.
type form struct {
	text  string
	parts []part
	// pure is set if the text is made of one random value, and of nothing that the user gives.
	pure bool
}

// part is a call that a form is made of.
type part struct {
	call *randomCall
	// place counts from 1 among the values that were joined with other text. It is 0 if none were.
	place int
}

// forms finds forms in texts.
type forms struct {
	byText map[string]*form
	// byStart lists them by the start of their distinctive part.
	byStart map[string][]*form
}

func (f *forms) add(text string, pure bool, parts ...part) {
	if len(text) < shortestForm || len(parts) == 0 {
		return
	}
	if f.byText == nil {
		f.byText, f.byStart = map[string]*form{}, map[string][]*form{}
	}
	known := f.byText[text]
	if known == nil {
		known = &form{text: text, pure: pure}
		start := distinctive(text)[:shortestForm]
		f.byText[text], f.byStart[start] = known, append(f.byStart[start], known)
	}
	for _, p := range parts {
		if !slices.ContainsFunc(known.parts, func(other part) bool { return other.call == p.call }) {
			known.parts = append(known.parts, p)
		}
	}
}

// each visits the forms in a text, with their offsets.
func (f *forms) each(text string, visit func(offset int, found *form)) {
	for i := 0; len(f.byStart) > 0 && i+shortestForm <= len(text); i++ {
		for _, found := range f.byStart[text[i:i+shortestForm]] {
			if strings.HasPrefix(text[i:], distinctive(found.text)) {
				visit(i, found)
			}
		}
	}
}

// derive notes that a result is made of the generated values in the arguments. Subject is the
// argument that the function works on, if its result is nothing but that argument in another shape.
func (f *forms) derive(result string, args []reflect.Value, subject int) {
	for i, arg := range args {
		if arg.Kind() != reflect.String {
			continue
		}
		var parts []part
		whole := f.byText[arg.String()]
		if whole != nil {
			parts = whole.parts
		} else if !strings.Contains(arg.String(), "\n") {
			// The checksum of a whole document would pair any value in it with any other.
			f.each(arg.String(), func(_ int, inside *form) {
				for _, p := range inside.parts {
					if len(inside.text) >= redact.MinLength && !strings.Contains(result, inside.text) {
						parts = append(parts, part{p.call, len(parts) + 1})
					}
				}
			})
		}
		for _, p := range parts {
			p.call.short = p.call.short || len(result) < redact.MinLength
		}
		f.add(result, whole != nil && whole.pure && i == subject, parts...)
	}
}

// distinctive gives the part of a value to search for. Of a PEM block that is its last full line,
// which is random, and which indenting leaves whole.
func distinctive(text string) string {
	const pemLine = 64
	if strings.HasPrefix(text, "-----BEGIN ") {
		for line := range strings.SplitSeq(text, "\n") {
			if len(line) == pemLine {
				text = line
			}
		}
	}
	return text
}
