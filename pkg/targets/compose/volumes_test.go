package compose_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func TestFoldersOfFiles(t *testing.T) {
	mounting := func(name, source string) string {
		return ct.Deployment(name, "volumes: [{name: v, "+source+"}]", "volumeMounts: [{name: v, mountPath: /v}]")
	}
	f, p := ct.Convert(t, "replacements: [{old: OLD, new: NEW}]",
		ct.Object("v1", "ConfigMap", "conf", "data: {a: near OLD, b: B}, binaryData: {c: T0xEAA==}"),
		ct.Object("v1", "ConfigMap", "far/conf", "data: {a: far}"),
		ct.Object("v1", "ConfigMap", "leaky", "data: {url: 'postgres://u:hunter2-hunter2@db'}"),
		ct.Object("v1", "Secret", "db", "stringData: {password: hunter2-hunter2}"),
		mounting("one", "configMap: {name: conf}"), mounting("same", "configMap: {name: conf}"),
		mounting("picky", "configMap: {name: conf, items: [{key: b, path: a}]}"),
		mounting("far/other", "configMap: {name: conf}"),
		mounting("copied", "configMap: {name: leaky}"),
		mounting("optional", "secret: {secretName: absent, optional: true}"))
	folder := func(service string) string { return ct.Mounts(p.Services[service])["/v"] }
	ct.Equal(t, "shared", []string{folder("one"), folder("same")}, []string{"./configmaps/conf", "./configmaps/conf"})
	for service, want := range map[string]string{"one": "near NEW", "picky": "B", "other": "far"} {
		ct.Equal(t, service, f.Read(folder(service)+"/a"), want)
	}
	ct.Equal(t, "binary data is not edited", f.Read("configmaps/conf/c"), "OLD\x00")
	ct.Equal(t, "a ConfigMap that holds a Secret's value", folder("copied"), "./secrets/leaky")
	ct.Equal(t, "an absent Secret", folder("optional"), "./configmaps/optional_v")
}

func TestEmptyDirs(t *testing.T) {
	f, p := ct.Convert(t, "", ct.Deployment("app",
		"volumes: [{name: apart, emptyDir: {}}, {name: nested, emptyDir: {medium: Memory}}]",
		`volumeMounts: [{name: apart, mountPath: /a, subPath: x/y}, {name: apart, mountPath: /b, subPath: x_y},
			{name: nested, mountPath: /c}, {name: nested, mountPath: /d, subPath: ./part/}]`))
	mounts := ct.Mounts(p.Services["app"])
	ct.Equal(t, "parts that do not overlap", mounts["/a"], "emptydir.app_apart_x_y")
	ct.Equal(t, "stay apart", strings.HasPrefix(mounts["/b"], "emptydir.app_apart_x_y__"), true)
	ct.Equal(t, "a part of a whole", mounts["/d"], mounts["/c"]+"/part")
	f.WantReported("memory-on-disk", "nested")
}

func TestWhatKubernetesCouldNotStartIsLeftOut(t *testing.T) {
	for want, broken := range map[string]string{
		`needs Secret "db"`:         ct.Deployment("broken", "", "envFrom: [{secretRef: {name: db}}]"),
		`needs ConfigMap "absent"`:  ct.Deployment("broken", "volumes: [{name: v, configMap: {name: absent}}]", "volumeMounts: [{name: v, mountPath: /v}]"),
		`needs the key "b"`:         ct.Deployment("broken", "", "env: [{name: B, valueFrom: {configMapKeyRef: {name: conf, key: b}}}]"),
		`not among the pod's`:       ct.Deployment("broken", "", "volumeMounts: [{name: v, mountPath: /v}]"),
		`the path "../../out" must`: ct.Deployment("broken", "volumes: [{name: v, configMap: {name: conf, items: [{key: a, path: ../../out}]}}]", "volumeMounts: [{name: v, mountPath: /v}]"),
		`the mode 644 is over`:      ct.Deployment("broken", "volumes: [{name: v, configMap: {name: conf, defaultMode: 644}}]", "volumeMounts: [{name: v, mountPath: /v}]"),
		`outside the volume`:        ct.Deployment("broken", "volumes: [{name: v}]", "env: [{name: P, value: ../..}], volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(P)}]"),
	} {
		f, p := ct.Convert(t, "", broken, ct.Deployment("whole", "volumes: [{name: unmounted, secret: {secretName: absent}}]", ""), ct.Object("v1", "ConfigMap", "conf", "data: {a: A}"))
		ct.Equal(t, "services", p.ServiceNames(), []string{"whole"})
		f.WantReported("workload-incomplete", "in.yaml:1: Deployment demo/broken", want)
	}
}
