// Package haproxy makes the helper services that forward TCP connections.
package haproxy

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/model"
	"dekube/pkg/targets/container"
)

// Listener forwards one port to some backends in turn.
type Listener struct {
	Port     int32
	Backends []Backend
	// Sticky keeps each client on one backend.
	Sticky bool
}

// Backend is an IP address or a DNS name, which the caller has checked, and a port.
type Backend struct {
	Host string
	Port int32
	// Addresses, if set, is how many addresses of the name are used. Otherwise one is.
	Addresses int
}

// Names are looked up again every second, to follow a backend that comes back at another address.
// There are no health checks: databases count empty connections against a client. Idle connections
// stay open, as they do through a cluster IP.
const settings = `# Written by dekube.
global
  maxconn 4000
  hard-stop-after 1s

resolvers docker
  parse-resolv-conf
  accepted_payload_size 8192
  timeout resolve 1s
  timeout retry 1s
  hold valid 1s
  hold obsolete 1s
  hold nx 1s
  hold other 1s

defaults
  mode tcp
  option redispatch 1
  option tcpka
  retries 3
  timeout connect 3s
  timeout client 24d
  timeout server 24d
  default-server resolvers docker resolve-prefer ipv4 resolve-opts allow-dup-ip init-addr none
`

// Config gives the haproxy.cfg for some listeners.
func Config(listeners []Listener) []byte {
	var out strings.Builder
	out.WriteString(settings)
	for _, l := range listeners {
		fmt.Fprintf(&out, "\nlisten port-%d\n  bind :%[1]d\n", l.Port)
		// A connection that comes before a backend's name is known waits for the next look-up.
		fmt.Fprintf(&out, "  tcp-request inspect-delay 2s\n  tcp-request content accept if { nbsrv(port-%d) gt 0 } || WAIT_END\n", l.Port)
		if l.Sticky {
			out.WriteString("  balance source\n")
		} else if len(l.Backends) > 1 || len(l.Backends) == 1 && l.Backends[0].Addresses > 0 {
			out.WriteString("  balance roundrobin\n")
		}
		for i, b := range l.Backends {
			if address := net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))); b.Addresses > 0 {
				fmt.Fprintf(&out, "  server-template backend-%d- %d %s resolve-opts prevent-dup-ip\n", i, b.Addresses, address)
			} else {
				fmt.Fprintf(&out, "  server backend-%d %s\n", i, address)
			}
		}
	}
	return []byte(out.String())
}

// Add adds a forwarder to the project, under the wanted name if that is free.
func Add(project *model.Project, cfg *config.Config, want string, listeners []Listener) (string, *model.Service) {
	service := &model.Service{
		Image: cfg.HelperImages.HAProxy, Restart: model.UnlessStopped,
		Origin: model.Origin{Role: model.RoleForwarder},
	}
	name := project.Add(want, service)
	for _, l := range listeners {
		container.AllowPort(service, l.Port)
	}
	service.Mount(model.Mount{
		Source: project.AddFile(ConfigFile(name), Config(listeners)),
		Target: "/usr/local/etc/haproxy/haproxy.cfg", ReadOnly: true,
	})
	return name, service
}

// ConfigFile is the path of a forwarder's configuration in the project.
func ConfigFile(service string) string {
	return model.SupportFolder + "/forwarders/" + service + ".cfg"
}
