package lock

import (
	"dekube/pkg/config"
)

// Input is the public part of what the last run was given.
type Input struct {
	// Sources are there only if dekube.yaml lists others, or none.
	Sources []config.Source `yaml:"input,omitempty"`
	// Piped is set if the input cannot be read again, as a pipe or a cluster cannot.
	Piped   bool `yaml:"piped,omitempty"`
	Options `yaml:",inline"`
	// Set holds the --set values that are no secret, and Charts the chart that was fetched, by release.
	Set    map[string][]Assignment `yaml:"set,omitempty"`
	Charts map[string]Chart        `yaml:"charts,omitempty"`
}

// Options are the flags that shape the output. An empty one was not given.
type Options struct {
	Target        string   `yaml:"target,omitempty"`
	ExtensionsDir string   `yaml:"extensions_dir,omitempty"`
	Publish       []string `yaml:"publish,omitempty,flow"`
	ComposeFile   string   `yaml:"compose_file_flag,omitempty"`
}

// Assignment is one key of a flag such as --set, with its value as it was typed.
type Assignment struct {
	Flag  string `yaml:"flag" json:"flag"`
	Key   string `yaml:"key" json:"key"`
	Value string `yaml:"value" json:"value"`
}

// Chart is the version that a reference and a range came to.
type Chart struct {
	Asked   string `yaml:"asked"`
	Version string `yaml:"version"`
}
