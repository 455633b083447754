package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

// Content is what the output folder should hold.
type Content struct {
	// Files are by slash-separated path.
	Files map[string]model.File
	// SecretsFolder holds the private ones.
	SecretsFolder string
	// Claims lists every folder that a claim has ever had.
	Claims []string
	// FirstConfig is the dekube.yaml to write, on a first run.
	FirstConfig []byte
	// VolumeRoot and DataFolders are sources of bind mounts. They are made if they are missing.
	VolumeRoot  string
	DataFolders []string
	// ScratchFolders are sources of bind mounts too, which containers make.
	ScratchFolders []string
}

// Plan is the difference between a folder and its new content.
type Plan struct {
	folder    *Folder
	content   Content
	writes    []change
	removals  []change
	unchanged int
	// ignores are the changes to .gitignore and .dockerignore files, which may be above the folder.
	ignores []change
	next    *ledger
}

type change struct {
	name string
	// old is nil if there is no file yet.
	old  []byte
	file model.File
	// replaces is set if something is at the path.
	replaces bool
	// oldMode is the mode of what is there.
	oldMode fs.FileMode
}

const ignoreAll = "# Written by dekube: nothing here belongs in git.\n*\n"

// Plan compares the folder with new content. Without force, it is an error if that would overwrite
// or remove a file that we did not write, or that was edited since.
func (f *Folder) Plan(content Content, force bool) (*Plan, error) {
	if err := f.refuseLinks(slices.Concat(content.DataFolders, content.ScratchFolders)); err != nil {
		return nil, err
	}
	files := maps.Clone(content.Files)
	for name := range content.Files {
		if !filepath.IsLocal(name) || name != path.Clean(name) || name == config.FileName || name == lock.FileName || strings.HasPrefix(name+"/", model.StateFolder+"/") {
			return nil, fmt.Errorf("refusing to write %q: it is not a path that a generated file may have", name)
		}
		if content.private(name) {
			files[content.SecretsFolder+"/.gitignore"] = model.File{Data: []byte(ignoreAll), Mode: 0o644}
		}
	}
	p := &Plan{folder: f, content: content, next: &ledger{Version: ledgerVersion, Files: map[string][]string{}}}
	if len(content.DataFolders) > 0 || f.ledger.VolumeRoot == content.VolumeRoot {
		p.next.VolumeRoot = content.VolumeRoot
	}
	if err := p.checkSecretsFolder(files); err != nil {
		return nil, err
	}
	var conflicts []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		p.next.Files[name] = []string{digest(files[name])}
		conflict, err := p.planWrite(name, files[name])
		if err != nil {
			return nil, err
		}
		conflicts = append(conflicts, conflict...)
	}
	for _, name := range slices.Sorted(maps.Keys(f.ledger.Files)) {
		if _, kept := files[name]; !kept {
			conflict, err := p.planRemoval(name)
			if err != nil {
				return nil, err
			}
			conflicts = append(conflicts, conflict...)
		}
	}
	if len(conflicts) > 0 && !force {
		const shown = 10
		if len(conflicts) > shown {
			conflicts = append(conflicts[:shown], fmt.Sprintf("and %d more", len(conflicts)-shown))
		}
		return nil, fmt.Errorf("refusing to overwrite files in %s:\n  %s\n"+
			"Move your changes to %s (overrides, replacements) or choose another --output-dir; --force overwrites them",
			f.dir, strings.Join(conflicts, "\n  "), config.FileName)
	}
	if err := errors.Join(p.planLock(files), p.planIgnores()); err != nil {
		return nil, err
	}
	if content.FirstConfig != nil {
		p.writes = append(p.writes, change{name: config.FileName, file: model.File{Data: content.FirstConfig, Mode: 0o644}})
	}
	return p, nil
}

func (p *Plan) planWrite(name string, file model.File) (conflicts []string, err error) {
	info, err := p.folder.inspect(name)
	if err != nil {
		return nil, err
	}
	c := change{name: name, file: file, replaces: info != nil}
	switch {
	case info == nil:
	case info.IsDir() && file.Mode.IsDir():
		p.unchanged++
		return nil, nil
	case info.IsDir():
		if err := p.folder.onlyOursBelow(name); err != nil {
			return nil, err
		}
	case !info.Mode().IsRegular():
		conflicts = []string{name + " is a link or a device, which dekube did not make"}
	default:
		if c.old, err = os.ReadFile(p.folder.path(name)); err != nil {
			return nil, err
		}
		c.oldMode = info.Mode()
		same := !file.Mode.IsDir() && bytes.Equal(c.old, file.Data)
		if same && (info.Mode().Perm() == file.Mode.Perm() || runtime.GOOS == "windows") {
			p.unchanged++
			return nil, nil
		}
		if !same {
			conflicts = p.folder.conflict(name, c.old)
		}
	}
	p.writes = append(p.writes, c)
	return conflicts, nil
}

func (p *Plan) planRemoval(name string) (conflicts []string, err error) {
	info, err := p.folder.inspect(name)
	if err != nil || info == nil {
		return nil, err
	}
	c := change{name: name, file: model.File{Mode: info.Mode()}}
	switch {
	case info.IsDir():
	case !info.Mode().IsRegular():
		return nil, nil
	default:
		if c.old, err = os.ReadFile(p.folder.path(name)); err != nil {
			return nil, err
		}
		conflicts = p.folder.conflict(name, c.old)
	}
	p.removals = append(p.removals, c)
	return conflicts, nil
}

// conflict says why a file with this content is not ours to replace, if it is not.
func (f *Folder) conflict(name string, content []byte) []string {
	// Git may have given the file Windows' line ends. A power cut leaves empty files.
	forms := []string{digest(model.File{Data: content}), digest(model.File{Data: withLF(content)})}
	switch known := f.ledger.Files[name]; {
	case known == nil:
		return []string{name + " was not written by dekube"}
	case len(content) == 0, f.Lock.Merged && f.Lock.Files[name] != "":
	case !slices.Contains(known, forms[0]) && !slices.Contains(known, forms[1]):
		return []string{name + " was edited"}
	}
	return nil
}

func withLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// onlyOursBelow checks a folder that stands where a file belongs.
func (f *Folder) onlyOursBelow(name string) error {
	return fs.WalkDir(os.DirFS(f.dir), name, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && f.ledger.Files[inner] == nil {
			return fmt.Errorf("%s is a folder with files in it, and a file belongs there: move it away", f.path(name))
		}
		return err
	})
}

// inspect says what is at a path, or nil if nothing is. A link among the folders on the way is an
// error, since a write would follow it.
func (f *Folder) inspect(name string) (fs.FileInfo, error) {
	if parent := path.Dir(name); parent != "." {
		info, seen := f.checked[parent]
		if !seen {
			var err error
			if info, err = f.inspect(parent); err != nil {
				return nil, err
			}
			f.checked[parent] = info
		}
		switch {
		case info == nil, info.Mode().IsRegular() && f.ledger != nil && f.ledger.Files[parent] != nil:
			return nil, nil
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, fmt.Errorf("%s is a symbolic link, and dekube does not write through links: remove it", f.path(parent))
		case !info.IsDir():
			return nil, fmt.Errorf("%s is a file, and a folder belongs there: move it away", f.path(parent))
		}
	}
	info, err := os.Lstat(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

// Files lists what the plan changes.
func (p *Plan) Files() report.Files {
	files := report.Files{Unchanged: p.unchanged}
	for _, c := range slices.Concat(p.writes, p.ignores) {
		files.Written = append(files.Written, c.name)
	}
	for _, c := range p.removals {
		files.Removed = append(files.Removed, c.name)
	}
	return files
}
