package ingress

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dekube/pkg/manifest"
)

// oldBackend is a backend as versions before networking.k8s.io/v1 write it.
type oldBackend struct {
	ServiceName string             `json:"serviceName"`
	ServicePort intstr.IntOrString `json:"servicePort"`
}

func (b *oldBackend) moveTo(backend *networkingv1.IngressBackend) {
	if b.ServiceName != "" {
		port := networkingv1.ServiceBackendPort{Name: b.ServicePort.StrVal, Number: b.ServicePort.IntVal}
		if number := b.ServicePort.IntValue(); number != 0 { // Charts quote the number.
			port = networkingv1.ServiceBackendPort{Number: int32(number)}
		}
		backend.Service = &networkingv1.IngressServiceBackend{Name: b.ServiceName, Port: port}
	}
}

// readSpec gives the spec of an Ingress of any version. The old ones differ only in their backends.
func readSpec(o *manifest.Object) (*networkingv1.IngressSpec, error) {
	if current, ok := o.Value.(*networkingv1.Ingress); ok {
		return &current.Spec, nil
	}
	var current networkingv1.Ingress
	var old struct {
		Spec struct {
			Backend *oldBackend
			Rules   []struct {
				HTTP struct {
					Paths []struct{ Backend oldBackend }
				}
			}
		}
	}
	if err := o.Decode(&current); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(o.JSON(), &old); err != nil || len(old.Spec.Rules) != len(current.Spec.Rules) {
		return nil, &manifest.Error{Subject: o.Subject(), Field: "spec", Reason: "a backend is malformed: give it serviceName and servicePort"}
	}
	spec := &current.Spec
	if old.Spec.Backend != nil {
		spec.DefaultBackend = &networkingv1.IngressBackend{}
		old.Spec.Backend.moveTo(spec.DefaultBackend)
	}
	for i, rule := range old.Spec.Rules {
		if paths := ptr.Deref(spec.Rules[i].HTTP, networkingv1.HTTPIngressRuleValue{}).Paths; len(paths) == len(rule.HTTP.Paths) {
			for j := range paths {
				rule.HTTP.Paths[j].Backend.moveTo(&paths[j].Backend)
			}
		}
	}
	return spec, nil
}

// addSpecRoutes fills in the routes that need no annotation.
func addSpecRoutes(ctx *Input, in *Ingress) {
	in.Backends = map[*Route]Backend{}
	add := func(route *Route, backend *networkingv1.IngressBackend, field string) {
		route.Source = in.Object.Subject()
		in.Routes = append(in.Routes, route)
		if backend.Service == nil {
			route.Status = http.StatusServiceUnavailable
			ctx.Report.Add(backendUnusable, route.Source, field, "it is not a Service")
			return
		}
		port := intstr.FromInt32(backend.Service.Port.Number)
		if name := backend.Service.Port.Name; name != "" {
			port = intstr.FromString(name)
		}
		if found := Connect(ctx, route, field, in.Object.Namespace, backend.Service.Name, port); found.Service != nil {
			in.Backends[route] = found
		}
	}
	hasFallback := map[string]bool{}
	addFallback := func(host string) {
		if in.Spec.DefaultBackend != nil && !hasFallback[host] {
			hasFallback[host] = true
			add(&Route{Host: host, Path: "/", Fallback: true}, in.Spec.DefaultBackend, "spec.defaultBackend")
		}
	}
	for _, rule := range in.Spec.Rules {
		host := strings.ToLower(rule.Host)
		if host == "*" {
			host = ""
		}
		for _, p := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			route := &Route{Host: host}
			route.Path, route.PathType = readPath(p)
			add(route, &p.Backend, "spec.rules.http.paths.backend")
		}
		addFallback(host)
	}
	addFallback("")
}

// readPath takes a path of the type ImplementationSpecific for the start of the request's path, as
// ingress-nginx, HAProxy and Traefik all do. The controllers of clouds end a prefix with a star.
func readPath(p networkingv1.HTTPIngressPath) (string, PathType) {
	path := cmp.Or(p.Path, "/")
	switch ptr.Deref(p.PathType, networkingv1.PathTypeImplementationSpecific) {
	case networkingv1.PathTypeExact:
		return path, PathExact
	case networkingv1.PathTypePrefix:
		return path, PathPrefix
	}
	if path == "/" || strings.HasSuffix(path, "/*") {
		return strings.TrimSuffix(path, "*"), PathPrefix
	}
	return path, PathBegins
}
