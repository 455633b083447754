package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"
)

// Stream is RunOnce with the command's input and output, either of which may be nil. The command can
// write only to the mounts, and the engine keeps no log of what passes.
func (e *Engine) Stream(ctx context.Context, image string, mounts []Mount, in io.Reader, out io.Writer, command ...string) error {
	args := slices.Concat(runOnce(mounts), []string{"--interactive", "--read-only", "--log-driver=none", "--", image}, command)
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &messages
	// Killing docker would leave the container running.
	if cmd.WaitDelay = 5 * time.Second; runtime.GOOS != "windows" {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	err := cmd.Run()
	if err != nil && messages.Len() > 0 {
		err = errors.New(LastLines(messages.String(), 3))
	}
	return cmp.Or(ctx.Err(), err)
}
