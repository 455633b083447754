package swarm_test

import (
	"fmt"
	"strings"
	"testing"
	"text/template"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	. "dekube/internal/converttest"
	"dekube/internal/property"
	"dekube/pkg/builtin"
	"dekube/pkg/extension"
	"dekube/pkg/model"
)

type stack struct {
	Version, Name string
	Services      map[string]struct {
		Image            string
		Environment      map[string]string
		Configs, Secrets []model.FileMount
		Deploy           model.Deploy
		Healthcheck      model.Healthcheck
		Rest             map[string]any `yaml:",inline"`
	}
	Volumes map[string]map[string]any
}

func deploy(t T, settings string, manifests ...string) (*Folder, stack) {
	t.Helper()
	f := New(t, settings)
	return f, again(t, f, manifests...)
}

func again(t T, f *Folder, manifests ...string) (s stack) {
	t.Helper()
	f.Pipeline = builtin.Swarm
	if err := f.Try(manifests...); err != nil {
		t.Fatalf("%v\n%v", err, f.Summary.Diagnostics)
	}
	if err := yaml.Unmarshal([]byte(f.Read("compose.yml")), &s); err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

const (
	claimed = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	mounted = "volumeMounts: [{name: data, mountPath: /data}]"
)

func TestUpdatesFollowTheStrategy(t *testing.T) {
	for spec, want := range map[string]string{
		"replicas: 8": "2 start-first",
		"replicas: 8, strategy: {type: Recreate}":                                    "0 stop-first",
		"replicas: 8, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}}": "4 stop-first",
	} {
		_, s := deploy(t, "", Workload("Deployment", "web", spec, "", ""))
		d := s.Services["web"].Deploy
		Equal(t, spec, fmt.Sprint(d.Replicas, " ", d.UpdateConfig.Parallelism, " ", d.UpdateConfig.Order), "8 "+want)
	}
}

func TestKinds(t *testing.T) {
	_, s := deploy(t, "", Workload("DaemonSet", "agent", "", "", "resources: {limits: {cpu: 1500m, memory: 1Gi}, requests: {cpu: 1m, memory: 64Mi}}"),
		Workload("StatefulSet", "db", "replicas: 2", "", ""), Workload("Job", "once", "backoffLimit: 0", "restartPolicy: Never", ""),
		Workload("Job", "retried", "", "restartPolicy: Never", ""))
	Equal(t, "head", s.Version+s.Name, "3.8")
	Equal(t, "mode", s.Services["agent"].Deploy.Mode, "global")
	Equal(t, "resources", s.Services["agent"].Deploy.Resources, model.Resources{
		Limits: model.Amounts{CPUs: "1.5", Memory: "1g"}, Reservations: model.Amounts{CPUs: "0.01", Memory: "64m"},
	})
	Equal(t, "ordinal", s.Services["db-1"].Rest["hostname"], any("db-1"))
	Equal(t, "once", s.Services["once"].Deploy.RestartPolicy, model.RestartPolicy{Condition: "none"})
	Equal(t, "retried", s.Services["retried"].Deploy.RestartPolicy, model.RestartPolicy{Condition: "on-failure", MaxAttempts: "6"})
}

func TestPlacement(t *testing.T) {
	f, s := deploy(t, "", Workload("Deployment", "web", "replicas: 2", `nodeSelector: {kubernetes.io/arch: amd64, example.com/disk: ssd}, affinity: {
		nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
			{key: zone, operator: NotIn, values: [a]}, {key: cores, operator: Gt, values: ["4"]}]}]}},
		podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}`, ""))
	Equal(t, "placement", s.Services["web"].Deploy.Placement, model.Placement{
		Constraints: []string{"node.labels.example.com.disk == ssd", "node.labels.zone != a", "node.platform.arch == x86_64"}, MaxPerNode: "1",
	})
	Equal(t, "a second task fits on no node", s.Services["web"].Deploy.UpdateConfig.Order, "stop-first")
	f.WantReported("swarm-lost", "cores Gt")
}

func TestOnlyALocalVolumePinsItsService(t *testing.T) {
	for settings, pinned := range map[string]bool{
		"": true, "volumes: {data: {host_path: data}}": true, "volumes: {data: {driver_opts: {type: none, o: bind, device: /srv}}}": true,
		"volumes: {data: {driver: local, driver_opts: {type: nfs, device: ':/x'}}}": false, "volumes: {data: {driver: rexray}}": false,
	} {
		f, s := deploy(t, settings, Deployment("web", claimed, mounted))
		Equal(t, settings, len(s.Services["web"].Deploy.Placement.Constraints) == 1, pinned)
		Equal(t, "labels a node", strings.Contains(strings.Join(f.Summary.Next, ""), "--label-add dekube.test.data=true"), pinned)
		Equal(t, "order", s.Services["web"].Deploy.UpdateConfig.Order, "stop-first")
		Equal(t, "has options", s.Volumes["data"]["driver_opts"] != nil, strings.Contains(settings, "driver_opts"))
		again(t, f, Deployment("web", claimed, mounted))
		Equal(t, "written again", f.Summary.Files.Written, nil)
	}
}

func TestFilesAreNamedByAKeyedDigest(t *testing.T) {
	input := func(value string) []string {
		return []string{
			Object("v1", "Secret", "login", "stringData: {password: "+value+"}"),
			Deployment("web", "volumes: [{name: data, secret: {secretName: login}}]", mounted),
		}
	}
	name := func(f *Folder, value string) string {
		again(t, f, input(value)...)
		return f.Read("secrets/_services/_names.yml")
	}
	f, elsewhere := New(t, ""), New(t, "")
	first := name(f, "hunter2")
	Equal(t, "the same again", name(f, "hunter2"), first)
	Equal(t, "the same after a change", name(f, "hunter3") == first, false)
	Equal(t, "the same with other state", name(elsewhere, "hunter2") == first, false)
	Equal(t, "the public file", f.Read("compose.yml"), elsewhere.Read("compose.yml"))
	f.WantHidden("hunter3")
}

func TestWhatWouldRunWronglyIsLeftOut(t *testing.T) {
	const scratch = "volumes: [{name: v, emptyDir: {}}]"
	for reason, workload := range map[string]string{
		"network namespace":     Deployment("bad", "initContainers: [{name: proxy, image: x, restartPolicy: Always}]", ""),
		"has no command":        Deployment("bad", "initContainers: [{name: first, image: x}]", ""),
		"add groups":            Deployment("bad", "securityContext: {supplementalGroups: [5]}", ""),
		"runs no hooks":         Deployment("bad", "", "lifecycle: {postStart: {exec: {command: [x]}}}"),
		"one file of a volume":  Deployment("bad", scratch, "volumeMounts: [{name: v, mountPath: /a, subPath: a.conf}]"),
		"whole and by subPath":  Deployment("bad", scratch, "volumeMounts: [{name: v, mountPath: /a, subPath: a}, {name: v, mountPath: /b}]"),
		"over Swarm's limit of": Deployment("bad", "volumes: [{name: data, configMap: {name: big}}]", mounted),
	} {
		f, s := deploy(t, "", workload, Deployment("good", "", ""), Object("v1", "ConfigMap", "big", "data: {a: "+strings.Repeat("x", 500<<10)+"}"))
		f.WantReported("swarm-left-out", "Deployment demo/bad", reason)
		Equal(t, "services", len(s.Services), 1)
	}
}

func TestOnlyALivenessProbeReplacesTasks(t *testing.T) {
	const ready, live = "readinessProbe: {exec: {command: [ready]}}", "livenessProbe: {exec: {command: [live]}}"
	for probes, want := range map[string]string{"": "[NONE] ", live: "[CMD live] 3", ready: "[CMD ready] 1000000", ready + ", " + live: "[CMD ready] 1000000"} {
		_, s := deploy(t, "", Deployment("web", "", probes))
		Equal(t, probes, fmt.Sprint(s.Services["web"].Healthcheck.Test, " ", s.Services["web"].Healthcheck.Retries), want)
	}
}

func TestNamesFitSwarm(t *testing.T) {
	f, s := deploy(t, "overrides: {web: {image: other}}",
		Deployment("web", "", ""), Service("web", "web", "ports: [{port: 80, targetPort: 8080}]"),
		Deployment("with.dots", "", ""), Deployment(strings.Repeat("long-", 12)+"one", "", ""), Deployment(strings.Repeat("long-", 12)+"two", "", ""))
	Equal(t, "the override", s.Services["web-pod"].Image, "other")
	Equal(t, "services", len(s.Services), 5)
	for name := range s.Services {
		if len(f.Summary.Project+"_"+name) > 63 || strings.Contains(name, ".") || name == "web" {
			t.Errorf("the service %s", name)
		}
	}
}

func TestTheUsersServicesAreWordedForAStack(t *testing.T) {
	f, s := deploy(t, `{bind_address: 0.0.0.0, services: {tool: {image: x, restart: "no", ports: ["81:80", "127.0.0.1:82:80"], container_name: y, deploy: {replicas: 2}}}}`, Deployment("web", "", ""))
	tool := s.Services["tool"]
	Equal(t, "deploy", fmt.Sprint(tool.Deploy.Replicas, tool.Deploy.RestartPolicy.Condition), "2none")
	Equal(t, "keys", fmt.Sprint(tool.Rest), "map[ports:[map[mode:host protocol:tcp published:81 target:80]]]")
	f.WantReported("swarm-key-dropped", "container_name")
	f.WantReported("swarm-ports-withheld", "tool")
}

func TestACommandWithASecretNeedsASecondFile(t *testing.T) {
	f, s := deploy(t, "", Object("v1", "Secret", "login", "stringData: {PASSWORD: hunter2}"),
		Deployment("web", "", "envFrom: [{secretRef: {name: login}}], args: ['--password=$(PASSWORD)']"))
	f.WantHidden("hunter2")
	Equal(t, "an image without the command", s.Services["web"].Image, "")
	Equal(t, "command", f.Summary.Next[1], "docker stack deploy --prune -c compose.yml -c secrets/_services/web.yml test")
}

// Docker reads an env_file line by line, and Swarm then expands each value as a template.
func TestVariablesArriveExactly(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{", "}", "{{", "}}", "\n", "\r", "$", "$$", `"`, `\`, " ", "#", "=", "-", "é", "{{.Task.ID}}"})
	expand := func(t *rapid.T, text string) string {
		var out strings.Builder
		parsed, err := template.New("").Parse(text)
		if err != nil || parsed.Execute(&out, nil) != nil {
			t.Fatalf("%q is no template: %v", text, err)
		}
		return out.String()
	}
	property.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "value"), "")
		f, s := deploy(t, "", Object("v1", "Secret", "login", fmt.Sprintf("stringData: {HIDDEN: %q}", "secret"+value)),
			Object("v1", "ConfigMap", "open", fmt.Sprintf("data: {OPEN: %q}", value)),
			Deployment("web", "", "envFrom: [{secretRef: {name: login}}, {configMapRef: {name: open}}]"))
		line, _, _ := strings.Cut(f.Read("secrets/_services/web.env"), "\n")
		Equal(t, "from the Secret", expand(t, strings.TrimSuffix(line, "\r")), "HIDDEN=secret"+value)
		Equal(t, "from the ConfigMap", expand(t, strings.ReplaceAll(s.Services["web"].Environment["OPEN"], "$$", "$")), value)
	})
}

func TestAScriptsChangeToDeployKeepsTheRest(t *testing.T) {
	scripts := New(t, "")
	scripts.Write("scale.star", "def transform(services, entries, ctx):\n    services['web']['deploy']['replicas'] += 2\n")
	loaded, err := extension.Load(scripts.Dir)
	if err != nil {
		t.Fatal(err)
	}
	f := New(t, "")
	f.Extensions = loaded
	d := again(t, f, Deployment("web", "", "")).Services["web"].Deploy
	Equal(t, "deploy", fmt.Sprint(d.Replicas, " ", d.UpdateConfig.Parallelism, " ", d.EndpointMode), "3 1 dnsrr")
}

func TestNothingIsPublishedUntilBindAddressSaysSo(t *testing.T) {
	for settings, published := range map[string]bool{"": false, "bind_address: 192.0.2.1": false, "bind_address: 0.0.0.0": true} {
		f, _ := deploy(t, settings, Deployment("web", "", ""), Service("front", "web", "type: LoadBalancer, ports: [{port: 80}]"))
		Equal(t, settings, []bool{strings.Contains(f.Read("compose.yml"), "published:"), len(f.Summary.Addresses) > 0, f.Reported("swarm-ports-withheld") == nil}, []bool{published, published, published})
	}
}
