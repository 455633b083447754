//go:build e2e

package speed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/yamltree"
	"dekube/test/lab"
)

// BenchmarkUp times `up --wait` of the example chart, and of the same project without its helpers.
// That one finds the volumes as the helpers left them, and has the forwarder's names on its pod.
func BenchmarkUp(b *testing.B) {
	dir := b.TempDir()
	var summary struct{ Services []report.Service }
	result := lab.Dekube("chart", lab.Path("examples", "shop"), "--output-dir", dir, "--report", "json").Must(b)
	must(b, json.Unmarshal([]byte(result.Stdout), &summary))
	whole := lab.PrivateEngine(b).Project(b, dir)
	bare := *whole
	bare.File = filepath.Join(dir, "bare.yml")
	helpers := writeWithoutHelpers(b, whole.File, bare.File, summary.Services)

	timed := func(p *lab.Project) float64 {
		start := time.Now()
		p.Compose("up", "--wait", "--pull", "never").Must(b)
		seconds := time.Since(start).Seconds()
		p.Compose("down", "--timeout", "0").Must(b)
		marks, _ := filepath.Glob(filepath.Join(dir, "data", "_jobs", "*"))
		for _, mark := range marks {
			must(b, os.Remove(mark))
		}
		return seconds
	}
	whole.EnsureImages(b)
	var with, without []float64
	for b.Loop() {
		for range 5 {
			with, without = append(with, timed(whole)), append(without, timed(&bare))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(with), "s")
	b.ReportMetric(median(with)-median(without), "s-for-helpers")
	b.ReportMetric(float64(helpers), "helpers")
}

// writeWithoutHelpers returns how many services it has left out.
func writeWithoutHelpers(b *testing.B, from, to string, services []report.Service) (helpers int) {
	b.Helper()
	text, err := os.ReadFile(from)
	must(b, err)
	var document yaml.Node
	must(b, yaml.Unmarshal(text, &document))
	all := yamltree.Child(document.Content[0], "services")
	for _, s := range services {
		if role := model.Role(s.Role); role != model.RoleHelper && role != model.RoleSandbox && role != model.RoleForwarder {
			continue
		}
		helpers++
		helper := yamltree.Take(all, s.Name)
		for _, backend := range s.Backends {
			yamltree.Set(yamltree.Child(all, backend), "networks", yamltree.Child(helper, "networks"))
		}
		if s.Name == "wait-for-jobs" { // Without something that waits for the Job, `up --wait` fails.
			yamltree.Set(yamltree.Child(all, "caddy"), "depends_on", yamltree.Child(helper, "depends_on"))
		}
		for _, other := range all.Content {
			yamltree.Take(yamltree.Child(other, "depends_on"), s.Name)
		}
	}
	text, err = yaml.Marshal(&document)
	must(b, err)
	must(b, os.WriteFile(to, text, 0o644))
	return helpers
}
