package generated

import (
	"regexp"
	"strings"

	"dekube/pkg/manifest"
)

const (
	// shortestForm is the length below which a value would be found in fields by chance.
	shortestForm = 4
	// contextLength is enough to tell apart the passwords in one configuration file.
	contextLength = 80
)

// location is where a value stands in the objects.
type location struct {
	Field string `json:"field"`
	// Before is the text that leads up to the value in its field.
	Before string `json:"before,omitempty"`
	// Among counts the generated values in the field.
	Among int `json:"among"`
	// whole is set if the field holds the value as it was generated, and nothing else.
	whole bool
}

// label is a field, and the word that introduces a value in it, as in "password: " or a URL's "user:".
type label [2]string

var lastWord = regexp.MustCompile(`[\w.-]*[^\w\n]*$`)

func (p location) label() label { return label{p.Field, lastWord.FindString(p.Before)} }

// likeness grows with the text that leads up to both locations.
func (p location) likeness(other location) int {
	a, b := p.Before, other.Before
	if a == b {
		return 2 * contextLength
	}
	count := 1
	for count <= min(len(a), len(b)) && a[len(a)-count] == b[len(b)-count] {
		count++
	}
	return count
}

// locate finds the locations of the calls.
func (r *recorder) locate(objects []*manifest.Object, namespace string) error {
	type needle struct {
		text  string
		calls []*randomCall
	}
	byStart := map[string][]needle{}
	for form, calls := range r.forms {
		if text := distinctive(form); len(text) >= shortestForm {
			byStart[text[:shortestForm]] = append(byStart[text[:shortestForm]], needle{text, calls})
		}
	}
	if len(byStart) == 0 {
		return nil
	}
	among := map[string]int{}
	search := func(field, text string) string {
		for i := 0; i+shortestForm <= len(text); i++ {
			for _, n := range byStart[text[i:i+shortestForm]] {
				if !strings.HasPrefix(text[i:], n.text) {
					continue
				}
				among[field]++
				before := strings.ToValidUTF8(text[max(0, i-contextLength):i], "")
				for _, c := range n.calls {
					whole := c.record.Kind == characters && len(text) == len(n.text) && c.record.texts()[0] == text
					c.locations = append(c.locations, location{Field: field, Before: before, whole: whole})
				}
			}
		}
		return text
	}
	for _, o := range objects {
		if _, err := editFields(o, objectPath(o, namespace), search); err != nil {
			return err
		}
	}
	for _, c := range r.calls {
		for i := range c.locations {
			c.locations[i].Among = among[c.locations[i].Field]
		}
	}
	return nil
}

// distinctive gives the part of a value to search for. Of a PEM block that is its last full line,
// which is random, and which indenting leaves whole.
func distinctive(form string) string {
	const pemLine = 64
	if strings.HasPrefix(form, "-----BEGIN ") {
		for line := range strings.SplitSeq(form, "\n") {
			if len(line) == pemLine {
				form = line
			}
		}
	}
	return form
}
