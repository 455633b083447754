package chart

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/generated"
)

// renderer renders one release, for its install or for an upgrade.
type renderer struct {
	Source
	chart        *helmchart.Chart
	given        chartutil.Values
	capabilities *chartutil.Capabilities
	// existing is what lookup always finds.
	existing []*manifest.Object
	// templates holds each chart's as they were loaded, since a replay marks them.
	templates map[*helmchart.Chart][]*helmchart.File
	// digest stands for the chart's files and the values.
	digest string
}

func (s Source) newRenderer(c *helmchart.Chart, given chartutil.Values, existing []*manifest.Object) (r *renderer, err error) {
	r = &renderer{Source: s, chart: c, given: given, existing: existing, templates: map[*helmchart.Chart][]*helmchart.File{}}
	if r.capabilities, err = s.capabilities(c); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, given); err != nil {
		return nil, valuesError(err)
	}
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode([]any{given, c.Values}); err != nil {
		return nil, valuesError(err)
	}
	for _, template := range c.Templates {
		sum.Write(template.Data)
	}
	r.digest = fmt.Sprintf("%x", sum.Sum(nil))
	dropRepeatedLibraries(c)
	for charts := []*helmchart.Chart{c}; len(charts) > 0; charts = append(charts[1:], charts[0].Dependencies()...) {
		r.templates[charts[0]] = charts[0].Templates
	}
	return r, nil
}

// install renders the release as `helm install` does, and adds the hooks that only an upgrade has.
func (r *renderer) install(ctx context.Context, env source.Env) ([]*manifest.Object, string, error) {
	hidesHooks := !r.NoHooks && mayHideHooks(slices.Collect(maps.Keys(r.templates)), r.given)
	return r.replayAsEitherHelm(ctx, env, func() ([]document, string, error) {
		documents, notes, err := r.once(chartutil.ReleaseOptions{Revision: 1, IsInstall: true}, nil)
		if err == nil && hidesHooks {
			documents = append(documents, r.upgradeHooks(documents)...)
		}
		return documents, notes, err
	})
}

// replay renders with the generated values of earlier runs.
func (r *renderer) replay(ctx context.Context, env source.Env, render func() ([]document, string, error)) (objects []*manifest.Object, notes string, err error) {
	for c, templates := range r.templates {
		c.Templates = templates
	}
	type rendering struct {
		documents []document
		notes     string
	}
	last, err := generated.Replay(env, generated.Release{Name: r.Release, Namespace: r.Namespace, Chart: r.chart}, func() (rendering, []*manifest.Object, error) {
		documents, notes, err := render()
		return rendering{documents, notes}, objectsOf(documents), err
	})
	if err == nil {
		objects, err = r.finish(ctx, env, last.documents)
	}
	return objects, last.notes, err
}

// once runs Helm's engine. Like Helm, it gives only the notes of the chart itself.
func (r *renderer) once(release chartutil.ReleaseOptions, last []*manifest.Object) (documents []document, notes string, err error) {
	release.Name, release.Namespace = r.Release, r.Namespace
	// Templates can change their values, so each rendering gets its own.
	top, err := chartutil.ToRenderValuesWithSchemaValidation(r.chart, copyValues(r.given), release, r.capabilities, true)
	if err != nil {
		return nil, "", valuesError(err)
	}
	// Compiling a schema can take as long as rendering, so the two go side by side.
	var check errgroup.Group
	if !r.SkipSchema {
		values := copyValues(top["Values"].(chartutil.Values))
		check.Go(func() error { return chartutil.ValidateAgainstSchema(r.chart, values) })
	}
	rendered, err := engine.RenderWithClientProvider(r.chart, top, lookup{objects: slices.Concat(r.existing, last)})
	if refused := check.Wait(); refused != nil {
		return nil, "", valuesError(fmt.Errorf("the values do not fit the schema of these charts:\n%w", refused))
	} else if err != nil {
		return nil, "", templateError(err)
	}
	documents, err = r.decode(rendered)
	return documents, rendered[path.Join(r.chart.Name(), "templates", "NOTES.txt")], err
}
