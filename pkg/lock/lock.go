// Package lock is dekube.lock: the choices that must last, and be the same in every clone. It is
// public, so nothing in it may depend on a secret or on the saved state.
package lock

import (
	"bytes"
	"fmt"
	"regexp"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
)

// FileName is the name of the file in the output folder.
const FileName = "dekube.lock"

// Version is the file's format version.
const Version = 1

const preamble = "# Written by dekube. Commit it: it keeps names, folders and addresses the same in every clone.\n"

// Lock is the content of the file. Stages read and update it, and a run that writes its output saves it.
type Lock struct {
	Version int `yaml:"version"`
	// Layout holds what dekube has picked where dekube.yaml is silent.
	config.Layout `yaml:",inline"`
	// Input is what the last run was given.
	Input `yaml:",inline"`
	// Claims says where each claim's data is, by namespace/name. An entry outlives its claim, so that
	// no other is given the data.
	Claims map[string]Claim `yaml:"claims,omitempty"`
	// MainContainers gives the container whose service has the workload's name, by namespace/kind/workload.
	MainContainers map[string]string `yaml:"main_containers,omitempty"`
	// Addresses gives the fixed address of each pod and Service, as an offset within the subnet.
	Addresses map[string]uint32 `yaml:"addresses,omitempty"`
	// GitOps lists the HelmReleases, Kustomizations and Applications that the project has, and GitPaths what they read.
	GitOps   []string `yaml:"gitops,omitempty"`
	GitPaths []string `yaml:"git_paths,omitempty"`
	// Generated gives the values that charts generate for names and schedules, by release, template and call.
	Generated map[string]string `yaml:"generated,omitempty"`
	// Files gives a digest of each generated file that goes in git, by which a clone knows it as ours.
	Files map[string]string `yaml:"files,omitempty"`

	// Fresh is set if the folder has no lock yet. Merged is set if git has left both sides of a merge in it.
	Fresh, Merged bool `yaml:"-"`

	// Upgraded is set for a project that has been converted before, by a release that wrote no lock.
	Upgraded bool `yaml:"-"`
}

// New returns the lock of a first run.
func New() *Lock {
	return &Lock{Version: Version, Claims: map[string]Claim{}, MainContainers: map[string]string{}, Addresses: map[string]uint32{}}
}

var conflict = regexp.MustCompile(`(?ms)^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n`)

// Parse reads the file. No data gives an empty lock. Of a merge conflict, it keeps the entries of both sides.
func Parse(data []byte) (*Lock, error) {
	l := New()
	l.Fresh, l.Merged = data == nil, conflict.Match(data)
	err := yaml.Unmarshal(conflict.ReplaceAll(data, []byte("$theirs")), l)
	if l.Merged && err == nil {
		err = yaml.Unmarshal(conflict.ReplaceAll(data, []byte("$ours")), l)
	}
	switch {
	case l.Version > Version:
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade dekube", l.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("it is damaged (%w): restore it from git", err)
	}
	l.Version = Version
	return l, nil
}

// Bytes gives the file's content.
func (l *Lock) Bytes() ([]byte, error) {
	out := bytes.NewBufferString(preamble)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(l)
	return out.Bytes(), err
}

// Claim is what is remembered of one.
type Claim struct {
	// Name is that of the claim's folder or volume, unless dekube.yaml gives another.
	Name string `yaml:"name" json:"name"`
	// Key is the entry under volumes in dekube.yaml that the claim has through its template, if any.
	Key string `yaml:"key,omitempty" json:"key"`
	// Folders are all that the claim has had.
	Folders []string `yaml:"folders,omitempty,flow"`
}
