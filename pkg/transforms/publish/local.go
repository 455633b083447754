package publish

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/plugin"
	"dekube/pkg/transforms/addresses"
)

// forLocal asks for the Services that the variables of a workload on this machine name.
func forLocal(d *plugin.Draft) (requests []request) {
	for _, pod := range d.Cluster.Pods {
		if d.Config.Local[pod.Workload.Name] == 0 {
			continue
		}
		byName, named := map[string]*kube.Service{}, map[*kube.Service]bool{}
		for _, s := range d.Cluster.Services {
			for _, name := range kube.NamesFrom(pod.Namespace, s.Object.Name, s.Object.Namespace) {
				byName[name] = s
			}
		}
		finder := addresses.Editor{Knows: func(host string) bool { return byName[host] != nil }, Edit: func(a addresses.Address) addresses.Address {
			named[byName[a.Host]] = true
			return a
		}}
		for name, value := range pod.Main().Variables {
			finder.Text(name+"=", value.Text)
		}
		for _, s := range d.Cluster.Services {
			// The API server is published only if the user asks, and the program has its own port already.
			if named[s] && len(s.Backends) > 0 && !slices.Contains(s.Backends, pod) {
				requests = append(requests, servicePorts(s, func(corev1.ServicePort) bool { return true })...)
			}
		}
	}
	return requests
}
