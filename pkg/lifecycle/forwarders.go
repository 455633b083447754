package lifecycle

import (
	"context"
	"slices"

	"dekube/pkg/docker"
	"dekube/pkg/scripts"
)

// catchUp waits until a forwarder has noticed that its pods are ready, so that the first request after
// `up` is served. It does nothing for any other service.
func (r *rollout) catchUp(ctx context.Context, t *task) {
	const script = scripts.Path + "forward"
	if !slices.ContainsFunc(t.Volumes, func(m struct{ Type, Source, Target string }) bool { return m.Target == script }) {
		return
	}
	changed := t.start
	for _, other := range r.tasks {
		if other.DependsOn[t.name].Condition == "" {
			continue
		}
		select {
		case <-other.settled:
			changed = changed || other.start
		case <-ctx.Done():
			return
		}
	}
	if changed {
		// A Service whose port nothing listens on fails no install on Kubernetes either.
		_ = r.Engine.Exec(ctx, t.id, docker.Command{Args: []string{"sh", script, "await"}})
	}
}
