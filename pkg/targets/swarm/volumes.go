package swarm

import (
	"path"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets/container"
)

// scratchLabel is on the volumes that hold nothing worth keeping, for docker volume prune.
const scratchLabel = "dekube.scratch"

func (p *pod) mountVolumes() {
	for _, c := range p.Containers {
		service, mountPoints := p.services[c], make(map[string]bool, len(c.Mounts))
		for _, m := range c.Mounts {
			mountPoints[m.Path] = true
		}
		for _, m := range c.Mounts {
			mount := model.Mount{Target: m.Path, ReadOnly: m.ReadOnly, NoCopy: true}
			switch v := m.Volume; {
			case v.Files != nil:
				p.mountFiles(c, service, m, mountPoints)
			case v.EmptyDir != nil:
				mount.Source = p.emptyDir(v, m.SubPath)
			case v.Claim != nil:
				mount.Source = p.claimVolume(v, m.SubPath)
				service.Origin.Data = append(service.Origin.Data, mount.Source)
				if p.stage == nil || p.shared(v.Claim) {
					mount.NoCopy = p.shared(v.Claim) // A new volume then belongs to whom the image gives that folder.
				} else {
					p.stage.permit(mount.Source)
				}
			default:
				mount.Source, mount.NoCopy = p.hostPath(m), false
			}
			if mount.Source != "" {
				service.Volumes = append(service.Volumes, mount)
			}
		}
	}
}

// scratch declares a volume that each task of a revision has for itself, and shares with the pod's
// other services.
func (p *pod) scratch(name string, settings map[string]any) string {
	key := p.Service + "_" + name
	if settings == nil {
		settings = map[string]any{}
	}
	p.scratchVolumes[key] = settings
	settings["labels"] = map[string]string{scratchLabel: "true"}
	key = model.ScratchPrefix + key
	p.Project.Volumes[key] = settings
	return key
}

// emptyDir is in memory unless the pod has a stage: only a helper could open a new volume on disk
// to a user other than root.
func (p *pod) emptyDir(v *kube.Volume, subPath string) string {
	name := v.Name
	if subPath != "" {
		name += "_" + container.PartName(subPath)
	}
	var settings map[string]any
	if p.stage == nil || v.EmptyDir.Medium != corev1.StorageMediumDefault {
		mode, group := ptr.Deref(v.EmptyDir.Mode, 0o777), p.Security().FSGroup
		if group != nil {
			mode |= 0o2777
		}
		settings = container.Tmpfs(mode, ptr.Deref(group, 0), v.EmptyDir.SizeLimit)
		if v.EmptyDir.Medium == corev1.StorageMediumDefault {
			p.Warn(differs, "volumes["+v.Name+"]", "this emptyDir is in memory, and counts towards the container's limit")
		}
	}
	key := p.scratch(name, settings)
	if p.stage != nil {
		p.stage.permit(key)
	}
	return key
}

// hostPath gives the node's own path if the workload may have it, and otherwise a volume of the node.
func (p *pod) hostPath(m kube.Mount) (source string) {
	onHost, field := path.Join("/", m.Volume.HostPath.Path, m.SubPath), "volumes["+m.Volume.Name+"].hostPath"
	switch {
	case p.Workload.HostAccess:
		return onHost
	case !container.IsHostFolder(m.Volume.HostPath) || m.Path == "/proc":
		p.Warn(container.HostAccessWithheld, field, "%s is not mounted", onHost)
		return ""
	}
	source = "host_" + container.PartName(onHost)
	p.Project.Volumes[source] = nil
	p.Warn(container.HostAccessWithheld, field, "the volume %s stands in for %s", source, onHost)
	return source
}

// mountFiles mounts each file by itself, as Swarm does. A file system under them hides what the
// image has in that folder.
func (p *pod) mountFiles(c *kube.Container, service *model.Service, m kube.Mount, mountPoints map[string]bool) {
	folder, isFolder := p.WriteFiles(m.Volume, nil), true
	for _, file := range m.Volume.Files.Files {
		inner, within := strings.CutPrefix(file.Path+"/", strings.TrimPrefix(m.SubPath+"/", "/"))
		if target := path.Join(m.Path, inner); within && !covered(target, m.Path, mountPoints) {
			isFolder = isFolder && inner != ""
			mount := p.owned(c, file)
			mount.Source, mount.Target = folder+"/"+file.Path, target
			service.Configs = append(service.Configs, mount)
		}
	}
	if isFolder {
		service.Volumes = append(service.Volumes, model.Mount{Type: "tmpfs", Target: m.Path})
	}
}

// covered tells whether a mount below the one at root takes the place of a path.
func covered(target, root string, mountPoints map[string]bool) bool {
	for ; target != root; target = path.Dir(target) {
		if mountPoints[target] {
			return true
		}
	}
	return false
}

// owned gives a file the kubelet's mode and owners. A stack cannot put a process in the fsGroup,
// so where only that group could read the file, the process's user gets it.
func (p *pod) owned(c *kube.Container, file kube.File) (mount model.FileMount) {
	mode, owner := int(file.Mode), file.User
	if fsGroup := p.Security().FSGroup; fsGroup != nil {
		mode |= 0o440
		mount.GID = strconv.FormatInt(*fsGroup, 10)
		switch user, group := p.RunAs(c); {
		case mode&0o007 == mode>>3&0o005, user != nil && group != nil && *group == *fsGroup:
		case user != nil:
			owner = *user
		default:
			mode |= mode >> 3 & 0o005
		}
	}
	if owner != 0 {
		mount.UID = strconv.FormatInt(owner, 10)
	}
	mount.Mode = model.Number(mode)
	return mount
}
