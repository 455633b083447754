// Package lock is dekube.lock: the choices that must last, and be the same in every clone. It is
// public, so nothing in it may depend on a secret or on the saved state.
package lock

import (
	"bytes"
	"errors"
	"fmt"

	"gopkg.in/yaml.v3"
)

// FileName is the name of the file in the output folder.
const FileName = "dekube.lock"

// Version is the file's format version.
const Version = 1

const preamble = "# Written by dekube. Commit it: it keeps names, folders and addresses the same in every clone.\n"

// Lock is the content of the file. Stages read and update it, and a run that writes its output saves it.
type Lock struct {
	Version int `yaml:"version"`
	// Services gives the service of each container whose name must not change, by namespace/workload/container.
	Services map[string]string `yaml:"services,omitempty"`
	// Addresses gives the fixed address of each pod and Service.
	Addresses map[string]string `yaml:"addresses,omitempty"`

	// Upgraded is set for a project that has been converted before, by a release that wrote no lock.
	Upgraded bool `yaml:"-"`
}

// New returns the lock of a first run.
func New() *Lock {
	return &Lock{Version: Version, Services: map[string]string{}, Addresses: map[string]string{}}
}

// Parse reads the file. No data gives an empty lock.
func Parse(data []byte) (*Lock, error) {
	l := New()
	err := yaml.Unmarshal(data, l)
	switch {
	case l.Version > Version:
		return nil, fmt.Errorf("it has format version %d, and this release reads up to %d: upgrade dekube", l.Version, Version)
	case bytes.Contains(data, []byte("\n<<<<<<< ")):
		return nil, errors.New("it has a merge conflict: keep the lines of both sides, and convert again")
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
