package swarm

import (
	"cmp"
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets/haproxy"
)

// Names lead straight to tasks, and ports are published on the nodes themselves. Virtual addresses
// and the routing mesh need IPVS in the kernel, drop idle connections and hide clients' addresses.

var portsWithheld = report.Code{
	ID: "swarm-ports-withheld", Severity: report.Warning,
	Title:  "A port is not published, since Swarm cannot bind one to a single address",
	Remedy: "To open it on every interface of the nodes, set bind_address: 0.0.0.0 in dekube.yaml, and give the port no other address.",
}

// withholdPorts removes the ports that the user has not asked to be open on every interface.
func (p *project) withholdPorts(name string, service *model.Service) {
	everywhere := func(address string) bool { return address == "0.0.0.0" || address == "::" }
	if !everywhere(p.Config.BindAddress) {
		p.Report.Addresses = nil
	}
	service.Ports = slices.DeleteFunc(service.Ports, func(port model.Port) bool {
		withheld := !everywhere(p.Config.BindAddress) || !everywhere(cmp.Or(port.HostIP, "::"))
		if withheld {
			p.Report.Add(portsWithheld, service.Origin.Object, "", "service %s", name)
		}
		return withheld
	})
}

// forwardPorts moves the published TCP ports of a pod's service to a forwarder on every node, as a
// NodePort is. On the service itself, a port would allow only one task on each node.
func (p *project) forwardPorts(name string, service *model.Service, pod *kube.Pod) {
	movable := func(port model.Port) bool {
		return port.Protocol == "" && !port.Long && isNumber(port.Host) && isNumber(port.Container)
	}
	if pod == nil || service.Deploy.Mode == model.Global || service.Overridden["ports"] || !slices.ContainsFunc(service.Ports, movable) {
		return
	}
	host := "published-" + kube.Hash(10, name)
	service.Alias(host)
	var listeners []haproxy.Listener
	var moved []model.Port
	for _, port := range service.Ports {
		if movable(port) {
			outer, _ := port.Host.Range()
			inner, _ := port.Container.Range()
			listeners = append(listeners, haproxy.Listener{Port: outer, Backends: []haproxy.Backend{{Host: host, Port: inner, Addresses: tasks(pod)}}})
			moved = append(moved, model.Port{Host: port.Host, Container: port.Host})
		}
	}
	_, forwarder := haproxy.Add(p.Project, p.Config, name+"-ports", listeners)
	forwarder.Ports, forwarder.Origin.Backends = moved, []string{name}
	service.Ports = slices.DeleteFunc(service.Ports, movable)
}

func isNumber(port model.Plain) bool {
	first, last := port.Range()
	return first > 0 && first == last
}

// publish words a service's ports in host mode.
func publish(service *model.Service) {
	mode := "dnsrr"
	for i, port := range service.Ports {
		if !port.Long && isNumber(port.Host) && isNumber(port.Container) {
			service.Ports[i] = model.Port{Long: true, Host: port.Host, Container: port.Container, Protocol: cmp.Or(port.Protocol, "tcp"), Mode: "host"}
		} else if port.Mode != "host" { // The user's own entry, which goes through the routing mesh.
			mode = ""
		}
	}
	if service.Deploy.EndpointMode = cmp.Or(service.Deploy.EndpointMode, mode); len(service.Ports) == 0 {
		return
	}
	if service.Origin.Role == model.RoleForwarder {
		service.Deploy.Mode = model.Global
	}
	if service.Deploy.UpdateConfig.Order == startFirst { // The old task holds the port.
		service.Deploy.UpdateConfig.Order = stopFirst
	}
}
