// Package cluster reads what runs in a Kubernetes cluster, with GET requests only. It lists the
// workloads and what leads to them, narrows them to the user's selection, and then fetches by name
// what those refer to. Secrets are never listed.
package cluster

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/client-go/rest"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

// Source exports a namespace, or all of them.
type Source struct {
	Config *rest.Config
	// Context is the name of the kubeconfig's context, for messages.
	Context string
	// Namespace is empty for all namespaces.
	Namespace string
	Selection Selection
	// Kinds are those that the pipeline converts. Custom resources of any other kind are not read.
	Kinds []string
	// Placeholders replaces the values of Secrets.
	Placeholders bool
	// Progress keeps a count of objects on the last line of a terminal.
	Progress bool
	// Saved, if set, is given the objects.
	Saved *Folder
}

func (s Source) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	_, _ = fmt.Fprintf(env.Stderr, "Reading %s in context %s (%s)\n", s.scope(), s.Context, s.Config.Host)
	e := &export{Source: s, env: env, items: map[id]*item{}}
	if s.Progress {
		defer e.progress.show(env.Stderr)()
	}
	if err := e.run(ctx); err != nil {
		return nil, e.explain(ctx, err)
	}
	in := &source.Input{Objects: objectsOf(e.chosen), Name: cmp.Or(s.Selection.Release, s.Namespace, s.Context), Isolated: true}
	in.Notes = s.notes(in.Objects)
	if s.Saved != nil && env.OutputDir != "" {
		if err := s.Saved.plan(in.Objects); err != nil {
			return nil, err
		}
		in.Notes = append(in.Notes, s.Saved.note())
	}
	return in, nil
}

// export is one reading.
type export struct {
	Source
	env      source.Env
	api      *api
	progress progress

	// items holds all that has been read, and listed the part of it that came from lists, in order.
	items  map[id]*item
	listed []*item
	chosen []*item
}

func (e *export) run(ctx context.Context) (err error) {
	if e.api, err = connect(ctx, e.Config); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{e.list, e.choose, e.follow, e.addEndpoints, e.addRights} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s Source) scope() string {
	if s.Namespace == "" {
		return "all namespaces"
	}
	return "namespace " + s.Namespace
}

func (s Source) notes(objects []*manifest.Object) []string {
	secrets := 0
	for _, o := range objects {
		if o.Is("Secret") {
			secrets++
		}
	}
	count := fmt.Sprintf("%d Secrets were", secrets)
	if secrets == 1 {
		count = "1 Secret was"
	}
	switch {
	case secrets == 0:
		count += " copied."
	case s.Placeholders:
		count += " written with placeholders, which also replace the copies of their values in other objects."
	default:
		count += " copied, with real values (--secrets=placeholder leaves them out)."
	}
	return []string{count, "Claims start empty: no data is copied from the cluster."}
}
