//go:build e2e

package apiserver

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// BenchmarkAPIServer times a first `up` of one pod with and without the server, and gives the server's memory.
func BenchmarkAPIServer(b *testing.B) {
	engine := lab.PrivateEngine(b)
	first := func(wanted bool) float64 {
		dir := b.TempDir()
		project := engine.Project(b, dir)
		dekube := func(args ...string) { lab.Dekube(args...).In(dir).With(engine.Env()...).Must(b) }
		sourcetest.Write(b, dir, map[string]string{
			"dekube.yaml": fmt.Sprintf("name: %s\napi_server: %t\n", project.Name, wanted),
			"in.yaml":     `{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: a, image: "busybox:stable", command: [sleep, "100"]}]}}`,
		})
		dekube("convert", "-f", "in.yaml")
		project.EnsureImages(b)
		defer dekube("down")
		start := time.Now()
		dekube("up")
		seconds := time.Since(start).Seconds()
		if wanted {
			b.Log(project.Compose("stats", "--no-stream", "--format", "{{.Name}} {{.MemUsage}}").Must(b).Stdout)
		}
		return seconds
	}
	var added []float64
	for b.Loop() {
		for range 5 {
			added = append(added, first(true)-first(false))
		}
	}
	slices.Sort(added)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(added[len(added)/2], "s-added")
}
