package chart

import (
	"context"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

// replayAsEitherHelm renders with Helm 3's values and, if that fails, with Helm 4's. So the result does
// not depend on which Helm the user has.
func (r *renderer) replayAsEitherHelm(ctx context.Context, env source.Env, render func() ([]document, string, error)) ([]*manifest.Object, string, error) {
	objects, notes, first := r.replay(ctx, env, render)
	if first == nil || ctx.Err() != nil || !dropNullDefaults(r.chart) {
		return objects, notes, first
	}
	objects, notes, err := r.replay(ctx, env, render)
	// A schema's complaint about a null default would hide the real fault.
	if err != nil && !strings.Contains(first.Error(), "got null") {
		err = first
	}
	return objects, notes, err
}

// dropNullDefaults removes the keys that a chart's own values set to null, as Helm 4 does and Helm 3 does
// not. It reports whether there were any.
func dropNullDefaults(c *helmchart.Chart) (dropped bool) {
	dropped = dropNulls(c.Values)
	for _, dependency := range c.Dependencies() {
		dropped = dropNullDefaults(dependency) || dropped
	}
	return dropped
}

func dropNulls(table map[string]any) (dropped bool) {
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			dropped = dropNulls(inner) || dropped
		} else if value == nil {
			delete(table, key)
			dropped = true
		}
	}
	return dropped
}
