package gitops

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/model"
	"dekube/pkg/source"
)

// Repository is the folder in which the paths of Git sources are looked for. It is empty if there is none.
type Repository string

// RepositoryOf gives the checkout that a folder is in, or else the folder itself.
func RepositoryOf(folder string) Repository {
	start, err := source.Resolved(folder)
	if err != nil {
		return ""
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return Repository(dir)
		}
	}
	return Repository(start)
}

// contain refuses a path of this machine that leads outside, or to what git and dekube keep private.
func (r Repository) contain(path string) error {
	real, err := source.Resolved(path)
	inner, _ := filepath.Rel(string(r), real)
	parts := strings.Split(filepath.ToSlash(inner), "/")
	if err != nil || r == "" || !filepath.IsLocal(inner) || slices.Contains(parts, ".git") || slices.Contains(parts, model.SupportFolder) {
		return fmt.Errorf("%s leads outside the repository's own files", filepath.Base(path))
	}
	return nil
}

// find gives a path relative to the working folder, for a file or a folder with no link that leads outside.
func (r Repository) find(name string) (string, error) {
	path := filepath.Join(string(r), filepath.FromSlash(name))
	if err := r.contain(path); err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", fmt.Errorf("the repository at hand has no %s, and nothing is cloned: %w", name, fs.ErrNotExist)
	}
	return source.ToProject(".", real), r.checkLinks(real, map[string]bool{})
}

func (r Repository) checkLinks(root string, seen map[string]bool) error {
	if seen[root] {
		return nil
	}
	seen[root] = true
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return nil //nolint:nilerr // Whoever reads it reports that.
		}
		real, missing := filepath.EvalSymlinks(name)
		if err := r.contain(name); err != nil || missing != nil {
			return err
		}
		return r.checkLinks(real, seen)
	})
}
