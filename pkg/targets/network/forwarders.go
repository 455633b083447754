// Package network converts Kubernetes Services: into DNS aliases on the pods that they select or,
// where a port must be translated, into a forwarder that stands in for the cluster IP.
package network

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/report"
	"dekube/pkg/targets"
	"dekube/pkg/targets/haproxy"
)

var (
	noBackend = report.Code{
		ID: "service-empty", Severity: report.Note,
		Title:  "A Service selects no pod that runs, so its name does not resolve",
		Remedy: "If something needs it, check its selector, and exclude in dekube.yaml.",
	}
	notForwarded = report.Code{
		ID: "port-not-forwarded", Severity: report.Warning,
		Title:  "A UDP or SCTP port of a Service is not forwarded: only TCP can be",
		Remedy: "Have clients use the pod's own name and port, or give the port a Service of its own in which port equals targetPort.",
	}
)

// AddForwarders adds a forwarder for each Service that needs one. tasks, if set, tells how many tasks
// may stand behind the name of a pod's service.
func AddForwarders(in *targets.Input, tasks func(*kube.Pod) int) {
	f := forwarders{Input: in, tasks: tasks, serviceNames: map[string]bool{}}
	for _, s := range in.Plan.Services {
		f.serviceNames[s.Object.Name] = true
	}
	for _, s := range in.Plan.Services {
		switch {
		case s.Claimed:
		case s.Spec.Type == corev1.ServiceTypeExternalName:
			f.externalName(s)
		case len(s.Spec.Selector) == 0:
			f.handMade(s)
		case len(s.Backends) == 0:
			in.Report.Add(noBackend, s.Object.Subject(), "spec.selector", "")
		default:
			f.selected(s)
		}
	}
}

type forwarders struct {
	*targets.Input
	tasks        func(*kube.Pod) int
	serviceNames map[string]bool
}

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
	origin := &f.Project.Services[s.Forwarder].Origin
	for _, pod := range s.Backends {
		origin.Backends = append(origin.Backends, pod.Service)
	}
}

// address gives a DNS name that leads to one pod and no other.
func (f *forwarders) address(pod *kube.Pod) string {
	name := pod.NetworkOwner()
	if f.serviceNames[name] || len(name) > kube.MaxLabel {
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
		s.Forwarder, service.Origin.Object = name, s.Object.Subject()
	}
}

func (f *forwarders) reportPort(s *kube.Service, port corev1.ServicePort) {
	f.Report.Add(notForwarded, s.Object.Subject(), "spec.ports", "%d/%s", port.Port, port.Protocol)
}
