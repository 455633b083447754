package swarm

import (
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/scripts"
)

// The one thing that tasks on all nodes can see of each other is DNS, where a task appears once it
// is healthy. So the helper of a hook's stage has a name of its own, and becomes healthy when the
// hook has succeeded. Other stages wait for that name. For the pods that have none, a relay on each
// node waits for it, and leaves a mark.

const relayPath = "/.dekube-hooks"

// hookOrder says which workloads wait for which of Helm's install hooks.
type hookOrder struct {
	after   map[*kube.Workload]*kube.Workload
	awaited map[*kube.Workload]bool
	relay   *model.Service
}

// orderHooks lists the workloads so that each comes after the hook that it waits for.
func (p *project) orderHooks() []*kube.Workload {
	p.hooks = hookOrder{after: map[*kube.Workload]*kube.Workload{}, awaited: map[*kube.Workload]bool{}}
	var all []*kube.Workload
	for _, release := range p.Plan.Install {
		all = slices.Concat(all, release.Before, slices.Concat(release.Waves...), release.After)
		if len(release.Waves) > 1 {
			p.Report.Add(lost, release.Waves[1][0].Object.Subject(), "metadata.annotations[argocd.argoproj.io/sync-wave]", "all waves start at once")
		}
	}
	for _, w := range p.Plan.Workloads {
		if w.Deadline()+w.TryDeadline() > 0 {
			p.Report.Add(lost, w.Object.Subject(), "activeDeadlineSeconds", "nothing stops it at the deadline")
		}
	}
	var previous *kube.Workload
	for i, w := range all {
		if previous != nil {
			p.hooks.after[w], p.hooks.awaited[previous] = previous, true
		}
		switch {
		case len(w.Hooks) == 0 || w.HasHook(manifest.Sync) || !w.Finite() || i == len(all)-1:
		case len(w.Pods) == 1 && len(w.Pods[0].Main().Entrypoint.Text) > 0:
			previous = w
		default:
			p.Report.Add(lost, w.Object.Subject(), "metadata.annotations[helm.sh/hook]", "nothing can wait for a hook that has no command, or several pods")
		}
	}
	return append(all, slices.DeleteFunc(slices.Clone(p.Plan.Workloads), func(w *kube.Workload) bool { return len(w.Profiles()) == 0 })...)
}

// doneName is the DNS name that stands for the success of one revision of a hook. Until revisions
// are known, services have the name for an empty one.
func doneName(hook *kube.Workload, revision string) string {
	return "done-" + kube.Hash(10, hook.Pods[0].Service, revision)
}

// awaitedName gives the name that the pod waits for, if any.
func (p *pod) awaitedName() string {
	if hook := p.project.hooks.after[p.Workload]; hook != nil {
		return doneName(hook, "")
	}
	return ""
}

// announce puts a name in DNS once a mark is there. It changes whenever the hook runs again.
func (s *stage) announce(mark string) {
	s.helper.Alias(doneName(s.Workload, ""))
	s.helper.Healthcheck = &model.Healthcheck{Test: []string{"CMD", "test", "-e", mark}, Interval: "2s", StartPeriod: "8760h"}
}

// awaitRelay makes a pod without a stage wait for a name. The relay takes the names in the order of their hooks.
func (p *pod) awaitRelay(name string) {
	marks, mark := model.Mount{Source: "dekube-hooks", Target: relayPath}, relayPath+"/"+name
	if p.project.hooks.relay == nil {
		relay := &model.Service{
			Image: p.Config.HelperImages.Busybox, Volumes: []model.Mount{marks},
			Deploy: &model.Deploy{Mode: model.Global}, Origin: model.Origin{Role: model.RoleHelper},
		}
		relay.Command = []string{"sh", scripts.Mount(p.Project, relay, "stage"), "hold"}
		p.Project.Add(marks.Source, relay)
		p.Project.Volumes[marks.Source], p.project.hooks.relay = nil, relay
	}
	if relay := p.project.hooks.relay; !slices.Contains(relay.Command, "resolve "+name) {
		relay.Command = slices.Insert(relay.Command, len(relay.Command)-1, "resolve "+name, "mark "+mark)
	}
	p.gate(p.services[p.Main()], marks, mark)
}
