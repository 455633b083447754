//go:build e2e

package export_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

const everything = "backup:cron db migrate:manual shell web"

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, users: [reader]}]`

func TestShop(t *testing.T) {
	audit := sourcetest.Folder(t, map[string]string{"policy.yaml": auditPolicy})
	c := lab.StartCluster(t, lab.ClusterOptions{
		Controllers: true, Users: []string{"reader", "viewer", "nobody"},
		Flags: []string{"--audit-policy-file", filepath.Join(audit, "policy.yaml"), "--audit-log-path", filepath.Join(audit, "log")},
	})
	createNamespace(t, c, "shop")
	c.Kubectl("apply", "-n", "shop", "-f", "testdata/shop.yaml").Must(t)
	c.Kubectl("create", "job", "backup-now", "--from", "cronjob/backup", "-n", "shop").Must(t)
	awaitPods(t, c, "shop", func(n int) bool { return n == 5 })
	pod := strings.TrimSpace(c.Kubectl("get", "pods", "-n", "shop", "-l", "job-name=migrate", "-o", "name").Must(t).Stdout)
	c.Kubectl("patch", pod, "-n", "shop", "--subresource", "status", "-p", `{"status":{"phase":"Succeeded"}}`).Must(t)
	c.Kubectl("wait", "--for=condition=Complete", "job/migrate", "-n", "shop", "--timeout=2m").Must(t)
	run := func(out string, args ...string) lab.Command {
		return export(c, out, append([]string{"-n", "shop", "--report", "json"}, args...)...)
	}

	t.Run("only reads, and only the Secrets in use", func(t *testing.T) {
		allow(t, c, "reader", "shop", "get,list", listedKinds+",secrets")
		out := t.TempDir()
		result := run(out, "--kubeconfig", c.KubeconfigFor("reader"), "--strict").Must(t)
		s := report(t, result)
		if s.workloads() != everything {
			t.Errorf("got %s", s.workloads())
		}
		has(t, result.Stderr, "namespace shop in context lab")
		has(t, strings.Join(s.Notes, "\n"), "2 Secrets were copied", "Claims start empty")
		compose := content(t, filepath.Join(out, "compose.yml"))
		has(t, compose, "127.0.0.1:8080:", "127.0.0.1:30081:")
		lacks(t, compose, "real-password", "kube-api-access", "serviceaccount", "kube-root-ca")
		has(t, content(t, filepath.Join(out, "secrets")), "real-password")
		log := content(t, filepath.Join(audit, "log"))
		has(t, log, "/secrets/web", "/secrets/db")
		lacks(t, strings.NewReplacer(`"verb":"get"`, "", `"verb":"list"`, "").Replace(log), `"verb"`, "/secrets?", "/secrets/unused")
	})

	t.Run("selections", func(t *testing.T) {
		webPod := strings.TrimSpace(c.Kubectl("get", "pods", "-n", "shop", "-l", "app=web", "-o", "name").Must(t).Stdout)
		for selection, want := range map[string]string{
			"-l app=web": "web", "-l tier=data": "db", "deploy/web statefulsets.apps/db": "db web", "ing/web": "web", webPod: "web",
		} {
			saved := t.TempDir()
			if got := report(t, run(t.TempDir(), append(strings.Fields(selection), "--save-manifests", saved)...).Must(t)).workloads(); got != want {
				t.Errorf("%s: got %s, want %s", selection, got, want)
			}
			if want == "web" {
				has(t, content(t, saved), "kind: Ingress", "kind: Service", "kind: ConfigMap", "kind: Secret", "kind: PersistentVolumeClaim")
				lacks(t, content(t, saved), "name: db")
			}
		}
	})

	t.Run("placeholders", func(t *testing.T) {
		out := t.TempDir()
		run(out, "--secrets=placeholder", "--save-manifests", filepath.Join(out, "k8s")).Must(t)
		lacks(t, content(t, out), "real-password", base64.StdEncoding.EncodeToString([]byte("real-password")))
		has(t, content(t, filepath.Join(out, "secrets")), "PASSWORD: placeholder-db-root", "root: placeholder-db-root")
	})

	t.Run("copies of values", func(t *testing.T) {
		createNamespace(t, c, "copies")
		c.Kubectl("apply", "-n", "copies", "-f", "testdata/copies.yaml").Must(t)
		basic := base64.StdEncoding.EncodeToString([]byte("app:real@password"))
		forms := []string{"real@password", "real%40password", basic, "only-in-a-url"}

		out := t.TempDir()
		result := export(c, out, "-n", "copies", "--secrets=placeholder", "--save-manifests", filepath.Join(out, "k8s")).Must(t)
		lacks(t, content(t, out)+result.Output(), forms...)
		has(t, content(t, out), "busybox://app:placeholder-db-password@db", "--token=placeholder-db-url-password", "image: busybox",
			base64.StdEncoding.EncodeToString([]byte("app:placeholder-db-password")))

		repository := sourcetest.Folder(t, map[string]string{"k8s/.gitignore": "/2-secrets.yaml\n!*.yaml"})
		for range 2 {
			export(c, filepath.Join(repository, "out"), "-n", "copies", "--save-manifests", filepath.Join(repository, "k8s")).Must(t)
		}
		lab.Program("git", "-C", repository, "init").Must(t)
		lab.Program("git", "-C", repository, "add", ".").Must(t)
		committed := lab.Program("git", "-C", repository, "diff", "--cached").Must(t).Stdout
		lacks(t, committed, append(forms, "kind: Secret")...)
		has(t, committed, "kind: Namespace", "+!*.yaml\n+/2-secrets.yaml\n+/6-private.yaml\ndiff")
		has(t, content(t, filepath.Join(repository, "k8s")), forms...)
	})

	t.Run("saved manifests", func(t *testing.T) {
		out, saved := t.TempDir(), t.TempDir()
		run(out, "--save-manifests", saved).Must(t)
		text := content(t, saved)
		has(t, text, "emptyDir: {}", "clusterIP: None", "suspend: true")
		lacks(t, text, "uid", "resourceVersion", "managedFields", "status", "last-applied", "10.96.", "kube-api-access", "kube-root-ca",
			"terminationMessage", "tolerations", "creationTimestamp")
		other := lab.StartCluster(t, lab.ClusterOptions{Flags: []string{"--disable-admission-plugins", "ServiceAccount"}})
		other.Kubectl("apply", "-f", saved).Must(t)
		again := t.TempDir()
		export(other, t.TempDir(), "-n", "shop", "--save-manifests", again).Must(t)
		if got := content(t, again); got != text {
			t.Errorf("from the first cluster:\n%s\nfrom the second:\n%s", text, got)
		}

		edited := filepath.Join(saved, "5-workloads.yaml")
		if err := os.WriteFile(edited, []byte(content(t, edited)+"# mine\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		has(t, run(out, "--save-manifests", saved).Run(t).Stderr, "was edited")
		has(t, content(t, edited), "# mine")
	})

	t.Run("kinds that are denied", func(t *testing.T) {
		allow(t, c, "viewer", "shop", "get,list", strings.NewReplacer(",ingresses", "", ",replicasets", "").Replace(listedKinds))
		result := run(t.TempDir(), "--kubeconfig", c.KubeconfigFor("viewer"), "--secrets=placeholder").Run(t)
		if got := report(t, result).workloads(); result.ExitCode != 3 || got != everything {
			t.Errorf("exit %d, with %s", result.ExitCode, got)
		}
		has(t, result.Stdout, "kind-not-listed", "Ingress", "object-not-exported")
	})

	t.Run("failures", func(t *testing.T) {
		out := t.TempDir()
		run(out).Must(t)
		before := content(t, out)
		for flags, message := range map[string]string{
			"-n shpo": "namespace shpo does not exist", "--token expired": "log in again", "deploy/wbe": "Deployment shop/wbe does not exist",
			"--kubeconfig " + c.KubeconfigFor("nobody"): "you may list nothing", "--server https://" + lab.FreeAddress(t): "cannot reach",
			"--release none": "nothing in namespace shop matches", "--context gone": "gone", "widget/web": "no type",
		} {
			result := run(out, strings.Fields(flags)...).Run(t)
			if has(t, result.Stderr, message); result.ExitCode == 0 || content(t, out) != before {
				t.Errorf("%s: exit %d, or the output has changed", flags, result.ExitCode)
			}
		}
	})
}

func definition(group, kind, plural, version string) string {
	return `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + "." + group + `, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: ` + group + `
  scope: Namespaced
  names: {kind: ` + kind + ", plural: " + plural + `}
  versions: [{name: ` + version + `, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
}

func TestCustomResources(t *testing.T) {
	c := lab.StartCluster(t, lab.ClusterOptions{})
	c.Apply(t, definition("monitoring.coreos.com", "Prometheus", "prometheuses", "v1")+definition("gateway.networking.k8s.io", "HTTPRoute", "httproutes", "v1"))
	c.Kubectl("wait", "--for=condition=Established", "crd", "--all").Must(t)
	c.Kubectl("apply", "-f", "testdata/operators.yaml").Must(t)
	for selection, want := range map[string]string{"": "made-by-operator prometheus-idle", "--release metrics": "made-by-operator"} {
		out := t.TempDir()
		if got := report(t, export(c, out, append(strings.Fields(selection), "--report", "json")...).Must(t)).workloads(); got != want {
			t.Errorf("%q: got %s, want %s", selection, got, want)
		}
		has(t, content(t, filepath.Join(out, "Caddyfile")), "metrics.localhost")
	}
}
