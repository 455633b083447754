// Package revision works out, from the finished project, the digests that tell when a pod is to be
// replaced and when a Job is to run again. They are the same in every clone, so one that depends on a
// secret is private.
package revision

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plan"
	"dekube/pkg/redact"
	"dekube/pkg/state"
)

// Input is what revisions are worked out from.
type Input struct {
	Plan    *plan.Plan
	Project *model.Project
	Config  *config.Config
	State   *state.State
	Secrets *redact.Index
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

// Revision is the digest of one pod.
type Revision struct {
	Digest string
	// Private is set if the digest depends on a secret, and must stay out of the files for git.
	Private bool
	// Was is what format version 1 had in its place, if a Job's marks may still hold that. It is private.
	Was string
}

// Pod gives a digest that changes when the pod must start anew: with its spec or its overrides and,
// but for a Job that runs once, with anything that it reads. A hook for upgrades also follows the
// chart's version. Nothing that dekube adds to a pod counts, so that an update runs no Job again.
func (r *Revisions) Pod(pod *kube.Pod) (revision Revision) {
	w, spec := pod.Workload, asJSON(pod.Spec)
	parts := append([][]byte{spec}, r.overrides(pod)...)
	revision.Private = r.Secrets.Contains(string(spec)) || slices.ContainsFunc(pod.Containers, func(c *kube.Container) bool {
		return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return r.Secrets.Contains(v.Value) }) ||
			slices.ContainsFunc(slices.Concat(c.Command, c.Args), r.Secrets.Contains)
	})
	if w.RunsOnUpgrade() {
		parts = append(parts, []byte(r.chartVersion(w)))
	}
	if w.RunsOnUpgrade() || !w.Finite() {
		parts = append(parts, asJSON(r.variables(pod)), asJSON(r.files(pod)))
		revision.Private = revision.Private || slices.ContainsFunc(r.members[pod.Service], r.usesSecrets)
	}
	if !w.Finite() {
		revision.Private = revision.Private || r.inLabels(w.Template)
		parts = append(parts, metadata(w.Template, revision.Private))
	}
	if revision.Digest = digest(parts...); r.pins[pod.Service].Now == revision.Digest {
		revision.Was = r.pins[pod.Service].Was
	}
	return revision
}

func (r *Revisions) chartVersion(w *kube.Workload) string {
	if release := w.Object.Release; release != nil {
		return release.ChartVersion
	}
	return r.Plan.ChartVersion
}

// metadata leaves the annotations out of a public digest: charts put random values and checksums of
// Secrets there.
func metadata(template *corev1.PodTemplateSpec, private bool) []byte {
	if private {
		return asJSON(template.ObjectMeta)
	}
	return asJSON(template.Labels)
}

// inLabels tells whether a pod's labels hold a secret, such as the checksum of one.
func (r *Revisions) inLabels(template *corev1.PodTemplateSpec) bool {
	return r.Secrets.Contains(string(asJSON(template.Labels)))
}

// usesSecrets tells whether a service has a secret in its keys or in its files.
func (r *Revisions) usesSecrets(service *model.Service) bool {
	return slices.ContainsFunc(sources(service), r.Project.IsPrivate) || len(service.PrivatePart(r.Secrets).Content) > 0
}

// sources lists what a service mounts, as paths of the project's files.
func sources(service *model.Service) (paths []string) {
	for _, m := range service.Volumes {
		paths = append(paths, strings.TrimPrefix(m.Source, "./"))
	}
	for _, m := range service.Configs {
		paths = append(paths, strings.TrimPrefix(m.Source, "./"))
	}
	return paths
}

func digest(parts ...[]byte) string {
	sum := sha256.New()
	for _, part := range parts {
		sum.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		sum.Write(part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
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
	for _, service := range r.members[pod.Service] {
		for _, source := range sources(service) {
			for _, name := range r.Project.FilesUnder(r.paths, source) {
				if !strings.HasPrefix(name, model.SupportFolder+"/") {
					digests = append(digests, digest([]byte(path.Base(name)), r.Project.Files[name].Data))
				}
			}
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}
