package model

import (
	"cmp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/report"
)

// Port is one published port.
type Port struct {
	HostIP string `yaml:"host_ip"`
	// Host and Container may be ranges, such as 8000-8009.
	Host      Plain `yaml:"published"`
	Container Plain `yaml:"target"`
	// Protocol is empty for TCP, or "tcp" where it is spelt out.
	Protocol string `yaml:"protocol"`
	Mode     string `yaml:"mode"`
	Other    Keys   `yaml:",inline"`
	// Long asks for the long syntax.
	Long bool `yaml:"-"`
}

type longPort Port

// UnmarshalYAML takes both syntaxes.
func (p *Port) UnmarshalYAML(n *yaml.Node) error {
	if p.Long = n.Kind != yaml.ScalarNode; p.Long {
		return n.Decode((*longPort)(p))
	}
	parts := append([]string{"", ""}, splitShort(n.Value)...)
	last := len(parts) - 1
	container, protocol, _ := strings.Cut(parts[last], "/")
	p.Host, p.Container, p.Protocol = Plain(parts[last-1]), Plain(container), protocol
	p.HostIP = strings.Trim(strings.Join(parts[min(2, last-1):last-1], ":"), "[]")
	return nil
}

func (p Port) written() any {
	if p.Long {
		return longPort(p)
	}
	host := string(p.Host)
	if len(splitShort(p.HostIP)) > 1 {
		host = "[" + p.HostIP + "]:" + host
	} else if p.HostIP != "" {
		host = p.HostIP + ":" + host
	}
	return strings.TrimPrefix(strings.TrimSuffix(host+":"+string(p.Container)+"/"+p.Protocol, "/"), ":")
}

// TCP tells whether the port is one of TCP.
func (p Port) TCP() bool { return p.Protocol == "" || p.Protocol == "tcp" }

// Range reads a port's number, or a range of them. It gives zeros for anything else.
func (p Plain) Range() (first, last int32) {
	from, to, _ := strings.Cut(string(p), "-")
	low, lowErr := strconv.ParseUint(from, 10, 16)
	high, highErr := strconv.ParseUint(cmp.Or(to, from), 10, 16)
	if lowErr != nil || highErr != nil || high < low {
		return 0, 0
	}
	return int32(low), int32(high)
}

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
