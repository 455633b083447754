//go:build e2e

// Package boot starts charts on stand-in images that hold the real servers. It writes data, takes the
// project down, converts it again, brings it up and reads the data back.
package boot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// recipe is how to use one chart, whose release is named app.
type recipe struct {
	flags []string
	// write returns the function that reads the data back.
	write func(running) (read func())
}

type running struct {
	*testing.T
	*lab.Project
}

// await runs a command in a service until its output has a text, and returns the output.
func (r running) await(service, want string, command ...string) (output string) {
	r.Helper()
	for start := time.Now(); ; time.Sleep(time.Second) {
		result := r.Compose(append([]string{"exec", "-T", service}, command...)...).Run(r.T)
		if strings.Contains(result.Stdout, want) {
			return result.Stdout
		}
		// The public Prometheus chart scrapes once a minute.
		if time.Since(start) > 3*time.Minute {
			r.Fatalf("%s: %q gives no %q: %s", service, command, want, result.Output())
		}
	}
}

func TestOurCharts(t *testing.T) {
	for name, r := range ours {
		t.Run(name, func(t *testing.T) { boot(t, filepath.Join("testdata", name), r) })
	}
}

func TestPublicCharts(t *testing.T) {
	if os.Getenv("CHARTS") == "" {
		t.Skip("`make boot CHARTS=dir` names them")
	}
	booted := 0
	for _, folder := range lab.Charts(t) {
		about, err := chartutil.LoadChartfile(filepath.Join(folder, "Chart.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		if r, known := public[about.Home+" "+about.Name]; known {
			booted++
			t.Run(fmt.Sprint(about.Name, "-", about.Version), func(t *testing.T) { boot(t, folder, r) })
		}
	}
	if booted == 0 {
		t.Error("CHARTS has none of the charts that docs/booted.md lists")
	}
}

func boot(t *testing.T, chart string, r recipe) {
	out := t.TempDir()
	sourcetest.Write(t, out, map[string]string{"dekube.yaml": "name: boot-" + filepath.Base(chart) + "\nexclude: [app-vault-agent-injector]\n"})
	project := running{t, lab.SharedEngine(t).Project(t, out)}
	// Nothing waits for readiness: Vault has none until it is unsealed.
	start := func() {
		lab.Dekube(append([]string{"chart", "app", chart, "--output-dir", out}, r.flags...)...).Must(t)
		project.EnsureImages(t)
		project.Compose("up", "--detach", "--pull", "never").Must(t)
	}
	start()
	read := r.write(project)
	project.Compose("down").Must(t)
	start()
	read()
	if failing := project.Compose("ps", "--quiet", "--status", "restarting").Must(t).Stdout; failing != "" {
		t.Error("some container keeps restarting")
	}
}
