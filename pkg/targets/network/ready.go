package network

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/override"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/forwarder"
)

var affinityLost = report.Code{
	ID: "affinity-lost", Severity: report.Warning,
	Title:  "A Service that forwards UDP does not keep a client on one pod",
	Remedy: "Give the UDP ports a Service of their own.",
}

// toReadyPods gives a Service a forwarder that follows its pods' readiness.
func (f *forwarders) toReadyPods(s *kube.Service) {
	wanted := forwarder.Forwarder{Sticky: s.Spec.SessionAffinity == corev1.ServiceAffinityClientIP}
	for _, pod := range s.Backends {
		backend := forwarder.Pod{Host: f.address(pod), Fixed: pod.IP != ""}
		if !s.Spec.PublishNotReadyAddresses {
			backend.Probes = f.probes(pod)
		}
		wanted.Pods = append(wanted.Pods, backend)
	}
	type socket struct {
		port int32
		udp  bool
	}
	seen := map[socket]bool{}
	for _, port := range s.Spec.Ports {
		l := forwarder.Listener{Port: port.Port, UDP: port.Protocol == corev1.ProtocolUDP}
		for i, pod := range s.Backends {
			if target := s.TargetPort(port, pod); target != 0 {
				l.Targets = append(l.Targets, forwarder.Target{Pod: i, Port: target})
			}
		}
		if port.Protocol == corev1.ProtocolSCTP {
			f.reportPort(s, port)
		} else if len(l.Targets) > 0 && !seen[socket{l.Port, l.UDP}] {
			seen[socket{l.Port, l.UDP}], wanted.Listeners = true, append(wanted.Listeners, l)
		}
	}
	if wanted.Sticky && wanted.UsesTraefik() && len(s.Backends) > 1 {
		f.Report.Add(affinityLost, s.Object.Subject(), "spec.sessionAffinity", "")
	}
	name, service := wanted.Add(f.Builder, s.Object.Name+"-service")
	f.adopt(s, name, service)
	s.ForwardsUDP = wanted.UsesTraefik()
	for _, pod := range s.Backends {
		// `docker compose up web` then starts what leads to the pod, too.
		f.Project.Services[pod.Service].After(name, model.Started)
		maps.Copy(f.Project.Services[pod.Service].DependsOn, service.DependsOn)
	}
	service.DependsOn = nil // Its script waits for the tools, so that the pods wait for both at once.
}

// probes lists those of a pod's readiness and startup probes that can be run from outside it.
func (f *forwarders) probes(pod *kube.Pod) (probes []forwarder.Probe) {
	for _, c := range pod.Containers {
		if c.Init && !c.Sidecar() || f.ownHealthcheck(c.Service) {
			continue
		}
		probe := cmp.Or(c.ReadinessProbe, c.StartupProbe)
		if probe == nil {
			continue
		}
		found := forwarder.Probe{Timeout: max(probe.TimeoutSeconds, 1), Failures: 1, Successes: max(probe.SuccessThreshold, 1)}
		if probe == c.ReadinessProbe {
			found.Period, found.Failures = container.Period(probe), container.Failures(probe)
		}
		switch {
		case probe.HTTPGet != nil && probe.HTTPGet.Host == "":
			found.Port, found.Request = c.Port(probe.HTTPGet.Port, corev1.ProtocolTCP), container.Request(probe.HTTPGet)
		case probe.TCPSocket != nil && probe.TCPSocket.Host == "":
			found.Port = c.Port(probe.TCPSocket.Port, corev1.ProtocolTCP)
		case probe.GRPC != nil:
			found.Port = c.Port(intstr.FromInt32(probe.GRPC.Port), corev1.ProtocolTCP)
		}
		if found.Port != 0 {
			probes = append(probes, found)
		}
	}
	return probes
}

// ownHealthcheck tells whether dekube.yaml has done away with a service's probe, which may never pass.
func (f *forwarders) ownHealthcheck(name string) bool {
	_, replaced := f.Config.Services[name]
	final := override.Preview(f.Config, name, f.Project.Services[name])
	return replaced || final == nil || final.Healthcheck == nil || final.Overridden["healthcheck.test"] || final.Overridden["healthcheck.disable"]
}
