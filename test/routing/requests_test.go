//go:build e2e

package routing_test

import (
	"encoding/base64"
	"strings"
)

// request is one request for the routes in testdata, and what every proxy must answer.
type request struct {
	// line is a URL, with a method before it unless that is GET.
	line    string
	headers []string
	body    string
	status  int
	// want has words of the answer's body, as in "from=a", and headers, as in "Location: /x".
	// A header with no value must be absent, and so must a word that follows "without ".
	want []string
}

func get(line string, status int, want ...string) request {
	return request{line: line, status: status, want: want}
}

func (r request) with(headers ...string) request {
	r.headers = headers
	return r
}

func (r request) sending(size int) request {
	r.body = strings.Repeat("x", size)
	return r
}

func login(user, password string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

var specRequests = []request{
	get("http://paths.example/api", 200, "from=a", "host=paths.example"),
	get("http://paths.example/api/x?q=1", 200, "from=a", "uri=/api/x?q=1"),
	get("http://paths.example/api/a%2Fb", 200, "uri=/api/a%2Fb"),
	get("http://paths.example/apis", 404),
	get("http://paths.example/API", 404),
	get("http://paths.example/api/exact", 200, "from=b"),
	get("http://paths.example/api/exact/", 200, "from=a"),
	get("http://paths.example/api/v2/x", 200, "from=b"),
	get("http://paths.example/api/v22", 200, "from=a"),
	get("http://paths.example/slash", 200, "from=a"),
	get("http://paths.example/beginsx", 200, "from=a"),
	get("http://paths.example/a.b*%7Bc%7D/x", 200, "from=b"),
	get("http://paths.example/aXbb%7Bc%7D", 404),
	get("http://paths.example/wrong-port", 503),
	get("http://paths.example.localhost/api", 200, "from=a"),
	get("http://x.wild.example/", 200, "from=a"),
	get("http://any.wild.example.localhost/", 200, "from=a"),
	get("http://x.y.wild.example/", 404),
	get("http://wild.example/", 404),
	get("http://one.wild.example/own", 200, "from=b"),
	get("http://one.wild.example/other", 200, "from=a"),
	get("http://whatever.example/everywhere", 200, "from=b"),
	get("http://paths.example/everywhere", 200, "from=b"),
	get("http://unknown.example/", 200, "from=a"),
	get("http://unknown.example/admin/x", 403),
	get("http://unknown.example/x/../admin", 403),
	get("http://unknown.example/%61dmin", 403),
	get("http://unknown.example//admin", 403),
	get("https://secure.example/", 200, "from=a"),
	get("https://secure.example/b", 200, "from=b"),
	get("http://secure.example/", 200, "from=a"),
	get("https://secure.example.localhost/", 200, "from=a"),
	get("https://local-ca.example/", 200, "from=a"),
	get("http://old.example/old", 200, "from=b"),
}

var nginxRequests = []request{
	get("http://nginx.example/", 302, "Location: /start"),
	get("http://nginx.example/strip", 200, "uri=/"),
	get("http://nginx.example/STRIP/x/y?q=1", 200, "uri=/x/y?q=1"),
	get("http://nginx.example/strip/a%3Fb%2541", 200, "uri=/a%3Fb%2541"),
	get("http://nginx.example//strip//x///y", 200, "uri=/x/y"),
	get("http://nginx.example/DOCS/v1", 200, "from=b"),
	get("http://nginx.example/Exactly", 200, "from=b"),
	get("http://nginx.example/SSO", 403),
	get("http://plain.nginx.example/UI/", 404),
	get("http://plain.nginx.example/ui?q=1", 301, "Location: http://plain.nginx.example/ui/?q=1"),
	get("http://plain.nginx.example/both", 200, "from=b"),
	get("http://plain.nginx.example//ui//x", 200, "from=a"),
	get("http://plain.nginx.example/ui/", 200, "port=80", "scheme=http", "proxy=", "id=mine", "auth=token", "without client=192.0.2.1", "without client=").
		with("X-Real-IP: 192.0.2.1", "X-Forwarded-Port: 1", "X-Scheme: https", "Proxy: elsewhere", "X-Request-ID: mine", "Authorization: token"),
	get("http://plain.nginx.example/ui/numbered", 200, "without id="),
	get("http://nginx.example/stripped", 200, "uri=/stripped"),
	get("http://nginx.example/item/42?q=1", 200, "uri=/show?id=42&q=1"),
	get("http://nginx.example/item/4242", 200, "uri=/item/4242"),
	get("http://nginx.example/verified", 200, "sni=backend.internal", "host=nginx.example"),
	get("http://nginx.example/wrong-ca", 502),
	get("http://nginx.example/unverified", 200, "from=a"),
	get("http://nginx.example/grpc", 200, "proto=HTTP/2.0"),
	get("http://nginx.example/moved/on", 301, "Location: https://new.example/x?y=1"),
	get("http://nginx.example/away/a%20b?q=1", 302, "Location: https://new.example/away/a%20b?q=1"),
	get("http://nginx.example/cors", 200, "Access-Control-Allow-Origin: https://x.apps.example").with("Origin: https://x.apps.example"),
	get("http://nginx.example/cors", 200, "Access-Control-Allow-Origin:").with("Origin: https://app.example.org"),
	get("OPTIONS http://nginx.example/cors", 204, "Access-Control-Allow-Origin: https://app.example", "Access-Control-Allow-Methods: GET, PUT").
		with("Origin: https://app.example", "Access-Control-Request-Method: PUT"),
	get("http://nginx.example/headers", 200, "host=inner.example", "test={host} {x", "X-Backend: a; b"),
	get("POST http://nginx.example/size", 200).sending(1024),
	get("POST http://nginx.example/size", 413).sending(1025),
	get("http://nginx.example/size", 200),
	get("http://nginx.example/auth", 401, `Www-Authenticate: Basic realm="Staff only"`),
	get("http://nginx.example/auth", 401).with(login("ann", "wrong")),
	get("http://nginx.example/auth", 200, "auth=").with(login("ann", password)),
	get("http://nginx.example/auth", 200).with(login("import", password)),
	get("http://nginx.example/md5", 403).with(login("ann", password)),
	get("http://nginx.example/allowed", 200),
	get("http://nginx.example/not-allowed", 403).with("X-Forwarded-For: 192.0.2.1"),
	get("http://nginx.example/denied", 403),
	get("http://nginx.example/sso", 403),
	get("http://nginx.example/snippet", 403),
	get("http://nginx.example/excused", 200),
	get("http://tls.nginx.example/x?q=1", 308, "Location: https://tls.nginx.example/x?q=1"),
	get("https://tls.nginx.example/", 200, "from=a", "port=443", "scheme=https"),
	get("http://alias.example/", 200, "from=a"),
}

var haproxyRequests = []request{
	get("http://haproxy.example/strip/x?q=1", 200, "uri=/x?q=1"),
	get("http://haproxy.example/prefix/x", 200, "uri=/v1/prefix/x"),
	get("http://haproxy.example/whole/x", 200, "uri=/fixed"),
	get("http://haproxy.example/verified", 200, "sni=backend.internal"),
	get("http://haproxy.example/h2", 200, "proto=HTTP/2.0"),
	get("http://haproxy.example/moved?q=1", 301, "Location: http://new.example:8888/moved?q=1"),
	get("http://haproxy.example/headers", 200, "test=two words", "other=1", "Cache-Control: no-store, private").with("X-Test: mine"),
	get("http://haproxy.example/cors", 200, "Access-Control-Allow-Origin: *").with("Origin: https://app.example"),
	get("http://haproxy.example/auth", 401),
	get("http://haproxy.example/auth", 200).with(login("ann", password)),
	get("http://haproxy.example/not-allowed", 403),
}

var traefikRequests = []request{
	get("http://traefik.example/chain/x", 200, "uri=/v2/x", "test=set", "other=", "X-Frame-Options: DENY").with("X-Other: mine"),
	get("http://traefik.example/before/x/y?q=1", 301, "Location: http://traefik.example/after/x/y?q=1"),
	get("http://traefik.example/before", 200),
	get("http://traefik.example/auth", 401),
	get("http://traefik.example/auth", 200).with(login("ann", password)),
	get("http://traefik.example/sso", 403),
	get("http://traefik.example/absent", 403),
	get("http://traefik.example/https", 200, "from=a"),
	get("https://tls.traefik.example/", 200, "from=a"),
	get("http://tls.traefik.example/", 404),
}

var gatewayRequests = []request{
	get("http://www.gateway.example/", 200, "from=a"),
	get("http://not-on-the-listener.example/", 404),
	get("DELETE http://www.gateway.example/", 200, "from=b"),
	get("http://www.gateway.example/", 200, "from=b").with("Version: two", "Colour: red"),
	get("http://www.gateway.example/", 200, "from=a").with("Version: two", "Colour: reddish"),
	get("http://www.gateway.example/?v=2&w=xx&z=*", 200, "from=b"),
	get("http://www.gateway.example/?v=2&w=xx&z=1", 200, "from=a"),
	get("http://www.gateway.example/?v=2&w=y&z=*", 200, "from=a"),
	get("http://www.gateway.example/id/12", 200, "from=b"),
	get("http://www.gateway.example/id/12x", 200, "from=a"),
	get("http://www.gateway.example/prefix", 200, "uri=/new", "host=inner.example"),
	get("http://www.gateway.example/prefix/x/?q=1", 200, "uri=/new/x/?q=1"),
	get("http://www.gateway.example/strip", 200, "uri=/"),
	get("http://www.gateway.example/strip/x", 200, "uri=/x"),
	get("http://www.gateway.example/full/x", 200, "uri=/one$1"),
	get("http://www.gateway.example/moved/x?q=1", 301, "Location: http://new.example/here/x?q=1"),
	get("http://www.gateway.example/headers", 200, "test=set", "other=", "X-Backend: changed", "X-Hidden:").with("X-Test: mine", "X-Other: mine"),
	get("http://www.gateway.example/add", 200, "test=mine,more").with("X-Test: mine"),
	get("http://www.gateway.example/no-backend", 500),
	get("http://www.gateway.example/not-granted", 500),
	get("http://www.gateway.example/custom", 403),
	get("http://x.gateway.example/wide", 200, "from=b"),
	get("http://x.y.gateway.example/wide", 200, "from=b"),
	get("http://elsewhere.example/wide", 404),
	get("http://elsewhere.example:8081/wide", 200, "from=b"),
	get("http://tls.gateway.example/x", 302, "Location: https://tls.gateway.example/x"),
	get("https://tls.gateway.example/x", 200, "from=b"),
	get("POST h2c://grpc.gateway.example/shop.Cart/Add", 200, "from=a", "proto=HTTP/2.0"),
	get("POST h2c://grpc.gateway.example/shop.Cart/Empty", 200, "from=b", "proto=HTTP/2.0"),
	get("POST h2c://grpc.gateway.example/shop.Other/Add", 404),
}

var fallbackRequests = []request{
	get("http://fallback.example/b", 200, "from=b"),
	get("http://fallback.example/other", 200, "from=a"),
	get("http://whatever.example/", 200, "from=a"),
	get("http://whatever.example/everywhere", 200, "from=b"),
	get("http://paths.example/apis", 200, "from=a"),
}
