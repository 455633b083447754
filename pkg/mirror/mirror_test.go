package mirror_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"dekube/internal/property"
	"dekube/pkg/mirror"
	"dekube/pkg/rules"
)

var ref = mirror.Ref{Kind: mirror.Secret, Namespace: "home", Name: "db"}

func secret(password string, annotations map[string]string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"PASSWORD": base64.StdEncoding.EncodeToString([]byte(password))}}}
	u.SetGroupVersionKind(ref.Kind.GroupVersionKind)
	u.SetName(ref.Name)
	u.SetAnnotations(annotations)
	return u
}

func source(u *unstructured.Unstructured, targets *mirror.Targets) *mirror.Source {
	return mirror.NewSource(ref, u, &mirror.Options{Origin: mirror.Annotated, Targets: targets, MaxTargets: 3, Cache: rules.NewCache()})
}

var cluster = &mirror.Namespaces{Complete: true, ByName: map[string]mirror.Namespace{
	"home": {}, "app": {Labels: map[string]string{"stage": "test"}}, "kube-system": {Labels: map[string]string{mirror.KeyAllow: "true"}},
	"app-open":   {Labels: map[string]string{mirror.KeyAllow: "true"}},
	"app-closed": {Labels: map[string]string{mirror.KeyAllow: "false"}},
	"app-ending": {Terminating: true},
}}

func TestPlan(t *testing.T) {
	type verdicts = map[string]mirror.Verdict
	for list, want := range map[string]verdicts{
		"all":                 {"app": mirror.Wanted, "app-open": mirror.Wanted, "app-closed": mirror.OptedOut, "app-ending": mirror.Terminating},
		"all-labeled":         {"app-open": mirror.Wanted},
		"a?p,\n kube-*, home": {"app": mirror.Wanted},
		"kube-system nowhere": {"kube-system": mirror.Wanted, "nowhere": mirror.Missing},
		"":                    {},
	} {
		plan := source(secret("", map[string]string{mirror.KeyTargets: list}), nil).Plan(cluster)
		if plan.Refusal != nil || !maps.EqualFunc(plan.Targets, want, func(t mirror.Target, v mirror.Verdict) bool { return t.Verdict == v }) {
			t.Errorf("%q: got %v and %v, want %v", list, plan.Targets, plan.Refusal, want)
		}
	}
}

func TestSelectorNarrowsTargets(t *testing.T) {
	for _, list := range []string{"", "app*", "app,app-open"} {
		targets, err := mirror.ParseTargets(list, labels.SelectorFromSet(labels.Set{"stage": "test"}))
		if err != nil {
			t.Fatal(err)
		}
		if got := source(secret("", nil), targets).Plan(cluster).Targets; len(got) != 1 || got["app"].Verdict != mirror.Wanted {
			t.Errorf("%q: got %v", list, got)
		}
	}
}

func TestNothingIsPrunedInDoubt(t *testing.T) {
	for key, value := range map[string]string{
		mirror.KeySync: "yes", mirror.KeyStrict: "on", mirror.KeyExclude: "", mirror.KeyMaxTargets: "few",
		mirror.KeyTargets: "App_*", mirror.KeyTransform: "rules: {", mirror.KeyTargetName: "{{",
	} {
		plan := source(secret("", map[string]string{key: value}), nil).Plan(cluster)
		if plan.Refusal == nil || plan.Verdict(ref.In("app")) != mirror.Held {
			t.Errorf("%s: %q gives %v and the verdict %v", key, value, plan.Refusal, plan.Verdict(ref.In("app")))
		}
	}
	if got := source(secret("", map[string]string{mirror.KeyTargets: "new-*"}), nil).Plan(cluster).Verdict(ref.In("new-one")); got != mirror.Held {
		t.Errorf("a namespace that is newer than the plan has the verdict %v", got)
	}
}

// The marks are spelled out, because every later release must still know these copies.
func TestOwner(t *testing.T) {
	const prefix = "kubemirror.raczylo.com/"
	for _, c := range []struct {
		by, source, origin, place, writer string
		want                              mirror.Origin
	}{
		{"dekube", "db", "annotation", "", "dekube", mirror.Annotated},
		{"dekube", "db", "adhoc@1", "", "dekube", mirror.AdHoc.From("1")},
		{"dekube", "db", "file", "", "ancient-changes", "file"},
		{"dekube", "db", "chart/shop", "", "", mirror.Chart("shop")},
		{"dekube", "other", "file/shop/base", "app/db", "dekube", mirror.Folder("shop/base")},
		{"kubemirror", "db", "", "", "manager", mirror.Annotated},
		{"dekube", "db", "", "", "dekube", ""},
		{"dekube", "other", "annotation", "", "dekube", ""},
		{"", "db", "annotation", "", "dekube", ""},
		{"dekube", "db", "annotation", "elsewhere/db", "dekube", ""},
		{"dekube", "db", "annotation", "", "kubectl-create", ""},
	} {
		meta := mirror.Meta{
			Namespace: "app", Name: "db", Labels: map[string]string{prefix + "mirror": "true", prefix + "managed-by": c.by, "managed-by": "kubemirror"},
			Annotations: map[string]string{prefix + "source-namespace": "home", prefix + "source-name": c.source, prefix + "source-origin": c.origin},
		}
		if c.place != "" {
			meta.Annotations[prefix+"mirrored-to"] = c.place
		}
		if c.writer != "" {
			meta.Writers = []mirror.Writer{{Manager: c.writer}, {Manager: "kubectl-edit"}}
		}
		var want *mirror.Owner
		if c.want != "" {
			want = &mirror.Owner{Namespace: "home", Name: c.source, Origin: c.want}
		}
		if got := meta.Owner(); !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestFailingRuleBlocksIfTheCopyWouldKeepTheValue(t *testing.T) {
	for _, c := range []struct {
		path, strict string
		blocked      bool
	}{
		{"metadata.annotations.url", "", true}, {"metadata.annotations.url", "false", false},
		{"metadata.annotations.new", "", false}, {"metadata.annotations.new", "true", true}, {"data.NEW", "false", true},
	} {
		annotations := map[string]string{"url": "staging", mirror.KeyTargets: "app", mirror.KeyTransform: "[{path: " + c.path + ", template: '{{.Nope}}'}]"}
		if c.strict != "" {
			annotations[mirror.KeyStrict] = c.strict
		}
		if got := source(secret("", annotations), nil).Plan(cluster).Render("app", nil); (got.Blocked != nil) != c.blocked || !c.blocked && len(got.Skipped) != 1 {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func TestOtherControllersMarksAreLeftOut(t *testing.T) {
	u := secret("", map[string]string{
		mirror.KeyTargets: "app", "replicator.v1.mittwald.de/replicate-to": "all", "reflector.v1.k8s.emberstack.com/reflection-allowed": "true",
	})
	u.SetLabels(map[string]string{
		"strimzi.io/cluster": "main", "strimzi.io/kind": "KafkaUser", "app.kubernetes.io/managed-by": "strimzi-user-operator",
		"app.kubernetes.io/part-of": "strimzi-user", "app.kubernetes.io/name": "shop",
	})
	copied := fmt.Sprint(source(u, nil).Plan(cluster).Render("app", nil).Object)
	if regexp.MustCompile("strimzi|mittwald|emberstack").MatchString(copied) || !strings.Contains(copied, "name:shop") {
		t.Errorf("the copy is %s", copied)
	}
	topic := ref
	topic.Kind.Group, topic.Kind.Kind = "kafka.strimzi.io", "KafkaTopic"
	content := mirror.NewSource(topic, u, &mirror.Options{Cache: rules.NewCache()}).Content()
	if !strings.Contains(fmt.Sprint(content), "strimzi.io/cluster:main") {
		t.Errorf("a KafkaTopic has lost its cluster: %v", content)
	}
}

func TestFolderAnswersForWhatIsBelowIt(t *testing.T) {
	options := mirror.Options{Origin: mirror.Folder("shop/base/db"), Folders: []mirror.Origin{mirror.Folder("shop/base")}}
	for origin, want := range map[mirror.Origin]bool{
		"file/shop/base": true, "file/shop/base/old": true, "file": true, "file/shop/base2": false, "file/shop": false, "adhoc": false,
	} {
		if options.Answers(origin) != want {
			t.Errorf("%s: want %v", origin, want)
		}
	}
}

func TestRenderingLaws(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		password := "secret-" + rapid.StringMatching(`[!-~]{1,20}`).Draw(t, "password")
		rule := rapid.SampledFrom([]string{
			"", "[{path: data, delete: true}]", "[{path: metadata.labels, delete: true}]", "[{path: metadata.annotations, value: {a: b}}]",
			`[{path: data.HOST, template: "{{.TargetNamespace}}"}]`, `[{path: metadata.annotations.all, template: "{{.Annotations}}"}]`,
		}).Draw(t, "rule")
		u := secret(password, map[string]string{
			mirror.KeyTargets: "all", mirror.KeyTransform: rule, "kubectl.kubernetes.io/last-applied-configuration": password,
		})
		before, s := u.DeepCopy(), source(u, nil)
		plan := s.Plan(cluster)
		first := runtime.DeepCopyJSON(plan.Render("app", nil).Object)
		other := plan.Render("app-open", nil).Object
		stored := mirror.Observe(ref.Kind, &unstructured.Unstructured{Object: first})
		switch {
		case !reflect.DeepEqual(u, before):
			t.Fatalf("the source became %v", u)
		case !stored.Matches(mirror.DigestOf(plan.Render("app", nil).Object)) || stored.Matches(mirror.DigestOf(other)):
			t.Fatalf("%v is not the same when rendered again, or is the same as another's", first)
		case !s.Owns(stored):
			t.Fatalf("%v is not its source's", first)
		case strings.Contains(fmt.Sprint(first["metadata"]), password):
			t.Fatalf("the metadata holds the password: %v", first)
		}
		var secrets mirror.Secrets
		diff := secrets.Diff(ref, u.Object, first) + secrets.Diff(ref, nil, first)
		if strings.Contains(diff, "secret-") || strings.Contains(diff, "c2VjcmV0") {
			t.Fatalf("the diff shows the password:\n%s", diff)
		}
	})
}
