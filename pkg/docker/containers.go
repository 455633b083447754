package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// The labels that Compose and Swarm put on what they make.
const (
	projectLabel = "com.docker.compose.project"
	stackLabel   = "com.docker.stack.namespace"
)

// Container is what the engine tells of one.
type Container struct {
	ID, Image    string
	Created      time.Time
	RestartCount int
	State        State
	Config       struct {
		Image       string
		Labels      map[string]string
		Env         []string
		Healthcheck *struct {
			Test    []string
			Timeout time.Duration
		}
		// StopTimeout is in seconds.
		StopTimeout *int
	}
	HostConfig struct {
		NetworkMode   string
		RestartPolicy struct{ Name string }
	}
	Mounts          []struct{ Type, Name, Source, Destination string }
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress string }
	}
}

// State is a container's. Its Status is created, running, paused, restarting, removing, exited or dead.
type State struct {
	Status                string
	OOMKilled             bool
	ExitCode              int
	Error                 string
	StartedAt, FinishedAt time.Time
	Health                *struct {
		Status string
		Log    []struct{ Output string }
	}
}

// Service is the Compose service that the container is of.
func (c *Container) Service() string { return c.Config.Labels["com.docker.compose.service"] }

// Folder is the project folder that the container was made from.
func (c *Container) Folder() string { return c.Config.Labels[projectLabel+".working_dir"] }

// OneOff tells whether `docker compose run` has made the container.
func (c *Container) OneOff() bool { return c.Config.Labels["com.docker.compose.oneoff"] == "True" }

// Joined gives the id of the container whose network this one has, or "".
func (c *Container) Joined() string {
	if id, joined := strings.CutPrefix(c.HostConfig.NetworkMode, "container:"); joined {
		return id
	}
	return ""
}

// AnonymousVolumes lists those that Docker has named, as it does for an image's VOLUME.
func (c *Container) AnonymousVolumes() (names []string) {
	for _, m := range c.Mounts {
		if m.Type == "volume" && len(m.Name) == 64 && strings.Trim(m.Name, "0123456789abcdef") == "" {
			names = append(names, m.Name)
		}
	}
	return names
}

// Running tells whether the container has a process. It may be nil, as in the next two.
func (c *Container) Running() bool { return c != nil && c.State.Status == "running" }

// Active tells whether the container runs, or will again with nobody's help.
func (c *Container) Active() bool {
	return c.Running() || c != nil && (c.State.Status == "restarting" || c.State.Status == "paused")
}

// Succeeded tells whether the container has ended well.
func (c *Container) Succeeded() bool {
	return c != nil && c.State.Status == "exited" && c.State.ExitCode == 0
}

// Healthy tells whether Docker's own check passes.
func (c *Container) Healthy() bool {
	return c.Running() && c.State.Health != nil && c.State.Health.Status == "healthy"
}

// Containers lists those of a Compose project, oldest first.
func (e *Engine) Containers(ctx context.Context, project string) ([]*Container, error) {
	var all []*Container
	var listed []struct{ ID string }
	if err := e.call(ctx, "GET /containers/json?all=1&"+labelled(projectLabel, project), nil, &listed); err != nil {
		return nil, err
	}
	all = make([]*Container, len(listed))
	var inspections errgroup.Group
	inspections.SetLimit(4)
	for i, c := range listed {
		inspections.Go(func() (err error) {
			if all[len(all)-1-i], err = e.Inspect(ctx, c.ID); errors.Is(err, ErrGone) {
				return nil
			}
			return err
		})
	}
	err := inspections.Wait()
	return slices.DeleteFunc(all, func(c *Container) bool { return c == nil }), err
}

// Inspect gives a container as it is now.
func (e *Engine) Inspect(ctx context.Context, id string) (c *Container, err error) {
	if err = e.call(ctx, "GET /containers/"+id+"/json", nil, &c); err == nil && e.Podman {
		err = e.noteRestarting(ctx, c)
	}
	return c, err
}

// noteRestarting asks Podman's own API, since its Docker API shows a container between two tries as one that has ended.
func (e *Engine) noteRestarting(ctx context.Context, c *Container) error {
	policy := c.HostConfig.RestartPolicy.Name
	if c.Active() || c.State.StartedAt.IsZero() || policy == "" || policy == "no" || policy == "on-failure" && c.Succeeded() {
		return nil
	}
	var own struct {
		State struct {
			Status        string
			StoppedByUser bool
		}
	}
	err := e.call(ctx, "GET /v4.0.0/libpod/containers/"+c.ID+"/json", nil, &own)
	if !own.State.StoppedByUser && slices.Contains([]string{"stopped", "initialized", "running"}, own.State.Status) {
		c.State.Status = "restarting"
	}
	return err
}

// Start starts a container, and runs none of its hooks.
func (e *Engine) Start(ctx context.Context, c *Container) error {
	if c.State.Status == "paused" {
		return e.call(ctx, "POST /containers/"+c.ID+"/unpause", nil, nil)
	}
	return e.call(ctx, "POST /containers/"+c.ID+"/start", nil, nil)
}

// Stop signals a container, and kills it after the grace period.
func (e *Engine) Stop(ctx context.Context, id string, grace time.Duration) error {
	err := e.call(ctx, fmt.Sprintf("POST /containers/%s/stop?t=%.0f", id, grace.Seconds()), nil, nil)
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// Remove removes a container, and leaves its volumes.
func (e *Engine) Remove(ctx context.Context, id string) error {
	return e.remove(ctx, "/containers/"+id+"?force=1")
}

// Port is a port of the engine's host that a container has.
type Port struct {
	IP       string
	Number   int
	Protocol string
	// Container is its name, and Project its Compose project, if any.
	Container, Project string
}

// Ports lists those that running containers publish.
func (e *Engine) Ports(ctx context.Context) (ports []Port, err error) {
	var running []struct {
		Names  []string
		Labels map[string]string
		Ports  []struct {
			IP, Type   string
			PublicPort int
		}
	}
	err = e.call(ctx, "GET /containers/json", nil, &running)
	for _, c := range running {
		for _, p := range c.Ports {
			if p.PublicPort != 0 && len(c.Names) > 0 {
				ports = append(ports, Port{p.IP, p.PublicPort, p.Type, c.Names[0][1:], c.Labels[projectLabel]})
			}
		}
	}
	return ports, err
}
