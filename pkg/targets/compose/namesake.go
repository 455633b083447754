package compose

import (
	"cmp"
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/override"
)

// Compose puts each service's name in DNS, where it may be that of a Kubernetes Service that leads
// elsewhere: to a forwarder, most often. With cluster DNS that does no harm, since pods search their
// namespace first. Otherwise the pod's service stays out of DNS, or joins a sandbox.

// wouldStealName tells whether the pod's service would answer for a Service that does not lead straight to it.
func (p *pod) wouldStealName() bool {
	return p.Plan.DNS == "" && len(p.project.serviceNames[p.Service]) > 0 && !p.OnHostNetwork() &&
		!slices.ContainsFunc(p.Services, func(s *kube.Service) bool { return s.Object.Name == p.Service && !s.Forwarded() })
}

func (p *pod) hidesInSandbox() bool { return p.wouldStealName() && !p.canGoUnnamed() }

// canGoUnnamed tells whether the pod needs no alias, since only forwarders lead to it.
func (p *pod) canGoUnnamed() bool {
	const longestProjectSuffix = 12 // What a second copy's name may add.
	if _, replaced := p.Config.Services[p.Service]; replaced || len(p.Services) == 0 || p.IP != "" || p.Subdomain != "" || p.Workload.Finite() ||
		len(p.Project.Name+"-"+p.Service+"-1")+longestProjectSuffix > kube.MaxLabel ||
		p.Config.Enabled("flatten-internal-urls", false) || p.Config.Enabled("remap-ports", false) ||
		slices.ContainsFunc(p.Services, func(s *kube.Service) bool { return !s.Forwarded() }) {
		return false
	}
	final := override.Preview(p.Config, p.Service, p.services[p.Main()])
	return final != nil && !slices.ContainsFunc([]string{"networks", "network_mode", "container_name", "links", "external_links", "scale", "deploy.replicas"},
		func(key string) bool { return final.Overridden[key] })
}

const projectName = "${COMPOSE_PROJECT_NAME}"

// goUnnamed has the forwarders find the pod by its container's name.
func (p *pod) goUnnamed() {
	p.ContainerName = model.Interpolated(projectName) + "-" + p.Service + "-1"
}

// hideNames attaches the unnamed pods by network_mode, for which Compose sets no alias. It comes last,
// since other steps take a service with a network_mode for one that is not on the network.
func (p *project) hideNames() {
	mains := map[string]*model.Service{} // An extension may have renamed one.
	for _, name := range p.Project.ServiceNames() {
		if service := p.Project.Services[name]; service.Origin.Role == model.RoleMain {
			mains[service.Origin.Pod] = service
		}
	}
	for _, pod := range p.Plan.Pods {
		service := cmp.Or(p.Project.Services[pod.Service], mains[pod.Service])
		if pod.ContainerName == "" || service == nil {
			continue
		}
		_ = service.Set("container_name", model.Literal(pod.ContainerName)) // The key takes any text.
		if service.NetworkMode != "" {
			continue
		}
		if len(service.Networks)+len(service.ExternalLinks) > 0 {
			p.linkTo(pod)
			continue
		}
		if service.NetworkMode = p.Config.Network; service.NetworkMode == "" {
			service.NetworkMode = model.Interpolated(projectName) + "_" + model.DefaultNetwork
		}
	}
}

// linkTo gives the other services the Service's meaning of a name that a pod has to keep, since a
// later step has given it an alias.
func (p *project) linkTo(pod *kube.Pod) {
	link := p.serviceNames[pod.Service][0].FQDN() + ":" + pod.Service
	for _, service := range p.Project.Services {
		if service.NetworkMode == "" && service.Origin.Role != model.RoleForwarder && !slices.Contains(service.ExternalLinks, link) {
			service.ExternalLinks = append(service.ExternalLinks, link)
		}
	}
}
