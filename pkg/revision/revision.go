// Package revision works out, from the finished project, the digests that tell when a pod is to be
// replaced and when a Job is to run again.
package revision

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plan"
	"dekube/pkg/state"
)

// Input is what revisions are worked out from.
type Input struct {
	Plan    *plan.Plan
	Project *model.Project
	Config  *config.Config
	State   *state.State
	// Replacements are those of Config, with their placeholders filled.
	Replacements config.Replacements
}

// Revisions gives those of one project.
type Revisions struct {
	Input
	paths []string
	// members holds the services of each pod.
	members map[string][]*model.Service
	pins    map[string]pin
}

// New looks at a project as its overrides have left it.
func New(in Input) (r *Revisions, err error) {
	r = &Revisions{Input: in, paths: slices.Sorted(maps.Keys(in.Project.Files)), members: map[string][]*model.Service{}, pins: map[string]pin{}}
	for _, service := range in.Project.Services {
		r.members[service.Origin.Pod] = append(r.members[service.Origin.Pod], service)
	}
	return r, r.loadPins()
}

// Pod gives a digest that changes when the pod must start anew: with its spec or its overrides and,
// but for a Job that runs once, with anything that it reads. A hook for upgrades also follows the
// chart's version. Nothing that dekube adds to a pod counts, so that an update runs no Job again.
func (r *Revisions) Pod(pod *kube.Pod) string {
	parts := append([][]byte{asJSON(pod.Spec)}, r.overrides(pod)...)
	w := pod.Workload
	if w.RunsOnUpgrade() {
		parts = append(parts, []byte(r.Plan.ChartVersion))
	}
	if w.RunsOnUpgrade() || !w.Finite() {
		parts = append(parts, asJSON(w.Template.ObjectMeta), asJSON(r.variables(pod)), asJSON(r.files(pod)))
	}
	now := r.State.Digest(parts...)
	if pinned := r.pins[pod.Service]; pinned.Now == now {
		return pinned.Was
	}
	return now
}

func asJSON(value any) []byte {
	data, _ := json.Marshal(value) // The values are Kubernetes' types, and texts.
	return data
}

func (r *Revisions) overrides(pod *kube.Pod) (texts [][]byte) {
	for _, c := range pod.Containers {
		if override, ok := r.Config.Overrides[c.Service]; ok {
			text, _ := yaml.Marshal(&override) // It was read from YAML.
			texts = append(texts, text)
		}
	}
	return texts
}

// variables gives the values that each container's variables have come to.
func (r *Revisions) variables(pod *kube.Pod) map[string]string {
	values := map[string]string{}
	for _, c := range pod.Containers {
		for name, value := range c.Variables {
			if service := r.Project.Services[c.Service]; service != nil && !value.Given {
				values[c.Name+"/"+name] = service.Environment[name]
			}
		}
	}
	return values
}

// files gives a digest of each file from the input that one of the pod's services mounts.
func (r *Revisions) files(pod *kube.Pod) (digests []string) {
	add := func(source string) {
		if source = strings.TrimPrefix(source, "./"); strings.HasPrefix(source, model.SupportFolder+"/") {
			return
		}
		for _, name := range r.Project.FilesUnder(r.paths, source) {
			digests = append(digests, r.State.Digest([]byte(path.Base(name)), r.Project.Files[name].Data))
		}
	}
	for _, service := range r.members[pod.Service] {
		for _, m := range service.Volumes {
			add(m.Source)
		}
		for _, m := range service.Configs {
			add(m.Source)
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}
