package convert_test

import (
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/extension"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/source/sourcetest"
	"dekube/pkg/state"
)

var database = Deployment("db", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", "volumeMounts: [{name: v, mountPath: /data}]")

func TestNoPluginReplacesAStage(t *testing.T) {
	for _, name := range []string{"claims", "pods", "workloads", "isolate", "revision"} {
		f := New(t, "allow_egress: false")
		var err error
		f.Extensions, err = extension.Load(sourcetest.Folder(t, map[string]string{
			name + ".star": "kinds = ['Widget']\ndef convert(kind, manifests, ctx): pass\ndef transform(services, entries, ctx): pass",
		}))
		Equal(t, "loading", err, nil)
		f.Conversion.Strict = true
		p := f.Convert(database)
		Equal(t, name+": mounts", Mounts(p.Services["db"]), map[string]string{"/data": "./data/data"})
		Equal(t, name+": cut off", p.Networks["default"].Internal, true)
	}
}

func TestNoSettingSwitchesAStageOff(t *testing.T) {
	f, p := Convert(t, "allow_egress: false\nextensions: {claims: {enabled: false}, isolate: {enabled: false}}", database)
	Equal(t, "mounts", Mounts(p.Services["db"]), map[string]string{"/data": "./data/data"})
	Equal(t, "cut off", p.Networks["default"].Internal, true)
	f.WantReported("stage-always-runs", "extensions.claims", "extensions.isolate")
}

func TestIsolationKeepsAVariableOfTheHost(t *testing.T) {
	_, p := Convert(t, "allow_egress: false\nservices: {tool: {image: x, environment: {FROM_HOST: null}, ports: ['127.0.0.1:81:80']}}", database)
	Equal(t, "variables", Environment(p.Services["tool"]), map[string]string{"FROM_HOST": "the host's value"})
	Equal(t, "ports", Ports(p.Services["edge"]), []string{"127.0.0.1:81:80/tcp"})
}

func TestTwoClaimsNeverShareAVolume(t *testing.T) {
	other := strings.NewReplacer("db", "cache", "claimName: data", "claimName: more").Replace(database)
	for target, pipeline := range builtin.Targets() {
		for _, volumes := range []string{
			"{data: {name: one}, more: {name: one}}", "{data: {external: true}, more: {name: data}}", "{data: {}, more: {name: test_data}}",
			"{data: &nfs {driver_opts: {type: nfs, o: addr=files, device: ':/x'}}, more: *nfs}",
		} {
			t.Run(target, func(t *testing.T) {
				f := New(t, "volumes: "+volumes)
				f.Pipeline = func() *convert.Pipeline { return pipeline }
				Fails(t, f.Try(database, other), "the claims demo/data and demo/more would share")
			})
		}
	}
}

func TestAnInitContainerThatLooksAtItsAddressJoinsThePod(t *testing.T) {
	for script, mode := range map[string]string{"hostname -i >/out/ip": "service:web-pod", "echo hello": ""} {
		_, p := Convert(t, "", Object("v1", "ConfigMap", "scripts", "data: {init.sh: '"+script+"'}"), Deployment("web",
			"volumes: [{name: s, configMap: {name: scripts}}], initContainers: [{name: i, image: app, command: [sh, /s/init.sh], volumeMounts: [{name: s, mountPath: /s}]}]", ""))
		Equal(t, script, []string{p.Services["web-init-i"].NetworkMode, p.Services["web"].NetworkMode}, []string{mode, mode})
	}
}

func TestSettingsAreOnlyRead(t *testing.T) {
	objects, err := manifest.Read([]byte(strings.Join([]string{
		database, Object("v1", "Secret", "login", "stringData: {pin: '42'}"), strings.Replace(Deployment("certs", "", ""), "image: app", "image: cert-manager-controller", 1),
	}, "\n---\n")), "in.yaml")
	Equal(t, "reading", err, nil)
	settings := func() *config.Config {
		cfg, err := config.Parse([]byte("name: p\nreplacements: [{old: a, new: $secret:login:pin}]\noverrides: {db: {labels: [a=$volume_root]}}"), "dekube.yaml", nil)
		Equal(t, "parsing", err, nil)
		cfg.FirstRun = true
		return cfg
	}
	for target, pipeline := range builtin.Targets() {
		cfg := settings()
		_, err := pipeline.Run(convert.Input{Objects: manifest.NewSet(objects...), Config: cfg, State: state.New(), Lock: lock.New(), Report: &report.Report{}, Secrets: &redact.Index{}})
		Equal(t, target, err, nil)
		Equal(t, target, cfg, settings())
	}
}
