package lifecycle

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/run"
)

// The folder's own files are the install rendering. Any other is private: the new output while its
// hooks run, an upgrade that a chart renders differently, and a second copy. Compose reads such a one
// with the folder as its project directory, so that the user's own paths mean the same in it.

const liveFolder = "live"

// render chooses the rendering to run.
func (u *upper) render(ctx context.Context) (err error) {
	if u.candidate == nil {
		return nil
	}
	variant := run.Variant{Releases: map[string]inventory.Rendered{}}
	for _, r := range u.releases {
		if r.action == upgrade {
			if r.rendered, err = u.candidate.Upgrade(ctx, r.name, u.record.Releases[r.name].Last); err != nil {
				return err
			}
		}
		if own := u.Release(r.name); r.rendered.SameObjects(own.Rendered) {
			own.Rendered.Notes = r.rendered.Notes
		} else {
			variant.Releases[r.name] = r.rendered
		}
	}
	if u.Copy != "" {
		u.next, err = u.renderCopy(ctx, variant)
	} else if len(variant.Releases) > 0 {
		u.next, err = u.candidate.Render(variant)
	}
	if err != nil {
		return err
	}
	u.use(u.next.Inventory)
	for _, r := range u.releases {
		r.pods = u.PodsOf(r.name)
	}
	return nil
}

// commit puts the new output in place, except for the files that the running pods of later releases mount.
func (u *upper) commit(ctx context.Context, later []*release) (err error) {
	defer u.makeStores()
	if u.next == nil {
		return nil
	}
	var held []string
	for _, r := range later {
		for _, pod := range r.pods {
			for _, service := range pod.Services() {
				if c := u.containers[service]; c != nil {
					for _, m := range c.Mounts {
						held = append(held, m.Source)
					}
				}
			}
		}
	}
	u.held = func(name string) bool {
		file := u.path(name)
		return slices.ContainsFunc(held, func(source string) bool {
			return file == source || strings.HasPrefix(file, source+string(filepath.Separator))
		})
	}
	if u.Copy == "" {
		err = u.candidate.Commit(ctx, u.held)
	} else {
		err = u.saveCopyState()
	}
	if u.record.Private = nil; err != nil {
		return err
	}
	if own := u.candidate.Rendering; u.next != own {
		u.record.Private = u.Inventory
		u.File, err = u.writePrivate(u.private(liveFolder), func(source string) bool {
			return u.Copy != "" || !maps.EqualFunc(u.next.FilesUnder(source), own.FilesUnder(source), sameFile)
		})
		return errors.Join(err, u.save())
	}
	if len(later) == 0 {
		err = os.RemoveAll(u.path(u.private(liveFolder)))
	}
	return errors.Join(err, u.save())
}

func sameFile(a, b model.File) bool { return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data) }

// writePrivate writes the next rendering to a private folder, and returns the path of its Compose file.
// The generated files that moved chooses are mounted from there, and the others from their usual place.
func (u *upper) writePrivate(folder string, moved func(source string) bool) (file string, err error) {
	project := *u.next.Project
	project.Services, project.Files = map[string]*model.Service{}, map[string]model.File{}
	maps.Copy(project.Files, u.next.FilesUnder(model.PodmanFile))
	place := func(given string) string {
		source, relative := strings.CutPrefix(given, "./")
		files := u.next.FilesUnder(source)
		if !relative || len(files) == 0 || !moved(source) {
			return given
		}
		maps.Copy(project.Files, files)
		return "./" + path.Join(folder, source)
	}
	for name, original := range u.next.Project.Services {
		service := original.Clone()
		service.Volumes, service.Private = slices.Clone(service.Volumes), nil
		for i, m := range service.Volumes {
			service.Volumes[i].Source = place(m.Source)
		}
		if files, set := service.Other["env_file"]; set {
			service.Other["env_file"] = *withTexts(&files, place)
		}
		project.Services[name] = service
	}
	// With nothing to hide, the values of Secrets stay in the Compose file.
	files, err := project.Render(&redact.Index{}, noSecrets{})
	if err != nil {
		return "", err
	}
	return path.Join(folder, project.File), u.syncFolder(folder, files)
}

// withTexts gives a copy of a tree with each text changed.
func withTexts(tree *yaml.Node, change func(string) string) *yaml.Node {
	changed := *tree
	changed.Value, changed.Content = change(tree.Value), nil
	for _, inner := range tree.Content {
		changed.Content = append(changed.Content, withTexts(inner, change))
	}
	return &changed
}

type noSecrets struct{}

func (noSecrets) WriteSecrets(string, string, *yaml.Node, *yaml.Node) (map[string]model.File, error) {
	return nil, errors.New("a private rendering has no part that is more private")
}

// syncFolder makes a private folder hold some files. What has not changed stays as it is, since a
// running container keeps the very file or folder that it has mounted.
func (u *upper) syncFolder(folder string, files map[string]model.File) error {
	if err := u.makePrivate(folder); err != nil {
		return err
	}
	root, err := os.OpenRoot(u.path(folder))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	isHeld := func(name string) bool { return u.held != nil && u.held(path.Join(folder, name)) }
	folders := map[string]bool{".": true}
	for name, file := range files {
		if !file.Mode.IsDir() {
			name = path.Dir(name)
		}
		for ; !folders[name]; name = path.Dir(name) {
			folders[name] = true
		}
	}
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, isFile := files[name]; err != nil || isHeld(name) || entry.IsDir() && folders[name] || !entry.IsDir() && isFile && !folders[name] {
			return err
		}
		if err := root.RemoveAll(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	// Containers of any user must be able to enter and read, whatever the umask.
	for name := range folders {
		err = errors.Join(err, root.MkdirAll(name, 0o755), root.Chmod(name, 0o755))
	}
	for name, file := range files {
		if present, missing := root.ReadFile(name); folders[name] || missing == nil && isHeld(name) {
			continue
		} else if missing != nil || !bytes.Equal(present, file.Data) {
			err = errors.Join(err, root.RemoveAll(name), root.WriteFile(name, file.Data, 0o600))
		}
		err = errors.Join(err, root.Chmod(name, file.Mode.Perm()))
	}
	return err
}

// makePrivate makes a folder under the state's, which no conversion may have closed yet.
func (p *Project) makePrivate(folder string) error {
	state := p.path(model.StateFolder)
	err := errors.Join(os.MkdirAll(p.path(folder), 0o700), os.Chmod(state, 0o700))
	if _, missing := os.Lstat(filepath.Join(state, ".gitignore")); missing != nil && err == nil {
		return os.WriteFile(filepath.Join(state, ".gitignore"), []byte("*\n"), 0o644)
	}
	return err
}
