//go:build e2e

package lab

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"dekube/pkg/model"
)

// Project is a Compose project on an engine.
type Project struct {
	Engine *Engine
	Name   string // unique, so that tests share an engine
	File   string
	// Program is the Compose to run: the one on PATH, unless a test sets another.
	Program string
}

// Project returns the project whose compose.yml is in dir, and takes it down at the test's cleanup.
// A failed test gets the state and logs of its containers first.
func (e *Engine) Project(t testing.TB, dir string) *Project {
	t.Helper()
	p := &Project{Engine: e, Name: "lab-" + strings.ToLower(rand.Text()[:8]), File: filepath.Join(dir, "compose.yml"), Program: "docker-compose"}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.Compose("ps", "--all").Run(t).Output(), p.Compose("logs", "--tail", "30").Run(t).Output())
		}
		p.Compose("--profile", "*", "down", "--volumes", "--remove-orphans", "--timeout", "0").Run(t)
	})
	return p
}

// Tool returns the path of a program that scripts/install-tools keeps off PATH, in a folder of its own.
func Tool(folder, name string) string {
	return filepath.Join(cmp.Or(os.Getenv("DEKUBE_TOOLS"), "/opt/dekube-tools"), folder, "bin", name)
}

// Compose returns a Compose command for this project.
func (p *Project) Compose(args ...string) Command {
	base := []string{p.Program, "--project-name", p.Name, "--file", p.File}
	extra := filepath.Join(filepath.Dir(p.File), model.PodmanFile)
	if _, err := os.Stat(extra); err == nil && p.Engine.kind == Podman {
		base = append(base, "--file", extra)
	}
	return Program(append(base, args...)...).With(p.Engine.Env()...)
}

// EnsureImages builds the stand-ins that the services outside profiles need.
func (p *Project) EnsureImages(t testing.TB) {
	t.Helper()
	p.Engine.EnsureImages(t, strings.Fields(p.Compose("config", "--images").Must(t).Stdout)...)
}

// Up builds missing stand-ins and runs `up --wait`, with any further arguments. It must succeed.
func (p *Project) Up(t testing.TB, args ...string) Result {
	t.Helper()
	p.EnsureImages(t)
	return p.Compose(append([]string{"up", "--wait", "--pull", "never"}, args...)...).Must(t)
}

// Logs returns the bare log lines of the named services, or of all.
func (p *Project) Logs(t testing.TB, services ...string) string {
	t.Helper()
	return p.Compose(append([]string{"logs", "--no-log-prefix", "--no-color"}, services...)...).Must(t).Output()
}

// Exec runs a command in a service's container and returns its standard output. It must succeed.
func (p *Project) Exec(t testing.TB, service string, command ...string) string {
	t.Helper()
	return p.Compose(append([]string{"exec", "-T", service}, command...)...).Must(t).Stdout
}

// Address returns the host:port at which a service's port is published, for Engine.Dial and Engine.Get.
func (p *Project) Address(t testing.TB, service string, port int) string {
	t.Helper()
	return strings.TrimSpace(p.Compose("port", service, strconv.Itoa(port)).Must(t).Stdout)
}

// AwaitVerdict waits for a log line that starts with VERDICT, and fails the test unless it is "VERDICT ok".
func (p *Project) AwaitVerdict(t testing.TB) {
	t.Helper()
	Eventually(t, func() error {
		for line := range strings.Lines(p.Logs(t)) {
			if !strings.HasPrefix(line, "VERDICT") {
				continue
			}
			if strings.TrimSpace(line) != "VERDICT ok" {
				t.Fatal(line)
			}
			return nil
		}
		return errors.New("no container has logged a verdict")
	})
}
