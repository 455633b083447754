package compose

import (
	"path"

	"dekube/pkg/kube"
	"dekube/pkg/targets/container"
)

// hostPath gives the host's own path if the workload may have it, and otherwise a folder under
// volume_root. Those folders stand side by side, so that a link in one cannot redirect another.
func (s *storage) hostPath(v *kube.Volume) store {
	onHost, field := path.Clean("/"+v.HostPath.Path), "volumes["+v.Name+"].hostPath"
	if s.Workload.HostAccess {
		return store{source: onHost, name: v.Name, fixed: true}
	}
	if !container.IsHostFolder(v.HostPath) {
		s.Warn(container.HostAccessWithheld, field, "%s is not mounted", onHost)
		return store{}
	}
	folder := s.Config.Folder("_host" + container.PartName(onHost))
	s.Project.DataFolders = append(s.Project.DataFolders, folder)
	s.Warn(container.HostAccessWithheld, field, "%s stands in for %s", folder, onHost)
	return store{source: folder, name: v.Name}
}
