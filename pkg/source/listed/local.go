package listed

import (
	"os"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/konfig"

	"dekube/pkg/config"
	"dekube/pkg/source"
)

// LocalPaths lists the files and folders of this machine that a project's sources read.
func LocalPaths(entries []config.Source, project string) (paths []string) {
	add := func(path string) string {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
		return path
	}
	for _, e := range entries {
		movePaths(e, project, func(path string) string { return add(filepath.Clean(source.FromProject(project, path))) })
	}
	// An overlay's bases are beside it.
	for i := 0; i < len(paths); i++ {
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			var kustomization struct{ Resources, Components, Bases []string }
			text, _ := os.ReadFile(filepath.Join(paths[i], name)) // Most paths have none, and the conversion reports a faulty one.
			_ = yaml.Unmarshal(text, &kustomization)
			for _, path := range slices.Concat(kustomization.Resources, kustomization.Components, kustomization.Bases) {
				add(filepath.Join(paths[i], path))
			}
		}
	}
	return paths
}
