package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Model is a project as Compose reads it.
type Model struct {
	Services map[string]*Service

	whole document
}

// document keeps every key of a project, known or not.
type document struct {
	Name     string                                `json:"name"`
	Services map[string]map[string]json.RawMessage `json:"services"`
	Networks map[string]map[string]json.RawMessage `json:"networks,omitempty"`
	Volumes  map[string]json.RawMessage            `json:"volumes,omitempty"`
	Configs  json.RawMessage                       `json:"configs,omitempty"`
	Secrets  json.RawMessage                       `json:"secrets,omitempty"`
}

// Service is what matters of one for starting and stopping it.
type Service struct {
	Image       string
	PullPolicy  string `json:"pull_policy"`
	Profiles    []string
	Environment map[string]*string
	Restart     string
	NetworkMode string                                `json:"network_mode"`
	DependsOn   map[string]struct{ Condition string } `json:"depends_on"`
	Healthcheck *struct{}
	PostStart   []Command `json:"post_start"`
	PreStop     []Command `json:"pre_stop"`
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct{ Published string }

	Build, Configs, Secrets, Provider, Develop json.RawMessage
	PreStart                                   json.RawMessage `json:"pre_start"`
}

// NeedsCompose tells whether there is more to starting the service than its container and post_start.
func (s *Service) NeedsCompose() bool {
	return len(s.Configs)+len(s.Secrets)+len(s.Provider)+len(s.PreStart) > 0
}

// Model has Compose read the project.
func (c *Compose) Model(ctx context.Context) (*Model, error) {
	text, err := c.Run(ctx, "config", "--format", "json")
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("docker compose cannot read %s: %w", c.Files[0], err))
	}
	return parseModel(text)
}

// parseModel takes back Compose's doubling of each dollar sign, but keeps it for Part.
func parseModel(text string) (*Model, error) {
	m := &Model{}
	return m, errors.Join(json.Unmarshal([]byte(strings.ReplaceAll(text, "$$", "$")), m), json.Unmarshal([]byte(text), &m.whole))
}

// Definition gives a text that changes when a service's container must be made again.
func (m *Model) Definition(service string) string {
	keys := maps.Clone(m.whole.Services[service])
	delete(keys, "depends_on")
	parts := []any{keys}
	if m.Services[service].NetworkMode == "" {
		parts = append(parts, m.whole.Networks)
	}
	text, _ := json.Marshal(parts) // It was read from JSON.
	return string(text)
}

// Needs lists the services that one depends on, however indirectly.
func (m *Model) Needs(service string) []string {
	found, seen := []string{service}, map[string]bool{service: true}
	for i := 0; i < len(found); i++ {
		if s := m.Services[found[i]]; s != nil {
			for other := range s.DependsOn {
				if !seen[other] {
					found, seen[other] = append(found, other), true
				}
			}
		}
	}
	return found[1:]
}

// Part gives a Compose file with only some services. It joins the networks that exist as they are,
// since Compose would stop every container on one to change it.
func (m *Model) Part(services []string, existing []Network) ([]byte, error) {
	part := m.whole
	part.Services, part.Networks, part.Volumes = map[string]map[string]json.RawMessage{}, maps.Clone(part.Networks), map[string]json.RawMessage{}
	// moved holds the networks whose addresses are not yet those that the services count on.
	moved := map[string]bool{}
	for key, network := range m.whole.Networks {
		var name string
		var ipam struct{ Config []struct{ Subnet string } }
		_, _ = json.Unmarshal(network["name"], &name), json.Unmarshal(network["ipam"], &ipam) // Either may be absent.
		if i := slices.IndexFunc(existing, func(n Network) bool { return n.Name == name }); i >= 0 {
			part.Networks[key] = map[string]json.RawMessage{"name": network["name"], "external": json.RawMessage("true")}
			for _, config := range ipam.Config {
				subnet, _ := netip.ParsePrefix(config.Subnet) // Compose has checked it.
				moved[key] = moved[key] || !slices.Contains(existing[i].Subnets(), subnet)
			}
		}
	}
	var err error
	for _, name := range services {
		keys := maps.Clone(m.whole.Services[name])
		part.Services[name] = keys
		err = errors.Join(err, edit(keys, "depends_on", func(all *map[string]json.RawMessage) {
			maps.DeleteFunc(*all, func(other string, _ json.RawMessage) bool { return !slices.Contains(services, other) })
		}), edit(keys, "networks", func(all *map[string]map[string]json.RawMessage) {
			for key := range moved {
				if moved[key] {
					delete((*all)[key], "ipv4_address")
				}
			}
		}))
		if moved["default"] { // Nor is the project's DNS server there yet.
			delete(keys, "dns")
			err = errors.Join(err, edit(keys, "volumes", func(all *[]map[string]json.RawMessage) {
				*all = slices.DeleteFunc(*all, func(mount map[string]json.RawMessage) bool { return string(mount["target"]) == `"/etc/resolv.conf"` })
			}))
		}
		for _, mount := range m.Services[name].Volumes {
			if settings, named := m.whole.Volumes[mount.Source]; named {
				part.Volumes[mount.Source] = settings
			}
		}
	}
	data, failed := json.Marshal(part)
	return data, errors.Join(err, failed)
}

func edit[T any](keys map[string]json.RawMessage, key string, change func(*T)) (err error) {
	var value T
	if keys[key] != nil {
		if err = json.Unmarshal(keys[key], &value); err == nil {
			change(&value)
			keys[key], err = json.Marshal(value)
		}
	}
	return err
}
