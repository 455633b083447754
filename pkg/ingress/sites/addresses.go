package sites

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/report"
)

// LocalName gives a second name for a host, which browsers resolve to this machine by themselves
// (RFC 6761). It is empty for a host that needs none.
func LocalName(host string) string {
	if host == "" || isLocal(host) {
		return ""
	}
	return host + ".localhost"
}

func isLocal(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host) != nil
}

// Authority joins a host and a port, unless the port is the scheme's own.
func Authority(scheme, host string, port int32) string {
	if port == 0 || scheme == "http" && port == HTTPPort || scheme == "https" && port == HTTPSPort {
		return host
	}
	return host + ":" + strconv.Itoa(int(port))
}

// Scheme is http or https.
func (s *Site) Scheme() string {
	if s.Secured != nil {
		return "https"
	}
	return "http"
}

// Addresses gives one address to open for each host and port, but none on port 80 for a host that
// asks for HTTPS. published maps the proxy's ports to this machine's, and public tells which sites
// are reached by their own name.
func Addresses(ctx *ingress.Input, all []*Site, published map[int32]int32, public func(*Site) bool) []report.Address {
	bound, _ := netip.ParseAddr(ctx.Config.BindAddress)
	var addresses []report.Address
	secure := map[string]bool{}
	for _, site := range slices.Backward(all) {
		path, source, found := entrance(site)
		if !found || published[site.Port] == 0 || site.Port == HTTPPort && secure[site.Host] {
			continue
		}
		secure[site.Host] = secure[site.Host] || site.Port == HTTPSPort
		host := site.Host
		switch local := bound.IsLoopback() || bound.IsUnspecified(); {
		case host == "" && local:
			host = "localhost"
		case host == "":
			host = strings.TrimSuffix(ctx.Config.HostAddress(0), ":0")
		case local && !public(site):
			host = cmp.Or(LocalName(host), host)
		}
		address := site.Scheme() + "://" + Authority(site.Scheme(), strings.Replace(host, "*", "any", 1), published[site.Port]) + path
		addresses = append(addresses, report.Address{URL: address, For: cmp.Or(source.Object(), "ingress")})
	}
	slices.Reverse(addresses)
	return addresses
}

// entrance finds the shortest path that a site serves for its own host.
func entrance(site *Site) (path string, source report.Subject, found bool) {
	for _, rule := range site.Rules {
		if rule.Host != site.Host || rule.Status != 0 {
			continue
		}
		start := rule.Path
		if rule.PathType == ingress.PathRegex {
			start = strings.TrimPrefix(strings.TrimPrefix(start, "(?i)"), "^")
			start = "/" + strings.TrimPrefix(start[:strings.IndexAny(start+"$", `\.+*?()|[]{}$`)], "/")
		}
		if !found || len(start) < len(path) {
			path, source, found = start, rule.Source, true
		}
	}
	return (&url.URL{Path: path}).EscapedPath(), source, found
}

// Location gives the start of the address that a redirect without a URL leads to, up to the path.
// host and hostPort are how the proxy names the request's host, without its port and with it.
func Location(site *Site, redirect *ingress.Redirect, published map[int32]int32, host, hostPort string) string {
	scheme, port := cmp.Or(redirect.Scheme, site.Scheme()), redirect.Port
	switch {
	case redirect.Host == "" && redirect.Scheme == "" && port == 0:
		return scheme + "://" + hostPort
	case port != 0:
	case redirect.Scheme == "":
		port = site.Port
	case scheme == "https":
		port = HTTPSPort
	default:
		port = HTTPPort
	}
	if redirect.Host == "" {
		return scheme + "://" + Authority(scheme, host, cmp.Or(published[port], port))
	}
	return scheme + "://" + Authority(scheme, redirect.Host, port)
}
