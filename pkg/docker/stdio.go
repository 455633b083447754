package docker

import (
	"io"
	"net"
	"os/exec"
)

// dialStdio reaches the engine through the docker command, which knows SSH, TLS and named pipes.
func dialStdio() (net.Conn, error) {
	ours, theirs := net.Pipe()
	cmd := exec.Command("docker", "system", "dial-stdio") //nolint:noctx // It ends with its input, which outlives the request.
	cmd.Stdout = theirs
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, theirs)
		_ = input.Close()
	}()
	go func() {
		_ = cmd.Wait() // The request fails if the connection ends early.
		_ = theirs.Close()
	}()
	return ours, nil
}
