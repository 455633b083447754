package compose_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func TestPlainDeploymentIsOneShortService(t *testing.T) {
	f, _ := ct.Convert(t, "", ct.Deployment("web", "", "env: [{name: MODE, value: fast}]"), ct.Service("web", "web", "ports: [{port: 80}]"))
	_, got, _ := strings.Cut(f.Read("compose.yml"), "\n")
	ct.Equal(t, "compose.yml", got, `name: test
services:
  web:
    image: app
    environment:
      MODE: fast
    hostname: web-s2l8hj4npp-zz5s8
    networks:
      default:
        aliases:
          - web.demo
          - web.demo.svc
          - web.demo.svc.cluster.local
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: [./.dekube/no-proxy.env]
    logging: {driver: json-file, options: {max-size: 10m, max-file: "5"}}
`)
	ct.Equal(t, "diagnostics", len(f.Summary.Diagnostics), 0)
}

func TestEveryKindOfWorkload(t *testing.T) {
	_, p := ct.Convert(t, "",
		ct.Workload("DaemonSet", "agent", "", "", ""),
		ct.Workload("ReplicaSet", "set", "replicas: 3", "", ""),
		ct.Workload("Deployment", "none", "replicas: 0", "", ""),
		ct.Workload("StatefulSet", "ring", "replicas: 2", "", ""),
		strings.Replace(ct.Workload("ReplicationController", "old", "", "", ""), "apps/v1", "v1", 1),
		ct.Object("v1", "Pod", "bare", "spec: {containers: [{name: c, image: app}]}"),
		ct.Object("v1", "Pod", "once", "spec: {restartPolicy: Never, containers: [{name: c, image: app}]}"))
	ct.Equal(t, "services", p.ServiceNames(), []string{"agent", "bare", "old", "once", "ring", "ring-1", "set", "wait-for-jobs"})
	ct.Equal(t, "a bare pod's hostname", p.Services["bare"].Hostname, "bare")
	ct.Equal(t, "restart", p.Services["once"].Restart, "no")
}

func TestLongNamesGetAValidHostname(t *testing.T) {
	name := strings.Repeat("a", 62) + "-" + strings.Repeat("b", 20)
	_, p := ct.Convert(t, "", ct.Object("v1", "Pod", name, "spec: {containers: [{name: c, image: app}]}"), ct.Deployment("x"+name, "", ""))
	ct.Equal(t, "a pod's", p.Services[name].Hostname, strings.Repeat("a", 62))
	ct.Equal(t, "a Deployment's length", len(p.Services["x"+name].Hostname), 63)
}

func TestLimits(t *testing.T) {
	_, p := ct.Convert(t, "",
		ct.Deployment("small", "", "resources: {limits: {cpu: 250m, memory: 1.5Gi}}"),
		ct.Deployment("large", "", "resources: {limits: {cpu: 64, memory: 1G}}"))
	small, large := p.Services["small"], p.Services["large"]
	ct.Equal(t, "cpus", small.CPUS, 0.25)
	ct.Equal(t, "memory", int64(small.MemLimit), 1536<<20)
	ct.Equal(t, "a quota, which Docker takes on any machine", []int64{int64(large.CPUS), large.CPUQuota}, []int64{0, 6_400_000})
	ct.Equal(t, "decimal memory", int64(large.MemLimit), 1_000_000_000)
}

func TestPodAddresses(t *testing.T) {
	asks := ct.Deployment("web", "", "env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]")
	_, p := ct.Convert(t, "subnet: 10.9.8.0/24", asks)
	ip := ct.Environment(p.Services["web"])["IP"]
	ct.Equal(t, "the fixed address", p.Services["web"].Networks["default"].Ipv4Address, ip)
	ct.Equal(t, "in the subnet", strings.HasPrefix(ip, "10.9.8."), true)
	ct.Equal(t, "Docker's range", p.Networks["default"].Ipam.Config[0].IPRange, "10.9.8.128/25")

	f, p := ct.Convert(t, "network: shared", asks)
	ct.Equal(t, "on an external network", ct.Environment(p.Services["web"])["IP"], "web")
	ct.Equal(t, "the network", p.Networks["default"].Name, "shared")
	f.WantReported("address-unknown")
}
