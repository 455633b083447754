package docker

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// Labels are those of a network or a volume.
type Labels map[string]string

// Project is the Compose project or the stack that has made it, if any.
func (l Labels) Project() string { return l[projectLabel] + l[stackLabel] }

// Network is one of the engine's.
type Network struct {
	ID, Name string
	Labels   Labels
	IPAM     struct{ Config []struct{ Subnet string } }
}

// Subnets lists the network's.
func (n Network) Subnets() (subnets []netip.Prefix) {
	for _, config := range n.IPAM.Config {
		if subnet, err := netip.ParsePrefix(config.Subnet); err == nil {
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}

// Networks lists all of the engine's.
func (e *Engine) Networks(ctx context.Context) (all []Network, err error) {
	err = e.call(ctx, "GET /networks", nil, &all)
	return all, err
}

// RemoveNetwork removes one that no container is on.
func (e *Engine) RemoveNetwork(ctx context.Context, id string) error {
	return e.remove(ctx, "/networks/"+id)
}

// ImageID gives the id of an image, or "" if the engine lacks it.
func (e *Engine) ImageID(ctx context.Context, image string) (string, error) {
	var found struct{ ID string }
	err := e.call(ctx, "GET /images/"+url.PathEscape(image)+"/json", nil, &found)
	if errors.Is(err, ErrGone) {
		return "", nil
	}
	return found.ID, err
}

// StackService is a service of a Swarm.
type StackService struct {
	CreatedAt time.Time
	Spec      struct {
		Name         string
		TaskTemplate struct {
			ContainerSpec struct{ Mounts []struct{ Source string } }
		}
	}
	UpdateStatus  struct{ State, Message string }
	ServiceStatus struct{ RunningTasks, DesiredTasks int }
}

// Mounts tells whether the service's tasks have a named volume.
func (s StackService) Mounts(volume string) bool {
	return slices.Contains(s.Spec.TaskTemplate.ContainerSpec.Mounts, struct{ Source string }{volume})
}

// StackServices lists those of a stack.
func (e *Engine) StackServices(ctx context.Context, stack string) (all []StackService, err error) {
	err = e.call(ctx, "GET /services?status=true&"+labelled(stackLabel, stack), nil, &all)
	return all, err
}
