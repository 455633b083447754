package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"dekube/pkg/report"
	"dekube/pkg/yamltree"
)

// Limits on input. The API server takes objects of up to 3 MiB, but a List holds many.
const (
	MaxFileSize     = 256 << 20
	MaxDocumentSize = 32 << 20
	MaxObjects      = 100_000
	maxValues       = 1_000_000
	// aliasAllowance is what the YAML aliases of one file may add to its size.
	aliasAllowance = 32 << 20
)

// Text turns a file's bytes into UTF-8, following its byte order mark if it has one.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// Read decodes the objects in one file: YAML documents or JSON values, with Lists taken apart and
// empty documents passed over. The error wraps an *Error, and ErrNoObjects too if the file is well
// formed but holds something else. If it is Refused, the objects are the file's valid ones.
func Read(data []byte, file string) ([]*Object, error) {
	whole := report.Subject{File: file}
	if len(data) > MaxFileSize {
		return nil, &Error{Subject: whole, Reason: fmt.Sprintf("the file is over the limit of %d MiB", MaxFileSize>>20)}
	}
	text, err := Text(data)
	if err != nil {
		return nil, &Error{Subject: whole, Reason: err.Error()}
	}
	documents, isJSON := splitJSON(text)
	if !isJSON {
		documents = splitYAML(plainLineBreaks(text))
	}
	if len(documents) > MaxObjects {
		return nil, tooMany(whole)
	}
	r := reader{file: file, aliases: yamltree.Expander{Allowance: aliasAllowance}}
	objects, faults := make([][]*Object, len(documents)), make([]error, len(documents))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, d := range documents {
		workers.Go(func() error {
			objects[i], faults[i] = r.read(d, isJSON)
			return nil
		})
	}
	_ = workers.Wait() // Faults are kept in order, so that the same one is reported each time.
	all := slices.Concat(objects...)
	if len(all) > MaxObjects {
		return nil, tooMany(whole)
	}
	return all, gather(faults, len(all))
}

// ErrNoObjects marks a file of YAML or JSON that has nothing to do with Kubernetes.
var ErrNoObjects = errors.New("it holds no Kubernetes object")

// Refused lists the objects of a well-formed file that the API server would refuse.
type Refused []*Error

func (r Refused) Error() string { return r[0].Error() }

// Unwrap gives the first of them.
func (r Refused) Unwrap() error { return r[0] }

// gather gives the first fault that spoils the whole file, or else the faults of single objects.
func gather(faults []error, objects int) error {
	var foreign error
	var all Refused
	for _, fault := range faults {
		var e *Error
		var refused Refused
		switch {
		case fault == nil:
		case errors.As(fault, &refused):
			all = append(all, refused...)
		case objects > 0 || !errors.As(fault, &e) || e.Reason != notAnObject:
			return fault
		case foreign == nil:
			foreign = fmt.Errorf("%w (%w)", fault, ErrNoObjects)
		}
	}
	if len(all) > 0 {
		return all
	}
	return foreign
}

func tooMany(subject report.Subject) error {
	return &Error{Subject: subject, Reason: fmt.Sprintf("there are more than %d objects, which is the limit", MaxObjects)}
}

type document struct {
	text []byte
	line int
}

// splitJSON cuts a stream of JSON objects apart. It returns false for anything else.
func splitJSON(text []byte) ([]document, bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	var documents []document
	decoder := json.NewDecoder(bytes.NewReader(text))
	for line, counted := 1, 0; len(documents) <= MaxObjects; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(value)
		line += bytes.Count(text[counted:start], []byte("\n"))
		counted = start
		documents = append(documents, document{value, line})
	}
	return documents, true
}

// splitYAML cuts at each document marker, which YAML forbids inside a value, so that documents can
// be parsed side by side. Stretches that hold only comments and directives are dropped.
func splitYAML(text []byte) []document {
	var documents []document
	start, startLine, offset, number, filled := 0, 1, 0, 0, false
	for line := range bytes.Lines(text) {
		number++
		content := bytes.TrimPrefix(line, []byte("\ufeff")) // Files that were joined keep their marks.
		if isMarker(content) {
			if filled {
				documents = append(documents, document{text[start:offset], startLine})
			}
			start, startLine, filled, content = offset+len(line)-len(content), number, false, content[3:]
		}
		if !filled {
			content = bytes.TrimSpace(content)
			filled = len(content) > 0 && content[0] != '#' && line[0] != '%'
			if !filled {
				start, startLine = offset+len(line), number+1
			}
		}
		if len(documents) > MaxObjects {
			break
		}
		offset += len(line)
	}
	if filled {
		documents = append(documents, document{text[start:], startLine})
	}
	return documents
}

// plainLineBreaks turns CRLF and CR into LF, as a YAML parser does.
func plainLineBreaks(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || bytes.ContainsAny(line[3:4], " \t\n#"))
}

type reader struct {
	file    string
	aliases yamltree.Expander
}

// pullNotice is what Helm prints before the manifests of a chart from an OCI registry.
var pullNotice = regexp.MustCompile(`\A(?:(?:Pulled|Digest): \S+\n)+`)

func (r *reader) read(d document, isJSON bool) ([]*Object, error) {
	if reason := tooLarge(d.text); reason != "" {
		return nil, &Error{Subject: report.Subject{File: r.file, Line: d.line}, Reason: reason + ": split a List into its objects"}
	}
	if isJSON {
		return decodeAny(d.text, r.file, d.line)
	}
	notice := pullNotice.Find(d.text)
	d.text, d.line = d.text[len(notice):], d.line+bytes.Count(notice, []byte("\n"))
	at := report.Subject{File: r.file, Line: d.line}
	var root yaml.Node
	if err := yaml.Unmarshal(d.text, &root); err != nil {
		return nil, syntaxError(err, d, at)
	}
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return nil, nil
	}
	w := jsonWriter{out: make([]byte, 0, len(d.text))}
	fault := r.aliases.Expand(root.Content[0])
	if fault == nil {
		fault = w.value(root.Content[0])
	}
	if fault != nil {
		at.Line += fault.Line - 1
		return nil, &Error{Subject: at, Reason: fault.Reason}
	}
	objects, err := decodeAny(bytes.Clone(w.out), r.file, d.line)
	if e := (*Error)(nil); errors.As(err, &e) && len(objects) == 0 { // In a List, the path does not tell the item.
		e.Subject.Line += lineOf(root.Content[0], e) - 1
	}
	return objects, err
}

// tooLarge bounds a document before it is parsed, since a value of two bytes takes 200 in memory.
func tooLarge(text []byte) (reason string) {
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	switch {
	case len(text) > MaxDocumentSize:
		return fmt.Sprintf("the document is over the limit of %d MiB", MaxDocumentSize>>20)
	case len(text) > maxValues && max(count(","), count("\n"))+count("[")+count("{")+count("- ") > maxValues:
		return fmt.Sprintf("the document is over the limit of about %d values", maxValues)
	}
	return ""
}

var (
	yamlFault  = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	anchorName = regexp.MustCompile(`anchor '.*'`)
)

func syntaxError(err error, d document, at report.Subject) error {
	reason := err.Error()
	if parts := yamlFault.FindStringSubmatch(reason); parts != nil {
		if line, err := strconv.Atoi(parts[1]); err == nil {
			at.Line += line - 1
		}
		reason = parts[2]
	}
	// An unquoted password that starts with * reads as the name of an anchor.
	reason = anchorName.ReplaceAllString(reason, "anchor")
	return &Error{Subject: at, Reason: "malformed YAML: " + reason + ": " + SyntaxRemedy(d.text)}
}

// SyntaxRemedy says what to do about a text that is no YAML, by the likeliest cause.
func SyntaxRemedy(text []byte) string {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	switch {
	case !utf8.Valid(text), has("\x00"):
		return "save the file as UTF-8"
	case bytes.HasPrefix(text, []byte("```")), has("\n```"):
		return "remove the Markdown fences (```)"
	case has("\n\t"):
		return "indent with spaces, not tabs"
	case has("\u00a0"):
		return "replace the no-break spaces with plain ones"
	case has("{{"):
		return templateRemedy
	}
	return "check the indentation and the quotes"
}

const templateRemedy = "if this is a Helm template, convert its chart with the chart command"
