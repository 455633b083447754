package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"dekube/pkg/config"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/manifest"
	"dekube/pkg/output"
	"dekube/pkg/run"
	"dekube/pkg/source/listed"
)

// Up converts a project, installs or upgrades it, and waits until it is ready.
type Up struct {
	Options
	// Convert runs the conversion with a Deployer. The folder stays locked until that returns.
	Convert func(ctx context.Context, deployer *run.Deployer) error
	Timeout time.Duration
	// IsUpgrade takes the releases for installed, even with no sign of it.
	IsUpgrade bool
}

// upper is one run of Up.
type upper struct {
	*Project
	up *Up
	// candidate is the conversion that waits to be written. It is nil if the input cannot be read again.
	candidate *run.Candidate
	// next is the rendering to run, if there is a candidate.
	next *run.Rendering
	// before describes what the folder held at the start. It may be nil.
	before *inventory.Inventory
	// running describes what ran last. It may be nil too.
	running *inventory.Inventory
	// held chooses the files that must not change yet.
	held       func(name string) bool
	containers map[string]*docker.Container
	releases   []*release
	// former is what the running containers were made from. It is read only if it is needed.
	former *docker.Model
}

// Run returns the project as it runs now.
func (up *Up) Run(ctx context.Context) (*Project, error) {
	p, err := open(up.Options)
	if err != nil {
		return nil, err
	}
	if p.Engine, err = docker.ConnectWithCompose(ctx); err != nil && !errors.Is(err, docker.ErrNoCompose) {
		return nil, err
	}
	u, noCompose := &upper{Project: p, up: up}, err
	deploy := func(ctx context.Context, candidate *run.Candidate) error {
		ctx, cancel := context.WithTimeout(ctx, up.Timeout)
		defer cancel()
		u.candidate = candidate
		return p.masked(u.deploy(ctx, noCompose))
	}
	deployer := &run.Deployer{Engine: p.Engine.Release(), Deploy: deploy}
	if p.Copy != "" {
		deployer.State = p.copyState
	}
	if err = up.Convert(ctx, deployer); errors.Is(err, listed.ErrNoInput) {
		err = u.withoutConversion(ctx, err, deploy)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("that took longer than %s: run `%s` again, with a longer --timeout", up.Timeout, p.command("up"))
	}
	return p, err
}

func (u *upper) withoutConversion(ctx context.Context, why error, deploy func(context.Context, *run.Candidate) error) (err error) {
	if u.Inventory == nil || u.Wiped {
		return why
	}
	folder, err := output.Open(ctx, u.Dir, false, u.Messages)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	return deploy(ctx, nil)
}

func (u *upper) deploy(ctx context.Context, noCompose error) (err error) {
	// Another run may have changed the folder while this one waited for it.
	if err := u.load(); err != nil {
		return err
	}
	u.running = u.Inventory
	if u.before = u.converted; u.candidate != nil {
		u.next = u.candidate.Rendering
		u.use(u.next.Inventory)
	} else if u.Copy == "" && !sameReleases(u.running, u.converted) {
		u.use(u.converted)
		u.record.Private = nil
	}
	if err := u.checkUntried(ctx); err != nil {
		return err
	}
	switch {
	case u.Deploy != "":
		return u.deployStack(ctx)
	case noCompose != nil:
		return noCompose
	case u.Engine.Release() < math.Floor(u.OldestEngine):
		return fmt.Errorf("%s asks for Docker Engine %v, and this engine counts as %s: upgrade Docker, or set \"engine: %s\" there, and convert again",
			config.FileName, u.OldestEngine, u.Engine.Version, strings.TrimSuffix(fmt.Sprintf("%.2f", u.Engine.Release()), ".00"))
	case u.Copy != "" && u.next != nil:
		// Until it is rendered, the copy has the first one's pods and its own data.
		own := *u.Inventory
		own.Name, own.Stores, u.before, u.Inventory = u.Copy, cmp.Or(u.running, &inventory.Inventory{}).Stores, u.running, &own
	}
	if u.containers, err = u.Containers(ctx); err != nil {
		return err
	}
	if err := u.survey(ctx); err != nil {
		return err
	}
	if err := u.render(ctx); err != nil {
		return err
	}
	if err := u.checkPorts(ctx); err != nil {
		return err
	}
	if err := u.takeLeaveOf(ctx, u.running); err != nil {
		return err
	}
	var d *deployment
	for done := 0; done < len(u.releases); {
		step := nextStep(u.releases[done:])
		done += len(step)
		if d, err = u.roll(ctx, step, u.releases[done:]); err != nil {
			return u.afterFailure(ctx, d, step, err)
		}
	}
	return d.removeScratch(ctx)
}

func sameReleases(a, b *inventory.Inventory) bool {
	return b == nil || slices.EqualFunc(a.Releases, b.Releases, func(x, y *inventory.Release) bool { return x.Digest == y.Digest })
}

// nextStep gives the releases that can be brought up together: no hook of an upgrade comes between them.
func nextStep(releases []*release) []*release {
	n := 1
	// What has not changed does not need the new folder, which must wait for the hooks of what has.
	changes := func(r *release) bool { return r.action != keep && len(r.pods) > 0 }
	for n < len(releases) && len(releases[n-1].hooks(manifest.PostUpgrade)) == 0 &&
		(len(releases[n].hooks(manifest.PreUpgrade)) == 0 || !slices.ContainsFunc(releases[:n], changes)) {
		n++
	}
	return releases[:n]
}

// roll takes some releases through their install or upgrade, and leaves the later ones as they are.
func (u *upper) roll(ctx context.Context, step, later []*release) (d *deployment, err error) {
	for _, r := range step {
		if r.action != keep && r.name != "" {
			u.say("%s release %s.", map[action]string{install: "Installing", upgrade: "Upgrading"}[r.action], r.name)
		}
	}
	if err := u.preUpgrade(ctx, step); err != nil {
		return nil, err
	}
	if err := u.commit(ctx, later); err != nil {
		return nil, err
	}
	if d, err = u.read(ctx, u.Inventory); err != nil {
		return nil, err
	}
	d.former, d.whole = u.former, len(later) == 0
	var pods []*inventory.Pod
	for _, r := range u.releases[:len(u.releases)-len(later)] {
		if slices.Contains(step, r) {
			if err := u.begin(ctx, r); err != nil {
				return d, err
			}
		}
		pods = append(pods, u.wanted(r)...)
	}
	err = d.converge(ctx, append(pods, d.sharedUnits(later)...))
	for _, r := range step {
		err = errors.Join(err, u.noteProgress(ctx, r))
	}
	if err == nil {
		err = d.runHooks(ctx, manifest.PostUpgrade, step[len(step)-1].hooks(manifest.PostUpgrade))
	}
	if err != nil {
		return d, errors.Join(err, u.save())
	}
	for _, r := range step {
		u.finish(r)
	}
	return d, u.save()
}

// afterFailure runs Argo CD's hooks for a sync that has failed.
func (u *upper) afterFailure(ctx context.Context, d *deployment, step []*release, cause error) error {
	var hooks []*inventory.Pod
	for _, r := range step {
		hooks = append(hooks, hooksFor(r.pods, manifest.SyncFail)...)
	}
	if len(hooks) == 0 || errors.Is(ctx.Err(), context.Canceled) {
		return cause
	}
	ctx, cancel := afterDeadline(ctx, u.up.Timeout)
	defer cancel()
	if d == nil {
		return errors.Join(cause, u.runStaged(ctx, manifest.SyncFail, hooks))
	}
	return errors.Join(cause, d.runHooks(ctx, manifest.SyncFail, hooks))
}

// afterDeadline gives more time to a context whose own may have run out.
func afterDeadline(ctx context.Context, more time.Duration) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, more)
}

// sharedUnits lists the services of no pod that start with the project, except those that wait for a later release.
func (d *deployment) sharedUnits(later []*release) (shared []*inventory.Pod) {
	waits := map[string]bool{}
	for _, r := range later {
		for _, service := range d.servicesOf(r.pods) {
			waits[service] = true
		}
	}
	for _, unit := range units(d.Inventory)[len(d.Pods):] {
		if s := d.spec.Services[unit.Service]; s != nil && len(s.Profiles) == 0 &&
			!slices.ContainsFunc(d.spec.Needs(unit.Service), func(name string) bool { return waits[name] }) {
			shared = append(shared, unit)
		}
	}
	return shared
}

// takeLeaveOf reads how the running containers are to be stopped, and removes them if the project has been renamed.
func (u *upper) takeLeaveOf(ctx context.Context, running *inventory.Inventory) error {
	if running == nil || running.Deploy != "" || u.next == nil {
		return nil
	}
	if running.Name != u.Name {
		old := *u.Project
		old.Inventory = running
		if containers, _ := old.Containers(ctx); len(containers) > 0 {
			return fmt.Errorf("this folder's containers run under the name %s, and would share their claims with %s: run `%s` first", running.Name, u.Name, u.command("down"))
		}
		return nil
	}
	if len(u.containers) > 0 && slices.ContainsFunc(u.releases, func(r *release) bool { return r.action != keep }) {
		u.former, _ = u.composeOf(running).Model(ctx) // Without it, a pod that is gone gets no preStop hook.
	}
	return nil
}

// Closing says that the project is ready, where it is, and how to get its generated passwords.
func (p *Project) Closing() string {
	text := p.Name + " is ready.\n"
	if len(p.Addresses) > 0 {
		text += addressLines(p.Addresses)
	}
	var lines []string
	for _, secret := range p.Secrets {
		for _, key := range secret.Generated {
			lines = append(lines, "  "+p.command("secret", p.secretName(secret), key)+"\n")
		}
	}
	if len(lines) > 0 {
		text += "Generated passwords:\n" + strings.Join(lines, "")
	}
	if p.Notes() != "" {
		text += "The chart's notes: " + p.command("notes") + "\n"
	}
	return text
}
