//go:build e2e

package mirror

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dekube/test/lab"
)

var safetyTests = map[string]func(*world){
	"mistyped target":  mistypedTargetPrunesNothing,
	"claims":           claimsGoOnlyByName,
	"folders":          foldersKeepRunsApart,
	"duplicates":       duplicatesAreNotOurs,
	"order":            roleComesBeforeItsBinding,
	"names and values": namesAndValues,
	"ad hoc status":    bareStatusShowsAdHocCopies,
	"masked chart":     chartPasswordsAreMasked,
}

func (w *world) configMap(name string) {
	w.Helper()
	w.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: "@src"}, data: {KEY: value}}`, name))
}

func mistypedTargetPrunesNothing(w *world) {
	w.configMap("c")
	w.mirror(0, "cm/c", "--to", "@a")
	w.says(w.mirror(3, "cm/c", "--to", "@aa,@b", "--prune"), "nothing is pruned while the target @aa does not exist")
	w.says(w.mirror(0, "cm/c", "--to", "@z*", "--prune"), "2 kept")
	w.says(w.mirror(3, "delete", "cm/c", "--to", "@aa"), "does not exist")
	w.says(w.mirror(0, "delete", "cm/c", "--dry-run"), "@a/c would be deleted", "-  KEY: value")
	w.says(w.mirror(0, "delete", "cm/c", "--to", "@b"), "1 deleted")
	w.want("configmaps @a/c", "data KEY", "value")
	w.says(w.mirror(0, "delete", "cm/c"), "1 deleted")
	w.want("configmaps @src/c", "data KEY", "value")
}

func claimsGoOnlyByName(w *world) {
	dir := w.TempDir()
	w.file(dir, "Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	w.file(dir, "templates/all.yaml", `---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {km/recreate-on-immutable-change: "true"}},
  spec: {accessModes: [{{ .Values.mode | default "ReadWriteOnce" }}], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}`)
	w.mirror(0, "--chart", dir, "--to", "@a")
	w.says(w.mirror(3, "--chart", dir, "--to", "@a", "--set", "mode=ReadWriteMany"), "immutable.*a claim is deleted only by")
	w.says(w.mirror(0, "--chart", dir, "--to", "@b", "--prune"), "3 created, 1 deleted, 2 kept")
	w.says(w.mirror(0, "delete", "--chart", dir), "1 deleted, 4 kept", "mirror delete persistentvolumeclaim/data -n @src --to")
	w.want("persistentvolumeclaims @a/data", "metadata deletionTimestamp", nil)
	w.says(w.mirror(0, "delete", "pvc/data", "cm/kept", "--to", "@a"), "2 deleted")
	w.want("configmaps @a/kept", "", nil)
	w.want("configmaps @b/kept", "metadata name", "kept")
}

func foldersKeepRunsApart(w *world) {
	folder := func(value, target string) string {
		dir := w.TempDir()
		w.file(dir, "k8s/c.yaml", fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {KEY: %s},
  metadata: {name: c, annotations: {km/sync: "true", km/target-namespaces: %q}}}`, value, target))
		return dir
	}
	one, two := folder("one", "@a"), folder("two", "@b")
	w.mirror(0, "-f", one)
	w.mirror(0, "-f", two, "--prune")
	w.says(w.mirror(0, "-f", one+"/k8s/c.yaml"), "1 source: 1 unchanged\\.")
	w.says(w.mirror(3, "-f", two, "--to", "@a"), "whose origin is .*--release")
	w.says(w.mirror(0, "delete", "-f", two), "1 source: 1 deleted\\.")
	w.want("configmaps @a/c", "data KEY", "one")
}

func duplicatesAreNotOurs(w *world) {
	w.namespaces("@c", "@d")
	w.source("ConfigMap", "c", "@a")
	// This is a copy as release 0.1.0 wrote it.
	old := object("ConfigMap", "c")
	old.SetLabels(map[string]string{prefix + "mirror": "true", prefix + "managed-by": "dekube"})
	old.SetAnnotations(map[string]string{prefix + "source-namespace": w.expand("@src"), prefix + "source-name": "c", prefix + "source-origin": "annotation"})
	w.must(w.resource("configmaps", "@a").Create(w.Context(), old, metav1.CreateOptions{FieldManager: "dekube"}))
	w.must(w.resource("configmaps", "@d").Create(w.Context(), old, metav1.CreateOptions{FieldManager: "dekube"}))
	duplicate := func(to string) {
		create := w.cluster.Kubectl("create", "-f", "-")
		create.Stdin = strings.ReplaceAll(w.cluster.Kubectl("get", "cm", "c", "-n", w.expand("@a"), "-o", "yaml").Must(w).Stdout, w.expand("@a"), w.expand(to))
		create.Must(w)
	}
	duplicate("@b")
	w.says(w.mirror(0), "1 source: 1 updated, 1 deleted\\.")
	duplicate("@c")
	w.says(w.mirror(0, "delete", "cm/c"), "1 source: 1 deleted\\.", "mirror-still-annotated")
	w.annotate("configmaps @src/c", "km/target-namespaces", "@b,@c")
	w.says(w.mirror(3), "2 conflict")
}

// A user who may not bind every Role can make a RoleBinding only after its Role.
func roleComesBeforeItsBinding(w *world) {
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: %[2]q},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[3]q}]}`
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s, namespace: %q},
  rules: [{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [%s]}]}`
	for _, namespace := range []string{"@src", "@a", "@b"} {
		w.apply(fmt.Sprintf(role, "owner", namespace, "get, list, watch, create") + "\n---\n" + fmt.Sprintf(binding, "owner", namespace, "@owner"))
		w.awaitRight("@owner", "create", "rolebindings", namespace)
	}
	w.apply(fmt.Sprintf(role, "reader", "@src", "get") + "\n---\n" + fmt.Sprintf(binding, "reader", "@src", "@other"))
	args := []string{"rolebinding/reader", "role/reader", "--as", "@owner", "--to"}
	w.says(w.mirror(0, append(args, "@a")...), "2 created")
	process := w.watch(append(args, "@b")...)
	w.await("rolebindings.rbac.authorization.k8s.io @b/reader", "roleRef name", "reader")
	if strings.Contains(process.Output(), "not mirrored") {
		w.Error("the watcher tried the RoleBinding first")
	}
}

func namesAndValues(w *world) {
	w.patch("namespaces /@a", `{"metadata": {"labels": {"env": "prod"}, "annotations": {"db": "db.prod"}}}`)
	w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: "@src"}, stringData: {conf: "host: db.staging\npassword: hunter2\n"}}`)
	args := []string{"secret/db", "--to", "@a,@b", "--name", "{{.SourceName}}-{{.Namespace.Labels.env}}", "--rules", w.file(w.TempDir(), "rules.yaml", `rules:
- path: data.conf
  template: |
    {{ replace .Value "db.staging" .Namespace.Annotations.db }}`+"\n")}
	w.says(w.mirror(3, args...), "secret @a/db-prod created", `to @b: .*"db-" is not a valid name`)
	w.want("secrets @a/db-prod", "data conf", "host: db.prod\npassword: hunter2\n")
	w.says(w.mirror(0, "secret/db", "--to", "@src,@a", "--name", "twin"), "2 created, 1 kept")
	w.says(w.mirror(0, "delete", "secret/db", "--name", "twin"), "2 deleted")
	w.want("secrets @a/db-prod", "metadata annotations km/source-name", "db")
}

func bareStatusShowsAdHocCopies(w *world) {
	w.configMap("c")
	w.configMap("gone")
	w.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: "@src"}}`)
	w.mirror(0, "cm/c", "cm/gone", "sa/robot", "--to", "@a")
	w.mirror(0, "cm/c", "--to", "@b", "--name", "ruled", "--rules", w.file(w.TempDir(), "rules.yaml", "[{path: data.KEY, value: x}]"))
	w.patch("configmaps @src/c", `{"data": {"KEY": "new"}}`)
	w.remove("configmaps @src/gone")
	w.says(w.mirror(0, "status"), `@src/c +@a +outdated +adhoc`, `@src/c +@b/ruled +unchecked`, `@src/gone +@a +orphaned`, `serviceaccount +@src/robot +@a +synced`)
	w.says(w.mirror(0, "status", "cm/c", "-o", "json"), `"targetName": "ruled"`)
	w.want("configmaps @a/gone", "data KEY", "value")
}

func chartPasswordsAreMasked(w *world) {
	dir := w.TempDir()
	w.file(dir, "Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	w.file(dir, "templates/all.yaml", `---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {PASSWORD: {{ .Values.password }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {URL: "postgres://app:{{ .Values.password }}/db"}}`)
	w.mirror(0, "--chart", dir, "--set", "password=hunter2-old", "--to", "@a")
	w.says(w.mirror(0, "--chart", dir, "--set", "password=hunter2-new", "--to", "@a,@b", "--dry-run"), `\+  URL: postgres://app:\*\*\*/db \(after\)`)
}

func watchersLeaveEachOtherAlone(w *world) {
	w.configMap("c")
	var watchers []*lab.Process
	for _, target := range []string{"@a", "@b"} {
		watchers = append(watchers, w.watch("cm/c", "--to", target))
		w.await("configmaps "+target+"/c", "data KEY", "value")
	}
	w.patch("configmaps @src/c", `{"data": {"KEY": "new"}}`)
	w.await("configmaps @a/c", "data KEY", "new")
	w.await("configmaps @b/c", "data KEY", "new")
	time.Sleep(time.Second)
	if log := watchers[0].Output() + watchers[1].Output(); strings.Contains(log, "copy deleted") {
		w.Errorf("a copy was deleted:\n%s", log)
	}
	w.annotate("configmaps @src/c", "km/exclude", "true")
	w.await("configmaps @a/c", "", nil)
	w.await("configmaps @b/c", "", nil)
}

func watcherFollowsNamesAndLabels(w *world) {
	w.source("ConfigMap", "c", "@a", "km/target-name: first", transform(`[{path: data.KEY, template: "{{.Value}}-{{.Namespace.Labels.env}}"}]`))
	w.watch()
	w.await("configmaps @a/first", "data KEY", "value-")
	w.patch("namespaces /@a", `{"metadata": {"labels": {"env": "prod"}}}`)
	w.await("configmaps @a/first", "data KEY", "value-prod")
	w.annotate("configmaps @src/c", "km/target-name", "{{.Namespace.Labels.env}}")
	w.await("configmaps @a/prod", "data KEY", "value-prod")
	w.await("configmaps @a/first", "", nil)
}
