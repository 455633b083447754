package swarm

import (
	"cmp"
	"maps"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/revision"
)

// namesFile is a second Compose file, with the names that depend on a secret or on this copy.
const namesFile = privateFolder + "_names.yml"

// privateNames is the content of that file. Each entry takes the place of the public one.
type privateNames struct {
	Version string                      `yaml:"version"`
	Volumes map[string]map[string]any   `yaml:"volumes"`
	Secrets map[string]model.FileSource `yaml:"secrets"`
}

func (n *privateNames) write(project *model.Project) error {
	if len(n.Volumes)+len(n.Secrets) == 0 {
		return nil
	}
	data, err := model.Encode(model.Escaped(n))
	project.Files[project.SecretsFolder+namesFile] = model.File{Data: data, Mode: 0o600}
	return err
}

// applyRevisions names the scratch volumes and the hooks' successes.
func (p *project) applyRevisions(revisions *revision.Revisions, private *privateNames) {
	done := map[string]revision.Revision{}
	for _, pod := range p.pods {
		if len(pod.scratchVolumes) == 0 {
			continue
		}
		own := revisions.Pod(pod.Pod.Pod)
		// A Job that has succeeded does not run again because a hook does.
		if hook, waits := done[pod.awaitedName()]; waits && !pod.Workload.Finite() {
			own.Digest, own.Private = kube.Hash(8, own.Digest, hook.Digest), own.Private || hook.Private
		}
		for key, settings := range pod.scratchVolumes {
			name := func(digest string) string { return p.Project.Name + "_" + key + "_" + digest[:8] + "_{{.Task.Slot}}" }
			if own.Private || own.Was != "" {
				hidden := maps.Clone(settings)
				hidden["name"], private.Volumes[model.ScratchPrefix+key] = name(cmp.Or(own.Was, own.Digest)), hidden
			}
			if settings["name"] = name(own.Digest); own.Private {
				settings["name"] = name("00000000")
			}
		}
		if p.hooks.awaited[pod.Workload] {
			done[doneName(pod.Workload, "")] = revision.Revision{Digest: doneName(pod.Workload, own.Digest[:8]), Private: own.Private}
		}
	}
	for _, service := range p.Project.Services {
		rename := func(key string, text *string) {
			if start := strings.Index(*text, "done-"); start >= 0 {
				if hook, found := done[(*text)[start:]]; found {
					if *text = (*text)[:start] + hook.Digest; hook.Private {
						service.Hide(key)
					}
				}
			}
		}
		for key, words := range map[string][]string{"entrypoint": service.Entrypoint, "command": service.Command, "networks": service.Aliases()} {
			for i := range words {
				rename(key, &words[i])
			}
		}
		for i := range service.Volumes {
			rename("volumes", &service.Volumes[i].Target)
		}
	}
}
