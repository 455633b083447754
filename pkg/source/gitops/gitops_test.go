package gitops_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/repo"

	ct "dekube/internal/converttest"
	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
	"dekube/pkg/source/listed"
	"dekube/pkg/source/sourcetest"
)

// checkout is a repository with a chart that shows its values, inside a folder that has a file of its own.
func checkout(t *testing.T, more map[string]string) string {
	files := map[string]string{
		"outside.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: outside}}",
		"repo/.git/HEAD": "a: git", "repo/chart/Chart.yaml": "{apiVersion: v2, name: app, version: 1.2.0}",
		"repo/chart/values.yaml": "{a: default, z: default}", "repo/chart/prod.yaml": "{a: file, b: file}",
		"repo/chart/templates/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}}, data: {v: {{ toJson .Values | quote }}}}`,
	}
	for name, text := range more {
		files["repo/"+name] = text
	}
	for _, name := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	return filepath.Join(sourcetest.Folder(t, files), "repo")
}

// read gives the ConfigMaps that some manifests deploy, and the diagnostics.
func read(t *testing.T, root string, l *lock.Lock, manifests ...string) (deployed, findings string, err error) {
	sourcetest.Write(t, root, map[string]string{"apps/all.yaml": strings.Join(manifests, "\n---\n")})
	env := sourcetest.Env()
	env.Lock, env.ProjectDir = l, root
	var in *source.Input
	from := listed.Source{Given: []config.Source{{Manifests: []string{filepath.Join(root, "apps")}}}, Login: chart.Location{Username: "me", Password: "mine"}}
	if in, err = from.Read(t.Context(), env); err != nil {
		return "", "", err
	}
	for _, o := range in.Objects {
		if o.Is("ConfigMap") && o.Name != "given" {
			deployed += fmt.Sprintf("%s/%s %s\n", o.Namespace, o.Name, o.Data()["v"])
		}
	}
	return deployed, fmt.Sprint(env.Report.Diagnostics()), nil
}

func application(name, from string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd}, spec: {destination: {namespace: to}, %s}}", name, from)
}

func release(name, spec string) string {
	return fmt.Sprintf("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: flux}, spec: {%s}}", name, spec)
}

func TestReleasesFromARepositoryAndFromGit(t *testing.T) {
	root, served := checkout(t, nil), t.TempDir()
	var logins atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			logins.Add(1)
		}
		http.FileServer(http.Dir(served)).ServeHTTP(w, r)
	}))
	defer server.Close()
	c, err := loader.Load(filepath.Join(root, "chart"))
	if err == nil {
		_, err = chartutil.Save(c, served)
	}
	index, indexErr := repo.IndexDirectory(served, server.URL)
	if err != nil || indexErr != nil || index.WriteFile(filepath.Join(served, "index.yaml"), 0o600) != nil {
		t.Fatal(err, indexErr)
	}
	sourcetest.Write(t, root, map[string]string{
		"parent/Chart.yaml": `{apiVersion: v2, name: parent, version: 1.0.0, dependencies: [
			{name: app, version: 1.x, repository: "` + server.URL + `"}, {name: near, version: 1.0.0, repository: "file://../near"}]}`,
		"near/Chart.yaml": "{apiVersion: v2, name: near, version: 1.0.0}", "near/templates/a.yaml": configMap("near", "here"),
	})
	manifests := []string{
		release("second", `targetNamespace: shop, dependsOn: [{name: first}], values: {c: inline, d: inline, z: null},
			chart: {spec: {chart: app, version: 1.x, valuesFiles: [prod.yaml], sourceRef: {kind: HelmRepository, name: charts}}},
			valuesFrom: [{kind: ConfigMap, name: given}, {kind: Secret, name: given, valuesKey: d, targetPath: d}, {kind: Secret, name: absent, optional: true}]`),
		release("first", "chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: any}}}"),
		application("parent", "source: {path: parent}"),
		release("lost", "chart: {spec: {chart: absent, sourceRef: {kind: HelmRepository, name: charts}}}"),
		application("argo", `sources: [{ref: git}, {repoURL: "`+server.URL+`", chart: app, targetRevision: 1.2.0,
			helm: {valueFiles: [$git/chart/prod.yaml], values: "{b: inline, c: inline}", parameters: [{name: c, value: "1,2"}]}}]`),
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux}, spec: {url: "` + server.URL + `"}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: given, namespace: flux}, data: {values.yaml: "{b: map, c: map}"}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: given, namespace: flux}, stringData: {d: secret}}`,
	}
	l := lock.New()
	deployed, findings, err := read(t, root, l, manifests...)
	ct.Equal(t, "the error", err, nil)
	ct.Equal(t, "what is deployed", deployed, `flux/first {"a":"default","z":"default"}
shop/shop-second {"a":"file","b":"map","c":"inline","d":"secret"}
to/parent {"a":"default","global":{},"z":"default"}
to/near here
to/argo {"a":"file","b":"inline","c":"1,2","z":"default"}
`)
	ct.Equal(t, "the lost one is reported", strings.Contains(findings, "HelmRelease flux/lost"), true)
	ct.Equal(t, "logins", logins.Load(), 0)
	ct.Equal(t, "the locked version", l.Charts["shop-second"].Version, "1.2.0")

	server.Close()
	_, _, err = read(t, root, l, manifests...)
	ct.Fails(t, err, "HelmRelease flux/second is part of the project")
}

func TestFoldersAndFurtherApplications(t *testing.T) {
	root := checkout(t, map[string]string{
		"plain/a.yaml": configMap("a", ""), "plain/left.yaml": configMap("left", ""), "plain/below/b.yaml": configMap("b", ""),
		"plain/child.yaml": application("child", "source: {path: overlay}"), "plain/self.yaml": application("top", "source: {path: plain}"),
		"overlay/kustomization.yaml": "{namePrefix: o-, resources: [../base]}", "base/kustomization.yaml": "resources: [c.yaml]", "base/c.yaml": configMap("c", ""),
	})
	deployed, _, err := read(t, root, lock.New(), application("top", "source: {path: plain, directory: {exclude: 'left.*'}}"))
	ct.Equal(t, "the error", err, nil)
	ct.Equal(t, "what is deployed", deployed, "to/a \nto/o-c \n")
}

func TestAManifestReachesNothingOutsideItsRepository(t *testing.T) {
	root := checkout(t, map[string]string{
		"linked/.keep": "", "up/kustomization.yaml": "resources: [../../base]", "../base/kustomization.yaml": "{configMapGenerator: [{name: outside}]}",
		"needy/Chart.yaml":          "{apiVersion: v2, name: needy, version: 1.0.0, dependencies: [{name: base, repository: 'file://../../base'}]}",
		"remote/kustomization.yaml": "resources: ['http://127.0.0.1:1/base.git']",
	})
	if err := os.Symlink("../../outside.yaml", filepath.Join(root, "linked/a.yaml")); err != nil {
		t.Skip(err)
	}
	const outside = "outside the repository"
	for from, want := range map[string]string{
		"{path: ..}": outside, "{path: needy}": outside, "{path: linked}": outside, "{path: up}": "kustomization", "{path: remote}": "kustomization",
		"{path: chart, helm: {valueFiles: [../../outside.yaml]}}": outside, "{path: chart, helm: {valueFiles: [/.git/HEAD]}}": outside,
		"{repoURL: 'file:///', chart: app}": "http, https or oci", "{repoURL: 'http://127.0.0.1:1', chart: " + root + "/chart}": "not found",
	} {
		deployed, findings, err := read(t, root, lock.New(), application("app", "source: "+from))
		if err != nil || deployed != "" || !strings.Contains(findings, want) {
			t.Errorf("%s deploys %q, with %s and %v", from, deployed, findings, err)
		}
	}
}

func configMap(name, value string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {v: '" + value + "'}}"
}

func kustomization(name, spec string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux}, spec: {%s}}", name, spec)
}

const (
	inGit = "sourceRef: {kind: GitRepository, name: any}"
	patch = `patches: [{target: {kind: ConfigMap}, patch: '[{"op": "replace", "path": "/data/v", "value": "patched"}]'}]`
)

func TestFluxKustomizations(t *testing.T) {
	root := checkout(t, map[string]string{
		"loose/a.yaml": configMap("a", "${A}-${B}-${C:=default}-$${D}"), "loose/notes.yaml": "no: object", "loose/in/kustomization.yaml": "resources: [b.yaml]",
		"loose/in/b.yaml": configMap("b", ""), "loose/in/unlisted.yaml": configMap("unlisted", ""),
		"loose/sealed.yaml":           "{apiVersion: v1, kind: Secret, metadata: {name: sealed}, stringData: {k: 'ENC[AES256_GCM,data:x]'}, sops: {mac: x}}",
		"loose/release.yaml":          release("app", "chart: {spec: {chart: ./chart, "+inGit+"}}, postRenderers: [{kustomize: {"+patch+"}}]"),
		"mono/dev/kustomization.yaml": "resources: [../c.yaml]", "mono/c.yaml": configMap("c", "${kept}"),
	})
	l := lock.New()
	deployed, findings, err := read(t, root, l,
		kustomization("loose", inGit+", path: ./loose, targetNamespace: to, dependsOn: [{name: copied}], postBuild: {substitute: {A: inline}, substituteFrom: [{kind: ConfigMap, name: given}]}"),
		kustomization("copied", "sourceRef: {kind: ExternalArtifact, name: apps}, path: ./x/dev, namePrefix: p-, targetNamespace: to"),
		kustomization("patched", inGit+", path: mono/dev, targetNamespace: other, "+patch),
		kustomization("far", "sourceRef: {kind: OCIRepository, name: far}, path: ./"), kustomization("self", inGit+", path: apps"),
		kustomization("outside", inGit+", path: mono/dev, patches: [{path: ../../../outside.yaml}]"),
		`{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux},
			spec: {artifacts: [{name: apps, copy: [{from: "@git/loose/**", to: "@artifact/"}, {from: "@git/mono/**", to: "@artifact/x/"}]}]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: given, namespace: flux}, data: {A: map, B: map}}`)
	ct.Equal(t, "the error", err, nil)
	ct.Equal(t, "what is deployed", deployed, "to/p-c ${kept}\nto/a inline-map-default-${D}\nto/b \nother/c patched\nto/app patched\n")
	for _, want := range []string{"Secret to/sealed", `OCIRepository "far"`, "outside the repository"} {
		ct.Equal(t, want+" is in "+findings, strings.Contains(findings, want), true)
	}
	ct.Equal(t, "a repeat is reported", strings.Contains(findings, "the one in"), false)
	ct.Equal(t, "the paths to follow", l.GitPaths, []string{"./apps", "./chart", "./loose", "./mono/dev"})
}

func TestTwoClustersInOneInput(t *testing.T) {
	root := checkout(t, map[string]string{"one/a.yaml": configMap("a", "one"), "two/a.yaml": configMap("a", "two")})
	deployed, findings, _ := read(t, root, lock.New(), kustomization("apps", inGit+", path: one"), kustomization("apps", inGit+", path: two"))
	ct.Equal(t, "what is deployed", deployed, "/a one\n")
	ct.Equal(t, "the second is reported", strings.Contains(findings, "the one in"), true)
}

func TestAnApplicationsSettings(t *testing.T) {
	root := checkout(t, map[string]string{
		"chart/text": "from a file", "base/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: a, image: 'host:5000/a:1'}, {name: b, image: b}]}}",
		"base/kustomization.yaml": "{namePrefix: own-, resources: [pod.yaml], images: [{name: b, newName: lost}]}",
	})
	sourcetest.Write(t, root, map[string]string{"apps/all.yaml": application("pod",
		"source: {path: base, kustomize: {namePrefix: set-, commonLabels: {team: x}, images: ['host:5000/a:2', 'b=other/b@sha256:12']}}")})
	env := sourcetest.Env()
	env.Lock = lock.New()
	in, err := listed.Source{Given: []config.Source{{Manifests: []string{filepath.Join(root, "apps")}}}}.Read(t.Context(), env)
	ct.Equal(t, "the error", err, nil)
	pod, _ := in.Objects[0].PodTemplate()
	ct.Equal(t, "the pod", []string{in.Objects[0].Name, pod.Labels["team"], pod.Spec.Containers[0].Image, pod.Spec.Containers[1].Image},
		[]string{"set-p", "x", "host:5000/a:2", "other/b@sha256:12"})

	deployed, _, _ := read(t, root, lock.New(), application("app", "source: {path: chart, helm: {fileParameters: [{name: a, path: text}]}}"))
	ct.Equal(t, "what is deployed", deployed, `to/app {"a":"from a file","z":"default"}`+"\n")
}
