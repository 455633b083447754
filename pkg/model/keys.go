package model

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"dekube/pkg/yamltree"
)

// NetworkKeys are those that Docker takes only from the container that owns the network.
var NetworkKeys = []string{
	"ports", "expose", "networks", "hostname", "domainname", "extra_hosts",
	"dns", "dns_search", "dns_opt", "links", "external_links", "mac_address",
}

// fieldIndexes gives the field of Service for each key that has one.
var fieldIndexes = sync.OnceValue(func() map[string][]int {
	indexes := map[string][]int{}
	for field := range reflect.TypeFor[Service]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			indexes[key] = field.Index
		}
	}
	return indexes
})

// Set gives a key a value in any of Compose's syntaxes, or removes it for nil.
func (s *Service) Set(key string, value *yaml.Node) error {
	index, typed := fieldIndexes()[key]
	switch {
	case !typed && value == nil:
		delete(s.Other, key)
		return nil
	case !typed:
		put(&s.Other, key, *Normalize(key, value))
		return nil
	}
	field := reflect.ValueOf(s).Elem().FieldByIndex(index)
	if field.SetZero(); value == nil {
		return nil
	}
	// The decoder's own message is left out, since it may quote a password.
	err := Normalize(key, value).Decode(field.Addr().Interface())
	if _, misfit := errors.AsType[*yaml.TypeError](err); misfit {
		shape := map[reflect.Kind]string{reflect.Slice: "a list", reflect.String: "one value"}[field.Kind()]
		return fmt.Errorf("give %s, in Compose's syntax", cmp.Or(shape, "a mapping"))
	}
	for name, d := range s.DependsOn {
		s.DependsOn[name] = Dependency{cmp.Or(d.Condition, Started), d.Restart, d.Other}
	}
	for name := range s.Networks {
		s.Attach(name)
	}
	return err
}

// Merge applies a patch to a key, as yamltree.Merge does, whichever syntax each of them has.
func (s *Service) Merge(key string, patch *yaml.Node) error {
	merged := &yaml.Node{Kind: yaml.MappingNode}
	if base := yamltree.Child(Literal(s), key); base != nil {
		yamltree.Set(merged, key, Normalize(key, base))
	}
	return s.Set(key, yamltree.Child(yamltree.Merge(merged, yamltree.Mapping(key, Normalize(key, patch))), key))
}

// Normalize gives one spelling to a value that Compose takes in several. The path starts at a
// service's key, as in build.args. The value itself stays as it is.
func Normalize(path string, n *yaml.Node) *yaml.Node {
	isText, isList := n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Tag != "!reset", n.Kind == yaml.SequenceNode
	switch path {
	case "environment", "labels", "annotations", "sysctls", "deploy.labels", "build.args", "build.labels", "build.additional_contexts", "build.ssh":
		if isList {
			return toMapping(n, func(item string) (string, *yaml.Node) {
				name, value, assigned := strings.Cut(item, "=")
				if !assigned {
					value = unset
				}
				return name, new(yamltree.Text(value))
			})
		}
	case "extra_hosts", "build.extra_hosts":
		if isList {
			return toMapping(n, func(item string) (string, *yaml.Node) {
				name, address, assigned := strings.Cut(item, "=")
				if parts := splitShort(item); !assigned {
					name, address = parts[0], cmp.Or(strings.Join(parts[1:], ":"), unset)
				}
				return name, list(new(yamltree.Text(address)))
			})
		}
	case "depends_on", "networks", "models":
		if isList {
			return toMapping(n, func(item string) (string, *yaml.Node) { return item, &yaml.Node{Kind: yaml.MappingNode} })
		}
	case "configs", "secrets":
		if isList {
			return mapContent(n, func(_ int, item *yaml.Node) *yaml.Node {
				if item.Kind == yaml.ScalarNode {
					return yamltree.Mapping("source", item)
				}
				return item
			})
		}
	case "build":
		if isText {
			return yamltree.Mapping("context", n)
		}
	case "healthcheck.test":
		if isText {
			return list(new(yamltree.Text("CMD-SHELL")), n)
		}
	default:
		if isText && (path == "dns" || path == "dns_search" || path == "env_file" || strings.Contains(path, "extra_hosts.")) {
			return list(n)
		}
	}
	if n.Kind != yaml.MappingNode {
		return n
	}
	return mapContent(n, func(i int, item *yaml.Node) *yaml.Node {
		if i%2 == 0 {
			return item
		}
		return Normalize(path+"."+n.Content[i-1].Value, item)
	})
}

func list(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

func mapContent(n *yaml.Node, change func(int, *yaml.Node) *yaml.Node) *yaml.Node {
	changed := *n
	changed.Content = make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		changed.Content[i] = change(i, item)
	}
	return &changed
}

// toMapping turns a list of texts into a mapping. Lists under one name are joined. A list that holds
// anything but texts is returned as it is.
func toMapping(items *yaml.Node, entry func(item string) (name string, value *yaml.Node)) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	if items.Tag == "!override" || items.Tag == "!reset" {
		mapping.Tag = items.Tag
	}
	for _, item := range items.Content {
		if item.Kind != yaml.ScalarNode {
			return items
		}
		name, value := entry(item.Value)
		if earlier := yamltree.Child(mapping, name); earlier != nil {
			value.Content = append(earlier.Content, value.Content...)
		}
		yamltree.Set(mapping, name, value)
	}
	return mapping
}
