package chart

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
)

// document is one YAML document that a template gave.
type document struct {
	template, text string
	objects        []*manifest.Object
	err            error
}

// split cuts text into documents as Helm does: at three dashes that start a line, whatever follows
// them, and without the white space around each.
func split(template, text string) (documents []document) {
	for part := range strings.SplitSeq("\n"+strings.TrimSpace(text), "\n---") {
		if part = strings.TrimSpace(part); part != "" {
			documents = append(documents, document{template: template, text: part + "\n"})
		}
	}
	return documents
}

// decode reads the rendered templates, in the order of their names.
func (s Source) decode(rendered map[string]string) ([]document, error) {
	var documents []document
	for _, template := range slices.Sorted(maps.Keys(rendered)) {
		if !strings.HasSuffix(template, "NOTES.txt") {
			documents = append(documents, split(template, rendered[template])...)
		}
	}
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for i := range documents {
		decoders.Go(func() error {
			d := &documents[i]
			d.objects, d.err = source.ReadRendered([]byte(d.text), d.template)
			return nil
		})
	}
	_ = decoders.Wait() // Each document has its own error, so that the same one is reported each time.
	for _, d := range documents {
		// What is incomplete may be the post-renderer's to complete.
		if d.err != nil && !s.postRenders() {
			return nil, fmt.Errorf("%w\nKubernetes would refuse this: check the values that the template uses", d.err)
		}
	}
	return documents, nil
}

func objectsOf(documents []document) (objects []*manifest.Object) {
	for _, d := range documents {
		objects = append(objects, d.objects...)
	}
	return objects
}

// finish chooses the hooks, and runs the post-renderer on the rest, as Helm 3 does.
func (s Source) finish(ctx context.Context, env source.Env, documents []document) (objects []*manifest.Object, err error) {
	var plain, hooks []document
	for _, d := range documents {
		switch events, isHook := hookEvents(d); {
		case !isHook:
			plain = append(plain, d)
		case s.wants(events):
			hooks = append(hooks, d)
		}
	}
	if s.postRenders() {
		if plain, err = s.postRender(ctx, env, plain); err != nil {
			return nil, err
		}
	}
	objects = objectsOf(append(plain, hooks...))
	for _, o := range objects {
		o.SetNamespace(s.Namespace)
	}
	return objects, nil
}

func hookEvents(d document) (events string, isHook bool) {
	if len(d.objects) == 1 {
		events, isHook = d.objects[0].Annotations[release.HookAnnotation]
	}
	return events, isHook
}

// wants tells whether a hook is kept. Helm drops one with an event that it does not know.
func (s Source) wants(events string) bool {
	for event := range strings.SplitSeq(events, ",") {
		switch release.HookEvent(strings.ToLower(strings.TrimSpace(event))) {
		case release.HookTest, "test-success":
			if s.SkipTests {
				return false
			}
		case release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade,
			release.HookPreDelete, release.HookPostDelete, release.HookPreRollback, release.HookPostRollback:
		default:
			return false
		}
	}
	return !s.NoHooks
}

const sourceComment = "# Source: "

func (s Source) postRenders() bool { return s.PostRenderer != "" || len(s.Filters) > 0 }

func (s Source) postRender(ctx context.Context, env source.Env, documents []document) (_ []document, err error) {
	slices.SortStableFunc(documents, func(a, b document) int { return cmp.Compare(installRank(a), installRank(b)) })
	var text []byte
	for _, d := range documents {
		text = append(text, "---\n"+sourceComment+d.template+"\n"+d.text...)
	}
	for _, filter := range s.Filters {
		if text, err = filter(text); err != nil {
			return nil, fmt.Errorf("in a post-renderer: %w", err)
		}
	}
	if s.PostRenderer != "" {
		program := exec.CommandContext(ctx, s.PostRenderer, s.PostRendererArgs...)
		program.Stdin, program.Stderr = bytes.NewReader(text), env.Stderr
		if text, err = program.Output(); err != nil {
			return nil, fmt.Errorf("--post-renderer %s: %w: name a program that reads manifests and prints them", s.PostRenderer, err)
		} else if len(split("", string(text))) == 0 {
			return nil, fmt.Errorf("--post-renderer %s printed nothing: it must print the manifests", s.PostRenderer)
		}
	}
	documents = split(cmp.Or(s.PostRenderer, s.Release+" (post-rendered)"), string(text))
	for i := range documents {
		d := &documents[i]
		if comment, kept := strings.CutPrefix(d.text, sourceComment); kept {
			d.template, _, _ = strings.Cut(comment, "\n")
		}
		if d.objects, err = source.ReadRendered([]byte(d.text), d.template); err != nil {
			return nil, fmt.Errorf("after --post-renderer: %w", err)
		}
	}
	return documents, nil
}

func installRank(d document) int {
	if len(d.objects) == 1 {
		if rank := slices.Index(releaseutil.InstallOrder, d.objects[0].Kind); rank >= 0 {
			return rank
		}
	}
	return len(releaseutil.InstallOrder)
}
