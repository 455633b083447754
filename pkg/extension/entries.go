package extension

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"dekube/pkg/extension/script"
	"dekube/pkg/ingress"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

// routeKey holds the rest of a route, such as who may use it, so that a copy of an entry keeps that.
const routeKey = "_route"

type routeHandle = script.Opaque[*ingress.Route]

// entry is the part of a route that scripts see.
type entry struct {
	Host            string            `yaml:"host"`
	Path            string            `yaml:"path"`
	PathType        ingress.PathType  `yaml:"path_type"`
	Upstream        string            `yaml:"upstream"`
	Scheme          string            `yaml:"scheme"`
	ServerCASecret  string            `yaml:"server_ca_secret"`
	ServerSNI       string            `yaml:"server_sni"`
	StripPrefix     string            `yaml:"strip_prefix"`
	ResponseHeaders map[string]string `yaml:"response_headers"`
	MaxBodySize     string            `yaml:"max_body_size"`
	ExtraDirectives []string          `yaml:"extra_directives"`
}

var entryKeys = []string{
	"host", "path", "path_type", "upstream", "scheme", "server_ca_secret", "server_sni", "strip_prefix",
	"response_headers", "max_body_size", "extra_directives",
}

func showEntries(routes []*ingress.Route) *starlark.List {
	list := make([]starlark.Value, len(routes))
	for i, r := range routes {
		fields := map[string]any{
			"host": r.Host, "path": cmp.Or(r.Path, "/"), "upstream": r.Upstream, "scheme": cmp.Or(r.Scheme, ingress.SchemeHTTP),
			routeKey: &routeHandle{Held: r},
		}
		for key, text := range map[string]string{
			"path_type": string(r.PathType), "server_ca_secret": r.ServerCASecret, "server_sni": r.ServerSNI, "strip_prefix": r.StripPrefix,
		} {
			if text != "" {
				fields[key] = text
			}
		}
		if len(r.ResponseHeaders.Set) > 0 {
			fields["response_headers"] = r.ResponseHeaders.Set
		}
		if r.MaxBodySize > 0 {
			fields["max_body_size"] = fmt.Sprint(r.MaxBodySize)
		}
		if len(r.ExtraDirectives) > 0 {
			fields["extra_directives"] = r.ExtraDirectives
		}
		list[i] = script.Dict(fields)
	}
	return starlark.NewList(list)
}

// readEntries turns entries into routes. A new entry with the host and path of one of the usual
// routes compares paths as that one does.
func (s *session) readEntries(value starlark.Value, usual []*ingress.Route) ([]*ingress.Route, error) {
	items, err := elements(value)
	if err != nil {
		return nil, fmt.Errorf("the entries: %w", err)
	}
	pathTypes := map[[2]string]ingress.PathType{}
	for _, r := range slices.Backward(usual) {
		pathTypes[[2]string{r.Host, r.Path}] = r.PathType
	}
	routes := make([]*ingress.Route, len(items))
	for i, item := range items {
		if routes[i], err = s.readEntry(item, pathTypes); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return routes, nil
}

func (s *session) readEntry(item starlark.Value, pathTypes map[[2]string]ingress.PathType) (*ingress.Route, error) {
	e, fields, err := s.decodeEntry(item)
	if err != nil {
		return nil, err
	}
	r := ingress.Route{Source: report.Subject{File: s.extension.File}}
	if len(s.subjects) == 1 {
		r.Source = s.subjects[0].Subject()
	}
	if handle, ok := script.Field(item, routeKey).(*routeHandle); ok {
		r = *handle.Held
	} else if _, given := fields["path_type"]; !given {
		e.PathType = pathTypes[[2]string{e.Host, e.Path}]
	}
	known := fmt.Sprint(r)
	for _, key := range []string{"response_headers", "extra_directives"} {
		s.secrets.register(fields[key], known)
		delete(fields, key)
	}
	if s.secrets.holdsLong(fields, known) {
		return nil, errors.New("only response_headers and extra_directives can hold a value from a Secret")
	}
	r.Host, r.Path, r.PathType, r.Upstream, r.Scheme = e.Host, e.Path, e.PathType, e.Upstream, e.Scheme
	r.ServerCASecret, r.ServerSNI, r.StripPrefix = e.ServerCASecret, e.ServerSNI, e.StripPrefix
	r.ResponseHeaders.Set, r.ExtraDirectives = e.ResponseHeaders, e.ExtraDirectives
	if r.MaxBodySize, err = ingress.ParseSize(cmp.Or(e.MaxBodySize, "0")); err != nil {
		return nil, fmt.Errorf("max_body_size: %w", err)
	}
	if r.Upstream == "" && r.Status == 0 && r.Redirect == nil {
		return nil, errors.New("give it an upstream, as host:port")
	}
	return &r, nil
}

func (s *session) decodeEntry(item starlark.Value) (e entry, fields map[string]any, err error) {
	plain, err := s.reader.Plain(item)
	fields, isDict := plain.(map[string]any)
	if err != nil || !isDict {
		return e, nil, cmp.Or(err, fmt.Errorf("got %s, want a dict", item.Type()))
	}
	delete(fields, routeKey)
	for _, key := range sortedKeys(fields) {
		if !slices.Contains(entryKeys, key) {
			return e, nil, fmt.Errorf("unknown key %q: use %s", key, strings.Join(entryKeys, ", "))
		}
	}
	if !fits(fields, &e) {
		return e, nil, errors.New("response_headers must be a dict of strings, extra_directives a list of strings, and the other keys strings")
	}
	if e.PathType == "prefix" {
		e.PathType = ingress.PathPrefix
	}
	if !slices.Contains([]ingress.PathType{ingress.PathPrefix, ingress.PathExact, ingress.PathBegins, ingress.PathRegex}, e.PathType) {
		return e, nil, errors.New("path_type: use prefix, exact, begins or regex")
	}
	return e, fields, nil
}

// fits decodes some data, and tells whether the type of into can hold all of it.
func fits(data, into any) bool {
	return model.Literal(data).Decode(into) == nil
}
