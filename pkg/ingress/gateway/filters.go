package gateway

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"k8s.io/utils/ptr"
	api "sigs.k8s.io/gateway-api/apis/v1"

	"dekube/pkg/ingress"
)

func (r routeReader) filter(route *ingress.Route, filters []api.HTTPRouteFilter) {
	const field = "spec.rules.filters"
	for _, f := range filters {
		switch {
		case f.RequestHeaderModifier != nil:
			editHeaders(&route.RequestHeaders, f.RequestHeaderModifier)
		case f.ResponseHeaderModifier != nil:
			editHeaders(&route.ResponseHeaders, f.ResponseHeaderModifier)
		case f.RequestRedirect != nil:
			to := f.RequestRedirect
			route.Redirect = &ingress.Redirect{
				Status: ptr.Deref(to.StatusCode, http.StatusFound),
				Scheme: ptr.Deref(to.Scheme, ""), Host: string(ptr.Deref(to.Hostname, "")), Port: ptr.Deref(to.Port, 0),
			}
			rewritePath(route, to.Path)
		case f.URLRewrite != nil:
			if host := f.URLRewrite.Hostname; host != nil {
				editHeaders(&route.RequestHeaders, &api.HTTPHeaderFilter{Set: []api.HTTPHeader{{Name: "Host", Value: string(*host)}}})
			}
			rewritePath(route, f.URLRewrite.Path)
		case f.CORS != nil && len(f.CORS.AllowOrigins) > 0:
			route.CORS = &ingress.CORS{
				Origin:  cmp.Or(ingress.OriginPattern(texts(f.CORS.AllowOrigins)), "."), // The API echoes the origin, for a star too.
				Methods: texts(f.CORS.AllowMethods), Headers: texts(f.CORS.AllowHeaders), Shown: texts(f.CORS.ExposeHeaders),
				Credentials: ptr.Deref(f.CORS.AllowCredentials, false), MaxAge: int(cmp.Or(f.CORS.MaxAge, 5)),
			}
		case f.CORS != nil:
		case f.RequestMirror != nil:
			ingress.Lost(r.ctx, route.Source, field, "requests are not mirrored")
		default: // The API forbids skipping a filter that is not understood.
			ingress.Refuse(r.ctx, []*ingress.Route{route}, field, "a filter of type %q is not reproduced", f.Type)
		}
	}
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

func editHeaders(edits *ingress.HeaderEdits, filter *api.HTTPHeaderFilter) {
	for _, h := range filter.Set {
		ingress.SetHeader(&edits.Set, string(h.Name), h.Value)
	}
	for _, h := range filter.Add {
		ingress.SetHeader(&edits.Add, string(h.Name), h.Value)
	}
	edits.Remove = append(edits.Remove, filter.Remove...)
}

func rewritePath(route *ingress.Route, path *api.HTTPPathModifier) {
	var rewrite ingress.Rewrite
	switch {
	case path == nil:
		return
	case path.ReplacePrefixMatch == nil:
		rewrite = ingress.Rewrite{Pattern: "^/.*", Replacement: ingress.Literal(unescape(ptr.Deref(path.ReplaceFullPath, "/")))}
	case strings.Trim(*path.ReplacePrefixMatch, "/") == "":
		route.StripPrefix = route.Path
		return
	default:
		rewrite.Pattern = "^" + regexp.QuoteMeta(strings.TrimRight(route.Path, "/")) + "(/.*)?$"
		rewrite.Replacement = ingress.Literal(strings.TrimRight(unescape(*path.ReplacePrefixMatch), "/")) + "${1}"
	}
	route.Rewrites = append(route.Rewrites, rewrite)
}
