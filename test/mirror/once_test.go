//go:build e2e

package mirror

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"dekube/test/lab"
)

func TestOnce(t *testing.T) {
	cluster := lab.StartCluster(t, lab.ClusterOptions{Users: []string{"tenant"}})
	tests := map[string]func(*world){
		"documented examples":     documentedExamples,
		"source is never written": sourceIsNeverWritten,
		"unrelated objects stay":  unrelatedObjectsStay,
		"two sources of one name": twoSourcesOfOneName,
		"deleted password":        deletedPasswordNeverArrives,
		"orphans":                 orphansGo,
		"ownership marks":         ownershipMarksAreNotCopied,
		"targets":                 targets,
		"bad targets":             badTargetsHoldUpNoOthers,
		"limit":                   limitRefusesTheSource,
		"never mirrored":          neverMirrored,
		"immutable":               immutableCopies,
		"takeover":                takeover,
		"dry run and status":      dryRunAndStatus,
		"failing rules":           failingRules,
	}
	maps.Copy(tests, adHocTests)
	maps.Copy(tests, safetyTests)
	runAll(t, cluster, tests)
}

func documentedExamples(w *world) {
	w.namespaces("prod-eu", "staging-eu", "dev-eu", "app-one")
	w.apply(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: app-config
  namespace: "@src"
  annotations:
    km/sync: "true"
    km/target-namespaces: "dev-*,staging-*,prod-*"
    km/transform: |
      rules:
        - path: data.LOG_LEVEL
          template: |
            {{- if hasPrefix .TargetNamespace "prod-" -}}
            error
            {{- else if hasPrefix .TargetNamespace "staging-" -}}
            warn
            {{- else -}}
            debug
            {{- end }}
        - path: data.API_URL
          template: "https://{{.TargetNamespace}}.api.example.com"
        - path: metadata.labels
          merge:
            environment: "{{ trimPrefix .TargetNamespace (regexFind ` + "`^[^-]+`" + ` .TargetNamespace) }}"
        - path: metadata.labels
          merge: {managed-by: kubemirror}
        - path: data.DEBUG_MODE
          delete: true
        - {path: data.ONLY_DEV, value: 1, namespacePattern: "dev-*"}
data: {DEBUG_MODE: "true"}`)
	w.source("Secret", "db", "app-*", transform(`rules:
- {path: data.DB_HOST, template: "{{ .TargetNamespace }}.postgres.svc.cluster.local"}
- {path: data.PASSWORD, delete: true}`))

	w.says(w.mirror(0), `warning.*rule-skipped`, `label "environment" is not valid`, "4 created")
	w.want("configmaps prod-eu/app-config", "data", map[string]any{"LOG_LEVEL": "error", "API_URL": "https://prod-eu.api.example.com"})
	w.want("configmaps staging-eu/app-config", "data", map[string]any{"LOG_LEVEL": "warn", "API_URL": "https://staging-eu.api.example.com"})
	w.want("configmaps dev-eu/app-config", "data", map[string]any{"LOG_LEVEL": "debug", "API_URL": "https://dev-eu.api.example.com", "ONLY_DEV": "1"})
	w.want("configmaps prod-eu/app-config", "metadata labels", map[string]any{"managed-by": "kubemirror", prefix + "mirror": "true", prefix + "managed-by": "dekube"})
	w.want("secrets app-one/db", "data DB_HOST", "app-one.postgres.svc.cluster.local")
	w.want("secrets app-one/db", "metadata annotations", map[string]any{
		prefix + "source-namespace": w.expand("@src"), prefix + "source-name": "db",
		prefix + "source-uid": w.field("secrets @src/db", "metadata uid"), prefix + "source-origin": "annotation", prefix + "mirrored-to": "app-one/db",
	})
	w.noPassword(w.field("secrets app-one/db", ""))
	w.says(w.mirror(0), "2 sources: 4 unchanged")
}

func sourceIsNeverWritten(w *world) {
	w.source("ConfigMap", "c", "@*", transform(`rules:
- {path: data.KEY, value: only-a, namespacePattern: "@a"}
- {path: metadata.labels, merge: {for: "{{.TargetNamespace}}"}}
- {path: data.OTHER, delete: true}`))
	before := w.field("configmaps @src/c", "")
	w.mirror(0)
	w.want("configmaps @src/c", "", before)
	w.want("configmaps @a/c", "data", map[string]any{"KEY": "only-a"})
	w.want("configmaps @b/c", "metadata labels for", "@b")
	if other := fmt.Sprint(w.field("configmaps @b/c", "")); strings.Contains(other, "only-a") {
		w.Errorf("one target's value reached another: %s", other)
	}
}

func unrelatedObjectsStay(w *world) {
	w.namespaces("@c")
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: "@b", labels: {managed-by: kubemirror}}, data: {KEY: mine}}`)
	w.source("ConfigMap", "c", "@a,@b")
	w.says(w.mirror(3), "conflict", "to @b: a ConfigMap of that name is there")
	// A user has made an object of their own from the copy, marks and all.
	w.apply(strings.NewReplacer(`"name": "c"`, `"name": "mine"`, `"resourceVersion"`, `"generateName"`).
		Replace(w.cluster.Kubectl("get", "cm", "c", "-n", w.expand("@a"), "-o", "json").Must(w).Stdout))
	w.remove("configmaps @src/c")
	w.mirror(0)
	w.want("configmaps @a/c", "", nil)
	w.want("configmaps @a/mine", "data KEY", "value")
	w.want("configmaps @b/c", "data KEY", "mine")
}

func twoSourcesOfOneName(w *world) {
	w.source("ConfigMap", "c", "@a")
	w.mirror(0)
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: "@b", annotations: {km/sync: "true", km/target-namespaces: "@a"}}, data: {KEY: rival}}`)
	version := w.field("configmaps @a/c", "metadata resourceVersion")
	w.says(w.mirror(3, "-n", "@b"), "taken by a copy of @src/c")
	w.mirror(0)
	w.want("configmaps @a/c", "metadata resourceVersion", version)

	w.remove("configmaps @src/c")
	w.mirror(3, "-n", "@b")
	w.mirror(0)
	w.mirror(0, "-n", "@b")
	w.want("configmaps @a/c", "data KEY", "rival")
}

func deletedPasswordNeverArrives(w *world) {
	w.source("Secret", "db", "@a", transform("rules: [{path: data.PASSWORD, delete: true}, {path: data.tls.key, delete: true}]"))
	w.mirror(0)
	w.want("secrets @a/db", "data", map[string]any{"KEY": "value"})
	before := w.field("secrets @a/db", "")
	w.noPassword(before)

	w.annotate("secrets @src/db", "km/target-namespaces", "@a,@b")
	for _, rules := range []string{
		"rules:\n- path: data.PASSWORD\n delete: true",
		"rule: [{path: data.PASSWORD, delete: true}]",
		"rules: [{path: data.PASSWORD, delte: true}]",
		`rules: [{path: "data[PASSWORD", delete: true}]`,
		`rules: [{path: data.PASSWORD, template: "{{.Nope}}"}]`,
		"rules: [{path: data.PASSWORD, delete: true}]\n#" + strings.Repeat("x", 11000),
	} {
		w.annotate("secrets @src/db", "km/transform", rules)
		w.mirror(3)
		w.want("secrets @a/db", "", before)
		w.want("secrets @b/db", "", nil)
	}
	w.patch("secrets @src/db", `{"metadata": {"annotations": {"km/transform": null, "km/transforms": "rules: [{path: data.PASSWORD, delete: true}]"}}}`)
	w.says(w.mirror(3), "rename it")
	w.want("secrets @a/db", "", before)
}

func orphansGo(w *world) {
	for _, name := range []string{"narrowed", "deleted", "disabled", "excluded", "edited"} {
		w.source("ConfigMap", name, "@a,@b")
	}
	w.mirror(0)
	w.annotate("configmaps @src/narrowed", "km/target-namespaces", "@a")
	w.remove("configmaps @src/deleted")
	w.annotate("configmaps @src/disabled", "km/sync", "false")
	w.annotate("configmaps @src/excluded", "km/exclude", "true")
	w.patch("configmaps @a/edited", `{"data": {"KEY": "by hand", "NEW": "x"}, "metadata": {"labels": {"by": "hand"}}}`)
	w.says(w.mirror(0, "-n", "@a"), "No source")
	w.says(w.mirror(0, "--prune=false"), "1 updated, 2 unchanged")
	w.says(w.mirror(0), "7 deleted, 3 unchanged")
	w.want("configmaps @a/narrowed", "data KEY", "value")
	w.want("configmaps @b/narrowed", "", nil)
	w.want("configmaps @a/edited", "data", map[string]any{"KEY": "value", "OTHER": "other"})
	w.want("configmaps @a/edited", "metadata labels by", nil)
}

func ownershipMarksAreNotCopied(w *world) {
	w.apply(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: c
  namespace: "@src"
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: "1"}]
  labels: {app.kubernetes.io/instance: shop, argocd.argoproj.io/instance: shop, app.kubernetes.io/managed-by: Helm,
    kustomize.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/name: shop, km/enabled: "true", app.kubernetes.io/name: web}
  annotations: {km/sync: "true", km/target-namespaces: "@a", argocd.argoproj.io/tracking-id: shop, meta.helm.sh/release-name: shop, note: kept}`)
	w.mirror(0)
	w.want("configmaps @a/c", "metadata labels", map[string]any{"app.kubernetes.io/name": "web", prefix + "mirror": "true", prefix + "managed-by": "dekube"})
	w.want("configmaps @a/c", "metadata annotations note", "kept")
	for _, field := range []string{"finalizers", "ownerReferences", "annotations argocd.argoproj.io/tracking-id", "annotations meta.helm.sh/release-name"} {
		w.want("configmaps @a/c", "metadata "+field, nil)
	}
}

func targets(w *world) {
	w.patch("namespaces /@a", `{"metadata": {"labels": {"km/allow-mirrors": "true"}}}`)
	w.source("ConfigMap", "@labeled", "all-labeled")
	w.source("ConfigMap", "@all", "all")
	w.source("ConfigMap", "@named", "kube-public, kube-s*")
	w.mirror(0)
	for place, want := range map[string]any{
		"@a/@labeled": "value", "@b/@labeled": nil, "@b/@all": "value", "default/@all": "value", "kube-system/@all": nil,
		"kube-public/@named": "value", "kube-system/@named": nil,
	} {
		w.want("configmaps "+place, "data KEY", want)
	}
	w.patch("namespaces /@b", `{"metadata": {"labels": {"km/allow-mirrors": "false"}}}`)
	w.mirror(0)
	w.want("configmaps @b/@all", "", nil)
}

func badTargetsHoldUpNoOthers(w *world) {
	w.namespaces("@ending", "@full", "@closed")
	w.remove("namespaces /@ending")
	w.patch("namespaces /@closed", `{"metadata": {"labels": {"km/allow-mirrors": "false"}}}`)
	w.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: "@full"}, spec: {hard: {count/limitranges: "0"}}}`)
	w.cluster.Kubectl("patch", "quota", "q", "-n", w.expand("@full"), "--subresource=status", "-p",
		`{"status": {"hard": {"count/limitranges": "0"}, "used": {"count/limitranges": "0"}}}`).Must(w)
	w.apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: "@src"}, spec: {limits: [{type: Container, max: {cpu: "1"}}]}}`)
	args := []string{"limits/l", "--to", "@absent,@ending,@full,@closed,@b"}
	w.says(w.mirror(3, args...), "@absent: the namespace does not exist", "@ending: the namespace is being deleted", "@full: .*exceeded quota", "@closed: .*allow-mirrors=false")
	w.says(w.mirror(0, append([]string{"status"}, args...)...), `@b +synced`, `@full +missing .*exceeded quota`, `@absent +unavailable`)
	w.want("limitranges @closed/l", "", nil)
}

func limitRefusesTheSource(w *world) {
	w.source("ConfigMap", "c", "@a")
	w.mirror(0)
	w.annotate("configmaps @src/c", "km/target-namespaces", "@*")
	w.annotate("configmaps @src/c", "km/max-targets", "5")
	w.says(w.mirror(3, "--max-targets", "1"), "2 targets, and the limit is 1")
	w.annotate("configmaps @src/c", "km/max-targets", "1")
	w.mirror(3)
	w.want("configmaps @a/c", "data KEY", "value")
	w.want("configmaps @b/c", "", nil)
}

func neverMirrored(w *world) {
	w.apply(`
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, namespace: "@src", annotations: {kubernetes.io/service-account.name: x}}}
---
{apiVersion: v1, kind: Secret, type: helm.sh/release.v1, metadata: {name: release, namespace: "@src"}}`)
	w.source("Secret", "retyped", "@a", transform(`rules:
- {path: type, value: kubernetes.io/service-account-token}
- {path: metadata.annotations.kubernetes.io/service-account.name, value: default}`))
	w.says(w.mirror(3, "secrets", "token", "release", "retyped", "--to", "@a"), `\(2 refused\): 1 blocked`)
	w.source("ConfigMap", "c", "@a")
	w.mirror(0, "cm/c")
	w.says(w.mirror(3, "-n", "@a", "cm/c", "--to", "@b"), "a copy is never a source")
}

func immutableCopies(w *world) {
	w.source("Secret", "s", "@a", transform("rules: [{path: immutable, value: true}]"))
	w.mirror(0)
	w.patch("secrets @src/s", `{"metadata": {"labels": {"new": "label"}}}`)
	w.says(w.mirror(0), "1 updated")
	w.patch("secrets @src/s", `{"stringData": {"KEY": "new"}}`)
	w.says(w.mirror(3, "--dry-run"), "recreate-on-immutable-change")
	w.says(w.mirror(3), "recreate-on-immutable-change")
	w.annotate("secrets @src/s", "km/recreate-on-immutable-change", "true")
	w.says(w.mirror(0, "--dry-run"), "would be recreated")
	w.want("secrets @a/s", "data KEY", "value")
	w.says(w.mirror(0), "1 recreated")
	w.want("secrets @a/s", "data KEY", "new")
}

func takeover(w *world) {
	w.source("Secret", "db", "@a", transform("rules: [{path: data.PASSWORD, delete: true}]"))
	w.source("Secret", "held", "@a")
	w.patch("secrets @src/held", `{"metadata": {"finalizers": ["km/finalizer"]}}`)
	w.remove("secrets @src/held")
	for _, name := range []string{"db", "held"} {
		w.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {PASSWORD: hunter2hunter2}, metadata: {name: %s, namespace: "@a",
  labels: {km/mirror: "true", km/managed-by: kubemirror, app.kubernetes.io/instance: shop},
  annotations: {km/source-namespace: "@src", km/source-name: %[1]s, km/source-uid: old, km/source-content-hash: abc}}}`, name))
	}
	uid := w.field("secrets @a/db", "metadata uid")
	w.mirror(3, "secret/db", "--to", "@a")
	w.mirror(0, "--dry-run")
	w.says(w.mirror(0), "1 updated, 1 deleted")
	w.want("secrets @a/db", "metadata uid", uid)
	w.want("secrets @a/db", "metadata labels", map[string]any{prefix + "mirror": "true", prefix + "managed-by": "dekube"})
	w.noPassword(w.field("secrets @a/db", ""))
}

func dryRunAndStatus(w *world) {
	w.namespaces("@c")
	w.source("Secret", "db", "@a,@c")
	w.source("ConfigMap", "c", "@a", transform("rule: []"))
	w.mirror(3)
	w.patch("secrets @src/db", `{"stringData": {"PASSWORD": "hunter2-the-second"}, "metadata": {"annotations": {"km/target-namespaces": "@a,@b"}}}`)
	w.says(w.mirror(3, "--dry-run"), `secret @a/db would be updated`, `-  PASSWORD: '\*\*\* \(before\)'`, `\+  PASSWORD: '\*\*\* \(after\)'`,
		"@b/db would be created", "@c/db would be deleted")
	w.says(w.mirror(0, "status"), `secret +@src/db +@a +outdated`, `@b +missing`, `@c +orphaned`, `configmap +@src/c +- +refused .*unknown key "rule"`)
	w.says(w.mirror(0, "status", "-o", "json"), `"target": "@b",\s+"state": "missing"`)
	w.want("secrets @a/db", "data PASSWORD", "hunter2hunter2")
	w.want("secrets @b/db", "", nil)
	w.want("secrets @c/db", "data KEY", "value")
}

func failingRules(w *world) {
	w.source("ConfigMap", "c", "@a", transform(`rules:
- {path: metadata.namespace, value: "@b"}
- {path: metadata.labels, merge: {km/managed-by: me}}
- {path: data.SLOW, template: "{{range 9999999999}}{{end}}"}
- {path: data.KEY, value: ruled}`))
	w.says(w.mirror(3), "cannot change.*would keep the source's value")
	w.annotate("configmaps @src/c", "km/transform-strict", "false")
	w.says(w.mirror(0), "cannot change", "belongs to mirroring", "more than 100 ms")
	w.want("configmaps @a/c", "data", map[string]any{"KEY": "ruled", "OTHER": "other"})
	w.annotate("configmaps @src/c", "km/target-namespaces", "@a,@b")
	w.annotate("configmaps @src/c", "km/transform-strict", "true")
	w.says(w.mirror(3), "strict mode")
	w.want("configmaps @a/c", "data KEY", "ruled")
	w.want("configmaps @b/c", "", nil)
}
