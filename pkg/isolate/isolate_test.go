package isolate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"dekube/pkg/builtin"
	"dekube/pkg/report"
	"dekube/pkg/run"
	"dekube/pkg/source/files"
	"dekube/pkg/source/sourcetest"
)

const pod = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  hostNetwork: true
  containers: [{name: main, image: busybox, ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP}]}]
`

func convert(t *testing.T, settings string) (out string, summary *report.Summary, err error) {
	out = sourcetest.Folder(t, map[string]string{"dekube.yaml": "allow_egress: false\n" + settings, "pod.yaml": pod})
	conversion := run.Conversion{Source: files.Source{Paths: []string{out}}, Pipeline: builtin.Compose(), OutputDir: out}
	summary, err = conversion.Do(t.Context())
	return out, summary, err
}

func TestEdgeTakesEveryPort(t *testing.T) {
	out, summary, err := convert(t, `services: {tool: {image: busybox, ports: ["${PORT}:80", "7000-7001:90-91", {target: 80, published: "81"}]}}`)
	if err != nil {
		t.Fatal(err)
	}
	var project struct {
		Services map[string]struct{ Ports, DNS []any }
		Networks map[string]struct{ Internal bool }
	}
	text, _ := os.ReadFile(filepath.Join(out, "compose.yml"))
	if err := yaml.Unmarshal(text, &project); err != nil || !project.Networks["default"].Internal {
		t.Fatalf("%v:\n%s", err, text)
	}
	for name, service := range project.Services {
		if len(service.DNS) != 1 || (name == "edge") != (len(service.Ports) > 0) {
			t.Errorf("%s: %+v", name, service)
		}
	}
	ports, _ := yaml.Marshal(project.Services["edge"].Ports)
	if want := "- ${PORT}:80\n- 7000-7001:90-91\n- published: 81\n  target: 10000\n- 127.0.0.1:80:10001\n"; string(ports) != want {
		t.Errorf("got\n%s", ports)
	}
	if !slices.ContainsFunc(summary.Diagnostics, func(d report.Diagnostic) bool { return d.Code.ID == "port-closed" }) {
		t.Error("the UDP port is lost in silence")
	}
}

func TestWhatCannotBeClosedIsRefused(t *testing.T) {
	for _, settings := range []string{"network: shared", "allow_host_access: [web]", "services: {tool: {image: busybox, network_mode: bridge}}"} {
		if _, _, err := convert(t, settings); err == nil || !strings.Contains(err.Error(), "allow_egress: true") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
