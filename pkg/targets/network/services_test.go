package network_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func TestWhoAnswersToAName(t *testing.T) {
	f, p := ct.Convert(t, "",
		ct.Deployment("web", "", ""), ct.Deployment("db", "", ""), ct.Deployment("cache", "", ""),
		strings.Replace(ct.Workload("Job", "migrate", "", "", ""), "app: migrate", "app: db", 1),
		ct.Service("web", "web", "ports: [{port: 80, targetPort: 8080}]"),
		ct.Service("peers", "web", "clusterIP: None, ports: [{port: 80, targetPort: 8080}]"),
		ct.Service("store", "db", "ports: [{port: 5432}]"),
		ct.Service("cache", "nothing", "ports: [{port: 6379}]"),
		ct.Object("v1", "Service", "alias", "spec: {type: ExternalName, externalName: web.demo.svc.cluster.local.}"))
	for name, want := range map[string][]string{
		"web": {"web-service"}, "web.demo.svc": {"web-service"}, "alias": {"web-service"},
		"peers": {"web-pod"}, "store.demo.svc.cluster.local": {"db"}, "cache": nil,
	} {
		ct.Equal(t, name, ct.Answering(p, name), want)
	}
	f.WantReported("service-empty", "Service demo/cache")
}

func TestNamespacesKeepTheirOwnShortNames(t *testing.T) {
	_, p := ct.Convert(t, "cluster_dns: false",
		ct.Deployment("a/db", "", ""), ct.Service("a/db", "db", "ports: [{port: 1}]"),
		ct.Deployment("b/db", "", ""), ct.Service("b/db", "db", "ports: [{port: 1}]"), ct.Deployment("b/client", "", ""))
	ct.Equal(t, "short", ct.Answering(p, "db"), []string{"db"})
	ct.Equal(t, "qualified", ct.Answering(p, "db.b"), []string{"db-b"})
	ct.Equal(t, "links", p.Services["client"].ExternalLinks, []string{"db.b.svc.cluster.local:db"})
}

func TestEachProtocolGetsAProxyThatCanForwardIt(t *testing.T) {
	f, p := ct.Convert(t, "", ct.Deployment("dns", "", ""),
		ct.Service("both", "dns", "ports: [{name: t, port: 53, targetPort: 1053}, {name: u, port: 53, protocol: UDP}]"),
		ct.Service("udp", "dns", "ports: [{port: 514, targetPort: 1514, protocol: UDP}]"),
		ct.Service("sctp", "dns", "ports: [{port: 2905, targetPort: 2906, protocol: SCTP}]"),
		ct.Service("same", "dns", "ports: [{port: 123, protocol: UDP}]"),
		ct.Service("named", "dns", "ports: [{port: 1, targetPort: grpc}]"))
	ct.Equal(t, "reported", len(f.Reported("port-not-forwarded")), 1)
	f.WantReported("port-not-forwarded", "2905/SCTP")
	for name, image := range map[string]string{"both": "traefik:v3", "udp": "traefik:v3", "same": "", "named": "haproxy:3.2-alpine"} {
		ct.Equal(t, name, p.Services[name+"-service"].Image, image)
	}
	f.WantReported("port-name-unknown", `"grpc" is taken to be 50051`)
}

func TestServicesThatLeadOutside(t *testing.T) {
	f, _ := ct.Convert(t, "", ct.Deployment("web", "", ""),
		ct.Object("v1", "Service", "db", "spec: {ports: [{name: sql, port: 5432}]}"),
		ct.Object("v1", "Endpoints", "db", `subsets: [{addresses: [{ip: 192.0.2.7}, {ip: "x\n  bind :1"}], ports: [{name: sql, port: 6432}]}]`),
		ct.Object("v1", "Service", "portless", "spec: {type: ExternalName, externalName: db.example.com}"),
		ct.Object("v1", "Service", "loop", "spec: {type: ExternalName, externalName: loop.demo.svc}"))
	_, servers, _ := strings.Cut(f.Read(".dekube/forwarders/db-service.cfg"), "  server ")
	ct.Equal(t, "servers", servers, "backend-0 192.0.2.7:6432\n")
	f.WantReported("service-unreachable", "db.example.com", "is a loop")
}
