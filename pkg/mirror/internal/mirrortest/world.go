// Package mirrortest sets up mirroring jobs on a fake API server, for the tests of several packages.
package mirrortest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"dekube/internal/fakeapi"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/rules"
)

// Password is the value of the key PASSWORD in each Secret that a World makes.
const Password = "hunter2hunter2"

// CoreKind returns a kind of the core group.
func CoreKind(kind string) mirror.Kind {
	return mirror.Kind{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: kind}, Resource: strings.ToLower(kind) + "s"}
}

// T is what testing.T and rapid.T have in common.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(string, ...any)
}

// World is a cluster with the namespaces src, a, b and c. Sources are in src.
type World struct {
	*fakeapi.Server
	Client *cluster.Client
	t      T
}

// New starts a world.
func New(t T) *World {
	w := &World{Server: fakeapi.Start(t, "src", "a", "b", "c"), t: t}
	var err error
	w.Client, err = cluster.New(w.Config)
	w.must(err)
	return w
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

// Key reads "secrets a/db" or "namespaces /a". A place without a resource is a Secret's.
func Key(place string) fakeapi.Key {
	resource, rest, found := strings.Cut(place, " ")
	if !found {
		resource, rest = "secrets", place
	}
	namespace, name, _ := strings.Cut(rest, "/")
	return fakeapi.Key{Resource: resource, Namespace: namespace, Name: name}
}

// Object returns an object with some annotations, given as keys and values in turn.
func Object(kind mirror.Kind, annotations ...string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if u.SetGroupVersionKind(kind.GroupVersionKind); kind == mirror.Secret {
		u.Object["type"], u.Object["data"] = "Opaque", map[string]any{"PASSWORD": base64.StdEncoding.EncodeToString([]byte(Password))}
	}
	u.SetAnnotations(with(nil, annotations))
	return u
}

func with(texts map[string]string, pairs []string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, texts)
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

// Source makes an object in src.
func (w *World) Source(kind mirror.Kind, name string, annotations ...string) {
	w.Create(fakeapi.Key{Resource: kind.Resource, Namespace: "src", Name: name}, Object(kind, annotations...), "kubectl")
}

// Annotated makes a Secret in src that asks for copies.
func (w *World) Annotated(name, targets string, annotations ...string) {
	w.Source(mirror.Secret, name, append(annotations, mirror.KeySync, "true", mirror.KeyTargets, targets)...)
}

// Annotate sets annotations, given as keys and values in turn.
func (w *World) Annotate(place string, pairs ...string) {
	w.Edit(Key(place), func(u *unstructured.Unstructured) { u.SetAnnotations(with(u.GetAnnotations(), pairs)) })
}

// Label sets labels, given as keys and values in turn.
func (w *World) Label(place string, pairs ...string) {
	w.Edit(Key(place), func(u *unstructured.Unstructured) { u.SetLabels(with(u.GetLabels(), pairs)) })
}

// Data returns a value of a Secret, decoded. It is empty if there is no such Secret or key.
func (w *World) Data(place, key string) string {
	u := w.Get(Key(place))
	if u == nil {
		return ""
	}
	encoded, _, _ := unstructured.NestedString(u.Object, "data", key)
	plain, err := base64.StdEncoding.DecodeString(encoded)
	w.must(err)
	return string(plain)
}

// Secrets lists the places of the Secrets outside src, as "a/db b/db".
func (w *World) Secrets() string {
	var places []string
	for _, key := range w.Keys("secrets") {
		if key.Namespace != "src" {
			places = append(places, key.Namespace+"/"+key.Name)
		}
	}
	return strings.Join(places, " ")
}

// Forbid refuses the requests that a function picks.
func (w *World) Forbid(picks func(fakeapi.Request) bool) {
	w.Hook(func(r fakeapi.Request) error {
		if picks(r) {
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("no such right"))
		}
		return nil
	})
}

// Run is the command line of one run.
type Run struct {
	// Kinds are Secrets alone, unless they are given. Source names an object of each.
	Kinds                   []mirror.Kind
	Source, To, Name, Rules string
	Prune                   mirror.Pruning
	Mode                    apply.Mode
}

// Job returns the job that the mirror command would make.
func (w *World) Job(run Run) *apply.Job {
	w.t.Helper()
	scope := &apply.Scope{Client: w.Client, Namespace: "src", Kinds: run.Kinds, Options: mirror.Options{
		Origin: mirror.Annotated, Prune: run.Prune, MaxTargets: mirror.DefaultMaxTargets, Cache: rules.NewCache(),
	}}
	if scope.Kinds == nil {
		scope.Kinds = []mirror.Kind{mirror.Secret}
	}
	if run.Source != "" {
		scope.Names = map[mirror.Ref]bool{}
		for _, kind := range scope.Kinds {
			scope.Names[mirror.Ref{Kind: kind, Namespace: "src", Name: run.Source}] = true
		}
	}
	var err error
	if run.To != "" {
		scope.Options.Origin = mirror.AdHoc
		scope.Options.Targets, err = mirror.ParseTargets(run.To, nil)
		w.must(err)
	}
	if run.Name != "" {
		scope.Options.Name, err = rules.ParseTemplate(run.Name)
		w.must(err)
	}
	scope.Options.Rules, err = rules.Parse([]byte(run.Rules), "rules.yaml")
	w.must(err)
	return &apply.Job{Scope: scope, Target: w.Client, Mode: run.Mode, Notify: func(string) {}}
}

// Outcomes words results as "a/db created, b/db kept".
func Outcomes(results []apply.Result) string {
	var all []string
	for _, result := range results {
		for _, o := range result.Outcomes {
			all = append(all, fmt.Sprintf("%s/%s %s", o.At.Namespace, o.At.Name, o.State))
		}
	}
	return strings.Join(all, ", ")
}
