package chart

import (
	"context"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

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
	render := func() ([]document, string, error) {
		return r.once(chartutil.ReleaseOptions{Revision: revision, IsUpgrade: true}, found)
	}
	objects, notes, err := r.replay(ctx, env, render)
	if err != nil && asksForPasswords.MatchString(err.Error()) {
		objects, notes, err = r.withoutNotes().replay(ctx, env, render)
	}
	return append(objects, survivors(found, objects)...), notes, err
}

// asksForPasswords matches notes that refuse an upgrade unless the values repeat the passwords, for
// fear of making new ones. Here they are kept.
var asksForPasswords = regexp.MustCompile(`(?is)^[^\n]*NOTES\.txt.*password`)

func (r *renderer) withoutNotes() *renderer {
	bare := *r
	bare.templates = map[*helmchart.Chart][]*helmchart.File{}
	for c, templates := range r.templates {
		bare.templates[c] = slices.DeleteFunc(slices.Clone(templates), func(f *helmchart.File) bool { return strings.HasSuffix(f.Name, "NOTES.txt") })
	}
	return &bare
}

// survivors lists what Helm leaves in the cluster though the upgrade lacks it: what is to be kept, and
// hooks that nothing deletes. A chart that makes a Secret only if lookup finds none counts on that.
func survivors(last, now []*manifest.Object) (left []*manifest.Object) {
	rendered := manifest.NewSet(now...)
	for _, o := range last {
		lasting := o.Annotations["helm.sh/resource-policy"] == "keep" ||
			o.Annotations[release.HookAnnotation] != "" && !strings.Contains(o.Annotations[release.HookDeleteAnnotation], string(release.HookSucceeded))
		if template, _ := o.PodTemplate(); lasting && (template == nil || o.Is("StatefulSet") || o.Is("Deployment")) && rendered.Get(o.Type(), o.Namespace, o.Name) == nil {
			left = append(left, o)
		}
	}
	return left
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
