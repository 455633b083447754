package extension

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"gopkg.in/yaml.v3"

	"dekube/pkg/extension/script"
	"dekube/pkg/ingress"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/plugin"
)

// session is the ctx of a script: its view of a conversion, and the way back for what it changes.
type session struct {
	script.Opaque[struct{}]
	*plugin.Draft
	extension *extension
	secrets   *secrets
	reader    script.Reader
	// subjects are the objects that a converter or a rewriter is called for.
	subjects []*manifest.Object
	ingress  *ingress.Ingress
	// shown holds the attributes that have been made.
	shown map[string]starlark.Value
	// serviceOf gives the name of the service that each dict was made from.
	serviceOf map[*starlark.Dict]string
	// objectOf gives the ConfigMap or Secret behind each key of their tables.
	objectOf map[tableKey]*manifest.Object
	preview  *kube.Cluster
	// homes are the namespaces of the workloads, once they are needed.
	homes []string
}

func (e *extension) begin(ctx *plugin.Draft) *session {
	e.secrets.literals, e.secrets.ctx = e.Literals, ctx
	e.session = &session{
		Draft: ctx, extension: e, secrets: &e.secrets,
		shown: map[string]starlark.Value{}, serviceOf: map[*starlark.Dict]string{}, objectOf: map[tableKey]*manifest.Object{},
	}
	return e.session
}

// end lets go of the conversion, whose objects are not needed while the output is written.
func (e *extension) end() { e.session, e.secrets.ctx = nil, nil }

// call calls a function with ctx after the arguments, and takes back what it has changed.
func (s *session) call(function *starlark.Function, arguments []starlark.Value, read func(result starlark.Value) error) error {
	result, err := s.extension.Call(function, append(arguments, s)...)
	fault, _ := errors.AsType[*script.Error](err)
	if fault != nil && fault.Running {
		return fault
	}
	if err == nil {
		if err = s.readContext(function); err == nil {
			err = read(result)
		}
		if err != nil {
			fault = &script.Error{At: function.Position(), Reason: fmt.Sprintf("after %s: %v", function.Name(), err)}
		}
	}
	for _, d := range s.extension.said {
		s.Report.Add(d.Code, d.Subject, "", "%s", s.secrets.mask(d.Message))
	}
	if s.extension.said = nil; fault == nil {
		if s.ingress == nil {
			s.extension.end()
		}
		return nil
	}
	const longest = 2000
	if fault.Reason = s.secrets.mask(fault.Reason); len(fault.Reason) > longest {
		fault.Reason = fault.Reason[:longest] + "…"
	}
	return fault
}

// readContext takes back the attributes that a script may change.
func (s *session) readContext(function *starlark.Function) error {
	if warnings, ok := s.shown["warnings"].(*starlark.List); ok {
		for warning := range warnings.Elements() {
			s.extension.say(warned, function.Position(), cmp.Or(script.TextOf(warning), "a warning is not a string"))
		}
		_ = warnings.Clear() // No loop over it is under way.
	}
	if err := s.readFiles(); err != nil {
		return err
	}
	return s.readObjects()
}

// attribute makes one attribute of ctx.
type attribute func(*session) (starlark.Value, error)

func attributes() map[string]attribute {
	return map[string]attribute{
		"manifests":            (*session).showManifests,
		"configmaps":           func(s *session) (starlark.Value, error) { return s.showTable("ConfigMap"), nil },
		"secrets":              func(s *session) (starlark.Value, error) { return s.showTable("Secret"), nil },
		"files":                (*session).showFiles,
		"alias_map":            (*session).showAliases,
		"services_by_selector": (*session).showSelectors,
		"config":               func(s *session) (starlark.Value, error) { return showYAML(s.Config) },
		"replacements":         func(s *session) (starlark.Value, error) { return showYAML(s.replacements()) },
		"extension_config": func(s *session) (starlark.Value, error) {
			settings := map[string]any{}
			err := s.Config.Settings(s.extension.name, &settings)
			return script.Dict(settings), err
		},
		"warn":     func(s *session) (starlark.Value, error) { return script.Function("warn", s.extension.warn), nil },
		"warnings": func(*session) (starlark.Value, error) { return starlark.NewList(nil), nil },
	}
}

// Attr makes each attribute when it is first asked for.
func (s *session) Attr(name string) (value starlark.Value, err error) {
	if value = s.shown[name]; value != nil {
		return value, nil
	}
	switch show := attributes()[name]; {
	case name == "output_dir":
		return nil, starlark.NoSuchAttrError("an extension cannot reach the disk: read and write generated files through ctx.files")
	case s.ingress != nil && name == "ingress_class":
		return starlark.String(s.ingress.Class), nil
	case s.ingress != nil && name == "ingress_entries":
		return showEntries(s.ingress.Routes), nil
	case show != nil:
		if value, err = show(s); err == nil {
			s.shown[name] = value
		}
	}
	return value, err
}

func (s *session) AttrNames() []string { return sortedKeys(attributes()) }
func (s *session) String() string      { return "<ctx>" }
func (s *session) Type() string        { return "ctx" }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// showYAML shows a value as it would be in a YAML file, and does not let it be changed.
func showYAML(value any) (starlark.Value, error) {
	text, err := yaml.Marshal(value)
	if err != nil {
		return nil, err
	}
	var plain any
	err = yaml.Unmarshal(text, &plain)
	return frozen(script.Value(plain)), err
}

// frozen makes a change fail, where it would otherwise be lost.
func frozen(value starlark.Value) starlark.Value {
	value.Freeze()
	return value
}
