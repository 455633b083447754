package lifecycle

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
)

// remove removes containers. What their images have asked for goes with them, unless they are the user's own.
func (p *Project) remove(ctx context.Context, containers []*docker.Container) error {
	// Podman removes no container whose network another has joined.
	joining := slices.DeleteFunc(slices.Clone(containers), func(c *docker.Container) bool { return c.Joined() == "" })
	if err := p.removeAtOnce(ctx, joining); err != nil {
		return err
	}
	return p.removeAtOnce(ctx, slices.DeleteFunc(slices.Clone(containers), func(c *docker.Container) bool { return c.Joined() != "" }))
}

func (p *Project) removeAtOnce(ctx context.Context, containers []*docker.Container) error {
	var removals errgroup.Group
	removals.SetLimit(8)
	ofPods := p.PodServices()
	for _, c := range containers {
		_, shared := p.Shared[c.Service()]
		ours := ofPods[c.Service()] || shared && !p.isUsers(c.Service())
		removals.Go(func() error {
			if err := p.Engine.Remove(ctx, c.ID); err != nil || !ours {
				return err
			}
			for _, volume := range c.AnonymousVolumes() {
				_ = p.Engine.RemoveVolume(ctx, volume) // One that another container shares stays.
			}
			return nil
		})
	}
	return removals.Wait()
}

// stopAll stops containers side by side, as the deletion of their pods does. Sidecars follow the
// containers that they serve, and helpers come last: a preStop hook may need a forwarder.
func (p *Project) stopAll(ctx context.Context, containers []*docker.Container, specs ...*docker.Model) error {
	turns := map[string]int{}
	for _, unit := range units(p.Inventory) {
		main := slices.IndexFunc(unit.Containers, func(c inventory.Container) bool { return c.Service == unit.Service })
		for _, c := range unit.Containers[:max(main, 0)] {
			turns[c.Service] = 1
		}
		for _, helper := range unit.Helpers {
			turns[helper] = 2
		}
		if p.isPlumbing(unit) {
			turns[unit.Service] = 2
		}
	}
	for turn := range 3 {
		var stops errgroup.Group
		for _, c := range containers {
			if turns[c.Service()] != turn || !c.Active() {
				continue
			}
			service := &docker.Service{}
			if i := slices.IndexFunc(specs, func(m *docker.Model) bool { return m != nil && m.Services[c.Service()] != nil }); i >= 0 {
				service = specs[i].Services[c.Service()]
			}
			stops.Go(func() error { return p.stop(ctx, c, service) })
		}
		if err := stops.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// stop runs the preStop hook within the grace period, and gives the container what is left of it.
func (p *Project) stop(ctx context.Context, c *docker.Container, service *docker.Service) error {
	const dockersDefault, leastAfterHook = 10, 2 * time.Second
	seconds := dockersDefault
	if c.Config.StopTimeout != nil {
		seconds = *c.Config.StopTimeout
	}
	for _, hook := range service.PreStop {
		// The wrapper of a pod's hook has the whole period, of which the container's own may be a part.
		for _, word := range hook.Args[:min(len(hook.Args), 2)] {
			if within, found := strings.CutPrefix(word, "--within="); found {
				seconds, _ = strconv.Atoi(within) // It is ours.
			}
		}
	}
	grace := time.Duration(seconds) * time.Second
	if c.Running() && len(service.PreStop) > 0 {
		began := time.Now()
		bounded, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		for _, hook := range service.PreStop {
			_ = p.Engine.Exec(bounded, c.ID, hook) // The container is stopped whatever the hook does.
		}
		grace = max(grace-time.Since(began), min(grace, leastAfterHook))
	}
	return p.Engine.Stop(ctx, c.ID, grace)
}
