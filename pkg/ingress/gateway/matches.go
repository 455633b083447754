package gateway

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	api "sigs.k8s.io/gateway-api/apis/v1"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
)

// conditions starts a route from a match.
func conditions(match api.HTTPRouteMatch) *ingress.Route {
	path := ptr.Deref(match.Path, api.HTTPPathMatch{})
	route := &ingress.Route{Path: ptr.Deref(path.Value, "/"), Method: string(ptr.Deref(match.Method, ""))}
	switch ptr.Deref(path.Type, api.PathMatchPathPrefix) {
	case api.PathMatchRegularExpression:
		route.Path, route.PathType = whole(route.Path), ingress.PathRegex
	case api.PathMatchExact:
		route.Path, route.PathType = unescape(route.Path), ingress.PathExact
	default:
		route.Path = unescape(route.Path)
	}
	for _, h := range match.Headers {
		route.Headers = addMatch(route.Headers, strings.ToLower(string(h.Name)), h.Value, ptr.Deref(h.Type, "") == api.HeaderMatchRegularExpression)
	}
	for _, q := range match.QueryParams {
		route.Query = addMatch(route.Query, string(q.Name), q.Value, ptr.Deref(q.Type, "") == api.QueryParamMatchRegularExpression)
	}
	return route
}

// whole makes a regular expression match all of a text, as Envoy's do.
func whole(expression string) string { return "^(?:" + expression + ")$" }

// unescape decodes a path, since proxies compare decoded ones.
func unescape(path string) string {
	decoded, _ := url.PathUnescape(path)
	return cmp.Or(decoded, path)
}

// addMatch keeps only the first condition on a name, as the API says.
func addMatch(matches []ingress.Match, name, value string, regex bool) []ingress.Match {
	if slices.ContainsFunc(matches, func(m ingress.Match) bool { return m.Name == name }) {
		return matches
	}
	if regex {
		value = whole(value)
	}
	return append(matches, ingress.Match{Name: name, Value: value, Regex: regex})
}

// grpcAsHTTP reads a GRPCRoute as the HTTPRoute that it amounts to. The two have the same fields,
// but for the method, which is a path here.
func grpcAsHTTP(o *manifest.Object) (api.HTTPRouteSpec, error) {
	var route struct {
		Spec struct {
			api.HTTPRouteSpec
			Rules []struct {
				api.HTTPRouteRule
				Matches []struct {
					Method  api.GRPCMethodMatch   `json:"method"`
					Headers []api.HTTPHeaderMatch `json:"headers"`
				} `json:"matches"`
			} `json:"rules"`
		} `json:"spec"`
	}
	err := o.Decode(&route)
	spec := route.Spec.HTTPRouteSpec
	for _, rule := range route.Spec.Rules {
		for _, match := range rule.Matches {
			rule.HTTPRouteRule.Matches = append(rule.HTTPRouteRule.Matches, api.HTTPRouteMatch{Path: grpcPath(match.Method), Headers: match.Headers})
		}
		spec.Rules = append(spec.Rules, rule.HTTPRouteRule)
	}
	return spec, err
}

func grpcPath(match api.GRPCMethodMatch) *api.HTTPPathMatch {
	service, method := ptr.Deref(match.Service, ""), ptr.Deref(match.Method, "")
	path := func(kind api.PathMatchType, value string) *api.HTTPPathMatch {
		return &api.HTTPPathMatch{Type: &kind, Value: &value}
	}
	switch {
	case ptr.Deref(match.Type, "") == api.GRPCMethodMatchRegularExpression:
		part := func(expression string) string {
			return "/(?:" + cmp.Or(strings.TrimSuffix(strings.TrimPrefix(expression, "^"), "$"), "[^/]+") + ")"
		}
		return path(api.PathMatchRegularExpression, part(service)+part(method))
	case method == "":
		return path(api.PathMatchPathPrefix, "/"+service)
	case service == "":
		return path(api.PathMatchRegularExpression, "/[^/]+/"+regexp.QuoteMeta(method))
	}
	return path(api.PathMatchExact, "/"+service+"/"+method)
}
