package docker

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"
)

// Compose runs the user's Compose on one project.
type Compose struct {
	engine *Engine
	// Dir is the project's folder, as an absolute path. Files are relative to it.
	Dir, Name string
	Files     []string
}

// Compose returns a project of this engine.
func (e *Engine) Compose(dir, name string, files ...string) *Compose {
	return &Compose{e, dir, name, files}
}

// Command returns a Compose command for the project, with every profile on: name the services.
func (c *Compose) Command(ctx context.Context, args ...string) *exec.Cmd {
	words := slices.Concat(c.engine.compose, []string{"--project-directory", c.Dir, "--project-name", c.Name, "--profile", "*"})
	for _, file := range c.Files {
		words = append(words, "--file", file)
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], args...)...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), "COMPOSE_IGNORE_ORPHANS=true", "COMPOSE_REMOVE_ORPHANS=false")
	endGently(cmd)
	return cmd
}

// endGently interrupts docker when its context ends. Killing it would leave its plugin or its container running.
func endGently(cmd *exec.Cmd) {
	if cmd.WaitDelay = 5 * time.Second; runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
}

// Run runs a Compose command, and returns its standard output.
func (c *Compose) Run(ctx context.Context, args ...string) (string, error) {
	return run(ctx, c.Command(ctx, args...))
}

// Create makes the containers of some services, or replaces those that have changed, and starts none.
func (c *Compose) Create(ctx context.Context, services []string) error {
	_, err := c.Run(ctx, append([]string{"--progress=quiet", "up", "--no-start", "--no-deps", "--"}, services...)...)
	return err
}

// Start starts one service, whatever it depends on.
func (c *Compose) Start(ctx context.Context, service string) error {
	_, err := c.Run(ctx, "up", "--detach", "--no-deps", "--no-recreate", "--", service)
	return err
}

// OverrideFile gives the file that plain Compose would read on top of one in a folder, or "".
func OverrideFile(folder fs.FS, file string) string {
	if !slices.Contains([]string{"compose.yml", "compose.yaml", "docker-compose.yml", "docker-compose.yaml"}, file) {
		return ""
	}
	for _, name := range []string{"compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"} {
		if _, err := fs.Stat(folder, name); err == nil {
			return name
		}
	}
	return ""
}
