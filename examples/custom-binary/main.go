// Command custom-binary is dekube with one more transform, written in Go. It takes the same
// commands and flags:
//
//	go run ./examples/custom-binary convert -f manifests
package main

import (
	"context"
	"io"
	"os"
	"strings"

	"dekube/pkg/cli"
	"dekube/pkg/plugin"
)

// registryMirror pulls every image through a mirror, as dekube.yaml says:
//
//	extensions:
//	  registry-mirror:
//	    prefix: mirror.example.com/
type registryMirror struct{}

func (registryMirror) Name() string { return "registry-mirror" }

// Priority is after every built-in transform, so that their helpers are there. fix-permissions
// would also take a new image name for a new image.
func (registryMirror) Priority() int { return 10_000 }

func (m registryMirror) Transform(draft *plugin.Draft) error {
	settings := struct {
		Prefix string `yaml:"prefix"`
	}{Prefix: "mirror.example.com/"}
	if err := draft.Config.Settings(m.Name(), &settings); err != nil {
		return err
	}
	for _, service := range draft.Project.Services {
		service.Image = settings.Prefix + strings.TrimPrefix(service.Image, "docker.io/")
	}
	return nil
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *cli.App {
	app := cli.New(stdin, stdout, stderr)
	app.Extensions.Transforms = append(app.Extensions.Transforms, registryMirror{})
	return app
}

func main() {
	os.Exit(newApp(os.Stdin, os.Stdout, os.Stderr).Run(context.Background(), os.Args[1:]))
}
