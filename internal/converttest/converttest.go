// Package converttest runs the Compose pipeline on manifests in a test, and reads the output back
// with Compose's own loader.
package converttest

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"dekube/pkg/builtin"
	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
	"dekube/pkg/run"
	"dekube/pkg/source"
)

// T is what a test and a property test have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
}

// Folder is an output folder that a test converts into, once or several times.
type Folder struct {
	t   T
	Dir string
	// Conversion holds the options of the next run.
	Conversion run.Conversion
	// ChartVersion makes the input pass for a chart.
	ChartVersion string
	// Pipeline gives the steps. It starts as those of Compose.
	Pipeline func() *convert.Pipeline
	// Extensions are added to the pipeline.
	Extensions plugin.Extensions
	// Summary is that of the last run.
	Summary *report.Summary
}

// New makes an output folder with the given dekube.yaml, or with none if that is empty.
func New(t T, settings string) *Folder {
	t.Helper()
	dir, err := os.MkdirTemp("", "dekube-test-")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	f := &Folder{t: t, Dir: dir, Pipeline: builtin.Compose, Conversion: run.Conversion{OutputDir: dir, Stderr: io.Discard}}
	if settings != "" {
		f.Write(config.FileName, settings)
	}
	return f
}

// Convert converts some manifests into a new folder, and loads the project.
func Convert(t T, settings string, manifests ...string) (*Folder, *types.Project) {
	t.Helper()
	f := New(t, settings)
	return f, f.Convert(manifests...)
}

type text struct{ yaml, chartVersion string }

func (s text) Read(context.Context, source.Env) (*source.Input, error) {
	objects, err := manifest.Read([]byte(s.yaml), "in.yaml")
	return &source.Input{Objects: objects, Name: "test", ChartVersion: s.chartVersion}, err
}

// Try converts some manifests, each one or more YAML documents.
func (f *Folder) Try(manifests ...string) (err error) {
	c := f.Conversion
	c.Source, c.Pipeline = text{strings.Join(manifests, "\n---\n"), f.ChartVersion}, f.Pipeline().With(f.Extensions)
	f.Summary, err = c.Do(context.Background())
	return err
}

// Convert converts some manifests, and loads the project. Both must succeed.
func (f *Folder) Convert(manifests ...string) *types.Project {
	f.t.Helper()
	if err := f.Try(manifests...); err != nil {
		f.t.Fatalf("converting: %v\n%v", err, f.Summary.Diagnostics)
	}
	return f.Load()
}

// Load reads the project as Compose does, with every profile on and its paths left relative.
func (f *Folder) Load() *types.Project {
	f.t.Helper()
	details := types.ConfigDetails{
		WorkingDir: f.Dir, Environment: types.Mapping{"FROM_HOST": "the host's value"},
		ConfigFiles: types.ToConfigFiles([]string{filepath.Join(f.Dir, f.composeFile())}),
	}
	project, err := loader.LoadWithContext(context.Background(), details, func(o *loader.Options) {
		o.Profiles, o.ResolvePaths = []string{"*"}, false
		o.SkipResolveEnvironment = true // It would look for an env_file in the test's own folder.
	})
	if err != nil {
		f.t.Fatalf("Compose rejects the output: %v\n%s", err, f.Read(f.composeFile()))
	}
	return project
}

// Read returns a file of the folder.
func (f *Folder) Read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.Dir, name))
	if err != nil {
		f.t.Fatalf("%v", err)
	}
	return string(data)
}

// Write puts a file in the folder.
func (f *Folder) Write(name, content string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.Dir, name), []byte(content), 0o644); err != nil {
		f.t.Fatalf("%v", err)
	}
}

// Reported lists the last run's diagnostics of one code, as text.
func (f *Folder) Reported(code string) (found []string) {
	for _, d := range f.Summary.Diagnostics {
		if d.Code.ID == code {
			found = append(found, d.String())
		}
	}
	return found
}

// WantReported checks that the last run has a diagnostic of a code that holds each of the texts.
func (f *Folder) WantReported(code string, texts ...string) {
	f.t.Helper()
	found := f.Reported(code)
	if len(found) == 0 {
		f.t.Errorf("no %s among %v", code, f.Summary.Diagnostics)
	}
	for _, want := range texts {
		if !slices.ContainsFunc(found, func(d string) bool { return strings.Contains(d, want) }) {
			f.t.Errorf("no %s holds %q: %q", code, want, found)
		}
	}
}

// Mounted returns the content of the generated file that a service has at a path.
func (f *Folder) Mounted(s types.ServiceConfig, file string) string {
	f.t.Helper()
	source, ok := Mounts(s)[path.Dir(file)]
	if !ok {
		f.t.Fatalf("%s has no mount for %s: %v", s.Name, file, Mounts(s))
	}
	return f.Read(path.Join(source, path.Base(file)))
}

// WantHidden checks that no file outside the private folders holds one of the values.
func (f *Folder) WantHidden(values ...string) {
	f.t.Helper()
	err := fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, model.SecretsFolder+"/") || strings.HasPrefix(name, model.StateFolder+"/") {
			return err
		}
		for _, value := range values {
			if strings.Contains(f.Read(name), value) {
				f.t.Errorf("%s holds %q", name, value)
			}
		}
		return nil
	})
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *Folder) composeFile() string { return cmp.Or(f.Conversion.ComposeFile, model.DefaultFile) }
