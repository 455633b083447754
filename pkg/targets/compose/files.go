package compose

import (
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets/container"
)

// files gives the store of a ConfigMap, Secret, downward API or projected volume.
//
// On the host its files belong to whoever converted, and in Kubernetes to root and the fsGroup. That
// matters only if a mode treats some users differently: then the sandbox makes a copy with the
// right owners, which needs no rights on the host.
func (s *storage) files(v *kube.Volume) store {
	folder := s.WriteFiles(v, s.needed[v])
	if !slices.ContainsFunc(v.Files.Files, container.NeedsOwner) {
		return store{source: folder, fixed: true}
	}
	at := s.runFolder(v)
	at.fixed = true
	original := model.Mount{Source: folder, Target: "/files/" + v.Name, ReadOnly: true}
	s.preparation.mount(original)
	s.preparation.mount(at.whole())
	group, setgid := s.group()
	s.preparation.step("empty %o %d %s", 0o755|setgid, group, at.inHelper())
	s.preparation.step("copy %s %s", original.Target, at.inHelper())
	for _, file := range v.Files.Files {
		mode := file.Mode
		if setgid != 0 {
			mode |= 0o440 // What the kubelet adds on a read-only volume.
		}
		s.preparation.step("own %o %d %s/%s", mode, file.User, at.inHelper(), file.Path)
	}
	return at
}

func hasPath(files *kube.Projection, name string) bool {
	_, isFile := findFile(files, name)
	i, _ := findFile(files, name+"/")
	return isFile || i < len(files.Files) && strings.HasPrefix(files.Files[i].Path, name+"/")
}

func findFile(files *kube.Projection, name string) (int, bool) {
	return slices.BinarySearchFunc(files.Files, name, func(f kube.File, name string) int { return strings.Compare(f.Path, name) })
}

// isFile tells whether a mount is known to be of one file.
func isFile(m kube.Mount) (found bool) {
	if m.Volume.Files != nil {
		_, found = findFile(m.Volume.Files, m.SubPath)
	}
	return found
}
