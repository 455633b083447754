//go:build e2e

package speed

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"dekube/test/lab"
)

// timedProject is a folder on an engine.
type timedProject struct {
	b      *testing.B
	engine *lab.Engine
	dir    string
}

func newTimedProject(b *testing.B, engine *lab.Engine, settings string, input ...string) timedProject {
	b.Helper()
	p := timedProject{b, engine, b.TempDir()}
	must(b, os.WriteFile(filepath.Join(p.dir, "dekube.yaml"), []byte(settings), 0o644))
	p.seconds(lab.Dekube(input...))
	engine.Project(b, p.dir).EnsureImages(b)
	return p
}

func (p timedProject) seconds(command lab.Command) float64 {
	p.b.Helper()
	start := time.Now()
	command.In(p.dir).With(p.engine.Env()...).Must(p.b)
	return time.Since(start).Seconds()
}

// fromNothing times a start with no container, network or volume.
func (p timedProject) fromNothing(command lab.Command) float64 {
	p.b.Helper()
	defer p.seconds(lab.Program("docker-compose", "down", "--volumes", "--timeout", "0"))
	return p.seconds(command)
}

var (
	probe   = regexp.MustCompile(`(?m)^ {8}readinessProbe:\n( {10}.*\n)+`)
	plainUp = lab.Program("docker-compose", "up", "--wait")
)

// BenchmarkReady times servers that start at once and have the usual probe timing, and the same with no probes.
func BenchmarkReady(b *testing.B) {
	text, err := os.ReadFile("testdata/time-to-ready.yaml")
	must(b, err)
	probed, unprobed := filepath.Join(b.TempDir(), "in.yaml"), filepath.Join(b.TempDir(), "in.yaml")
	must(b, os.WriteFile(probed, text, 0o644))
	must(b, os.WriteFile(unprobed, probe.ReplaceAll(text, nil), 0o644))
	for _, kind := range []lab.Kind{lab.Docker26, lab.Docker20} {
		b.Run(string(kind), func(b *testing.B) {
			engine, settings := lab.StartEngine(b, kind), "engine: "+string(kind)+"\nname: "
			with, without := newTimedProject(b, engine, settings+"probed", "convert", "-f", probed), newTimedProject(b, engine, settings+"unprobed", "convert", "-f", unprobed)
			var ours, bare, plain, plainBare []float64
			for b.Loop() {
				for range 5 {
					ours, bare = append(ours, with.fromNothing(lab.Dekube("up"))), append(bare, without.fromNothing(lab.Dekube("up")))
					if kind == lab.Docker26 {
						plain, plainBare = append(plain, with.fromNothing(plainUp)), append(plainBare, without.fromNothing(plainUp))
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "s")
			b.ReportMetric(median(ours)/median(bare), "x-no-probes")
			if len(plain) > 0 {
				b.ReportMetric(median(plain), "s-plain")
				b.ReportMetric(median(plain)/median(plainBare), "x-no-probes-plain")
			}
		})
	}
}

// BenchmarkNothingToDo times `up` of the running example chart, with its conversion, against plain Compose.
func BenchmarkNothingToDo(b *testing.B) {
	p := newTimedProject(b, lab.PrivateEngine(b), "", "chart", lab.Path("examples", "shop"))
	p.seconds(lab.Dekube("up"))
	p.seconds(plainUp)
	var ours, plain []float64
	for b.Loop() {
		for range 9 {
			ours, plain = append(ours, p.seconds(lab.Dekube("up"))), append(plain, p.seconds(plainUp))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "s")
	b.ReportMetric(median(ours)/median(plain), "x-compose")
}
