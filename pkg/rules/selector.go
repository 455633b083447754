package rules

import (
	"slices"
	"strings"

	"dekube/pkg/config"
)

// selector picks the objects that a rule applies to. Each part that is given must match.
type selector struct {
	Kind   config.Texts      `yaml:"kind"`
	Name   config.Texts      `yaml:"name"`
	Labels map[string]string `yaml:"labels"`
}

// AnyKind tells whether the rule is tried on objects of every kind.
func (r *Rule) AnyKind() bool { return len(r.selector.Kind) == 0 }

// Applies tells whether the rule is meant for an object of some kind in some namespace.
func (r *Rule) Applies(kind, namespace, name string, labels map[string]string) bool {
	s := &r.selector
	for key, wanted := range s.Labels {
		if value, ok := labels[key]; !ok || value != wanted {
			return false
		}
	}
	return (len(s.Kind) == 0 || slices.ContainsFunc(s.Kind, func(k string) bool { return strings.EqualFold(k, kind) })) &&
		(len(s.Name) == 0 || config.Patterns(s.Name).Match(name)) &&
		(len(r.namespaces) == 0 || r.namespaces.Match(namespace))
}
