package override_test

import (
	"regexp"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

var secret = ct.Object("v1", "Secret", "db", `stringData: {password: "pa$$ word: 1", pin: "42"}`)

func TestOverrides(t *testing.T) {
	f, p := ct.Convert(t, `
x-shared: &shared {init: true}
overrides:
  web:
    <<: *shared
    command: [mine]
    environment: {GONE: null, ADDED: "${FROM_HOST}"}
    deploy: {resources: {reservations: {memory: 1m}}}
    ports: ["8000:80"]
  wbe: {image: x}
  unwanted: null
services:
  extra:
    image: tool
    environment: {FROM_HOST: null}
    volumes: [$volume_root/extra:/a, cache:/b]`,
		ct.Deployment("web", "initContainers: [{name: i, image: app, restartPolicy: Always}]", "args: [a, b], env: [{name: KEPT, value: $1}, {name: GONE, value: x}]"),
		ct.Deployment("unwanted", "", ""))
	web := p.Services["web"]
	ct.Equal(t, "a list replaces a list", web.Command, []string{"mine"})
	ct.Equal(t, "maps merge", ct.Environment(web), map[string]string{"KEPT": "$1", "HOSTNAME": "web-s2l8hj4npp-zz5s8", "ADDED": "the host's value"})
	ct.Equal(t, "any key passes", *web.Init && web.Deploy.Resources.Reservations.MemoryBytes == 1<<20, true)
	ct.Equal(t, "ports go to the owner of the network", ct.Ports(p.Services["web-pod"]), []string{":8000:80/tcp"})
	ct.Equal(t, "services", p.ServiceNames(), []string{"extra", "web", "web-init-i", "web-pod"})
	ct.Equal(t, "an extra service's mounts", ct.Mounts(p.Services["extra"]), map[string]string{"/a": "./data/extra", "/b": "cache"})
	ct.Equal(t, "and its variables", ct.Environment(p.Services["extra"]), map[string]string{"FROM_HOST": "the host's value"})
	f.WantReported("override-unused", `dekube.yaml:10: overrides.wbe: the nearest name is "web"`)
}

func TestSecretPlaceholders(t *testing.T) {
	f, p := ct.Convert(t, `
overrides:
  web: {environment: {URL: "db://u:$secret:db:password@db", PLAIN: $$secret:db:pin}}
services:
  tool: {image: x, command: [--pin, "$secret:demo/db:pin"], environment: [PIN=$secret:db:pin]}`,
		secret, ct.Deployment("web", "", ""))
	ct.Equal(t, "variables", ct.Environment(p.Services["web"]), map[string]string{"URL": "db://u:pa$$ word: 1@db", "PLAIN": "$secret:db:pin"})
	ct.Equal(t, "command", p.Services["tool"].Command, []string{"--pin", "42"})
	ct.Equal(t, "a list of variables", ct.Environment(p.Services["tool"]), map[string]string{"PIN": "42"})
	if public := f.Read("compose.yml"); strings.Contains(public, "word") || strings.Contains(public, "42") {
		t.Errorf("compose.yml holds a Secret's value:\n%s", public)
	}

	f.Write("dekube.yaml", "overrides:\n  web:\n    command: $secret:db:absent")
	ct.Fails(t, f.Try(secret, ct.Deployment("web", "", "")), "dekube.yaml:3", `has no key "absent"`)
}

func TestReplacementsApplyOnce(t *testing.T) {
	_, p := ct.Convert(t, "replacements: [{old: s3, new: s3.local}]", ct.Deployment("web", "", "env: [{name: A, value: s3}, {name: B, value: $(A)/b}], args: [$(B)]"))
	ct.Equal(t, "variables", ct.Environment(p.Services["web"]), map[string]string{"A": "s3.local", "B": "s3.local/b"})
	ct.Equal(t, "an argument made of one", p.Services["web"].Command, []string{"s3.local/b"})
}

func TestReplacementWithASecretStaysPrivate(t *testing.T) {
	input := []string{secret, ct.Object("v1", "ConfigMap", "conf", "data: {pin: PIN}"), ct.Deployment("web",
		"volumes: [{name: v, configMap: {name: conf}}]", "env: [{name: A, value: PIN}], args: [$(A)], volumeMounts: [{name: v, mountPath: /v}]")}
	f, p := ct.Convert(t, "replacements: [{old: PIN, new: '<$secret:db:pin>'}]", input...)
	ct.Equal(t, "values", []string{ct.Environment(p.Services["web"])["A"], p.Services["web"].Command[0], f.Read("secrets/conf/pin")}, []string{"<42>", "<42>", "<42>"})
	ct.Equal(t, "in compose.yml", strings.Contains(f.Read("compose.yml"), "<42>"), false)
	ct.Fails(t, f.Try(input[1:]...), "dekube.yaml:1: replacements", `no Secret "db"`)
}

func TestOverridingVolumesKeepsTheProbeWorkingAndTheUsersDataSafe(t *testing.T) {
	_, p := ct.Convert(t, "overrides: {db: {volumes: ['db_data:/data']}}", ct.Deployment("db", "volumes: [{name: data, emptyDir: {}}]",
		"volumeMounts: [{name: data, mountPath: /data}], readinessProbe: {tcpSocket: {port: 1}}"))
	ct.Equal(t, "mounts", ct.Mounts(p.Services["db"]), map[string]string{"/data": "db_data", "/.dekube": "dekube-tools"})
	ct.Equal(t, "what the sandbox clears", ct.Mounts(p.Services["db-pod"])["/volumes/data"], "emptydir.db_data")
}

func TestListsAndMappingsMergeAlike(t *testing.T) {
	web := ct.Deployment("web", `initContainers: [{name: i, image: app, command: [x]}], hostAliases: [{ip: 10.0.0.1, hostnames: [kept]}],
		securityContext: {sysctls: [{name: net.core.somaxconn, value: "9"}]}`, "env: [{name: KEPT, value: $1}, {name: DEBUG, value: '0'}]")
	convert := func(keys string) string {
		f, p := ct.Convert(t, "services: {mail: {image: x}}\noverrides: {web: {"+keys+"}}", web)
		s := p.Services["web"]
		ct.Equal(t, "variables", ct.Environment(s), map[string]string{"KEPT": "$1", "DEBUG": "1"})
		ct.Equal(t, "start order", ct.Waits(s), map[string]string{"mail": "started", "web-pod": "started", "web-init-i": "completed_successfully"})
		ct.Equal(t, "hosts", map[string][]string(s.ExtraHosts), map[string][]string{"kept": {"10.0.0.1"}, "added": {"::1"}})
		ct.Equal(t, "sysctls", len(s.Sysctls), 2)
		ct.Equal(t, "labels", len(s.Labels), 2)
		return regexp.MustCompile(`dekube.revision: .*`).ReplaceAllString(f.Read("compose.yml"), "")
	}
	ct.Equal(t, "both spellings",
		convert(`environment: [DEBUG=1], depends_on: [mail], extra_hosts: ["added:::1"], sysctls: [net.ipv4.tcp_syncookies=0], labels: [a=b], networks: [default], annotations: [c=d]`),
		convert(`environment: {DEBUG: 1}, depends_on: {mail: {condition: service_started}}, extra_hosts: {added: "::1"}, sysctls: {net.ipv4.tcp_syncookies: 0}, labels: {a: b},
			networks: {default: {}}, annotations: {c: d}`))
	_, p := ct.Convert(t, "overrides: {web: {environment: !override [FROM_HOST]}}", web)
	ct.Equal(t, "a list that replaces", ct.Environment(p.Services["web"]), map[string]string{"FROM_HOST": "the host's value"})
}

// Compose must read a service from dekube.yaml as it would read the same text in its own file.
func TestEverySpellingPassesThrough(t *testing.T) {
	for _, keys := range []string{
		`command: 'sh -c "echo $$HOME ${NO:-a  b}"', entrypoint: [], user: "1000", read_only: "${NO:-true}", cpus: "${NO:-0.5}", tty: false, mem_limit: 7000000`,
		`entrypoint: "", environment: ["${NO:-NAME}=1", FROM_HOST, EMPTY=, A=b=c], dns: 1.1.1.1, restart: no, group_add: [5], expose: [80]`,
		`environment: {A: true, B: 1.50, C: "$$x", FROM_HOST: }, labels: {a: }, ulimits: {nofile: {soft: 1, hard: 2}}, x-mine: {"$a": $$b}`,
		`ports: [80, "81:80/udp", "127.0.0.1::82", "[::1]:83:83", "${NO:-84}:84", "${NO:-85:85}", 8000-8002:9000-9002, {target: 86, published: "86", name: web, mode: host}]`,
		`volumes: [/anonymous, ".:/here", "./a:/a:ro,z", "${NO:-./b}:/b", "named:/c:nocopy", {type: tmpfs, target: /t, tmpfs: {size: 1000}},
			{type: bind, source: ./d, target: /d, read_only: "${NO:-true}", bind: {selinux: z}}, {type: volume, source: named, target: /e, read_only: true}]`,
		`healthcheck: {test: exit 0, retries: "${NO:-2}", start_interval: 1s}, post_start: [{command: a b, user: root}], build: ., extra_hosts: [a=1.1.1.1, "a:::2"]`,
		`healthcheck: {disable: true}, depends_on: {web: {condition: service_healthy, required: false}}, networks: {default: {priority: 3}},
			deploy: {replicas: 0, labels: [a=b], resources: {limits: {pids: 5, cpus: 0.5}}, restart_policy: {window: 1s}}`,
	} {
		f, p := ct.Convert(t, "name: test\nservices: {tool: {image: x, "+keys+"}}", ct.Deployment("web", "", ""))
		f.Write("compose.yml", "name: test\nvolumes: {named: }\nservices: {web: {image: x}, tool: {image: x, "+keys+"}}")
		ct.Equal(t, keys, p.Services["tool"], f.Load().Services["tool"])
	}
	ct.Fails(t, ct.New(t, "overrides:\n  web:\n    image: [a]").Try(ct.Deployment("web", "", "")), "dekube.yaml:3: overrides.web.image")
}
