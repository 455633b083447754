package lifecycle

import (
	"context"
	"os"
	"slices"
	"time"

	"dekube/pkg/inventory"
	"dekube/pkg/manifest"
)

// action is what `up` does to a release.
type action int

const (
	keep action = iota
	install
	upgrade
)

// release is one on its way through `up`.
type release struct {
	name, digest string
	action       action
	pods         []*inventory.Pod
	// rendered is what is to run, and so what the next upgrade's lookup finds.
	rendered inventory.Rendered
	// wiped holds the stores that have lost their data.
	wiped map[string]bool
	// done is set once it has been through.
	done bool
}

// hooks lists those that the release's upgrade runs at an event.
func (r *release) hooks(event string) []*inventory.Pod {
	if r.action != upgrade {
		return nil
	}
	return hooksFor(r.pods, event)
}

func hooksFor(pods []*inventory.Pod, event string) []*inventory.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *inventory.Pod) bool { return !pod.HookFor(event) })
}

func (r *release) lostData(pod *inventory.Pod) bool {
	return slices.ContainsFunc(pod.Claims, func(claim string) bool { return r.wiped[claim] })
}

// survey decides for each release whether it is installed, upgraded or kept.
func (u *upper) survey(ctx context.Context) error {
	stores, err := u.lookAtStores(ctx)
	if err != nil {
		return err
	}
	for _, wanted := range u.Releases {
		r := &release{name: wanted.Name, digest: wanted.Digest, pods: u.PodsOf(wanted.Name), rendered: wanted.Rendered, wiped: map[string]bool{}}
		last := u.record.Releases[r.name]
		if last != nil {
			for _, store := range last.Filled {
				if stores.wiped(store, u.containers) {
					r.wiped[store] = true
				}
			}
		}
		switch {
		case last != nil && len(r.wiped) > 0 && len(r.wiped) == len(last.Filled):
			last = nil
			for _, pod := range r.pods { // A Job may have worked on the data without mounting it.
				r.wiped[pod.Service] = true
			}
		case last == nil || last.Installing:
			if found := u.adopt(r, stores, last == nil); found != nil {
				last = found
			}
		}
		switch {
		case last == nil && u.up.IsUpgrade:
			r.action, last = upgrade, &deployed{Last: r.rendered}
		case last == nil || last.Installing:
			r.action, last = install, &deployed{Installing: true}
		case last.Digest != r.digest:
			r.action = upgrade
		case u.candidate != nil && last.Last.Objects != nil:
			r.rendered = last.Last
		}
		u.record.Releases[r.name], u.releases = last, append(u.releases, r)
	}
	return nil
}

// adopt gives the record of a release that plain Compose has installed, or nil if nothing has.
func (u *upper) adopt(r *release, stores *storeView, byData bool) *deployed {
	var since time.Time
	hooks, otherImage := 0, false
	for _, pod := range r.pods {
		c := u.containers[pod.Service]
		if pod.InstallHook() && c != nil {
			if hooks++; !c.Succeeded() && !u.marked(pod) {
				return nil
			}
		}
		if c != nil && !pod.OnDemand && !c.State.StartedAt.IsZero() {
			since = later(since, c.Created)
			otherImage = otherImage || u.next != nil && u.next.Project.Services[pod.Service].Image != c.Config.Image && !u.next.Project.Services[pod.Service].Overridden["image"]
		}
	}
	if !byData && hooks == 0 {
		return nil
	}
	if since.IsZero() && u.Copy == "" && u.hasHistory() {
		since = stores.lastWritten(r.pods)
	}
	if since.IsZero() {
		return nil
	}
	// The containers are those of the last conversion, unless that came after them.
	found := &deployed{Digest: r.digest, Last: r.rendered}
	switch old := u.before.Release(r.name); {
	case old != nil && old.Changed.After(since):
		found.Digest, found.Last = "", old.Previous
	case old != nil:
		found.Digest, found.Last = old.Digest, old.Rendered
	case otherImage || u.Release(r.name).Changed.After(since):
		found.Digest = ""
	}
	for _, pod := range r.pods {
		if found.Digest == r.digest && pod.Finite && len(pod.Marks) == 0 && u.containers[pod.Service].Succeeded() {
			u.record.Finished[pod.Service] = pod.Revision
		}
	}
	return found
}

// hasHistory tells whether the folder has been converted before. If not, files in a claim are the user's own.
func (u *upper) hasHistory() bool { return u.before != nil || u.candidate != nil && !u.candidate.First }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// marked tells whether a Job has a mark in a folder. One in a volume cannot be seen from here.
func (p *Project) marked(pod *inventory.Pod) bool {
	return slices.ContainsFunc(pod.Marks, func(m inventory.Mark) bool {
		_, err := os.Stat(p.path(m.Store + "/" + m.Path))
		return err == nil && p.Stores[m.Store].Volume == ""
	})
}

// mayRunAgain tells whether a Job that has succeeded must be asked: its mark or its data may be gone.
func (p *Project) mayRunAgain(pod *inventory.Pod) bool {
	inFolder := slices.ContainsFunc(pod.Marks, func(m inventory.Mark) bool { return p.Stores[m.Store].Volume == "" })
	return len(pod.Marks) > 0 && len(pod.Claims) > 0 || inFolder && !p.marked(pod)
}

// begin sets the Jobs' marks, so that those run that Helm would run, here and under plain Compose.
func (u *upper) begin(ctx context.Context, r *release) error {
	var again, never []*inventory.Pod
	for _, pod := range r.pods {
		switch {
		case !pod.Finite || pod.OnDemand:
		case r.wiped[pod.Service], r.lostData(pod), r.action == upgrade && pod.HookFor(manifest.Sync):
			again = append(again, pod)
		case r.action == upgrade && pod.InstallHook() && !pod.HookFor(manifest.PreUpgrade, manifest.PostUpgrade) && !u.marked(pod):
			never = append(never, pod)
		}
	}
	if err := u.setMarks(ctx, never); err != nil {
		return err
	}
	last := u.record.Releases[r.name]
	last.Filled = slices.DeleteFunc(last.Filled, func(store string) bool { return r.wiped[store] })
	return u.forget(ctx, again)
}

// wanted lists the release's pods that are to run, or to have run.
func (u *upper) wanted(r *release) (pods []*inventory.Pod) {
	for _, pod := range r.pods {
		switch {
		case pod.OnDemand:
		case !pod.Finite:
			pods = append(pods, pod)
		case len(pod.Marks) == 0 && u.record.Finished[pod.Service] == pod.Revision:
		case !pod.InstallHook() || r.action == install && !r.done, r.action == upgrade && !r.done && pod.HookFor(manifest.Sync),
			!r.done && r.lostData(pod), r.action == keep && u.mayRunAgain(pod):
			pods = append(pods, pod)
		}
	}
	return pods
}

// noteProgress records what has become of a release, whether or not its pods are ready. It is
// installed once its install hooks have run.
func (u *upper) noteProgress(ctx context.Context, r *release) error {
	ctx, cancel := afterDeadline(ctx, time.Minute)
	defer cancel()
	last := u.record.Releases[r.name]
	if last.Installing {
		containers, err := u.Containers(ctx)
		if err != nil {
			return err
		}
		started := slices.ContainsFunc(r.pods, func(pod *inventory.Pod) bool {
			return containers[pod.Service] != nil && !containers[pod.Service].State.StartedAt.IsZero()
		})
		if started && !slices.ContainsFunc(u.wanted(r), func(pod *inventory.Pod) bool { return pod.InstallHook() && !containers[pod.Service].Succeeded() }) {
			last.Installing, last.Digest, last.Last = false, r.digest, r.rendered
		}
	} else if r.action == upgrade {
		last.Digest = "" // Whatever comes next is an upgrade too, even a return to the last.
	}
	return u.noteData(ctx)
}

func (u *upper) finish(r *release) {
	last := u.record.Releases[r.name]
	last.Installing, last.Digest, last.Last, last.Pods, r.done = false, r.digest, r.rendered, map[string]string{}, true
	for _, pod := range r.pods {
		last.Pods[pod.Service] = pod.Revision
	}
}
