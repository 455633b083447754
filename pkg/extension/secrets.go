package extension

import (
	"strings"

	"dekube/pkg/plugin"
	"dekube/pkg/redact"
)

// secrets follows the values of Secrets through a script, which may cut them up and put the pieces
// anywhere. A text counts as secret if it shares a run of characters with a value that the script
// was shown, unless that run is public too: in the script's source, or in a name of the project.
type secrets struct {
	ctx      *plugin.Draft
	literals []string
	// exposed holds the values that are not yet in hidden.
	exposed []string
	hidden  fragments
	public  fragments
}

// run is the length of the runs that are compared. A shorter value is looked for as a whole word.
const run = redact.MinLength

// fragments holds runs and short words, in lower case.
type fragments map[string]bool

func lower(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if c >= 'A' && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && (text[i] >= 'a' && text[i] <= 'z' || text[i] >= '0' && text[i] <= '9')
}

// each visits the runs and the short words of a text in lower case.
func each(text string, visit func(start int, fragment string)) {
	for i := range len(text) {
		for n := 1; n < run && i+n <= len(text) && !inWord(text, i-1); n++ {
			if !inWord(text, i+n) {
				visit(i, text[i:i+n])
			}
		}
		if i+run <= len(text) {
			visit(i, text[i:i+run])
		}
	}
}

func (f fragments) add(texts ...string) {
	for _, text := range texts {
		each(lower(text), func(_ int, fragment string) { f[fragment] = true })
	}
}

func (s *secrets) expose(values ...string) { s.exposed = append(s.exposed, values...) }

// follow notes that one text is another in a different code.
func (s *secrets) follow(from, to string) {
	if len(s.find(from, "")) > 0 {
		s.expose(to)
	}
}

// index does its work only once a script writes or says something.
func (s *secrets) index() {
	if len(s.exposed) > 0 && s.hidden == nil {
		s.hidden, s.public = fragments{}, fragments{}
		names := map[string]bool{}
		for name, service := range s.ctx.Project.Services {
			names[name], names[service.Image] = true, true
			for _, alias := range service.Aliases() {
				names[alias] = true
			}
			for _, m := range service.Volumes {
				names[m.Source], names[m.Target] = true, true
			}
		}
		for _, o := range s.ctx.Objects.All() {
			names[o.Name], names[o.Namespace] = true, true
		}
		s.public.add(append(sortedKeys(names), s.literals...)...)
	}
	for _, value := range s.exposed {
		// Of a large file, the start is enough to know it by.
		const longest = 64 << 10
		value = lower(strings.TrimSpace(value[:min(len(value), longest)]))
		if len(value) < run {
			s.hidden[value] = true
		}
		for i := 0; i+run <= len(value); i++ {
			s.hidden[value[i:i+run]] = true
		}
	}
	s.exposed = nil
}

// find gives the start and end of each secret fragment of a text that the known text lacks.
func (s *secrets) find(text, known string) (spans [][2]int) {
	if s.index(); len(s.hidden) == 0 {
		return nil
	}
	var old fragments
	each(lower(text), func(start int, fragment string) {
		if !s.hidden[fragment] || s.public[fragment] {
			return
		}
		if old == nil {
			old = fragments{}
			each(lower(known), func(_ int, fragment string) {
				if s.hidden[fragment] {
					old[fragment] = true
				}
			})
		}
		if !old[fragment] {
			spans = append(spans, [2]int{start, start + len(fragment)})
		}
	})
	return spans
}

// holds tells whether some text within the data has gained a secret fragment.
func (s *secrets) holds(data any, known string) (found bool) {
	texts(data, func(text string) { found = found || len(s.find(text, known)) > 0 })
	return found
}

// holdsLong is holds for where the answer is an error. It ignores short words, such as a port.
func (s *secrets) holdsLong(data any, known string) (found bool) {
	texts(data, func(text string) {
		for _, span := range s.find(text, known) {
			found = found || span[1]-span[0] == run
		}
	})
	return found
}

// register makes the rest of the conversion treat the data's secret texts as a Secret's values.
func (s *secrets) register(data any, known string) {
	texts(data, func(text string) {
		if s.holds(text, known) {
			s.ctx.Secrets.Add(text)
		}
	})
}

func (s *secrets) mask(text string) string {
	var out strings.Builder
	from := 0
	for _, span := range s.find(text, "") {
		if span[0] >= from {
			out.WriteString(text[from:span[0]] + redact.Masked)
		}
		from = max(from, span[1])
	}
	return out.String() + text[from:]
}

// texts visits the strings within data.
func texts(data any, visit func(string)) {
	switch v := data.(type) {
	case string:
		visit(v)
	case []any:
		for _, inner := range v {
			texts(inner, visit)
		}
	case map[string]any:
		for _, inner := range v {
			texts(inner, visit)
		}
	}
}
