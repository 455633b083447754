package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/model"
)

// Compose's own start gives up on a container that crashes or is slow, looks at its dependencies only
// twice a second, and starts every finished one-shot again. So containers that Compose has made are
// started here, in the order of their depends_on.

// A container with no probe is ready once it has stayed up for a moment, or for longer after a crash.
const (
	steady           = 300 * time.Millisecond
	steadyAfterCrash = 3 * time.Second
)

// task is one service on its way to being ready or complete.
type task struct {
	inventory.Container
	*docker.Service
	name string
	pod  *inventory.Pod
	id   string
	// start is set if the container must be started. mayEnd is set for one of the user's, whose end is no failure.
	start, mayEnd bool
	// started is closed once it runs and its hook has returned, and settled once it is ready or complete.
	started, settled chan struct{}
	settle           sync.Once
}

// rollout starts some services, and waits for them.
type rollout struct {
	*Project
	compose *docker.Compose
	tasks   map[string]*task
	pods    []*inventory.Pod

	mu   sync.Mutex
	seen map[string]observation
}

func (p *Project) newRollout(compose *docker.Compose, spec *docker.Model, pods []*inventory.Pod, containers map[string]*docker.Container) *rollout {
	r := &rollout{Project: p, compose: compose, pods: pods, tasks: map[string]*task{}, seen: map[string]observation{}}
	for _, pod := range pods {
		for _, name := range pod.Services() {
			service, c := spec.Services[name], containers[name]
			if service == nil || c == nil { // An override has scaled it to nothing.
				continue
			}
			t := &task{Service: service, name: name, pod: pod, id: c.ID, started: make(chan struct{}), settled: make(chan struct{})}
			t.Container = inventory.Container{Name: name, OneShot: service.Restart == ""}
			if i := slices.IndexFunc(pod.Containers, func(c inventory.Container) bool { return c.Service == name }); i >= 0 {
				t.Container = pod.Containers[i]
			}
			t.Probed, t.mayEnd = service.Healthcheck != nil, p.isUsers(name) || service.Restart == "" || service.Restart == "no"
			t.OneShot = t.OneShot && !slices.Contains(pod.Helpers, name)
			t.start = !c.Active() || c.State.Status == "paused"
			r.tasks[name], r.seen[name] = t, observation{Container: c}
		}
	}
	for _, t := range r.tasks {
		for name, dependency := range t.DependsOn {
			if other := r.tasks[name]; other != nil {
				other.OneShot = other.OneShot || dependency.Condition == string(model.Completed)
				other.Probed = other.Probed || dependency.Condition == string(model.Healthy)
			}
		}
	}
	r.spareFinished()
	return r
}

// isUsers tells whether a service is from dekube.yaml, an extension or Compose's override file.
func (p *Project) isUsers(service string) bool { return p.Shared[service].Role == model.RoleExtra }

// spareFinished leaves a one-shot that has succeeded alone, unless it prepares something that starts.
func (r *rollout) spareFinished() {
	var starting []*task
	for name, t := range r.tasks {
		if t.OneShot && r.seen[name].Succeeded() && !r.isUsers(name) {
			t.start = r.isJob(t) && r.mayRunAgain(t.pod)
		}
		if t.start {
			starting = append(starting, t)
		}
	}
	for ; len(starting) > 0; starting = starting[1:] {
		for name := range starting[0].DependsOn {
			other := r.tasks[name]
			if other == nil || other.start || !other.OneShot || r.isJob(other) {
				continue
			}
			// A container that is only restarted does not get its init containers again, unless its sandbox is.
			if other.pod == starting[0].pod || r.isPlumbing(other.pod) {
				other.start, starting = true, append(starting, other)
			}
		}
	}
}

func (r *rollout) isJob(t *task) bool {
	return t.pod.Finite && t.pod.Workload != "" && t.OneShot && !t.Init && t.Container.Service != ""
}

// run returns when every service is ready or complete, when one fails for good, or when the context ends.
func (r *rollout) run(ctx context.Context) error {
	defer r.show(ctx)()
	for first := true; ; first = false {
		group, running := errgroup.WithContext(ctx)
		for _, t := range r.tasks {
			group.Go(func() error {
				if first {
					if err := r.begin(running, t); err != nil {
						return err
					}
				}
				err := r.await(running, t)
				if err == nil {
					r.catchUp(running, t)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return r.explain(ctx, err)
		}
		// One that was ready early may have crashed while the others took their time.
		if still, err := r.stillReady(ctx); still || err != nil {
			return err
		}
	}
}

func (r *rollout) stillReady(ctx context.Context) (bool, error) {
	for name, t := range r.tasks {
		before := r.seen[name]
		if t.OneShot {
			continue
		}
		c, err := r.Engine.Inspect(ctx, t.id)
		if err != nil {
			return false, r.explain(ctx, err)
		}
		if c.State.Status != before.State.Status || !c.State.StartedAt.Equal(before.State.StartedAt) {
			return false, nil
		}
	}
	return true, nil
}

func (r *rollout) begin(ctx context.Context, t *task) error {
	if !t.start {
		close(t.started)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(t.DependsOn)) {
		other := r.tasks[name]
		if other == nil {
			continue
		}
		gate := other.settled
		if t.DependsOn[name].Condition == string(model.Started) {
			gate = other.started
		}
		select {
		case <-gate:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := r.startContainer(ctx, t); err != nil {
		return &failure{t, "cannot start: " + r.startRemedy(t, err).Error()}
	}
	close(t.started)
	return nil
}

func (r *rollout) startContainer(ctx context.Context, t *task) error {
	if t.NeedsCompose() {
		return r.compose.Start(ctx, t.name)
	}
	if err := r.Engine.Start(ctx, r.last(t).Container); err != nil {
		return err
	}
	for _, hook := range t.PostStart {
		if err := r.postStart(ctx, t, hook); err != nil {
			return err
		}
	}
	return nil
}

// postStart runs a hook until it succeeds. Like the kubelet, it restarts a container whose hook fails.
func (r *rollout) postStart(ctx context.Context, t *task, hook docker.Command) error {
	for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
		failed := r.Engine.Exec(ctx, t.id, hook)
		if failed == nil {
			return nil
		}
		c, err := r.Engine.Inspect(ctx, t.id)
		switch {
		case err != nil:
			return err
		case t.OneShot && c.Succeeded():
			return nil
		case t.OneShot || t.Container.Service == "":
			return fmt.Errorf("its postStart hook failed: %w", failed)
		}
		r.note(t, observation{Container: c, probe: "its postStart hook failed: " + failed.Error()})
		if c.Running() {
			err = r.stop(ctx, c, t.Service)
		}
		if err = errors.Join(err, sleep(ctx, pause)); err == nil {
			err = r.Engine.Start(ctx, c)
		}
		if err != nil {
			return err
		}
	}
}

// await watches a container, often at first and then less so.
func (r *rollout) await(ctx context.Context, t *task) error {
	began := time.Now()
	for {
		c, err := r.Engine.Inspect(ctx, t.id)
		if err != nil {
			return fmt.Errorf("service %s: %w", t.name, err)
		}
		o, probeErr := r.observe(ctx, c, t.Probed && !t.OneShot)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if wait := unsteadyFor(c, began); o.passing && !t.Probed && !t.OneShot && wait > 0 {
			o.passing = false
		}
		r.note(t, o)
		switch {
		case o.passing && !t.OneShot, c.Succeeded() && (t.OneShot || t.mayEnd):
			t.settle.Do(func() { close(t.settled) })
			return nil
		case !c.Active():
			_, reason := o.trouble(t.OneShot)
			return &failure{t, reason}
		case r.edited != nil && !t.pod.Finite && time.Since(began) > time.Second && r.edited(): // The edit may be what mends it.
			return errEdited
		case t.pod.Deadline > 0 && t.OneShot && time.Since(began) > time.Duration(t.pod.Deadline)*time.Second:
			return errors.Join(&failure{t, "has run past activeDeadlineSeconds (DeadlineExceeded)"}, r.stop(ctx, c, t.Service))
		}
		const soonest, latest, afterTimeout = 30 * time.Millisecond, time.Second, 5 * time.Second
		pause := min(soonest+time.Since(began)/10, latest)
		if errors.Is(probeErr, docker.ErrProbeTimeout) { // It may still be running, and more would pile up.
			pause = afterTimeout
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// unsteadyFor is how much longer a container with no probe must stay up.
func unsteadyFor(c *docker.Container, watchedSince time.Time) time.Duration {
	needed := steady
	if c.RestartCount > 0 {
		needed = steadyAfterCrash
	}
	up := time.Since(c.State.StartedAt)
	if up < 0 { // The engine's clock is ahead of this one.
		up = time.Since(watchedSince)
	}
	return needed - up
}

func (r *rollout) note(t *task, o observation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen[t.name] = o
}

func (r *rollout) last(t *task) observation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[t.name]
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
