package generated

import (
	"regexp"
	"strings"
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
	// Place tells apart the values that were joined before they were hashed or encoded.
	Place int `json:"place,omitempty"`
	// whole is set if the field holds the value as it was generated, and nothing else.
	whole bool
}

// label is a field, and the word that introduces a value in it, as in "password: " or a URL's "user:".
type label struct {
	field, word string
	place       int
}

var lastWord = regexp.MustCompile(`[\w.-]*[^\w\n]*$`)

func (p location) label() label { return label{p.Field, lastWord.FindString(p.Before), p.Place} }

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
func (r *recorder) locate() error {
	if len(r.forms.byText) == 0 {
		return nil
	}
	among := map[string]int{}
	search := func(field, text string) string {
		r.forms.each(text, func(offset int, f *form) {
			among[field]++
			before := strings.ToValidUTF8(text[max(0, offset-contextLength):offset], "")
			for _, p := range f.parts {
				// A checksum of many values would pair any of them with any other.
				if c := p.call; p.place == 0 || !strings.Contains(field, "/annotations/") {
					whole := c.record.Kind == characters && text == f.text && c.record.texts()[0] == text
					c.locations = append(c.locations, location{Field: field, Before: before, Place: p.place, whole: whole})
				}
			}
		})
		return text
	}
	for _, o := range r.objects {
		if _, err := editFields(o, objectPath(o, r.Namespace), search); err != nil {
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
