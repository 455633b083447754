package redact

import (
	"encoding/base64"
	"strings"
)

// deepest is how many codes deep a value is looked for: a URL in JSON in base64 has three.
const deepest = 3

// search decodes the text, and not the values, so that it also finds a value of which only some
// characters are escaped, or that is encoded together with other text.
type search struct {
	*Index
	change func(value string) (string, bool)
	// encode writes a replacement in the code that the value was in.
	encode    bool
	firstOnly bool
}

func (s *search) done(found []edit) bool { return s.firstOnly && len(found) > 0 }

func (s *search) edits(text string, depth int) []edit {
	if len(s.values) == 0 || len(text) < MinLength {
		return nil
	}
	found := s.plain(text)
	if depth == 0 || s.done(found) {
		return found
	}
	if s.spaced && (strings.Contains(text, "\n") || strings.Contains(text, "  ")) {
		found = append(found, s.unescaped(spaces, text, 0, 0)...)
	}
	found = append(found, s.inBase64(text, depth-1)...)
	// An escaped value is on one line, so the other lines need no second look.
	start := 0
	for line := range strings.Lines(text) {
		for _, e := range escapes {
			if !s.done(found) && strings.Contains(line, e.starts) {
				found = append(found, s.unescaped(e, line, start, depth-1)...)
			}
		}
		start += len(line)
	}
	return found
}

// plain finds the longest value at each offset.
func (s *search) plain(text string) (found []edit) {
	for i := 0; i+MinLength <= len(text) && !s.done(found); i++ {
		if word, bit := pair(text[i:]); s.starts[word]&bit == 0 {
			continue
		}
		longest := edit{start: i, end: i}
		for _, n := range s.lengths[text[i:i+MinLength]] {
			if i+n <= longest.end || i+n > len(text) {
				continue
			}
			if value, ok := s.values[text[i:i+n]]; ok {
				if changed, ok := s.change(value); ok {
					longest.end, longest.text = i+n, changed
				}
			}
		}
		if longest.end > i {
			found = append(found, longest)
		}
	}
	return found
}

// unescaped searches a text that begins at start, with one kind of escape undone.
func (s *search) unescaped(e escape, text string, start, depth int) []edit {
	decoded := e.decode(text, nil)
	if decoded == text {
		return nil
	}
	found := s.edits(decoded, depth)
	if len(found) == 0 {
		return nil
	}
	var offsets []int
	e.decode(text, &offsets)
	for i, f := range found {
		found[i].start, found[i].end = start+offsets[f.start], start+offsets[f.end]
		if s.encode {
			found[i].text = e.encode(f.text)
		}
	}
	return found
}

// sextets gives the value of each character of either base64 alphabet, and -1 for any other.
var sextets = func() (table [256]int8) {
	const shared = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	for c := range table {
		table[c] = int8(max(strings.IndexByte(shared+"+/", byte(c)), strings.IndexByte(shared+"-_", byte(c))))
	}
	return table
}()

// inBase64 searches each run of base64's characters. The code may begin anywhere in a run, as after
// the slash of a path, so each of the four alignments is tried.
func (s *search) inBase64(text string, depth int) (found []edit) {
	const shortest = MinLength * 4 / 3
	var end int
	for start := 0; start < len(text) && !s.done(found); start = end + 1 {
		for end = start; end < len(text) && sextets[text[end]] >= 0; {
			end++
		}
		for from := start; from < start+4 && end-from >= shortest; from++ {
			decoded := decodeBase64(text[from:end])
			inner := s.edits(decoded, depth)
			if len(inner) == 0 {
				continue
			}
			e := edit{from, len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[end:], "="), "=")), inner[0].text}
			if s.encode {
				e.text = encodingOf(text[from:e.end]).EncodeToString([]byte(apply(decoded, inner)))
			}
			found = append(found, e)
		}
	}
	return found
}

func decodeBase64(run string) string {
	var out strings.Builder
	out.Grow(len(run) * 3 / 4)
	bits, count := 0, 0
	for i := range len(run) {
		if bits, count = bits<<6&0xffff|int(sextets[run[i]]), count+6; count >= 8 {
			count -= 8
			out.WriteByte(byte(bits >> count))
		}
	}
	return out.String()
}

// encodingOf gives the encoding that made a run.
func encodingOf(run string) *base64.Encoding {
	encoding := base64.StdEncoding
	if strings.ContainsAny(run, "-_") {
		encoding = base64.URLEncoding
	}
	if len(run)%4 != 0 {
		return encoding.WithPadding(base64.NoPadding)
	}
	return encoding
}
