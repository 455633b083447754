package lifecycle

import (
	"context"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"fmt"
	"maps"
	"slices"
)

// build makes the images that some services need, through whichever service says how: a hook may run
// before the pod that has the build key. Each is built once in a run, and before anything is stopped.
func (d *deployment) build(ctx context.Context, services []string) error {
	needed := map[string]bool{}
	for _, name := range services {
		needed[d.spec.Services[name].Image] = true
	}
	var builders []string
	for _, name := range slices.Sorted(maps.Keys(d.spec.Services)) {
		if s := d.spec.Services[name]; s.Build != nil && s.Image != "" && s.PullPolicy == "never" && needed[s.Image] && !slices.Contains(d.built, s.Image) {
			builders, d.built = append(builders, name), append(d.built, s.Image)
		}
	}
	if len(builders) == 0 {
		return nil
	}
	d.say("Building the image of %s.", list(builders))
	if _, err := d.compose.Run(ctx, append([]string{"build", "--"}, builders...)...); err != nil {
		return fmt.Errorf("building the image of %s: %w: `docker compose build` shows all of its output", list(builders), err)
	}
	return nil
}

// removeRebuilt removes each pod that has an earlier build in some container. Compose would replace that
// container alone, and leave what the old init containers have prepared.
func (d *deployment) removeRebuilt(ctx context.Context, pods []*inventory.Pod, containers map[string]*docker.Container) (err error) {
	ids := map[string]string{}
	for _, image := range d.built {
		if ids[image], err = d.Engine.ImageID(ctx, image); err != nil {
			return err
		}
	}
	var outdated []*docker.Container
	for _, pod := range pods {
		if pod.Finite || !slices.ContainsFunc(pod.Services(), func(service string) bool {
			c := containers[service]
			return c != nil && ids[c.Config.Image] != "" && ids[c.Config.Image] != c.Image
		}) {
			continue
		}
		for _, service := range pod.Services() {
			if c := containers[service]; c != nil {
				outdated = append(outdated, c)
				delete(containers, service)
			}
		}
	}
	if err := d.stopAll(ctx, outdated, d.former, d.spec); err != nil {
		return err
	}
	return d.remove(ctx, outdated)
}
