package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // Windows and small servers have no time zones of their own.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
)

// appointment is the next run of a CronJob's pod. Its time is zero if there is none.
type appointment struct {
	text     string
	schedule cron.Schedule
	at       time.Time
	// end stops the last run, which closes ended when it is over.
	end   context.CancelCauseFunc
	ended chan struct{}
}

// scheduledLabel marks the containers that a supervisor has started, and so may remove.
const scheduledLabel = "dekube.scheduled"

var errReplaced = errors.New("the next run has replaced it")

// fireDue starts the runs whose time has come. Of several that were missed, it starts one.
func (s *supervisor) fireDue(ctx context.Context, now time.Time) {
	p, next := s.current.Load(), map[string]*appointment{}
	for _, pod := range p.Pods {
		if pod.Cron == nil {
			continue
		}
		a := s.due[pod.Service]
		if a == nil {
			a = &appointment{}
		}
		if next[pod.Service] = a; a.text != pod.Cron.Schedule {
			var err error
			a.text, a.at = pod.Cron.Schedule, time.Time{}
			if a.schedule, err = parseSchedule(a.text); err != nil {
				p.say("%s never fires, since its schedule is faulty: %v", pod.Workload, err)
				continue
			}
			a.at = a.schedule.Next(now)
		}
		if a.at.IsZero() || a.at.After(now) {
			continue
		}
		var due time.Time
		for ; !a.at.IsZero() && !a.at.After(now); a.at = a.schedule.Next(a.at) {
			due = a.at
		}
		if limit := pod.Cron.Latest; limit == 0 || now.Sub(due) <= limit+time.Second {
			s.fire(ctx, p, pod, a)
		}
	}
	s.due = next
}

// parseSchedule reads a schedule with the library that Kubernetes uses, which panics on a zone alone.
func parseSchedule(text string) (cron.Schedule, error) { return cron.ParseStandard(text + " ") }

func (s *supervisor) fire(ctx context.Context, p *Project, pod *inventory.Pod, a *appointment) {
	// Runs of a pod with a sandbox share its network and its emptyDirs.
	policy, last := pod.Cron.Concurrency, a.ended
	if policy != batchv1.ReplaceConcurrent && len(pod.Helpers) > 0 {
		policy = batchv1.ForbidConcurrent
	}
	if last != nil && policy == batchv1.ReplaceConcurrent {
		a.end(errReplaced)
	} else if last != nil && policy == batchv1.ForbidConcurrent {
		select {
		case <-last:
		default:
			p.say("Skipping %s, whose last run is still going.", pod.Workload)
			return
		}
	}
	running, end := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	a.end, a.ended = end, ended
	s.work.Go(func() {
		defer close(ended)
		defer end(nil)
		if last != nil && policy == batchv1.ReplaceConcurrent {
			<-last
		}
		s.report(ctx, pod.Workload, p.runScheduled(running, pod, policy))
	})
}

// runScheduled runs a CronJob's pod until it succeeds, or has used up its tries or its time.
func (p *Project) runScheduled(ctx context.Context, pod *inventory.Pod, policy batchv1.ConcurrencyPolicy) error {
	all, err := p.allContainers(ctx)
	lasting := slices.ContainsFunc(p.Pods, func(pod *inventory.Pod) bool { return !pod.Finite && !pod.OnDemand })
	if err != nil || lasting && len(all) == 0 { // The project is down.
		return err
	}
	// These are the runs of an earlier supervisor, of the crontab, or of the user.
	for _, c := range all {
		ours := c.Config.Labels[scheduledLabel] != ""
		switch {
		case !c.OneOff() || c.Service() != pod.Service:
		case c.Active() && policy == batchv1.ForbidConcurrent:
			return errors.New("skipped, since another run is still going")
		case ours && (policy == batchv1.ReplaceConcurrent || !c.Active() && time.Since(c.State.FinishedAt) > 5*time.Second && c.State.Status != "created"):
			if err := errors.Join(p.stop(ctx, c, &docker.Service{}), p.remove(ctx, []*docker.Container{c})); err != nil {
				return err
			}
		}
	}
	if pod.Deadline > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(pod.Deadline)*time.Second, errors.New("it has run past activeDeadlineSeconds"))
		defer cancel()
	}
	p.say("Running %s.", pod.Workload)
	for try, pause := 0, 10*time.Second; ; try, pause = try+1, min(2*pause, 6*time.Minute) {
		if err = p.runOnce(ctx, pod); err == nil || ctx.Err() != nil || try >= pod.Cron.Retries {
			return err
		}
		p.say("%s is tried again in %s: %v", pod.Workload, pause, err)
		if sleep(ctx, pause) != nil {
			return context.Cause(ctx)
		}
	}
}

// runOnce stops the container if it is replaced or late. If the supervisor stops, the container goes on.
func (p *Project) runOnce(ctx context.Context, pod *inventory.Pod) error {
	sure, name := context.WithoutCancel(ctx), fmt.Sprintf("%s-%s-%d", p.Name, pod.Service, time.Now().UnixMilli())
	if _, err := p.Compose().Run(sure, "--progress=quiet", "run", "--detach", "--name", name, "--label", scheduledLabel+"=true", "--", pod.Service); err != nil {
		return err
	}
	for {
		c, err := p.Engine.Inspect(sure, name)
		switch cause := context.Cause(ctx); {
		case err != nil:
			return err
		case c.Succeeded():
			return p.remove(sure, []*docker.Container{c})
		case !c.Active():
			const read, shown = 500, 15
			logs, _ := p.Engine.Logs(sure, c.ID, read) // The failure is reported without them.
			failure := fmt.Errorf("it failed with exit code %d\n%s", c.State.ExitCode, docker.LastLines(p.Mask(logs), shown))
			return errors.Join(failure, p.remove(sure, []*docker.Container{c}))
		case errors.Is(cause, context.Canceled):
			return cause
		case cause != nil:
			return errors.Join(cause, p.stop(sure, c, &docker.Service{}), p.remove(sure, []*docker.Container{c}))
		}
		_ = sleep(ctx, time.Second)
	}
}
