package plan

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
)

// Order is how Helm goes through a release: the hooks of Before one by one, then all of Main at
// once, then the hooks of After one by one. Workloads that run only on demand are in none of them.
type Order struct{ Before, Main, After []*kube.Workload }

func (p *Plan) order(event string) (o Order) {
	onDemand := func(w *kube.Workload) bool { return len(w.Profiles()) > 0 || len(w.Pods) == 0 }
	o.Before = slices.DeleteFunc(p.Hooks("pre-"+event), onDemand)
	o.Main = slices.DeleteFunc(slices.Clone(p.Workloads), func(w *kube.Workload) bool { return len(w.Hooks) > 0 || onDemand(w) })
	o.After = slices.DeleteFunc(p.Hooks("post-"+event), func(w *kube.Workload) bool { return w.HasHook("pre-"+event) || onDemand(w) })
	return o
}

// Hooks lists the workloads that are hooks for a Helm event, in Helm's order.
func (p *Plan) Hooks(event string) []*kube.Workload {
	hooks := slices.DeleteFunc(slices.Clone(p.Workloads), func(w *kube.Workload) bool { return !w.HasHook(event) || len(w.Pods) == 0 })
	slices.SortStableFunc(hooks, func(a, b *kube.Workload) int {
		return cmp.Or(cmp.Compare(a.HookWeight, b.HookWeight), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	return hooks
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
