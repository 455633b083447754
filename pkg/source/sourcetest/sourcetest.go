// Package sourcetest sets up what the tests of sources share.
package sourcetest

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/source"
	"dekube/pkg/state"
)

// Env returns the environment of a first run that writes nothing.
func Env() source.Env {
	return source.Env{State: state.New(), Report: &report.Report{}, Stderr: io.Discard}
}

// Folder returns a temporary folder that holds the files, given by path.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	Write(t, folder, files)
	return folder
}

// Write adds files to a folder. They are executable, so that any can be a script.
func Write(t testing.TB, folder string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// Read reads a source, which must succeed. The state passes through its saved form, as between runs.
func Read(t testing.TB, from source.Source, env source.Env) *source.Input {
	t.Helper()
	in, err := from.Read(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	data, err := env.State.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	reloaded, err := state.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	*env.State = *reloaded
	return in
}

// Names lists objects as in "Deployment shop/web".
func Names(objects []*manifest.Object) (names []string) {
	for _, o := range objects {
		names = append(names, o.Subject().Object())
	}
	return names
}

// Codes lists the codes of a run's diagnostics.
func Codes(env source.Env) (codes []string) {
	for _, d := range env.Report.Diagnostics() {
		codes = append(codes, d.Code.ID)
	}
	return codes
}
