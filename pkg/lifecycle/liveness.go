package lifecycle

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/model"
)

// watch probes one run of a container.
type watch struct {
	probes  model.Probes
	started time.Time
	cancel  func()
}

// watch gives each running container its probes, and ends those of the runs that are over.
func (s *supervisor) watch(ctx context.Context, p *Project, containers map[string]*docker.Container) {
	next := map[string]*watch{}
	for _, pod := range p.Pods {
		for _, own := range pod.Containers {
			c := containers[own.Service]
			if c == nil {
				continue
			}
			old, w := s.watches[c.ID], &watch{probes: own.Probes, started: c.State.StartedAt, cancel: func() {}}
			// A conversion that is not deployed yet may probe a port that this container does not have.
			if !p.isDeployed(pod, c) {
				if w.probes = (model.Probes{}); old != nil {
					w.probes = old.probes
				}
			}
			if old != nil && old.started.Equal(w.started) && reflect.DeepEqual(old.probes, w.probes) {
				next[c.ID] = old
				continue
			}
			if next[c.ID] = w; c.Running() && w.probes != (model.Probes{}) {
				var probing context.Context
				probing, w.cancel = context.WithCancel(ctx)
				s.work.Go(func() {
					if probe, failure := s.probeUntilDead(probing, c, w.probes); failure != nil {
						s.report(ctx, "Restarting "+own.Service, s.restart(ctx, pod, c, probe, failure))
					}
				})
			}
		}
	}
	for id, w := range s.watches {
		if next[id] != w {
			w.cancel()
		}
	}
	s.watches = next
}

// isDeployed tells whether a container is that of a pod as the project now has it.
func (p *Project) isDeployed(pod *inventory.Pod, c *docker.Container) bool {
	last, release := p.record.Releases[pod.Release], p.Release(pod.Release)
	return release == nil || c.Created.After(release.Changed) || last != nil && last.Pods[pod.Service] == pod.Revision
}

// probeUntilDead gives the probe that has failed often enough, or nothing once the run is over.
func (s *supervisor) probeUntilDead(ctx context.Context, c *docker.Container, probes model.Probes) (*model.Probe, error) {
	for _, probe := range []*model.Probe{probes.Startup, probes.Liveness} {
		if probe == nil {
			continue
		}
		pause := min(time.Until(c.State.StartedAt.Add(probe.Delay)), probe.Delay)
		for failures := 0; ; {
			if sleep(ctx, pause) != nil {
				return nil, nil
			}
			began := time.Now()
			err := s.engine.Check(ctx, c.ID, probe.Command, probe.Timeout)
			pause = probe.Period - time.Since(began)
			if err == nil && probe == probes.Startup {
				break
			}
			// As with the kubelet, a probe that could not be run counts for nothing.
			switch exit := (*docker.ExitError)(nil); {
			case err == nil:
				failures = 0
			case errors.Is(err, docker.ErrProbeTimeout), errors.As(err, &exit) && !strings.Contains(exit.Output, "OCI runtime exec failed"):
				if failures++; failures >= probe.Failures {
					return probe, err
				}
			case errors.Is(err, docker.ErrGone):
				return nil, nil
			}
		}
	}
	return nil, nil
}

// backOff is the kubelet's: none at first, then 10 seconds, doubled up to 5 minutes. Ten good minutes end it.
func backOff(last, uptime time.Duration) (now, next time.Duration) {
	if uptime > 10*time.Minute {
		last = 0
	}
	return last, min(max(2*last, 10*time.Second), 5*time.Minute)
}

// restart stops a container with its hook and its grace period, and starts it again in its pod.
func (s *supervisor) restart(ctx context.Context, pod *inventory.Pod, c *docker.Container, probe *model.Probe, failure error) error {
	p := s.current.Load()
	_, stopping := s.stopping.Load(c.ID)
	if now, err := p.Engine.Inspect(ctx, c.ID); err != nil || stopping || !now.Running() || !now.State.StartedAt.Equal(c.State.StartedAt) {
		return nil //nolint:nilerr // Something else ends this run, such as a backup.
	}
	stored, _ := s.backOffs.LoadOrStore(c.ID, time.Duration(0))
	pause, next := backOff(stored.(time.Duration), time.Since(c.State.StartedAt))
	s.backOffs.Store(c.ID, next)
	p.say("Restarting service %s of pod %s, whose probe fails: %s", c.Service(), pod.Name, docker.LastLines(p.Mask(failure.Error()), 3))
	service := &docker.Service{}
	if spec, err := p.Compose().Model(ctx); err == nil && spec.Services[c.Service()] != nil { // Without it, no hook runs.
		service = spec.Services[c.Service()]
	}
	if probe.Grace != nil {
		c.Config.StopTimeout = probe.Grace
	}
	// A supervisor that is stopping must not leave the container stopped.
	sure := context.WithoutCancel(ctx)
	if err := p.stop(sure, c, service); err != nil {
		return err
	}
	_ = sleep(ctx, pause)
	err := p.Engine.Start(sure, c)
	for _, hook := range service.PostStart {
		if err == nil {
			err = p.Engine.Exec(sure, c.ID, hook)
		}
	}
	if errors.Is(err, docker.ErrGone) {
		return nil
	}
	return err
}
