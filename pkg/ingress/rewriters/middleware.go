package rewriters

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/manifest"
)

// middleware has the settings of every kind of Traefik middleware that is reproduced.
type middleware struct {
	Prefix, Path, Replacement, Scheme, Secret, Realm, HeaderField string
	Prefixes, SourceRange                                         []string
	// Regex is a list in stripPrefixRegex, and a string elsewhere.
	Regex                   json.RawMessage
	Permanent, RemoveHeader bool
	MaxRequestBodyBytes     int64
	Middlewares             []struct{ Name, Namespace string }
	headerSettings
}

// openMiddlewares are the kinds that keep no client out.
var openMiddlewares = []string{"compress", "retry", "rateLimit", "inFlightReq", "circuitBreaker", "errors", "contentType", "grpcWeb"}

// middleware applies one to all routes. count bounds what chains expand to, since they may loop.
func (r traefikReader) middleware(reference string, count *int) error {
	const most = 100
	if *count++; *count > most {
		return fmt.Errorf("its chains hold more than %d middlewares", most)
	}
	o, err := r.find("Middleware", reference)
	if err != nil {
		return err
	}
	var object struct{ Spec map[string]middleware }
	if json.Unmarshal(o.JSON(), &object) != nil {
		return fmt.Errorf("%s is malformed", o.Subject().Object())
	}
	for _, kind := range slices.Sorted(maps.Keys(object.Spec)) {
		if slices.Contains(openMiddlewares, kind) {
			ingress.Lost(r.ctx, o.Subject(), "spec."+kind, "")
		} else if err := r.apply(o, kind, object.Spec[kind], count); err != nil {
			return fmt.Errorf("%s: %s: %w", o.Subject().Object(), kind, err)
		}
	}
	return nil
}

func (r traefikReader) apply(o *manifest.Object, kind string, m middleware, count *int) error {
	patterns := make([]string, 1)
	if json.Unmarshal(m.Regex, &patterns[0]) != nil {
		_ = json.Unmarshal(m.Regex, &patterns) // Most kinds have none.
	}
	status := http.StatusFound
	if m.Permanent {
		status = http.StatusMovedPermanently
	}
	rewrite := func(pattern, replacement string) {
		r.each(func(route *ingress.Route) {
			route.Rewrites = append(route.Rewrites, ingress.Rewrite{Pattern: pattern, Replacement: replacement})
		})
	}
	switch kind {
	case "chain":
		for _, link := range m.Middlewares {
			if err := r.middleware(cmp.Or(link.Namespace, o.Namespace)+"-"+link.Name, count); err != nil {
				return err
			}
		}
	case "stripPrefix":
		patterns = nil
		for _, prefix := range m.Prefixes {
			patterns = append(patterns, regexp.QuoteMeta(prefix))
		}
		r.each(func(route *ingress.Route) {
			if i := slices.IndexFunc(m.Prefixes, func(prefix string) bool { return strings.HasPrefix(route.Path, prefix) }); i >= 0 {
				ingress.SetHeader(&route.RequestHeaders.Set, "X-Forwarded-Prefix", m.Prefixes[i])
			}
		})
		fallthrough
	case "stripPrefixRegex":
		rewrite("^(?:"+strings.Join(patterns, "|")+")/?", "/")
	case "addPrefix":
		rewrite("^/", ingress.Literal(m.Prefix)+"/")
	case "replacePath":
		rewrite("^/.*", ingress.Literal(m.Path))
	case "replacePathRegex":
		rewrite(cmp.Or(patterns...), m.Replacement)
	case "redirectScheme":
		if m.Scheme != "https" {
			return errors.New("only a redirect to https is reproduced")
		}
		r.each(func(route *ingress.Route) { forceHTTPS(route, status) })
	case "redirectRegex":
		r.each(func(route *ingress.Route) {
			route.Redirect = &ingress.Redirect{Status: status, Pattern: cmp.Or(patterns...), URL: m.Replacement}
		})
	case "buffering":
		r.each(func(route *ingress.Route) { route.MaxBodySize = m.MaxRequestBodyBytes })
	case "headers":
		return r.headers(m.headerSettings)
	case "ipAllowList", "ipWhiteList":
		return r.allowList(m)
	case "basicAuth":
		return r.passwords(o, m)
	default:
		return errors.New("it is not reproduced")
	}
	return nil
}

var errTwice = errors.New("a second one on the same route is not reproduced")

func (r traefikReader) allowList(m middleware) error {
	ranges, err := parseRanges(m.SourceRange)
	r.each(func(route *ingress.Route) {
		if route.AllowFrom != nil {
			err = errTwice
		} else {
			route.AllowFrom = ranges
		}
	})
	return err
}

func (r traefikReader) passwords(o *manifest.Object, m middleware) error {
	auth, err := readBasicAuth(r.ctx, r.in, o.Namespace+"/"+m.Secret, cmp.Or(m.Realm, "traefik"), func(data map[string][]byte) map[string]string {
		if name, password := data["username"], data["password"]; name != nil && password != nil { // kubernetes.io/basic-auth
			return map[string]string{string(name): ingress.PlainPassword + string(password)}
		}
		users := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			maps.Copy(users, htpasswd(data[key]))
		}
		return users
	})
	if m.HeaderField != "" {
		ingress.Lost(r.ctx, o.Subject(), "spec.basicAuth.headerField", "the header is removed")
	}
	r.each(func(route *ingress.Route) {
		if route.BasicAuth != nil {
			err = errTwice
			return
		}
		route.BasicAuth = auth
		if m.RemoveHeader {
			route.RequestHeaders.Remove = append(route.RequestHeaders.Remove, "Authorization")
		}
		if m.HeaderField != "" {
			route.RequestHeaders.Remove = append(route.RequestHeaders.Remove, m.HeaderField)
		}
	})
	return err
}

type headerSettings struct {
	CustomRequestHeaders, CustomResponseHeaders map[string]string

	AccessControlAllowOriginList, AccessControlAllowOriginListRegex                  []string
	AccessControlAllowMethods, AccessControlAllowHeaders, AccessControlExposeHeaders []string
	AccessControlAllowCredentials                                                    bool
	AccessControlMaxAge                                                              int

	AllowedHosts                                                                      []string
	STSSeconds                                                                        int
	STSIncludeSubdomains, STSPreload, FrameDeny, ContentTypeNosniff, BrowserXSSFilter bool
	CustomFrameOptionsValue, ContentSecurityPolicy, ReferrerPolicy, PermissionsPolicy string
}

func (r traefikReader) headers(h headerSettings) error {
	when := func(wanted bool, value string) string {
		if wanted {
			return value
		}
		return ""
	}
	secure := map[string]string{
		"Strict-Transport-Security": when(h.STSSeconds > 0,
			fmt.Sprintf("max-age=%d%s%s", h.STSSeconds, when(h.STSIncludeSubdomains, "; includeSubDomains"), when(h.STSPreload, "; preload"))),
		"X-Frame-Options":         cmp.Or(h.CustomFrameOptionsValue, when(h.FrameDeny, "DENY")),
		"X-Content-Type-Options":  when(h.ContentTypeNosniff, "nosniff"),
		"X-XSS-Protection":        when(h.BrowserXSSFilter, "1; mode=block"),
		"Content-Security-Policy": h.ContentSecurityPolicy,
		"Referrer-Policy":         h.ReferrerPolicy,
		"Permissions-Policy":      h.PermissionsPolicy,
	}
	maps.DeleteFunc(secure, func(_, value string) bool { return value == "" })
	var cors *ingress.CORS
	if origins := h.AccessControlAllowOriginList; len(origins)+len(h.AccessControlAllowOriginListRegex) > 0 {
		cors = &ingress.CORS{
			Methods: h.AccessControlAllowMethods, Headers: h.AccessControlAllowHeaders, Shown: h.AccessControlExposeHeaders,
			Credentials: h.AccessControlAllowCredentials, MaxAge: h.AccessControlMaxAge,
		}
		if !slices.Contains(origins, "*") {
			cors.Origin = strings.Trim(strings.Join(append(h.AccessControlAllowOriginListRegex, ingress.OriginPattern(origins)), "|"), "|")
		}
	}
	r.each(func(route *ingress.Route) {
		route.CORS = cmp.Or(cors, route.CORS)
		editHeaders(&route.RequestHeaders, h.CustomRequestHeaders)
		editHeaders(&route.ResponseHeaders, secure)
		editHeaders(&route.ResponseHeaders, h.CustomResponseHeaders)
	})
	if len(h.AllowedHosts) > 0 {
		return errors.New("allowedHosts is not reproduced")
	}
	return nil
}

// editHeaders follows Traefik, where an empty value removes a header.
func editHeaders(edits *ingress.HeaderEdits, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if headers[name] == "" {
			edits.Remove = append(edits.Remove, name)
		} else {
			ingress.SetHeader(&edits.Set, name, headers[name])
		}
	}
}
