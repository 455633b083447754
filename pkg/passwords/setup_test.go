package passwords_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/cli/values"

	"dekube/internal/converttest"
	"dekube/pkg/config"
	"dekube/pkg/passwords"
	"dekube/pkg/source/listed"
	"dekube/pkg/source/sourcetest"
)

// project is an output folder, with its input in the folder src.
type project struct {
	*converttest.Folder
	t *testing.T
}

func newProject(t *testing.T) *project { return &project{converttest.New(t, ""), t} }

func (p *project) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *project) put(name, text string) { sourcetest.Write(p.t, p.Dir, map[string]string{name: text}) }

func (p *project) remove(names ...string) {
	for _, name := range names {
		if err := os.RemoveAll(p.path(name)); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *project) run(choice passwords.Choice, from listed.Source) (err error) {
	c := p.Conversion
	c.Source, c.Pipeline, c.SecretsChange = from, p.Pipeline(), choice
	p.Summary, err = c.Do(p.t.Context())
	return err
}

// chart writes a chart of one template, and gives the input for a release of it.
func (p *project) chart(template, release string, set ...string) listed.Source {
	p.put("src/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	p.put("src/templates/all.yaml", template)
	return listed.Source{Given: []config.Source{{Chart: p.path("src"), Release: release, Namespace: "shop"}}, Set: values.Options{Values: set}}
}

func (p *project) pipe(manifests string) listed.Source {
	p.Conversion.Stdin = strings.NewReader(manifests)
	return listed.Source{Given: []config.Source{{Manifests: []string{"-"}, Namespace: "shop"}}}
}

func (p *project) must(choice passwords.Choice, from listed.Source) {
	p.t.Helper()
	if err := p.run(choice, from); err != nil {
		p.t.Fatalf("%v\n%v", err, p.Summary.Diagnostics)
	}
}

// stops checks that a run fails with some words, and changes nothing.
func (p *project) stops(choice passwords.Choice, from listed.Source, words ...string) {
	p.t.Helper()
	before := fmt.Sprint(p.files())
	err := p.run(choice, from)
	for _, word := range append(words, "--secrets-change=keep", "--secrets-change=replace") {
		if err == nil || !strings.Contains(err.Error(), word) {
			p.t.Fatalf("%q is not in the error: %v", word, err)
		}
	}
	if fmt.Sprint(p.files()) != before {
		p.t.Error("the run has changed the folder")
	}
}

func (p *project) files() map[string]string {
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = p.Read(name)
		}
		return err
	}); err != nil {
		p.t.Fatal(err)
	}
	return files
}

// public gives the files that git would take, but for the input.
func (p *project) public() map[string]string {
	files := p.files()
	maps.DeleteFunc(files, func(name, _ string) bool {
		return slices.ContainsFunc([]string{"src/", "secrets/", "data/", ".dekube/state/"}, func(folder string) bool { return strings.HasPrefix(name, folder) })
	})
	return files
}

func (p *project) variable(service, name string) string {
	p.t.Helper()
	// Compose's loader does not read a stack.
	for line := range strings.Lines(p.files()["secrets/_services/"+service+".env"]) {
		if value, found := strings.CutPrefix(line, name+"="); found {
			return strings.TrimSpace(value)
		}
	}
	return converttest.Environment(p.Load().Services[service])[name]
}

// database is a pod with a claim, which gets the keys of a Secret as variables.
func database(secret string, keys ...string) string {
	return `
apiVersion: v1
kind: Secret
metadata:
  name: ` + secret + `
stringData:
  ` + strings.Join(keys, "\n  ") + `
---
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  volumes: [{name: data, persistentVolumeClaim: {claimName: rows}}]
  containers:
  - name: main
    image: postgres
    volumeMounts: [{name: data, mountPath: /data, subPath: inner}]
    envFrom:
    - secretRef:
        name: ` + secret + "\n"
}

// client is a pod with no claim, and with the given variables.
func client(variables ...string) string {
	text := "---\napiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: main\n    image: web\n    env:\n"
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, ": ")
		text += "    - name: " + name + "\n      value: " + value + "\n"
	}
	return text
}

func (p *project) fill() { p.put("data/rows/inner/table", "rows") }
