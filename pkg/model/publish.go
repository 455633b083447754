package model

import (
	"strings"

	"dekube/pkg/report"
)

var portMoved = report.Code{
	ID: "port-moved", Severity: report.Note,
	Title:  "Two things ask for one port of the host, so one is published on another",
	Remedy: "To choose the port, set the service's ports under overrides in dekube.yaml.",
}

type hostPort struct {
	number   int32
	protocol string
}

// Publish opens a service's port. If the wanted host port is taken, it uses the next free one and
// says so of the subject. It returns the host port, or 0 if none is left.
func (p *Project) Publish(service *Service, port Port, r *report.Report, subject report.Subject) int32 {
	const privileged, alternatives, highest = 1024, 8000, 65535
	wanted, _ := port.Host.Range()
	host := wanted
	for tries := 0; p.hostPorts[hostPort{host, port.Protocol}]; tries++ {
		switch {
		case tries > highest:
			return 0
		case host < privileged:
			host += alternatives
		case host == highest:
			host = privileged
		default:
			host++
		}
	}
	if port.Host = Number(host); host != wanted {
		r.Add(portMoved, subject, "", "port %d is published as %d", wanted, host)
	}
	p.ReservePorts(port)
	service.Ports = append(service.Ports, port)
	return host
}

// ReservePorts keeps Publish off some host ports.
func (p *Project) ReservePorts(ports ...Port) {
	for _, port := range ports {
		for number, last := port.Host.Range(); number > 0 && number <= last; number++ {
			p.hostPorts[hostPort{number, strings.TrimSuffix(port.Protocol, "tcp")}] = true
		}
	}
}
