// Package publish opens ports on the user's machine: host ports, NodePort and LoadBalancer
// Services, and whatever --publish names.
package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
)

var manyPorts = report.Code{
	ID: "many-ports", Severity: report.Warning,
	Title:  "A service publishes a great many ports, and Docker makes a firewall rule and a process for each",
	Remedy: "Narrow the range in the chart's values.",
}

const tooMany = 100

type mapping struct {
	Host, Container int32
	Protocol        string
}

// request is one port to publish.
type request struct {
	service string
	port    mapping
	// name is the port's name or application protocol, which tells whether a browser can open it.
	name    string
	subject report.Subject
	// of and ofPort are set if the port is that of a Service, on its first pod.
	of     *kube.Service
	ofPort corev1.ServicePort
	// opens is the Service that the port leads to, if any.
	opens *kube.Service
	// fixed is set if the input chooses the host port. Those are served first.
	fixed bool
	// chosen is set if the user does.
	chosen bool
}

// Transform publishes the ports. The ingress proxy has had the first choice by then.
func Transform(d *plugin.Draft) error {
	var requests []request
	for _, pod := range d.Cluster.Pods {
		requests = append(requests, podPorts(pod, func(p corev1.ContainerPort) bool { return p.HostPort != 0 || pod.Spec.HostNetwork })...)
	}
	for _, s := range d.Cluster.Services {
		if s.Spec.Type == corev1.ServiceTypeNodePort || s.Spec.Type == corev1.ServiceTypeLoadBalancer || len(s.Spec.ExternalIPs) > 0 {
			requests = append(requests, servicePorts(s, func(corev1.ServicePort) bool { return true })...)
		}
	}
	requests = append(requests, forLocal(d)...)
	for _, entry := range d.Config.Publish {
		asked, err := onHostPort(d.Cluster, entry)
		if err != nil {
			return fmt.Errorf("publish %q: %w", entry, err)
		}
		// A port that the user has chosen takes the place of the one that the input would get.
		for _, a := range asked {
			requests = slices.DeleteFunc(requests, func(r request) bool {
				return a.chosen && !r.chosen && r.service == a.service && r.port.Container == a.port.Container && r.port.Protocol == a.port.Protocol
			})
		}
		requests = append(requests, asked...)
	}
	spread(d, requests)
	type opening struct {
		service string
		port    mapping
	}
	opened := map[opening]int32{}
	for _, fixed := range []bool{true, false} {
		for _, r := range requests {
			service := d.Project.Services[r.service]
			if r.fixed != fixed || service == nil || service.NetworkMode != "" {
				continue
			}
			if host, known := opened[opening{r.service, r.port}]; known {
				r.record(host)
				continue
			}
			host := d.Project.Publish(service, model.Port{
				HostIP: d.Config.BindAddress, Host: model.Number(r.port.Host), Container: model.Number(r.port.Container), Protocol: r.port.Protocol,
			}, d.Report, r.subject)
			opened[opening{r.service, r.port}] = host
			if r.record(host); len(service.Ports) == tooMany {
				d.Report.Add(manyPorts, r.subject, "", "service %s has %d or more", r.service, tooMany)
			}
			if api := d.Cluster.API; host != 0 && api != nil && r.service == api.Service.Forwarder {
				api.Published = d.Config.HostAddress(host)
			} else if host != 0 && len(service.Ports) < tooMany/10 {
				d.Report.Addresses = append(d.Report.Addresses, report.Address{URL: r.url(d.Config.HostAddress(host)), For: r.subject.Object()})
			}
		}
	}
	if len(requests) == 0 && len(d.Routes) == 0 {
		suggest(d)
	}
	return nil
}

// record notes where a Service's port is on this machine. A headless one is called on its pods' own port.
func (r request) record(host int32) {
	if r.opens == nil || r.port.Protocol != "" {
		return
	}
	if r.opens.Published == nil {
		r.opens.Published = map[int32]int32{}
	}
	if r.opens.Published[r.ofPort.Port] = host; r.opens.Headless() && r.of != nil {
		r.opens.Published[r.of.TargetPort(r.ofPort, r.of.Backends[0])] = host
	}
}

// suggest tells how to get in to a project that has no way in, as most charts have none by default.
func suggest(d *plugin.Draft) {
	const shown = 4
	var names []string
	for _, s := range d.Cluster.Services {
		if (d.Cluster.API == nil || s != d.Cluster.API.Service) && len(servicePorts(s, func(corev1.ServicePort) bool { return true })) > 0 {
			names = append(names, s.Object.Name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > shown {
		names = append(names[:shown], "...")
	}
	if len(names) > 0 {
		d.Report.Notes = append(d.Report.Notes, "No port is published. To reach a Service from this machine, add --publish with its name: "+strings.Join(names, ", "))
	}
}

func (r request) url(address string) string {
	has := func(word string, numbers ...int32) bool {
		return strings.Contains(r.name, word) || slices.Contains(numbers, r.port.Container) || slices.Contains(numbers, r.port.Host)
	}
	switch {
	case r.port.Protocol != "":
		return address + "/" + r.port.Protocol
	case has("https", 443, 8443):
		return "https://" + address
	case has("http", 80, 8080, 8000, 3000), has("web"):
		return "http://" + address
	}
	return address
}

func protocol(p corev1.Protocol) string {
	if kube.IsTCP(p) {
		return ""
	}
	return strings.ToLower(string(p))
}

func podPorts(pod *kube.Pod, wanted func(corev1.ContainerPort) bool) (requests []request) {
	for _, c := range pod.Containers {
		for _, p := range c.Ports {
			if wanted(p) && p.ContainerPort != 0 && len(pod.Workload.Profiles()) == 0 {
				requests = append(requests, request{
					service: pod.NetworkOwner(), name: p.Name, subject: pod.Workload.Object.Subject(), fixed: p.HostPort != 0 || pod.Spec.HostNetwork,
					port: mapping{Host: cmp.Or(p.HostPort, p.ContainerPort), Container: p.ContainerPort, Protocol: protocol(p.Protocol)},
				})
			}
		}
	}
	return requests
}

// servicePorts publishes on the Service's forwarder, or else on its first pod. The host port is the
// Service's port or, for a NodePort that sets one, its node port.
func servicePorts(s *kube.Service, wanted func(corev1.ServicePort) bool) (requests []request) {
	for _, p := range s.Spec.Ports {
		r := request{
			opens: s, ofPort: p, name: p.Name + " " + ptr.Deref(p.AppProtocol, ""), subject: s.Object.Subject(),
			port: mapping{Host: p.Port, Container: p.Port, Protocol: protocol(p.Protocol)},
		}
		if s.Spec.Type == corev1.ServiceTypeNodePort && p.NodePort != 0 {
			r.port.Host, r.fixed = p.NodePort, true
		}
		i := slices.IndexFunc(s.Backends, func(pod *kube.Pod) bool { return s.TargetPort(p, pod) != 0 })
		switch {
		case !wanted(p):
			continue
		case s.Forwards(p) && len(s.Backends) != 1:
			r.service = s.Forwarder
		case i >= 0:
			r.of = s
			r.service, r.port.Container = s.Backends[i].NetworkOwner(), s.TargetPort(p, s.Backends[i])
		default:
			continue
		}
		requests = append(requests, r)
	}
	return requests
}

// onHostPort reads an entry that may start with the port of this machine. No name is a number.
func onHostPort(cluster *kube.Cluster, entry string) ([]request, error) {
	first, rest, _ := strings.Cut(entry, ":")
	if first == "" || strings.Trim(first, "0123456789") != "" || rest == "" {
		return named(cluster, entry)
	}
	host, err := strconv.ParseUint(first, 10, 16)
	if err != nil || host == 0 {
		return nil, fmt.Errorf("%s is not a port: give one from 1 to 65535", first)
	}
	requests, err := named(cluster, rest)
	for i, r := range requests {
		if r.service != requests[0].service || r.port.Container != requests[0].port.Container {
			return nil, fmt.Errorf("that is several ports, and %d can stand for one: write %d:[NAMESPACE/]NAME:PORT", host, host)
		}
		requests[i].port.Host, requests[i].fixed, requests[i].chosen = int32(host), true, true
	}
	return requests, err
}

// named reads [NAMESPACE/]NAME[:PORT], where NAME is a Service or else a workload, and PORT is the
// number or the name of one of its ports.
func named(cluster *kube.Cluster, entry string) (requests []request, err error) {
	name, port, _ := strings.Cut(entry, ":")
	var known, ports []string
	is := func(portName string, number int32) bool {
		ports = append(ports, strconv.Itoa(int(number)))
		return port == "" || port == portName || port == ports[len(ports)-1]
	}
	found := false
	for _, s := range cluster.Services {
		if known = append(known, s.Object.Name); name == s.Object.Name || name == s.Object.Namespace+"/"+s.Object.Name {
			if target, _ := cluster.Resolve(s); target != nil {
				s = target
			}
			found, requests = true, append(requests, servicePorts(s, func(p corev1.ServicePort) bool { return is(p.Name, p.Port) })...)
		}
	}
	for _, pod := range cluster.Pods {
		if known = append(known, pod.Service); name != pod.Service || len(requests) > 0 {
			continue
		}
		found, requests = true, podPorts(pod, func(p corev1.ContainerPort) bool { return is(p.Name, p.ContainerPort) })
		// A container need not declare the ports that it listens on.
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 && len(ports) == 0 {
			requests = []request{{service: pod.NetworkOwner(), subject: pod.Workload.Object.Subject(), port: mapping{Host: int32(number), Container: int32(number)}}}
		}
	}
	switch {
	case !found:
		return nil, fmt.Errorf("there is no Service or workload of that name: the nearest is %q", config.Nearest(name, known))
	case len(requests) > 0:
		return requests, nil
	case port != "" && len(ports) > 0 && !slices.Contains(ports, port):
		slices.Sort(ports)
		return nil, fmt.Errorf("it has no such port: choose from %s", strings.Join(slices.Compact(ports), ", "))
	}
	return nil, fmt.Errorf("no port of it leads to a pod that runs: name a workload and a port, as in NAME:8080")
}
