//go:build e2e

package example_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"dekube/test/lab"
)

var shellBlock = regexp.MustCompile("(?s)\n```sh\n(.*?)```\n")

// What the README's cluster commands expect to find.
const readmeCluster = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}
`

// TestREADME runs every sh block of the README, in order, in a new checkout with an empty home folder.
func TestREADME(t *testing.T) {
	readme, err := os.ReadFile(lab.Path("README.md"))
	if err != nil {
		t.Fatal(err)
	}
	checkout, engine := lab.Checkout(t), lab.PrivateEngine(t)
	cluster := lab.StartCluster(t, lab.ClusterOptions{})
	cluster.Apply(t, readmeCluster)
	cluster.Apply(t, lab.NewHelm(t, 4).Command("template", "shop", lab.Path("examples", "shop"), "-n", "shop").Must(t).Stdout, "-n", "shop")
	env := append(newcomer(t), "KUBECONFIG="+cluster.Kubeconfig)

	// No image can be pulled here.
	converted := t.TempDir()
	lab.Dekube("chart", lab.Path("examples", "shop"), "--output-dir", converted).Must(t)
	engine.Project(t, converted).EnsureImages(t)

	var output strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(string(readme), -1) {
		// .ci/run has run this one already.
		script := strings.ReplaceAll(block[1], "make test", ":")
		command := lab.Program("bash", "-euxo", "pipefail", "-c", script)
		if strings.Contains(script, "helm compose up") {
			command = engine.Inside(command.Args...)
		}
		command.Timeout = 15 * time.Minute
		output.WriteString(command.In(checkout).With(env...).Must(t).Stdout)
	}
	for what, want := range map[string]string{"the shop's page": "Teapot: 24 EUR", "the mirror's plan": "team-a"} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("no command printed %s:\n%s", what, &output)
		}
	}
}

// newcomer returns the environment of a user with a new home and Docker's Compose plugin. Go keeps
// its settings and caches, to save the minutes of a first build.
func newcomer(t *testing.T) []string {
	t.Helper()
	home := t.TempDir()
	compose, err := exec.LookPath("docker-compose")
	if err != nil {
		t.Fatal(err)
	}
	plugins := filepath.Join(home, ".docker", "cli-plugins")
	lab.Program("mkdir", "-p", plugins).Must(t)
	lab.Program("ln", "-s", compose, plugins).Must(t)
	// A person takes seconds to type the next command, in which the proxy has started.
	if err := os.WriteFile(filepath.Join(home, ".curlrc"), []byte("fail\nretry = 6\nretry-all-errors\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	env := []string{"HOME=" + home}
	for _, name := range []string{"GOCACHE", "GOENV", "GOMODCACHE"} {
		env = append(env, name+"="+strings.TrimSpace(lab.Program("go", "env", name).Must(t).Stdout))
	}
	return env
}
