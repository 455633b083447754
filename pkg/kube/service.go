package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

// Service is a Kubernetes Service with the pods behind it.
type Service struct {
	Object *manifest.Object
	Spec   *corev1.ServiceSpec
	// Backends are the pods that it leads to.
	Backends []*Pod
	// Endpoints are the Endpoints and EndpointSlices that the input gives it.
	Endpoints []*manifest.Object
	// Claimed is set if an extension converts the Service.
	Claimed bool
	// Forwarder is the service that holds its names, if the target has added one.
	Forwarder string
	// ForwardsUDP is set if that forwards UDP as well as TCP.
	ForwardsUDP bool
	// IP is the Service's own address, if it has one. Any other has those of its pods.
	IP string
	// Published gives the port of the user's machine for each of its TCP ports that has one.
	Published map[int32]int32

	// guessed holds the numbers assumed for target ports whose name no pod declares.
	guessed map[string]int32
}

var undeclaredPort = report.Code{
	ID: "port-name-unknown", Severity: report.Warning,
	Title:  "A Service targets a port name that none of its pods declares",
	Remedy: "Name the port in the container's ports, or give targetPort a number.",
}

// wellKnownPorts stand in for port names that nothing in the input declares.
var wellKnownPorts = map[string]int32{"http": 80, "https": 443, "grpc": 50051}

// Service finds a Service, or returns nil.
func (c *Cluster) Service(namespace, name string) *Service {
	return c.services[objectKey{namespace, name}]
}

// Headless tells whether the Service's name leads straight to its pods, on their own ports.
func (s *Service) Headless() bool { return isHeadless(s.Spec) }

func isHeadless(spec *corev1.ServiceSpec) bool {
	return spec.ClusterIP == corev1.ClusterIPNone || slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)
}

// Names lists the Service's DNS names, shortest first.
func (s *Service) Names() []string { return DNSNames(s.Object.Name, s.Object.Namespace) }

// FQDN is the Service's full DNS name.
func (s *Service) FQDN() string { return s.Names()[3] }

// TargetPort gives the port of a pod that a port of the Service leads to, or 0 if there is none.
func (s *Service) TargetPort(port corev1.ServicePort, pod *Pod) int32 {
	if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
		return port.Port
	}
	for _, c := range pod.Containers {
		if number := c.Port(port.TargetPort, port.Protocol); number != 0 && (!c.Init || c.Sidecar()) {
			return number
		}
	}
	return s.guessed[port.TargetPort.StrVal]
}

// Remaps tells whether some port of the Service, over TCP or not as asked, leads to another number
// or to only some of its pods.
func (s *Service) Remaps(tcp bool) bool {
	return !s.Headless() && slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool {
		return IsTCP(port.Protocol) == tcp &&
			slices.ContainsFunc(s.Backends, func(pod *Pod) bool { return s.TargetPort(port, pod) != port.Port })
	})
}

// Forwarded tells whether aliases on its pods would not do for the Service, since it has to choose
// among them or to translate a port.
func (s *Service) Forwarded() bool {
	return !s.Headless() && !s.Claimed && slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Protocol != corev1.ProtocolSCTP &&
			(len(s.Backends) > 1 || len(s.Backends) == 1 && s.TargetPort(port, s.Backends[0]) != port.Port)
	})
}

// Forwards tells whether a port of the Service is one of its Forwarder.
func (s *Service) Forwards(port corev1.ServicePort) bool {
	return s.Forwarder != "" && (IsTCP(port.Protocol) || s.ForwardsUDP && port.Protocol == corev1.ProtocolUDP)
}

// IsTCP tells whether a port's protocol is TCP, which is the default.
func IsTCP(protocol corev1.Protocol) bool { return protocol == "" || protocol == corev1.ProtocolTCP }

// Resolve follows a chain of ExternalName Services. It returns the Service at its end, or else
// the outside host there. Both are empty if the chain is a loop.
func (c *Cluster) Resolve(s *Service) (target *Service, outside string) {
	chain := c.chain(s)
	switch last := chain[len(chain)-1]; {
	case last.Spec.Type != corev1.ServiceTypeExternalName:
		return last, ""
	case len(chain) < longestChain:
		return nil, strings.TrimSuffix(last.Spec.ExternalName, ".")
	}
	return nil, ""
}

// ChainPorts lists the ports that the Services of a chain of ExternalNames declare.
func (c *Cluster) ChainPorts(s *Service) (ports []corev1.ServicePort) {
	for _, link := range c.chain(s) {
		ports = append(ports, link.Spec.Ports...)
	}
	return ports
}

const longestChain = 32

func (c *Cluster) chain(s *Service) []*Service {
	chain := []*Service{s}
	for s.Spec.Type == corev1.ServiceTypeExternalName && len(chain) < longestChain {
		host := strings.TrimSuffix(s.Spec.ExternalName, ".")
		name, namespace, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(host, ".cluster.local"), ".svc"), ".")
		if s = c.Service(cmp.Or(namespace, s.Object.Namespace), name); s == nil {
			break
		}
		chain = append(chain, s)
	}
	return chain
}

// Upstream gives the address at which a proxy reaches a port of a Service, given by number or by
// name. The port is 0 if the Service has no such port. For a Service that is not in the input, the
// host is its bare name, and a port's name must be a well-known one.
func (c *Cluster) Upstream(namespace, name string, port intstr.IntOrString) (host string, number int32) {
	s := c.Service(namespace, name)
	if s == nil {
		return name, cmp.Or(port.IntVal, wellKnownPorts[port.StrVal])
	}
	host = s.FQDN()
	target, outside := c.Resolve(s)
	if outside != "" {
		host = outside
	}
	for _, owner := range []*Service{s, cmp.Or(target, s)} {
		for _, p := range owner.Spec.Ports {
			switch {
			case !IsTCP(p.Protocol), port.Type == intstr.Int && p.Port != port.IntVal, port.Type == intstr.String && p.Name != port.StrVal:
			case owner.Headless() && len(owner.Backends) > 0:
				return host, owner.TargetPort(p, owner.Backends[0])
			default:
				return host, p.Port
			}
		}
	}
	if s.Spec.Type == corev1.ServiceTypeExternalName {
		return host, cmp.Or(port.IntVal, wellKnownPorts[port.StrVal])
	}
	return host, 0
}

type label struct{ namespace, key, value string }

func (b *builder) selectBackends() {
	labelled := map[label][]*Pod{}
	for _, pod := range b.cluster.Pods {
		for key, value := range pod.Labels {
			l := label{pod.Namespace, key, value}
			labelled[l] = append(labelled[l], pod)
		}
	}
	b.cluster.services = map[objectKey]*Service{}
	for _, o := range b.Objects.Of("Service") {
		s := &Service{Object: o, Spec: &b.Objects.Service(o.Namespace, o.Name).Spec}
		b.cluster.Services = append(b.cluster.Services, s)
		b.cluster.services[objectKey{o.Namespace, o.Name}] = s
		if s.Spec.Type == corev1.ServiceTypeExternalName {
			continue
		}
		var candidates []*Pod
		first := true
		for key, value := range s.Spec.Selector {
			if pods := labelled[label{o.Namespace, key, value}]; first || len(pods) < len(candidates) {
				candidates, first = pods, false
			}
		}
		s.Backends = slices.DeleteFunc(slices.Clone(candidates), func(pod *Pod) bool { return !selects(s.Spec.Selector, pod.Labels) })
		b.narrow(s)
		for _, pod := range s.Backends {
			pod.Services = append(pod.Services, s)
		}
	}
	for _, o := range b.Objects.Of("Endpoints", "EndpointSlice") {
		name := o.Name
		if o.Kind == "EndpointSlice" {
			name = o.Labels[discoveryv1.LabelServiceName]
		}
		if s := b.cluster.Service(o.Namespace, name); s != nil {
			s.Endpoints = append(s.Endpoints, o)
		}
	}
}

func selects(selector, labels map[string]string) bool {
	for key, want := range selector {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// narrow drops the selected pods that would not be endpoints for long, or at all.
func (b *builder) narrow(s *Service) {
	// Charts often give a Job the labels of the application. Its pod stops being an endpoint when it ends.
	passing := func(pod *Pod) bool { return pod.Workload.Finite() || len(pod.Workload.Profiles()) > 0 }
	if slices.ContainsFunc(s.Backends, func(pod *Pod) bool { return !passing(pod) }) {
		s.Backends = slices.DeleteFunc(s.Backends, passing)
	}
	if s.Headless() || len(s.Spec.Ports) == 0 || len(s.Backends) == 0 {
		return
	}
	for _, port := range s.Spec.Ports {
		if !slices.ContainsFunc(s.Backends, func(pod *Pod) bool { return s.TargetPort(port, pod) != 0 }) {
			name := port.TargetPort.StrVal
			if s.guessed == nil {
				s.guessed = map[string]int32{}
			}
			s.guessed[name] = cmp.Or(wellKnownPorts[name], port.Port)
			b.Report.Add(undeclaredPort, s.Object.Subject(), "spec.ports.targetPort", "%q is taken to be %d", name, s.guessed[name])
		}
	}
	s.Backends = slices.DeleteFunc(s.Backends, func(pod *Pod) bool {
		return !slices.ContainsFunc(s.Spec.Ports, func(port corev1.ServicePort) bool { return s.TargetPort(port, pod) != 0 })
	})
}
