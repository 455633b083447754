// Package kustomize builds a kustomization in process, as `kubectl kustomize` does.
package kustomize

import (
	"context"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"dekube/pkg/source"
)

// Source builds the kustomization in a folder.
type Source struct {
	Dir string
}

func (s Source) Read(ctx context.Context, _ source.Env) (*source.Input, error) {
	text, err := source.Interruptible(ctx, func() ([]byte, error) {
		resources, err := Build(filesys.MakeFsOnDisk(), s.Dir, types.LoadRestrictionsRootOnly)
		if err != nil {
			return nil, err
		}
		return resources.AsYaml()
	})
	if err != nil {
		return nil, err
	}
	objects, err := source.ReadRendered(text, s.Dir)
	return &source.Input{Objects: objects, Name: source.FolderName(s.Dir)}, err
}

// quotedInput matches the places where kustomize's messages repeat a generator's literals, a line of
// an env file, a patch or a whole object, any of which may hold a Secret's value.
var quotedInput = regexp.MustCompile(`(?s)(literal sources?|invalid utf8 bytes|patch from|JSON patch|in object|in yaml|anchor|cannot unmarshal !!\w+)\W.*`)

// Build runs kustomize on a folder of a disk, with no plugins.
func Build(disk filesys.FileSystem, dir string, files types.LoadRestrictions) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = files
	resources, err := krusty.MakeKustomizer(options).Run(disk, dir)
	if err != nil {
		return nil, fmt.Errorf("kustomization %s: %s: correct it (`kubectl kustomize` shows the fault in full)",
			dir, quotedInput.ReplaceAllString(err.Error(), "$1 ..."))
	}
	return resources, nil
}
