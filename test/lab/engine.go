//go:build e2e

package lab

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Engine is a Docker engine that scripts/lab runs. Its published ports are in a network namespace of
// its own: reach them with Dial, HTTPClient or Get.
type Engine struct {
	dir     string
	kind    Kind     // empty for the shared engine
	process *Process // nil for the shared engine
}

// Kind is a value of DEKUBE_ENGINE, which tells scripts/lab which engine to start.
type Kind string

// The kinds of engine.
const (
	Docker26 Kind = "26"
	Docker20 Kind = "20.10"
	Podman   Kind = "podman"
)

// SharedEngine returns the engine that `scripts/lab up` started. Other tests use it at the same time,
// so a test that restarts the engine, makes it a Swarm or needs a fixed port takes a PrivateEngine.
func SharedEngine(t testing.TB) *Engine {
	t.Helper()
	e := &Engine{dir: cmp.Or(os.Getenv("DEKUBE_LAB"), "/var/tmp/dekube-lab")}
	if err := e.ping(t); err != nil {
		t.Fatalf("start the engine with `scripts/lab up`: %v", err)
	}
	return e
}

// PrivateEngine starts an engine for this test alone: the kind that DEKUBE_ENGINE names, or else Docker26.
func PrivateEngine(t testing.TB) *Engine {
	t.Helper()
	return StartEngine(t, cmp.Or(Kind(os.Getenv("DEKUBE_ENGINE")), Docker26))
}

// StartEngine starts a private engine of one kind.
func StartEngine(t testing.TB, kind Kind) *Engine {
	t.Helper()
	// Not t.TempDir: a socket's path has at most 107 bytes.
	dir, err := os.MkdirTemp("/var/tmp", "dekube-lab-")
	if err != nil {
		t.Fatal(err)
	}
	e := &Engine{dir: dir, kind: kind}
	t.Cleanup(func() { e.script("lab", "down").Must(t) })
	e.start(t)
	return e
}

// Restart stops a private engine and starts it again with the same data, as a reboot does. Pass the
// test that started the engine.
func (e *Engine) Restart(t testing.TB) {
	t.Helper()
	if e.process == nil {
		t.Fatal("only a private engine can be restarted")
	}
	e.script("lab", "stop").Must(t)
	e.start(t)
}

func (e *Engine) start(t testing.TB) {
	t.Helper()
	e.process = e.script("lab", "serve").With("DEKUBE_ENGINE=" + string(e.kind)).Start(t)
	t.Cleanup(func() { e.script("lab", "stop").Must(t) })
	e.process.Await(t, func() error { return e.ping(t) })
}

func (e *Engine) ping(t testing.TB) error {
	t.Helper()
	if result := e.Docker("version").Run(t); result.ExitCode != 0 {
		return errors.New(result.Stderr)
	}
	return nil
}

// Env returns the variables that select this engine.
func (e *Engine) Env() []string {
	return []string{"DEKUBE_LAB=" + e.dir, "DOCKER_HOST=unix://" + filepath.Join(e.dir, "docker.sock")}
}

// Docker returns a docker command for this engine.
func (e *Engine) Docker(args ...string) Command {
	return Program(append([]string{"docker"}, args...)...).With(e.Env()...)
}

// Inside returns a command that runs in the engine's network namespace.
func (e *Engine) Inside(args ...string) Command {
	return e.script("lab", append([]string{"exec"}, args...)...)
}

// EnsureImages builds a stand-in for each image that the engine lacks. scripts/lab-images lists them.
func (e *Engine) EnsureImages(t testing.TB, images ...string) {
	t.Helper()
	e.script("lab-images", images...).Must(t)
}

func (e *Engine) script(name string, args ...string) Command {
	return Program(append([]string{Path("scripts", name)}, args...)...).With(e.Env()...)
}
