// Package docker is the only code that talks to Docker. The user's own Compose makes containers,
// networks and volumes. They are watched, started and stopped through the API of the engine that the
// user's docker command reaches.
package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/version"
)

// The oldest releases that run a project.
var (
	oldestEngine  = version.MajorMinor(20, 10)
	oldestCompose = version.MajorMinor(2, 38)
)

// ErrNoCompose means that the engine works, but that Compose is missing or too old.
var ErrNoCompose = fmt.Errorf("dekube needs Docker Compose %s or later", oldestCompose)

// Engine is a Docker engine that has answered.
type Engine struct {
	// Version is Docker Engine's. Another engine with the same API counts as the oldest.
	Version *version.Version
	Podman  bool

	client  *http.Client
	compose []string
}

// Connect finds the engine. Its error says what is missing, and what to do.
func Connect(ctx context.Context) (*Engine, error) {
	e := &Engine{}
	return e, e.connect(ctx)
}

// ConnectWithCompose also finds Compose, which Engine.Compose needs.
func ConnectWithCompose(ctx context.Context) (*Engine, error) {
	e := &Engine{}
	var search errgroup.Group
	search.Go(func() error { return e.findCompose(ctx) })
	return e, cmp.Or(e.connect(ctx), search.Wait())
}

func (e *Engine) connect(ctx context.Context) error {
	if _, err := exec.LookPath("docker"); err != nil {
		return errors.New("the docker command is not on your PATH: install Docker, from https://docs.docker.com/get-docker/")
	}
	host := os.Getenv("DOCKER_HOST")
	if host == "" || os.Getenv("DOCKER_CONTEXT") != "" {
		found, _ := Run(ctx, "", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}") // Without it, dial-stdio still works.
		host = strings.TrimSpace(found)
	}
	socket, local := strings.CutPrefix(host, "unix://")
	const connections = 16
	e.client = &http.Client{Transport: &http.Transport{
		MaxIdleConnsPerHost: connections,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			if local {
				return new(net.Dialer).DialContext(ctx, "unix", socket)
			}
			return dialStdio()
		},
	}}
	var answer struct {
		Version    string
		Components []struct{ Name string }
	}
	switch err := e.call(ctx, "GET /version", nil, &answer); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("you may not use the Docker engine at %s: join the group docker, and log in again", host)
	case err != nil:
		return fmt.Errorf("no Docker engine answers at %s: start Docker, or choose another engine with DOCKER_HOST or `docker context use`", cmp.Or(host, "its usual address"))
	}
	e.Podman = len(answer.Components) > 0 && strings.HasPrefix(answer.Components[0].Name, "Podman")
	var err error
	if e.Version, err = version.ParseGeneric(answer.Version); err != nil || len(answer.Components) > 0 && answer.Components[0].Name != "Engine" {
		e.Version = oldestEngine
	}
	if e.Version.LessThan(oldestEngine) {
		return fmt.Errorf("this is Docker Engine %s, and dekube needs %s or later: upgrade Docker", answer.Version, oldestEngine)
	}
	return nil
}

// Release gives the version as engine in dekube.yaml has it.
func (e *Engine) Release() float64 {
	if e.Version.Major() == oldestEngine.Major() {
		return 20.10
	}
	return float64(e.Version.Major())
}

func (e *Engine) findCompose(ctx context.Context) error {
	const remedy = "see https://docs.docker.com/compose/install/"
	problem := fmt.Errorf("%w, and `docker compose` does not work here: install it; %s", ErrNoCompose, remedy)
	for _, command := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		text, err := run(ctx, exec.CommandContext(ctx, command[0], append(command[1:], "version", "--short")...))
		if err != nil {
			continue
		}
		// A build from source has no number.
		if found, err := version.ParseGeneric(strings.TrimSpace(text)); err == nil && found.LessThan(oldestCompose) {
			return fmt.Errorf("%w, and this is %s: upgrade it; %s", ErrNoCompose, found, remedy)
		}
		e.compose = command
		return nil
	}
	return problem
}

// Run runs the docker command in a folder, and returns its standard output.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Dir = dir
	return run(ctx, cmd)
}

func run(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var messages bytes.Buffer
	cmd.Stderr = &messages
	output, err := cmd.Output()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case messages.Len() > 0:
		err = errors.New(LastLines(messages.String(), 3))
	}
	return string(output), err
}

// LastLines gives the end of a program's output.
func LastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

// ErrGone means that the engine has no such container, volume or network.
var ErrGone = errors.New("it does not exist")

// request sends "METHOD /path", with a body as JSON. The paths name no version of the API: what is
// used here is the same in all of them.
func (e *Engine) request(ctx context.Context, route string, body any) (io.ReadCloser, error) {
	var content io.Reader
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(data)
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://docker"+path, content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the Docker engine does not answer: %w", errors.Unwrap(err)))
	}
	if response.StatusCode < http.StatusBadRequest {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	refusal := struct{ Message string }{response.Status}
	_ = json.NewDecoder(response.Body).Decode(&refusal) // The status will do.
	if response.StatusCode == http.StatusNotFound {
		return nil, fmt.Errorf("%s: %w", refusal.Message, ErrGone)
	}
	return nil, errors.New(refusal.Message)
}

func (e *Engine) call(ctx context.Context, route string, body, answer any) error {
	response, err := e.request(ctx, route, body)
	if err != nil {
		return err
	}
	defer func() { _ = response.Close() }()
	data, err := io.ReadAll(response)
	if err != nil || answer == nil {
		return cmp.Or(ctx.Err(), err)
	}
	return json.Unmarshal(data, answer)
}

// remove takes something that is gone already for removed.
func (e *Engine) remove(ctx context.Context, path string) error {
	if err := e.call(ctx, "DELETE "+path, nil, nil); !errors.Is(err, ErrGone) {
		return err
	}
	return nil
}

func labelled(label, value string) string {
	filter, _ := json.Marshal(map[string][]string{"label": {label + "=" + value}}) // They are texts.
	return "filters=" + url.QueryEscape(string(filter))
}

// Now gives the time by the engine's clock.
func (e *Engine) Now(ctx context.Context) (time.Time, error) {
	var info struct{ SystemTime time.Time }
	err := e.call(ctx, "GET /info", nil, &info)
	return info.SystemTime, err
}
