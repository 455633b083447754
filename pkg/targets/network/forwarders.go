// Package network converts Kubernetes Services: into DNS aliases on the pods that they select or,
// where a port must be translated or a pod chosen, into a forwarder that stands in for the cluster IP.
package network

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/haproxy"
)

var (
	noBackend = report.Code{
		ID: "service-empty", Severity: report.Note,
		Title:  "A Service selects no pod that runs, so nothing answers to its name",
		Remedy: "If something needs it, check its selector, and exclude in dekube.yaml.",
	}
	notForwarded = report.Code{
		ID: "port-not-forwarded", Severity: report.Warning,
		Title:  "An SCTP port of a Service is not forwarded, nor a UDP port under Swarm or to an outside host",
		Remedy: "Have clients use the pod's own name and port, or give the port a Service of its own in which port equals targetPort.",
	}
)

// AddForwarders adds a forwarder for each Service that needs one. tasks, if set, tells how many tasks
// may stand behind the name of a pod's service.
func AddForwarders(in *container.Builder, tasks func(*kube.Pod) int) {
	f := forwarders{Builder: in, tasks: tasks, serviceNames: map[string]bool{}}
	for _, s := range in.Plan.Services {
		f.serviceNames[s.Object.Name] = true
	}
	for _, s := range in.Plan.Services {
		switch {
		case s.Claimed, s.Forwarder != "":
		case s.Spec.Type == corev1.ServiceTypeExternalName:
			f.externalName(s)
		case len(s.Spec.Selector) == 0:
			f.handMade(s)
		case len(s.Backends) == 0:
			in.Report.Add(noBackend, s.Object.Subject(), "spec.selector", "")
		case in.Plan.OneHost && s.Forwarded():
			f.toReadyPods(s)
		default:
			f.selected(s)
		}
	}
}

type forwarders struct {
	*container.Builder
	tasks        func(*kube.Pod) int
	serviceNames map[string]bool
}

// selected forwards a Service whose pods need no watching: Swarm keeps a task out of DNS until it is healthy.
func (f *forwarders) selected(s *kube.Service) {
	if !s.Remaps(true) {
		for _, port := range s.Spec.Ports {
			if !s.Headless() && slices.ContainsFunc(s.Backends, func(pod *kube.Pod) bool { return s.TargetPort(port, pod) != port.Port }) {
				f.reportPort(s, port)
			}
		}
		return
	}
	f.add(s, s.Spec.Ports, func(port corev1.ServicePort) (backends []haproxy.Backend) {
		for _, pod := range s.Backends {
			if target := s.TargetPort(port, pod); target != 0 {
				backend := haproxy.Backend{Host: f.address(pod), Port: target}
				if f.tasks != nil {
					backend.Addresses = f.tasks(pod)
				}
				backends = append(backends, backend)
			}
		}
		return backends
	})
}

// adopt makes a service the forwarder of a Service.
func (f *forwarders) adopt(s *kube.Service, name string, service *model.Service) {
	s.Forwarder, service.Origin.Object = name, s.Object.Subject()
	for _, pod := range s.Backends {
		service.Origin.Backends = append(service.Origin.Backends, pod.Service)
	}
	if s.IP != "" {
		service.Attach(model.DefaultNetwork).IPv4Address = s.IP
	}
}

// address gives a DNS name that leads to one pod and no other.
func (f *forwarders) address(pod *kube.Pod) string {
	name := pod.NetworkOwner()
	if pod.ContainerName != "" {
		return pod.ContainerName
	}
	// Without aliases, a pod can be reached only by its service's name.
	if f.serviceNames[name] && !f.Config.Enabled("flatten-internal-urls", false) || len(name) > kube.MaxLabel {
		name = "pod-" + kube.Hash(10, pod.Service)
		if owner := f.Project.Services[pod.NetworkOwner()]; owner != nil {
			owner.Alias(name)
		}
	}
	return name
}

// add gives a Service a forwarder for those of its ports that have backends.
func (f *forwarders) add(s *kube.Service, ports []corev1.ServicePort, backends func(corev1.ServicePort) []haproxy.Backend) {
	var listeners []haproxy.Listener
	seen := map[int32]bool{}
	for _, port := range ports {
		if !kube.IsTCP(port.Protocol) {
			f.reportPort(s, port)
		} else if targets := backends(port); len(targets) > 0 && !seen[port.Port] {
			seen[port.Port] = true
			listeners = append(listeners, haproxy.Listener{Port: port.Port, Backends: targets, Sticky: s.Spec.SessionAffinity == corev1.ServiceAffinityClientIP})
		}
	}
	if len(listeners) > 0 {
		name, service := haproxy.Add(f.Project, f.Config, s.Object.Name+"-service", listeners)
		f.adopt(s, name, service)
	}
}

func (f *forwarders) reportPort(s *kube.Service, port corev1.ServicePort) {
	f.Report.Add(notForwarded, s.Object.Subject(), "spec.ports", "%d/%s", port.Port, port.Protocol)
}
