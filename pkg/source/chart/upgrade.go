package chart

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

var (
	templateComment = regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}`)
	silentAction    = regexp.MustCompile(`\{\{-?\s*(if |else|end|range |with |\$\w+ *:?=|fail )[^}]*\}\}|\{\{[^}]*\| *fail *-?\}\}`)
	definition      = regexp.MustCompile(`\{\{-?\s*define\s+("[^"]*")`)
)

// mentions tells whether a chart's objects may depend on one of some words: whether a template, a file
// or a value of the chart or of a subchart has it. A named template counts only if something that
// counts names it, since libraries bring many that a chart never calls.
func mentions(c *helmchart.Chart, given chartutil.Values, words ...string) bool {
	for next := 0; next < len(words); next++ {
		word := []byte(words[next])
		has := func(text []byte) bool { return bytes.Contains(text, word) }
		if anyText(map[string]any(given), has) {
			return true
		}
		for charts := []*helmchart.Chart{c}; len(charts) > 0; charts = append(charts[1:], charts[0].Dependencies()...) {
			if anyText(charts[0].Values, has) {
				return true
			}
			for _, f := range slices.Concat(charts[0].Templates, charts[0].Files) {
				if !has(f.Data) || path.Ext(f.Name) == ".md" || path.Base(f.Name) == "NOTES.txt" {
					continue
				}
				if !strings.HasPrefix(path.Base(f.Name), "_") {
					return true
				}
				for _, name := range definitionsWith(f.Data, word) {
					if !slices.Contains(words, name) {
						words = append(words, name)
					}
				}
			}
		}
	}
	return false
}

// onlyChecks tells whether a named template is there to fail: it has no text of its own, and no value
// to print.
func onlyChecks(body []byte) bool {
	_, body, _ = bytes.Cut(body, []byte("}}"))
	return len(bytes.TrimSpace(silentAction.ReplaceAll(body, nil))) == 0
}

// definitionsWith gives the quoted names of the named templates in a file that have a word.
func definitionsWith(file, word []byte) (names []string) {
	file = templateComment.ReplaceAll(file, nil)
	end := len(file)
	for _, at := range slices.Backward(definition.FindAllSubmatchIndex(file, -1)) {
		if body := file[at[1]:end]; bytes.Contains(body, word) && !onlyChecks(body) {
			names = append(names, string(file[at[2]:at[3]]))
		}
		end = at[0]
	}
	return names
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
