package extension

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"dekube/pkg/extension/script"
	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
	"dekube/pkg/plugin"
)

type transform struct {
	*extension
	function *starlark.Function
}

func (t *transform) Transform(ctx *plugin.Draft) error {
	s := t.begin(ctx)
	services, entries := s.showServices(), showEntries(ctx.Routes)
	return s.call(t.function, []starlark.Value{services, entries}, func(starlark.Value) (err error) {
		if ctx.Routes, err = s.readEntries(entries, nil); err != nil {
			return err
		}
		changes, err := services.Touched()
		if err != nil {
			return fmt.Errorf("compose_services: %w", err)
		}
		return s.readServices(changes)
	})
}

type converter struct {
	*extension
	function *starlark.Function
	kinds    []string
}

func (c *converter) Kinds() []string { return c.kinds }

// Convert calls the script once for each of its kinds that the input has.
func (c *converter) Convert(ctx *plugin.Draft, objects []*manifest.Object) error {
	for _, kind := range c.kinds {
		own := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !o.Is(kind) })
		if len(own) == 0 {
			continue
		}
		s := c.begin(ctx)
		s.subjects = own
		if err := s.call(c.function, []starlark.Value{starlark.String(kind), s.showObjects(own)}, s.readResult); err != nil {
			return err
		}
	}
	return nil
}

var resultKeys = []string{"services", "ingress_entries", "manifests"}

// readResult takes what convert has returned.
func (s *session) readResult(result starlark.Value) error {
	if result == starlark.None {
		return nil
	}
	dict, ok := result.(*starlark.Dict)
	if !ok || slices.ContainsFunc(dict.Keys(), func(key starlark.Value) bool { return !slices.Contains(resultKeys, script.TextOf(key)) }) {
		return fmt.Errorf("it must return None, or a dict with any of the keys %q", resultKeys)
	}
	if err := s.readManifests(script.Field(result, "manifests")); err != nil {
		return err
	}
	routes, err := s.readEntries(script.Field(result, "ingress_entries"), nil)
	if err != nil {
		return err
	}
	s.Routes = append(s.Routes, routes...)
	return s.readNewServices(script.Field(result, "services"))
}

type rewriter struct {
	*extension
	match, rewrite *starlark.Function
}

// resume keeps one session for all Ingresses, so that what it shows is made once.
func (r *rewriter) resume(ctx *ingress.Input, in *ingress.Ingress) *session {
	if r.session == nil || r.session.Project != ctx.Project || r.session.ingress == nil {
		r.begin(&plugin.Draft{Project: ctx.Project, Objects: ctx.Objects, Cluster: ctx.Cluster, Config: ctx.Config, Report: ctx.Report, Secrets: ctx.Secrets})
	}
	r.session.ingress, r.session.subjects = in, []*manifest.Object{in.Object}
	return r.session
}

func (r *rewriter) Match(ctx *ingress.Input, in *ingress.Ingress) (matches bool, err error) {
	s := r.resume(ctx, in)
	err = s.call(r.match, []starlark.Value{s.showObject(in.Object)}, func(result starlark.Value) error {
		matches = bool(result.Truth())
		return nil
	})
	return matches, err
}

// Rewrite counts an annotation as reproduced if the script looks it up by name.
func (r *rewriter) Rewrite(ctx *ingress.Input, in *ingress.Ingress) (routes []*ingress.Route, err error) {
	s := r.resume(ctx, in)
	annotations := script.NewTable(sortedKeys(in.Object.Annotations), func(key string) starlark.Value {
		return starlark.String(in.Object.Annotations[key])
	})
	shown := s.showObject(in.Object)
	if metadata, ok := script.Field(shown, "metadata").(*starlark.Dict); ok {
		_ = metadata.SetKey(starlark.String("annotations"), annotations) // A new dict takes any string.
	}
	err = s.call(r.rewrite, []starlark.Value{shown}, func(result starlark.Value) (err error) {
		if result == starlark.None {
			return fmt.Errorf("it must return a list of entries")
		}
		routes, err = s.readEntries(result, in.Routes)
		return err
	})
	for key := range in.Object.Annotations {
		if annotations.Named(key) {
			in.Take(key)
		}
	}
	return routes, err
}
