package sites

import (
	"maps"
	"net"
	"net/mail"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/ingress"
	"dekube/pkg/model"
	"dekube/pkg/override"
)

// Proxy is the service of a provider. Its zero value stands for a proxy that the user runs.
type Proxy struct {
	Name   string
	opened map[int32]bool
}

// AddProxy adds a proxy's service, with its ports and DNS names.
func AddProxy(ctx *ingress.Input, want string, service *model.Service, routes []*ingress.Route) Proxy {
	service.Origin.Role = model.RoleProxy
	p := Proxy{ctx.Project.Add(want, service), map[int32]bool{}}
	p.Publish(ctx, routes)
	alias(ctx, service, routes)
	return p
}

// Publish opens the routes' ports, unless an override sets the proxy's. It maps those to this machine's.
func (p Proxy) Publish(ctx *ingress.Input, routes []*ingress.Route) map[int32]int32 {
	service := ctx.Project.Services[p.Name]
	if final := override.Preview(ctx.Config, p.Name, service); final != nil && final.Overridden["ports"] {
		service, routes = final, nil
	}
	for _, route := range routes {
		for _, port := range slices.Sorted(maps.Keys(Ports(route))) {
			if !p.opened[port] && port > 0 && port <= 65535 {
				p.opened[port] = true
				ctx.Project.Publish(service, model.Port{HostIP: ctx.Config.BindAddress, Host: model.Number(ctx.Config.IngressPorts.For(port)), Container: model.Number(port)}, ctx.Report, route.Source)
			}
		}
	}
	published := map[int32]int32{}
	for _, port := range service.Ports {
		if target, _ := port.Container.Range(); port.TCP() {
			published[target], _ = port.Host.Range()
		}
	}
	return published
}

// CheckEmail checks the ACME account in a provider's settings.
func CheckEmail(cfg *config.Config, provider, email string) error {
	unsafe := func(r rune) bool { return r > '~' || strings.ContainsRune("'`{}#", r) }
	if address, err := mail.ParseAddress(email); email != "" && (err != nil || address.Address != email || strings.ContainsFunc(email, unsafe)) {
		return cfg.Errorf([]string{"extensions", provider, "email"}, "write a bare address, such as admin@example.com")
	}
	return nil
}

// alias gives the proxy the hosts of the routes as DNS names, so that an application that calls its
// own public address reaches it. Names that already lead somewhere are left alone: the project's
// own, and those outside that a route or a Service points to.
func alias(ctx *ingress.Input, proxy *model.Service, routes []*ingress.Route) {
	taken := map[string]bool{}
	for name, service := range ctx.Project.Services {
		taken[name] = true
		for _, alias := range service.Aliases() {
			taken[alias] = true
		}
	}
	for _, service := range ctx.Cluster.Services {
		taken[strings.TrimSuffix(service.Spec.ExternalName, ".")] = true
	}
	hosts := map[string]bool{}
	for _, route := range routes {
		upstream, _, _ := strings.Cut(route.Upstream, ":")
		taken[upstream], hosts[strings.ToLower(route.Host)] = true, true
	}
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		if !taken[host] && hostName.MatchString(host) && strings.Contains(host, ".") && net.ParseIP(host) == nil {
			proxy.Alias(host)
		}
	}
}
