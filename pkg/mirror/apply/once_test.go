package apply_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"dekube/internal/fakeapi"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	mt "dekube/pkg/mirror/internal/mirrortest"
)

type world struct {
	*mt.World
	t *testing.T
}

func newWorld(t *testing.T) world { return world{mt.New(t), t} }

type command func(*apply.Job, context.Context) ([]apply.Result, error)

// check runs a job and compares its outcomes. It returns their reasons and diffs.
func (w world) check(do command, job *apply.Job, want string) (said string) {
	w.t.Helper()
	results, err := do(job, w.t.Context())
	for _, result := range results {
		for _, o := range result.Outcomes {
			said += fmt.Sprintln(o.Reason, o.Skipped, o.Diff)
		}
	}
	if got := mt.Outcomes(results); err != nil || got != want || strings.Contains(said, mt.Password) {
		w.t.Fatalf("got %q and %v, want %q and no password\n%s", got, err, want, said)
	}
	return said
}

func (w world) once(run mt.Run, want string) string {
	w.t.Helper()
	return w.check((*apply.Job).Once, w.Job(run), want)
}

func (w world) delete(run mt.Run, want string) string {
	w.t.Helper()
	return w.check((*apply.Job).Delete, w.Job(run), want)
}

func (w world) says(said, want string) {
	w.t.Helper()
	if !strings.Contains(said, want) {
		w.t.Errorf("no %q in %q", want, said)
	}
}

// rendered turns a job into that of -f or --chart, with one object.
func rendered(job *apply.Job, origin mirror.Origin, kind mirror.Kind, name string, annotations ...string) *apply.Job {
	scope := job.Scope
	scope.Client, scope.Kinds, scope.Options.Origin, scope.Options.Remote = nil, []mirror.Kind{kind}, origin, true
	scope.Objects = map[mirror.Ref]*unstructured.Unstructured{{Kind: kind, Namespace: "src", Name: name}: mt.Object(kind, annotations...)}
	return job
}

func TestAdHocRunPrunesOnlyWhenAsked(t *testing.T) {
	w := newWorld(t)
	w.Source(mirror.Secret, "db")
	w.once(mt.Run{Source: "db", To: "a"}, "a/db created")
	w.once(mt.Run{Source: "db", To: "b"}, "a/db kept, b/db created")
	w.once(mt.Run{Source: "db", To: "b,typo", Prune: mirror.PruneAll}, "a/db kept, b/db unchanged, typo/db unavailable")
	w.once(mt.Run{Source: "db", To: "z*", Prune: mirror.PruneAll}, "a/db kept, b/db kept")
	w.once(mt.Run{Source: "db", To: "src", Prune: mirror.PruneAll}, "a/db kept, b/db kept")
	w.once(mt.Run{Source: "db", To: "b", Prune: mirror.PruneAll, Mode: apply.Preview}, "a/db deleted, b/db unchanged")
	w.once(mt.Run{Source: "db", To: "b", Prune: mirror.PruneAll}, "a/db deleted, b/db unchanged")
}

func TestAnnotationIsTheWholeList(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a,b")
	w.once(mt.Run{}, "a/db created, b/db created")
	for _, c := range [][2]string{{"a,typo", "a/db unchanged, b/db kept, typo/db unavailable"}, {"", "a/db kept, b/db kept"}, {"a", "a/db unchanged, b/db deleted"}} {
		w.Annotate("src/db", mirror.KeyTargets, c[0])
		w.once(mt.Run{}, c[1])
	}
	w.Annotate("src/db", mirror.KeySync, "false")
	w.once(mt.Run{Prune: mirror.PruneNothing}, "a/db kept")
	w.once(mt.Run{}, "a/db deleted")
}

func TestRevokingPrunesDespiteOtherFaults(t *testing.T) {
	for name, revoke := range map[string]func(world){
		"deleted":   func(w world) { w.Delete(mt.Key("src/db")) },
		"excluded":  func(w world) { w.Annotate("src/db", mirror.KeyExclude, "true", mirror.KeySync, "maybe") },
		"opted out": func(w world) { w.Label("namespaces /a", mirror.KeyAllow, "false") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Source(mirror.Secret, "db")
			w.once(mt.Run{Source: "db", To: "a"}, "a/db created")
			w.Annotate("src/db", mirror.KeyTransform, "rules: {")
			revoke(w)
			w.once(mt.Run{Source: "db", To: "typo"}, "a/db deleted")
		})
	}
}

func TestTargetThatCannotBeReadMustTakeItsCopyFirst(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.Forbid(func(r fakeapi.Request) bool { return r.Resource == "namespaces" })
	w.once(mt.Run{}, "a/db created")
	w.Annotate("src/db", mirror.KeyTargets, "typo")
	w.once(mt.Run{}, "a/db kept, typo/db failed")
	w.Annotate("src/db", mirror.KeyTargets, "b")
	w.once(mt.Run{}, "a/db deleted, b/db created")
	w.Annotate("src/db", mirror.KeyTransform, `[{path: data.ENV, template: "{{.Namespace.Labels.env}}"}]`)
	w.says(w.once(mt.Run{}, "b/db blocked"), "you may not read the namespace b")
}

func TestOldNameStaysUntilTheNewCopyIsMade(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.once(mt.Run{}, "a/db created")
	w.Create(mt.Key("a/taken"), mt.Object(mirror.Secret), "kubectl")
	for _, c := range [][2]string{
		{"taken", "a/db kept, a/taken conflict"}, {"{{.Nope}}", "a/db blocked"}, {"Not Valid", "a/db blocked"},
		{"{{.Value}}-{{.TargetNamespace}}", "a/db deleted, a/db-a created"},
	} {
		w.Annotate("src/db", mirror.KeyTargetName, c[0])
		w.once(mt.Run{}, c[1])
	}
}

func TestSourcesMaySwapNames(t *testing.T) {
	w := newWorld(t)
	w.Annotated("one", "a")
	w.Annotated("two", "a")
	w.once(mt.Run{}, "a/one created, a/two created")
	w.Annotate("src/one", mirror.KeyTargetName, "two")
	w.Annotate("src/two", mirror.KeyTargetName, "one")
	w.once(mt.Run{}, "a/one deleted, a/two created, a/one created, a/two deleted")
}

func TestOwnNamespaceIsATargetByNameOnly(t *testing.T) {
	w := newWorld(t)
	w.Source(mirror.Secret, "db")
	w.once(mt.Run{Source: "db", To: "s*,a", Name: "twin"}, "a/twin created")
	w.once(mt.Run{Source: "db", To: "src,a", Name: "twin"}, "a/twin unchanged, src/twin created")
}

func TestCopyThatChangesHandsBeforeItsDeletionStays(t *testing.T) {
	for want, meddle := range map[string]func(world){
		"":          func(w world) { w.Create(mt.Key("a/db"), mt.Object(mirror.Secret), "kubectl") },
		"a/db kept": func(w world) { w.Annotate("a/db", "helm.sh/resource-policy", "keep") },
	} {
		w := newWorld(t)
		w.Annotated("db", "a")
		w.once(mt.Run{}, "a/db created")
		w.Delete(mt.Key("src/db"))
		var once sync.Once
		w.Hook(func(r fakeapi.Request) error {
			if r.Verb == "delete" {
				once.Do(func() { meddle(w) })
			}
			return nil
		})
		if w.once(mt.Run{}, want); w.Secrets() != "a/db" {
			t.Errorf("%q: the object was deleted", want)
		}
	}
}

func TestSourceThatCannotBeReadIsNotGone(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.once(mt.Run{}, "a/db created")
	w.Forbid(func(r fakeapi.Request) bool { return r.Verb == "get" })
	if _, err := w.Job(mt.Run{}).Once(t.Context()); !apierrors.IsForbidden(err) || w.Secrets() != "a/db" {
		t.Errorf("got %v and the Secrets %q", err, w.Secrets())
	}
}

func TestOrderIsHelms(t *testing.T) {
	w := newWorld(t)
	run := mt.Run{Source: "x", To: "a,b,c", Kinds: []mirror.Kind{mt.CoreKind("Pod"), mt.CoreKind("ServiceAccount"), mt.CoreKind("LimitRange")}}
	for _, kind := range run.Kinds {
		w.Source(kind, "x")
	}
	for _, c := range []struct {
		do   command
		want string
	}{{(*apply.Job).Once, "limitranges serviceaccounts pods"}, {(*apply.Job).Delete, "pods serviceaccounts limitranges"}} {
		_, err := c.do(w.Job(run), t.Context())
		var order []string
		for _, write := range w.Writes() {
			order = append(order, write.Resource)
		}
		if got := strings.Join(slices.Compact(order), " "); err != nil || got != c.want {
			t.Errorf("got %q and %v, want %q", got, err, c.want)
		}
	}
}

func TestImmutableCopyIsRecreatedUnlessProtected(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.once(mt.Run{}, "a/db created")
	w.Hook(func(r fakeapi.Request) error {
		if r.Verb == "update" {
			return apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, r.Name, field.ErrorList{field.Forbidden(field.NewPath("data"), "immutable")})
		}
		return nil
	})
	w.Annotate("src/db", "note", "new")
	w.says(w.once(mt.Run{}, "a/db blocked"), mirror.KeyRecreate)
	w.Annotate("src/db", mirror.KeyRecreate, "true")
	w.once(mt.Run{}, "a/db recreated")
	w.Annotate("src/db", "helm.sh/resource-policy", "keep")
	w.says(w.once(mt.Run{}, "a/db blocked"), "mirror delete")
}

func TestRefusalsAreMasked(t *testing.T) {
	w := newWorld(t)
	// The copy no longer has the password, but the source does.
	w.Annotated("db", "a", mirror.KeyTransform, `[{path: data.PASSWORD, template: "x:{{.Value}}"}]`)
	w.Hook(func(r fakeapi.Request) error {
		if r.Verb == "create" {
			return errors.New("weak: " + mt.Password)
		}
		return nil
	})
	w.says(w.once(mt.Run{}, "a/db failed"), "weak: ***")
}

func TestRenderedOrigins(t *testing.T) {
	w := newWorld(t)
	once := func(origin mirror.Origin, run mt.Run, name, want string, annotations ...string) {
		t.Helper()
		w.check((*apply.Job).Once, rendered(w.Job(run), origin, mirror.Secret, name, annotations...), want)
	}
	once("file", mt.Run{To: "a"}, "db", "a/db created")
	// The first folder to run takes over what release 0.1.0 made from files.
	once(mirror.Folder("one"), mt.Run{To: "a"}, "db", "a/db updated")
	once(mirror.Folder("two"), mt.Run{To: "b", Prune: mirror.PruneAll}, "db", "b/db created")
	once(mirror.Folder("two"), mt.Run{To: "a,b"}, "db", "a/db conflict, b/db unchanged")
	once(mirror.Folder("one"), mt.Run{}, "db", "a/db kept, c/db created", mirror.KeySync, "true", mirror.KeyTargets, "c")

	chart := mirror.Chart("shop")
	once(chart, mt.Run{To: "a"}, "old", "a/old created")
	once(chart, mt.Run{To: "a"}, "renewed", "a/old kept, a/renewed created")
	once(chart, mt.Run{To: "typo", Prune: mirror.PruneAll}, "renewed", "a/old kept, a/renewed kept, typo/renewed unavailable")
	once(chart, mt.Run{To: "a", Prune: mirror.PruneAll}, "renewed", "a/old deleted, a/renewed unchanged")
}
