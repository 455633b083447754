package traefik

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
)

// use adds a middleware to the router's chain.
func (r *router) use(kind string, settings tree) {
	name := r.name + "-" + strconv.Itoa(len(r.chain))
	r.config.put(settings, "http", "middlewares", name, kind)
	r.chain = append(r.chain, name)
}

// middlewares come in the order of Caddy's directives.
func (r *router) middlewares() {
	if len(r.AllowFrom) > 0 {
		var ranges []string
		for _, prefix := range r.AllowFrom {
			ranges = append(ranges, prefix.String())
		}
		r.use("ipAllowList", tree{"sourceRange": ranges})
	}
	r.headers("customResponseHeaders", r.ResponseHeaders)
	r.cors()
	r.basicAuth()
	if r.MaxBodySize > 0 {
		r.use("buffering", tree{"maxRequestBodyBytes": r.MaxBodySize})
	}
	if r.Redirect != nil && r.Redirect.Pattern != "" {
		r.redirect(r.Redirect)
	}
	for _, rewrite := range sites.Rewrites(r.Route) {
		r.use("replacePathRegex", tree{"regex": rewrite.Pattern, "replacement": rewrite.Replacement})
		if rewrite.Query != "" {
			ingress.Lost(r.ctx, r.Source, "", "Traefik cannot add a query to a path")
		}
	}
	if r.Redirect != nil && r.Redirect.Pattern == "" {
		r.redirect(r.Redirect)
	}
	if r.ClientHeaders {
		// Traefik overwrites X-Real-IP and the X-Forwarded headers by itself.
		r.headers("customRequestHeaders", ingress.HeaderEdits{
			Set:    map[string]string{"X-Scheme": r.site.Scheme(), "X-Forwarded-Scheme": r.site.Scheme()},
			Remove: []string{"Proxy", "X-Original-Forwarded-For", "X-Original-Forwarded-Host"},
		})
	}
	r.headers("customRequestHeaders", r.RequestHeaders)
}

func (r *router) headers(key string, edits ingress.HeaderEdits) {
	headers := tree{}
	for _, name := range edits.Remove {
		headers[name] = ""
	}
	for name, value := range edits.Add {
		headers[name] = value
		ingress.Lost(r.ctx, r.Source, "", "Traefik sets the header %s, and does not add to it", name)
	}
	for name, value := range edits.Set {
		headers[name] = value
	}
	if len(headers) > 0 {
		r.use("headers", tree{key: headers})
	}
}

func (r *router) cors() {
	cors := r.CORS
	if cors == nil {
		return
	}
	settings := tree{"accessControlAllowCredentials": cors.Credentials, "accessControlMaxAge": cors.MaxAge, "addVaryHeader": true}
	if cors.Origin == "" {
		settings["accessControlAllowOriginList"] = []string{"*"}
	} else {
		settings["accessControlAllowOriginListRegex"] = []string{cors.Origin}
	}
	for key, values := range map[string][]string{"accessControlAllowMethods": cors.Methods, "accessControlAllowHeaders": cors.Headers, "accessControlExposeHeaders": cors.Shown} {
		if len(values) > 0 {
			settings[key] = values
		}
	}
	r.use("headers", settings)
}

// basicAuth stands in the file, since anyone who can list services can read their labels.
func (r *router) basicAuth() {
	users := r.credentials[r.Route].Users
	if len(users) == 0 {
		return
	}
	var lines []string
	for _, user := range slices.Sorted(maps.Keys(users)) {
		lines = append(lines, user+":"+users[user])
	}
	name := r.name + "-auth"
	r.file.put(tree{"users": lines, "realm": r.BasicAuth.Realm}, "http", "middlewares", name, "basicAuth")
	r.chain = append(r.chain, name+"@file")
}

// redirect gives Traefik's own status: 301 or 302 for GET, and 308 or 307 for other methods.
func (r *router) redirect(redirect *ingress.Redirect) {
	pattern, location := redirect.Pattern, redirect.URL
	switch {
	case pattern != "":
	case location != "":
		pattern, location = "^.*$", ingress.Literal(location)
	case redirect.Scheme == "" && redirect.Host == "" && redirect.Port == 0:
		// Traefik makes no redirect to the URL that a rewrite has already given the request, so this one is relative.
		pattern, location = `^[a-z]+://[^/]*/+(.*)$`, "/${1}"
	default:
		pattern, location = `^[a-z]+://(([^/]*?)(?::\d+)?)(/.*)$`, sites.Location(r.site, redirect, r.published, "${2}", "${1}")+"${3}"
	}
	permanent := redirect.Status == http.StatusMovedPermanently || redirect.Status == http.StatusPermanentRedirect
	r.use("redirectRegex", tree{"regex": pattern, "replacement": location, "permanent": permanent})
}
