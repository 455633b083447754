package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
)

// Stream is RunOnce with the command's input and output, either of which may be nil. The command can
// write only to the mounts, and the engine keeps no log of what passes.
func (e *Engine) Stream(ctx context.Context, image string, mounts []Mount, in io.Reader, out io.Writer, command ...string) error {
	args := slices.Concat(runOnce(mounts), []string{"--interactive", "--read-only", "--log-driver=none", "--", image}, command)
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &messages
	endGently(cmd)
	err := cmd.Run()
	if err != nil && messages.Len() > 0 {
		err = errors.New(LastLines(messages.String(), 3))
	}
	return cmp.Or(ctx.Err(), err)
}
