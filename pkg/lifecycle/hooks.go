package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/manifest"
)

// What hooks are run from is there only while they run.
const (
	stagedFolder = "staged"
	hookFile     = "hook.json"
)

// preUpgrade runs a release's hooks from the new output, while the old containers serve.
func (u *upper) preUpgrade(ctx context.Context, step []*release) error {
	var hooks []*inventory.Pod
	for _, r := range step {
		hooks = append(hooks, r.hooks(manifest.PreUpgrade)...)
	}
	if len(hooks) == 0 {
		return nil
	}
	if err := u.revive(ctx); err != nil {
		return err
	}
	err := u.runStaged(ctx, manifest.PreUpgrade, hooks)
	if err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w\nThe upgrade has stopped there, and none of the release's pods was replaced", err)
	}
	return err
}

// runStaged runs hooks of a rendering that is not in the folder yet.
func (u *upper) runStaged(ctx context.Context, event string, hooks []*inventory.Pod) (err error) {
	staged := *u.Inventory
	if u.next != nil {
		folder := u.private(stagedFolder)
		defer func() { err = errors.Join(err, os.RemoveAll(u.path(folder))) }()
		if staged.File, err = u.writePrivate(folder, func(string) bool { return true }); err != nil {
			return err
		}
	}
	u.makeStores()
	d, err := u.read(ctx, &staged)
	if err != nil {
		return err
	}
	return d.runHooks(ctx, event, hooks)
}

// revive starts what a pre-upgrade hook expects to find, and is down: the last release as the folder
// has it. If the folder has moved on, that is the pods that have not changed, and those that hold data.
func (u *upper) revive(ctx context.Context) error {
	containers, err := u.Containers(ctx)
	if err != nil || u.running == nil {
		return err
	}
	old := *u.Project
	old.Inventory = u.running
	allDown := !slices.ContainsFunc(old.Pods, func(pod *inventory.Pod) bool { return containers[pod.Service].Active() })
	pods := slices.DeleteFunc(slices.Clone(old.Pods), func(pod *inventory.Pod) bool {
		last := u.record.Releases[pod.Release]
		if pod.Finite || pod.OnDemand || containers[pod.Service].Active() || last == nil || last.Installing {
			return true
		}
		unchanged := last.Digest == old.Release(pod.Release).Digest || last.Pods[pod.Service] == pod.Revision
		return !unchanged && (len(pod.Claims) == 0 || !allDown)
	})
	if len(pods) == 0 {
		return nil
	}
	d, err := old.read(ctx, old.Inventory)
	if err != nil {
		return err
	}
	u.say("Starting what is down, for the pre-upgrade hooks.")
	// The upgrade may be what mends a pod that does not get ready.
	const patience = time.Minute
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	helpers := slices.DeleteFunc(d.sharedUnits(nil), func(unit *inventory.Pod) bool { return containers[unit.Service].Active() })
	if err := d.converge(bounded, append(pods, helpers...)); err != nil && ctx.Err() == nil {
		u.say("Going on without all of it: %v", err)
	}
	return ctx.Err()
}

// runHooks runs hooks one by one, each as a new pod, and stops at the first that fails.
func (d *deployment) runHooks(ctx context.Context, event string, hooks []*inventory.Pod) error {
	for _, pod := range hooks {
		d.say("Running %s hook %s.", event, pod.Workload)
		if err := d.runHook(ctx, pod); errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			return fmt.Errorf("a %s hook failed: %w", event, err)
		}
	}
	return nil
}

// runHook runs a pod on the networks as they are, beside whatever else runs.
func (d *deployment) runHook(ctx context.Context, pod *inventory.Pod) (err error) {
	containers, err := d.Containers(ctx)
	if err != nil {
		return err
	}
	// A helper that the upgrade itself brings, such as the API server, may need a network that is not there yet.
	absent := func(service string) bool { return !d.Shared[service].OneShot && !containers[service].Active() }
	pods, services := []*inventory.Pod{pod}, d.servicesOf([]*inventory.Pod{pod})
	for _, unit := range units(d.Inventory)[len(d.Pods):] {
		needed := func(service string) bool { return d.spec.Services[service].DependsOn[unit.Service].Condition != "" }
		if unit.Finite && d.isPlumbing(unit) && slices.ContainsFunc(services, needed) && !slices.ContainsFunc(d.spec.Needs(unit.Service), absent) {
			pods = append(pods, unit)
		}
	}
	networks, err := d.Engine.Networks(ctx)
	if err != nil {
		return err
	}
	part, err := d.spec.Part(d.servicesOf(pods), networks)
	if err != nil {
		return err
	}
	file := d.private(hookFile)
	if err := os.WriteFile(d.path(file), part, 0o600); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Remove(d.path(file))) }()
	if pod.Finite {
		if err := d.forget(ctx, pods[:1]); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, d.endPod(ctx, pod)) }()
	}
	alone := &deployment{Project: d.Project, compose: d.Engine.Compose(d.root, d.Name, file), spec: d.spec}
	return alone.converge(ctx, pods)
}

// endPod removes what a hook has left running: its sidecars and its sandbox, or itself after a timeout
// or an interruption. The containers that have ended stay, with their logs.
func (d *deployment) endPod(ctx context.Context, pod *inventory.Pod) error {
	ctx, cancel := afterDeadline(ctx, time.Minute)
	defer cancel()
	containers, err := d.containersOf(ctx, []*inventory.Pod{pod})
	containers = slices.DeleteFunc(containers, func(c *docker.Container) bool { return !c.Active() })
	return errors.Join(err, d.stopAll(ctx, containers, d.spec), d.remove(ctx, containers))
}
