package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"dekube/pkg/docker"
)

// errEdited ends the wait for pods whose input has been edited again.
var errEdited = errors.New("the input has changed")

// Watch runs Up, and again after each edit of the input, until the context ends. Only a first run
// that leaves no project is an error. It leaves the project running.
func (up *Up) Watch(ctx context.Context, ready func(*Project)) error {
	p, err := open(up.Options)
	if err != nil {
		return err
	}
	for {
		in := p.inputs()
		before := in.stamps()
		up.edited = func() bool { return !maps.Equal(in.stamps(), before) }
		first := p.Inventory == nil
		if first { // Its own dekube.yaml is no edit, and its sources are not known before it.
			up.edited = func() bool { return false }
		}
		next, err := up.Run(ctx)
		if next != nil {
			p = next
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errEdited):
			continue
		case err == nil:
			ready(p)
		case first && p.Inventory == nil:
			return err
		default:
			p.say("Error: %v", err)
		}
		up.IsUpgrade = false
		// The run may have named other sources.
		if now := p.inputs(); first || !slices.Equal(now.roots, in.roots) {
			in, before = now, now.stamps()
		}
		p.say("Watching for edits. Ctrl-C leaves the project running.")
		stop := p.watchBuilds(ctx)
		awaitEdit(ctx, in, before)
		if stop(); ctx.Err() != nil {
			return nil
		}
	}
}

// awaitEdit returns once the files have changed and come to rest. It takes a tenth of a core at most.
func awaitEdit(ctx context.Context, in inputs, before map[string]string) {
	const soonest, rest = 100 * time.Millisecond, 30 * time.Millisecond
	for last, pause := before, time.Duration(0); sleep(ctx, pause) == nil; {
		began := time.Now()
		now := in.stamps()
		switch {
		case !maps.Equal(now, last):
			last, pause = now, rest
		case !maps.Equal(now, before):
			return
		default:
			pause = max(soonest, 10*time.Since(began))
		}
	}
}

// watchBuilds leaves sync and rebuilds to Compose, and returns what ends that.
func (p *Project) watchBuilds(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if p.Inventory == nil || p.Engine == nil || p.Deploy != "" {
			return
		}
		spec, err := p.Compose().Model(ctx)
		if err != nil || !slices.ContainsFunc(slices.Collect(maps.Values(spec.Services)), func(s *docker.Service) bool { return s.Develop != nil }) {
			return
		}
		command := p.Compose().Command(ctx, "watch", "--no-up")
		command.Stdout, command.Stderr = p.Messages, p.Messages
		if err := command.Run(); ctx.Err() == nil {
			p.say("docker compose watch has ended, so nothing is synced until the next edit of the input: %v", err)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
