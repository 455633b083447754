package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/manifest"
)

// Workload is an object that makes pods.
type Workload struct {
	Object *manifest.Object
	// Release is the object's or, if an operator has made it, that of the resource that it stands for. It may be nil.
	Release *manifest.Release
	// Name is the object's name, with a suffix if another workload has it too.
	Name     string
	Template *corev1.PodTemplateSpec
	// SpecPath is the path of the pod spec within the object.
	SpecPath string
	// Replicas is how many pods Kubernetes would start. Pods has each pod that has an identity of
	// its own, and otherwise one that stands for all.
	Replicas int
	Pods     []*Pod
	// StatefulSet, Job and CronJob are set for those kinds. A CronJob has a Job too.
	StatefulSet *appsv1.StatefulSetSpec
	Job         *batchv1.JobSpec
	CronJob     *batchv1.CronJobSpec
	// Hooks are the events that the workload is a hook for, such as "pre-install".
	Hooks []string
	// Weight is its place among the hooks of an event, or else its sync wave.
	Weight int
	// HostAccess is set if allow_host_access lists the workload.
	HostAccess bool
}

// Finite tells whether the workload's pods run to completion.
func (w *Workload) Finite() bool {
	_, isPod := w.Object.Value.(*corev1.Pod)
	policy := w.Template.Spec.RestartPolicy
	return w.Job != nil || isPod && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure)
}

// HasHook tells whether the workload is a hook for an event.
func (w *Workload) HasHook(event string) bool { return slices.Contains(w.Hooks, event) }

// RunsOnUpgrade tells whether the workload is a hook for upgrades.
func (w *Workload) RunsOnUpgrade() bool {
	return w.HasHook(manifest.PreUpgrade) || w.HasHook(manifest.PostUpgrade) || w.HasHook(manifest.Sync)
}

// RunsOnInstall tells whether the workload is a hook for installs.
func (w *Workload) RunsOnInstall() bool {
	return w.HasHook(manifest.PreInstall) || w.HasHook(manifest.PostInstall) || w.HasHook(manifest.Sync)
}

// Deadline is how many seconds a pod that runs to completion may take, or 0 for no limit.
func (w *Workload) Deadline() int64 {
	if w.Job != nil && w.Job.ActiveDeadlineSeconds != nil {
		return max(*w.Job.ActiveDeadlineSeconds, 1)
	}
	return 0
}

// TryDeadline is the same for each try of it.
func (w *Workload) TryDeadline() int64 {
	return max(ptr.Deref(w.Template.Spec.ActiveDeadlineSeconds, 0), 0)
}

// Profiles names the occasions on which a workload runs that an install does not start.
func (w *Workload) Profiles() []string {
	switch {
	case w.CronJob != nil:
		return []string{"cron"}
	case len(w.Hooks) > 0 && !w.RunsOnInstall():
		return w.Hooks
	case w.Job != nil && (ptr.Deref(w.Job.Suspend, false) || ptr.Deref(w.Job.Parallelism, 1) == 0), w.finished():
		return []string{"manual"}
	}
	return nil
}

// finished tells whether a Job or Pod that comes from a cluster has already ended there.
func (w *Workload) finished() bool {
	if pod, ok := w.Object.Value.(*corev1.Pod); ok {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}
	job, ok := w.Object.Value.(*batchv1.Job)
	return ok && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
	})
}

// Indexed tells whether the workload is a Job whose pods know their index.
func (w *Workload) Indexed() bool {
	return w.Job != nil && ptr.Deref(w.Job.CompletionMode, "") == batchv1.IndexedCompletion
}

// workloads lists what is to run, with names for its pods and containers. Excluded workloads take
// their names too, so that excluding one renames no other.
func (b *builder) workloads() ([]*Workload, error) {
	var all []*Workload
	for _, o := range b.Workloads {
		if !b.ownedByWorkload(o) {
			all = append(all, newWorkload(o))
		}
	}
	b.inheritReleases(all)
	// Of two with one name, the long-running one keeps it, or else the one that an install runs.
	slices.SortStableFunc(all, func(x, y *Workload) int {
		return cmp.Or(cmp.Compare(x.Object.Namespace, y.Object.Namespace), cmp.Compare(rank(x), rank(y)))
	})
	names := &b.cluster.Names
	var clashing []*Workload
	first := map[string]*manifest.Object{}
	for _, w := range all {
		if names.Taken(w.Object.Name) {
			clashing = append(clashing, w)
			continue
		}
		w.Name, first[w.Object.Name] = names.Claim(w.Object.Name), w.Object
	}
	for _, w := range clashing {
		kind := strings.ToLower(w.Object.Kind)
		switch other := first[w.Object.Name]; {
		case other != nil && other.Namespace == w.Object.Namespace && other.Kind == w.Object.Kind && len(w.Hooks) > 0:
			w.Name = names.Claim(w.Object.Name, w.Hooks[0])
		case other != nil && other.Namespace == w.Object.Namespace:
			w.Name = names.Claim(w.Object.Name, kind)
		default:
			w.Name = names.Claim(w.Object.Name, w.Object.Namespace, w.Object.Namespace+"-"+kind)
		}
	}
	if b.Config.FirstRun {
		b.excludeClusterOnly(all)
	}
	exclude := slices.Concat(b.Config.Exclude, b.cluster.ClusterOnly)
	var running []*Workload
	for _, w := range all {
		if exclude.Match(w.Name) || exclude.Match(w.Object.Name) {
			b.cluster.Excluded++
			continue
		}
		w.HostAccess = b.Config.AllowHostAccess.Match(w.Name) || b.Config.AllowHostAccess.Match(w.Object.Name)
		if err := b.makePods(w); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Object.Subject(), err)
		}
		running = append(running, w)
	}
	return running, nil
}

// inheritReleases goes by the template, which an object that is made from another has too.
func (b *builder) inheritReleases(workloads []*Workload) {
	var byFile map[string]*manifest.Release
	for _, w := range workloads {
		if w.Release != nil {
			continue
		}
		if byFile == nil {
			byFile = b.Objects.Releases()
		}
		w.Release = byFile[w.Object.File]
	}
}

func rank(w *Workload) int {
	switch {
	case len(w.Hooks) > 0 && !w.RunsOnInstall() && w.Finite():
		return 2
	case w.Finite():
		return 1
	}
	return 0
}

// ownedByWorkload spots the ReplicaSets, Pods and Jobs in a dump of a cluster, whose owner is
// there too and makes them again.
func (b *builder) ownedByWorkload(o *manifest.Object) bool {
	owner := metav1.GetControllerOfNoCopy(o.Value)
	return owner != nil && owner.Kind != o.Kind && slices.Contains(WorkloadKinds, owner.Kind) &&
		b.Objects.Get(owner.Kind, o.Namespace, owner.Name) != nil
}

func newWorkload(o *manifest.Object) *Workload {
	w := &Workload{Object: o, Release: o.Release, Hooks: o.Hooks(), Weight: o.Weight()}
	w.Template, w.SpecPath = o.PodTemplate()
	var replicas *int32
	switch v := o.Value.(type) {
	case *appsv1.Deployment:
		replicas = v.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = v.Spec.Replicas
	case *corev1.ReplicationController:
		replicas = v.Spec.Replicas
	case *appsv1.StatefulSet:
		w.StatefulSet, replicas = &v.Spec, v.Spec.Replicas
	case *batchv1.Job:
		w.Job = &v.Spec
	case *batchv1.CronJob:
		w.CronJob, w.Job = &v.Spec, &v.Spec.JobTemplate.Spec
	}
	if w.Job != nil {
		// Without completions, a Job is a work queue that its parallel pods drain together.
		if replicas = w.Job.Completions; replicas == nil && ptr.Deref(w.Job.Parallelism, 0) > 1 {
			replicas = w.Job.Parallelism
		}
	}
	w.Replicas = int(ptr.Deref(replicas, 1))
	return w
}
