//go:build e2e

package develop_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

const server = `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: main
    image: example.com/shop/web
    command: [sh, -c, "mkdir -p /app; echo {{ .Values.word }} >/app/index.html; exec httpd -f -p 8080 -h /app"]
    ports: [{containerPort: 8080, hostPort: 8080}]
    readinessProbe: {tcpSocket: {port: {{ .Values.port | default 8080 }}}}
`

type watched struct {
	testing.TB
	engine  *lab.Engine
	dir     string
	process *lab.Process
}

// watch starts `up --watch` on a chart in the project's folder.
func watch(t testing.TB, settings string) watched {
	w := watched{TB: t, engine: lab.PrivateEngine(t), dir: t.TempDir()}
	w.engine.EnsureImages(t, "busybox:stable", "busybox:1.37-musl")
	sourcetest.Write(t, w.dir, map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "chart/values.yaml": "word: first", "chart/templates/web.yaml": server,
		"web/Dockerfile": "FROM busybox:stable\nCOPY src /app\n", "web/src/page": "built",
		"dekube.yaml": "name: lab-" + strings.ToLower(rand.Text()[:8]) + "\nengine: 26\n" + settings,
	})
	w.process = lab.Dekube("up", "./chart", "--watch").In(w.dir).With(append(w.engine.Env(), "DOCKER_BUILDKIT=0")...).Start(t)
	w.says("Watching for edits", 1)
	return w
}

func (w watched) save(name, text string) { sourcetest.Write(w, w.dir, map[string]string{name: text}) }

func (w watched) says(text string, times int) {
	w.Helper()
	w.process.Await(w, func() error {
		if strings.Count(w.process.Output(), text) < times {
			return fmt.Errorf("it has not said %q %d times:\n%s", text, times, w.process.Output())
		}
		return nil
	})
}

func (w watched) serves(page, want string) {
	w.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		got := w.engine.Inside("curl", "--silent", "--max-time", "1", "http://127.0.0.1:8080/"+page).Run(w).Stdout
		if strings.TrimSpace(got) == want {
			return
		} else if time.Since(start) > lab.Patience {
			w.Fatalf("it serves %q, and not %q:\n%s", got, want, w.process.Output())
		}
	}
}

func TestWatch(t *testing.T) {
	w := watch(t, "build: {example.com/shop/web: {context: ./web, sync: [{path: ./web/src, target: /app}]}}")
	w.serves("", "first")
	w.says("Watch enabled", 1)
	w.save("web/src/page", "synced")
	w.serves("page", "synced")

	w.save("chart/values.yaml", "word: [broken")
	w.says("Error:", 1)
	w.serves("", "first")
	// This pod never gets ready, and the next edit must not wait for it.
	w.save("chart/values.yaml", "{word: unready, port: 1}")
	w.serves("", "unready")
	w.save("chart/values.yaml", "word: mended")
	w.says("is ready", 2)
	w.serves("", "mended")

	if code := w.process.Stop(); code != 0 || strings.Count(w.process.Output(), "is ready") != 2 {
		t.Errorf("exit %d:\n%s", code, w.process.Output())
	}
	w.serves("", "mended")
}

// BenchmarkEdit times a saved value until it is served, with the container's own stop and start.
func BenchmarkEdit(b *testing.B) {
	w := watch(b, "overrides: {web: {image: 'busybox:stable'}}")
	var seconds []float64
	for b.Loop() {
		for range 9 {
			word, start := fmt.Sprint("edit", len(seconds)), time.Now()
			w.save("chart/values.yaml", "word: "+word)
			w.serves("", word)
			seconds = append(seconds, time.Since(start).Seconds())
			w.says("Watching for edits", len(seconds)+1)
		}
	}
	slices.Sort(seconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[len(seconds)/2], "s")
}
