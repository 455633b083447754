// Package sites checks routes and puts them in the order in which a proxy must try them. Every
// provider works from its result, so that all of them serve a request alike.
package sites

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/redact"
	"dekube/pkg/report"
)

// The ports of routes that name none.
const (
	HTTPPort  int32 = 80
	HTTPSPort int32 = 443
)

var shadowed = report.Code{
	ID: "route-repeated", Severity: report.Warning,
	Title:  "Two routes take the same requests, and only the first is served",
	Remedy: "Give one of them another host, path or port.",
}

// Site is what a proxy serves for one host on one port.
type Site struct {
	// Host is a name, a wildcard for one label, or empty for all other hosts.
	Host string
	Port int32
	// Secured is the route whose TLS the site has. It is nil for plain HTTP.
	Secured *ingress.Route
	// Rules are tried in order. They end with those of the broader hosts that cover this one.
	Rules []Rule
}

// Rule is a route as one site serves it.
type Rule struct {
	*ingress.Route
	// Shares lists the routes that divide the requests by weight. The first is the rule's own.
	Shares []*ingress.Route
	// ToHTTPS tells whether the answer is the route's HTTPSRedirect.
	ToHTTPS bool
}

// TakesAll tells whether the rule leaves no request of the site to later ones.
func (r Rule) TakesAll(site *Site) bool {
	return PathPattern(r.Route) == "" && r.Method == "" && len(r.Headers)+len(r.Query) == 0 && (site.Host != "" || r.Host == "")
}

// HoldsSecret tells whether one of the rule's free texts holds the value of a Secret.
func (r Rule) HoldsSecret(secrets *redact.Index) bool {
	texts := slices.Clone(r.ExtraDirectives)
	for _, edits := range []ingress.HeaderEdits{r.RequestHeaders, r.ResponseHeaders} {
		texts = slices.AppendSeq(slices.AppendSeq(texts, maps.Values(edits.Set)), maps.Values(edits.Add))
	}
	for _, match := range slices.Concat(r.Headers, r.Query) {
		texts = append(texts, match.Value)
	}
	for _, rewrite := range r.Rewrites {
		texts = append(texts, rewrite.Query)
	}
	if r.Redirect != nil {
		texts = append(texts, r.Redirect.URL)
	}
	return slices.ContainsFunc(texts, secrets.Contains)
}

// Ports lists the ports that a route is on, and whether each speaks TLS.
func Ports(route *ingress.Route) map[int32]bool {
	switch {
	case route.Port != 0:
		return map[int32]bool{route.Port: route.TLS != nil}
	case route.TLS != nil:
		return map[int32]bool{HTTPPort: false, HTTPSPort: true}
	}
	return map[int32]bool{HTTPPort: false}
}

// Plan arranges routes that Check has passed. Sites are sorted by host and port.
func Plan(ctx *ingress.Input, routes []*ingress.Route) []*Site {
	p := planner{ctx: ctx, routes: map[string][]*ingress.Route{}, own: map[string]map[int32]*Site{}}
	for _, route := range routes {
		p.add(route)
	}
	for _, routes := range p.routes {
		slices.SortStableFunc(routes, precedence)
	}
	var sites []*Site
	for _, host := range slices.Sorted(maps.Keys(p.own)) {
		// A broader host's site must not answer for this one, on any port.
		ports := map[int32]*Site{}
		for _, cover := range slices.Backward(covering(host)) {
			for port, site := range p.own[cover] {
				if known := ports[port]; known == nil || known.Secured == nil || cover != "" && site.Secured.TLS.Secret != "" {
					ports[port] = site
				}
			}
		}
		for _, port := range slices.Sorted(maps.Keys(ports)) {
			site := &Site{Host: host, Port: port, Secured: ports[port].Secured}
			site.Rules = p.rules(site)
			sites = append(sites, site)
		}
	}
	return sites
}

type planner struct {
	ctx *ingress.Input
	// routes and own hold, by host, the routes and the sites that they ask for.
	routes map[string][]*ingress.Route
	own    map[string]map[int32]*Site
	// deep has the routes whose star stands for several labels.
	deep []*ingress.Route
}

func (p *planner) add(route *ingress.Route) {
	p.routes[route.Host] = append(p.routes[route.Host], route)
	for port, secure := range Ports(route) {
		site := p.site(route.Host, port)
		if secure && (site.Secured == nil || site.Secured.TLS.Secret == "") {
			site.Secured = route
		}
		if route.DeepWildcard {
			if rest := p.site("", port); secure && rest.Secured == nil {
				rest.Secured = &ingress.Route{TLS: &ingress.TLS{}}
			}
		}
	}
	if route.DeepWildcard {
		p.deep = append(p.deep, route)
	}
}

func (p *planner) site(host string, port int32) *Site {
	if p.own[host] == nil {
		p.own[host] = map[int32]*Site{}
	}
	if p.own[host][port] == nil {
		p.own[host][port] = &Site{}
	}
	return p.own[host][port]
}

// covering lists a host, the wildcards above it, and the empty host.
func covering(host string) []string {
	if host == "" {
		return []string{""}
	}
	hosts := []string{host}
	for rest := strings.TrimPrefix(host, "*."); strings.Contains(rest, "."); {
		hosts = append(hosts, ingress.Wildcard(rest))
		_, rest, _ = strings.Cut(rest, ".")
	}
	return append(hosts, "")
}

func (p *planner) candidates(site *Site) []*ingress.Route {
	var routes []*ingress.Route
	if site.Host == "" {
		routes = slices.SortedStableFunc(slices.Values(p.deep), func(a, b *ingress.Route) int {
			return cmp.Or(cmp.Compare(len(b.Host), len(a.Host)), precedence(a, b))
		})
	}
	for _, host := range covering(site.Host) {
		for _, route := range p.routes[host] {
			if host == "" || host == site.Host || host == ingress.Wildcard(site.Host) || route.DeepWildcard {
				routes = append(routes, route)
			}
		}
	}
	routes = slices.DeleteFunc(routes, func(route *ingress.Route) bool {
		return route.Port != site.Port && (route.Port != 0 || site.Port != HTTPPort && site.Port != HTTPSPort)
	})
	slices.SortStableFunc(routes, func(a, b *ingress.Route) int { return first(!a.Fallback, !b.Fallback) })
	return routes
}

func (p *planner) rules(site *Site) []Rule {
	var rules []Rule
	places, closed := map[string]int{}, false
	for _, route := range p.candidates(site) {
		key := fmt.Sprintf("%q %q %q %#v %#v", route.Host, PathPattern(route), route.Method, route.Headers, route.Query)
		i, repeated := places[key]
		switch {
		case repeated && route.Weight > 0 && rules[i].Weight > 0 && route.Source == rules[i].Source:
			rules[i].Shares = append(rules[i].Shares, route)
		case repeated && !route.Fallback && route.Upstream != rules[i].Upstream:
			p.ctx.Report.Add(shadowed, route.Source, "", "%s%s is taken by %s", route.Host, route.Path, rules[i].Source.Object())
		case !repeated && !closed:
			rule := Rule{Route: route, Shares: []*ingress.Route{route}}
			rule.ToHTTPS = route.HTTPSRedirect != 0 && site.Secured == nil && p.own[route.Host][HTTPSPort] != nil
			places[key], closed = len(rules), rule.TakesAll(site)
			rules = append(rules, rule)
		}
	}
	return rules
}

// precedence is the Gateway API's order, which is also that of Ingress: an exact path, then the
// longest, then the most conditions. A regular expression counts by its length, as in ingress-nginx.
func precedence(a, b *ingress.Route) int {
	length := func(route *ingress.Route) int {
		if route.PathType == ingress.PathPrefix {
			return len(strings.TrimRight(route.Path, "/"))
		}
		return len(strings.TrimPrefix(strings.TrimPrefix(route.Path, "(?i)"), "^"))
	}
	return cmp.Or(
		first(a.PathType == ingress.PathExact, b.PathType == ingress.PathExact),
		cmp.Compare(length(b), length(a)),
		first(a.Method != "", b.Method != ""),
		cmp.Compare(len(b.Headers), len(a.Headers)),
		cmp.Compare(len(b.Query), len(a.Query)),
		first(a.PathType == ingress.PathPrefix, b.PathType == ingress.PathPrefix),
		// Of two that take the same requests, either might win in a cluster.
		first(restricted(a), restricted(b)),
	)
}

// first orders what has a quality before what lacks it.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
