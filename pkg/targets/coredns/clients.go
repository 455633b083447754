package coredns

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// serveOthers has the proxy and the user's services ask the server for what Docker does not know.
func (s *Server) serveOthers() {
	// An alias is not enough for a short name that a pod's service has too, or that nothing holds.
	var searches []string
	for _, service := range s.Plan.Services {
		namesake := s.Project.Services[service.Object.Name]
		stolen := namesake != nil && namesake.Origin.Role == model.RoleMain && namesake.NetworkMode == "" &&
			!slices.Contains(namesake.Aliases(), service.FQDN())
		if search := service.Object.Namespace + ".svc." + domain; stolen && !slices.Contains(searches, search) {
			searches = append(searches, search)
		}
	}
	for _, service := range s.Project.Services {
		role := service.Origin.Role
		if role != model.RoleExtra && role != model.RoleProxy || service.NetworkMode != "" || ownResolver(service) ||
			len(service.Networks) > 0 && service.Networks[model.DefaultNetwork] == nil {
			continue
		}
		service.DNS = []string{s.Plan.DNS}
		if role == model.RoleExtra && len(searches) > 0 {
			service.DNSSearch, service.DNSOpt = searches, []string{"ndots:1"}
		}
		service.After(s.name, model.Started)
	}
}

func ownResolver(service *model.Service) bool {
	return service.Overridden["dns"] || service.Overridden["dns_search"] || service.Overridden["dns_opt"]
}

// servePod mounts the kubelet's files in each container of a pod.
func (s *Server) servePod(pod *kube.Pod) {
	resolver := pod.Resolver(s.Plan.DNS)
	file := pod.Namespace + ".conf"
	if pod.Spec.DNSConfig != nil {
		file = pod.Namespace + "_" + kube.Hash(8, resolver) + ".conf"
	}
	for _, c := range pod.Containers {
		service := s.Project.Services[c.Service]
		if service == nil || service.Origin.Role == model.RoleExtra {
			continue
		}
		owner := cmp.Or(s.Project.NetworkOwner(service), service)
		if owner.NetworkMode != "" || ownResolver(owner) || resolver == "" {
			continue
		}
		s.mount(service, "/etc/resolv.conf", file, resolver)
		service.After(s.name, model.Started)
	}
	s.serveHosts(pod)
}

func (s *Server) mount(service *model.Service, target, file, text string) {
	if !slices.ContainsFunc(service.Volumes, func(m model.Mount) bool { return m.Target == target }) {
		source := s.Project.AddFile(model.SupportFolder+"/resolver/"+file, []byte(text))
		service.Mount(model.Mount{Source: source, Target: target, ReadOnly: true})
	}
}

// serveHosts gives a pod its full name as the kubelet does, in /etc/hosts, since rootless Docker
// refuses domainname. The file is read-only, so Docker's stays wherever something may add to it.
func (s *Server) serveHosts(pod *kube.Pod) {
	owner := s.Project.Services[pod.NetworkOwner()]
	if owner == nil || owner.Domainname == "" || fixedAddress(owner) == "" || pod.MentionsHostsFile ||
		owner.Overridden["extra_hosts"] || owner.Overridden["hostname"] || owner.Overridden["domainname"] {
		return
	}
	text := fmt.Sprintf("# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n%s\t%s.%s\t%[2]s\n",
		fixedAddress(owner), owner.Hostname, owner.Domainname)
	for _, name := range slices.Sorted(maps.Keys(owner.ExtraHosts)) {
		for _, address := range owner.ExtraHosts[name] {
			if _, err := netip.ParseAddr(address); err != nil { // An extension's host-gateway, which only Docker knows.
				return
			}
			text += address + "\t" + name + "\n"
		}
	}
	for _, c := range pod.Containers {
		if service := s.Project.Services[c.Service]; service != nil && service.Origin.Role != model.RoleExtra {
			s.mount(service, "/etc/hosts", pod.Service+".hosts", text)
			service.Domainname = ""
		}
	}
	owner.Domainname = ""
}
