//go:build e2e

package export_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dekube/pkg/source/files"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// TestConformance exports each case as a user with a narrow Role, unless it needs other namespaces.
func TestConformance(t *testing.T) {
	c := lab.StartCluster(t, lab.ClusterOptions{Controllers: true, Users: []string{"narrow"}})
	engine := lab.SharedEngine(t)
	createNamespace(t, c, "demo")
	allow(t, c, "narrow", "demo", "get,list", listedKinds+",roles,rolebindings")
	allow(t, c, "narrow", "demo", "get", "secrets,serviceaccounts")
	for _, conformance := range lab.Cases(t) {
		// These mostly wait, for things that do not depend on where the objects came from.
		if slices.Contains([]string{"name-before-pod", "ready-only", "wait-for-port"}, conformance.Name) {
			continue
		}
		t.Run(conformance.Name, func(t *testing.T) {
			out := t.TempDir()
			flags, namespace := []string{"-n", "demo", "--kubeconfig", c.KubeconfigFor("narrow")}, ""
			for _, o := range sourcetest.Read(t, files.Source{Paths: []string{conformance.File}}, sourcetest.Env()).Objects {
				if template, _ := o.PodTemplate(); template != nil {
					namespace = o.Namespace
				}
				if o.Namespace != "demo" && o.Namespace != "" {
					flags = []string{"-A"}
					createNamespace(t, c, o.Namespace)
				}
			}
			c.Kubectl("apply", "-f", conformance.File).Must(t)
			t.Cleanup(func() { c.Kubectl("delete", "--cascade=foreground", "-f", conformance.File).Must(t) })
			awaitPods(t, c, namespace, func(n int) bool { return n > 0 })
			// A project's name chooses its subnet.
			sourcetest.Write(t, out, map[string]string{"dekube.yaml": "name: exported-" + conformance.Name})
			export(c, out, flags...).Must(t)
			has(t, content(t, filepath.Join(out, "compose.yml")), "internal: true")
			conformance.Judge(t, engine.Project(t, out))
		})
	}
}

func TestInstalledChart(t *testing.T) {
	c, out := lab.StartCluster(t, lab.ClusterOptions{Controllers: true}), t.TempDir()
	createNamespace(t, c, "shop")
	// No kubelet would run a hook to its end, so it is applied as Helm leaves it while it runs.
	chart := lab.Path("examples", "shop")
	helm := func(args ...string) string {
		return lab.Program(append([]string{"helm"}, args...)...).With("KUBECONFIG=" + c.Kubeconfig).Must(t).Stdout
	}
	helm("install", "shop", chart, "-n", "shop", "--no-hooks")
	if hooks := helm("get", "hooks", "shop", "-n", "shop"); strings.Contains(hooks, "kind:") {
		c.Apply(t, hooks, "-n", "shop")
	}
	c.Kubectl("create", "deployment", "other", "--image", "busybox:stable", "-n", "shop").Must(t)

	exported := report(t, export(c, out, "-n", "shop", "--release", "shop", "--report", "json", "--strict").Must(t))
	direct := report(t, lab.Dekube("chart", chart, "-n", "shop", "--output-dir", t.TempDir(), "--report", "json").Must(t))
	if exported.workloads() != direct.workloads() {
		t.Errorf("exported: %s\nconverted: %s", exported.workloads(), direct.workloads())
	}
	engine := lab.PrivateEngine(t) // The project publishes port 80.
	engine.Project(t, out).Up(t)
	has(t, engine.Get(t, "127.0.0.1:80", "http://shop.localhost/"), "The Corner Shop", "WELCOME10", "Teapot")
}

// outsideHost serves a page from a network namespace of its own, to which only the engine has a route.
func outsideHost(t *testing.T, engine *lab.Engine) (url string) {
	name := "out" + strings.ToLower(rand.Text()[:8])
	in := func(args ...string) lab.Command {
		return lab.Program(append([]string{"ip", "netns", "exec", name}, args...)...)
	}
	lab.Program("ip", "netns", "add", name).Must(t)
	t.Cleanup(func() { lab.Program("ip", "netns", "delete", name).Must(t) })
	engine.Inside("ip", "link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", name).Must(t)
	engine.Inside("ip", "address", "add", "198.51.100.1/24", "dev", name).Must(t)
	engine.Inside("ip", "link", "set", name, "up").Must(t)
	in("ip", "address", "add", "198.51.100.2/24", "dev", "eth0").Must(t)
	in("ip", "link", "set", "eth0", "up").Must(t)
	in("ip", "route", "add", "default", "via", "198.51.100.1").Must(t)
	in("busybox", "httpd", "-f", "-p", "8080", "-h", sourcetest.Folder(t, map[string]string{"index.html": "queue"})).Start(t)
	url = "http://198.51.100.2:8080/"
	has(t, engine.Get(t, "198.51.100.2:8080", url), "queue")
	return url
}

func TestEgress(t *testing.T) {
	c, engine, out := lab.StartCluster(t, lab.ClusterOptions{}), lab.PrivateEngine(t), t.TempDir()
	outside := outsideHost(t, engine)
	c.Kubectl("create", "namespace", "jobs").Must(t)
	c.Kubectl("create", "deployment", "worker", "-n", "jobs", "--image", "busybox:stable", "--",
		"sh", "-c", "mkdir -p /tmp/www && echo working >/tmp/www/index.html && exec httpd -f -p 8080 -h /tmp/www").Must(t)
	c.Kubectl("expose", "deployment", "worker", "-n", "jobs", "--type", "LoadBalancer", "--port", "8080").Must(t)
	has(t, export(c, out, "-n", "jobs").Must(t).Stderr, "cannot reach outside this machine", "allow_egress: true")

	project, settings := engine.Project(t, out), filepath.Join(out, "dekube.yaml")
	written := content(t, settings)
	has(t, written, "allow_egress: false")
	for _, step := range []struct {
		settings string
		reaches  bool
	}{
		{written, false},
		{strings.Replace(written, "allow_egress: false", "allow_egress: true", 1), true},
		{strings.Replace(written, "allow_egress: false", "", 1), false},
	} {
		if err := os.WriteFile(settings, []byte(step.settings), 0o644); err != nil {
			t.Fatal(err)
		}
		project.Compose("down", "--timeout", "0").Must(t)
		export(c, out, "-n", "jobs").Must(t)
		project.Up(t)
		has(t, engine.Get(t, "127.0.0.1:8080", "http://worker/"), "working")
		got := project.Exec(t, "worker", "sh", "-c", "timeout 5 wget -qO- "+outside+" || echo blocked")
		if want := map[bool]string{true: "queue", false: "blocked"}[step.reaches]; strings.TrimSpace(got) != want {
			t.Fatalf("got %q, want %q, with:\n%s", got, want, step.settings)
		}
	}
}
