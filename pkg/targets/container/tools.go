package container

import (
	"slices"

	"dekube/pkg/model"
	"dekube/pkg/scripts"
)

// toolsVolume holds a static busybox and our scripts, for images that have no shell or no wget.
const toolsVolume = "dekube-tools"

// toolsService returns the one-shot that fills the tools volume, and adds it on first use.
func (p *Builder) toolsService() *model.Service {
	if p.installer == "" {
		service := &model.Service{
			Image: p.Config.HelperImages.Busybox, NetworkMode: "none",
			Volumes: []model.Mount{{Source: toolsVolume, Target: model.ToolsPath}},
			Origin:  model.Origin{Role: model.RoleHelper, OneShot: true},
		}
		service.Command = []string{"sh", scripts.Mount(p.Project, service, "install")}
		p.installer = p.Project.Add(toolsVolume, service)
		p.Project.Volumes[toolsVolume] = nil
	}
	return p.Project.Services[p.installer]
}

// Tool lets a service run one of our scripts, or busybox, and returns its path.
func (p *Builder) Tool(service *model.Service, name string) string {
	installer := p.toolsService()
	if name != "busybox" {
		scripts.Mount(p.Project, installer, name)
	}
	service.Mount(model.Mount{Source: toolsVolume, Target: model.ToolsPath, ReadOnly: true})
	service.After(p.installer, model.Completed)
	return model.ToolsPath + "/" + name
}

// Share mounts a volume in a service, and has the installer open a folder of it to every user.
func (p *Builder) Share(service *model.Service, m model.Mount, folder string) {
	service.Mount(m)
	if installer := p.toolsService(); !slices.Contains(installer.Command, folder) {
		installer.Mount(m)
		installer.Command = append(installer.Command, folder)
	}
}

// Installer returns the service that fills the volume of tools, or nil if nothing needs one.
func (p *Builder) Installer() *model.Service { return p.Project.Services[p.installer] }
