//go:build e2e

// Package conformance_test runs the self-checking manifests of testdata/conformance on Docker.
package conformance_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/test/lab"
)

func TestConformance(t *testing.T) {
	engine := lab.SharedEngine(t)
	// An engine has addresses for about 30 networks, however many cores the machine has.
	slots := make(chan struct{}, 3)
	for _, c := range lab.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			slots <- struct{}{}
			t.Cleanup(func() { <-slots })
			c.Judge(t, engine.Project(t, c.Convert(t)))
		})
	}
}

// TestOtherEngines runs the cases that lean most on the engine, and on Compose.
func TestOtherEngines(t *testing.T) {
	sample := []string{"dns-srv", "emptydir-memory", "emptydir-subpath", "far-namespace", "probe-details", "service-same-name", "sidecar", "udp-service"}
	for name, setup := range map[string]struct {
		kind    lab.Kind
		compose string
	}{
		"oldest": {lab.Docker20, lab.Tool("compose2", "docker-compose")},
		"podman": {lab.Podman, "docker-compose"},
	} {
		t.Run(name, func(t *testing.T) {
			engine := lab.StartEngine(t, setup.kind)
			for _, name := range sample {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					c := lab.ReadCase(t, lab.Path("testdata", "conformance", name+".yaml"))
					project := engine.Project(t, c.Convert(t))
					project.Program = setup.compose
					c.Judge(t, project)
				})
			}
			t.Run("example", func(t *testing.T) {
				t.Parallel()
				out := t.TempDir()
				lab.Dekube("chart", lab.Path("examples", "shop"), "--output-dir", out).Must(t)
				project := engine.Project(t, out)
				project.Program = setup.compose
				project.Up(t)
				if page := engine.Get(t, "127.0.0.1:80", "http://shop.localhost/"); !strings.Contains(page, "The Corner Shop") {
					t.Errorf("the shop serves %q", page)
				}
				project.Compose("stop", "--timeout", "0").Must(t)
				project.Compose("down").Must(t)
			})
		})
	}
}

// TestPartsOfNamedVolumes runs the cases that get other mounts on a newer engine.
func TestPartsOfNamedVolumes(t *testing.T) {
	for _, name := range []string{"emptydir-subpath", "nested-mounts"} {
		t.Run(name, func(t *testing.T) {
			c, out := lab.ReadCase(t, lab.Path("testdata", "conformance", name+".yaml")), t.TempDir()
			if err := os.WriteFile(filepath.Join(out, "dekube.yaml"), []byte("engine: 26\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			lab.Dekube("convert", "-f", c.File, "--output-dir", out).Must(t)
			project := lab.SharedEngine(t).Project(t, out)
			if config := project.Compose("config").Must(t).Stdout; strings.Contains(config, "/state/pods/") {
				t.Errorf("an emptyDir is a folder, which holds no socket on Docker Desktop:\n%s", config)
			}
			c.Judge(t, project)
		})
	}
}
