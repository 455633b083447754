package docker

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Command is something to run in a container. Its keys are those of a Compose hook.
type Command struct {
	Args        []string           `json:"command"`
	User        string             `json:"user,omitempty"`
	Privileged  bool               `json:"privileged,omitempty"`
	WorkingDir  string             `json:"working_dir,omitempty"`
	Environment map[string]*string `json:"environment,omitempty"`
}

// ExitError is the end of a command that has failed.
type ExitError struct {
	Code   int
	Output string
}

func (e *ExitError) Error() string {
	return cmp.Or(strings.TrimSpace(e.Output), fmt.Sprintf("exit code %d", e.Code))
}

// Exec runs a command in a container. The command goes on if the context ends first.
func (e *Engine) Exec(ctx context.Context, id string, command Command) error {
	spec := struct {
		Cmd, Env                               []string
		User, WorkingDir                       string
		Privileged, AttachStdout, AttachStderr bool
	}{command.Args, nil, command.User, command.WorkingDir, command.Privileged, true, true}
	for name, value := range command.Environment {
		if value != nil {
			spec.Env = append(spec.Env, name+"="+*value)
		}
	}
	var made struct{ ID string }
	if err := e.call(ctx, "POST /containers/"+id+"/exec", spec, &made); err != nil {
		return err
	}
	output, err := e.output(ctx, "POST /exec/"+made.ID+"/start", struct{}{})
	for ; err == nil; time.Sleep(10 * time.Millisecond) {
		var ended struct {
			Running  bool
			ExitCode int
		}
		switch err = e.call(ctx, "GET /exec/"+made.ID+"/json", nil, &ended); {
		case err != nil, ended.Running:
		case ended.ExitCode == 0:
			return nil
		default:
			return &ExitError{ended.ExitCode, output}
		}
	}
	return err
}

// Probe runs a container's healthcheck now, where Docker would wait for its interval.
func (e *Engine) Probe(ctx context.Context, c *Container) error {
	check := c.Config.Healthcheck
	if check == nil || len(check.Test) < 2 {
		return nil
	}
	args := check.Test[1:]
	if check.Test[0] == "CMD-SHELL" {
		args = append([]string{"/bin/sh", "-c"}, args...)
	}
	const dockersDefault = 30 * time.Second
	return e.Check(ctx, c.ID, args, cmp.Or(check.Timeout, dockersDefault))
}

// Check runs a probe's command in a container, within a limit.
func (e *Engine) Check(ctx context.Context, id string, args []string, limit time.Duration) error {
	// Starting the command takes some of the time too.
	const allowance = time.Second
	bounded, cancel := context.WithTimeout(ctx, limit+allowance)
	defer cancel()
	err := e.Exec(bounded, id, Command{Args: args})
	if err != nil && ctx.Err() == nil && bounded.Err() != nil {
		return fmt.Errorf("%w after %s", ErrProbeTimeout, limit)
	}
	return err
}

// ErrProbeTimeout means that a probe has not ended, and may still be running.
var ErrProbeTimeout = errors.New("it timed out")

// Logs gives the last lines that a container has written.
func (e *Engine) Logs(ctx context.Context, id string, lines int) (string, error) {
	return e.output(ctx, fmt.Sprintf("GET /containers/%s/logs?stdout=1&stderr=1&tail=%d", id, lines), nil)
}

func (e *Engine) output(ctx context.Context, route string, body any) (string, error) {
	stream, err := e.request(ctx, route, body)
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	const most = 4 << 20
	data, err := io.ReadAll(io.LimitReader(stream, most))
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}
	return demultiplex(data), cmp.Or(ctx.Err(), err)
}

// demultiplex joins the frames of both streams. A container with a terminal has no frames.
func demultiplex(data []byte) string {
	const header = 8
	var text []byte
	for len(data) >= header && data[0] <= 2 && string(data[1:4]) == "\x00\x00\x00" {
		end := min(header+int(binary.BigEndian.Uint32(data[4:])), len(data))
		text, data = append(text, data[header:end]...), data[end:]
	}
	return string(append(text, data...))
}

// Mount is a folder of the host, or a volume, in a container that RunOnce makes.
type Mount struct{ Type, Source, Target string }

// RunOnce runs a command as root in a container with no network, and removes that again.
func (e *Engine) RunOnce(ctx context.Context, image string, mounts []Mount, command ...string) error {
	_, err := Run(ctx, "", slices.Concat(runOnce(mounts), []string{"--", image}, command)...)
	return err
}

func runOnce(mounts []Mount) []string {
	args := []string{"run", "--rm", "--network=none", "--user=0", "--security-opt=label=disable"}
	for _, m := range mounts {
		// The flag's value is a line of CSV.
		args = append(args, fmt.Sprintf(`--mount=type=%s,"source=%s",target=%s`, m.Type, strings.ReplaceAll(m.Source, `"`, `""`), m.Target))
	}
	return args
}
