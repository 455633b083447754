package apply_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"dekube/internal/fakeapi"
	"dekube/internal/property"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	mt "dekube/pkg/mirror/internal/mirrortest"
)

const keepPolicy = "helm.sh/resource-policy"

// history knows who has made each object from the server's own record of writes, and never from marks.
type history struct {
	*mt.World
	made map[types.UID]maker
}

type maker struct {
	source string
	// origin is "annotation", "adhoc" or a folder.
	origin string
}

// step is one run of the command.
type step struct {
	mt.Run
	folder  string
	deletes bool
}

func (s step) origin() string {
	switch {
	case s.folder != "":
		return s.folder
	case s.To != "":
		return "adhoc"
	}
	return "annotation"
}

func lists(targets, namespace string) bool {
	return slices.ContainsFunc(strings.Split(targets, ","), func(pattern string) bool {
		matched, _ := path.Match(pattern, namespace)
		return matched
	})
}

// givenUp says in the design's own terms whether a step may delete one of our copies.
func (h *history) givenUp(s step, by maker, copied *unstructured.Unstructured) bool {
	namespace, source := copied.GetNamespace(), h.Get(mt.Key("src/"+by.source))
	if s.folder != "" {
		source = mt.Object(mirror.Secret)
	}
	var settings map[string]string
	if source != nil {
		settings = source.GetAnnotations()
	}
	named := s.deletes && s.Source != "" && s.folder == ""
	protected := copied.GetAnnotations()[keepPolicy] == "keep" || settings[keepPolicy] == "keep"
	switch {
	case s.Source != "" && s.Source != by.source, protected && !named:
		return false
	case s.deletes:
		reached := by.origin == s.origin() || named && (s.To == "" && by.origin == "adhoc" || protected && slices.Contains(strings.Split(s.To, ","), namespace))
		return reached && (s.To == "" || lists(s.To, namespace)) && (s.Name == "" || s.Name == copied.GetName())
	case by.origin != s.origin(), s.Prune == mirror.PruneNothing:
		return false
	case source == nil, settings[mirror.KeyExclude] == "true", h.Get(mt.Key("namespaces /" + namespace)).GetLabels()[mirror.KeyAllow] == "false":
		return true
	case s.To == "" && settings[mirror.KeySync] != "true":
		return true
	case s.To != "" && s.Prune != mirror.PruneAll:
		return false
	}
	targets, name := s.To, s.Name
	if targets == "" {
		targets = settings[mirror.KeyTargets]
	}
	for _, fallback := range []string{settings[mirror.KeyTargetName], by.source} {
		if name == "" {
			name = fallback
		}
	}
	matchesSome := slices.ContainsFunc([]string{"a", "b", "c"}, func(namespace string) bool { return lists(targets, namespace) })
	return matchesSome && !strings.Contains(targets, "typo") && (!lists(targets, namespace) || name != copied.GetName())
}

// run carries out a step, and checks each of its writes. It returns the number of deletions.
func (h *history) run(t *rapid.T, s step) (deletions int) {
	job, do := h.Job(s.Run), (*apply.Job).Once
	if s.folder != "" {
		job = rendered(job, mirror.Folder(s.folder), mirror.Secret, s.Source)
	}
	if s.deletes {
		do = (*apply.Job).Delete
	}
	results, err := do(job, t.Context())
	if err != nil && !strings.Contains(err.Error(), "was not found") && !strings.Contains(err.Error(), "has no kubemirror") {
		t.Fatal(err)
	}
	for _, write := range h.Writes() {
		if s.Mode != apply.Write || write.Namespace == "src" {
			t.Fatalf("%+v has written %v", s, write.Request)
		}
		if write.Old == nil {
			continue
		}
		by, ours := h.made[write.Old.GetUID()]
		if write.Verb == "delete" {
			deletions++
			ours = ours && h.givenUp(s, by, write.Old)
		} else {
			ours = ours && by.origin == s.origin()
		}
		if !ours {
			t.Fatalf("%+v may not %s %v, made by %+v", s, write.Verb, write.Old, by)
		}
	}
	for _, result := range results {
		for _, o := range result.Outcomes {
			if o.State == apply.Created && s.Mode == apply.Write {
				h.made[h.Get(mt.Key(o.At.Namespace+"/"+o.At.Name)).GetUID()] = maker{o.Source.Name, s.origin()}
			}
		}
	}
	return deletions
}

func TestOnlyOurOwnCopiesThatWereGivenUpAreDeleted(t *testing.T) {
	deletions := 0
	property.Check(t, func(t *rapid.T) {
		h := &history{mt.New(t), map[types.UID]maker{}}
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
		source := func() string { return pick("one", "two") }
		targets := func() string { return pick("a", "b", "a,b", "[abc]", "c,typo", "typo", "z*") }
		place := func() fakeapi.Key { return mt.Key(pick("a", "b", "c") + "/" + pick("one", "two", "other")) }
		run := func(s step) {
			s.Prune = rapid.SampledFrom([]mirror.Pruning{mirror.PruneDeclared, mirror.PruneAll, mirror.PruneDeclared, mirror.PruneNothing}).Draw(t, "prune")
			s.Mode = rapid.SampledFrom([]apply.Mode{apply.Write, apply.Write, apply.Write, apply.Preview, apply.Diagnose}).Draw(t, "mode")
			deletions += h.run(t, s)
		}
		adHoc := func() mt.Run { return mt.Run{Source: source(), To: targets(), Name: pick("", "", "other", "two")} }
		h.Annotated("one", "a,b")
		h.Source(mirror.Secret, "two")
		h.run(t, step{})
		h.run(t, step{Run: mt.Run{Source: "two", To: "a,b"}})
		t.Repeat(map[string]func(*rapid.T){
			"annotated run": func(*rapid.T) { run(step{}) },
			"ad hoc run":    func(*rapid.T) { run(step{Run: adHoc()}) },
			"folder run":    func(*rapid.T) { run(step{Run: adHoc(), folder: pick("here", "there")}) },
			"delete": func(*rapid.T) {
				run(rapid.SampledFrom([]step{
					{deletes: true}, {Run: mt.Run{Source: source()}, deletes: true}, {Run: adHoc(), deletes: true}, {Run: adHoc(), folder: "here", deletes: true},
				}).Draw(t, "form"))
			},
			"make a source":   func(*rapid.T) { h.Annotated(source(), targets()) },
			"delete a source": func(*rapid.T) { h.Delete(mt.Key("src/" + source())) },
			"edit a source": func(*rapid.T) {
				h.Annotate("src/"+source(), rapid.SampledFrom([][]string{
					{mirror.KeyTargets, targets()}, {mirror.KeyTargetName, pick("other", "two")}, {mirror.KeySync, pick("true", "false")},
					{mirror.KeyExclude, pick("true", "false")}, {keepPolicy, "keep"}, {mirror.KeyTransform, pick("", "rules: {", "[{path: data.PASSWORD}]")},
				}).Draw(t, "edit")...)
			},
			"opt in or out": func(*rapid.T) { h.Label("namespaces /"+pick("a", "b"), mirror.KeyAllow, pick("true", "false")) },
			"edit a copy":   func(*rapid.T) { key := place(); h.Annotate(key.Namespace+"/"+key.Name, keepPolicy, pick("keep", "")) },
			"make an object": func(*rapid.T) {
				// It is a duplicate of a copy if there is one, perhaps in the copy's own place, or with the marks of release 0.1.0.
				object := h.Get(place())
				if object == nil {
					object = mt.Object(mirror.Secret)
				}
				if pick("new", "old") == "old" {
					unstructured.RemoveNestedField(object.Object, "metadata", "annotations", mirror.KeyPlace)
				}
				h.Create(place(), object, "kubectl-create")
			},
		})
	})
	if deletions < 100 {
		t.Errorf("only %d deletions were checked", deletions)
	}
}
