package publish_test

import (
	"testing"

	ct "dekube/internal/converttest"
)

func TestChosenHostPorts(t *testing.T) {
	input := []string{
		ct.Deployment("db", "", ""), ct.Service("db", "db", "type: LoadBalancer, ports: [{name: a, port: 5432}, {name: b, port: 9187}]"),
		ct.Object("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: db, port: {number: 9187}}}}"),
	}
	f, p := ct.Convert(t, `{publish: ["15432:db:5432"], ingress_ports: {http: 8080}}`, input...)
	ct.Equal(t, "the database", ct.Ports(p.Services["db"]), []string{"127.0.0.1:15432:5432/tcp", "127.0.0.1:9187:9187/tcp"})
	ct.Equal(t, "the proxy", ct.Ports(p.Services["caddy"]), []string{"127.0.0.1:8080:80/tcp"})
	ct.Equal(t, "its address", f.Summary.Addresses[len(f.Summary.Addresses)-1].URL, "http://localhost:8080/")
	for settings, want := range map[string]string{
		`publish: ["15432:db"]`: "several ports", `publish: ["70000:db:5432"]`: "from 1 to 65535", `ingress_ports: {http: 443}`: "a port each",
	} {
		ct.Fails(t, ct.New(t, settings).Try(input...), want)
	}
}
