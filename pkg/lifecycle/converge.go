package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// deployment is a rendering as Compose reads it.
type deployment struct {
	*Project
	compose *docker.Compose
	spec    *docker.Model
	// former is the rendering that the running containers come from, if that is known.
	former *docker.Model
	// whole is set if any container that spec lacks is to be removed.
	whole bool
}

func (p *Project) read(ctx context.Context, inv *inventory.Inventory) (d *deployment, err error) {
	d = &deployment{Project: p, compose: p.composeOf(inv)}
	if d.spec, err = d.compose.Model(ctx); err != nil {
		return nil, err
	}
	// Compose's override file may add services.
	known := map[string]bool{}
	for _, unit := range units(inv) {
		for _, service := range unit.Services() {
			known[service] = true
		}
	}
	for name := range d.spec.Services {
		if !known[name] {
			if inv.Shared == nil {
				inv.Shared = map[string]inventory.Shared{}
			}
			inv.Shared[name] = inventory.Shared{Role: model.RoleExtra}
		}
	}
	return d, nil
}

func (d *deployment) servicesOf(pods []*inventory.Pod) (services []string) {
	for _, pod := range pods {
		services = append(services, pod.Services()...)
	}
	return slices.DeleteFunc(services, func(name string) bool { return d.spec.Services[name] == nil })
}

// converge gives some pods containers that match their definition, starts them and waits.
func (d *deployment) converge(ctx context.Context, pods []*inventory.Pod) error {
	services := d.servicesOf(pods)
	before, err := d.Containers(ctx)
	if err != nil {
		return err
	}
	if err := d.build(ctx, services); err != nil {
		return err
	}
	images, err := d.pull(ctx, services)
	if err != nil {
		return err
	}
	if err := d.removeRebuilt(ctx, pods, before); err != nil {
		return err
	}
	if err := d.clear(ctx, services, before); err != nil || len(services) == 0 {
		return err
	}
	outdated := func(service string) bool {
		c, s := before[service], d.spec.Services[service]
		return c == nil || d.record.Made[c.ID] != d.digest(service) || c.Image != images[s.Image] || s.Build != nil || s.PullPolicy != "" && s.PullPolicy != "never"
	}
	var after map[string]*docker.Container
	if slices.ContainsFunc(services, outdated) {
		if err = d.freeSandboxes(ctx, slices.DeleteFunc(slices.Clone(services), func(s string) bool { return !outdated(s) }), before); err == nil {
			after, err = d.create(ctx, services, before)
		}
	} else {
		after, err = d.Containers(ctx)
	}
	if err != nil {
		return err
	}
	for _, service := range services {
		if c := after[service]; c != nil {
			d.record.Made[c.ID] = d.digest(service)
		}
	}
	if err := d.save(); err != nil {
		return err
	}
	r := d.newRollout(d.compose, d.spec, pods, after)
	err = r.run(ctx)
	for _, pod := range pods {
		if pod.Finite && len(pod.Marks) == 0 && pod.Workload != "" && podStatus(pod, r.seen).Ready {
			d.record.Finished[pod.Service] = pod.Revision
		}
	}
	return err
}

func (d *deployment) digest(service string) string {
	return kube.Hash(16, d.spec.Definition(service))
}

// pull comes before anything is stopped, so that a wrong tag takes nothing down. It gives the
// id of each image that was there.
func (d *deployment) pull(ctx context.Context, services []string) (ids map[string]string, err error) {
	ids = map[string]string{}
	wanted := map[string]string{}
	for _, name := range services {
		if s := d.spec.Services[name]; s.Image != "" && s.Build == nil {
			wanted[s.Image] = name
		}
	}
	var images, pulling []string
	for _, image := range slices.Sorted(maps.Keys(wanted)) {
		ids[image], err = d.Engine.ImageID(ctx, image)
		switch present := ids[image] != ""; {
		case err != nil:
			return nil, err
		case !present && d.spec.Services[wanted[image]].PullPolicy == "never":
			return nil, fmt.Errorf("service %s needs the image %s, which the engine lacks and may not pull: build or load it", wanted[image], image)
		case !present:
			images, pulling = append(images, image), append(pulling, wanted[image])
		}
	}
	if len(images) == 0 {
		return ids, nil
	}
	d.say("Pulling %s.", list(images))
	if _, err := d.compose.Run(ctx, append([]string{"--progress=quiet", "pull", "--"}, pulling...)...); err != nil {
		return nil, fmt.Errorf("pulling %s: %w", list(images), err)
	}
	return ids, nil
}

// clear stops what Compose would stop less well or not at all, and removes what is gone from the project.
func (d *deployment) clear(ctx context.Context, services []string, containers map[string]*docker.Container) error {
	byID := map[string]*docker.Container{}
	for _, c := range containers {
		byID[c.ID] = c
	}
	maps.DeleteFunc(d.record.Made, func(id, _ string) bool { return byID[id] == nil })
	var stopping, gone []*docker.Container
	broken := cutOff(containers)
	for _, service := range services {
		c := containers[service]
		if !c.Active() {
			continue
		}
		lost := slices.Contains(broken, c) && strings.HasPrefix(d.spec.Services[service].NetworkMode, "service:")
		if made := d.record.Made[c.ID]; lost || made != "" && made != d.digest(service) {
			stopping = append(stopping, c)
		}
	}
	for service, c := range containers {
		// A workload that has become a hook, or is suspended now, has a service but must not run.
		s := d.spec.Services[service]
		if d.whole && (s == nil || len(s.Profiles) > 0 && !d.isUsers(service) && c.Active() && c.HostConfig.RestartPolicy.Name == model.UnlessStopped && s.Restart != model.UnlessStopped) {
			gone = append(gone, c)
		}
	}
	if err := d.stopAll(ctx, slices.Concat(stopping, gone), d.former, d.spec); err != nil {
		return err
	}
	return d.remove(ctx, gone)
}

// freeSandboxes removes the containers that have joined those of some services, which Podman could
// not replace otherwise.
func (d *deployment) freeSandboxes(ctx context.Context, services []string, containers map[string]*docker.Container) error {
	if !d.Engine.Podman {
		return nil
	}
	replaced := map[string]bool{}
	for _, service := range services {
		if c := containers[service]; c != nil {
			replaced[c.ID] = true
		}
	}
	joining := slices.DeleteFunc(slices.Collect(maps.Values(containers)), func(c *docker.Container) bool { return !replaced[c.Joined()] })
	if err := d.stopAll(ctx, joining, d.former, d.spec); err != nil {
		return err
	}
	return d.remove(ctx, joining)
}

// removeScratch removes the emptyDirs of pods that are gone.
func (d *deployment) removeScratch(ctx context.Context) error {
	used := map[string]bool{}
	for _, service := range d.spec.Services {
		for _, m := range service.Volumes {
			used[d.Name+"_"+m.Source] = true
		}
	}
	volumes, err := d.Engine.Volumes(ctx)
	for _, volume := range volumes {
		if volume.Labels.Project() == d.Name && strings.HasPrefix(volume.Name, d.Name+"_"+model.ScratchPrefix) && !used[volume.Name] {
			_ = d.Engine.RemoveVolume(ctx, volume.Name) // One that a run of a CronJob still has stays.
		}
	}
	return err
}

// create has Compose make the containers. Compose hands the volumes of an image to the container
// that replaces another, so such a container is made once more, with none to inherit from.
func (d *deployment) create(ctx context.Context, services []string, before map[string]*docker.Container) (map[string]*docker.Container, error) {
	for {
		if err := d.compose.Create(ctx, services); err != nil {
			if strings.Contains(err.Error(), "Pool overlaps") {
				return nil, fmt.Errorf("another network on this engine has the project's addresses: set subnet in %s to a free range, such as 10.201.0.0/22", config.FileName)
			}
			return nil, err
		}
		after, err := d.Containers(ctx)
		if err != nil {
			return nil, err
		}
		var heirs []*docker.Container
		for _, service := range services {
			c, old := after[service], before[service]
			if c != nil && old != nil && c.ID != old.ID && !d.isUsers(service) && len(c.AnonymousVolumes()) > 0 {
				heirs = append(heirs, c)
			}
		}
		if before = nil; len(heirs) == 0 {
			return after, nil
		}
		if err := d.remove(ctx, heirs); err != nil {
			return nil, err
		}
	}
}

// cutOff lists the running containers whose sandbox has stopped since they joined it, even if it is back.
func cutOff(containers map[string]*docker.Container) (found []*docker.Container) {
	byID := map[string]*docker.Container{}
	for _, c := range containers {
		byID[c.ID] = c
	}
	for _, c := range containers {
		if sandbox := byID[c.Joined()]; c.Joined() != "" && c.Active() && (!sandbox.Running() || sandbox.State.StartedAt.After(c.State.StartedAt)) {
			found = append(found, c)
		}
	}
	return found
}
