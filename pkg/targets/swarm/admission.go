package swarm

import (
	"path"
	"slices"

	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
)

var (
	leftOut = report.Code{
		ID: "swarm-left-out", Severity: report.Error,
		Title:  "A workload is left out, since it would run wrongly on Swarm",
		Remedy: "Switch off the feature in the chart, list the extra container under exclude in dekube.yaml, or use --target compose.",
	}
	hookLeftOut = report.Code{
		ID: "swarm-hook-left-out", Severity: report.Warning,
		Title:  "A Helm hook that an install does not run is left out, since it would run wrongly on Swarm",
		Remedy: "If you need it, use --target compose.",
	}
)

// largestFile is Swarm's limit for a config or a secret.
const largestFile = 500*1024 - 1

func (Target) Admit(cluster *kube.Cluster, r *report.Report) {
	a := admitter{claimUses: map[*kube.Claim][]kube.Mount{}, nested: map[*kube.Claim]bool{}}
	for _, pod := range cluster.Pods {
		for _, c := range pod.Containers {
			for _, m := range c.Mounts {
				if claim := m.Volume.Claim; claim != nil {
					a.claimUses[claim] = append(a.claimUses[claim], m)
				}
			}
		}
	}
	for claim, uses := range a.claimUses {
		a.nested[claim] = container.Overlap(uses)
	}
	gone := map[*kube.Workload]bool{}
	for _, pod := range cluster.Pods {
		w, code := pod.Workload, leftOut
		if len(w.Hooks) > 0 && len(w.Profiles()) > 0 {
			code = hookLeftOut
		}
		a.check(pod, func(field, reason string) {
			gone[w] = true
			pod.Diagnose(r, code, field, "%s", reason)
		})
	}
	isGone := func(pod *kube.Pod) bool { return gone[pod.Workload] }
	cluster.Workloads = slices.DeleteFunc(cluster.Workloads, func(w *kube.Workload) bool { return gone[w] })
	cluster.Pods = slices.DeleteFunc(cluster.Pods, isGone)
	for _, s := range cluster.Services {
		s.Backends = slices.DeleteFunc(s.Backends, isGone)
	}
}

type admitter struct {
	claimUses map[*kube.Claim][]kube.Mount
	// nested has the claims of which one mounted part lies inside another.
	nested map[*kube.Claim]bool
}

func (a admitter) check(pod *kube.Pod, refuse func(field, reason string)) {
	spec := pod.Spec
	if pod.Workload.HostAccess && (spec.HostNetwork || spec.HostPID || spec.HostIPC) {
		refuse("hostNetwork", "a task cannot share its node's namespaces")
	}
	if len(pod.Security().SupplementalGroups) > 0 {
		refuse("securityContext.supplementalGroups", "a stack cannot add groups to a user")
	}
	for _, c := range pod.Containers {
		switch {
		case c.Sidecar() || !c.Init && c != pod.Main():
			refuse(c.Field("name"), "two containers cannot share one network namespace (its service would be "+c.Service+")")
		case c.Init && len(c.Entrypoint.Text) == 0:
			refuse(c.Field("command"), "nothing can wait for an init container that has no command")
		case c.Init && len(pod.Workload.Profiles()) > 0:
			refuse(c.Field("name"), "init containers cannot be run again on demand")
		}
		if c.Lifecycle != nil && c.Lifecycle.PostStart != nil {
			refuse(c.Field("lifecycle.postStart"), "Swarm runs no hooks")
		}
		if pod.Workload.HostAccess && c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false) {
			refuse(c.Field("securityContext.privileged"), "a task cannot be privileged")
		}
	}
	for _, v := range pod.Volumes {
		if reason := a.checkVolume(pod, v); reason != "" {
			refuse("volumes["+v.Name+"]", reason)
		}
	}
}

// checkVolume gives the reason why a volume cannot be mounted. Swarm mounts only whole volumes, so
// each mounted part must be able to stand as a volume of its own.
func (a admitter) checkVolume(pod *kube.Pod, v *kube.Volume) string {
	if v.Files != nil {
		if i := slices.IndexFunc(v.Files.Files, func(file kube.File) bool { return len(file.Data) > largestFile }); i >= 0 {
			return "the file " + v.Files.Files[i].Path + " is over Swarm's limit of 500 KiB"
		}
		return ""
	}
	var parts []kube.Mount
	mainMountsWhole := false
	for _, c := range pod.Containers {
		for _, m := range c.Mounts {
			switch {
			case m.Volume != v:
			case m.SubPath != "":
				parts = append(parts, m)
			case !c.Init:
				mainMountsWhole = true // What init containers put in the whole is copied to the parts.
			}
		}
	}
	isFile := func(m kube.Mount) bool {
		return !slices.Contains([]string{"", ".d", path.Base(m.SubPath)}, path.Ext(m.SubPath))
	}
	switch {
	case len(parts) == 0, v.HostPath != nil:
	case slices.ContainsFunc(parts, isFile):
		return "one file of a volume cannot be mounted by subPath"
	case v.Claim != nil && a.nested[v.Claim], container.Overlap(parts), mainMountsWhole:
		return "a volume cannot be mounted both whole and by subPath"
	}
	return ""
}
