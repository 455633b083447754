package traefik

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
	"dekube/pkg/kube"
)

// builder gathers the configuration for all sites.
type builder struct {
	ctx         *ingress.Input
	credentials map[*ingress.Route]sites.Credentials
	published   map[int32]int32
	acme        bool
	// services finds a Kubernetes Service by any of the names that say its namespace.
	services map[string]*kube.Service

	// file is what stands in no label.
	file tree
	// public has the sites whose certificate comes from ACME.
	public       map[*sites.Site]bool
	certificates []tree
	served       map[string]bool
}

func newBuilder(ctx *ingress.Input, credentials map[*ingress.Route]sites.Credentials) *builder {
	b := &builder{
		ctx: ctx, credentials: credentials, services: map[string]*kube.Service{},
		file: tree{}, public: map[*sites.Site]bool{}, served: map[string]bool{},
	}
	for _, s := range ctx.Cluster.Services {
		for _, name := range s.Names()[1:] {
			b.services[name] = s
		}
	}
	return b
}

// rulesPerSite spaces the priorities of sites, so that a narrower host comes before a broader one.
const rulesPerSite = 1_000_000

func (b *builder) addSite(site *sites.Site) {
	priority := 3 * rulesPerSite
	if site.Host == "" {
		priority = rulesPerSite
	} else if site.Host[0] == '*' {
		priority = 2 * rulesPerSite
	}
	tls := b.tls(site)
	for i, rule := range site.Rules {
		id := kube.Hash(8, site.Host, strconv.Itoa(int(site.Port)), strconv.Itoa(i))
		r := router{builder: b, Rule: rule, site: site, tls: tls, config: tree{}, priority: priority - 3*i}
		r.name = strings.Trim(strings.NewReplacer(".", "-", "_", "-", "*", "any").Replace(b.ctx.Project.Name+"-"+site.Host), "-") + "-" + id
		r.add(i < len(site.Rules)-1)
	}
}

// tls gives the tls key of a site's routers, which is nil for plain HTTP, and adds its certificate.
func (b *builder) tls(site *sites.Site) tree {
	if site.Secured == nil {
		return nil
	}
	pair := sites.Certificate(b.ctx, site)
	switch {
	case b.acme && sites.WantsACME(site, pair):
		b.public[site] = true
		return tree{"certResolver": resolver, "domains": []tree{{"main": site.Host}}}
	case pair != nil && !b.served[pem(pair.Certificate)]:
		b.served[pem(pair.Certificate)] = true
		b.certificates = append(b.certificates, tree{"certFile": pem(pair.Certificate), "keyFile": pem(pair.Key)})
		b.file.put(b.certificates, "tls", "certificates")
	}
	return tree{}
}

// quote writes a text for a rule, which has Go's syntax.
func quote(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// quotePath gives the pattern for a path. Traefik leaves a reserved character as the client sent it.
func quotePath(path string) string {
	var pattern strings.Builder
	for _, c := range path {
		if quoted := regexp.QuoteMeta(string(c)); strings.ContainsRune("%:?#[]@!$&'()*+,;=", c) {
			fmt.Fprintf(&pattern, "(?i:%%%02x|%s)", c, quoted)
		} else {
			pattern.WriteString(quoted)
		}
	}
	return pattern.String()
}

// condition gives the rule of a router.
func condition(site *sites.Site, rule sites.Rule) string {
	var all []string
	add := func(matcher string, args ...string) {
		for i, arg := range args {
			args[i] = quote(arg)
		}
		all = append(all, matcher+"("+strings.Join(args, ", ")+")")
	}
	switch host := cmp.Or(site.Host, rule.Host); {
	case strings.HasPrefix(host, "*"):
		add("HostRegexp", sites.HostPattern(host, site.Host == ""))
	case sites.LocalName(host) != "":
		all = append(all, "(Host("+quote(host)+") || Host("+quote(sites.LocalName(host))+"))")
	case host != "":
		add("Host", host)
	}
	if path := sites.PathPatternWith(rule.Route, quotePath); path != "" || len(all) == 0 {
		add("PathRegexp", cmp.Or(path, "^/"))
	}
	if rule.Method != "" {
		add("Method", rule.Method)
	}
	for _, match := range rule.Headers {
		add("HeaderRegexp", match.Name, sites.ValuePattern(match))
	}
	for _, match := range rule.Query {
		add("QueryRegexp", match.Name, sites.ValuePattern(match))
	}
	return strings.Join(all, " && ")
}

// router makes the configuration of one rule on one site.
type router struct {
	*builder
	sites.Rule
	site     *sites.Site
	name     string
	priority int
	tls      tree
	// config holds the router and its middlewares, whose names are in chain.
	config tree
	chain  []string
}

const nothing = "noop@internal"

func (r *router) add(shadowsOthers bool) {
	rule, service := condition(r.site, r.Rule), nothing
	var holders []string
	switch {
	case r.ToHTTPS:
		r.redirect(&ingress.Redirect{Status: r.HTTPSRedirect, Scheme: "https"})
	case r.Status != 0:
		r.answer("status", rule, r.priority, r.Status)
		return
	default:
		r.middlewares()
		if r.Redirect == nil || r.Redirect.Pattern != "" {
			service, holders = r.backend()
		}
	}
	if len(r.DenyFrom) > 0 {
		var clients []string
		for _, prefix := range r.DenyFrom {
			clients = append(clients, "ClientIP("+quote(prefix.String())+")")
		}
		r.answer("denied", rule+" && ("+strings.Join(clients, " || ")+")", r.priority+1, http.StatusForbidden)
	}
	// Traefik drops a router whose service has no task, and a broader one must not get its requests.
	if shadowsOthers && service != nothing {
		r.answer("down", rule, r.priority-1, http.StatusServiceUnavailable)
	}
	r.config.put(r.route(rule, r.priority, service, r.chain), "http", "routers", r.name)
	if len(holders) == 0 || !r.label(holders) {
		r.file.merge(r.config)
	}
}

func (r *router) route(rule string, priority int, service string, middlewares []string) tree {
	route := tree{"rule": rule, "priority": priority, "entryPoints": []string{entryPoint(r.site.Port)}, "service": service}
	if len(middlewares) > 0 {
		route["middlewares"] = middlewares
	}
	if r.tls != nil {
		route["tls"] = r.tls
	}
	return route
}

// label puts the router on the services that it leads to, if labels can carry it.
func (r *router) label(holders []string) bool {
	labels := map[string]string{}
	if r.HoldsSecret(r.ctx.Secrets) || r.public[r.site] || !r.config.flatten("traefik", labels) {
		return false
	}
	if r.tls != nil {
		labels["traefik.http.routers."+r.name+".tls"] = "true"
	}
	for _, holder := range holders {
		maps.Copy(r.ctx.Project.Services[holder].Deploy.Labels, labels)
	}
	return true
}

// answer adds a router that only gives a status. Traefik has no such middleware, but an allow-list
// that no client is on does the same.
func (r *router) answer(suffix, rule string, priority, status int) {
	middleware := r.ctx.Project.Name + "-status-" + strconv.Itoa(status)
	r.file.put(tree{"sourceRange": []string{"255.255.255.255/32"}, "rejectStatusCode": status}, "http", "middlewares", middleware, "ipAllowList")
	r.file.put(r.route(rule, priority, nothing, []string{middleware}), "http", "routers", r.name+"-"+suffix)
}
