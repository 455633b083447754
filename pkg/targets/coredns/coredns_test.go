package coredns_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"pgregory.net/rapid"

	ct "dekube/internal/converttest"
	"dekube/internal/property"
)

func ring(name string, replicas int) string {
	return ct.Workload("StatefulSet", name, fmt.Sprintf("replicas: %d, serviceName: %s", replicas, name), "", "") + "\n---\n" +
		ct.Service(name, name, "clusterIP: None, ports: [{name: peer, port: 7000}]")
}

func address(s types.ServiceConfig) string {
	if place := s.Networks["default"]; place != nil {
		return place.Ipv4Address
	}
	return ""
}

// answers lists the records that a zone file has for a name.
func answers(f *ct.Folder, name string) (found []string) {
	for line := range strings.Lines(f.Read(".dekube/dns/cluster.zone")) {
		if record, ok := strings.CutPrefix(line, name+".svc.cluster.local. "); ok {
			found = append(found, strings.TrimSpace(record))
		}
	}
	return found
}

func TestWhenAProjectGetsClusterDNS(t *testing.T) {
	says := func(text string) string { return ct.Deployment("client", "", "args: ['"+text+"']") }
	idle := ct.Service("idle", "nothing", "ports: [{port: 80}]")
	slow := ct.Deployment("slow", "initContainers: [{name: i, image: app}]", "") + "\n---\n" + ct.Service("slow", "slow", "ports: [{port: 80}]")
	for want, inputs := range map[bool][][]string{
		true: {
			{ring("db", 2)}, {idle, says("http://idle:80/")}, {idle, says("--peer=a.idle.demo.svc")}, {slow, says("slow")},
			{says("dnssrv+store")}, {says("_grpc._tcp.store")}, {says("mongodb+srv://db")}, {says("10-0-0-1.demo.pod.cluster.local")},
			{says("resolver kube-dns.kube-system")}, {says("cat /etc/resolv.conf")},
			{ct.Deployment("client", "dnsConfig: {options: [{name: ndots, value: '2'}]}", "")},
			{says("x"), ct.Service("a/db", "db", "ports: [{port: 1}]"), ct.Service("b/db", "db", "ports: [{port: 1}]")},
		},
		false: {
			{ring("db", 1)}, {idle, says("/opt/idle/bin idle-timeout idle.conf idle.other")}, {slow},
			{says("/srv/www auth-srv $labels.pod")}, {ct.Deployment("client", "dnsConfig: {}", "")},
		},
	} {
		for _, input := range inputs {
			_, p := ct.Convert(t, "", input...)
			ct.Equal(t, strings.Join(input, "\n"), p.Services["cluster-dns"].Image != "", want)
		}
	}
}

func TestClusterDNSCanBeSwitched(t *testing.T) {
	for settings, noted := range map[string]int{"cluster_dns: false": 0, "network: mine": 1, "extensions: {flatten-internal-urls: {enabled: true}}": 1} {
		f, p := ct.Convert(t, settings, ring("db", 2))
		ct.Equal(t, settings, []any{p.Services["cluster-dns"].Image, len(f.Reported("cluster-dns-off"))}, []any{"", noted})
	}
	_, p := ct.Convert(t, "cluster_dns: true\nhelper_images: {coredns: mine}", ring("db", 1))
	ct.Equal(t, "image", p.Services["cluster-dns"].Image, "mine")
	ct.Fails(t, ct.New(t, "cluster_dns: sometimes").Try(ring("db", 1)), "cluster_dns", "give auto, true or false")
}

func TestTheZoneFollowsTheFinishedProject(t *testing.T) {
	f, p := ct.Convert(t, "exclude: [sql]\nservices: {sql: {image: mine}}", ring("db", 2),
		ct.Deployment("sql", "", ""), ct.Service("sql", "sql", "ports: [{port: 5432}]"),
		ct.Workload("Job", "once", "", "", ""), ct.Service("job", "once", "ports: [{port: 1}]"),
		ct.Service("front", "db", "ports: [{name: http, port: 80, targetPort: 7000}]"),
		ct.Object("v1", "Service", "far", "spec: {type: ExternalName, externalName: db.example.com}"))
	ct.Equal(t, "a member", answers(f, "db-1.db.demo"), []string{"A " + address(p.Services["db-1"])})
	ct.Equal(t, "a cluster IP", answers(f, "front.demo")[0], "A "+address(p.Services["front-service"]))
	ct.Equal(t, "a port", answers(f, "_http._tcp.front.demo"), []string{"SRV 0 100 80 front.demo.svc.cluster.local."})
	ct.Equal(t, "an outside name", answers(f, "far.demo"), []string{"CNAME db.example.com."})
	for name, holder := range map[string]string{"sql.demo": "sql", "job.demo": "once"} {
		alias := strings.TrimSuffix(strings.TrimPrefix(answers(f, name)[0], "CNAME "), ".")
		ct.Equal(t, name, ct.Answering(p, alias), []string{holder})
		ct.Equal(t, "the address of "+holder, address(p.Services[holder]), "")
	}
	ct.Equal(t, "warnings", f.Reported("service-unreachable"), nil)
}

func TestPodsGetTheKubeletsFiles(t *testing.T) {
	f, p := ct.Convert(t, "overrides: {own: {dns: [192.0.2.1]}, db: {volumes: ['./mine:/mine']}}", ring("db", 2), ct.Deployment("own", "", ""),
		ct.Deployment("node", "dnsPolicy: Default", ""),
		ct.Deployment("tuned", "dnsConfig: {searches: [corp.example, cluster.local], options: [{name: ndots, value: '2'}, {name: edns0}]}", ""),
		ct.Deployment("none", "dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.53]}", ""))
	const search = "search demo.svc.cluster.local svc.cluster.local cluster.local"
	server := "\nnameserver " + address(p.Services["cluster-dns"])
	for name, want := range map[string]string{
		"db": search + server + "\noptions ndots:5\n", "tuned": search + " corp.example" + server + "\noptions ndots:2 edns0\n",
		"none": "nameserver 192.0.2.53\n", "own": "", "node": "",
	} {
		got := ct.Mounts(p.Services[name])["/etc/resolv.conf"]
		if got != "" {
			got = f.Read(got)
		}
		ct.Equal(t, name, got, want)
	}
	db := p.Services["db-1"]
	ct.Equal(t, "domainname", db.DomainName, "")
	ct.Equal(t, "hosts", strings.HasSuffix(f.Read(ct.Mounts(db)["/etc/hosts"]), address(db)+"\tdb-1.db.demo.svc.cluster.local\tdb-1\n"), true)
}

func TestAPodKeepsItsAddressAndItsDefinition(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		// A small subnet makes names collide.
		f, first := ct.New(t, "cluster_dns: true\nsubnet: 10.9.8.0/27"), map[string]types.ServiceConfig{}
		for range 2 {
			input := []string{ring("db", 1)}
			for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "workloads") {
				input = append(input, ring(name, rapid.IntRange(1, 3).Draw(t, "replicas")))
			}
			var taken []string
			for name, service := range f.Convert(input...).Services {
				if slices.Contains(taken, address(service)) {
					t.Fatalf("%s has the address of another service", name)
				}
				taken = append(taken, address(service))
				if _, seen := first[name]; !seen {
					first[name] = service
				} else if name != "cluster-dns" {
					ct.Equal(t, name, service, first[name])
				}
			}
		}
	})
}

func TestAddressesFollowTheSubnet(t *testing.T) {
	f := ct.New(t, "subnet: 10.9.8.0/24")
	before := address(f.Convert(ring("db", 2)).Services["db"])
	ct.Equal(t, "after scaling down", address(f.Convert(ring("db", 1)).Services["db"]), before)
	f.Write("dekube.yaml", "subnet: 10.7.6.0/24")
	ct.Equal(t, "in another subnet", address(f.Convert(ring("db", 2)).Services["db"]), strings.Replace(before, "10.9.8.", "10.7.6.", 1))
	f.Write("dekube.yaml", "subnet: 10.7.6.0/28")
	ct.Fails(t, f.Try(ring("db", 6)), "no address left", "set a larger subnet")
}
