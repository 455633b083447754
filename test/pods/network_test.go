//go:build e2e

package pods

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dekube/test/lab"
)

const containerAddress = "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"

// answers prints the different pages that some requests get, and "failed" if any gets none.
func answers(url string) string {
	return "for _ in $(seq 12); do timeout 5 wget -qO- " + url + " 2>/dev/null || echo failed; done | sort -u"
}

func isOpen(address string) string {
	return "timeout 5 nc " + address + " -e true 2>/dev/null && echo open || echo closed"
}

// wantNow is wantOutput for what must hold at the first try.
func (a *app) wantNow(t *testing.T, service, command, want string) {
	t.Helper()
	if err := sameWords(command, a.Exec(t, service, "sh", "-c", command), want); err != nil {
		t.Error(err)
	}
}

func TestRedisClusterSurvivesDownAndUp(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "redis")
	a.Up(t)
	a.wantOutput(t, "redis", "for i in 0 1 2; do redis-cli -h redis-$i.redis ping; done", "PONG PONG PONG")
	a.Exec(t, "redis", "sh", "-c", "redis-cli --cluster create redis-0.redis:6379 redis-1.redis:6379 redis-2.redis:6379 --cluster-yes")
	// Each of these keys has its slot on another member.
	a.wantOutput(t, "redis", "for key in a b c; do redis-cli -c set $key kept-$key; done", "OK OK OK")

	t.Log("A new workload and its Service recreate no member.")
	before := a.instance(t, "redis-1")
	a.edit(t, "# More", `---
{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: demo, labels: {app: a}}, spec: {containers: [{name: a, image: "noshell:test"}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: extra, namespace: demo}, spec: {selector: {app: a}, ports: [{port: 80, targetPort: 8080}]}}`)
	a.Up(t)
	a.wantOutput(t, "redis-1", "timeout 5 wget -qO- http://extra/", "up")
	if after := a.instance(t, "redis-1"); after != before {
		t.Errorf("the member was started again: %s, then %s", before, after)
	}

	a.down(t)
	a.Up(t)
	a.wantOutput(t, "redis-2", "for key in a b c; do timeout 5 redis-cli -c get $key; done", "kept-a kept-b kept-c")
}

func TestClusterDNS(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "names")
	// A second CoreDNS stands in for the world outside, and logs what reaches it.
	write(t, filepath.Join(a.dir, "outside.conf"), ". {\n log\n template IN A example.com {\n answer \"{{ .Name }} 5 IN A 192.0.2.7\"\n }\n}\n")
	a.configure(t, `
subnet: 10.159.0.0/22
overrides: {cluster-dns: {dns: [10.159.3.200]}}
services:
  outside:
    image: coredns/coredns:1.12.1
    command: [-conf, /outside.conf]
    volumes: ["./outside.conf:/outside.conf:ro"]
    dns: [127.0.0.1]
    networks: {default: {ipv4_address: 10.159.3.200}}
  mine:
    image: busybox:stable
    command: [sh, -c, "mkdir /w && echo mine >/w/index.html && exec httpd -f -h /w"]
`)
	a.Up(t)
	lookUp := func(name string) string {
		return "timeout 3 ping -c 1 -W 1 " + name + " 2>&1 | awk -F '[()]' '/^PING/ { print $2 }'"
	}
	for command, want := range map[string]string{
		answers("http://ring/"):                                           "ring-0 ring-1",
		"wget -qO- http://mine/":                                          "mine",
		"hostname -f; hostname -i":                                        "ring-0.peers.demo.svc.cluster.local " + a.inspect(t, "ring", containerAddress),
		lookUp("10-159-0-1.demo.pod"):                                     "10.159.0.1",
		"nslookup -type=a www.example.com. | grep -c 192.0.2.7":           "1",
		"nslookup -type=a far.demo.svc.cluster.local | grep -c 192.0.2.7": "1",
		"nslookup " + a.inspect(t, "ring-1", containerAddress) + " | awk '/name =/ { print $NF }'": "ring-1.peers.demo.svc.cluster.local",
	} {
		a.wantOutput(t, "ring", command, want)
	}
	a.wantOutput(t, "mine", answers("http://ring/")+"; wget -qO- http://ring-1.peers:8080/", "ring-0 ring-1 ring-1")
	pages := map[string]bool{}
	for range 4 {
		pages[a.Engine.Get(t, "127.0.0.1:30181", "http://localhost/")] = true
	}
	if len(pages) != 2 {
		t.Errorf("the node port leads to %v, want both pods", pages)
	}

	for _, name := range []string{"absent", "absent.demo", "absent.demo.svc", "absent.peers", "absent.peers.demo", "absent.demo.svc.cluster.local"} {
		a.wantNow(t, "ring", "timeout 3 wget -qO- http://"+name+"/ 2>&1 | grep -c 'bad address'", "1")
	}
	a.wantNow(t, "mine", "timeout 3 wget -qO- http://absent.demo.svc.cluster.local/ 2>&1 | grep -c 'bad address'", "1")
	if asked := a.Logs(t, "outside"); !strings.Contains(asked, "www.example.com") || strings.Contains(asked, "absent") || strings.Contains(asked, "cluster.local") {
		t.Errorf("the outside was asked:\n%s", asked)
	}
}

func TestForwarderFollowsItsPods(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "web")

	t.Log("One name starts the whole pod, and what leads to it. The client's proxy is a closed port.")
	a.EnsureImages(t)
	a.Engine.EnsureImages(t, "noshell:test")
	client := t.TempDir()
	write(t, filepath.Join(client, "config.json"), `{"proxies": {"default": {"httpProxy": "http://127.0.0.1:9"}}}`)
	a.Compose("up", "--wait", "--pull", "never", "pair", "client").With("DOCKER_CONFIG=" + client).Must(t)
	a.wantOutput(t, "client", answers("http://pool:8080/"), "pair")
	a.Up(t)
	a.wantOutput(t, "client", answers("http://pool:8080/"), "pair web")
	a.wantNow(t, "client", "for _ in $(seq 8); do { "+answers("http://web/")+"; } & done | sort -u", "web")

	t.Log("A pod that fails its probe gets nothing, and a Service with no other is closed.")
	a.Exec(t, "web", "rm", "/tmp/w/ready")
	a.wantOutput(t, "client", isOpen("web 80")+"; "+answers("http://pool:8080/"), "closed pair")
	t.Log("So is one whose server has ended, though it has no probe.")
	a.Exec(t, "pair-sidecar-server", "sh", "-c", "kill $(pidof httpd)")
	a.wantOutput(t, "client", isOpen("pool 8080"), "closed")
	a.Exec(t, "pair-sidecar-server", "httpd", "-p", "8080", "-h", "/tmp/w")
	a.Exec(t, "web", "touch", "/tmp/w/ready")
	a.wantOutput(t, "client", answers("http://pool:8080/"), "pair web")

	t.Log("A stranger that takes a pod's address gets nothing, even before the forwarder's script has noticed.")
	a.Exec(t, "pool-service", "sh", "-c", "kill -STOP $(pidof sh | tr ' ' '\\n' | grep -vx -e 1 -e $$) 2>/dev/null; true")
	address := a.inspect(t, "web", containerAddress)
	a.Compose("stop", "web").Must(t)
	stranger := strings.TrimSpace(a.Engine.Docker("run", "--detach", "--rm", "--network", a.Name+"_default", "noshell:test").Must(t).Stdout)
	t.Cleanup(func() { a.Engine.Docker("rm", "--force", stranger).Run(t) })
	a.wantOutput(t, "client", "timeout 5 wget -qO- http://"+address+":8080/", "up")
	a.wantNow(t, "client", answers("http://pool:8080/"), "pair")
}

func TestUpEndsWithServicesThatAnswer(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "web")
	write(t, filepath.Join(a.dir, "dekube.yaml"), "name: "+a.Name+"\n")
	a.edit(t, "selector: {tier: pool}", "selector: {app: pair}")
	a.EnsureImages(t)
	up := func() {
		t.Helper()
		lab.Dekube("up", "--output-dir", a.dir).With(a.Engine.Env()...).Must(t)
		a.wantNow(t, "client", "timeout 5 wget -qO- http://web/ http://pool:8080/", "web pair")
	}
	up()

	t.Log("A sandbox ends, and Docker starts it again without its containers.")
	before := a.instance(t, "pair-pod")
	a.Compose("exec", "-T", "pair-pod", "kill", "1").Run(t) // The command may end with the container.
	lab.Eventually(t, func() error {
		return sameWords("restarted", fmt.Sprint(a.instance(t, "pair-pod") != before), "true")
	})
	up()

	t.Log("The network is made again, for a pod that asks for its address.")
	a.edit(t, `containers: [{name: main, image`, `containers: [{name: main, env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}], image`)
	up()
}

func TestCommonestShapeComesBackOnTheOldestEngine(t *testing.T) {
	t.Parallel()
	engine := lab.StartEngine(t, lab.Docker20)
	a := newApp(t, engine, "web")
	a.edit(t, "selector: {tier: pool}", "selector: {app: pair}")
	a.Up(t)
	a.wantOutput(t, "client", answers("http://web/"), "web")
	engine.Restart(t)
	a.wantOutput(t, "client", answers("http://web/"), "web")
}
