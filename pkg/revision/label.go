package revision

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/model"
)

const label = "dekube.revision"

// Label labels services with a digest of what they mount, so that `docker compose up` recreates one
// when such a file has changed. Compose itself compares only the services' definitions.
//
// A pod is replaced as a whole, with empty emptyDirs and its init containers run again, when its
// template changes or anything that its sandbox or init containers use. So all its services carry
// a digest of those too.
func (r *Revisions) Label() {
	templates := map[string]*corev1.PodTemplateSpec{}
	for _, pod := range r.Plan.Pods {
		templates[pod.Service] = pod.Workload.Template
	}
	digests := r.pathDigests()
	own, shared, private := map[*model.Service][]byte{}, map[string][]byte{}, map[string]bool{}
	for _, name := range r.Project.ServiceNames() {
		service := r.Project.Services[name]
		for _, source := range sources(service) {
			own[service] = append(own[service], digests[source]...)
		}
		if pod, role := service.Origin.Pod, service.Origin.Role; role == model.RoleSandbox || role == model.RoleInit {
			shared[pod] = append(shared[pod], digest(own[service], flatten(nil, service.Tree()))...)
			if role == model.RoleSandbox {
				spec := asJSON(templates[pod].Spec)
				private[pod] = private[pod] || slices.ContainsFunc(r.members[pod], r.usesSecrets) || r.Secrets.Contains(string(spec)) || r.inLabels(templates[pod])
				shared[pod] = append(shared[pod], digest(spec, metadata(templates[pod], private[pod]))...)
			} else {
				private[pod] = private[pod] || r.usesSecrets(service)
			}
		}
	}
	for _, service := range r.Project.Services {
		if pod := service.Origin.Pod; len(own[service])+len(shared[pod]) > 0 {
			service.Label(label, digest(own[service], shared[pod]))
			if private[pod] || slices.ContainsFunc(sources(service), r.Project.IsPrivate) {
				service.Hide("labels." + label)
			}
		}
	}
}

// pathDigests gives a digest of each generated file, and of each folder above one.
func (r *Revisions) pathDigests() map[string]string {
	digests, folders := map[string]string{}, map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(r.Project.Files)) {
		file := r.Project.Files[name]
		digests[name] = digest(fmt.Appendf(nil, "%s %o", name, file.Mode), file.Data)
		for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
			folders[folder] = append(folders[folder], digests[name]...)
		}
	}
	for folder, content := range folders {
		digests[folder] = digest(content)
	}
	return digests
}

func flatten(out []byte, n *yaml.Node) []byte {
	out = fmt.Appendf(out, "%d %d %s", len(n.Content), len(n.Value), n.Value)
	for _, inner := range n.Content {
		out = flatten(out, inner)
	}
	return out
}
