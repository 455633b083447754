package rules_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"dekube/internal/property"
	"dekube/pkg/rules"
	"dekube/pkg/rules/shape"
)

const (
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {team: a}}, data: {LOG: debug, tls.key: k}}`
	// The values are "admin" and "key".
	secret     = `{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {PASSWORD: YWRtaW4=, tls.key: a2V5, .dockercfg: a2V5}}`
	tlsSecret  = `{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: app}, data: {tls.crt: a2V5, tls.key: a2V5}}`
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: 1, template: {spec: {containers: [
		{name: web, image: a, env: [{name: A, value: "1"}, {name: B, value: "2"}]}, {name: log, image: b}]}}}}`
	widget     = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}, spec: {size: 1, tag: x, a.b: c}, data: {a.b: c, inner: {k: v}}}`
	containers = "spec.template.spec.containers"
)

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err == nil {
		err = kjson.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func input(t testing.TB, object string) rules.Input {
	u := unstructured.Unstructured{Object: decode(t, object).(map[string]any)}
	known, _ := shape.Builtin(u.GroupVersionKind())
	return rules.Input{Object: u.Object, Shape: known, Variables: rules.Variables{
		TargetNamespace: "prod-eu-app", TargetName: "app", SourceNamespace: "default", SourceName: "app",
		Labels: u.GetLabels(), Annotations: map[string]string{"note": "hi"},
	}}
}

func parse(t testing.TB, text string) rules.Set {
	t.Helper()
	set, err := rules.Parse([]byte(text), "rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// apply also checks that the input is left as it was.
func apply(t *testing.T, in rules.Input, text string) rules.Result {
	t.Helper()
	before := runtime.DeepCopyJSON(in.Object)
	result := parse(t, text).Apply(in)
	if !reflect.DeepEqual(in.Object, before) {
		t.Fatalf("the input was changed to %v", in.Object)
	}
	return result
}

func at(node any, path string) any {
	for name := range strings.SplitSeq(path, "/") {
		if items, ok := node.([]any); ok {
			node = items[name[0]-'0']
		} else {
			entries, _ := node.(map[string]any)
			node = entries[name]
		}
	}
	return node
}

func TestRules(t *testing.T) {
	const web = "spec/template/spec/containers/0/"
	for _, c := range []struct{ object, rule, at, want string }{
		{configMap, `{path: data.LOG, value: error}`, "data/LOG", `error`},
		{configMap, `{path: data.LOG, value: ""}`, "data/LOG", `""`},
		{configMap, `{path: data.LOG, value: "{{ upper }}"}`, "data/LOG", `"{{ upper }}"`},
		{configMap, `{path: data, merge: {a: 1.10, b: 0755, c: yes, d: 1e3, e: 2024-01-02, LOG: null}}`, "data",
			`{a: "1.10", b: "0755", c: "yes", d: "1e3", e: "2024-01-02", tls.key: k}`},
		{configMap, `{path: data, value: {only: 1}}`, "data", `{only: "1"}`},
		{configMap, `{path: data.tls.key, delete: true}`, "data", `{LOG: debug}`},
		{configMap, `{path: 'data.tls\.key', delete: yes}`, "data", `{LOG: debug}`},
		{configMap, `{path: 'data["tls.key"]', delete: "true"}`, "data", `{LOG: debug}`},
		{configMap, `{path: '.data."tls.key"', delete: true}`, "data", `{LOG: debug}`},
		{configMap, `{path: 'data[tls.key]', delete: true}`, "data", `{LOG: debug}`},
		{configMap, `{path: 'data[*]', value: x}`, "data", `{LOG: x, tls.key: x}`},
		{configMap, `{path: binaryData.gone, delete: true}`, "binaryData", `null`},
		{configMap, `{path: metadata.labels.app.kubernetes.io/name, value: 7}`, "metadata/labels", `{team: a, app.kubernetes.io/name: "7"}`},
		{configMap, `{path: metadata.annotations, merge: {to: "{{.TargetNamespace}}"}}`, "metadata/annotations", `{to: prod-eu-app}`},
		{configMap, `{path: data.LOG, value: x, namespacePattern: "prod-*"}`, "data/LOG", `x`},
		{configMap, `{path: data.LOG, value: x, namespacePattern: "dev-*, prod-??-app"}`, "data/LOG", `x`},
		{configMap, `{path: data.LOG, value: x, namespacePattern: prod}`, "data/LOG", `debug`},
		{configMap, `{path: data.LOG, template: "{{", namespacePattern: [dev, test]}`, "data/LOG", `debug`},
		{configMap, `{path: data.LOG, value: x, selector: {kind: configmap, name: "a*", labels: {team: a}}}`, "data/LOG", `x`},
		{configMap, `{path: data.LOG, value: x, selector: {labels: {team: b}}}`, "data/LOG", `debug`},
		{configMap, "path: data.LOG\n  template: |\n    {{.SourceName}}\n", "data/LOG", `app`},
		{configMap, "path: data.LOG\n  template: |\n    a\n    b\n", "data/LOG", `"a\nb\n"`},
		{configMap, `{path: data.LOG, value: "a\n"}`, "data/LOG", `"a\n"`},

		{secret, `{path: data.HOST, value: admin}`, "data/HOST", `YWRtaW4=`},
		{secret, `{path: data.HOST, template: "{{.SourceName}}"}`, "data/HOST", `YXBw`},
		{secret, `{path: data, merge: {PORT: 5432}}`, "data/PORT", `NTQzMg==`},
		{secret, `{path: data..dockercfg, delete: true}`, "data", `{PASSWORD: YWRtaW4=, tls.key: a2V5}`},
		{secret, `{path: stringData.PASSWORD, delete: true}`, "data", `{.dockercfg: a2V5, tls.key: a2V5}`},
		{tlsSecret, "{path: data.tls.key, delete: true}\n- {path: type, value: Opaque}", "data", `{tls.crt: a2V5}`},

		{deployment, `{path: spec.replicas, value: 3}`, "spec/replicas", `3`},
		{deployment, `{path: spec.replicas, template: "{{len .SourceName}}"}`, "spec/replicas", `3`},
		{deployment, `{path: spec.paused, value: yes}`, "spec/paused", `true`},
		{deployment, `{path: spec.strategy.rollingUpdate, value: {maxSurge: 25%, maxUnavailable: "1"}}`, "spec/strategy/rollingUpdate", `{maxSurge: 25%, maxUnavailable: 1}`},
		{deployment, `{path: "` + containers + `[0].image", value: c}`, web + "image", `c`},
		{deployment, `{path: "` + containers + `[name=web].env[0]", delete: true}`, web + "env", `[{name: B, value: "2"}]`},
		{deployment, `{path: "` + containers + `[*].env[name='B'].value", value: 9}`, web + "env/1/value", `"9"`},
		{deployment, `{path: "` + containers + `[*].env[*]", delete: true}`, web + "env", `[]`},
		{deployment, `{path: "` + containers + `[*].args", value: [--port, 80]}`, "spec/template/spec/containers/1/args", `[--port, "80"]`},
		{deployment, `{path: "` + containers + `[0].resources.limits.nvidia.com/gpu", value: 1}`, web + "resources", `{limits: {nvidia.com/gpu: "1"}}`},
		{deployment, `{path: spec, merge: {template: {spec: {hostname: "{{.TargetName}}"}}}}`, web + "image", `a`},

		{widget, `{path: spec, merge: {size: "{{2}}", tag: 3, new: 4, flag: off}}`, "spec", `{size: 2, tag: "3", new: 4, flag: false, a.b: c}`},
		{widget, `{path: spec.a.b, delete: true}`, "spec", `{size: 1, tag: x}`},
		{widget, `{path: data.x.y, value: z}`, "data/x.y", `z`},
		{widget, `{path: data.inner.k, value: z}`, "data/inner", `{k: z}`},
	} {
		t.Run(c.rule, func(t *testing.T) {
			result := apply(t, input(t, c.object), "rules:\n- "+c.rule)
			if got, want := at(result.Object, c.at), decode(t, c.want); result.Failures != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v and failures %v, want %#v", got, result.Failures, want)
			}
		})
	}
}

func TestTemplateLanguage(t *testing.T) {
	for text, want := range map[string]string{
		`{{.SourceNamespace}}/{{.SourceName}} {{.TargetNamespace}}/{{.TargetName}}`:      "default/app prod-eu-app/app",
		`{{.Labels.team}} {{.Annotations.note}} [{{.Labels.none}}]`:                      "a hi []",
		`{{upper .SourceName}} {{lower "AB"}} {{replace .TargetNamespace "-" "_"}}`:      "APP ab prod_eu_app",
		`{{trimPrefix .TargetNamespace "prod-"}} {{trimSuffix .TargetNamespace "-app"}}`: "eu-app prod-eu",
		`{{default "x" .Labels.none}} {{default "x" .Labels.team}}`:                      "x a",
		`{{hasPrefix .TargetNamespace "prod-"}} {{hasSuffix .TargetNamespace "prod"}}`:   "true false",
		"{{regexFind `^[^-]+` .TargetNamespace}}[{{regexFind `z` .TargetNamespace}}]":    "prod[]",
		`{{printf "%s:%03d" .SourceName 7}} {{urlquery "a b"}}`:                          "app:007 a+b",
		`{{define "x"}}<{{.}}>{{end}}{{range 2}}{{template "x" .}}{{end}}`:               "<0><1>",
	} {
		result := apply(t, input(t, configMap), fmt.Sprintf("rules: [{path: data.X, template: %q}]", text))
		if got := at(result.Object, "data/X"); got != want {
			t.Errorf("%s gave %q and failures %v, want %q", text, got, result.Failures, want)
		}
	}
}

func TestFailingRuleLeavesNoTrace(t *testing.T) {
	for _, c := range []struct {
		object, rule, want string
		unsafe             bool
	}{
		{configMap, `{path: metadata.labels, merge: {ok: fine, environment: -eu-app}}`, `label "environment" is not valid`, false},
		{configMap, `{path: "metadata.labels.a b", value: x}`, "not a valid key", false},
		{configMap, `{path: metadata.namespace, value: kube-system}`, "cannot change", false},
		{configMap, `{path: metadata, merge: {name: other}}`, "cannot change", false},
		{configMap, `{path: metadata, delete: true}`, "cannot change", false},
		{configMap, `{path: metadata.finalizers, value: [a/b]}`, "cannot change", false},
		{configMap, `{path: kind, value: Secret}`, "cannot change", false},
		{configMap, `{path: "[*]", delete: true}`, "starts with the name", false},
		{configMap, `{path: metadata.labels.kubemirror.raczylo.com/mirror, delete: true}`, "belongs to mirroring", false},
		{configMap, `{path: metadata, merge: {annotations: {kubemirror.raczylo.com/sync: "true"}}}`, "belongs to mirroring", false},
		{configMap, `{path: data.X, value: {a: b}}`, "takes a text", false},
		{configMap, `{path: data.LOG, merge: {a: b}}`, "takes a text", false},
		{configMap, `{path: "data.LOG[0]", value: b}`, "not a list", false},
		{configMap, `{path: binaryData.LOG, value: YQ==}`, "both data and binaryData", false},
		{configMap, `{path: data.X}`, "exactly one", false},
		{configMap, `{path: data.X, value: a, delete: true}`, "exactly one", false},
		{configMap, `{value: a}`, "no path", false},
		{configMap, `{path: data.X, template: {{.SourceName}}}`, "put it in quotes", false},
		{configMap, `{path: data.X, template: "{{.Nope}}"}`, "unknown variable .Nope: use .Value, .TargetNamespace", false},
		{configMap, `{path: data.X, value: a, namespacePattern: "^prod-.*"}`, "neither a namespace nor a glob", false},
		{deployment, `{path: spec.replicas, value: many}`, "takes a whole number", false},
		{deployment, `{path: spec.replica, value: 2}`, `the nearest is "replicas"`, false},
		{deployment, `{path: spec..replicas, value: 2}`, "spare dot", false},
		{deployment, `{path: "` + containers + `[2].image", value: c}`, "no item", false},
		{deployment, `{path: "` + containers + `[name=db].image", value: c}`, "no item", false},
		{deployment, `{path: spec.template.metadata.labels.a, value: "-"}`, "not valid", false},
		{secret, `{path: metadata.labels.a, value: "-"}`, "not valid", false},
		{secret, `{path: data.A, template: '{{upper "hunter2" "hunter2"}}'}`, "wrong number of args", true},
		{secret, `{path: "data[PASSWORD", delete: true}`, "not closed", true},
		{secret, `{path: dta.PASSWORD, delete: true}`, `the nearest is "data"`, true},
		{secret, `{path: "data.PASS*", delete: true}`, "not a valid key", true},
		{secret, `{path: data.PASSWORD, delete: always}`, "true or false", true},
		{secret, `{path: data.A, template: '{{printf "%999999d%48570d" 1 2}}'}`, "API's limit of 1 MiB", true},
	} {
		t.Run(c.rule, func(t *testing.T) {
			in := input(t, c.object)
			result := apply(t, in, "rules:\n- "+c.rule)
			if len(result.Failures) != 1 {
				t.Fatalf("failures: %v", result.Failures)
			}
			if f := result.Failures[0]; !strings.Contains(f.Error(), c.want) || strings.Contains(f.Error(), "hunter2") || f.Unsafe != c.unsafe {
				t.Errorf("got %q (unsafe: %v), want %q (%v)", f, f.Unsafe, c.want, c.unsafe)
			}
			if !reflect.DeepEqual(result.Object, in.Object) {
				t.Errorf("the rule left %v", result.Object)
			}
		})
	}
}

func TestSecretKeepsTheKeysOfItsType(t *testing.T) {
	result := apply(t, input(t, tlsSecret), "- {path: data.tls.key, delete: true}\n- {path: data.other, value: x}")
	if f := result.Failures; len(f) != 1 || !f[0].Unsafe || f[0].Rule.Path != "data.tls.key" {
		t.Errorf("failures: %v", f)
	}
}

func TestSchemaGivesTypes(t *testing.T) {
	var schema shape.Schema
	err := json.Unmarshal([]byte(`{"type": "object", "properties": {"spec": {"type": "object", "properties": {
		"version": {"type": "string"}, "count": {"type": "integer"}, "port": {"x-kubernetes-int-or-string": true},
		"tags": {"type": "object", "additionalProperties": {"type": "string"}}, "open": {"type": "object", "additionalProperties": true}}}}}`), &schema)
	if err != nil {
		t.Fatal(err)
	}
	in := input(t, `{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}}`)
	in.Shape = schema.Resource()
	result := apply(t, in, `
- {path: spec, merge: {version: 1.10, count: "{{3}}", port: http, open: {a: 1}}}
- {path: spec.tags.a.b, value: 1}
- {path: spec.other, value: 1}`)
	want := decode(t, `{version: "1.10", count: 3, port: http, open: {a: 1}, tags: {a.b: "1"}}`)
	if !reflect.DeepEqual(result.Object["spec"], want) || len(result.Failures) != 1 {
		t.Errorf("got %v and failures %v", result.Object["spec"], result.Failures)
	}
}

func TestBlame(t *testing.T) {
	set := parse(t, `
- {path: "`+containers+`[name=web].image", value: ""}
- {path: spec.replicas, value: -1}
- {path: spec, merge: {paused: true}}`)
	for field, want := range map[string]*rules.Rule{
		containers + "[0].image": set[0], "spec.replicas": set[1], "spec.paused": set[2], "spec.selector": nil, "": nil,
	} {
		if got := set.Blame(field); got != want {
			t.Errorf("%q: blamed %+v", field, got)
		}
	}
}

func TestAnyKeyAndTextGoInAndOut(t *testing.T) {
	in := input(t, configMap)
	property.Check(t, func(rt *rapid.T) {
		key := rapid.StringMatching(`\.?[\w-][\w.-]{0,12}`).Draw(rt, "key")
		text := rapid.StringMatching(`[ -~é世\n]*`).Draw(rt, "text")
		path := fmt.Sprintf(rapid.SampledFrom([]string{"data.%s", "data[%q]", "data.'%s'"}).Draw(rt, "form"), key)
		set := parse(t, fmt.Sprintf("- {path: %q, value: %q}\n- {path: %[1]q, delete: true}", path, text))
		if got := at(set[:1].Apply(in).Object, "data/"+key); got != text {
			rt.Fatalf("%s holds %q", path, got)
		}
		if got := at(set.Apply(in).Object, "data/"+key); got != nil {
			rt.Fatalf("%s still holds %q", path, got)
		}
	})
}

// FuzzPath checks that no path panics, changes its input, or reaches an object's identity.
func FuzzPath(f *testing.F) {
	for _, seed := range []string{"data.tls.key", `data["a\"b"]`, containers + "[name='web'].env[*].value", "metadata[*]", "$.spec..[", containers + "[1]"} {
		f.Add(seed)
	}
	inputs := []rules.Input{input(f, secret), input(f, deployment), input(f, widget)}
	f.Fuzz(func(t *testing.T, path string) {
		quoted, _ := json.Marshal(path)
		text := fmt.Sprintf("- {path: %s, value: x}\n- {path: %[1]s, merge: {name: x}}\n- {path: %[1]s, delete: true}", quoted)
		if _, err := rules.Parse([]byte(text), "fuzz"); err != nil {
			return
		}
		for _, in := range inputs {
			result := apply(t, in, text)
			for _, field := range []string{"apiVersion", "kind", "metadata/name", "metadata/namespace"} {
				if at(result.Object, field) != at(in.Object, field) {
					t.Fatalf("%q changed %s", path, field)
				}
			}
		}
	})
}

func BenchmarkTenRules(b *testing.B) {
	in, set := input(b, configMap), parse(b, `
- {path: data.LOG, value: error}
- {path: data.API, template: "https://{{.TargetNamespace}}.api.example.com"}
- {path: data.LEVEL, template: '{{if hasPrefix .TargetNamespace "prod-"}}error{{else}}debug{{end}}'}
- {path: data.DB, template: '{{replace .TargetNamespace "-" "_"}}'}
- {path: data.tls.key, delete: true}
- {path: data.REGION, value: eu, namespacePattern: "prod-*"}
- {path: data.PORT, value: 5432}
- {path: metadata.labels, merge: {environment: production, tier: frontend}}
- {path: metadata.annotations.from, template: "{{.SourceNamespace}}/{{.SourceName}}"}
- {path: metadata.labels.team, delete: true}`)
	b.ReportAllocs()
	for b.Loop() {
		if result := set.Apply(in); len(result.Applied) != 10 {
			b.Fatal(result.Failures)
		}
	}
}
