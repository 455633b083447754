package sites

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"dekube/pkg/ingress"
	"dekube/pkg/report"
)

var (
	invalid = report.Code{
		ID: "route-invalid", Severity: report.Error,
		Title:  "A route has a value that no proxy could use, so it is not served",
		Remedy: "Correct the value. Regular expressions have Go's syntax, without lookahead or back references.",
	}
	clientsHidden = report.Code{
		ID: "client-address", Severity: report.Note,
		Title:  "A route lets clients in by address, and those on this machine appear with the address of Docker's gateway",
		Remedy: "If the route answers 403, add that address to its list. docker network inspect shows it.",
	}
)

var (
	hostName   = regexp.MustCompile(`^[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?)*$`)
	fieldName  = regexp.MustCompile(`^\w[\w.-]*$`)
	methodName = regexp.MustCompile(`^[A-Z]*$`)
)

// Check gives copies of the routes in which every text is fit for its place, and reports the others.
// One whose requests can still be told stays, and answers 503: a broader route must not get them.
func Check(ctx *ingress.Input, all []*ingress.Route) []*ingress.Route {
	var routes []*ingress.Route
	speaksTLS := map[int32]bool{HTTPPort: false, HTTPSPort: true}
	for _, given := range all {
		route := *given
		route.Host, route.Path = strings.TrimSuffix(strings.ToLower(route.Host), "."), cmp.Or(route.Path, "/")
		if route.Host == "*" {
			route.Host = ""
		}
		route.DeepWildcard = route.DeepWildcard && strings.HasPrefix(route.Host, "*.")
		if err := checkPlace(&route, speaksTLS); err != nil {
			ctx.Report.Add(invalid, route.Source, "", "%v", err)
			continue
		}
		err := checkMatch(&route)
		if err != nil && !restricted(&route) {
			ctx.Report.Add(invalid, route.Source, "", "%v", err)
			continue
		}
		if err != nil {
			widen(&route)
		} else if err = checkAction(&route); err == nil && len(route.AllowFrom) > 0 {
			ctx.Report.Add(clientsHidden, route.Source, "", "")
		}
		if err != nil {
			ctx.Report.Add(invalid, route.Source, "", "%v", err)
			Close(&route, http.StatusServiceUnavailable)
		}
		routes = append(routes, &route)
	}
	return routes
}

// Close leaves a route nothing but its requests, and a status to answer them with.
func Close(r *ingress.Route, status int) {
	*r = ingress.Route{
		Source: r.Source, Host: r.Host, DeepWildcard: r.DeepWildcard, Path: r.Path, PathType: r.PathType, Fallback: r.Fallback,
		Method: r.Method, Headers: r.Headers, Query: r.Query, Port: r.Port, TLS: r.TLS, Status: status,
	}
}

func restricted(route *ingress.Route) bool {
	return route.Status == http.StatusForbidden || route.BasicAuth != nil || len(route.AllowFrom)+len(route.DenyFrom) > 0
}

// widen replaces conditions that cannot be tested with one that holds for all the same requests.
func widen(route *ingress.Route) {
	path := strings.TrimPrefix(strings.TrimPrefix(route.Path, "(?i)"), "^")
	if end := strings.IndexFunc(path, func(r rune) bool { return !strings.ContainsRune("/-_", r) && !unicode.IsLetter(r) }); end >= 0 {
		if strings.ContainsAny(path[end:end+1], "?*{") { // The last character is optional.
			end = max(end-1, 0)
		}
		path = strings.ToValidUTF8(path[:end], "")
	}
	route.Path, route.PathType = "(?i)^"+path, ingress.PathRegex
	route.Method, route.Headers, route.Query = "", nil, nil
}

func checkPlace(route *ingress.Route, speaksTLS map[int32]bool) error {
	const longest = 253
	if name := strings.TrimPrefix(route.Host, "*."); route.Host != "" && (!hostName.MatchString(name) || len(name) > longest) {
		return fmt.Errorf("%q is not a host name", route.Host)
	}
	if route.Port < 0 || route.Port > 65535 {
		return fmt.Errorf("%d is not a port", route.Port)
	}
	for port, secure := range Ports(route) {
		if known, used := speaksTLS[port]; used && known != secure {
			return fmt.Errorf("port %d cannot serve both HTTP and HTTPS", port)
		}
		speaksTLS[port] = secure
	}
	return nil
}

func checkMatch(route *ingress.Route) error {
	faults := []error{checkText("the path", route.Path), checkPattern(PathPattern(route))}
	if route.PathType != ingress.PathRegex && route.Path[0] != '/' {
		faults = append(faults, fmt.Errorf("the path %q does not start with a slash", route.Path))
	}
	if !methodName.MatchString(route.Method) {
		faults = append(faults, fmt.Errorf("%q is not a method", route.Method))
	}
	for _, match := range slices.Concat(route.Headers, route.Query) {
		faults = append(faults, checkField(match.Name, match.Value), checkPattern(ValuePattern(match)))
	}
	return cmp.Or(faults...)
}

func checkAction(route *ingress.Route) error {
	if route.Status != 0 {
		if http.StatusText(route.Status) == "" {
			return fmt.Errorf("%d is not a status", route.Status)
		}
		Close(route, route.Status)
		return nil
	}
	faults := []error{checkText("the prefix to strip", route.StripPrefix), checkRedirect(route.Redirect), checkRedirectStatus(route.HTTPSRedirect)}
	if route.Redirect == nil || route.Redirect.Pattern != "" {
		faults = append(faults, checkUpstream(route))
	}
	for _, rewrite := range route.Rewrites {
		faults = append(faults, checkPattern(rewrite.Pattern), checkText("the new path", rewrite.Replacement+rewrite.Query))
	}
	for _, edits := range []ingress.HeaderEdits{route.RequestHeaders, route.ResponseHeaders} {
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(edits.Set)), slices.Sorted(maps.Keys(edits.Add)), edits.Remove) {
			faults = append(faults, checkField(name, edits.Set[name]+edits.Add[name]))
		}
	}
	if cors := route.CORS; cors != nil {
		faults = append(faults, checkPattern(cors.Origin), checkText("a list for CORS", strings.Join(slices.Concat(cors.Methods, cors.Headers, cors.Shown), "")))
	}
	return cmp.Or(faults...)
}

func checkUpstream(route *ingress.Route) error {
	route.Scheme = cmp.Or(route.Scheme, ingress.SchemeHTTP)
	host, port, err := net.SplitHostPort(route.Upstream)
	if err != nil && route.Scheme == ingress.SchemeHTTPS {
		host, port = route.Upstream, "443"
	} else if err != nil {
		host, port = route.Upstream, "80"
	}
	number, _ := strconv.ParseUint(port, 10, 16)
	switch {
	case number == 0 || !isHost(host):
		return fmt.Errorf("the upstream %q is not host:port", route.Upstream)
	case !slices.Contains([]string{ingress.SchemeHTTP, ingress.SchemeHTTPS, ingress.SchemeH2C}, route.Scheme):
		return fmt.Errorf("the scheme %q is none of http, https and h2c", route.Scheme)
	case route.ServerSNI != "" && !isHost(route.ServerSNI):
		return fmt.Errorf("the server name %q is not a host name", route.ServerSNI)
	}
	route.Upstream = net.JoinHostPort(host, port)
	return nil
}

func checkRedirect(redirect *ingress.Redirect) error {
	switch {
	case redirect == nil:
		return nil
	case redirect.Status == 0:
		return errors.New("a redirect has no status")
	case redirect.Host != "" && !isHost(redirect.Host):
		return fmt.Errorf("the redirect's host %q is not a host name", redirect.Host)
	case redirect.Scheme != "" && redirect.Scheme != "http" && redirect.Scheme != "https":
		return fmt.Errorf("the redirect's scheme %q is neither http nor https", redirect.Scheme)
	}
	return cmp.Or(checkRedirectStatus(redirect.Status), checkPattern(redirect.Pattern), checkText("the redirect's address", redirect.URL))
}

func checkRedirectStatus(status int) error {
	if status != 0 && status/100 != 3 {
		return fmt.Errorf("%d is not the status of a redirect", status)
	}
	return nil
}

func isHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Zone() == "" || hostName.MatchString(strings.ToLower(host))
}

func checkField(name, value string) error {
	if !fieldName.MatchString(name) {
		return fmt.Errorf("%q is not the name of a header or a parameter", name)
	}
	return checkText("the value of "+name, value)
}

func checkText(what, text string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return errors.New(what + " holds a line break or another control character")
	}
	return nil
}

// checkPattern also refuses a pattern that could not stand in a group, as one with an open \Q.
func checkPattern(pattern string) error {
	_, alone := syntax.Parse(pattern, syntax.Perl)
	_, inGroup := syntax.Parse("("+pattern+")", syntax.Perl)
	return cmp.Or(alone, inGroup)
}
