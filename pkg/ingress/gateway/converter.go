// Package gateway turns the Gateway API's HTTPRoutes and GRPCRoutes into routes.
package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"
	api "sigs.k8s.io/gateway-api/apis/v1"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
)

const group = "." + api.GroupName

// mostRoutes bounds what the hosts, listeners, matches and backends of one object multiply to.
const mostRoutes = 20_000

// Kinds are read in every version, since those have the same fields.
var Kinds = []string{
	"HTTPRoute" + group, "GRPCRoute" + group, "Gateway" + group, "GatewayClass" + group, "ReferenceGrant" + group, "BackendTLSPolicy" + group,
}

// Read gives the routes of some objects of those kinds.
func Read(ctx *ingress.Input, objects []*manifest.Object) ([]*ingress.Route, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	x, err := newIndex(ctx, objects)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		var spec api.HTTPRouteSpec
		switch o.Kind {
		case "HTTPRoute":
			var route api.HTTPRoute
			err = o.Decode(&route)
			spec = route.Spec
		case "GRPCRoute":
			spec, err = grpcAsHTTP(o)
		default:
			continue
		}
		if err == nil {
			err = routeReader{x, o}.read(&spec)
		}
		if err != nil {
			return nil, err
		}
	}
	return x.found, nil
}

// routeReader converts one HTTPRoute or GRPCRoute.
type routeReader struct {
	*index
	object *manifest.Object
}

func (r routeReader) read(spec *api.HTTPRouteSpec) error {
	places := r.attach(spec)
	if len(spec.Rules) == 0 {
		spec.Rules = []api.HTTPRouteRule{{}}
	}
	var routes []*ingress.Route
	seen := map[string]bool{}
	for _, rule := range spec.Rules {
		r.reportTuning(rule)
		if len(rule.Matches) == 0 {
			rule.Matches = []api.HTTPRouteMatch{{}}
		}
		for _, match := range rule.Matches {
			// Of two rules with one match, the first applies.
			key := fmt.Sprintf("%#v", conditions(match))
			if seen[key] {
				continue
			}
			seen[key] = true
			for _, place := range places {
				if routes = append(routes, r.routes(place, rule, match)...); len(routes) > mostRoutes {
					return fmt.Errorf("%s: it gives more than %d routes, which is the limit", r.object.Subject(), mostRoutes)
				}
			}
		}
	}
	if guard := r.guards[target{r.object.Kind, r.object.Namespace, r.object.Name}]; guard != "" {
		ingress.Refuse(r.ctx, routes, "", "%s is not reproduced", guard)
	}
	r.found = append(r.found, routes...)
	return nil
}

func (r routeReader) reportTuning(rule api.HTTPRouteRule) {
	for field, set := range map[string]bool{"timeouts": rule.Timeouts != nil, "retry": rule.Retry != nil, "sessionPersistence": rule.SessionPersistence != nil} {
		if set {
			ingress.Lost(r.ctx, r.object.Subject(), "spec.rules."+field, "")
		}
	}
}

// routes gives one route for each backend that gets requests.
func (r routeReader) routes(place attachment, rule api.HTTPRouteRule, match api.HTTPRouteMatch) []*ingress.Route {
	start := func() *ingress.Route {
		route := conditions(match)
		route.Source, route.Host, route.DeepWildcard, route.Port, route.TLS = r.object.Subject(), place.host, true, place.port, place.tls
		return route
	}
	var routes []*ingress.Route
	backends := slices.DeleteFunc(slices.Clone(rule.BackendRefs), func(b api.HTTPBackendRef) bool { return ptr.Deref(b.Weight, 1) <= 0 })
	for _, backend := range backends {
		route := start()
		if !r.connect(route, backend.BackendObjectReference) {
			continue
		}
		if len(backends) > 1 {
			route.Weight = ptr.Deref(backend.Weight, 1)
		}
		r.filter(route, slices.Concat(rule.Filters, backend.Filters))
		routes = append(routes, route)
	}
	if len(routes) == 0 {
		route := start()
		if r.filter(route, rule.Filters); route.Redirect == nil {
			route.Status = cmp.Or(route.Status, http.StatusInternalServerError) // What the API prescribes without a valid backend.
		}
		routes = append(routes, route)
	}
	r.unify(routes)
	if place.guard != "" {
		ingress.Refuse(r.ctx, routes, "spec.parentRefs", "%s is not reproduced", place.guard)
	}
	return routes
}

// unify accounts for the backends of one rule having only the first one's settings.
func (r routeReader) unify(routes []*ingress.Route) {
	for _, route := range routes[1:] {
		other := *route
		other.Upstream, other.Weight = routes[0].Upstream, routes[0].Weight
		if !reflect.DeepEqual(&other, routes[0]) {
			ingress.Lost(r.ctx, r.object.Subject(), "spec.rules.backendRefs", "the filters and protocol of the first backend apply to all")
		}
	}
	if i := slices.IndexFunc(routes, func(route *ingress.Route) bool { return route.Status != 0 }); i >= 0 {
		for _, route := range routes {
			route.Status = routes[i].Status
		}
	}
}
