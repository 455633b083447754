//go:build e2e

package mirror

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/test/lab"
)

const (
	sources, namespaces = 10, 100
	copies              = sources * namespaces
	concurrency         = 16
)

func (w *world) createAll(count int, resource string, item func(i int) (namespace string, o *unstructured.Unstructured)) {
	w.Helper()
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range count {
		group.Go(func() error {
			namespace, o := item(i)
			_, err := w.resource(resource, namespace).Create(w.Context(), o, metav1.CreateOptions{})
			return err
		})
	}
	w.must(nil, group.Wait())
}

func secret(name string, size int, annotations map[string]string) *unstructured.Unstructured {
	o := object("Secret", name)
	o.Object["data"] = map[string]any{"KEY": base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", size)))}
	o.SetAnnotations(annotations)
	return o
}

func (w *world) addTargets() {
	w.createAll(namespaces, "namespaces", func(i int) (string, *unstructured.Unstructured) {
		return "", object("Namespace", w.expand(fmt.Sprint("@n", i)))
	})
}

func (w *world) addSources(name string, count int) {
	w.createAll(count, "secrets", func(i int) (string, *unstructured.Unstructured) {
		return "@src", secret(fmt.Sprint(name, i), 100, map[string]string{
			prefix + "sync": "true", prefix + "target-namespaces": w.expand("@n*"),
			prefix + "transform": `rules: [{path: data.HOST, template: "{{.TargetNamespace}}.example.com"}]`,
		})
	})
}

func (w *world) awaitLines(process *lab.Process, text string, count int) {
	w.Helper()
	process.Await(w, func() error {
		if got := strings.Count(process.Output(), text); got < count {
			return fmt.Errorf("%d lines have %q, want %d", got, text, count)
		}
		return nil
	})
}

func procFile(w *world, process *lab.Process, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process.PID(), name))
	w.must(nil, err)
	return string(text)
}

func number(w *world, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	w.must(nil, err)
	return value
}

// peakMiB is the most memory that the whole process has had resident, its code included.
func peakMiB(w *world, process *lab.Process) float64 {
	_, peak, _ := strings.Cut(procFile(w, process, "status"), "VmHWM:")
	return number(w, strings.Fields(peak)[0]) / 1024
}

func cpuTime(w *world, process *lab.Process) time.Duration {
	const userColumn, systemColumn, tick = 13, 14, 10 * time.Millisecond
	columns := strings.Fields(procFile(w, process, "stat"))
	return time.Duration(number(w, columns[userColumn])+number(w, columns[systemColumn])) * tick
}

// TestCost checks the costs that do not depend on the machine's speed.
func TestCost(t *testing.T) {
	direct := newWorld(t, lab.StartCluster(t, lab.ClusterOptions{}))
	w, proxy := direct.proxied()
	atMost := func(limit, got float64, what string) {
		if t.Logf("%s: %.3f", what, got); got > limit {
			t.Errorf("%s: over the limit of %v", what, limit)
		}
	}
	perCopy := func() float64 { return float64(proxy.requests.Swap(0)) / copies }
	w.addTargets()
	w.addSources("once", sources)
	w.says(w.mirror(0), "1000 created")
	atMost(1.1, perCopy(), "requests a copy, once")
	w.says(w.mirror(0), "1000 unchanged")
	atMost(0.02, perCopy(), "requests a copy, with nothing to do")

	w.addSources("watched", sources)
	process := w.watch()
	w.awaitLines(process, "copy created", copies)
	time.Sleep(2 * time.Second)
	atMost(1.1, perCopy(), "requests a copy, watching")
	time.Sleep(10 * time.Second)
	atMost(0, perCopy(), "requests while idle")
	for i := range sources {
		w.patch(fmt.Sprint("secrets @src/watched", i), `{"stringData": {"KEY": "new"}}`)
	}
	w.awaitLines(process, "copy updated", copies)
	atMost(1.1, perCopy(), "requests a copy, updating")
	process.Kill()

	// kubectl apply repeats each Secret in an annotation, so even its metadata is large. The first
	// watcher sees these Secrets arrive, and the second lists them.
	before := direct.watch()
	w.awaitLog(before, "watching")
	w.createAll(1000, "secrets", func(i int) (string, *unstructured.Unstructured) {
		return "@src", secret(fmt.Sprint("large", i), 100_000, map[string]string{"kubectl.kubernetes.io/last-applied-configuration": strings.Repeat("x", 100_000)})
	})
	atMost(100, peakMiB(w, before), "MiB, as large Secrets arrive")
	before.Kill()
	w.addSources("beside", sources)
	after := direct.watch()
	w.awaitLines(after, "copy created", copies)
	atMost(100, peakMiB(w, after), "MiB, beside large Secrets")
}

// largeSources make 10,000 copies.
const largeSources, largeCopies = 100, 100 * namespaces

// BenchmarkMirror compares a whole run with as many plain creates: of bare Secrets, and of Secrets that
// have a copy's keys and marks. Half of the creates come before the run and half after it, so that all
// meet a server of the same size and warmth.
func BenchmarkMirror(b *testing.B) {
	var bare, alike, mirrored time.Duration
	for b.Loop() {
		w := newWorld(b, lab.StartCluster(b, lab.ClusterOptions{}))
		w.addTargets()
		w.addSources("source", largeSources)
		w.mirror(0, "secret/source0", "--to", "@a")
		resource, name := w.at("secrets @a/source0")
		sample, err := resource.Get(b.Context(), name, metav1.GetOptions{})
		w.must(nil, err)
		createHalf := func(total *time.Duration, name string) {
			start := time.Now()
			w.createAll(largeCopies/2, "secrets", func(i int) (string, *unstructured.Unstructured) {
				o := secret(fmt.Sprint(name, i/namespaces), 100, nil)
				if total == &alike {
					// Under another label the run does not list these as copies.
					o.SetLabels(map[string]string{prefix + "sample": "true", prefix + "managed-by": "dekube"})
					o.SetAnnotations(sample.GetAnnotations())
					o.Object["data"] = sample.Object["data"]
				}
				return fmt.Sprint("@n", i%namespaces), o
			})
			*total += time.Since(start)
		}
		createHalf(&alike, "first")
		createHalf(&bare, "second")
		start := time.Now()
		w.says(w.mirror(0), "10000 created")
		mirrored += time.Since(start)
		createHalf(&bare, "third")
		createHalf(&alike, "fourth")
	}
	b.ReportMetric(float64(mirrored)/float64(b.N), "ns/op")
	b.ReportMetric(float64(mirrored)/float64(bare), "x-bare-creates")
	b.ReportMetric(float64(mirrored)/float64(alike), "x-alike-creates")
}

// BenchmarkWatcher reports the peak memory of a watcher that makes 10,000 copies, and of one that starts
// beside them and updates them all.
func BenchmarkWatcher(b *testing.B) {
	for b.Loop() {
		w := newWorld(b, lab.StartCluster(b, lab.ClusterOptions{}))
		w.addTargets()
		w.addSources("source", largeSources)
		awaitAll := func(process *lab.Process, text string) {
			// Each wait has a time limit of its own.
			for count := copies; count <= largeCopies; count += copies {
				w.awaitLines(process, text, count)
			}
		}
		first := w.watch()
		awaitAll(first, "copy created")
		b.ReportMetric(peakMiB(w, first), "MiB-creating")
		first.Kill()

		second := w.watch()
		w.awaitLog(second, "watching")
		for i := range largeSources {
			w.patch(fmt.Sprint("secrets @src/source", i), `{"stringData": {"KEY": "new"}}`)
		}
		awaitAll(second, "copy updated")
		b.ReportMetric(peakMiB(w, second), "MiB-updating")
	}
}
