// Package scripts holds the shell scripts that helper services run. They take users' names and
// paths as arguments, so none of those is ever shell syntax. They use only what both the official
// busybox image and Debian's build of busybox have.
package scripts

import (
	"embed"

	"dekube/pkg/model"
)

//go:embed *.sh
var files embed.FS

// Path is where a helper service finds a script.
const Path = "/scripts/"

// Mount adds a script to the project, and mounts it in a helper service. It returns its path there.
func Mount(project *model.Project, service *model.Service, name string) string {
	source, err := files.ReadFile(name + ".sh")
	if err != nil {
		panic(err) // The name is a constant of ours.
	}
	service.Mount(model.Mount{Source: project.AddFile(model.SupportFolder+"/scripts/"+name, source), Target: Path + name, ReadOnly: true})
	return Path + name
}
