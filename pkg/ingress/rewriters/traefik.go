package rewriters

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
)

// Traefik reads Traefik's annotations, and the Middleware and ServersTransport objects that they
// name. Those do nothing until an Ingress names them.
type Traefik struct{ controller }

var traefikGroups = []string{".traefik.io", ".traefik.containo.us"}

// Kinds lists the custom resources that annotations refer to.
func (Traefik) Kinds() (kinds []string) {
	for _, group := range traefikGroups {
		kinds = append(kinds, "Middleware"+group, "ServersTransport"+group)
	}
	return kinds
}

func (Traefik) Rewrite(ctx *ingress.Input, in *ingress.Ingress) ([]*ingress.Route, error) {
	r := traefikReader{reader{traefik, ctx, in}}
	r.use("router.pathmatcher", r.pathMatcher)
	r.entryPoints()
	r.each(r.backend)
	// Nothing says what an unknown middleware does, so it counts as a restriction.
	r.use("router.middlewares", func(value string) error {
		var faults []error
		for _, reference := range list(value) {
			faults = append(faults, r.middleware(reference, new(int)))
		}
		return cmp.Or(faults...)
	})
	return in.Routes, nil
}

type traefikReader struct{ reader }

// find reads a reference such as shop-strip@kubernetescrd, where any dash may end the namespace.
func (r traefikReader) find(kind, reference string) (*manifest.Object, error) {
	name := strings.TrimSuffix(reference, "@kubernetescrd")
	for i := range len(name) {
		for _, group := range traefikGroups {
			if o := r.ctx.Objects.Get(kind+group, name[:i], name[i+1:]); o != nil && name[i] == '-' {
				return o, nil
			}
		}
	}
	return nil, fmt.Errorf("%s %q is not in the input", kind, reference)
}

func (r traefikReader) pathMatcher(value string) error {
	kind, known := map[string]ingress.PathType{"Path": ingress.PathExact, "PathPrefix": ingress.PathBegins, "PathRegexp": ingress.PathRegex}[value]
	if !known {
		return errors.New("it is none of Path, PathPrefix and PathRegexp")
	}
	r.each(func(route *ingress.Route) {
		if route.PathType == ingress.PathBegins {
			route.PathType = kind
		}
	})
	return nil
}

// entryPoints knows the names of Traefik's own chart.
func (r traefikReader) entryPoints() {
	names := list(r.text("router.entrypoints"))
	plain := len(names) == 0 || slices.Contains(names, "web") || slices.Contains(names, "http")
	secure := slices.Contains(names, "websecure") || slices.Contains(names, "https")
	if !plain && !secure {
		r.fail("router.entrypoints", false, errors.New("the routes are on the usual ports"))
		plain = true
	}
	if resolver := r.text("router.tls.certresolver"); r.flag("router.tls", resolver != "") {
		plain, secure = false, true // A router with TLS ignores plain requests.
	}
	r.each(func(route *ingress.Route) {
		switch {
		case secure && plain:
			route.TLS = &ingress.TLS{}
		case secure:
			route.TLS, route.Port = &ingress.TLS{}, 443
		case len(names) == 1 && names[0] == "web":
			route.Port = 80
		}
	})
}

// backend reads the annotations of the route's Service.
func (r traefikReader) backend(route *ingress.Route) {
	backend, found := r.in.Backends[route]
	if !found {
		return
	}
	if backend.Port.Port == 443 || strings.HasPrefix(backend.Port.Name, "https") {
		route.Scheme = ingress.SchemeHTTPS
	}
	setting := func(name string) string { return cmp.Or(backend.Service.Annotations[r.prefixes[0]+name], r.text(name)) }
	route.Scheme = cmp.Or(setting("service.serversscheme"), route.Scheme)
	reference := setting("service.serverstransport")
	if reference == "" {
		return
	}
	var transport struct {
		Spec struct {
			ServerName          string   `json:"serverName"`
			InsecureSkipVerify  bool     `json:"insecureSkipVerify"`
			RootCAsSecrets      []string `json:"rootCAsSecrets"`
			CertificatesSecrets []string `json:"certificatesSecrets"`
			RootCAs             []struct {
				Secret string `json:"secret"`
			} `json:"rootCAs"`
		} `json:"spec"`
	}
	o, err := r.find("ServersTransport", reference)
	if err == nil {
		err = o.Decode(&transport)
	}
	if err != nil {
		ingress.Lost(r.ctx, backend.Service.Subject(), ingress.AnnotationField(r.prefixes[0]+"service.serverstransport"), "%v", err)
		return
	}
	spec := transport.Spec
	for _, ca := range spec.RootCAs {
		spec.RootCAsSecrets = append(spec.RootCAsSecrets, ca.Secret)
	}
	route.ServerSNI = spec.ServerName
	if name := cmp.Or(spec.RootCAsSecrets...); name != "" && !spec.InsecureSkipVerify {
		route.ServerCASecret = o.Namespace + "/" + name
	}
	if name := cmp.Or(spec.CertificatesSecrets...); name != "" {
		route.ClientSecret = o.Namespace + "/" + name
	}
}
