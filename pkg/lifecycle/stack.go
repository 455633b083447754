package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"dekube/pkg/docker"
)

func (p *Project) notForStacks(command, instead string) error {
	return fmt.Errorf("%s does not work for a stack on Swarm: use %s", command, instead)
}

// deployStack runs the command that the conversion gives, and waits for the services that keep running.
func (u *upper) deployStack(ctx context.Context) error {
	if u.Copy != "" {
		return u.notForStacks("--project-name", "another folder, with another name in its dekube.yaml")
	}
	if swarm, err := docker.Run(ctx, "", "info", "--format", "{{.Swarm.ControlAvailable}}"); err != nil || strings.TrimSpace(swarm) != "true" {
		return errors.Join(errors.New("this engine is no manager of a Swarm: run `docker swarm init`, or choose a manager with DOCKER_HOST"), err)
	}
	if u.candidate != nil {
		if err := u.candidate.Commit(ctx, nil); err != nil {
			return err
		}
	}
	if err := u.save(); err != nil {
		return err
	}
	deploy := exec.CommandContext(ctx, "sh", "-c", u.Deploy)
	deploy.Dir = u.root
	if text, err := deploy.CombinedOutput(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("deploying the stack: %w\n%s", err, docker.LastLines(string(text), 5)))
	}
	u.say("Deployed the stack %s.", u.Name)
	lasting := map[string]bool{}
	for _, unit := range units(u.Inventory) {
		for _, c := range unit.Containers {
			lasting[u.Name+"_"+c.Service] = !c.OneShot
		}
	}
	var waiting []string
	// An update shows only a moment after the deployment, so one look is not enough.
	for calm := 0; calm < 2; calm++ {
		err := sleep(ctx, 500*time.Millisecond)
		var services []docker.StackService
		if err == nil {
			services, err = u.Engine.StackServices(ctx, u.Name)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("not ready in time: %s; `docker stack ps --no-trunc %s` says why", list(waiting), u.Name)
		} else if err != nil {
			return err
		}
		waiting = nil
		for _, s := range services {
			switch state := s.UpdateStatus.State; {
			case !lasting[s.Spec.Name]:
			case state == "paused":
				return fmt.Errorf("service %s: %s", s.Spec.Name, s.UpdateStatus.Message)
			case state == "updating" || s.ServiceStatus.RunningTasks < s.ServiceStatus.DesiredTasks:
				waiting, calm = append(waiting, s.Spec.Name), -1
			}
		}
		slices.Sort(waiting)
	}
	return nil
}

// removeStack waits until the networks are gone too, since a deployment before that fails.
func (p *Project) removeStack(ctx context.Context) error {
	if _, err := docker.Run(ctx, "", "stack", "rm", p.Name); err != nil {
		return fmt.Errorf("removing the stack: %w", err)
	}
	const patience = 5 * time.Minute
	for began := time.Now(); time.Since(began) < patience; {
		networks, err := p.Engine.Networks(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(networks, func(n docker.Network) bool { return n.Labels.Project() == p.Name }) {
			p.say("%s is down.", p.Name)
			return nil
		}
		if err := sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("the stack is removed, but its networks are still in use after %s: see `docker network ls`", patience)
}
