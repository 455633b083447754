//go:build e2e

// Package release_test takes projects through their lives with the commands that run them.
package release_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/config"
	"dekube/pkg/lifecycle"
	"dekube/test/lab"
)

const busybox = "busybox:stable"

// app is a project folder on an engine.
type app struct {
	t      *testing.T
	engine *lab.Engine
	dir    string
	name   string
	// program runs dekube.
	program func(args ...string) lab.Command
}

// newApp makes a project on the shared engine, whose dekube.yaml has a name of its own and some more.
func newApp(t *testing.T, settings string) *app {
	t.Helper()
	t.Parallel()
	a := &app{t: t, engine: lab.SharedEngine(t), dir: t.TempDir(), name: "lab-" + strings.ToLower(rand.Text()[:8]), program: lab.Dekube}
	a.engine.EnsureImages(t, busybox, config.Default().HelperImages.Busybox)
	a.write("dekube.yaml", "name: "+a.name+"\n"+settings)
	t.Cleanup(func() { a.command("down", "--data", "--yes").Run(t) })
	return a
}

func (a *app) command(args ...string) lab.Command {
	return a.program(args...).In(a.dir).With(a.engine.Env()...)
}

func (a *app) must(args ...string) lab.Result {
	a.t.Helper()
	return a.command(args...).Must(a.t)
}

// fails runs a command that must exit with 1, and say some things.
func (a *app) fails(args []string, texts ...string) string {
	a.t.Helper()
	result := a.command(args...).Run(a.t)
	if result.ExitCode != 1 {
		a.t.Fatalf("%v: exit %d, want 1\n%s", args, result.ExitCode, result.Output())
	}
	a.has(result.Output(), texts...)
	return result.Output()
}

func (a *app) has(output string, texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			a.t.Errorf("%q is not in:\n%s", text, output)
		}
	}
}

func (a *app) equal(what, got, want string) {
	a.t.Helper()
	if strings.TrimSpace(got) != want {
		a.t.Errorf("%s:\n got %q\nwant %q", what, strings.TrimSpace(got), want)
	}
}

func (a *app) write(name, text string) {
	a.t.Helper()
	file := filepath.Join(a.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		a.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		a.t.Fatal(err)
	}
}

// read gives the words of a file, or "" if there is none.
func (a *app) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(a.dir, name))
	return strings.Join(strings.Fields(string(text)), " ")
}

// chart writes a chart with one template.
func (a *app) chart(name string, documents ...string) {
	a.write(name+"/Chart.yaml", "{apiVersion: v2, name: "+name+", version: 1.0.0}")
	a.write(name+"/templates/all.yaml", strings.Join(documents, "\n---\n"))
}

// pipe converts manifests that cannot be read again.
func (a *app) pipe(documents ...string) {
	a.t.Helper()
	convert := a.command("convert", "-f", "-")
	convert.Stdin = strings.Join(documents, "\n---\n")
	convert.Must(a.t)
}

func (a *app) compose(args ...string) lab.Command {
	return lab.Program(append([]string{"docker-compose"}, args...)...).In(a.dir).With(a.engine.Env()...)
}

func (a *app) docker(args ...string) string {
	a.t.Helper()
	return strings.TrimSpace(a.engine.Docker(args...).Must(a.t).Stdout)
}

func (a *app) exec(service, script string) string {
	a.t.Helper()
	return a.docker("exec", a.name+"-"+service+"-1", "sh", "-ec", script)
}

// started tells one start of a service's container from any other.
func (a *app) started(service string) string {
	a.t.Helper()
	return a.docker("inspect", "--format", "{{.Id}} {{.State.StartedAt}}", a.name+"-"+service+"-1")
}

func (a *app) status(args ...string) (status lifecycle.Status) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.must(append([]string{"status", "-o", "json"}, args...)...).Stdout), &status); err != nil {
		a.t.Fatal(err)
	}
	return status
}

// podSpec writes one whose container runs a script, with the claim "data" at /d. The extras go in the
// pod's spec and in the container.
func podSpec(script, spec, container string) string {
	quoted, _ := json.Marshal(script)
	return `{volumes: [{name: d, persistentVolumeClaim: {claimName: data}}], ` + spec + ` containers: [{name: main, image: "` + busybox +
		`", command: [sh, -ec, ` + string(quoted) + `], volumeMounts: [{name: d, mountPath: /d}], ` + container + ` } ] }`
}

func pod(name, script, container string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: " + podSpec(script, "terminationGracePeriodSeconds: 0,", container) + " }"
}

func job(name, annotations, spec, script string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + ", annotations: { " + annotations + " } }, spec: { " + spec +
		" template: {spec: " + podSpec(script, "restartPolicy: Never, terminationGracePeriodSeconds: 1,", "") + " } } }"
}

// hook writes a Job that adds a word to the file log in the claim.
func hook(name, events, word string) string {
	return job(name, `helm.sh/hook: "`+events+`"`, "backoffLimit: 0,", "echo "+word+" >>/d/log")
}

const logFile = "data/data/log"
