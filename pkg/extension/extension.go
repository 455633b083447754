package extension

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"dekube/pkg/extension/library"
	"dekube/pkg/extension/script"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
)

var (
	printed = report.Code{ID: "extension-output", Severity: report.Note, Title: "An extension prints"}
	warned  = report.Code{ID: "extension-warning", Severity: report.Warning, Title: "An extension warns"}
)

// extension is one file.
type extension struct {
	*script.Script
	name     string
	priority int
	// session is that of the conversion under way. It is nil while the file's top level runs.
	session *session
	// secrets outlasts a session, since the script may keep a value from one call for the next.
	secrets secrets
	// said holds what the script has printed and warned of, until a session can mask it.
	said []report.Diagnostic
	// counts tells how many messages of each code there have been.
	counts map[report.Code]int
}

func (e *extension) Name() string  { return e.name }
func (e *extension) Priority() int { return e.priority }

func (e *extension) Source() string { return e.File }

// pythonic matches the statements that a file ported from Python most often still has.
var pythonic = regexp.MustCompile(`\b(class|import|from|try|except|with|raise|del|is|assert|global|yield|self|isinstance|open)\b|\bf["']`)

func start(file string, sources map[string][]byte) (*extension, error) {
	e := &extension{name: strings.TrimSuffix(filepath.Base(file), ".star"), priority: plugin.DefaultPriority, counts: map[report.Code]int{}}
	predeclared := library.Modules(func(from, to string) {
		if e.session != nil {
			e.secrets.follow(from, to)
		}
	})
	maps.Copy(predeclared, e.functions())
	var err error
	e.Script, err = script.Load(file, sources[file], script.Host{
		Predeclared: predeclared,
		Print:       func(at syntax.Position, text string) { e.say(printed, at, text) },
		Read: func(from, module string) (string, []byte, error) {
			path := filepath.Join(filepath.Dir(from), module)
			if source, ok := sources[path]; ok {
				return path, source, nil
			}
			return "", nil, errors.New("only *.star files in the extensions' folder can be loaded (re, json, yaml and base64 need no load)")
		},
	})
	if fault, ok := errors.AsType[*script.Error](err); ok {
		lines := strings.Split(string(sources[fault.At.Filename()]), "\n")
		if i := int(fault.At.Line) - 1; i >= 0 && i < len(lines) && pythonic.MatchString(lines[i]) {
			fault.Reason += ` (Starlark lacks some of Python: see "Porting from Python" in docs/extensions.md)`
		}
	}
	return e, err
}

func (e *extension) say(code report.Code, at syntax.Position, text string) {
	const most, longest = 200, 64 << 10
	switch e.counts[code]++; {
	case e.counts[code] > most:
		return
	case e.counts[code] == most:
		text = "further messages are left out"
	case len(text) > longest:
		text = fmt.Sprintf("a message of %d bytes is left out", len(text))
	}
	e.said = append(e.said, report.Diagnostic{Code: code, Subject: report.Subject{File: at.Filename(), Line: int(at.Line)}, Message: text})
}

// contracts gives the parameters of each function that a file may define.
var contracts = map[string][]string{
	"transform": {"compose_services", "ingress_entries", "ctx"},
	"convert":   {"kind", "manifests", "ctx"},
	"match":     {"manifest", "ctx"},
	"rewrite":   {"manifest", "ctx"},
}

// addTo reads what the file defines.
func (e *extension) addTo(loaded *plugin.Extensions) error {
	kinds, err := e.readSettings()
	if err != nil {
		return fmt.Errorf("%s: %w", e.File, err)
	}
	defined := map[string]*starlark.Function{}
	for _, name := range slices.Sorted(maps.Keys(contracts)) {
		if f, ok := e.Globals[name].(*starlark.Function); ok {
			if defined[name] = f; !f.HasVarargs() && f.NumParams() != len(contracts[name]) {
				return &script.Error{At: f.Position(), Reason: fmt.Sprintf("write it as def %s(%s)", name, strings.Join(contracts[name], ", "))}
			}
		}
	}
	switch {
	case (len(kinds) > 0) != (defined["convert"] != nil):
		return fmt.Errorf("%s: a converter needs both a list of kinds and convert(kind, manifests, ctx)", e.File)
	case (defined["match"] != nil) != (defined["rewrite"] != nil):
		return fmt.Errorf("%s: a rewriter needs both match(manifest, ctx) and rewrite(manifest, ctx)", e.File)
	case len(defined) == 0:
		return fmt.Errorf("%s: it defines none of transform, convert and rewrite: if it is for other files to load, start its name with an underscore", e.File)
	}
	if f := defined["convert"]; f != nil {
		loaded.Converters = append(loaded.Converters, &converter{e, f, kinds})
	}
	if f := defined["rewrite"]; f != nil {
		loaded.Rewriters = append(loaded.Rewriters, &rewriter{e, defined["match"], f})
	}
	if f := defined["transform"]; f != nil {
		loaded.Transforms = append(loaded.Transforms, &transform{e, f})
	}
	return nil
}

func (e *extension) readSettings() (kinds []string, err error) {
	if value, set := e.Globals["name"]; set {
		if e.name, _ = starlark.AsString(value); e.name == "" {
			return nil, errors.New("name must be a string that is not empty")
		}
	}
	if value, set := e.Globals["priority"]; set {
		if e.priority, err = starlark.AsInt32(value); err != nil {
			return nil, errors.New("priority must be a whole number")
		}
	}
	if value, set := e.Globals["kinds"]; set {
		plain, _ := new(script.Reader).Plain(value)
		if !fits(plain, &kinds) || slices.Contains(kinds, "") {
			return nil, errors.New(`kinds must be a list of strings, such as ["Widget"]`)
		}
	}
	return kinds, nil
}
