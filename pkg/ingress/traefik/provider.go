// Package traefik serves routes on Swarm with Traefik. Routers stand as labels on the services that
// they lead to. What labels cannot carry, or must not show, is in a file that is a Swarm secret.
package traefik

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
	"dekube/pkg/model"
	"dekube/pkg/targets/swarm"
)

const (
	// stackLabel keeps each stack's proxy to its own services.
	stackLabel = "dekube.stack"
	socket     = "/var/run/docker.sock"
	dynamic    = "/etc/traefik/dynamic.yml"
	resolver   = "acme"
)

type settings struct {
	// Email is the account for ACME, which is not used without one.
	Email string `yaml:"email"`
}

// Provider is the ingress provider of the Swarm target. Its zero value is ready.
type Provider struct {
	settings settings
	proxy    sites.Proxy
}

func (*Provider) Name() string { return "traefik" }

func (p *Provider) Start(ctx *ingress.Input, routes []*ingress.Route) error {
	*p = Provider{}
	if err := ctx.Config.Settings(p.Name(), &p.settings); err != nil {
		return err
	}
	if err := sites.CheckEmail(ctx.Config, p.Name(), p.settings.Email); err != nil || ctx.Config.DisableIngress {
		return err
	}
	proxy := &model.Service{
		Image: ctx.Config.HelperImages.Traefik,
		Command: []string{
			"--providers.swarm.exposedByDefault=false", "--providers.swarm.network=default", "--providers.swarm.refreshSeconds=2",
			fmt.Sprintf("--providers.swarm.constraints=Label(`%s`,`%s`)", stackLabel, ctx.Project.Name),
			"--global.checkNewVersion=false",
		},
		// Only a manager's engine can list the services.
		Volumes: []model.Mount{{Source: socket, Target: socket, ReadOnly: true}},
		Deploy:  &model.Deploy{Mode: model.Global, Placement: model.Placement{Constraints: []string{swarm.OnManager}}},
	}
	p.proxy = sites.AddProxy(ctx, p.Name(), proxy, routes)
	return nil
}

func (p *Provider) Configure(ctx *ingress.Input, routes []*ingress.Route) error {
	routes = sites.Check(ctx, routes)
	for _, route := range routes {
		if len(route.ExtraDirectives) > 0 {
			ingress.Refuse(ctx, []*ingress.Route{route}, "extra_directives", "they are written for Caddy")
		}
	}
	credentials, err := sites.ReadCredentials(ctx, routes, "$apr1$", "$1$", "{SHA}")
	if err != nil {
		return err
	}
	b := newBuilder(ctx, credentials)
	proxy := ctx.Project.Services[p.proxy.Name]
	if proxy != nil {
		b.published, b.acme = p.proxy.Publish(ctx, routes), p.settings.Email != ""
	}
	all, ports := sites.Plan(ctx, routes), map[int32]bool{}
	for _, site := range all {
		ports[site.Port] = true
		b.addSite(site)
	}
	text, err := yaml.Marshal(b.file)
	if err != nil {
		return err
	}
	// Traefik reads the file as a Go template.
	file := ctx.Project.SecretsFolder + "/_traefik/" + ctx.Project.Name + ".yml"
	if len(b.file) > 0 {
		ctx.Project.AddFile(file, []byte(swarm.Text(string(text))))
	}
	if proxy == nil {
		note := "The stack has no proxy of its own: its services have labels for a Traefik with the entry points web and websecure."
		if len(b.file) > 0 {
			note += " Give that Traefik " + file + " too."
		}
		ctx.Report.Notes = append(ctx.Report.Notes, note)
		return nil
	}
	for _, port := range slices.Sorted(maps.Keys(ports)) {
		proxy.Command = append(proxy.Command, fmt.Sprintf("--entryPoints.%s.address=:%d", entryPoint(port), port))
	}
	if len(b.file) > 0 {
		proxy.Command = append(proxy.Command, "--providers.file.filename="+dynamic)
		proxy.Mount(model.Mount{Source: "./" + file, Target: dynamic, ReadOnly: true})
	}
	if len(b.public) > 0 {
		p.addResolver(ctx, proxy)
	}
	ctx.Report.Addresses = append(ctx.Report.Addresses, sites.Addresses(ctx, all, b.published, func(site *sites.Site) bool { return b.public[site] })...)
	return nil
}

// addResolver has the proxy get certificates by ACME. It keeps them in a volume, and so on one node.
func (p *Provider) addResolver(ctx *ingress.Input, proxy *model.Service) {
	for _, option := range []string{"email=" + p.settings.Email, "storage=/data/acme.json", "tlsChallenge=true"} {
		proxy.Command = append(proxy.Command, "--certificatesResolvers."+resolver+".acme."+option)
	}
	volume := p.proxy.Name + "_data" // No claim's name has an underscore.
	ctx.Project.Volumes[volume] = nil
	proxy.Mount(model.Mount{Source: volume, Target: "/data"})
	if proxy.Deploy != nil {
		proxy.Deploy.Placement.Constraints = append(proxy.Deploy.Placement.Constraints, swarm.Pin(ctx.Project))
	}
}

// entryPoint gives the name of a port, as Traefik's own chart has it.
func entryPoint(port int32) string {
	switch port {
	case sites.HTTPPort:
		return "web"
	case sites.HTTPSPort:
		return "websecure"
	}
	return "port" + strconv.Itoa(int(port))
}
