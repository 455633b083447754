package model

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/yamltree"
)

// Mount is one entry of a service's volumes.
type Mount struct {
	// Type asks for the long syntax. Without one, the source tells a bind mount from a volume.
	Type string
	// Source is a path that starts with a dot, a slash or a tilde, or else a named volume.
	Source   string
	Target   string
	ReadOnly bool
	// NoCopy keeps Docker from filling an empty named volume from the image.
	NoCopy bool
	// SubPath is a folder within a named volume.
	SubPath string
	// Option is a bind mount's propagation, such as rslave, or what else ends a user's short syntax.
	Option string
	Other  Keys
}

// SharedLabel is the Option that gives a bind mount's files the SELinux label that all containers may use.
const SharedLabel = "z"

// IsBind tells whether the source of a mount is a path.
func IsBind(source string) bool {
	return strings.ContainsAny(source, `/\`) || source == "." || source == ".." || source == "~"
}

type longMount struct {
	Type     string `yaml:"type"`
	Source   string `yaml:"source"`
	Target   string `yaml:"target"`
	ReadOnly Plain  `yaml:"read_only"`
	Other    Keys   `yaml:",inline"`
}

// UnmarshalYAML takes both syntaxes.
func (m *Mount) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		var long longMount
		err := n.Decode(&long)
		*m = Mount{Type: long.Type, Source: long.Source, Target: long.Target, ReadOnly: long.ReadOnly == True, Other: long.Other}
		if !m.ReadOnly && long.ReadOnly != "" {
			put(&m.Other, "read_only", *yamltree.Child(n, "read_only"))
		}
		return err
	}
	parts := splitShort(n.Value)
	// Compose takes one letter before a colon for a Windows drive.
	if len(parts) > 2 && len(parts[0]) == 1 && parts[0] != "." && parts[0] != "/" && parts[0] != "~" {
		parts = slices.Replace(parts, 0, 2, parts[0]+":"+parts[1])
	}
	if m.Target = parts[0]; len(parts) == 1 {
		return nil
	}
	options := strings.Split(strings.Join(parts[2:], ":"), ",")
	*m = Mount{Source: parts[0], Target: parts[1], ReadOnly: slices.Contains(options, "ro"), NoCopy: slices.Contains(options, "nocopy")}
	m.Option = strings.Join(slices.DeleteFunc(options, func(option string) bool { return option == "ro" || option == "nocopy" }), ",")
	return nil
}

// written gives the short syntax wherever it can carry the mount.
func (m Mount) written() any {
	ambiguous := len(m.Source) == 1 && !IsBind(m.Source) || len(splitShort(m.Source+m.Target)) > 1
	if m.Type == "" && m.SubPath == "" && m.Other == nil && !ambiguous {
		var options []string
		if m.ReadOnly {
			options = append(options, "ro")
		}
		if m.NoCopy {
			options = append(options, "nocopy")
		}
		return strings.Trim(m.Source+":"+m.Target+":"+strings.Trim(strings.Join(options, ",")+","+m.Option, ","), ":")
	}
	long := longMount{m.Type, m.Source, m.Target, Flag(m.ReadOnly), m.Other}
	switch {
	case m.Type != "":
	case IsBind(m.Source):
		// To create a missing path, Compose would hand Docker the short syntax after all.
		propagation, label := m.Option, ""
		if m.Option == SharedLabel {
			propagation, label = "", SharedLabel
		}
		long.Type, long.Other = "bind", Keys{"bind": *Literal(struct {
			Propagation    string `yaml:"propagation"`
			SELinux        string `yaml:"selinux"`
			CreateHostPath Plain  `yaml:"create_host_path"`
		}{propagation, label, "false"})}
	default:
		long.Type, long.Other = "volume", Keys{"volume": *Literal(struct {
			NoCopy  bool   `yaml:"nocopy"`
			SubPath string `yaml:"subpath"`
		}{m.NoCopy, m.SubPath})}
	}
	return long
}
