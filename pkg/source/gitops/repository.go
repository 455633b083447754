package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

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

func (r Repository) read(name string) ([]byte, error) {
	path, err := r.find(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// disk is what kustomize may read.
type disk struct {
	filesys.FileSystem
	repository Repository
}

// remote matches what kustomize would clone or download.
var remote = regexp.MustCompile(`(?i)^(git::|github\.com[/:]|[\w.-]+@|\w+://)`)

func (d disk) ReadFile(path string) ([]byte, error) {
	if err := d.repository.contain(path); err != nil {
		return nil, err
	}
	text, err := d.FileSystem.ReadFile(path)
	if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return text, err
	}
	var k struct{ Resources, Bases, Components, Generators, Transformers, Validators []string }
	if yaml.Unmarshal(text, &k) != nil {
		return nil, errors.New("it is no kustomization")
	}
	if slices.ContainsFunc(slices.Concat(k.Resources, k.Bases, k.Components, k.Generators, k.Transformers, k.Validators), remote.MatchString) {
		return nil, errors.New("it has a remote base, and nothing is cloned")
	}
	return text, nil
}
