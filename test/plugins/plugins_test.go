//go:build e2e

// Package plugins_test checks that the product feels native under real kubectl, Helm 3 and Helm 4.
package plugins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/test/lab"
)

func wantIn(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}

func TestKubectl(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"kubectl-dekube", "kubectl_complete-dekube"} {
		if err := os.Symlink(lab.Binary(), filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	path := "PATH=" + bin + ":" + os.Getenv("PATH")
	cluster := lab.StartCluster(t, lab.ClusterOptions{Users: []string{"tenant"}})
	cluster.Kubectl("create", "namespace", "shop").Must(t)
	cluster.Kubectl("config", "set-context", "lab-two", "--cluster", "lab").Must(t)
	kubectl := func(line string) string {
		return lab.Program(strings.Split("kubectl "+line, " ")...).With(path, "KUBECONFIG="+cluster.Kubeconfig).Must(t).Stdout
	}

	wantIn(t, kubectl("dekube export --help"), "Usage:\n  kubectl dekube export ")
	wantIn(t, lab.Program("sh", "-c", "kubectl-dekube export --help").With(path).Must(t).Stdout, "Usage:\n  kubectl-dekube export ")

	wantIn(t, kubectl("__complete dekube mir"), "mirror\t")
	for line, want := range map[string]string{
		"export -n sh":             "shop\n:4\n",
		"mirror --namespace sh":    "shop\n:4\n",
		"export --context ":        "lab\nlab-two\n:4\n",
		"export --context no -n s": ":4\n",
		"export --kubeconfig " + cluster.KubeconfigFor("tenant") + " -n s": ":4\n",
	} {
		if got := kubectl("__complete dekube " + line); got != want {
			t.Errorf("completing %q gave %q, want %q", line, got, want)
		}
	}
}

func TestHelm(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	const contexts = `{apiVersion: v1, kind: Config, current-context: a, clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}],
  contexts: [{name: a, context: {cluster: c, namespace: current}}, {name: b, context: {cluster: c, namespace: other}}]}`
	if err := os.WriteFile(kubeconfig, []byte(contexts), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, major := range []int{3, 4} {
		t.Run(fmt.Sprint("helm", major), func(t *testing.T) {
			helm := lab.HelmWithPlugin(t, major)
			wantIn(t, helm.Command("compose", "--help").Must(t).Stdout, "Usage:\n  helm compose [[NAME] CHART]")
			wantIn(t, helm.Command("__complete", "compose", "./shop", "--outp").Must(t).Stdout, "--output-dir\t")
			wantIn(t, helm.Command("__complete", "compose", "--report", "").Must(t).Stdout, "text\njson\nmermaid\n")

			for _, c := range []struct{ env, flags, namespace string }{
				{"", "", "default"},
				{"", "-n flag", "flag"},
				{"", "-njoined --debug=true", "joined"},
				{"HELM_NAMESPACE=variable", "", "variable"},
				{"HELM_NAMESPACE=variable", "--namespace=flag", "flag"},
				{"KUBECONFIG=" + kubeconfig, "", "current"},
				{"", "--kubeconfig " + kubeconfig + " --kube-context b", "other"},
			} {
				args := []string{"compose", lab.Path("examples", "shop"), "--report", "json", "--output-dir", t.TempDir()}
				report := helm.Command(append(args, strings.Fields(c.flags)...)...).With(strings.Fields(c.env)...).Must(t).Stdout
				wantIn(t, report, "shop-db."+c.namespace+".svc.cluster.local")
			}

			excluded := t.TempDir()
			if err := os.WriteFile(filepath.Join(excluded, "dekube.yaml"), []byte(`exclude: ["*"]`), 0o600); err != nil {
				t.Fatal(err)
			}
			if result := helm.Command("compose", lab.Path("examples", "shop")).In(excluded).Run(t); result.ExitCode != 2 {
				t.Errorf("with nothing to run, Helm exits with %d, want 2:\n%s", result.ExitCode, result.Output())
			}
		})
	}
}

func TestColourOnlyOnATerminal(t *testing.T) {
	// A hostPath is withheld with a warning, and a warning has a colour.
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: v, hostPath: {path: /srv}}],
  containers: [{name: a, image: busybox, volumeMounts: [{name: v, mountPath: /srv}]}]}}`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pod.yaml"), []byte(pod), 0o600); err != nil {
		t.Fatal(err)
	}
	const convert = `"$DEKUBE" convert -f pod.yaml`
	terminal := lab.Program("script", "--quiet", "--return", "--command", convert, "/dev/null")
	for name, c := range map[string]struct {
		command lab.Command
		colour  bool
	}{
		"a terminal": {terminal.With("NO_COLOR="), true},
		"NO_COLOR":   {terminal.With("NO_COLOR=1"), false},
		"a pipe":     {lab.Program("sh", "-c", convert).With("NO_COLOR="), false},
	} {
		result := c.command.In(dir).With("DEKUBE="+lab.Binary(), "TERM=xterm").Must(t)
		if strings.Contains(result.Output(), "\x1b[") != c.colour {
			t.Errorf("%s: want colour = %t in %q", name, c.colour, result.Output())
		}
	}
}
