package run

import (
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/convert"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/report"
)

// describe fills in what the summary says about the project.
func (r *running) describe(folder *output.Folder, result *convert.Result, sourceNotes []string, c *Candidate) {
	s := r.summary
	s.Project, s.Addresses, s.Notes = result.Project.Name, r.report.Addresses, slices.Concat(sourceNotes, r.report.Notes)
	for _, name := range result.Project.ServiceNames() {
		service := result.Project.Services[name]
		image := service.Image
		if service.Overridden["image"] {
			image = r.mask(model.Escape(image))
		}
		origin := service.Origin
		s.Services = append(s.Services, report.Service{
			Name: name, Image: image, Role: string(origin.Role), Object: origin.Object.Object(), Pod: origin.Pod,
			Aliases: service.Aliases(), Backends: origin.Backends, Profiles: service.Profiles, Volumes: origin.Data,
		})
	}
	for _, route := range result.Routes {
		s.Routes = append(s.Routes, report.Route{Host: route.Host, Path: route.Path, Upstream: route.Upstream})
	}
	if filepath.Clean(r.OutputDir) != "." {
		s.Next = append(s.Next, "cd "+model.ShellWord(r.OutputDir))
	}
	switch {
	case !slices.ContainsFunc(s.Services, startsWithUp):
	case c != nil && c.First && !folder.Lock.Fresh && len(c.Inventory.Untried) > 0:
		s.Next = append(s.Next, r.Program+" up")
		s.Notes = append(s.Notes, "This copy has new passwords. The up command first checks that no named volume holds data from another.")
	default:
		s.Next = append(s.Next, r.Pipeline.Target.Up(result.Project, &r.secrets))
	}
	s.Next = append(s.Next, r.report.Next...)
	// The user's own Compose files or .env may be in the way of a bare command.
	command := "docker compose"
	for _, flag := range folder.ComposeFlags(result.Project) {
		command += " " + model.ShellWord(flag)
	}
	for _, lines := range [][]string{s.Next, s.Notes} {
		for i := range lines {
			lines[i] = strings.ReplaceAll(lines[i], result.Project.Compose()+" ", command+" ")
		}
	}
}

func startsWithUp(s report.Service) bool {
	return len(s.Profiles) == 0 && s.Role != string(model.RoleHelper)
}
