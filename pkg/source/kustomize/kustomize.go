// Package kustomize builds a kustomization in process, as `kubectl kustomize` does.
package kustomize

import (
	"context"
	"fmt"
	"regexp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"dekube/pkg/source"
)

// Source builds the kustomization in a folder.
type Source struct {
	Dir string
	// Disk, if given, is all that it may read.
	Disk filesys.FileSystem
}

func (s Source) Read(ctx context.Context, _ source.Env) (*source.Input, error) {
	text, err := source.Interruptible(ctx, s.build)
	if err != nil {
		return nil, err
	}
	objects, err := source.ReadRendered(text, s.Dir)
	return &source.Input{Objects: objects, Name: source.FolderName(s.Dir)}, err
}

// quotedInput matches the places where kustomize's messages repeat a generator's literals, a line of
// an env file, a patch or a whole object, any of which may hold a Secret's value.
var quotedInput = regexp.MustCompile(`(?s)(literal sources?|invalid utf8 bytes|patch from|JSON patch|in object|in yaml|anchor|cannot unmarshal !!\w+)\W.*`)

func (s Source) build() ([]byte, error) {
	if s.Disk == nil {
		s.Disk = filesys.MakeFsOnDisk()
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(s.Disk, s.Dir)
	if err != nil {
		return nil, fmt.Errorf("kustomization %s: %s: correct it (`kubectl kustomize` shows the fault in full)",
			s.Dir, quotedInput.ReplaceAllString(err.Error(), "$1 ..."))
	}
	return resources.AsYaml()
}
