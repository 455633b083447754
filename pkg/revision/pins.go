package revision

import (
	"slices"

	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
)

// Format version 1 had other digests, and finished Jobs' marks hold those. The first conversion of
// such a project pairs each with the new one, in the state, so that the targets can carry the marks over.

const stateEntry = "revisions"

type pin struct {
	Now string `json:"now"`
	Was string `json:"was"`
}

func (r *Revisions) loadPins() error {
	if found, err := r.State.Get(stateEntry, &r.pins); found || err != nil {
		return err
	}
	for _, pod := range r.Plan.Pods {
		if pod.Workload.Finite() && !r.State.IsNew() {
			r.pins[pod.Service] = pin{r.Pod(pod).Digest, r.version1(pod)}
		}
	}
	return r.State.Put(stateEntry, r.pins)
}

// version1 gives the revision of a Job's pod in format version 1, which was not the same on one host
// and on several.
func (r *Revisions) version1(pod *kube.Pod) string {
	parts, upgrade := r.overrides(pod), ""
	forUpgrades := pod.Workload.RunsOnUpgrade() && !pod.Workload.Object.ArgoHook() // It knew only Helm's hooks.
	if forUpgrades {
		upgrade = r.chartVersion(pod.Workload)
	}
	if r.Plan.OneHost {
		if parts = slices.Insert(parts, 0, asJSON(pod.Spec)); forUpgrades {
			parts = append(parts, []byte(upgrade))
		}
		return r.State.Digest(parts...)
	}
	given := []any{pod.Workload.Template, r.Replacements}
	for _, c := range pod.Containers {
		variables := map[string]any{}
		for name, value := range c.Variables {
			variables[name] = struct {
				Text   string
				Secret bool
			}{value.Text, value.Secret}
		}
		given = append(given, variables)
	}
	for _, v := range pod.Volumes {
		for _, file := range ptr.Deref(v.Files, kube.Projection{}).Files {
			parts = append(parts, file.Data)
		}
	}
	return r.State.Digest(append(parts, asJSON(append(given, upgrade)))...)
}
