package container

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// NeedsOwner tells whether a file's mode gives some users more than all, or would let other users
// of the host write to it.
func NeedsOwner(file kube.File) bool {
	return file.User != 0 || !slices.Contains([]fs.FileMode{0o644, 0o444, 0o755, 0o555}, file.Mode)
}

// folders places volumes of files under configmaps/ and secrets/. A folder has the name of its
// object, unless that is taken by other content: then the pod and the volume are added.
type folders struct {
	placed  map[*kube.Projection]string
	content map[string]folderContent
}

type folderContent struct {
	namespace string
	files     map[string]model.File
}

// WriteFiles adds a volume of files to the project, and returns the source of its folder. needed lists
// further paths that mounts need in it, where true marks a file.
func (p Pod) WriteFiles(v *kube.Volume, needed map[string]bool) (source string) {
	f := &p.folders
	if source, ok := f.placed[v.Files]; ok && len(needed) == 0 {
		return source
	}
	if f.placed == nil {
		f.placed, f.content = map[*kube.Projection]string{}, map[string]folderContent{}
	}
	top := model.ConfigMapsFolder
	if v.Files.Secret || slices.ContainsFunc(v.Files.Files, func(file kube.File) bool { return p.Secrets.Contains(string(file.Data)) }) {
		top = model.SecretsFolder
	}
	content := folderContent{p.Namespace, hostFiles(v.Files, needed)}
	folder := top + "/" + v.Files.Name
	if other, taken := f.content[folder]; taken && !other.equal(content) {
		const longest = 120
		folder = top + "/" + v.Files.Name[:min(len(v.Files.Name), longest)] + "_" + kube.Hostname(p.Service) + "_" + kube.Hash(6, p.Service, v.Name)
	}
	f.content[folder] = content
	for name, file := range content.files {
		p.Project.Files[strings.TrimSuffix(folder+"/"+name, "/")] = file
	}
	if source = "./" + folder; len(needed) == 0 {
		f.placed[v.Files] = source
	}
	return source
}

func (c folderContent) equal(other folderContent) bool {
	return c.namespace == other.namespace &&
		maps.EqualFunc(c.files, other.files, func(a, b model.File) bool { return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data) })
}

// hostFiles lists what a volume's folder holds, with a placeholder at each needed path.
func hostFiles(projection *kube.Projection, needed map[string]bool) map[string]model.File {
	files := make(map[string]model.File, len(projection.Files))
	for _, file := range projection.Files {
		mode := file.Mode
		if NeedsOwner(file) {
			mode = 0o600 | mode&0o155
		}
		files[file.Path] = model.File{Data: file.Data, Mode: mode}
	}
	for name, isFile := range needed {
		if files[name] = (model.File{Mode: fs.ModeDir | 0o755}); isFile {
			files[name] = model.File{Mode: 0o644}
		}
	}
	if len(files) == 0 {
		files[""] = model.File{Mode: fs.ModeDir | 0o755}
	}
	return files
}
