package rewriters

import (
	"net/http"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
)

type location struct{ host, path string }

// Finish does what ingress-nginx does to a host as a whole, whichever Ingress each path comes from.
func (n Nginx) Finish(ctx *ingress.Input, ingresses []*ingress.Ingress) (added []*ingress.Route) {
	patterned, taken, exact := map[string]bool{}, map[location]bool{}, map[location]bool{}
	for _, in := range ingresses {
		r := reader{n.controller, ctx, in}
		target := r.text("rewrite-target")
		usesRegex, _ := strconv.ParseBool(r.text("use-regex"))
		eachLocation(in, func(route *ingress.Route, at location) {
			patterned[at.host] = patterned[at.host] || usesRegex || target != "" && target != at.path
			taken[at], exact[at] = true, exact[at] || route.PathType == ingress.PathExact
		})
	}
	for _, in := range ingresses {
		starred := starredPaths(in)
		eachLocation(in, func(route *ingress.Route, at location) {
			bare := location{at.host, strings.TrimSuffix(at.path, "/")}
			switch {
			case patterned[at.host]:
				makePattern(route, starred[at.path], exact[at])
			case bare.path != "" && !taken[bare] && !starred[at.path]:
				taken[bare], added = true, append(added, slashRedirect(route, bare.path))
			}
		})
	}
	return added
}

// eachLocation visits the routes that come from the spec's paths.
func eachLocation(in *ingress.Ingress, visit func(*ingress.Route, location)) {
	for _, route := range in.Routes {
		if route.ClientHeaders && !route.Fallback {
			visit(route, location{route.Host, route.Path})
		}
	}
}

// starredPaths finds the paths that ended in /*, of which the routes have lost the star.
func starredPaths(in *ingress.Ingress) map[string]bool {
	starred := map[string]bool{}
	for _, rule := range in.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, p := range rule.HTTP.Paths {
			if strings.HasSuffix(p.Path, "/*") {
				starred[strings.TrimSuffix(p.Path, "*")] = true
			}
		}
	}
	return starred
}

// makePattern turns a path of any type into a regular expression that ignores case and is open at its end.
func makePattern(route *ingress.Route, starred, hasExactTwin bool) {
	switch path := route.Path; {
	case path == "/":
		route.PathType = ingress.PathPrefix
		return
	case starred:
		route.Path += "*"
	case hasExactTwin && route.PathType == ingress.PathPrefix:
		route.Path = strings.TrimSuffix(path, "/") + "/"
	}
	route.Path, route.PathType = "(?i)^"+route.Path, ingress.PathRegex
}

// slashRedirect is nginx's answer to /ui where only /ui/ is proxied.
func slashRedirect(route *ingress.Route, bare string) *ingress.Route {
	return &ingress.Route{
		Source: route.Source, Host: route.Host, Path: bare, PathType: ingress.PathExact, Port: route.Port, TLS: route.TLS,
		Rewrites: []ingress.Rewrite{{Pattern: "^.+$", Replacement: ingress.Literal(route.Path)}},
		Redirect: &ingress.Redirect{Status: http.StatusMovedPermanently},
	}
}
