package chart

import (
	"bytes"
	"context"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

// mentions tells whether a template or a default value of a chart, or of a subchart, has one of some words.
func mentions(c *helmchart.Chart, given chartutil.Values, words ...string) bool {
	has := func(text []byte) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
	return slices.ContainsFunc(c.Templates, func(f *helmchart.File) bool { return has(f.Data) }) ||
		slices.ContainsFunc(c.Files, func(f *helmchart.File) bool { return has(f.Data) }) ||
		anyText(map[string]any(given), has) || anyText(c.Values, has) ||
		slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool { return mentions(sub, nil, words...) })
}

func anyText(value any, has func([]byte) bool) bool {
	switch v := value.(type) {
	case string:
		return has([]byte(v))
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return anyText(item, has) })
	case map[string]any:
		for _, item := range v {
			if anyText(item, has) {
				return true
			}
		}
	}
	return false
}

// upgradeHooks gives the hooks that the chart has only when it is rendered for an upgrade. A chart
// that fails then says so when there is one.
func (r *renderer) upgradeHooks(install []document) (hooks []document) {
	documents, _, err := r.once(chartutil.ReleaseOptions{Revision: 1, IsUpgrade: true}, objectsOf(install))
	if err != nil {
		return nil
	}
	type identity struct{ kind, name, events string }
	known := map[identity]bool{}
	for _, d := range install {
		if events, isHook := hookEvents(d); isHook {
			known[identity{d.objects[0].Kind, d.objects[0].Name, events}] = true
		}
	}
	for _, d := range documents {
		if events, isHook := hookEvents(d); isHook && !known[identity{d.objects[0].Kind, d.objects[0].Name, events}] {
			has := func(events ...string) bool {
				return slices.ContainsFunc(d.objects[0].Hooks(), func(event string) bool { return slices.Contains(events, event) })
			}
			if has(manifest.PreUpgrade, manifest.PostUpgrade) && !has(manifest.PreInstall, manifest.PostInstall) {
				hooks = append(hooks, d)
			}
		}
	}
	return hooks
}

// upgrade renders the chart after its last release. It saves no generated value: the install rendering has done that.
func (r *renderer) upgrade(ctx context.Context, env source.Env, install, last []*manifest.Object, revision int) ([]*manifest.Object, string, error) {
	found, err := lookedUp(last, install)
	if env.State = env.State.Clone(); err == nil {
		env.Lock, err = env.Lock.Clone()
	}
	if err != nil {
		return nil, "", err
	}
	return r.replay(ctx, env, func() ([]document, string, error) {
		return r.once(chartutil.ReleaseOptions{Revision: revision, IsUpgrade: true}, found)
	})
}

// lookedUp gives what is in a cluster after the last release. Its Secrets have the values that this
// run has settled on: many charts prefer what they find to what the user has set since, and whether a
// password may change is decided in one place.
func lookedUp(last, install []*manifest.Object) ([]*manifest.Object, error) {
	now := manifest.NewSet(install...)
	found := slices.Clone(last)
	for i, o := range found {
		current := now.Get("Secret", o.Namespace, o.Name)
		if !o.Is("Secret") || current == nil {
			continue
		}
		u, err := o.Unstructured()
		if err != nil {
			return nil, err
		}
		data := map[string][]byte{}
		for key, value := range o.Data() {
			if data[key] = value; current.Data()[key] != nil {
				data[key] = current.Data()[key]
			}
		}
		u.Object["data"] = data
		if found[i], err = o.Edited(u); err != nil {
			return nil, err
		}
	}
	// Of a hook and a regular object with one name, the regular one stays.
	slices.SortStableFunc(found, func(a, b *manifest.Object) int { return len(a.Hooks()) - len(b.Hooks()) })
	return found, nil
}
