package config

import (
	"strconv"

	"gopkg.in/yaml.v3"
)

// Switch says whether the project has a helper.
type Switch string

// The values of a Switch.
const (
	Auto Switch = "auto"
	On   Switch = "true"
	Off  Switch = "false"
)

// UnmarshalYAML takes every spelling of a boolean, and leaves anything else to valid.
func (s *Switch) UnmarshalYAML(n *yaml.Node) error {
	var on bool
	switch {
	case n.Decode(&on) == nil:
		*s = Switch(strconv.FormatBool(on))
	case n.Kind == yaml.ScalarNode:
		*s = Switch(n.Value)
	default:
		*s = Switch(n.Tag)
	}
	return nil
}

func (s Switch) valid() bool { return s == "" || s == Auto || s == On || s == Off }
