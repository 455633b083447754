package gateway

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	api "sigs.k8s.io/gateway-api/apis/v1"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
)

// target is an object that another refers to.
type target struct{ kind, namespace, name string }

// index holds the objects that routes depend on.
type index struct {
	ctx *ingress.Input
	// found gathers the routes.
	found    []*ingress.Route
	gateways map[target]*api.Gateway
	// grants are by the namespace that gives them.
	grants map[string][]api.ReferenceGrantSpec
	// backendTLS is by Service.
	backendTLS map[target][]backendPolicy
	// guards names, for a route or a Gateway, a policy that restricts access to it.
	guards map[target]string
}

type backendPolicy struct {
	port       string
	validation api.BackendTLSPolicyValidation
}

// guardKinds are the policies of Envoy Gateway, Istio and Kuadrant that keep clients out.
var guardKinds = []string{"SecurityPolicy", "AuthorizationPolicy", "AuthPolicy"}

func newIndex(ctx *ingress.Input, objects []*manifest.Object) (*index, error) {
	x := &index{
		ctx: ctx, gateways: map[target]*api.Gateway{}, grants: map[string][]api.ReferenceGrantSpec{},
		backendTLS: map[target][]backendPolicy{}, guards: map[target]string{},
	}
	for _, o := range slices.Concat(objects, ctx.Objects.Of(guardKinds...)) {
		if err := x.add(o); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *index) add(o *manifest.Object) (err error) {
	switch {
	case o.Kind == "Gateway":
		gateway := &api.Gateway{}
		err = o.Decode(gateway)
		x.gateways[target{o.Kind, o.Namespace, o.Name}] = gateway
		if tls := gateway.Spec.TLS; tls != nil && tls.Frontend != nil {
			x.guards[target{o.Kind, o.Namespace, o.Name}] = "the Gateway's check of client certificates"
		}
		for _, listener := range gateway.Spec.Listeners {
			if !speaksHTTP(listener) {
				ingress.Lost(x.ctx, o.Subject(), "spec.listeners", "listener %q is not HTTP or HTTPS: publish its Service with --publish", listener.Name)
			}
		}
	case o.Kind == "ReferenceGrant":
		var grant api.ReferenceGrant
		err = o.Decode(&grant)
		x.grants[o.Namespace] = append(x.grants[o.Namespace], grant.Spec)
	case o.Kind == "BackendTLSPolicy":
		var policy api.BackendTLSPolicy
		err = o.Decode(&policy)
		for _, ref := range policy.Spec.TargetRefs {
			service := target{string(ref.Kind), o.Namespace, string(ref.Name)}
			x.backendTLS[service] = append(x.backendTLS[service], backendPolicy{string(ptr.Deref(ref.SectionName, "")), policy.Spec.Validation})
		}
	case slices.Contains(guardKinds, o.Kind):
		var policy struct {
			Spec struct {
				TargetRef  api.LocalPolicyTargetReference   `json:"targetRef"`
				TargetRefs []api.LocalPolicyTargetReference `json:"targetRefs"`
			} `json:"spec"`
		}
		err = o.Decode(&policy)
		for _, ref := range append(policy.Spec.TargetRefs, policy.Spec.TargetRef) {
			x.guards[target{string(ref.Kind), o.Namespace, string(ref.Name)}] = o.Subject().Object()
		}
	}
	return err
}

// granted tells whether the route may refer to an object in another namespace.
func (r routeReader) granted(to target) bool {
	return to.namespace == r.object.Namespace || slices.ContainsFunc(r.grants[to.namespace], func(grant api.ReferenceGrantSpec) bool {
		return slices.ContainsFunc(grant.From, func(from api.ReferenceGrantFrom) bool {
			return string(from.Kind) == r.object.Kind && string(from.Namespace) == r.object.Namespace
		}) && slices.ContainsFunc(grant.To, func(allowed api.ReferenceGrantTo) bool {
			return string(allowed.Kind) == to.kind && (allowed.Name == nil || string(*allowed.Name) == to.name)
		})
	})
}

// connect leads a route to a backend, and tells whether that is a valid one.
func (r routeReader) connect(route *ingress.Route, ref api.BackendObjectReference) bool {
	const field = "spec.rules.backendRefs"
	to := target{string(ptr.Deref(ref.Kind, "Service")), string(ptr.Deref(ref.Namespace, api.Namespace(r.object.Namespace))), string(ref.Name)}
	switch {
	case to.kind != "Service" || ptr.Deref(ref.Group, "") != "":
		ingress.Lost(r.ctx, route.Source, field, "%s %q is not a Service", to.kind, to.name)
		return false
	case !r.granted(to):
		ingress.Lost(r.ctx, route.Source, field, "no ReferenceGrant in namespace %s lets it use Service %q", to.namespace, to.name)
		return false
	}
	backend := ingress.Connect(r.ctx, route, field, to.namespace, to.name, intstr.FromInt32(ptr.Deref(ref.Port, 0)))
	if r.object.Kind == "GRPCRoute" && route.Scheme == ingress.SchemeHTTP {
		route.Scheme = ingress.SchemeH2C
	}
	for _, policy := range r.backendTLS[to] {
		if policy.port != "" && policy.port != backend.Port.Name {
			continue
		}
		route.Scheme, route.ServerSNI = ingress.SchemeHTTPS, string(policy.validation.Hostname)
		if refs := policy.validation.CACertificateRefs; len(refs) > 0 {
			route.ServerCASecret = to.namespace + "/" + string(refs[0].Name)
		} else {
			ingress.Lost(r.ctx, route.Source, field, "the certificate of Service %q is not checked against the system's CAs", to.name)
		}
	}
	return route.Status == 0
}
