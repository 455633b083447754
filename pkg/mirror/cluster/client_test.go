package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"dekube/internal/fakeapi"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
	mt "dekube/pkg/mirror/internal/mirrortest"
)

var (
	db      = mirror.Ref{Kind: mirror.Secret, Namespace: "src", Name: "db"}
	secrets = cluster.Collection{Kind: mirror.Secret}
)

func serve(t *testing.T, warnings rest.WarningHandler, handler http.HandlerFunc) *cluster.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := cluster.New(&rest.Config{Host: server.URL, WarningHandler: warnings})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestOnlyTheAPIServerCanSayThatAnObjectIsGone(t *testing.T) {
	if u, err := mt.New(t).Client.Get(t.Context(), db); u != nil || err != nil {
		t.Errorf("an absent object gives %v and %v", u, err)
	}
	if _, err := serve(t, nil, http.NotFound).Get(t.Context(), db); err == nil {
		t.Error("a proxy's 404 page counts as an absent object")
	}
}

func TestDeleteSparesAnObjectThatHasChanged(t *testing.T) {
	w := mt.New(t)
	w.Source(mirror.Secret, "db")
	seen := mirror.Observe(db.Kind, w.Get(mt.Key("src/db")))
	w.Annotate("src/db", "note", "mine")
	if err := w.Client.Delete(t.Context(), db, seen); !apierrors.IsConflict(err) {
		t.Errorf("got %v", err)
	}
}

func TestListReadsEveryPage(t *testing.T) {
	w, names := mt.New(t), map[string]bool{}
	for i := range 1100 {
		w.Source(mirror.Secret, fmt.Sprint(i))
	}
	if _, err := w.Client.List(t.Context(), secrets, func(m *mirror.Meta) { names[m.Name] = true }); err != nil || len(names) != 1100 {
		t.Errorf("got %d names and %v", len(names), err)
	}
}

func TestWatchGoesOnFromItsVersion(t *testing.T) {
	w := mt.New(t)
	w.Source(mirror.Secret, "earlier")
	version, err := w.Client.List(t.Context(), secrets, func(*mirror.Meta) {})
	if err != nil {
		t.Fatal(err)
	}
	w.Source(mirror.Secret, "db")
	w.Delete(mt.Key("src/db"))
	var seen []string
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	next, _ := w.Client.Watch(ctx, secrets, version, time.Minute, func() {}, func(m *mirror.Meta, deleted bool) {
		if seen = append(seen, fmt.Sprint(m.Name, " ", deleted)); deleted {
			stop()
		}
	})
	if got := strings.Join(seen, ", "); got != "db false, db true" {
		t.Errorf("got %q", got)
	}
	again, err := w.Client.Watch(t.Context(), secrets, next, 50*time.Millisecond, func() {}, func(m *mirror.Meta, _ bool) { t.Errorf("%v again", m) })
	if again != next || err != nil {
		t.Errorf("a silent watch gives %q and %v", again, err)
	}
	w.Hook(func(fakeapi.Request) error { return apierrors.NewResourceExpired("too old") })
	if _, err := w.Client.Watch(t.Context(), secrets, next, time.Minute, nil, nil); !errors.Is(err, cluster.ErrExpired) {
		t.Errorf("got %v", err)
	}
}

func TestWarningsAreMasked(t *testing.T) {
	var out strings.Builder
	client := serve(t, rest.NewWarningWriter(&out, rest.WarningWriterOptions{}), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Warning", `299 - "`+mt.Password+` is weak"`)
		fmt.Fprint(w, "{}")
	})
	if _, err := client.Create(t.Context(), db, mt.Object(mirror.Secret).Object, false); err != nil || out.String() != "Warning: *** is weak\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}

func TestKindsByName(t *testing.T) {
	apps := schema.GroupVersion{Group: "apps", Version: "v1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{apps})
	mapper.Add(apps.WithKind("Deployment"), meta.RESTScopeNamespace)
	mapper.Add(apps.WithKind("Node"), meta.RESTScopeRoot)
	kinds := cluster.Kinds{Mapper: func() (meta.RESTMapper, error) { return mapper, nil }}
	for name, want := range map[string]string{
		"cm": "configmap", "Secret.v1": "secret", "deployments.apps": "deployment.apps", "Deployment.v1.apps": "deployment.apps",
		"node": "not a namespaced kind", "widget": "no resource type",
	} {
		if kind, err := kinds.ByName(name); kind.String() != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v and %v, want %s", name, kind, err, want)
		}
	}
}
