package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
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
	// Killing docker would leave its plugin running.
	if cmd.WaitDelay = 5 * time.Second; runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	return cmd
}

// Run runs a Compose command, and returns its standard output.
func (c *Compose) Run(ctx context.Context, args ...string) (string, error) {
	return run(ctx, c.Command(ctx, args...))
}

// Create makes the containers of some services, or replaces those that have changed, and starts none.
// Compose's messages go to progress, which may be nil.
func (c *Compose) Create(ctx context.Context, progress io.Writer, services []string) error {
	cmd := c.Command(ctx, append([]string{"--progress=plain", "up", "--no-start", "--no-deps", "--"}, services...)...)
	cmd.Stderr = progress
	_, err := run(ctx, cmd)
	return err
}

// Start starts one service, whatever it depends on.
func (c *Compose) Start(ctx context.Context, service string) error {
	_, err := c.Run(ctx, "up", "--detach", "--no-deps", "--no-recreate", "--", service)
	return err
}

// Model is a project as Compose reads it.
type Model struct {
	Services map[string]*Service
	Networks map[string]struct {
		Name     string
		External bool
		IPAM     struct{ Config []struct{ Subnet string } }
	}
}

// Service is what matters of one for starting it.
type Service struct {
	Profiles    []string
	Restart     string
	DependsOn   map[string]struct{ Condition string } `json:"depends_on"`
	Healthcheck *struct{ Disable bool }
	PostStart   []Command `json:"post_start"`
	PreStop     []Command `json:"pre_stop"`
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP              string `json:"host_ip"`
		Published, Protocol string
	}
	Configs, Secrets, Provider json.RawMessage
	PreStart                   json.RawMessage `json:"pre_start"`

	// Definition is the whole service.
	Definition string `json:"-"`
}

// UnmarshalJSON keeps the definition, and takes back Compose's doubling of each dollar sign.
func (s *Service) UnmarshalJSON(data []byte) error {
	type fields Service
	s.Definition = strings.ReplaceAll(string(data), "$$", "$")
	return json.Unmarshal([]byte(s.Definition), (*fields)(s))
}

// NeedsCompose tells whether there is more to starting the service than its container and post_start.
func (s *Service) NeedsCompose() bool {
	return len(s.Configs)+len(s.Secrets)+len(s.Provider)+len(s.PreStart) > 0
}

// Model has Compose read the project.
func (c *Compose) Model(ctx context.Context) (model *Model, err error) {
	text, err := c.Run(ctx, "config", "--format", "json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &model)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("docker compose cannot read %s: %w", c.Files[0], err)
	}
	return model, err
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
