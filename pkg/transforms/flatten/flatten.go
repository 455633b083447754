// Package flatten is the flatten-internal-urls transform. It is for engines such as nerdctl, which
// resolve the names of services but not their network aliases.
package flatten

import (
	"cmp"
	"net"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plugin"
	"dekube/pkg/targets/haproxy"
	"dekube/pkg/transforms/addresses"
)

// Transform swaps each alias for the name of the service that holds it, and removes the aliases.
func Transform(d *plugin.Draft) error {
	services := d.Project.Services
	holders := takeAliases(d.Project)
	for _, route := range d.Routes {
		// The upstream's certificate still has the Kubernetes name.
		if host, _, err := net.SplitHostPort(route.Upstream); err == nil && route.Scheme == ingress.SchemeHTTPS && holders[host] != "" {
			route.ServerSNI = cmp.Or(route.ServerSNI, host)
		}
	}
	everywhere := editor(holders, nil)
	everywhere.Shared(d)
	for name, service := range services {
		owner := cmp.Or(d.Project.NetworkOwner(service), service)
		editor(holders, owner.ExternalLinks).Service(d, service)
		if service.Origin.Role == model.RoleForwarder {
			everywhere.File(d, haproxy.ConfigFile(name), "")
		}
	}
	for _, service := range services {
		service.ExternalLinks = nil
	}
	return nil
}

// takeAliases removes the aliases, and gives the service that each led to. Of several, it is the
// one of that name, or else the first.
func takeAliases(project *model.Project) map[string]string {
	holders := map[string]string{}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		if len(name) > kube.MaxLabel { // No resolver would look that name up.
			continue
		}
		for _, place := range service.Networks {
			if place == nil {
				continue
			}
			for _, alias := range place.Aliases {
				holders[alias] = cmp.Or(holders[alias], name)
			}
			place.Aliases = nil
		}
		if place := service.Networks[model.DefaultNetwork]; len(service.Networks) == 1 && place != nil && place.IPv4Address == "" && len(place.Other) == 0 {
			service.Networks = nil
		}
	}
	for name, service := range project.Services {
		if service.NetworkMode == "" {
			delete(holders, name)
		}
	}
	return holders
}

// editor follows a service's links too, which give short names their meaning in its namespace.
func editor(holders map[string]string, links []string) addresses.Editor {
	linked := map[string]string{}
	for _, link := range links {
		full, short, _ := strings.Cut(link, ":")
		linked[short] = holders[full]
	}
	holder := func(host string) string { return cmp.Or(linked[host], holders[host]) }
	return addresses.Editor{
		Knows: func(host string) bool { return holder(host) != "" },
		Edit: func(a addresses.Address) addresses.Address {
			a.Host = holder(a.Host)
			return a
		},
	}
}
