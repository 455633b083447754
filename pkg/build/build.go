// Package build applies the build key of dekube.yaml: the containers of an image get a local build of it.
package build

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var unused = report.Code{
	ID: "build-unused", Severity: report.Warning,
	Title:  "An entry under build in dekube.yaml names an image that no container has",
	Remedy: "Write the image's name as the input does.",
}

// registry starts the name of each local build. No registry can have a name under .invalid, so the
// image is nobody else's, and can be neither pulled nor pushed.
const registry = "dekube.invalid/"

// Apply gives each service whose image is under build the local one. It comes after the overrides,
// which may have set an image.
func Apply(project *model.Project, cfg *config.Config, oneHost bool, r *report.Report) error {
	if len(cfg.Build) == 0 {
		return nil
	}
	if !oneHost {
		return cfg.Errorf([]string{"build"}, "a stack's nodes cannot build: push the image to a registry, and remove this key")
	}
	users := map[string][]*model.Service{}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		if _, own := service.Other["build"]; !own {
			repository := config.Repository(service.Image)
			users[repository] = append(users[repository], service)
		}
	}
	for _, image := range slices.Sorted(maps.Keys(cfg.Build)) {
		repository := config.Repository(image)
		if len(users[repository]) == 0 {
			r.Add(unused, cfg.At("build", image), "build."+image, "the nearest is %q", config.Nearest(repository, slices.Sorted(maps.Keys(users))))
			continue
		}
		if err := replace(users[repository], localName(project.Name, repository), cfg.Build[image]); err != nil {
			return err
		}
	}
	return nil
}

// localName is apart from other projects' builds, and from that of an image with the same last name.
func localName(project, repository string) string {
	return registry + path.Base(repository) + ":" + kube.Hash(8, project, repository)
}

// trigger is one entry of Compose's develop.watch.
type trigger struct {
	Action string   `yaml:"action"`
	Path   string   `yaml:"path"`
	Target string   `yaml:"target,omitempty"`
	Ignore []string `yaml:"ignore,omitempty"`
}

// replace has one of the services build the image, since Compose builds once for each that says how.
// That is one which every start has and, if it can be, one that stays, for Compose's watch to replace.
func replace(services []*model.Service, image string, build config.Build) error {
	rank := func(s *model.Service) int {
		switch {
		case len(s.Profiles) > 0:
			return 2
		case s.Origin.OneShot || s.Origin.Role == model.RoleHelper:
			return 1
		}
		return 0
	}
	builder := slices.MinFunc(services, func(a, b *model.Service) int { return cmp.Compare(rank(a), rank(b)) })
	var syncs []trigger
	rebuild := trigger{Action: "rebuild", Path: build.Context}
	for _, sync := range build.Sync {
		syncs = append(syncs, trigger{Action: "sync", Path: sync.Path, Target: sync.Target})
		if inner, err := filepath.Rel(build.Context, sync.Path); err == nil && filepath.IsLocal(inner) {
			rebuild.Ignore = append(rebuild.Ignore, filepath.ToSlash(inner))
		}
	}
	build.Sync = nil
	for _, service := range services {
		service.Image, service.PullPolicy = image, "never"
		watch := syncs
		if service == builder {
			if err := set(service, "build", build); err != nil {
				return err
			}
			if !slices.Contains(rebuild.Ignore, ".") {
				watch = append(slices.Clone(syncs), rebuild)
			}
		}
		if _, own := service.Other["develop"]; !own && len(watch) > 0 && rank(service) == 0 {
			if err := set(service, "develop", map[string][]trigger{"watch": watch}); err != nil {
				return err
			}
		}
	}
	return nil
}

func set(service *model.Service, key string, value any) error {
	var n yaml.Node
	if err := n.Encode(value); err != nil {
		return err
	}
	return service.Set(key, &n)
}
