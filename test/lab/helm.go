//go:build e2e

package lab

import (
	"os"
	"path/filepath"
	"testing"
)

// Helm is a real helm, with a home folder of its own.
type Helm struct {
	Major   int
	Plugins string // its plugins folder
	program string
	env     []string
}

// NewHelm returns Helm 3 or Helm 4, with no plugin. Helm 4 is on PATH, and Helm 3 is where
// scripts/install-tools puts it.
func NewHelm(t testing.TB, major int) *Helm {
	t.Helper()
	// The space keeps the plugin's scripts honest about quoting.
	home := filepath.Join(t.TempDir(), "helm home")
	h := &Helm{Major: major, Plugins: filepath.Join(home, "data", "plugins"), program: "helm"}
	if major == 3 {
		h.program = Tool("helm3", "helm")
	}
	h.env = []string{
		"HELM_CACHE_HOME=" + filepath.Join(home, "cache"),
		"HELM_CONFIG_HOME=" + filepath.Join(home, "config"),
		"HELM_DATA_HOME=" + filepath.Join(home, "data"),
		"HELM_PLUGINS=" + h.Plugins,
		"KUBECONFIG=" + filepath.Join(home, "kubeconfig"),
	}
	if err := os.MkdirAll(h.Plugins, 0o755); err != nil {
		t.Fatal(err)
	}
	return h
}

// HelmWithPlugin returns a Helm whose plugin is this checkout, as `make build` left it.
func HelmWithPlugin(t testing.TB, major int) *Helm {
	t.Helper()
	h := NewHelm(t, major)
	if err := os.Symlink(Path(), filepath.Join(h.Plugins, "compose")); err != nil {
		t.Fatal(err)
	}
	return h
}

// Command returns a helm command.
func (h *Helm) Command(args ...string) Command {
	return Program(append([]string{h.program}, args...)...).With(h.env...)
}
