package output

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

// planIgnores keeps the claims out of git, and all that is private out of images. It does so with
// a marked block in ignore files above them, which outlives the folders themselves.
func (p *Plan) planIgnores() error {
	here, err := source.Resolved(p.folder.dir)
	if err != nil {
		return err
	}
	var private []string
	for _, folder := range slices.Concat([]string{p.content.SecretsFolder, model.StateFolder}, p.content.Claims, p.content.DataFolders) {
		if filepath.IsAbs(folder) {
			folder, _ = source.Resolved(folder)
		} else if strings.HasPrefix(folder, "~") {
			continue
		} else {
			folder = filepath.Join(here, folder)
		}
		private = append(private, folder)
	}
	slices.Sort(private)
	private = slices.Compact(private)
	// The private folders hide themselves from git, but not those that Docker makes.
	left := slices.Clone(private)
	if len(p.content.Claims)+len(p.content.DataFolders)+len(p.content.ScratchFolders) == 0 {
		left = nil
	}
	blocks := map[string][]string{}
	for _, dir := range workTree(here) {
		if lines := patterns(dir, left); len(lines) > 0 {
			blocks[filepath.Join(dir, ".gitignore")] = lines
		}
		left = slices.DeleteFunc(left, func(folder string) bool { return within(dir, folder) })
		for _, file := range dockerIgnores(dir) {
			blocks[file] = patterns(dir, private)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(blocks)) {
		if err := p.planBlock(here, file, blocks[file]); err != nil {
			return err
		}
	}
	return nil
}

// workTree lists a folder and those above it, up to the top of its git repository. Outside one, it
// ends at the working folder if that is above.
func workTree(dir string) []string {
	var above []string
	for next := dir; len(above) == 0 || next != above[len(above)-1]; next = filepath.Dir(next) {
		above = append(above, next)
		if _, err := os.Lstat(filepath.Join(next, ".git")); err == nil {
			return above
		}
	}
	working, _ := source.Resolved(".")
	return above[:max(slices.Index(above[:len(above)-1], working), 0)+1]
}

func within(dir, folder string) bool {
	return strings.HasPrefix(folder, dir+string(filepath.Separator))
}

var special = regexp.MustCompile(`[][*?\\ ]`)

// patterns words the folders that are within dir, as both git and Docker read them.
func patterns(dir string, folders []string) (lines []string) {
	for _, folder := range folders {
		if within(dir, folder) {
			lines = append(lines, strings.ReplaceAll(special.ReplaceAllString(filepath.ToSlash(folder[len(dir):]), `\$0`), "\n", "?")+"/")
		}
	}
	return lines
}

// dockerIgnores lists the ignore files of the builds that may have a folder as their context. A
// Dockerfile may be one folder down, and may have an ignore file of its own.
func dockerIgnores(dir string) (files []string) {
	folder, found := os.DirFS(dir), false
	for _, pattern := range []string{"*Dockerfile*", "*.dockerfile", "Containerfile", ".dockerignore", "docker/*Dockerfile*", "build/*Dockerfile*"} {
		names, _ := fs.Glob(folder, pattern) // The patterns are well formed.
		for _, name := range names {
			if found = true; strings.HasSuffix(name, ".dockerignore") {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	if _, err := fs.Stat(folder, ".containerignore"); err == nil {
		files = append(files, filepath.Join(dir, ".containerignore"))
	}
	if found {
		files = append(files, filepath.Join(dir, ".dockerignore"))
	}
	return files
}

// planBlock puts the project's block in a file, and leaves the rest of that as it is.
func (p *Plan) planBlock(here, file string, lines []string) error {
	if target, err := os.Readlink(file); err == nil {
		// Many repositories make .dockerignore a link to .gitignore.
		if path.Dir(target) != "." {
			return fmt.Errorf("%s is a symbolic link to another folder, and dekube does not write through links: replace it with a file", file)
		}
		file = filepath.Join(filepath.Dir(file), target)
	}
	name, err := filepath.Rel(here, file)
	if err != nil {
		return err
	}
	c := change{name: filepath.ToSlash(name), file: model.File{Mode: 0o644}}
	if info, err := os.Lstat(file); err == nil {
		c.replaces, c.oldMode, c.file.Mode = true, info.Mode(), info.Mode().Perm()
	}
	if c.old, err = readIfThere(file); err != nil {
		return err
	}
	// Several projects may share a file above them.
	owner := "dekube"
	if folder, _ := filepath.Rel(filepath.Dir(file), here); folder != "." {
		owner += " in " + report.Printable(filepath.ToSlash(folder))
	}
	c.file.Data = withBlock(c.old, owner, lines)
	p.ignores = slices.DeleteFunc(p.ignores, func(other change) bool { return other.name == c.name })
	if !bytes.Equal(c.old, c.file.Data) {
		p.ignores = append(p.ignores, c)
	}
	return nil
}

func withBlock(old []byte, owner string, lines []string) []byte {
	begin, end, newline := "# Begin "+owner+": passwords and data.", "# End "+owner+".", "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		newline = "\r\n"
	}
	block := strings.Join(slices.Concat([]string{begin}, lines, []string{end}), newline)
	text := string(old)
	if last := strings.Index(text, end); last >= 0 {
		if first := strings.LastIndex(text[:last], begin); first >= 0 {
			return []byte(text[:first] + block + text[last+len(end):])
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return []byte(text + block + newline)
}

// Notes tells of the plan's changes to ignore files for images.
func (p *Plan) Notes() (notes []string) {
	for _, c := range p.ignores {
		if path.Base(c.name) != ".gitignore" {
			notes = append(notes, "A marked block in "+p.folder.path(c.name)+" keeps passwords and data out of the images that you build.")
		}
	}
	return notes
}

// applyIgnores comes before any private file is written.
func (p *Plan) applyIgnores() error {
	here, err := source.Resolved(p.folder.dir)
	for _, c := range p.ignores {
		if file := filepath.Join(here, c.name); err == nil {
			err = WriteFiles(filepath.Dir(file), map[string]model.File{filepath.Base(file): c.file})
		}
	}
	return err
}
