package gitops

import (
	"encoding/json"
	"errors"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"dekube/pkg/source/kustomize"
)

// postRenderer is one of a HelmRelease's.
type postRenderer struct {
	Kustomize struct {
		Patches []struct {
			Patch  string          `json:"patch"`
			Target *types.Selector `json:"target"`
		} `json:"patches"`
		Images []types.Image `json:"images"`
	} `json:"kustomize"`
}

// run patches a chart's manifests, on a disk that has nothing else.
func (p postRenderer) run(manifests []byte) ([]byte, error) {
	const file = "rendered.yaml"
	k := types.Kustomization{Resources: []string{file}, Images: p.Kustomize.Images}
	for _, patch := range p.Kustomize.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	memory := filesys.MakeFsInMemory()
	text, err := json.Marshal(k)
	if err := errors.Join(err, memory.WriteFile(file, manifests), memory.WriteFile(konfig.DefaultKustomizationFileName(), text)); err != nil {
		return nil, err
	}
	resources, err := kustomize.Build(memory, ".", types.LoadRestrictionsRootOnly)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}
