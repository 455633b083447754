// Package report holds diagnostics and the closing summary as data, and writes them as text, JSON
// or a Mermaid diagram.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// Severity ranks a diagnostic by harm.
type Severity int

const (
	// Note is worth knowing, and changes nothing that the application does.
	Note Severity = iota
	// Warning means that some behaviour is lost. It fails a run with --strict.
	Warning
	// Error means that part of the input was left out. The run ends with exit code 3.
	Error
)

func (s Severity) String() string { return [...]string{"note", "warning", "error"}[s] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Code is one kind of diagnostic. Each package declares its own, as variables with literal fields:
// docs/diagnostics.md is generated from those declarations.
type Code struct {
	// ID is stable between releases.
	ID       string
	Severity Severity
	// Title says what happened, in words that fit every case.
	Title string
	// Remedy says what the user can do about it.
	Remedy string
}

// Subject is the place in the input that a diagnostic is about. Any field may be empty.
type Subject struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Object names the object alone, as in "Deployment shop/web".
func (s Subject) Object() string {
	switch {
	case s.Name == "":
		return s.Kind
	case s.Namespace == "":
		return s.Kind + " " + s.Name
	}
	return s.Kind + " " + s.Namespace + "/" + s.Name
}

// String gives the place and the object, as in "web.yaml:31: Deployment shop/web".
func (s Subject) String() string {
	place := s.File
	if s.File != "" && s.Line > 0 {
		place = fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return joinPresent(": ", place, s.Object())
}

// Diagnostic is one finding.
type Diagnostic struct {
	Code    Code
	Subject Subject
	// Field is the path of the field in the object, if one field is the cause.
	Field string
	// Message holds what is particular to this case. It never holds a value from a Secret.
	Message string
}

func (d Diagnostic) String() string {
	return joinPresent(": ", d.Subject.String(), d.Field, d.Message)
}

// Report gathers what a run has to tell. Its zero value is ready, and its methods are safe for
// concurrent use.
type Report struct {
	// Addresses, Notes and Next go into the closing summary. Next follows the command that starts
	// the project.
	Addresses   []Address
	Notes, Next []string

	mu    sync.Mutex
	seen  map[Diagnostic]bool
	found []Diagnostic
}

// Add records a diagnostic. One that was recorded before is dropped.
func (r *Report) Add(code Code, subject Subject, field, format string, args ...any) {
	d := Diagnostic{Code: code, Subject: subject, Field: field, Message: fmt.Sprintf(format, args...)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[d] {
		return
	}
	if r.seen == nil {
		r.seen = map[Diagnostic]bool{}
	}
	r.seen[d] = true
	r.found = append(r.found, d)
}

// Diagnostics lists the findings, the most harmful first, with those of one code together.
func (r *Report) Diagnostics() []Diagnostic {
	r.mu.Lock()
	defer r.mu.Unlock()
	ranked := slices.Clone(r.found)
	slices.SortFunc(ranked, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(b.Code.Severity, a.Code.Severity),
			cmp.Compare(a.Code.ID, b.Code.ID),
			cmp.Compare(a.Subject.File, b.Subject.File),
			cmp.Compare(a.Subject.Line, b.Subject.Line),
			cmp.Compare(a.Subject.Kind, b.Subject.Kind),
			cmp.Compare(a.Subject.Namespace, b.Subject.Namespace),
			cmp.Compare(a.Subject.Name, b.Subject.Name),
			cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.Message, b.Message),
		)
	})
	return ranked
}

// Reaches tells whether some diagnostic is at least as severe as the given level.
func (r *Report) Reaches(level Severity) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.found, func(d Diagnostic) bool { return d.Code.Severity >= level })
}
