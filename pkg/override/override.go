// Package override applies the overrides and services of dekube.yaml to a project, and fills in
// their placeholders.
package override

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/yamltree"
)

var (
	overrideUnused = report.Code{
		ID: "override-unused", Severity: report.Warning,
		Title:  "An override names a service that the project does not have",
		Remedy: "Correct the name, or move the entry under services to add a service.",
	}
	serviceReplaced = report.Code{
		ID: "service-replaced", Severity: report.Note,
		Title:  "A service in dekube.yaml takes the place of a converted one of the same name",
		Remedy: "Move the entry under overrides to change only some keys.",
	}
)

// Apply adds the user's services, and merges each override into its service.
func Apply(project *model.Project, cfg *config.Config, objects *manifest.Set, r *report.Report) error {
	services, p := project.Services, placeholders{cfg, objects}
	for _, name := range slices.Sorted(maps.Keys(cfg.Services)) {
		given := cfg.Services[name]
		if given.Kind != yaml.MappingNode {
			continue
		}
		if services[name] != nil {
			r.Add(serviceReplaced, cfg.At("services", name), "services."+name, "")
		}
		services[name] = &model.Service{}
		if err := p.edit(services[name], nil, (*model.Service).Set, "services", name, &given); err != nil {
			return err
		}
	}
	names, deleted := project.ServiceNames(), map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(cfg.Overrides)) {
		if services[key] == nil && (!config.IsPattern(key) || !slices.ContainsFunc(names, config.Patterns{key}.Match)) {
			r.Add(overrideUnused, cfg.At("overrides", key), "overrides."+key, "the nearest name is %q", config.Nearest(key, names))
		}
	}
	for _, name := range names {
		keys, gone := entriesFor(cfg, name)
		if deleted[name] = gone; gone {
			delete(services, name)
		}
		for _, key := range keys {
			if err := p.merge(services[name], project.NetworkOwner(services[name]), key, new(cfg.Overrides[key])); err != nil {
				return err
			}
		}
	}
	for _, service := range services {
		maps.DeleteFunc(service.DependsOn, func(name string, _ model.Dependency) bool {
			// A name that only the user has written is for Compose to judge.
			return services[name] == nil && (!service.Overridden["depends_on."+name] || deleted[name])
		})
		service.Origin.Role = cmp.Or(service.Origin.Role, model.RoleExtra)
		if err := rotateLogs(service); err != nil {
			return err
		}
		for _, m := range service.Volumes {
			if _, declared := project.Volumes[m.Source]; !declared && m.Source != "" && !model.IsBind(m.Source) && !model.HasVariable(m.Source) {
				project.Volumes[m.Source] = cfg.Volumes[m.Source].Settings
			}
		}
	}
	return nil
}

// entriesFor lists the keys of overrides that are merged into a service, in order, or tells that the
// last of those that match deletes it.
func entriesFor(cfg *config.Config, name string) (keys []string, deleted bool) {
	keys = slices.DeleteFunc(slices.Clone(cfg.OverridePatterns), func(pattern string) bool { return !config.Patterns{pattern}.Match(name) })
	if _, exact := cfg.Overrides[name]; exact {
		keys = append(keys, name)
	}
	isDeletion := func(key string) bool { return deletes(new(cfg.Overrides[key])) }
	if len(keys) > 0 && isDeletion(keys[len(keys)-1]) {
		return nil, true
	}
	return slices.DeleteFunc(keys, isDeletion), false
}

// deletes tells null from a key with nothing after it, which is an entry whose lines are commented out.
func deletes(override *yaml.Node) bool { return override.Value != "" }

// Preview gives a service as it will be after its override, for the steps that come before. It is nil
// if the override deletes the service. Secrets' placeholders stay, and faults are left to Apply.
func Preview(cfg *config.Config, name string, service *model.Service) *model.Service {
	return placeholders{cfg: cfg}.preview(name, service)
}

// Alone gives what the overrides set for a service, with the values of Secrets filled in.
func Alone(cfg *config.Config, objects *manifest.Set, name string) *model.Service {
	return cmp.Or(placeholders{cfg, objects}.preview(name, &model.Service{}), &model.Service{})
}

func (p placeholders) preview(name string, service *model.Service) *model.Service {
	keys, deleted := entriesFor(p.cfg, name)
	switch {
	case deleted:
		return nil
	case len(keys) == 0:
		return service
	}
	preview := service.Clone()
	for _, key := range keys {
		_ = p.merge(preview, nil, key, new(p.cfg.Overrides[key]))
	}
	return preview
}

// Given previews what dekube.yaml alone says of each service, under services and under overrides.
func Given(cfg *config.Config) (all []*model.Service) {
	for _, section := range []map[string]yaml.Node{cfg.Services, cfg.Overrides} {
		for name, keys := range section {
			all = append(all, &model.Service{})
			_ = placeholders{cfg: cfg}.merge(all[len(all)-1], nil, name, &keys)
		}
	}
	return all
}

// merge applies an override. owner is the service whose network this one joins, if any.
func (p placeholders) merge(service, owner *model.Service, name string, override *yaml.Node) error {
	if mode := yamltree.Child(override, "network_mode"); mode != nil {
		if owner = nil; mode.Tag != "!!null" {
			service.Networks, service.ExternalLinks = nil, nil // Compose takes one or the other.
		}
	}
	// The user's list replaces the volumes, but a probe or a wrapped command cannot run without ours.
	tools := slices.DeleteFunc(slices.Clone(service.Volumes), func(m model.Mount) bool { return !strings.HasPrefix(m.Target, model.ToolsPath) })
	err := p.edit(service, owner, (*model.Service).Merge, "overrides", name, override)
	if service.Origin.Role != model.RoleHelper {
		for _, m := range tools {
			service.Mount(m)
		}
	}
	return err
}

// edit sets each key of an entry of dekube.yaml on a service or, if it is about the network, on its owner.
func (p placeholders) edit(service, owner *model.Service, set func(*model.Service, string, *yaml.Node) error, section, name string, entry *yaml.Node) error {
	for pair := range slices.Chunk(entry.Content, 2) {
		key, target := pair[0].Value, service
		if owner != nil && slices.Contains(model.NetworkKeys, key) {
			target = owner
		}
		value, err := p.fillKey(target, key, pair[1])
		if err == nil {
			err = set(target, key, value)
		}
		if err != nil {
			return p.cfg.Errorf([]string{section, name, key}, "%v", err)
		}
	}
	return nil
}

// fillKey fills in the value of a key, and marks on the service what it sets and what is private.
func (p placeholders) fillKey(service *model.Service, key string, value *yaml.Node) (*yaml.Node, error) {
	filled, secret, err := p.fillTree(value)
	if secret {
		service.Hide(key)
	}
	if service.Overridden == nil {
		service.Overridden = map[string]bool{}
	}
	service.Overridden[key] = true
	if entries := model.Normalize(key, value); entries.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(entries.Content, 2) {
			service.Overridden[key+"."+pair[0].Value] = true
			if _, secret, _ := p.fillTree(pair[1]); secret {
				service.Hide(key + "." + pair[0].Value)
			}
		}
	}
	return filled, err
}
