// Package caddy serves routes with Caddy.
package caddy

import (
	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
	"dekube/pkg/model"
)

const (
	// workDir is where the container has the Caddyfile, and privateFolder beside it. Paths in the
	// Caddyfile are relative, so it also validates in the output folder.
	workDir       = "/etc/caddy"
	privateFolder = "/_caddy"
)

type settings struct {
	// Email is the account for ACME, which is not used without one.
	Email       string `yaml:"email"`
	TLSInternal bool   `yaml:"tls_internal"`
	Disabled    bool   `yaml:"disabled"`
}

// Provider is the ingress provider of the Compose target. Its zero value is ready.
type Provider struct {
	settings settings
	proxy    sites.Proxy
}

func (*Provider) Name() string { return "caddy" }

func (p *Provider) Start(ctx *ingress.Input, routes []*ingress.Route) error {
	*p = Provider{}
	if err := ctx.Config.Settings(p.Name(), &p.settings); err != nil {
		return err
	}
	if err := sites.CheckEmail(ctx.Config, p.Name(), p.settings.Email); err != nil || p.settings.Disabled || ctx.Config.DisableIngress {
		return err
	}
	proxy := &model.Service{
		Image: ctx.Config.HelperImages.Caddy, Restart: model.UnlessStopped,
		Volumes: []model.Mount{{Source: "./Caddyfile", Target: workDir + "/Caddyfile", ReadOnly: true}},
	}
	p.proxy = sites.AddProxy(ctx, p.Name(), proxy, routes)
	return nil
}

func (p *Provider) Configure(ctx *ingress.Input, routes []*ingress.Route) error {
	routes = sites.Check(ctx, routes)
	credentials, err := sites.ReadCredentials(ctx, routes)
	if err != nil {
		return err
	}
	// Either setting asks for HTTPS on every host.
	for _, route := range routes {
		if route.TLS == nil && route.Port == 0 && (p.settings.TLSInternal || p.settings.Email != "" && sites.IsPublic(route.Host)) {
			route.TLS = &ingress.TLS{}
		}
	}
	f := &file{ctx: ctx, settings: p.settings, credentials: credentials, public: map[*sites.Site]bool{}}
	all := sites.Plan(ctx, routes)
	proxy := ctx.Project.Services[p.proxy.Name]
	if proxy == nil {
		name := "Caddyfile-" + ctx.Project.Name
		ctx.Project.AddFile(name, f.fragment(all))
		ctx.Report.Notes = append(ctx.Report.Notes, "The project has no proxy of its own: import "+name+" into a Caddy on its network.")
		return nil
	}
	f.published = p.proxy.Publish(ctx, routes)
	ctx.Project.AddFile("Caddyfile", f.whole(all))
	if len(f.privateFiles) > 0 {
		proxy.WorkingDir = workDir
		folder := ctx.Project.SecretsFolder + privateFolder
		proxy.Mount(model.Mount{Source: "./" + folder, Target: workDir + "/" + folder, ReadOnly: true})
	}
	if f.usesLocalCA || len(f.public) > 0 {
		volume := p.proxy.Name + "_data" // No claim's name has an underscore.
		ctx.Project.Volumes[volume] = nil
		proxy.Mount(model.Mount{Source: volume, Target: "/data"})
	}
	if f.usesLocalCA {
		ctx.Report.Notes = append(ctx.Report.Notes, "HTTPS uses Caddy's local CA. To trust it, get its certificate with: "+
			ctx.Project.Compose()+" cp "+p.proxy.Name+":/data/caddy/pki/authorities/local/root.crt .")
	}
	ctx.Report.Addresses = append(ctx.Report.Addresses, sites.Addresses(ctx, all, f.published, func(site *sites.Site) bool { return f.public[site] })...)
	return nil
}
