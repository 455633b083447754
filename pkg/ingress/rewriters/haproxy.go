package rewriters

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"dekube/pkg/ingress"
)

// HAProxy reads the annotations of the HAProxy Kubernetes Ingress Controller.
type HAProxy struct{ controller }

func (HAProxy) Rewrite(ctx *ingress.Input, in *ingress.Ingress) ([]*ingress.Route, error) {
	r := haproxyReader{reader{haproxy, ctx, in}}
	r.use("path-rewrite", r.pathRewrite)
	r.redirects()
	r.backendTLS()
	r.passthrough()
	r.headers()
	r.cors()
	r.sources([]string{"allow-list", "whitelist"}, []string{"deny-list", "blacklist"})
	r.basicAuth("basic-auth", userKeys)
	return in.Routes, nil
}

type haproxyReader struct{ reader }

// pathRewrite reads lines that each hold a new path, or a pattern and a new path.
func (r haproxyReader) pathRewrite(value string) error {
	var rewrites []ingress.Rewrite
	for line := range strings.Lines(value) {
		fields := strings.Fields(line)
		switch len(fields) {
		case 0:
			continue
		case 1:
			fields = []string{"^/", fields[0]}
		case 2:
		default:
			return fmt.Errorf("%q is neither a path, nor a pattern and a path", strings.TrimSpace(line))
		}
		if strings.Contains(fields[1], "%[") {
			return errSample
		}
		rewrite, err := replaceWhole(fields[0], groups(fields[1], `\`))
		if err != nil {
			return err
		}
		rewrites = append(rewrites, rewrite)
	}
	r.each(func(route *ingress.Route) { route.Rewrites = slices.Clone(rewrites) })
	return nil
}

var errSample = errors.New("HAProxy's sample expressions are not reproduced")

func (r haproxyReader) redirects() {
	status := r.redirectStatus("ssl-redirect-code", http.StatusFound)
	r.text("ssl-redirect-port") // The port is the one that the proxy publishes.
	asked := r.flag("ssl-redirect", false)
	r.each(func(route *ingress.Route) {
		if asked {
			forceHTTPS(route, status)
		} else if len(r.in.Spec.TLS) > 0 && r.flag("ssl-redirect", true) && r.matches(r.in) {
			// The controller's default. An Ingress that names no controller does not ask for it.
			route.HTTPSRedirect = status
		}
	})
	r.use("request-redirect", func(target string) error {
		redirect := &ingress.Redirect{Status: r.redirectStatus("request-redirect-code", http.StatusFound), Host: target}
		if scheme, rest, found := strings.Cut(target, "://"); found {
			redirect.Scheme, redirect.Host = scheme, rest
		}
		if host, port, err := net.SplitHostPort(redirect.Host); err == nil {
			number, err := strconv.ParseUint(port, 10, 16)
			if err != nil {
				return fmt.Errorf("%q is not a port", port)
			}
			redirect.Host, redirect.Port = host, int32(number)
		}
		r.each(func(route *ingress.Route) { route.Redirect = redirect })
		return nil
	})
}

// backendTLS reads the annotations that a Service may carry too, where they win.
func (r haproxyReader) backendTLS() {
	r.each(func(route *ingress.Route) {
		setting := func(name string) string {
			value := r.text(name)
			if service := r.in.Backends[route].Service; service != nil {
				for _, prefix := range slices.Backward(r.prefixes) {
					value = cmp.Or(service.Annotations[prefix+name], value)
				}
			}
			return value
		}
		route.ServerCASecret, route.ServerSNI, route.ClientSecret = setting("server-ca"), setting("server-sni"), setting("server-crt")
		secure, _ := strconv.ParseBool(setting("server-ssl"))
		switch http2 := setting("server-proto") == "h2"; {
		case secure || route.ServerCASecret != "" || route.ClientSecret != "":
			route.Scheme = ingress.SchemeHTTPS
		case http2:
			route.Scheme = ingress.SchemeH2C
		}
	})
}

func (r haproxyReader) headers() {
	read := func(annotation string, edits func(*ingress.Route) *ingress.HeaderEdits) {
		r.use(annotation, func(lines string) (err error) {
			for line := range strings.Lines(lines) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
				if value = strings.TrimSpace(value); len(value) > 1 && value[0] == '"' && strings.HasSuffix(value, `"`) {
					value = strings.ReplaceAll(value[1:len(value)-1], `\"`, `"`)
				}
				r.each(func(route *ingress.Route) {
					switch e := edits(route); {
					case name == "":
					case strings.Contains(value, "%["):
						// The backend trusts this header, so the client's own must not get through.
						e.Remove, err = append(e.Remove, name), errSample
					default:
						ingress.SetHeader(&e.Set, name, value)
					}
				})
			}
			return err
		})
	}
	read("request-set-header", func(route *ingress.Route) *ingress.HeaderEdits { return &route.RequestHeaders })
	read("response-set-header", func(route *ingress.Route) *ingress.HeaderEdits { return &route.ResponseHeaders })
	if host := r.text("set-host"); host != "" {
		r.each(func(route *ingress.Route) { ingress.SetHeader(&route.RequestHeaders.Set, "Host", host) })
	}
}

func (r haproxyReader) cors() {
	if !r.flag("cors-enable", false) {
		return
	}
	r.text("cors-respond-to-options") // The proxy always answers a preflight request.
	cors := &ingress.CORS{
		Origin:      r.text("cors-allow-origin"),
		Methods:     list(cmp.Or(r.text("cors-allow-methods"), "*")),
		Headers:     list(cmp.Or(r.text("cors-allow-headers"), "*")),
		Credentials: r.flag("cors-allow-credentials", false),
		MaxAge:      5,
	}
	if cors.Origin == "*" {
		cors.Origin = ""
	}
	r.use("cors-max-age", func(value string) error {
		if _, err := strconv.Atoi(value); err == nil {
			value += "ms" // HAProxy's unit of time.
		}
		age, err := time.ParseDuration(value)
		cors.MaxAge = int(age.Seconds())
		return err
	})
	r.each(func(route *ingress.Route) { route.CORS = cors })
}
