package coredns

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets"
)

// records holds the lines of a zone file, by their name.
type records map[string][]string

var dnsName = regexp.MustCompile(`^(\*\.)?([a-zA-Z0-9_-]{1,63}\.)*[a-zA-Z0-9_-]{1,63}$`)

// One bad name would keep the server from loading the zone.
func valid(name string) bool { return len(name) <= 253 && dnsName.MatchString(name) }

// add adds a record whose data ends with a name, or with an address.
func (r records) add(name, kind, data string) {
	target := data[strings.LastIndexByte(data, ' ')+1:]
	if kind != "A" {
		data += "."
	}
	if valid(name) && valid(target) {
		r[name] = append(r[name], kind+" "+data)
	}
}

func (r records) bytes() []byte {
	out := []byte("; Written by dekube.\n$TTL 5\n@ SOA ns.dns." + domain + ". hostmaster." + domain + ". 1 7200 1800 86400 5\n")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		for _, record := range slices.Compact(slices.Sorted(slices.Values(r[name]))) {
			out = fmt.Appendf(out, "%s. %s\n", name, record)
		}
	}
	return out
}

// zone is what CoreDNS's kubernetes plugin would answer. Its names are the project's aliases, so it
// follows whatever transforms and overrides have made of those.
type zone struct {
	*targets.Input
	forward, reverse records
	// holders has the services that answer to each name in Docker's DNS.
	holders map[string][]*model.Service
}

func newZone(in *targets.Input) *zone {
	z := &zone{Input: in, forward: records{}, reverse: records{}, holders: map[string][]*model.Service{}}
	for _, name := range in.Project.ServiceNames() {
		service := in.Project.Services[name]
		for _, alias := range append(slices.Clone(service.Aliases()), name) {
			z.holders[alias] = append(z.holders[alias], service)
		}
	}
	for _, s := range in.Plan.Services {
		z.addService(s)
	}
	for _, name := range slices.Sorted(maps.Keys(z.holders)) {
		if strings.HasSuffix(name, "."+domain) && z.forward[name] == nil {
			z.addHolders(name, z.holders[name])
		}
	}
	// An address has one name: a pod's own, or else a Service's, or else the one made of the address.
	for _, pod := range in.Plan.Pods {
		for _, s := range pod.Services {
			if pod.Subdomain == s.Object.Name {
				z.addReverse(z.address(pod), z.endpoint(s, pod))
			}
		}
	}
	for _, s := range in.Plan.Services {
		if own := z.forward[s.FQDN()]; !s.Headless() && len(own) > 0 {
			z.addReverse(strings.TrimPrefix(own[0], "A "), s.FQDN())
		}
	}
	for _, pod := range in.Plan.Pods {
		for _, s := range pod.Services {
			z.addReverse(z.address(pod), z.endpoint(s, pod))
		}
	}
	server := serverNames[0] + ".kube-system.svc." + domain
	z.addReverse(in.Plan.DNS, server)
	z.forward.add("_dns._udp."+server, "SRV", "0 100 53 "+server)
	z.forward.add("_dns-tcp._tcp."+server, "SRV", "0 100 53 "+server)
	return z
}

func fixedAddress(service *model.Service) string {
	if service != nil && service.Networks[model.DefaultNetwork] != nil {
		if address, err := netip.ParseAddr(service.Networks[model.DefaultNetwork].IPv4Address); err == nil {
			return address.String()
		}
	}
	return ""
}

func (z *zone) address(pod *kube.Pod) string {
	return fixedAddress(z.Project.Services[pod.NetworkOwner()])
}

// addHolders leads a name to some services. If Docker picks the address of one, the name leads to an
// alias of one label, which Docker answers itself and never passes on.
func (z *zone) addHolders(name string, holders []*model.Service) {
	if !slices.ContainsFunc(holders, func(holder *model.Service) bool { return fixedAddress(holder) == "" }) {
		for _, holder := range holders {
			z.forward.add(name, "A", fixedAddress(holder))
		}
		return
	}
	alias := "dns-" + kube.Hash(10, name)
	z.forward.add(name, "CNAME", alias)
	for _, holder := range holders {
		holder.Alias(alias)
	}
}

func (z *zone) addService(s *kube.Service) {
	name := s.FQDN()
	target, outside := z.Plan.Resolve(s)
	usersOwn := func(name string) []*model.Service {
		return slices.DeleteFunc(slices.Clone(z.holders[name]), func(holder *model.Service) bool {
			return holder.Origin.Role != model.RoleExtra || holder.NetworkMode != ""
		})
	}
	// One of the user's services may stand in for a workload that is excluded or replaced.
	standIns := slices.Concat(usersOwn(s.Object.Name), usersOwn(s.Names()[1]))
	switch {
	case len(z.holders[name]) == 0 && len(standIns) > 0:
		z.addHolders(name, standIns)
	case s.Claimed, len(usersOwn(name)) > 0:
	case outside != "":
		z.forward.add(name, "CNAME", outside)
	case target != nil && target != s:
		z.forward.add(name, "CNAME", target.FQDN())
	case len(z.holders[name]) == 0 && s.IP != "":
		z.forward.add(name, "A", s.IP)
	}
	if target != s {
		return
	}
	if z.forward[name] == nil && len(z.holders[name]) > 0 {
		z.addHolders(name, z.holders[name])
	}
	for _, pod := range s.Backends {
		if endpoint := z.endpoint(s, pod); z.address(pod) != "" && z.holders[endpoint] == nil {
			z.forward.add(endpoint, "A", z.address(pod))
		}
	}
	for _, port := range s.Spec.Ports {
		z.addPort(s, port)
	}
}

// endpoint gives the name that a Service has for one of its pods, if any.
func (z *zone) endpoint(s *kube.Service, pod *kube.Pod) string {
	if pod.Subdomain == s.Object.Name {
		return pod.Hostname + "." + s.FQDN()
	}
	return strings.ReplaceAll(z.address(pod), ".", "-") + "." + s.FQDN()
}

// addPort adds a port's SRV records, under the port's name and under that of its Service.
func (z *zone) addPort(s *kube.Service, port corev1.ServicePort) {
	add := func(weight int, number int32, target string) {
		data := fmt.Sprintf("0 %d %d %s", weight, number, target)
		if own := z.forward[s.FQDN()]; len(own) > 0 && strings.HasPrefix(own[0], "A ") { // A CNAME must stand alone.
			z.forward.add(s.FQDN(), "SRV", data)
		}
		if port.Name != "" {
			z.forward.add("_"+port.Name+"._"+strings.ToLower(string(cmp.Or(port.Protocol, corev1.ProtocolTCP)))+"."+s.FQDN(), "SRV", data)
		}
	}
	switch {
	case s.Headless():
		for _, pod := range s.Backends {
			if number := s.TargetPort(port, pod); number != 0 {
				add(max(100/len(s.Backends), 1), number, z.endpoint(s, pod))
			}
		}
	case s.Forwarder == "" && len(s.Backends) > 0: // remap-ports may have taken the forwarder away.
		add(100, s.TargetPort(port, s.Backends[0]), s.FQDN())
	default:
		add(100, port.Port, s.FQDN())
	}
}

func (z *zone) addReverse(address, name string) {
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Is4() {
		o := parsed.As4()
		if reversed := fmt.Sprintf("%d.%d.%d.%d.in-addr.arpa", o[3], o[2], o[1], o[0]); z.reverse[reversed] == nil {
			z.reverse.add(reversed, "PTR", name)
		}
	}
}
