package plan

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
)

// Order is how one release is installed: the hooks of Before one by one, then the waves, then the
// hooks of After one by one. Workloads that run only on demand are in none of them.
type Order struct {
	// Release is nil for the objects that no chart has made.
	Release *manifest.Release
	Before  []*kube.Workload
	// Waves has one wave, unless Argo CD's annotations make more. Each waits until the last is ready.
	Waves [][]*kube.Workload
	After []*kube.Workload
}

// installOrder gives an Order for each release, in the releases' own order. What belongs to none
// has the place of nil among them, or else comes first.
func (p *Plan) installOrder(releases []*manifest.Release) (orders []Order) {
	starting := map[*manifest.Release][]*kube.Workload{}
	for _, w := range p.Workloads {
		if len(w.Profiles()) == 0 && len(w.Pods) > 0 {
			starting[w.Release] = append(starting[w.Release], w)
		}
	}
	if !slices.Contains(releases, nil) {
		releases = append([]*manifest.Release{nil}, releases...)
	}
	for _, release := range releases {
		orders = append(orders, order(release, starting[release]))
	}
	return orders
}

func order(release *manifest.Release, workloads []*kube.Workload) Order {
	o := Order{Release: release}
	o.Before = Hooks(workloads, manifest.PreInstall)
	o.After = slices.DeleteFunc(Hooks(workloads, manifest.PostInstall), func(w *kube.Workload) bool { return w.HasHook(manifest.PreInstall) })
	waves := map[int][]*kube.Workload{}
	for _, w := range workloads {
		if !w.HasHook(manifest.PreInstall) && !w.HasHook(manifest.PostInstall) {
			waves[w.Weight] = append(waves[w.Weight], w)
		}
	}
	for _, weight := range slices.Sorted(maps.Keys(waves)) {
		o.Waves = append(o.Waves, waves[weight])
	}
	return o
}

// Hooks lists the workloads that are hooks for an event, in Helm's order.
func Hooks(workloads []*kube.Workload, event string) (hooks []*kube.Workload) {
	for _, w := range workloads {
		if w.HasHook(event) && len(w.Pods) > 0 {
			hooks = append(hooks, w)
		}
	}
	slices.SortStableFunc(hooks, HookOrder)
	return hooks
}

// HookOrder compares two hooks of one event as Helm does.
func HookOrder(a, b *kube.Workload) int {
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Object.Name, b.Object.Name))
}

// AtOnce is how many of a workload's pods its controller starts before it waits for one.
func AtOnce(w *kube.Workload) int {
	switch {
	case len(w.Profiles()) > 0:
	case w.StatefulSet != nil && w.StatefulSet.PodManagementPolicy != appsv1.ParallelPodManagement:
		return 1
	case w.Job != nil:
		return max(int(ptr.Deref(w.Job.Parallelism, 1)), 1)
	}
	return len(w.Pods)
}
