package rewriters

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
)

// Nginx reads the annotations of ingress-nginx.
type Nginx struct{ controller }

func (Nginx) Rewrite(ctx *ingress.Input, in *ingress.Ingress) ([]*ingress.Route, error) {
	r := nginxReader{reader{nginx, ctx, in}}
	if r.flag("canary", false) {
		// Served alone, it would lack the restrictions that it inherits from the main Ingress.
		r.fail("canary", false, errors.New("the main Ingress gets all requests"))
		return nil, nil
	}
	r.paths()
	r.redirects()
	r.backend()
	r.passthrough()
	r.headers()
	r.use("configuration-snippet", r.snippet)
	r.cors()
	r.use("proxy-body-size", func(value string) error {
		size, err := ingress.ParseSize(value)
		r.each(func(route *ingress.Route) { route.MaxBodySize = size })
		return err
	})
	r.sources([]string{"allowlist-source-range", "whitelist-source-range"}, []string{"denylist-source-range"})
	if r.text("auth-secret-type") == "auth-map" {
		r.basicAuth("basic", userKeys)
	} else {
		r.basicAuth("basic", func(data map[string][]byte) map[string]string { return htpasswd(data["auth"]) })
	}
	r.each(func(route *ingress.Route) {
		route.ClientHeaders = true
		if _, set := route.RequestHeaders.Set["Authorization"]; route.BasicAuth != nil && !set {
			route.RequestHeaders.Remove = append(route.RequestHeaders.Remove, "Authorization")
		}
	})
	r.moreRoutes()
	return in.Routes, nil
}

type nginxReader struct{ reader }

var errVariable = errors.New("nginx's variables are not reproduced")

// hasVariable tells whether a text refers to a variable of nginx, other than a group of the path.
func hasVariable(text string) bool {
	for _, rest := range strings.Split(text, "$")[1:] {
		if rest != "" && (rest[0] == '{' || rest[0] == '_' || 'a' <= rest[0]|0x20 && rest[0]|0x20 <= 'z') {
			return true
		}
	}
	return false
}

// paths reads the annotations that make regular expressions of paths. Finish does that, for the whole host.
func (r nginxReader) paths() {
	r.use("rewrite-target", func(target string) error {
		switch {
		case hasVariable(target):
			return errVariable
		case strings.Contains(target, "://"):
			return errors.New("a target with a host is not reproduced: use temporal-redirect")
		}
		path, query, _ := strings.Cut(target, "?")
		r.each(func(route *ingress.Route) {
			// A pattern that Go cannot read is reported as the route's path.
			if rewrite, err := replaceWhole("^(?i)"+route.Path, groups(path, "$")); err == nil && route.Path != target && !route.Fallback {
				rewrite.Query = groups(strings.TrimSuffix(query, "?"), "$")
				// nginx rewrites the path that it has matched, in which slashes are merged.
				route.Rewrites = append(route.Rewrites, ingress.Rewrite{Pattern: "//+", Replacement: "/"}, rewrite)
			}
		})
		return nil
	})
	r.flag("use-regex", false)
}

func (r nginxReader) redirects() {
	forced, usual := r.flag("force-ssl-redirect", false), r.flag("ssl-redirect", true)
	r.each(func(route *ingress.Route) {
		if forced {
			forceHTTPS(route, http.StatusPermanentRedirect)
		} else if usual {
			route.HTTPSRedirect = http.StatusPermanentRedirect
		}
	})
	read := func(name string, status int) {
		r.use(name, func(target string) error {
			redirect := &ingress.Redirect{Status: r.redirectStatus(name+"-code", status), URL: target}
			base, keepsPath := strings.CutSuffix(target, "$request_uri")
			if hasVariable(base) {
				return errVariable
			}
			if keepsPath {
				redirect.Pattern, redirect.URL = `^[a-z]+://[^/]*(.*)$`, ingress.Literal(base)+"${1}"
			}
			r.each(func(route *ingress.Route) { route.Redirect = redirect })
			return nil
		})
	}
	read("permanent-redirect", http.StatusMovedPermanently)
	read("temporal-redirect", http.StatusFound)
}

var backendProtocols = map[string]string{
	"HTTP": ingress.SchemeHTTP, "AUTO_HTTP": ingress.SchemeHTTP,
	"HTTPS": ingress.SchemeHTTPS, "GRPCS": ingress.SchemeHTTPS, "GRPC": ingress.SchemeH2C,
}

func (r nginxReader) backend() {
	r.use("backend-protocol", func(value string) error {
		scheme := backendProtocols[strings.ToUpper(value)]
		if scheme == "" {
			return fmt.Errorf("the proxy does not speak %s", value)
		}
		r.each(func(route *ingress.Route) { route.Scheme = scheme })
		return nil
	})
	secret, name, verify := r.text("proxy-ssl-secret"), r.text("proxy-ssl-name"), r.flag("proxy-ssl-verify", false)
	r.text("proxy-ssl-server-name") // The name is always sent.
	r.text("proxy-ssl-verify-depth")
	found := ingress.Secret(r.ctx, r.in.Object.Subject(), secret)
	r.each(func(route *ingress.Route) {
		route.ServerSNI = name
		if verify {
			route.ServerCASecret = secret
		}
		if found != nil && len(found.Data["tls.key"]) > 0 {
			route.ClientSecret = secret
		}
	})
}

func (r nginxReader) headers() {
	for annotation, header := range map[string]string{"upstream-vhost": "Host", "x-forwarded-prefix": "X-Forwarded-Prefix"} {
		r.use(annotation, func(value string) error {
			if strings.Contains(value, "$") {
				return errVariable
			}
			r.each(func(route *ingress.Route) { ingress.SetHeader(&route.RequestHeaders.Set, header, value) })
			return nil
		})
	}
	r.use("custom-headers", func(reference string) error {
		namespace, name, qualified := strings.Cut(reference, "/")
		if !qualified {
			namespace, name = r.in.Object.Namespace, reference
		}
		headers := r.ctx.Objects.ConfigMap(namespace, name)
		if headers == nil {
			return fmt.Errorf("ConfigMap %q is not in the input", reference)
		}
		r.each(func(route *ingress.Route) { route.ResponseHeaders.Set = maps.Clone(headers.Data) })
		return nil
	})
}

func (r nginxReader) cors() {
	if !r.flag("enable-cors", false) {
		return
	}
	cors := &ingress.CORS{
		Origin:  ingress.OriginPattern(list(r.text("cors-allow-origin"))),
		Methods: list(cmp.Or(r.text("cors-allow-methods"), "GET, PUT, POST, DELETE, PATCH, OPTIONS")),
		Headers: list(cmp.Or(r.text("cors-allow-headers"),
			"DNT, Keep-Alive, User-Agent, X-Requested-With, If-Modified-Since, Cache-Control, Content-Type, Range, Authorization")),
		Shown:       list(r.text("cors-expose-headers")),
		Credentials: r.flag("cors-allow-credentials", true),
		MaxAge:      1728000,
	}
	r.use("cors-max-age", func(value string) (err error) {
		if cors.MaxAge, err = strconv.Atoi(value); err != nil {
			return fmt.Errorf("%q is not a number of seconds", value)
		}
		return nil
	})
	r.each(func(route *ingress.Route) { route.CORS = cors })
}

// moreRoutes adds the routes that annotations ask for. It comes last, since some are copies.
func (r nginxReader) moreRoutes() {
	root, www, aliases := r.text("app-root"), r.flag("from-to-www-redirect", false), list(r.text("server-alias"))
	seen := map[string]bool{}
	r.each(func(route *ingress.Route) {
		for _, alias := range aliases {
			copied := *route
			copied.Host = strings.ToLower(alias)
			r.in.Routes = append(r.in.Routes, &copied)
		}
		if seen[route.Host] {
			return
		}
		seen[route.Host] = true
		if root != "" && root != "/" {
			r.in.Routes = append(r.in.Routes, &ingress.Route{
				Source: route.Source, Host: route.Host, Path: "/", PathType: ingress.PathExact, HTTPSRedirect: route.HTTPSRedirect,
				Redirect: &ingress.Redirect{Status: http.StatusFound, URL: root},
			})
		}
		if www && route.Host != "" && route.Host[0] != '*' {
			other, had := strings.CutPrefix(route.Host, "www.")
			if !had {
				other = "www." + route.Host
			}
			r.in.Routes = append(r.in.Routes, &ingress.Route{
				Source: route.Source, Host: other, Path: "/",
				Redirect: &ingress.Redirect{Status: http.StatusPermanentRedirect, Host: route.Host},
			})
		}
	})
}
