package caddy

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
	"dekube/pkg/model"
)

// file writes one Caddyfile, and the private files that it refers to.
type file struct {
	// privateFiles gives the path of each, by its content.
	privateFiles map[string]string
	ctx          *ingress.Input
	settings     settings
	credentials  map[*ingress.Route]sites.Credentials
	published    map[int32]int32
	// shared is set for a file that goes into the user's own Caddy, whose global options are not ours.
	shared bool

	// public has the sites whose certificate comes from ACME.
	public                                                 map[*sites.Site]bool
	usesLocalCA, usesSecrets, usesHTTP2, usesClientHeaders bool
}

func (f *file) fragment(all []*sites.Site) []byte {
	f.shared = true
	return []byte(model.Preamble + f.sites(all))
}

func (f *file) whole(all []*sites.Site) []byte {
	// Caddy answers 200 for a host that it has no site for.
	open := map[int32]bool{}
	for _, site := range slices.Backward(all) {
		open[site.Port] = site.Host != "" && site.Secured == nil
	}
	all = slices.Clone(all)
	for _, port := range slices.Sorted(maps.Keys(open)) {
		if open[port] {
			all = append(all, &sites.Site{Port: port})
		}
	}
	body := f.sites(all)
	var w writer
	w.block(nil, func() {
		w.line("admin", "off")
		w.line("auto_https", "off")
		if len(f.public) > 0 {
			w.line("email", f.settings.Email)
		} else if f.usesSecrets {
			w.line("ocsp_stapling", "off")
		}
		if f.usesLocalCA {
			w.line("skip_install_trust") // With auto_https off, it only applies to a CA that is named.
			w.block([]string{"pki"}, func() { w.line("ca", "local") })
		}
		if f.usesHTTP2 { // Without h3, whose UDP port is not published.
			w.block([]string{"servers"}, func() { w.line("protocols", "h1", "h2", "h2c") })
		}
	})
	return []byte(model.Preamble + w.String() + body)
}

func (f *file) sites(all []*sites.Site) string {
	hosts := map[string]bool{}
	for _, site := range all {
		hosts[site.Host] = true
	}
	var w writer
	for _, site := range all {
		certificate := f.certificate(site)
		address := func(host string) string {
			return site.Scheme() + "://" + sites.Authority(site.Scheme(), host, site.Port)
		}
		addresses := address(site.Host)
		if local := sites.LocalName(site.Host); local != "" && !hosts[local] && !f.public[site] {
			addresses += ", " + address(local)
		}
		w.line()
		w.block([]string{addresses}, func() {
			certificate(&w)
			f.rules(&w, site)
		})
	}
	return f.clientSnippet() + w.String()
}

// certificate settles where a site's certificate comes from, and gives what writes that.
func (f *file) certificate(site *sites.Site) func(*writer) {
	if site.Secured == nil {
		return func(*writer) {}
	}
	f.usesHTTP2 = true
	var pair *sites.KeyPair
	if !f.settings.TLSInternal {
		pair = sites.Certificate(f.ctx, site)
	}
	switch {
	case !f.settings.TLSInternal && f.settings.Email != "" && sites.WantsACME(site, pair):
		f.public[site] = true
		if f.shared {
			return func(w *writer) { w.line("tls", f.settings.Email) }
		}
		return func(w *writer) { w.line("tls", "force_automate") }
	case pair != nil:
		f.usesSecrets = true
		return func(w *writer) { w.line("tls", f.private(".crt", pair.Certificate), f.private(".key", pair.Key)) }
	}
	f.usesLocalCA = true
	// On demand, since a wildcard's hosts are not known, and nothing else asks with auto_https off.
	return func(w *writer) { w.block([]string{"tls", "internal"}, func() { w.line("on_demand") }) }
}

func (f *file) rules(w *writer, site *sites.Site) {
	for i, rule := range site.Rules {
		if source := rule.Source.Object(); source != "" && plain(strings.ReplaceAll(source, " ", "")) && (i == 0 || rule.Source != site.Rules[i-1].Source) {
			w.line("#", source)
		}
		r := ruleWriter{file: f, site: site, Rule: rule, hidden: rule.HoldsSecret(f.ctx.Secrets)}
		matcher := "@" + strconv.Itoa(i+1)
		if r.hidden {
			r.writer = &writer{}
			r.write(matcher)
			w.line("import", f.private(".caddy", []byte(r.String())))
		} else {
			r.writer = w
			r.write(matcher)
		}
		if rule.TakesAll(site) {
			return
		}
	}
	if len(site.Rules) == 0 {
		w.line("respond", "404")
		return
	}
	w.block([]string{"route"}, func() { w.line("respond", "404") })
}

// private writes a file under secrets/, and returns its path. The name is a number, since the
// Caddyfile must not depend on what the file holds.
func (f *file) private(extension string, data []byte) string {
	key := extension + string(data)
	if f.privateFiles[key] == "" {
		if f.privateFiles == nil {
			f.privateFiles = map[string]string{}
		}
		f.privateFiles[key] = f.ctx.Project.SecretsFolder + privateFolder + "/" + strconv.Itoa(len(f.privateFiles)+1) + extension
		f.ctx.Project.AddFile(f.privateFiles[key], data)
	}
	return f.privateFiles[key]
}
