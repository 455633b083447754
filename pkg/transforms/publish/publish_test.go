package publish_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func TestNoPortIsPublishedTwice(t *testing.T) {
	f, p := ct.Convert(t, "services: {mine: {image: x, ports: ['9000-9001:1-2']}}",
		ct.Deployment("a", "", "ports: [{containerPort: 1, hostPort: 7000}]"), ct.Deployment("b", "", ""), ct.Deployment("quiet", "", ""),
		ct.Service("a", "a", "type: LoadBalancer, ports: [{port: 80}]"),
		ct.Service("b", "b", "type: LoadBalancer, ports: [{name: a, port: 80}, {name: b, port: 80, protocol: UDP}, {name: c, port: 7000}, {name: d, port: 9000}]"),
		ct.Service("node", "b", "type: NodePort, ports: [{port: 81, nodePort: 30081}]"),
		ct.Service("quiet", "quiet", "ports: [{port: 80}]"))
	ct.Equal(t, "a", ct.Ports(p.Services["a"]), []string{"127.0.0.1:7000:1/tcp", "127.0.0.1:80:80/tcp"})
	ct.Equal(t, "b", ct.Ports(p.Services["b"]), []string{
		"127.0.0.1:30081:81/tcp", "127.0.0.1:8080:80/tcp", "127.0.0.1:80:80/udp", "127.0.0.1:7001:7000/tcp", "127.0.0.1:9002:9000/tcp",
	})
	ct.Equal(t, "a ClusterIP", ct.Ports(p.Services["quiet"]), nil)
	f.WantReported("port-moved", "port 80 is published as 8080")
}

func TestPublishByName(t *testing.T) {
	input := []string{ct.Deployment("api", "", ""), ct.Service("web", "api", "ports: [{name: http, port: 80, targetPort: 8080}, {name: admin, port: 81}]")}
	f := ct.New(t, "bind_address: 0.0.0.0\npublish: ['web:http']")
	f.Conversion.Publish = []string{"demo/web:80", "api:6060"}
	ct.Equal(t, "ports", ct.Ports(f.Convert(input...).Services["api"]), []string{"0.0.0.0:80:8080/tcp", "0.0.0.0:6060:6060/tcp"})
	ct.Equal(t, "address", f.Summary.Addresses[0].URL, "http://127.0.0.1:80")

	f.Conversion.Publish = []string{"wbe"}
	ct.Fails(t, f.Try(input...), `the nearest is "web"`)
	f.Conversion.Publish = []string{"web:82"}
	ct.Fails(t, f.Try(input...), "choose from 80, 81")
}

func TestAProjectWithNoWayInSaysHowToPublish(t *testing.T) {
	const input = `{apiVersion: v1, kind: Pod, metadata: {name: app, labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: blog}, spec: {selector: {app: a}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: idle}, spec: {selector: {app: none}, ports: [{port: 80}]}}`
	closed, _ := ct.Convert(t, "", input)
	ct.Equal(t, "notes", closed.Summary.Notes, []string{"No port is published. To reach a Service from this machine, add --publish with its name: blog"})
	open, _ := ct.Convert(t, "publish: [blog]", input)
	ct.Equal(t, "notes once it is published", open.Summary.Notes, nil)
}

func TestAPublishedServiceHasOneWayInToAllItsPods(t *testing.T) {
	f, p := ct.Convert(t, "publish: [peers]", ct.Workload("StatefulSet", "db", "replicas: 2", "", ""),
		ct.Service("peers", "db", "clusterIP: None, ports: [{port: 7000}]"),
		ct.Service("front", "db", "type: LoadBalancer, ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]"))
	ct.Equal(t, "first pod", ct.Ports(p.Services["db"]), nil)
	ct.Equal(t, "front", ct.Ports(p.Services["front-service"]), []string{"127.0.0.1:53:53/tcp", "127.0.0.1:53:53/udp"})
	ct.Equal(t, "headless", ct.Ports(p.Services["peers-ports"]), []string{"127.0.0.1:7000:7000/tcp"})
	ct.Equal(t, "its servers", strings.Count(f.Read(".dekube/forwarders/peers-ports.cfg"), "\n  server "), 2)
}
