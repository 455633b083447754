package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dekube/pkg/config"
	"dekube/pkg/docker"
)

// statuses gives a line for each pod that the user knows of.
func (r *rollout) statuses() (lines []PodStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.pods {
		if !r.isPlumbing(pod) && r.tasks[pod.Service] != nil {
			lines = append(lines, r.unitStatus(pod, r.seen))
		}
	}
	return lines
}

// show keeps a live line for each pod on a terminal. Elsewhere, it says now and then what it waits for.
func (r *rollout) show(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if r.Width > 0 {
			r.showLive(ctx)
			return
		}
		for pause := 10 * time.Second; sleep(ctx, pause) == nil; pause *= 2 {
			var waiting []string
			for _, pod := range r.statuses() {
				if !pod.Ready {
					waiting = append(waiting, pod.Name+" ("+pod.Status+")")
				}
			}
			if len(waiting) > 0 {
				r.say("Waiting for %s.", list(waiting))
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

func (r *rollout) showLive(ctx context.Context) {
	shown := ""
	for last := false; !last; {
		last = sleep(ctx, 100*time.Millisecond) != nil
		pods := r.statuses()
		// The cursor cannot go back to a line that has left the screen.
		if room := max(r.Height-3, 1); len(pods) > room && !last {
			pods = slices.DeleteFunc(pods, func(pod PodStatus) bool { return pod.Ready })
			pods = pods[:min(len(pods), room)]
		}
		text := ""
		for line := range strings.Lines(podTable(pods, false)) {
			text += line[:min(len(line)-1, r.Width-1)] + "\n"
		}
		if text == shown {
			continue
		}
		const upAndErase = "\x1b[%dA\x1b[J"
		if shown != "" {
			_, _ = fmt.Fprintf(r.Messages, upAndErase, strings.Count(shown, "\n"))
		}
		_, _ = fmt.Fprint(r.Messages, text)
		shown = text
	}
}

// list joins a few names, and counts the rest.
func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// failure is that of one container, which no waiting can mend.
type failure struct {
	task   *task
	reason string
}

func (f *failure) Error() string {
	if pod := f.task.pod; pod.Workload != "" {
		return fmt.Sprintf("pod %s (%s): container %s %s", pod.Name, pod.Workload, f.task.Name, f.reason)
	}
	return "service " + f.task.name + " " + f.reason
}

// explain adds the last log lines of the container that has failed or, after a timeout, of each that holds things up.
func (r *rollout) explain(ctx context.Context, err error) error {
	var failures []*failure
	headline := ""
	switch one := (*failure)(nil); {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil:
		headline = "not everything was ready in time; the containers go on trying, and --timeout gives them longer\n"
		for _, name := range slices.Sorted(maps.Keys(r.tasks)) {
			t := r.tasks[name]
			if status, reason := r.last(t).trouble(t.OneShot); status != "" && status != "Pending" {
				failures = append(failures, &failure{t, reason})
			}
		}
	case errors.As(err, &one):
		failures = append(failures, one)
	default:
		return err
	}
	const patience, logLines, most = 10 * time.Second, 15, 5
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	text := headline
	for _, f := range failures[:min(len(failures), most)] {
		text += f.Error() + "\n"
		// More is read than shown, so that a Secret of several lines is masked whole.
		const read = 500
		if logs, _ := r.Engine.Logs(ctx, f.task.id, read); strings.TrimSpace(logs) != "" {
			text += "  | " + strings.ReplaceAll(docker.LastLines(r.fromContainer(logs), logLines), "\n", "\n  | ") + "\n"
		}
	}
	return errors.New(strings.TrimSpace(text))
}

// startRemedy words the engine's refusals that the user can mend.
func (r *rollout) startRemedy(t *task, err error) error {
	if text := err.Error(); strings.Contains(text, "bind: address already in use") || strings.Contains(text, "port is already allocated") || strings.Contains(text, ": address already in use") && len(t.Ports) > 0 {
		for _, port := range t.Ports {
			if strings.Contains(text, ":"+port.Published+":") || strings.Contains(text, ":"+port.Published+" ") {
				return r.portTaken(t.name, port.Published, "another program")
			}
		}
	}
	return err
}

func (p *Project) portTaken(service, port, by string) error {
	return fmt.Errorf("port %s of this machine is taken by %s: stop that, or choose another port in %s with %s", port, by, config.FileName, p.portSetting(service))
}
