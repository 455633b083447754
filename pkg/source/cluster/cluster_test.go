package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"dekube/pkg/source/sourcetest"
)

// serve gives a source for a server that has only Pods, which list answers for.
func serve(t *testing.T, list http.HandlerFunc) Source {
	routes := http.NewServeMux()
	for path, answer := range map[string]string{
		"/api": `{"versions": ["v1"]}`, "/apis": `{}`, "/api/v1/namespaces/shop": `{}`,
		"/api/v1": `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod", "namespaced": true, "verbs": ["list"]}]}`,
	} {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, answer)
		})
	}
	routes.HandleFunc("GET /api/v1/namespaces/shop/pods", list)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return Source{Config: &rest.Config{Host: server.URL}, Context: "test", Namespace: "shop"}
}

func TestPagesAndAnExpiredToken(t *testing.T) {
	var expired atomic.Bool
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		const page = `{"metadata": {"continue": %q}, "items": [{"metadata": {"name": %q, "namespace": "shop"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}]}`
		w.Header().Set("Content-Type", "application/json")
		switch query := r.URL.Query(); {
		case query.Get("limit") == "":
			w.WriteHeader(http.StatusBadRequest)
		case query.Get("continue") == "":
			_, _ = fmt.Fprintf(w, page, "more", "first")
		case !expired.Swap(true):
			w.WriteHeader(http.StatusGone)
			_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`)
		default:
			_, _ = fmt.Fprintf(w, page, "", "second")
		}
	})
	in := sourcetest.Read(t, s, sourcetest.Env())
	if got := sourcetest.Names(in.Objects); !slices.Equal(got, []string{"Pod shop/first", "Pod shop/second"}) {
		t.Errorf("got %q", got)
	}
	if !in.Isolated {
		t.Error("egress is not closed")
	}
}

func TestServerThatNeverAnswers(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.Config.Timeout = 200 * time.Millisecond
	if _, err := s.Read(ctx, sourcetest.Env()); err == nil || !strings.Contains(err.Error(), "did not answer in time") {
		t.Errorf("got %v", err)
	}
	s = serve(t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})
	if _, err := s.Read(ctx, sourcetest.Env()); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: got %v", err)
	}
}

func TestProgressShowsOnlyLongWork(t *testing.T) {
	for work, want := range map[time.Duration]string{time.Millisecond: "", 400 * time.Millisecond: "\r\x1b[K7 objects read in 0 s\r\x1b[K"} {
		synctest.Test(t, func(t *testing.T) {
			var p progress
			var terminal bytes.Buffer
			stop := p.show(&terminal)
			p.add(7)
			time.Sleep(work)
			if stop(); terminal.String() != want {
				t.Errorf("after %s: got %q", work, terminal.String())
			}
		})
	}
}

func TestCustomReferences(t *testing.T) {
	it := &item{id: id{namespace: "shop", name: "x"}, apiVersion: "example.com/v1", raw: []byte(`{"metadata": {"name": "x"}, "spec": {
		"auth": {"password": {"name": "e", "key": "k"}}, "db": {"passwordSecret": {"name": "a", "key": "k"}}, "http": {"tlsSecret": "b"}, "configMaps": ["c"], "name": "no",
		"imagePullSecrets": [{"name": "no"}], "listeners": [{"certificateRefs": [{"name": "d", "namespace": "far"}]}]}}`)}
	it.kind.Kind = "Thing"
	it.clean()
	var got []string
	for _, ref := range references(it) {
		got = append(got, ref.subject().Object())
	}
	if want := []string{"Secret shop/e", "ConfigMap shop/c", "Secret shop/a", "Secret shop/b", "Secret far/d"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
