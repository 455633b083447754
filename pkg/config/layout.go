package config

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
)

// Layout says where a project's files are in the output folder. An empty field is left to dekube.
type Layout struct {
	Name        string `yaml:"name,omitempty"`
	VolumeRoot  string `yaml:"volume_root,omitempty"`
	SecretsRoot string `yaml:"secrets_root,omitempty"`
	ComposeFile string `yaml:"compose_file,omitempty"`
}

// Or fills the empty fields from another layout.
func (l Layout) Or(other Layout) Layout {
	return Layout{cmp.Or(l.Name, other.Name), cmp.Or(l.VolumeRoot, other.VolumeRoot), cmp.Or(l.SecretsRoot, other.SecretsRoot), cmp.Or(l.ComposeFile, other.ComposeFile)}
}

// Without empties the fields that have the value that they have in another layout.
func (l Layout) Without(other Layout) Layout {
	unless := func(own, theirs string) string {
		if own == theirs {
			return ""
		}
		return own
	}
	return Layout{unless(l.Name, other.Name), unless(l.VolumeRoot, other.VolumeRoot), unless(l.SecretsRoot, other.SecretsRoot), unless(l.ComposeFile, other.ComposeFile)}
}

// CheckComposeFile checks the name of a Compose file.
func CheckComposeFile(name string) error {
	if name != filepath.Base(name) || !filepath.IsLocal(name) || name == FileName || name == "dekube.lock" {
		return fmt.Errorf("give a plain file name other than %s, and choose its folder with --output-dir", FileName)
	}
	return nil
}

// SecretsFolder is secrets_root as a path of the project's files.
func (l Layout) SecretsFolder() string { return path.Clean(l.SecretsRoot) }
