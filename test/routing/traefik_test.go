//go:build e2e

package routing_test

import (
	"slices"
	"strings"
	"testing"

	"dekube/test/lab"
)

// underTraefik gives the answers that docs/swarm.md lists as different.
var underTraefik = []request{
	get("http://nginx.example/item/42?q=1", 200, "uri=/show?q=1"),
	get("http://plain.nginx.example/ui/numbered", 200, "id="),
	get("http://plain.nginx.example/ui?q=1", 301, "Location: /ui/?q=1"),
	get("http://nginx.example/wrong-ca", 500),
	get("OPTIONS http://nginx.example/cors", 200, "Access-Control-Allow-Origin: https://app.example"),
	get("http://nginx.example/md5", 200),
	get("http://tls.nginx.example/x?q=1", 301, "Location: https://tls.nginx.example/x?q=1"),
	get("http://www.gateway.example/add", 200, "test=more"),
}

func forTraefik(requests []request) []request {
	requests = slices.Clone(requests)
	for i, r := range requests {
		if j := slices.IndexFunc(underTraefik, func(other request) bool { return other.line == r.line }); j >= 0 {
			requests[i].status, requests[i].want = underTraefik[j].status, underTraefik[j].want
		}
	}
	return requests
}

func TestTraefik(t *testing.T) {
	t.Parallel()
	engine, s := lab.Swarm(t), newSetup(t)
	s.configure(t, "bind_address: 0.0.0.0\nextensions: {ingress: {allow_unprotected: [nginx-excused]}}")
	onSwarm := []string{"--target", "swarm", "--report", "json"}
	engine.Deploy(t, s.convert(features, onSwarm...).Must(t))
	if public := s.read(t, "compose.yml"); strings.Contains(public, "$2a$") || strings.Contains(public, "PRIVATE KEY") {
		t.Error("a password hash or a key is in compose.yml")
	}
	await(t, engine)
	check(t, engine, "spec", forTraefik(specRequests))
	check(t, engine, "nginx", forTraefik(nginxRequests))
	check(t, engine, "haproxy", forTraefik(haproxyRequests))
	check(t, engine, "traefik", forTraefik(traefikRequests))
	check(t, engine, "gateway", forTraefik(gatewayRequests))
	check(t, engine, "no made-up router", []request{get("http://routes-a/", 404), get("http://routes-b/", 404)})
	checkWeights(t, engine)
	checkCertificate(t, engine, "secure.example", s.front)

	values, file := awkwardTexts(t)
	engine.Deploy(t, s.convert([]string{"spec", "fallback"}, append(onSwarm, "-f", file)...).Must(t))
	for _, r := range []request{values[0], values[len(values)-1], get("http://whatever.example/", 200), get("http://nginx.example/sso", 200)} {
		lab.Eventually(t, func() error { return try(engine, r) })
	}
	check(t, engine, "default backend", fallbackRequests)
	check(t, engine, "texts", values)
}
