package publish

import (
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plugin"
	"dekube/pkg/targets/haproxy"
)

// spread moves a Service's ports off its first pod where they cannot stay there: to a forwarder of
// their own if it has several pods, as a headless one may.
func spread(d *plugin.Draft, requests []request) {
	cutOff := d.Config.AllowEgress != nil && !*d.Config.AllowEgress
	var services []*kube.Service
	moved := map[*kube.Service][]*request{}
	for i := range requests {
		switch r := &requests[i]; {
		case r.of == nil:
		case r.of.Forwards(r.ofPort) && cutOff && r.of.Backends[0].ContainerName != "":
			// The edge finds a service by an alias, which this pod cannot have.
			r.service, r.port.Container = r.of.Forwarder, r.ofPort.Port
		case len(r.of.Backends) > 1 && kube.IsTCP(r.ofPort.Protocol):
			if moved[r.of] == nil {
				services = append(services, r.of)
			}
			moved[r.of] = append(moved[r.of], r)
		}
	}
	for _, s := range services {
		var listeners []haproxy.Listener
		for _, r := range moved[s] {
			if !slices.ContainsFunc(listeners, func(l haproxy.Listener) bool { return l.Port == r.ofPort.Port }) {
				listeners = append(listeners, haproxy.Listener{Port: r.ofPort.Port, Backends: backends(d.Project, r)})
			}
		}
		name, forwarder := haproxy.Add(d.Project, d.Config, s.Object.Name+"-ports", listeners)
		forwarder.Origin.Object = s.Object.Subject()
		for _, pod := range s.Backends {
			forwarder.Origin.Backends = append(forwarder.Origin.Backends, pod.Service)
		}
		for _, r := range moved[s] {
			r.service, r.port.Container = name, r.ofPort.Port
		}
	}
}

func backends(project *model.Project, r *request) (all []haproxy.Backend) {
	for _, pod := range r.of.Backends {
		owner, port := project.Services[pod.NetworkOwner()], r.of.TargetPort(r.ofPort, pod)
		if owner == nil || owner.NetworkMode != "" || port == 0 {
			continue
		}
		backend := haproxy.Backend{Host: "pod-" + kube.Hash(10, pod.Service), Port: port}
		if !slices.Contains(owner.Aliases(), backend.Host) {
			owner.Alias(backend.Host)
		}
		if owner.Deploy != nil && len(pod.Workload.Pods) == 1 && pod.Workload.Replicas > 1 {
			backend.Addresses = pod.Workload.Replicas
		}
		all = append(all, backend)
	}
	return all
}
