package addresses

import (
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plugin"
)

// Project edits the variables and commands of all services, the text files that they mount, and the
// routes' upstreams.
func (e Editor) Project(d *plugin.Draft) {
	for _, service := range d.Project.Services {
		e.Service(d, service)
	}
	e.Shared(d)
}

// Service edits one service's variables and commands.
func (e Editor) Service(d *plugin.Draft, service *model.Service) {
	if role := service.Origin.Role; role == model.RoleSandbox || role == model.RoleHelper {
		return
	}
	edit := func(key, lead, text string) string {
		edited := e.Text(lead, text)
		// An edited Secret would no longer be known by its value.
		if edited != text && d.Secrets.Contains(text) {
			service.Hide(key)
			d.Secrets.Add(edited)
		}
		return edited
	}
	words := func(key string, command []string) []string {
		edited, lead := slices.Clone(command), ""
		for i, word := range command {
			edited[i], lead = edit(key, lead, word), " "+word[max(0, len(word)-reach):]+" "
		}
		return edited
	}
	for name, value := range service.Environment {
		service.Environment[name] = edit("environment."+name, name+"=", value)
	}
	service.Entrypoint, service.Command = words("entrypoint", service.Entrypoint), words("command", service.Command)
	if check := service.Healthcheck; check != nil {
		check.Test = words("healthcheck", check.Test)
	}
	for key, hooks := range map[string][]model.Hook{"post_start": service.PostStart, "pre_stop": service.PreStop} {
		for i := range hooks {
			hooks[i].Command = words(key, hooks[i].Command)
		}
	}
}

// Shared edits what belongs to no one service: files and routes.
func (e Editor) Shared(d *plugin.Draft) {
	for path, file := range d.Project.Files {
		if top, _, _ := strings.Cut(path, "/"); (top == model.ConfigMapsFolder || top == model.SecretsFolder) && kube.IsText(file.Data) {
			// A file with one value is named as a variable would be.
			e.File(d, path, path[strings.LastIndexByte(path, '/')+1:]+"=")
		}
	}
	for _, route := range d.Routes {
		route.Upstream = e.Text("proxy://", route.Upstream)
	}
}

// File edits one generated file, if the project has it.
func (e Editor) File(d *plugin.Draft, path, lead string) {
	file, text := d.Project.Files[path], string(d.Project.Files[path].Data)
	if edited := e.Text(lead, text); edited != text {
		file.Data = []byte(edited)
		d.Project.Files[path] = file
	}
}
