package edit_test

import (
	"fmt"
	"testing"

	ct "dekube/internal/converttest"
)

func TestRulesEditObjectsBeforeConversion(t *testing.T) {
	f, p := ct.Convert(t, `
rules:
  - selector: {kind: Deployment, name: "w*"}
    path: spec.template.spec.containers[name=main].image
    template: "{{.TargetNamespace}}/{{.TargetName}}:dev"
  - {path: data.LEVEL, value: 1.10}
  - {path: "spec.template.spec.containers[0].name", value: "Not Valid", selector: {name: web}}
  - {path: spec.replicas, value: 0, selector: {labels: {tier: none}}}`,
		ct.Deployment("shop/web", "", "envFrom: [{configMapRef: {name: settings}}]"), ct.Deployment("shop/api", "", "envFrom: []"),
		ct.Object("v1", "ConfigMap", "shop/settings", "data: {LEVEL: debug}"))
	ct.Equal(t, "image", p.Services["web"].Image, "shop/web:dev")
	ct.Equal(t, "other image is kept", p.Services["api"].Image != "shop/api:dev", true)
	ct.Equal(t, "variable", ct.Environment(p.Services["web"])["LEVEL"], "1.10")
	ct.Equal(t, "skipped rules", len(f.Reported("rule-skipped")), 1)
	f.WantReported("rule-skipped", "shop/web", "dekube.yaml:7")
	f.WantReported("rule-unused", "dekube.yaml:8")
}

func TestFaultyRulesStopTheConversion(t *testing.T) {
	for rules, want := range map[string]string{
		"[{path: dta.PASSWORD, delete: true}]":    "never skipped",
		"[{path: data.PASSWORD, delte: true}]":    `dekube.yaml:1: rules: unknown key "delte"`,
		"{path: data.PASSWORD, delete: true}":     "give a list",
		"[{path: data.PASSWORD, template: '{{'}]": "never skipped",
	} {
		err := ct.New(t, "rules: "+rules).Try(ct.Deployment("web", "", "envFrom: []"), ct.Object("v1", "Secret", "db", "stringData: {PASSWORD: x}"))
		ct.Fails(t, err, want)
	}
}

func annotated(kind, rules, fields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, %s, metadata: {name: shared, namespace: platform, annotations: {
  kubemirror.raczylo.com/sync: "true", kubemirror.raczylo.com/target-namespaces: "app-*,elsewhere", kubemirror.raczylo.com/transform: %q}}}`,
		kind, fields, rules)
}

func TestAnnotatedSourcesReachOtherNamespaces(t *testing.T) {
	const uses = "envFrom: [{secretRef: {name: shared, optional: true}}]"
	f, p := ct.Convert(t, "rules: [{path: data.LATE, value: edited, namespacePattern: app-one, selector: {kind: Secret}}]",
		annotated("Secret", `rules: [{path: data.HOST, template: "{{.TargetNamespace}}.db"}, {path: data.ADMIN, delete: true}]`, "stringData: {ADMIN: root}"),
		ct.Deployment("app-one/one", "", uses), ct.Deployment("app-own/own", "", uses), ct.Deployment("app-closed/closed", "", uses),
		ct.Deployment("platform/origin", "", uses), ct.Object("v1", "Secret", "app-own/shared", "stringData: {HOST: mine}"),
		`{apiVersion: v1, kind: Namespace, metadata: {name: app-closed, labels: {kubemirror.raczylo.com/allow-mirrors: "false"}}}`)
	for service, want := range map[string][3]string{"one": {"app-one.db", "", "edited"}, "own": {"mine"}, "closed": {}, "origin": {"", "root"}} {
		env := ct.Environment(p.Services[service])
		ct.Equal(t, service, [3]string{env["HOST"], env["ADMIN"], env["LATE"]}, want)
	}
	f.WantReported("mirror-name-taken", "app-own")
}

func TestUnreadableRulesBlockTheCopy(t *testing.T) {
	f, p := ct.Convert(t, "", annotated("ConfigMap", "rule: []", "data: {KEY: value}"),
		ct.Deployment("app-one/web", "", "envFrom: [{configMapRef: {name: shared, optional: true}}]"))
	ct.Equal(t, "variable", ct.Environment(p.Services["web"])["KEY"], "")
	f.WantReported("mirror-refused", "platform/shared", `unknown key "rule"`)
}
