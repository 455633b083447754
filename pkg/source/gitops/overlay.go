package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
	"dekube/pkg/source/kustomize"
)

// changes are what both Flux and Argo CD write into a kustomization before they build it.
type changes struct {
	NamePrefix string        `json:"namePrefix"`
	NameSuffix string        `json:"nameSuffix"`
	Components []string      `json:"components"`
	Patches    []types.Patch `json:"patches"`
}

func (c changes) applyTo(k *types.Kustomization, namespace string, images []types.Image) {
	k.NamePrefix, k.NameSuffix, k.Namespace = cmp.Or(c.NamePrefix, k.NamePrefix), cmp.Or(c.NameSuffix, k.NameSuffix), cmp.Or(namespace, k.Namespace)
	k.Components, k.Patches = append(k.Components, c.Components...), append(k.Patches, c.Patches...)
	for _, image := range images {
		k.Images = append(slices.DeleteFunc(k.Images, func(old types.Image) bool { return old.Name == image.Name }), image)
	}
}

// overlay builds a folder of the repository with a changed kustomization.
type overlay struct {
	repository Repository
	folder     string
	change     func(*types.Kustomization)
	// finish gives the text of an object that has been built.
	finish func(*resource.Resource) ([]byte, error)
}

func (o overlay) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	text, err := source.Interruptible(ctx, func() ([]byte, error) { return o.build(env) })
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Read(text, o.folder)
	for _, object := range objects {
		object.Line = 0
	}
	objects, err = files.Accepted(env, objects, err)
	return &source.Input{Objects: objects}, err
}

func (o overlay) build(env source.Env) (all []byte, err error) {
	root, err := source.Resolved(o.folder)
	if err != nil {
		return nil, err
	}
	var k types.Kustomization
	d := disk{FileSystem: filesys.MakeFsOnDisk(), repository: o.repository, file: kustomizationIn(root)}
	if d.file == "" {
		d.file = filepath.Join(root, konfig.DefaultKustomizationFileName())
		k.Resources, err = resourcesIn(root, env.IsOutput)
	} else if d.text, err = os.ReadFile(d.file); err == nil && k.Unmarshal(d.text) != nil {
		err = errors.New("its kustomization is malformed: `kubectl kustomize` shows the fault")
	}
	if err != nil || len(d.text)+len(k.Resources) == 0 {
		return nil, err
	}
	o.change(&k)
	if d.text, err = json.Marshal(k); err != nil {
		return nil, err
	}
	// The disk keeps it within the repository, as the controllers do.
	resources, err := kustomize.Build(d, o.folder, types.LoadRestrictionsNone)
	if err != nil {
		return nil, err
	}
	for _, r := range resources.Resources() {
		text, err := o.finish(r)
		if err != nil {
			return nil, err
		}
		all = append(append(all, "\n---\n"...), text...)
	}
	return all, nil
}

// kustomizationIn gives the path of a folder's, or "".
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// resourcesIn lists what Flux takes from a folder that has no kustomization.
func resourcesIn(root string, isOutput func(string) bool) (resources []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(root, name)
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") || isOutput != nil && isOutput(file):
		case entry.IsDir() && kustomizationIn(file) == "":
			return nil
		case entry.IsDir():
			resources = append(resources, name)
		case path.Ext(name) == ".yaml" || path.Ext(name) == ".yml":
			text, _ := os.ReadFile(file) // kustomize reports a file that cannot be read.
			if _, err := manifest.Read(text, name); !errors.Is(err, manifest.ErrNoObjects) {
				resources = append(resources, name)
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return resources, err
}

// disk is what kustomize may read: the repository, with other text in one file.
type disk struct {
	filesys.FileSystem
	repository Repository
	file       string
	text       []byte
}

// remote matches what kustomize would clone or download.
var remote = regexp.MustCompile(`(?i)^(git::|github\.com[/:]|[\w.-]+@|\w+://)`)

func (d disk) ReadFile(path string) (text []byte, err error) {
	if err := d.repository.contain(path); err != nil {
		return nil, err
	}
	if text = d.text; path != d.file {
		text, err = d.FileSystem.ReadFile(path)
	}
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
