package ingress

import (
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/report"
)

// Route is one ingress entry: which requests it takes, and what becomes of them. It names no proxy,
// and every text in it but ExtraDirectives is data, which the provider checks and escapes.
//
// Only Upstream is needed. The order of routes does not matter: the most specific one wins.
type Route struct {
	// Source is the object that asks for the route. A Secret is named as "name", in the source's
	// namespace (in any, if it has none), or as "namespace/name".
	Source report.Subject

	// Host is a name, a wildcard such as *.example.com, or empty for any host.
	Host string
	// DeepWildcard lets the star stand for several labels, as in the Gateway API. In an Ingress it is one.
	DeepWildcard bool
	Path         string
	PathType     PathType
	// Fallback marks a default backend, which gets what no other route takes.
	Fallback bool
	// Method, Headers and Query are further conditions, all of which must hold.
	Method         string
	Headers, Query []Match

	// Port ties the route to one port of the proxy, which speaks TLS if TLS is set. At 0 the route
	// is on port 80, and also on 443 if it or another such route of its host has TLS.
	Port int32
	TLS  *TLS
	// HTTPSRedirect is the status that sends plain requests to HTTPS, if the host has that. At 0
	// they are served.
	HTTPSRedirect int

	// AllowFrom, unless empty, lists the only clients that are let in. DenyFrom wins over it.
	AllowFrom, DenyFrom []netip.Prefix
	BasicAuth           *BasicAuth
	CORS                *CORS
	// MaxBodySize is in bytes, or 0 for no limit. See ParseSize.
	MaxBodySize int64
	// StripPrefix is cut from the path. Rewrites then apply in order.
	StripPrefix                     string
	Rewrites                        []Rewrite
	RequestHeaders, ResponseHeaders HeaderEdits
	// ClientHeaders tells the upstream of the client as ingress-nginx does, in X-Real-IP, X-Scheme and
	// the like. The client's own values of those headers are dropped. RequestHeaders apply afterwards.
	ClientHeaders bool
	// ExtraDirectives are raw lines for Caddy. Only an extension may supply them.
	ExtraDirectives []string

	// Status, if set, is the answer to every request. Otherwise Redirect is, or else Upstream's.
	Status   int
	Redirect *Redirect
	// Upstream is host:port.
	Upstream string
	// Scheme is how the proxy talks to the upstream. Empty means SchemeHTTP.
	Scheme string
	// Weight, if set, makes the route share requests with the other weighted routes that take the
	// same ones. The settings of the first apply to all.
	Weight int32
	// ServerCASecret names the Secret whose ca.crt an HTTPS upstream is checked against. Without
	// one, its certificate is not checked.
	ServerCASecret string
	ServerSNI      string
	// ClientSecret names the Secret whose certificate the proxy shows to an HTTPS upstream.
	ClientSecret string
}

// The schemes of upstreams.
const (
	SchemeHTTP  = "http"
	SchemeHTTPS = "https"
	// SchemeH2C is HTTP/2 without TLS, which gRPC needs.
	SchemeH2C = "h2c"
)

// PathType says how a route's path is compared. All comparisons heed case.
type PathType string

// The types of paths.
const (
	// PathPrefix matches whole elements: /a takes /a and /a/b, but not /ab. It is the default.
	PathPrefix PathType = ""
	PathExact  PathType = "exact"
	// PathBegins matches characters: /a takes /ab too.
	PathBegins PathType = "begins"
	// PathRegex is a Go regular expression, anchored only where it says so.
	PathRegex PathType = "regex"
)

// Match is a condition on a header or a query parameter.
type Match struct {
	Name, Value string
	// Regex makes Value a Go regular expression, anchored only where it says so.
	Regex bool
}

// TLS is how the proxy proves its name.
type TLS struct {
	// Secret holds the certificate. Without it, or if it is not in the input, the proxy gets its own.
	Secret string
}

// BasicAuth asks clients for a password.
type BasicAuth struct {
	Realm string
	// Users gives each user's password hash, as in an htpasswd file.
	Users map[string]string
}

// CORS answers browsers' preflight requests, and marks the other answers.
type CORS struct {
	// Origin is a Go regular expression for the origins that are let in, or empty for any.
	Origin                  string
	Methods, Headers, Shown []string
	Credentials             bool
	// MaxAge is in seconds.
	MaxAge int
}

// Rewrite changes the path, as regexp.ReplaceAllString does.
type Rewrite struct {
	Pattern string
	// Replacement names groups as ${1}, and a dollar sign as $$.
	Replacement string
	// Query, written in the same way, goes before the request's own query if the pattern matches.
	Query string
}

// HeaderEdits changes the headers of a request or a response.
type HeaderEdits struct {
	Set, Add map[string]string
	Remove   []string
}

// Redirect sends the client elsewhere: to URL, or else to the request's own address, after the
// route's rewrites and with the parts that are set here.
type Redirect struct {
	Status       int
	Scheme, Host string
	Port         int32
	URL          string
	// Pattern, if set, limits the redirect to the requests whose whole URL it matches; the others go
	// on to the upstream. URL is then written like a Rewrite's Replacement.
	Pattern string
}

var size = regexp.MustCompile(`^(?i)(\d+) ?(?:([kmg])i?)?b?$`)

// ParseSize reads a number of bytes as proxies write it, such as 512, 8k, 100M or 1GiB. Every unit
// is a power of 1024.
func ParseSize(text string) (int64, error) {
	if parts := size.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		shift := map[string]int{"k": 10, "m": 20, "g": 30}[strings.ToLower(parts[2])]
		if n, err := strconv.ParseInt(parts[1], 10, 64); err == nil && n <= math.MaxInt64>>shift {
			return n << shift, nil
		}
	}
	return 0, fmt.Errorf("%q is not a size: write it like 512k or 100m", text)
}

// OriginPattern gives the Origin of a CORS for a list of origins, in which a star stands for
// any origin, or for the first labels of a host.
func OriginPattern(origins []string) string {
	if len(origins) == 0 || slices.Contains(origins, "*") {
		return ""
	}
	choices := make([]string, len(origins))
	for i, origin := range origins {
		choices[i] = strings.Replace(regexp.QuoteMeta(origin), `\*`, `[a-z0-9.-]+`, 1)
	}
	return "(?i:^(?:" + strings.Join(choices, "|") + ")$)"
}

// SetHeader puts a header into one of the maps of HeaderEdits, which may be nil.
func SetHeader(headers *map[string]string, name, value string) {
	if *headers == nil {
		*headers = map[string]string{}
	}
	(*headers)[http.CanonicalHeaderKey(name)] = value
}

// Literal keeps a text from being read as the template of a Rewrite.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
