package network

import (
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/targets/haproxy"
)

var unreachable = report.Code{
	ID: "service-unreachable", Severity: report.Warning,
	Title:  "A Service leads outside the input and cannot be forwarded, so its name does not resolve",
	Remedy: "Declare its ports and endpoints, or swap its name for the real host with replacements in dekube.yaml.",
}

// externalName forwards a Service whose chain of names ends outside the input. Any other chain is
// a matter of aliases.
func (f *forwarders) externalName(s *kube.Service) {
	target, host := f.Plan.Resolve(s)
	fail := func(format string, args ...any) {
		f.Report.Add(unreachable, s.Object.Subject(), "spec.externalName", format, args...)
	}
	switch {
	case target != nil:
	case host == "":
		fail("its chain of names is a loop")
	case strings.HasSuffix(host, ".svc.cluster.local"), strings.HasSuffix(host, ".svc"):
		fail("the Service %s is not in the input", host)
	case f.Plan.DNS != "" && !slices.ContainsFunc(f.Plan.ChainPorts(s), func(port corev1.ServicePort) bool { return kube.IsTCP(port.Protocol) }):
		// Pods follow a CNAME. A forwarder only gives the user's own services the short name.
	default:
		// A name has no ports to translate, so clients' ports arrive unchanged.
		f.add(s, f.Plan.ChainPorts(s), func(port corev1.ServicePort) []haproxy.Backend {
			return []haproxy.Backend{{Host: host, Port: port.Port}}
		})
		if s.Forwarder == "" {
			fail("it declares no TCP port to forward to %s", host)
		}
	}
}

// handMade forwards a Service that has no selector to the endpoints that the input gives it.
func (f *forwarders) handMade(s *kube.Service) {
	f.add(s, s.Spec.Ports, func(port corev1.ServicePort) (backends []haproxy.Backend) {
		for _, o := range s.Endpoints {
			for _, b := range endpointsOf(o, port.Name) {
				if s.Headless() {
					b.Port = port.Port
				}
				isHost := net.ParseIP(b.Host) != nil || len(validation.IsDNS1123Subdomain(b.Host)) == 0
				if isHost && b.Port > 0 && b.Port <= 65535 && !slices.Contains(backends, b) {
					backends = append(backends, b)
				}
			}
		}
		return backends
	})
	if s.Forwarder == "" {
		f.Report.Add(unreachable, s.Object.Subject(), "spec.selector", "it has no selector, and the input has no endpoints for its ports")
	}
}

// endpointsOf lists the ready addresses for the port of a name.
func endpointsOf(o *manifest.Object, portName string) (backends []haproxy.Backend) {
	switch v := o.Value.(type) {
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, and still in charts.
		for _, subset := range v.Subsets {
			for _, port := range subset.Ports {
				for _, address := range subset.Addresses {
					if port.Name == portName {
						backends = append(backends, haproxy.Backend{Host: address.IP, Port: port.Port})
					}
				}
			}
		}
	case *discoveryv1.EndpointSlice:
		for _, port := range v.Ports {
			for _, endpoint := range v.Endpoints {
				if ptr.Deref(port.Name, "") == portName && ptr.Deref(endpoint.Conditions.Ready, true) && len(endpoint.Addresses) > 0 {
					backends = append(backends, haproxy.Backend{Host: endpoint.Addresses[0], Port: ptr.Deref(port.Port, 0)})
				}
			}
		}
	}
	return backends
}
