package gateway

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	api "sigs.k8s.io/gateway-api/apis/v1"

	"dekube/pkg/ingress"
	"dekube/pkg/ingress/sites"
	"dekube/pkg/report"
)

var (
	gatewayMissing = report.Code{
		ID: "gateway-missing", Severity: report.Note,
		Title:  "A route's Gateway is not in the input, so the route is on the usual port",
		Remedy: "For the Gateway's own ports and certificates, add it to the input (with a chart: --manifest FILE).",
	}
	notAttached = report.Code{
		ID: "route-not-attached", Severity: report.Warning,
		Title:  "No listener of a Gateway accepts a route, so it is not served there",
		Remedy: "Check the route's hostnames and sectionName against the listeners, and their allowedRoutes.",
	}
)

// attachment is a host and port on which a route is served.
type attachment struct {
	host string
	port int32
	tls  *ingress.TLS
	// guard names what restricts access to the Gateway, if anything does.
	guard string
}

func (r routeReader) attach(spec *api.HTTPRouteSpec) []attachment {
	parents := spec.ParentRefs
	if len(parents) == 0 {
		parents = []api.ParentReference{{}}
	}
	var places []attachment
	type address struct {
		host string
		port int32
	}
	seen := map[address]bool{}
	for _, parent := range parents {
		for _, p := range r.attachTo(parent, spec.Hostnames) {
			if !seen[address{p.host, p.port}] {
				seen[address{p.host, p.port}] = true
				places = append(places, p)
			}
		}
	}
	return places
}

func (r routeReader) attachTo(parent api.ParentReference, hosts []api.Hostname) (places []attachment) {
	const field = "spec.parentRefs"
	to := target{string(ptr.Deref(parent.Kind, "Gateway")), string(ptr.Deref(parent.Namespace, api.Namespace(r.object.Namespace))), string(parent.Name)}
	if to.kind == "Service" {
		ingress.Lost(r.ctx, r.object.Subject(), field, "a route for a service mesh has no effect")
		return nil
	}
	gateway := r.gateways[to]
	if gateway == nil {
		r.ctx.Report.Add(gatewayMissing, r.object.Subject(), field, "%s %q", to.kind, to.name)
		gateway = &api.Gateway{Spec: api.GatewaySpec{Listeners: []api.Listener{assumedListener(parent)}}}
	}
	for _, listener := range gateway.Spec.Listeners {
		if ptr.Deref(parent.SectionName, listener.Name) != listener.Name || ptr.Deref(parent.Port, listener.Port) != listener.Port ||
			!speaksHTTP(listener) || !r.allowed(listener.AllowedRoutes, to.namespace) {
			continue
		}
		for _, host := range intersect(string(ptr.Deref(listener.Hostname, "")), hosts) {
			places = append(places, attachment{host, listener.Port, certificate(listener, to.namespace), r.guards[to]})
		}
	}
	if len(places) == 0 {
		r.ctx.Report.Add(notAttached, r.object.Subject(), field, "%s %q", to.kind, to.name)
	}
	return places
}

// assumedListener stands in for a Gateway that the cluster shares, from what a reference says of it.
func assumedListener(parent api.ParentReference) api.Listener {
	listener := api.Listener{
		Name: ptr.Deref(parent.SectionName, ""), Port: ptr.Deref(parent.Port, 0), Protocol: api.HTTPProtocolType,
		AllowedRoutes: &api.AllowedRoutes{Namespaces: &api.RouteNamespaces{From: new(api.NamespacesFromAll)}},
	}
	usual := sites.HTTPPort
	if name := string(listener.Name); listener.Port == sites.HTTPSPort || strings.Contains(name, "https") || strings.Contains(name, "secure") {
		listener.Protocol, usual = api.HTTPSProtocolType, sites.HTTPSPort
	}
	if listener.Port == 0 && listener.Name != "" {
		listener.Port = usual
	}
	return listener
}

func speaksHTTP(listener api.Listener) bool {
	return listener.Protocol == api.HTTPProtocolType || listener.Protocol == api.HTTPSProtocolType
}

func certificate(listener api.Listener, namespace string) *ingress.TLS {
	switch {
	case listener.Protocol != api.HTTPSProtocolType:
		return nil
	case listener.TLS == nil || len(listener.TLS.CertificateRefs) == 0:
		return &ingress.TLS{}
	}
	ref := listener.TLS.CertificateRefs[0]
	return &ingress.TLS{Secret: string(ptr.Deref(ref.Namespace, api.Namespace(namespace))) + "/" + string(ref.Name)}
}

func (r routeReader) allowed(allowed *api.AllowedRoutes, gatewayNamespace string) bool {
	rules := ptr.Deref(allowed, api.AllowedRoutes{})
	if len(rules.Kinds) > 0 && !slices.ContainsFunc(rules.Kinds, func(k api.RouteGroupKind) bool { return string(k.Kind) == r.object.Kind }) {
		return false
	}
	namespaces := ptr.Deref(rules.Namespaces, api.RouteNamespaces{})
	switch ptr.Deref(namespaces.From, api.NamespacesFromSame) {
	case api.NamespacesFromAll:
		return true
	case api.NamespacesFromSelector:
		namespace := r.ctx.Objects.Get("Namespace", "", r.object.Namespace)
		if namespace == nil {
			return true // Its labels are not known.
		}
		selector, err := metav1.LabelSelectorAsSelector(namespaces.Selector)
		return err == nil && selector.Matches(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name}))
	}
	return r.object.Namespace == gatewayNamespace
}

// intersect gives the hosts that both a listener and a route take.
func intersect(listener string, hosts []api.Hostname) []string {
	if len(hosts) == 0 {
		return []string{listener}
	}
	covers := func(broad, narrow string) bool {
		return broad == "" || broad == narrow || strings.HasPrefix(broad, "*.") && strings.HasSuffix(narrow, broad[1:])
	}
	var both []string
	for _, host := range hosts {
		if covers(listener, string(host)) {
			both = append(both, string(host))
		} else if covers(string(host), listener) {
			both = append(both, listener)
		}
	}
	return both
}
