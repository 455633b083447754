package config

import (
	"maps"
	"path"
	"slices"

	"github.com/distribution/reference"
)

// Build says how to make an image here, in the place of the one that the input names.
type Build struct {
	Context    string            `yaml:"context"`
	Dockerfile string            `yaml:"dockerfile,omitempty"`
	Target     string            `yaml:"target,omitempty"`
	Args       map[string]string `yaml:"args,omitempty"`
	Sync       []Sync            `yaml:"sync,omitempty"`
}

// Sync is a folder or file that Compose's watch copies into running containers.
type Sync struct {
	Path   string `yaml:"path"`
	Target string `yaml:"target"`
}

// Repository gives an image's full name without its tag and digest, or "" if the text is no image's name.
func Repository(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	return named.Name()
}

func (c *Config) validateBuild() error {
	seen := map[string]string{}
	for _, image := range slices.Sorted(maps.Keys(c.Build)) {
		build, repository := c.Build[image], Repository(image)
		switch {
		case repository == "":
			return c.Errorf([]string{"build", image}, "this is not an image's name: write it as the input does, such as example.com/shop/api")
		case seen[repository] != "":
			return c.Errorf([]string{"build", image}, "%s is the same image, since the tag is ignored: keep one of them", seen[repository])
		case build.Context == "":
			return c.Errorf([]string{"build", image}, "it needs a context: give the folder of the Dockerfile, relative to this file")
		case slices.ContainsFunc(build.Sync, func(s Sync) bool { return s.Path == "" || !path.IsAbs(s.Target) }):
			return c.Errorf([]string{"build", image, "sync"}, "each entry needs a path on this machine, and an absolute target in the container")
		}
		seen[repository] = image
	}
	return nil
}
