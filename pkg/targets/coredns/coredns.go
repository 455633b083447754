// Package coredns gives a project the cluster's DNS server, with a generated zone, and its pods the
// kubelet's resolv.conf.
package coredns

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"dekube/pkg/model"
	"dekube/pkg/targets"
	"dekube/pkg/targets/container"
)

const (
	folder = model.SupportFolder + "/dns"
	domain = "cluster.local"
)

// Server is the DNS server of one project.
type Server struct {
	*targets.Input
	name string
}

// Add adds the server's service, if the plan has one, so that transforms and overrides see it.
func Add(in *targets.Input) *Server {
	s := &Server{Input: in}
	if in.Plan.DNS == "" {
		return s
	}
	service := &model.Service{
		Image: in.Config.HelperImages.CoreDNS, Command: []string{"-conf", "/etc/coredns/Corefile"}, Restart: model.UnlessStopped,
		Origin: model.Origin{Role: model.RoleHelper},
	}
	service.Attach(model.DefaultNetwork).IPv4Address = in.Plan.DNS
	for _, name := range serverNames {
		if in.Plan.Service("kube-system", name) == nil {
			service.Alias(name + ".kube-system.svc." + domain)
		}
	}
	container.KeepShortNames(service)
	container.AllowPort(service, 53)
	s.name = in.Project.Add("cluster-dns", service)
	return s
}

// serverNames are those of the DNS Service in kubeadm's clusters, and in those that Helm has given one.
var serverNames = []string{"kube-dns", "coredns"}

// Finish writes the zone from the names that the finished project has, and has its services use it.
func (s *Server) Finish() {
	service := s.Project.Services[s.name]
	if service == nil {
		return
	}
	z := newZone(s.Input)
	s.Project.AddFile(folder+"/cluster.zone", z.forward.bytes())
	s.Project.AddFile(folder+"/reverse.zone", z.reverse.bytes())
	s.Project.AddFile(folder+"/Corefile", fmt.Appendf(nil, corefile,
		s.Plan.DNS, strings.Join(reverseZones(s.Plan.Subnet.Fixed()), " "), s.closedNames()))
	service.Mount(model.Mount{Source: "./" + folder, Target: "/etc/coredns", ReadOnly: true})
	for _, pod := range s.Plan.Pods {
		s.servePod(pod)
	}
	s.serveOthers()
}

// The server binds only its own address, since a project that is cut off has the loopback address as
// its outside resolver. Docker's resolver knows the other containers, and asks the host's for the rest.
const corefile = `# Written by dekube.
cluster.local {
  bind %[1]s
  loadbalance
  file /etc/coredns/cluster.zone
}

pod.cluster.local {
  bind %[1]s
  template IN A {
    match ^(?P<a>[0-9]+)-(?P<b>[0-9]+)-(?P<c>[0-9]+)-(?P<d>[0-9]+)[.][^.]+[.]pod[.]cluster[.]local[.]$
    answer "{{ .Name }} 5 IN A {{ .Group.a }}.{{ .Group.b }}.{{ .Group.c }}.{{ .Group.d }}"
    fallthrough
  }
  template ANY ANY {
    match ^[0-9]+-[0-9]+-[0-9]+-[0-9]+[.][^.]+[.]pod[.]cluster[.]local[.]$
    fallthrough
  }
  file /etc/coredns/cluster.zone cluster.local
}

%[2]s {
  bind %[1]s
  file /etc/coredns/reverse.zone in-addr.arpa
}

. {
  bind %[1]s
  template ANY ANY {
%[3]s    rcode NXDOMAIN
    fallthrough
  }
  forward . /etc/resolv.conf
}
`

// reverseZones lists the zones that cover a range. They end at an octet, so one may cover more.
func reverseZones(fixed netip.Prefix) (zones []string) {
	octets := min((fixed.Bits()+7)/8, 3)
	base := fixed.Addr().As4()
	for i := range 1 << max(8*octets-fixed.Bits(), 0) {
		name := fmt.Sprint(int(base[octets-1]) + i)
		for _, octet := range slices.Backward(base[:octets-1]) {
			name += fmt.Sprint(".", octet)
		}
		zones = append(zones, name+".in-addr.arpa")
	}
	return zones
}

// privateDomains are in wide use, though no registry has them.
var privateDomains = []string{"corp", "example", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "private", "test"}

// closedNames gives the patterns for cluster names without their domain, which a client asks for
// when its search has found nothing. Outside they would leak, and hang on a machine that is offline.
func (s *Server) closedNames() string {
	// Names that lead to the user's own services, or outside, keep their last label open.
	open := map[string]bool{}
	keep := func(name string) {
		if i := strings.LastIndexByte(name, '.'); i >= 0 {
			open[name[i+1:]] = true
		}
	}
	for name, service := range s.Project.Services {
		if role := service.Origin.Role; role == model.RoleExtra || role == model.RoleProxy {
			for _, alias := range append(slices.Clone(service.Aliases()), name) {
				keep(alias)
			}
		}
	}
	for _, service := range s.Plan.Services {
		_, outside := s.Plan.Resolve(service)
		keep(outside)
	}
	patterns := map[string]bool{}
	closeUnder := func(label, otherwise string) {
		if _, public := publicsuffix.PublicSuffix("name." + label); !public && !open[label] && !slices.Contains(privateDomains, label) {
			patterns["[.]"+label] = true
		} else if otherwise != "" {
			patterns[otherwise] = true
		}
	}
	closeUnder("svc", "")
	closeUnder("kube-system", "")
	for _, pod := range s.Plan.Pods {
		closeUnder(pod.Namespace, "")
	}
	for _, service := range s.Plan.Services {
		const member = "(-[0-9]+|_tcp|_udp)[.]"
		if name, namespace := service.Object.Name, service.Object.Namespace; service.Headless() && len(service.Backends) > 0 {
			closeUnder(name, member+name)
			closeUnder(namespace, member+name+"[.]"+namespace)
		}
	}
	var lines strings.Builder
	for _, pattern := range slices.Sorted(maps.Keys(patterns)) {
		fmt.Fprintf(&lines, "    match %s[.]$\n", pattern)
	}
	return lines.String()
}
