package watch_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/internal/fakeapi"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	mt "dekube/pkg/mirror/internal/mirrortest"
	"dekube/pkg/mirror/watch"
)

type world struct {
	*mt.World
	t   *testing.T
	mu  sync.Mutex
	log strings.Builder
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{World: mt.New(t), t: t}
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

// start runs a watcher until the test ends, or until it is stopped.
func (w *world) start(job *apply.Job, ruleFile *watch.RuleFile) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		ended <- (&watch.Watcher{Job: job, RuleFile: ruleFile, Silence: time.Minute, Log: slog.New(slog.NewTextHandler(w, nil))}).Run(ctx)
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err, log := <-ended, w.logged(); err != nil || strings.Contains(log, mt.Password) || strings.Contains(log, "internal error") {
			w.t.Errorf("it ended with %v, and logged:\n%s", err, log)
		}
	})
	w.t.Cleanup(stop)
	return stop
}

func (w *world) watch(run mt.Run) (stop func()) { return w.start(w.Job(run), nil) }

func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("no %s; the Secrets are %q, and the log is:\n%s", what, w.Secrets(), w.logged())
		}
	}
}

func (w *world) awaitSecrets(want string) {
	w.t.Helper()
	w.await(want, func() bool { return w.Secrets() == want })
}

func (w *world) awaitData(place, key, want string) {
	w.t.Helper()
	w.await(want, func() bool { return w.Data(place, key) == want })
}

func (w *world) awaitLog(text string) {
	w.t.Helper()
	w.await(text, func() bool { return strings.Contains(w.logged(), text) })
}

func TestFollowsSourcesCopiesAndNamespaces(t *testing.T) {
	w := newWorld(t)
	w.watch(mt.Run{})
	w.Annotated("db", "a,b,new-*", mirror.KeyTransform, `[{path: data.ENV, template: "{{.Namespace.Labels.env}}{{.Namespace.Annotations.zone}}"}]`)
	w.awaitSecrets("a/db b/db")
	w.Label("namespaces /a", "env", "prod")
	w.awaitData("a/db", "ENV", "prod")
	w.Annotate("namespaces /a", "zone", "-eu")
	w.awaitData("a/db", "ENV", "prod-eu")
	w.Edit(mt.Key("a/db"), func(u *unstructured.Unstructured) { delete(u.Object, "data") })
	w.awaitData("a/db", "PASSWORD", mt.Password)
	w.Delete(mt.Key("b/db"))
	w.Create(mt.Key("namespaces /new-one"), &unstructured.Unstructured{}, "kubectl")
	w.awaitSecrets("a/db b/db new-one/db")
	w.Label("namespaces /b", mirror.KeyAllow, "false")
	w.awaitSecrets("a/db new-one/db")
	w.Delete(mt.Key("src/db"))
	w.awaitSecrets("")
}

func TestNameFollowsLabels(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a", mirror.KeyTargetName, `{{default "none" .Namespace.Labels.env}}`)
	w.watch(mt.Run{})
	w.awaitSecrets("a/none")
	w.Create(mt.Key("a/prod"), mt.Object(mirror.Secret), "kubectl")
	w.Label("namespaces /a", "env", "prod")
	w.awaitLog("state=conflict")
	w.awaitLog("it stays until the copy a/prod is made")
	w.Delete(mt.Key("a/prod"))
	w.awaitSecrets("a/prod")
}

func TestPruningResumesOnceTheTargetExists(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.watch(mt.Run{})
	w.awaitSecrets("a/db")
	w.Annotate("src/db", mirror.KeyTargets, "late")
	w.awaitLog("nothing is pruned while the target late does not exist")
	w.Create(mt.Key("namespaces /late"), &unstructured.Unstructured{}, "kubectl")
	w.awaitSecrets("late/db")
}

func TestWatchersLeaveEachOtherAlone(t *testing.T) {
	// With --prune, the second watcher deletes the first one's copy as it starts, and never again.
	for prune, deletions := range map[mirror.Pruning]int{mirror.PruneDeclared: 0, mirror.PruneAll: 1} {
		t.Run(fmt.Sprint(prune), func(t *testing.T) {
			w := newWorld(t)
			w.Source(mirror.Secret, "db")
			w.watch(mt.Run{Source: "db", To: "a", Prune: prune})
			w.awaitSecrets("a/db")
			w.watch(mt.Run{Source: "db", To: "b", Prune: prune})
			w.awaitLog(`msg="copy kept" source="secret src/db" target=a`)
			w.awaitLog(`msg="copy kept" source="secret src/db" target=b`)
			w.Annotate("src/db", mirror.KeyTransform, "[{path: data.NEW, value: x}]")
			w.awaitData("a/db", "NEW", "x")
			w.awaitData("b/db", "NEW", "x")
			if got := strings.Count(w.logged(), "copy deleted"); got != deletions {
				t.Errorf("%d deletions:\n%s", got, w.logged())
			}
		})
	}
}

func TestSourceThatLeavesTheSelectorKeepsItsDeclaredCopies(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a")
	w.Label("src/db", "team", "shop")
	job := w.Job(mt.Run{})
	job.Scope.Selector = labels.SelectorFromSet(labels.Set{"team": "shop"})
	w.start(job, nil)
	w.awaitSecrets("a/db")
	w.Label("src/db", "team", "other")
	w.awaitLog("no longer a source")
	w.Annotated("later", "a")
	w.Label("src/later", "team", "shop")
	w.awaitSecrets("a/db a/later")
}

func TestCatchesUpAfterARestart(t *testing.T) {
	w := newWorld(t)
	w.Annotated("db", "a,b")
	w.Annotated("gone", "a", mirror.KeyTargetName, "renamed")
	stop := w.watch(mt.Run{})
	w.awaitSecrets("a/db a/renamed b/db")
	stop()
	w.Delete(mt.Key("src/gone"))
	w.Annotate("src/db", mirror.KeyTargets, "a")
	w.watch(mt.Run{})
	w.awaitSecrets("a/db")
}

func TestFaultsAreTriedAgain(t *testing.T) {
	w := newWorld(t)
	var mended atomic.Bool
	w.Hook(func(r fakeapi.Request) error {
		switch {
		case mended.Load():
		case r.Verb == "watch":
			return apierrors.NewResourceExpired("too old")
		case r.Verb == "create" && r.Namespace == "a":
			return errors.New("cannot store " + mt.Password)
		}
		return nil
	})
	w.Annotated("db", "a,b")
	w.watch(mt.Run{})
	w.awaitLog("cannot store ***")
	w.awaitSecrets("b/db")
	w.Annotated("unwatched", "b")
	w.awaitSecrets("b/db b/unwatched")
	mended.Store(true)
	w.awaitSecrets("a/db b/db b/unwatched")
}

func TestUserWithRightsInSomeNamespacesOnly(t *testing.T) {
	w := newWorld(t)
	w.Forbid(func(r fakeapi.Request) bool {
		if r.Verb == "list" && r.Namespace == "a" {
			time.Sleep(100 * time.Millisecond) // A slow start of this watch must not hide the deletion below.
		}
		return r.Namespace == ""
	})
	w.Annotated("db", "a,b")
	w.watch(mt.Run{})
	w.awaitSecrets("a/db b/db")
	w.Delete(mt.Key("a/db"))
	w.awaitSecrets("a/db b/db")
	w.Annotate("src/db", mirror.KeyTargets, "a")
	w.awaitSecrets("a/db")
}

func TestEarlierKindsAreWrittenFirst(t *testing.T) {
	w := newWorld(t)
	run := mt.Run{Source: "x", To: "a", Kinds: []mirror.Kind{mt.CoreKind("Pod"), mt.CoreKind("ServiceAccount")}}
	for _, kind := range run.Kinds {
		w.Source(kind, "x")
	}
	w.Hook(func(r fakeapi.Request) error {
		if r.Resource == "serviceaccounts" && r.Name != "" {
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	})
	w.watch(run)
	w.await("pod", func() bool { return w.Get(mt.Key("pods a/x")) != nil })
	if writes := slices.DeleteFunc(w.Writes(), func(write fakeapi.Write) bool { return write.Namespace != "a" }); writes[0].Resource != "serviceaccounts" {
		t.Errorf("the writes are %v", writes)
	}
}

func TestRuleFileIsFollowed(t *testing.T) {
	w, file := newWorld(t), &watch.RuleFile{Path: filepath.Join(t.TempDir(), "rules.yaml")}
	write := func(text string) {
		if err := os.WriteFile(file.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w.Source(mirror.Secret, "db")
	write("[{path: data.PASSWORD, value: one}]")
	w.start(w.Job(mt.Run{Source: "db", To: "a"}), file)
	w.awaitData("a/db", "PASSWORD", "one")
	write("[{path: data.PASSWORD, value: two}]")
	w.awaitData("a/db", "PASSWORD", "two")
}
