//go:build e2e

// Package hardship kills conversions, fills their disk, runs them at once and feeds them too much.
package hardship

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dekube/pkg/inventory"
	"dekube/test/lab"
)

// convert converts the example chart, which generates a password, with enough files to take a while.
func convert(t *testing.T, out, title string) lab.Command {
	t.Helper()
	var extra strings.Builder
	for i := range 100 {
		fmt.Fprintf(&extra, `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c%[1]d}, data: {title: %[2]s}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p%[1]d}, spec: {volumes: [{name: v, configMap: {name: c%[1]d}}],
  containers: [{name: c, image: app, volumeMounts: [{name: v, mountPath: /v}]}]}}
`, i, title)
	}
	file := filepath.Join(t.TempDir(), "extra.yaml")
	if err := os.WriteFile(file, []byte(extra.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return lab.Dekube("chart", lab.Path("examples", "shop"), "--manifest", file, "--set", "shop.title="+title, "--output-dir", out)
}

// contents gives the digest of each file of an output folder, by its path.
func contents(t *testing.T, out string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for line := range strings.Lines(lab.Program("find", ".", "-type", "f", "-exec", "sha256sum", "{}", "+").In(out).Must(t).Stdout) {
		digest, name, _ := strings.Cut(line, "  ")
		files[name] = digest
	}
	// The inventory records when a release last changed, and from what. That rightly differs after a run that got so far.
	const state = ".dekube/state/state.json"
	text, err := os.ReadFile(filepath.Join(out, state))
	var saved struct {
		Key     string
		Entries map[string]json.RawMessage
	}
	if err = errors.Join(err, json.Unmarshal(text, &saved)); err != nil {
		t.Fatal(err)
	}
	delete(saved.Entries, inventory.StateEntry)
	files["./"+state+"\n"] = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, saved)))
	return files
}

func wantContents(t *testing.T, when, out string, want map[string]string) {
	t.Helper()
	if got := contents(t, out); !maps.Equal(got, want) {
		maps.DeleteFunc(got, func(name, digest string) bool { return want[name] == digest })
		t.Fatalf("%s: the output differs (%d files are wanted): %v", when, len(want), got)
	}
}

func TestKilledAtAnyPointOfWriting(t *testing.T) {
	out := t.TempDir()
	old, next := convert(t, out, "old"), convert(t, out, "new")
	old.Must(t)
	want := contents(t, out)
	// Each kill comes as soon as a file shows that the run has got so far.
	torn := 0
	for _, sign := range []string{
		".dekube/state/staging", ".dekube/state/staging/50", ".dekube/state/staging/old-0",
		".dekube/state/staging/old-20", ".dekube/state/staging/old-100", ".dekube/state/staging/old-180",
	} {
		for range 3 {
			run := exec.Command(next.Args[0], next.Args[1:]...)
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan struct{})
			go func() { _ = run.Wait(); close(ended) }()
			for waiting := true; waiting; {
				select {
				case <-ended:
					waiting = false
				case <-time.After(20 * time.Microsecond):
					if _, err := os.Stat(filepath.Join(out, sign)); err == nil {
						_ = run.Process.Kill()
					}
				}
			}
			if !run.ProcessState.Success() {
				torn++
			}
			old.Must(t)
			wantContents(t, "after a kill at "+sign, out, want)
		}
	}
	if torn == 0 {
		t.Error("no run was killed before its end, so the test proves nothing")
	}
}

func TestFullDisk(t *testing.T) {
	disk := t.TempDir()
	lab.Program("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk).Must(t)
	t.Cleanup(func() { lab.Program("umount", disk).Must(t) })
	out, filler := filepath.Join(disk, "out"), filepath.Join(disk, "filler")
	convert(t, out, "old").Must(t)
	want := contents(t, out)
	if err := os.WriteFile(filler, make([]byte, 4<<20), 0o644); err == nil {
		t.Fatal("the disk is not full")
	}
	for _, freed := range []string{"0", "8K", "100K"} {
		lab.Program("truncate", "--size=-"+freed, filler).Must(t)
		if result := convert(t, out, "new").Run(t); result.ExitCode != 1 || !strings.Contains(result.Stderr, "no space left") {
			t.Errorf("exit %d: %s", result.ExitCode, result.Stderr)
		}
		wantContents(t, "on a full disk", out, want)
	}
}

func TestRunsAtOnceAgreeOnOnePassword(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	command := convert(t, out, "same")
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() {
			if result := command.Run(t); result.ExitCode != 0 {
				t.Errorf("exit %d: %s", result.ExitCode, result.Stderr)
			}
		})
	}
	runs.Wait()
	want := contents(t, out)
	stamp := filepath.Join(t.TempDir(), "stamp")
	lab.Program("touch", stamp).Must(t)
	command.Must(t)
	wantContents(t, "after one more run", out, want)
	if touched := lab.Program("find", out, "-cnewer", stamp).Must(t).Stdout; touched != "" {
		t.Errorf("a run with nothing to change has rewritten:\n%s", touched)
	}
}

func TestInputPastTheLimitsIsRefusedUnderAMemoryCap(t *testing.T) {
	statefulSet := func(name string, replicas int, container string) string {
		return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {replicas: %d, template: {spec: {containers: [{name: c, image: i, %s}]}}}}\n", name, replicas, container)
	}
	repeat := func(n int, item func(i int) string) string {
		var out strings.Builder
		for i := range n {
			out.WriteString(item(i))
		}
		return out.String()
	}
	for name, input := range map[string]string{
		"size":         strings.Repeat("# padding\n", 30<<20),
		"one document": "a: [" + strings.Repeat("1,", 20<<20) + "]",
		"dense values": "a: [" + strings.Repeat("1,", 10<<20) + "]",
		"nesting":      strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"aliases":      "a0: &a0 [x]\n" + repeat(40, func(i int) string { return fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i) }),
		"objects": repeat(100_001, func(i int) string {
			return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}\n", i)
		}),
		"replicas":      statefulSet("s", 1<<30, ""),
		"containers":    repeat(60, func(i int) string { return statefulSet(fmt.Sprint("s", i, "x"), 1000, "") }),
		"large copies":  statefulSet("s", 1000, "env: [{name: A, value: "+strings.Repeat("x", 2<<20)+"}]"),
		"many copies":   statefulSet("s", 1000, "env: ["+repeat(20_000, func(i int) string { return fmt.Sprintf("{name: A%d},", i) })+"]"),
		"self-doubling": statefulSet("s", 1, "env: [{name: A, value: x}"+strings.Repeat(", {name: A, value: $(A)$(A)}", 99)+"]"),
	} {
		t.Run(name, func(t *testing.T) {
			command := lab.Program("prlimit", "--data=1073741824", lab.Binary(), "convert", "-f", "-", "--output-dir", t.TempDir())
			command.Stdin = input
			if result := command.Run(t); result.ExitCode != 1 || !strings.Contains(result.Stderr, "limit") || strings.Contains(result.Stderr, "goroutine") {
				t.Errorf("exit %d: %.500s", result.ExitCode, result.Stderr)
			}
		})
	}
}
