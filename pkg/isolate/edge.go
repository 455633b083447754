package isolate

import (
	"cmp"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/haproxy"
)

// edgeName is the name of the forwarder, and of the one network that is not internal.
const edgeName = "edge"

var portClosed = report.Code{
	ID: "port-closed", Severity: report.Warning,
	Title:  "A port is not published while the project is cut off: only TCP ports with a plain number can be",
	Remedy: "If the project may reach outside this machine, set allow_egress: true in dekube.yaml.",
}

// edge gathers the published ports.
type edge struct {
	report    *report.Report
	ports     []model.Port
	listeners []haproxy.Listener
	listening map[int32]bool
	// spare is where the search for free ports goes on.
	spare int32
}

// takePorts moves a service's ports to the edge.
func (e *edge) takePorts(name string, service *model.Service) {
	if len(service.Ports) == 0 {
		return
	}
	// A service's own name may also be the alias of a Kubernetes Service that leads elsewhere.
	host := "published-" + kube.Hash(10, name)
	service.Alias(host)
	for _, port := range service.Ports {
		first, last := port.Container.Range()
		if !port.TCP() || !e.listen(host, &port, first, last) {
			e.report.Add(portClosed, service.Origin.Object, "", "service %s: %s", name, model.Escape(cmp.Or(model.Literal(port).Value, string(port.Container))))
		}
	}
	service.Ports = nil
}

// listen forwards a range of ports, from the same numbers if those are free. It tells whether there was room.
func (e *edge) listen(host string, port *model.Port, first, last int32) bool {
	const firstSpare, highest = 10000, 65535
	start := first
	for number := start; number <= start+last-first; number++ {
		if e.listening[number] {
			e.spare = max(e.spare+1, firstSpare)
			start, number = e.spare, e.spare-1
		}
	}
	if first == 0 || start+last-first > highest {
		return false
	}
	for i := range last - first + 1 {
		e.listening[start+i] = true
		e.listeners = append(e.listeners, haproxy.Listener{Port: start + i, Backends: []haproxy.Backend{{Host: host, Port: first + i}}})
	}
	if port.Container = model.Number(start); last > first {
		port.Container += "-" + model.Number(start+last-first)
	}
	e.ports = append(e.ports, *port)
	return true
}

func (e *edge) add(project *model.Project, cfg *config.Config) {
	if len(e.listeners) == 0 {
		return
	}
	_, service := haproxy.Add(project, cfg, edgeName, e.listeners)
	project.Network(edgeName)
	service.Attach(model.DefaultNetwork)
	service.Attach(edgeName)
	// While a service is down, its name must not resolve to some host outside.
	service.DNS = []string{nowhere}
	container.KeepShortNames(service)
	service.Ports = e.ports
}
