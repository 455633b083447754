// Package ingress turns Ingresses into routes. The packages below it read the annotations of
// controllers (rewriters) and the Gateway API (gateway), put routes in order (sites), and serve
// them (caddy, traefik).
package ingress

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
)

const classAnnotation = "kubernetes.io/ingress.class"

var classUnknown = report.Code{
	ID: "ingress-class-unknown", Severity: report.Note,
	Title:  "An Ingress is for a controller that no rewriter knows, and is routed by its spec",
	Remedy: "If the controller is one of haproxy, nginx and traefik, say so under ingress_types in dekube.yaml.",
}

// Kinds has the groups of the versions before networking.k8s.io/v1 too.
var Kinds = []string{"Ingress", "Ingress.networking.k8s.io", "Ingress.extensions"}

// Read gives the routes of some Ingresses. It hands each to the first rewriter that matches it.
func Read(ctx *Input, objects []*manifest.Object, rewriters []Rewriter) (all []*Route, _ error) {
	if _, err := readSettings(ctx); err != nil {
		return nil, err
	}
	classes, err := readClasses(ctx)
	if err != nil {
		return nil, err
	}
	var ingresses []*Ingress
	// A certificate serves its host, whichever Ingress has the rules.
	certificates := map[string]*TLS{}
	for _, o := range objects {
		spec, err := readSpec(o)
		if err != nil {
			return nil, err
		}
		ingresses = append(ingresses, &Ingress{Object: o, Spec: spec})
		for _, entry := range spec.TLS {
			for _, host := range entry.Hosts {
				host = strings.ToLower(host)
				if known := certificates[host]; host != "" && (known == nil || known.Secret == "") {
					certificates[host] = certificate(o, entry)
				}
			}
		}
	}
	taken := make([][]*Ingress, len(rewriters))
	for _, in := range ingresses {
		in.Class = classes.of(ctx, in)
		addSpecRoutes(ctx, in)
		routes, err := rewrite(ctx, rewriters, in, taken)
		if err != nil {
			return nil, err
		}
		for _, route := range routes {
			route.Source = cmp.Or(route.Source, in.Object.Subject())
			if route.Port == 0 || route.TLS != nil && route.TLS.Secret == "" {
				route.TLS = pick(route.TLS, certificates[route.Host], certificates[Wildcard(route.Host)], unnamedCertificate(in, route))
			}
		}
		reportUntaken(ctx, in, routes)
		in.Routes, all = routes, append(all, routes...)
	}
	for i, rewriter := range rewriters {
		if finisher, ok := rewriter.(Finisher); ok {
			all = append(all, finisher.Finish(ctx, taken[i])...)
		}
	}
	return all, nil
}

// rewrite adds the Ingress to those that its rewriter has taken.
func rewrite(ctx *Input, rewriters []Rewriter, in *Ingress, taken [][]*Ingress) ([]*Route, error) {
	for i, rewriter := range rewriters {
		matches, err := rewriter.Match(ctx, in)
		if err != nil {
			return nil, err
		}
		if matches {
			taken[i] = append(taken[i], in)
			return rewriter.Rewrite(ctx, in)
		}
	}
	if in.Class != "" {
		ctx.Report.Add(classUnknown, in.Object.Subject(), "spec.ingressClassName", "%q", in.Class)
	}
	return in.Routes, nil
}

// Wildcard gives the wildcard host that covers a host, or "*." for a single label.
func Wildcard(host string) string {
	_, parent, _ := strings.Cut(host, ".")
	return "*." + parent
}

func certificate(o *manifest.Object, entry networkingv1.IngressTLS) *TLS {
	if entry.SecretName == "" {
		return &TLS{}
	}
	return &TLS{Secret: o.Namespace + "/" + entry.SecretName}
}

// unnamedCertificate finds a tls entry that applies to a route without naming its host.
func unnamedCertificate(in *Ingress, route *Route) *TLS {
	for _, entry := range in.Spec.TLS {
		if len(entry.Hosts) == 0 || route.Host == "" && (!route.Fallback || len(in.Spec.Rules) == 0) {
			return certificate(in.Object, entry)
		}
	}
	return nil
}

// pick prefers a certificate from a Secret to one that the proxy makes.
func pick(candidates ...*TLS) *TLS {
	if i := slices.IndexFunc(candidates, func(c *TLS) bool { return c != nil && c.Secret != "" }); i >= 0 {
		return candidates[i]
	}
	return cmp.Or(candidates...)
}

// classes holds what the input's IngressClasses say.
type classes struct {
	rewriters map[string]string
	byDefault string
}

var controllers = map[string]string{
	"k8s.io/ingress-nginx": "nginx", "haproxy.org/ingress-controller": "haproxy", "traefik.io/ingress-controller": "traefik",
}

func readClasses(ctx *Input) (classes, error) {
	found := classes{rewriters: map[string]string{}}
	for _, o := range ctx.Objects.Of("IngressClass.networking.k8s.io") {
		var class networkingv1.IngressClass
		if err := o.Decode(&class); err != nil {
			return found, err
		}
		// HAProxy's controller adds the name of the class to its own.
		found.rewriters[o.Name] = cmp.Or(controllers[class.Spec.Controller], controllers[strings.TrimSuffix(class.Spec.Controller, "/"+o.Name)])
		if o.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			found.byDefault = o.Name
		}
	}
	return found, nil
}

func (c classes) of(ctx *Input, in *Ingress) string {
	class, _ := in.Take(classAnnotation)
	if name := in.Spec.IngressClassName; name != nil && *name != "" {
		class = *name
	}
	class = cmp.Or(class, c.byDefault)
	return cmp.Or(ctx.Config.IngressTypes[class], c.rewriters[class], class)
}
