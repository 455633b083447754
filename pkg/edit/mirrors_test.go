package edit_test

import (
	"testing"

	ct "dekube/internal/converttest"
)

func TestCopiesAreThoseOfACluster(t *testing.T) {
	const source = `{apiVersion: v1, kind: Secret, stringData: {URL: "pg://db.staging/app"}, metadata: {name: db, namespace: platform, annotations: {
  kubemirror.raczylo.com/sync: "true", kubemirror.raczylo.com/target-namespaces: "app-*,platform",
  kubemirror.raczylo.com/target-name: '{{.SourceName}}-{{default "none" .Namespace.Labels.env}}',
  kubemirror.raczylo.com/transform: '[{path: data.URL, template: "{{replace .Value ` + "`staging`" + ` (index .Namespace.Labels ` + "`kubernetes.io/metadata.name`" + `)}}{{.Namespace.Annotations.query}}#{{.TargetName}}"}]'}}}`
	own := ct.Deployment("platform/own", "", "envFrom: [{secretRef: {name: db-none}}]")
	_, p := ct.Convert(t, "", source, own, ct.Deployment("app-one/one", "", "envFrom: [{secretRef: {name: db-prod}}]"),
		`{apiVersion: v1, kind: Namespace, metadata: {name: app-one, labels: {env: prod}, annotations: {query: "?ssl"}}}`)
	ct.Equal(t, "another namespace", ct.Environment(p.Services["one"])["URL"], "pg://db.app-one/app?ssl#db-prod")
	_, p = ct.Convert(t, "", source, own)
	ct.Equal(t, "the only namespace", ct.Environment(p.Services["own"])["URL"], "pg://db.platform/app#db-none")
}

func TestFailingRuleBlocksTheCopy(t *testing.T) {
	f, p := ct.Convert(t, "", annotated("ConfigMap", `[{path: data.URL, template: "{{.Nope}}"}]`, "data: {URL: staging}"),
		ct.Deployment("app-one/web", "", "envFrom: [{configMapRef: {name: shared, optional: true}}]"))
	ct.Equal(t, "variable", ct.Environment(p.Services["web"])["URL"], "")
	f.WantReported("mirror-refused", "platform/shared", "unknown variable .Nope")
}

func TestRulesOfTheProjectReadValuesAndNamespaces(t *testing.T) {
	_, p := ct.Convert(t, `rules: [{path: data.URL, template: "{{.Value}}.{{.Namespace.Labels.env}}", selector: {kind: ConfigMap}}]`,
		ct.Deployment("shop/web", "", "envFrom: [{configMapRef: {name: settings}}]"), ct.Object("v1", "ConfigMap", "shop/settings", "data: {URL: db}"),
		`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {env: prod}}}`)
	ct.Equal(t, "variable", ct.Environment(p.Services["web"])["URL"], "db.prod")
}
