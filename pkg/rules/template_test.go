package rules_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dekube/pkg/rules"
)

func TestValueIsThatOfEachField(t *testing.T) {
	const file = `{apiVersion: v1, kind: ConfigMap, data: {ended: "a\nold\n", open: "a\nold", line: "old\n", word: old}}`
	const swapped = `{ended: "a\nnew\n", open: "a\nnew", line: "new\n", word: new}`
	for _, c := range []struct{ object, rule, at, want string }{
		{configMap, `{path: data.LOG, template: "{{upper .Value}}"}`, "data/LOG", `DEBUG`},
		{configMap, `{path: data.NEW, template: '{{default "none" .Value}}[{{.Value}}]'}`, "data/NEW", `none[]`},
		{configMap, `{path: data, merge: {LOG: "{{.Value}}!", tls.key: "{{.Value}}?"}}`, "data", `{LOG: debug!, tls.key: "k?"}`},
		{configMap, "{path: data.LOG, value: one}\n- {path: data.LOG, template: '{{.Value}} two'}", "data/LOG", `one two`},
		{secret, `{path: stringData.PASSWORD, template: '{{replace .Value "admin" "key"}}'}`, "data/PASSWORD", `a2V5`},
		{deployment, `{path: spec.replicas, template: "{{if lt .Value 2}}2{{else}}{{.Value}}{{end}}"}`, "spec/replicas", `2`},
		{deployment, `{path: "` + containers + `[*].image", template: "hub/{{.Value}}"}`, "spec/template/spec/containers/1/image", `hub/b`},
		{file, `{path: "data[*]", template: '{{replace .Value "old" "new"}}'}`, "data", swapped},
		{file, "path: data[*]\n  template: |\n    {{replace .Value \"old\" \"new\"}}\n", "data", swapped},
		{file, "path: data[*]\n  template: |-\n    {{replace .Value \"old\" \"new\"}}\n", "data", swapped},
		{file, "path: data.ended\n  template: |\n    {{.Value}}more\n", "data/ended", `"a\nold\nmore\n"`},
		{configMap, `{path: data.LOG, template: "{{.Namespace}} {{.Namespace.Labels.env}} {{.Namespace.Annotations.db}}[{{.Namespace.Labels.none}}]"}`, "data/LOG", `shop prod pg[]`},
	} {
		in := input(t, c.object)
		in.Variables.Namespace = &rules.Namespace{Name: "shop", Labels: map[string]string{"env": "prod"}, Annotations: map[string]string{"db": "pg"}}
		result := apply(t, in, "rules:\n- "+c.rule)
		if got, want := at(result.Object, c.at), decode(t, c.want); result.Failures != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v and failures %v, want %#v", c.rule, got, result.Failures, want)
		}
	}
}

func TestTemplateErrorsNeverQuoteASecret(t *testing.T) {
	for text, want := range map[string]string{
		`{{range upper .Value}}{{end}}`: "not shown", `{{regexFind (print "(" .Value) ""}}`: "not shown", `{{.Value}}{{.Nope}}`: ".Namespace.Labels",
	} {
		failures := fmt.Sprint(apply(t, input(t, secret), fmt.Sprintf("[{path: data.PASSWORD, template: %q}]", text)).Failures)
		if !strings.Contains(failures, want) || strings.Contains(strings.ToLower(failures), "admin") {
			t.Errorf("%s: %s", text, failures)
		}
	}
}

func TestFailureTellsWhetherItsPathExists(t *testing.T) {
	for _, c := range []struct {
		object, path string
		exists       bool
	}{
		{configMap, "data.LOG", true}, {configMap, "data.tls.key", true}, {configMap, "data[*]", true}, {configMap, "metadata.labels", true},
		{configMap, "data.NEW", false}, {configMap, "metadata.annotations", false}, {configMap, "spec.replicas", false}, {configMap, "data[LOG", false},
		{secret, "stringData.PASSWORD", true}, {widget, "spec.a.b", true},
		{deployment, containers + "[*].env[name=B].value", true}, {deployment, containers + "[name=db].image", false},
		{`{apiVersion: v1, kind: Service, spec: {newerField: false}}`, "spec.newerField", true},
	} {
		failures := apply(t, input(t, c.object), fmt.Sprintf("[{path: %q, template: '{{'}]", c.path)).Failures
		if len(failures) != 1 || failures[0].Exists != c.exists {
			t.Errorf("%s: got %+v", c.path, failures)
		}
	}
}
