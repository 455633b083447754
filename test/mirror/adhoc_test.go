//go:build e2e

package mirror

import (
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"dekube/test/lab"
)

var adHocTests = map[string]func(*world){
	"origins":          originsKeepRunsApart,
	"selectors":        selectors,
	"allocated fields": allocatedFieldsAreLeftOut,
	"refused by API":   resultsThatTheServerRefuses,
	"custom resources": customResources,
	"files":            files,
	"chart":            chart,
	"few rights":       fewRights,
	"usage":            usage,
}

func originsKeepRunsApart(w *world) {
	w.namespaces("@c")
	w.source("Secret", "db", "@a", transform("rules: [{path: data.PASSWORD, delete: true}]"))
	w.source("Secret", "other", "@a")
	w.mirror(0)
	rules := w.file(w.TempDir(), "rules.yaml", "\ufeffrules:\r\n- path: data.KEY\r\n  template: |\r\n    {{.TargetNamespace}}\r\n")
	w.mirror(0, "secret/db", "secret/other", "--to", "@b", "--to", "@c", "--rules", rules)
	w.want("secrets @b/db", "data", map[string]any{"KEY": w.expand("@b"), "tls.key": "private-key"})
	w.says(w.mirror(0), "2 sources: 2 unchanged")

	w.says(w.mirror(0, "secret/db", "--to", "@b", "--rules", rules), "1 unchanged, 1 kept")
	w.says(w.mirror(0, "secret/db", "--to", "@b", "--rules", rules, "--prune"), "1 deleted, 1 unchanged")
	w.want("secrets @c/other", "data KEY", "@c")
	w.remove("secrets @src/other")
	w.says(w.mirror(0, "secret/other", "--to", "@b"), "2 deleted")
	w.want("secrets @a/other", "data KEY", "value")
}

func selectors(w *world) {
	w.patch("namespaces /@b", `{"metadata": {"labels": {"stage": "@test"}}}`)
	for _, name := range []string{"one", "two", "named"} {
		w.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: "@src", labels: {share: %[1]s}}}`, name))
	}
	w.mirror(0, "cm/named", "--to", "@b")
	args := []string{"-l", "share in (one,two)", "--to-selector", "stage=@test"}
	w.says(w.mirror(0, args...), "2 created")
	w.want("configmaps @a/one", "", nil)
	w.patch("configmaps @src/two", `{"metadata": {"labels": null}}`)
	w.says(w.mirror(0, args...), "1 unchanged, 1 kept")
	w.says(w.mirror(0, append(args, "--prune")...), "configmap @b/two deleted", "1 deleted, 1 unchanged")
}

const workloads = `
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: i}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {pv.kubernetes.io/bind-completed: "yes"}},
  spec: {volumeName: bound, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`

func allocatedFieldsAreLeftOut(w *world) {
	w.cluster.Apply(w, "---"+workloads, "-n", w.expand("@src"))
	args := []string{"svc/web", "service/headless", "job/job", "deploy/web", "pvc/data", "--to", "@a"}
	w.says(w.mirror(0, args...), "5 created")
	w.want("services @a/headless", "spec clusterIP", "None")
	w.want("persistentvolumeclaims @a/data", "spec volumeName", nil)
	w.patch("persistentvolumeclaims @a/data", `{"spec": {"volumeName": "own"}}`)
	w.annotate("deployments.apps @a/web", "deployment.kubernetes.io/revision", "7")
	w.says(w.mirror(0, args...), "5 unchanged")

	service := w.field("services @a/web", "spec")
	for _, place := range []string{"services @src/web", "jobs.batch @src/job", "persistentvolumeclaims @src/data"} {
		w.annotate(place, "note", "new")
	}
	w.says(w.mirror(0, args...), "3 updated")
	w.want("services @a/web", "spec", service)
	w.want("persistentvolumeclaims @a/data", "spec volumeName", "own")

	w.remove("services @src/headless")
	w.apply(`{apiVersion: v1, kind: Service, metadata: {name: headless, namespace: "@src"}, spec: {ports: [{port: 80}]}}`)
	w.says(w.mirror(3, args...), "immutable")
}

func resultsThatTheServerRefuses(w *world) {
	w.cluster.Apply(w, "---"+workloads, "-n", w.expand("@src"))
	args := []string{"deploy/web", "--to", "@a", "--rules", w.file(w.TempDir(), "rules.yaml", `rules:
- {path: spec.replicas, value: 3}
- {path: spec.minReadySeconds, value: -1}
- {path: "spec.template.spec.containers[name=web].imagePullPolicy", value: Sometimes}`)}
	w.says(w.mirror(3, args...), "imagePullPolicy.*Unsupported value.*would keep the source's value")
	w.annotate("deployments.apps @src/web", "km/transform-strict", "false")
	w.mirror(3, append(args, "--strict")...)
	w.says(w.mirror(0, args...), `"spec.minReadySeconds".*the API server refuses`, "imagePullPolicy.*Unsupported value", "1 created")
	w.want("deployments.apps @a/web", "spec replicas", int64(3))
	w.says(w.mirror(0, args...), "1 unchanged")
}

func customResources(w *world) {
	w.apply(`
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
    x-kubernetes-validations: [{rule: "self.mode != 'off'"}], properties: {
    size: {type: integer, maximum: 9}, version: {type: string}, mode: {type: string, default: fast}}}}}}}]}}`)
	lab.Eventually(w, func() error {
		if result := w.cluster.Kubectl("get", "--raw", "/openapi/v3/apis/example.com/v1").Run(w); result.ExitCode != 0 {
			return fmt.Errorf("no schema yet: %s", result.Stderr)
		}
		return nil
	})
	w.apply(`{apiVersion: example.com/v1, kind: Widget, spec: {}, metadata: {name: w, namespace: "@src", annotations: {km/sync: "true", km/target-namespaces: "@a", km/transform-strict: "false", ` +
		transform(`rules: [{path: spec.mode, value: "off"}, {path: spec.version, value: 1.10}, {path: spec.size, template: "{{3}}"}, {path: spec.size, value: 10}]`) + `}}}`)
	w.says(w.mirror(0), "No source")
	w.says(w.mirror(0, "--resource-types", "Widget.v1.example.com,Secret.v1"), "less than or equal to 9", "1 created")
	w.want("widgets.example.com @a/w", "spec", map[string]any{"size": int64(3), "version": "1.10", "mode": "fast"})

	w.watch("--resource-types", "widgets")
	w.patch("widgets.example.com @a/w", `{"spec": {"mode": "slow"}}`)
	w.await("widgets.example.com @a/w", "spec mode", "fast")
	w.remove("widgets.example.com @src/w")
	w.await("widgets.example.com @a/w", "", nil)
}

func files(w *world) {
	dir := w.TempDir()
	w.file(dir, "app.yaml", "---"+workloads+`---
{apiVersion: v1, kind: Secret, metadata: {name: db, creationTimestamp: null}, stringData: {PASSWORD: hunter2hunter2}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: "@never"}}`)
	args := []string{"-f", dir, "--to", "@src,@a"}
	w.says(w.mirror(0, append(args, "--dry-run")...), "12 created")
	w.says(w.mirror(0, args...), "12 created", "not a namespaced kind")
	// The API server's defaults are no difference.
	w.says(w.mirror(0, append(args, "--dry-run")...), "12 unchanged")
	w.says(w.mirror(0, args...), "12 unchanged")
	w.patch("deployments.apps @a/web", `{"spec": {"paused": true}}`)
	w.says(w.mirror(0, append(args, "--dry-run")...), "-  paused: true", "1 updated")
	w.mirror(0, args...)
	w.want("deployments.apps @a/web", "spec paused", nil)
	w.says(w.mirror(0), "No source")
}

func chart(w *world) {
	dir := w.TempDir()
	w.file(dir, "Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	w.file(dir, "templates/all.yaml", `
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {GENERATED: {{ randAlphaNum 20 | quote }}, USER: {{ .Values.user }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cleanup, annotations: {helm.sh/hook: pre-delete}}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}`)
	values := w.file(w.TempDir(), "values.yaml", "user: first")
	w.says(w.mirror(0, "--chart", dir, "--values", values, "--set", "extra=true", "--to", "@a"), "2 created")
	password := w.field("secrets @a/db", "data GENERATED")
	w.says(w.mirror(0, "--chart", dir, "--values", values, "--set", "extra=true", "--to", "@a"), "2 unchanged")
	w.says(w.mirror(0, "--chart", dir, "--set", "user=second", "--to", "@a"), "1 updated, 1 kept")
	w.says(w.mirror(0, "--chart", dir, "--set", "user=second", "--to", "@a", "--prune"), "1 deleted, 1 unchanged")
	w.want("secrets @a/db", "data", map[string]any{"GENERATED": password, "USER": "second"})
}

func fewRights(w *world) {
	w.namespaces("@forbidden")
	w.grant("tenant", "@src", "@a", "@b")
	w.source("Secret", "db", "@a,@b")
	tenant := w.as(w.cluster.KubeconfigFor("tenant"))
	w.says(tenant.mirror(0), "2 created")
	w.says(tenant.mirror(0), "2 unchanged")
	w.source("ConfigMap", "c", "@a")
	w.says(tenant.mirror(3, "cm/c", "--to", "@b,@forbidden"), "@forbidden: .*forbidden", "1 created")
	w.says(tenant.mirror(3, "cm/c", "--to", "@*"), "give the targets by name")

	tenant.watch()
	w.await("configmaps @a/c", "data KEY", "value")
	w.patch("secrets @a/db", `{"stringData": {"KEY": "by hand"}}`)
	w.await("secrets @a/db", "data KEY", "value")
	w.annotate("secrets @src/db", "km/target-namespaces", "@a")
	w.await("secrets @b/db", "", nil)
}

func usage(w *world) {
	w.source("ConfigMap", "c", "@a")
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: "@src"}}`)
	for want, args := range map[string][]string{
		"was not found":         {"cm/c", "cm/typo", "--to", "@a"},
		"give its targets":      {"cm/plain"},
		"no resource type":      {"wdget/c", "--to", "@a"},
		"not a namespaced kind": {"node/n", "--to", "@a"},
		"unknown key":           {"cm/c", "--to", "@a", "--rules", w.file(w.TempDir(), "r.yaml", "rule: []")},
		`context "nowhere"`:     {"cm/c", "--to", "@a", "--to-context", "nowhere"},
	} {
		w.says(w.mirror(1, args...), want)
	}
	w.want("configmaps @a/c", "", nil)
	complete := func(args ...string) string {
		return w.cluster.Dekube(w.expandAll(append([]string{"__complete", "mirror", "-n", "@src"}, args...))...).Must(w).Stdout
	}
	w.says(complete("cm/p"), "^cm/plain\n")
	w.says(complete("status", "deploy"), "^deployments/\n")
	w.says(complete("--to", "@a,@b"), "^@a,@b\n")
	w.says(complete("--to-context", ""), "^lab\n")
}

func TestAnotherCluster(t *testing.T) {
	here := newWorld(t, lab.StartCluster(t, lab.ClusterOptions{}))
	there := here.in(lab.StartCluster(t, lab.ClusterOptions{}))
	there.namespaces("@src", "@a", "@b")

	both, err := clientcmd.LoadFromFile(here.kubeconfig)
	here.must(nil, err)
	other, err := clientcmd.LoadFromFile(there.kubeconfig)
	here.must(nil, err)
	both.Clusters["far"], both.AuthInfos["far"], both.Contexts["far"] = other.Clusters["lab"], other.AuthInfos["admin"], other.Contexts["lab"]
	both.Contexts["far"].Cluster, both.Contexts["far"].AuthInfo = "far", "far"
	here = here.as(filepath.Join(t.TempDir(), "kubeconfig"))
	here.must(nil, clientcmd.WriteToFile(*both, here.kubeconfig))

	here.source("Secret", "db", "@src,@a")
	there.source("Secret", "local", "@a")
	there.mirror(0)
	here.says(here.mirror(0, "--to-context", "far"), "1 source: 2 created")
	here.want("secrets @a/db", "", nil)
	there.says(there.mirror(0), "1 source: 1 unchanged")
	here.says(here.mirror(0, "--to-context", "lab"), "1 created")
	here.says(here.mirror(0), "1 unchanged")

	here.watch("--to-context", "far")
	here.patch("secrets @src/db", `{"stringData": {"KEY": "new"}}`)
	there.await("secrets @src/db", "data KEY", "new")
	here.remove("secrets @src/db")
	there.await("secrets @a/db", "", nil)
	there.want("secrets @a/local", "data KEY", "value")
}
