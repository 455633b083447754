package compose

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
)

var memoryOnDisk = report.Code{
	ID: "memory-on-disk", Severity: report.Warning,
	Title:  "A memory emptyDir is kept on disk, under .dekube/state, since it is mounted both whole and in parts",
	Remedy: "Set engine: 26 in dekube.yaml, or give each part a volume of its own.",
}

// emptyDir gives the store of a mount of an emptyDir. That is a named volume wherever it can be,
// since those hold sockets and owners on every system: where the mounted parts do not overlap, each
// is one of its own. Where they do, an older engine needs a folder.
func (s *storage) emptyDir(m kube.Mount) (at store, inner string) {
	v := m.Volume
	at, known := s.stores[v]
	if !known {
		switch {
		case !container.Overlap(s.uses[v]):
		case s.mountsSubPaths():
			at = store{source: model.ScratchPrefix + s.Service + "_" + v.Name, name: v.Name}
			s.Project.Volumes[at.source] = nil
		default:
			at = s.runFolder(v)
			if v.EmptyDir.Medium != corev1.StorageMediumDefault {
				s.Warn(memoryOnDisk, "volumes["+v.Name+"]", "")
			}
		}
		s.stores[v] = at
	}
	if inner = m.SubPath; at.source == "" {
		at.name, inner = v.Name, ""
		if m.SubPath != "" {
			at.name += "_" + container.PartName(m.SubPath)
		}
		at.source = model.ScratchPrefix + s.Service + "_" + at.name
		s.Project.Volumes[at.source] = nil
	}
	group, setgid := s.group()
	mode := ptr.Deref(v.EmptyDir.Mode, 0o777) | setgid
	if setgid != 0 {
		mode |= 0o770
	}
	if isTmpfs(v, at) {
		if v.EmptyDir.Mode == nil {
			mode |= 0o1000
		}
		s.held = true
		s.Project.Volumes[at.source] = container.Tmpfs(mode, group, v.EmptyDir.SizeLimit)
	}
	s.preparation.mount(at.whole())
	s.preparation.step("empty %o %d %s", mode, group, at.inHelper())
	return at, inner
}

// mountsSubPaths tells whether the engine can mount a part of a named volume.
func (s *storage) mountsSubPaths() bool { return s.Config.Engine >= 26 }

func isTmpfs(v *kube.Volume, at store) bool {
	return v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumDefault && !model.IsBind(at.source)
}
