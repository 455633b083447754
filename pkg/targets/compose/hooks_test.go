package compose_test

import (
	"slices"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func annotated(object, annotations string) string {
	return strings.Replace(object, "namespace: demo", "namespace: demo, annotations: {"+annotations+"}", 1)
}

func TestHooksShareNames(t *testing.T) {
	const reads = "envFrom: [{configMapRef: {name: conf}}], volumeMounts: [{name: v, mountPath: /c}]"
	const volume = "volumes: [{name: v, configMap: {name: conf}}]"
	conf := func(role string) string { return ct.Object("v1", "ConfigMap", "conf", "data: {ROLE: "+role+"}") }
	input := []string{
		conf("app"), annotated(conf("creator"), "helm.sh/hook: pre-install"), annotated(conf("migrator"), "helm.sh/hook: pre-upgrade"),
		ct.Deployment("web", volume, reads),
		annotated(ct.Workload("Job", "schema", "", volume, reads), "helm.sh/hook: pre-upgrade"),
		annotated(ct.Workload("Job", "schema", "", volume, reads), "helm.sh/hook: pre-install"),
		annotated(ct.Workload("Job", "seed", "", volume, reads), "helm.sh/hook: post-install"),
	}
	for range 2 {
		f, p := ct.Convert(t, "", input...)
		for service, role := range map[string]string{"web": "app", "schema": "creator", "schema-pre-upgrade": "migrator", "seed": "app"} {
			ct.Equal(t, service+"'s variable", ct.Environment(p.Services[service])["ROLE"], role)
			ct.Equal(t, service+"'s file", f.Read(ct.Mounts(p.Services[service])["/c"]+"/ROLE"), role)
		}
		ct.Equal(t, "repeats", len(f.Reported("object-repeated")), 0)
		slices.Reverse(input)
	}
}

func TestJobsShareAGenerateName(t *testing.T) {
	job := func(work string) string {
		return strings.Replace(ct.Workload("Job", "step", "", "", "args: ["+work+"]"), "name: step", "generateName: step-", 1)
	}
	_, p := ct.Convert(t, "", job("a"), job("b"), job("c"), ct.Workload("Job", "step-2", "", "", "args: [named]"))
	for service, work := range map[string]string{"step": "c", "step-2": "named", "step-3": "b", "step-4": "a"} {
		ct.Equal(t, service, []string(p.Services[service].Command), []string{work})
	}
}

func TestArgoHooksAndWaves(t *testing.T) {
	const probe = "readinessProbe: {exec: {command: [ready]}}"
	job := func(name, phase, wave string) string {
		return annotated(ct.Workload("Job", name, "", "", ""), "argocd.argoproj.io/hook: "+phase+`, argocd.argoproj.io/sync-wave: "`+wave+`"`)
	}
	_, p := ct.Convert(t, "",
		job("a-second", "PreSync", "2"), job("b-first", "PreSync", "1"), job("smoke", "PostSync", "0"),
		job("rollback", "SyncFail", "0"), job("wipe", "PostDelete", "0"), job("skipped", "Skip", "0"),
		annotated(ct.Deployment("db", "", probe), `argocd.argoproj.io/sync-wave: "-1"`), ct.Deployment("web", "", probe))
	for service, want := range map[string][2]string{
		"a-second": {"b-first", "completed_successfully"}, "db": {"a-second", "completed_successfully"}, "web": {"db", "healthy"}, "smoke": {"web", "healthy"},
	} {
		ct.Equal(t, service+" waits for "+want[0], ct.Waits(p.Services[service])[want[0]], want[1])
	}
	for service, profile := range map[string]string{"rollback": "sync-fail", "wipe": "post-delete", "skipped": "manual"} {
		ct.Equal(t, service, p.Services[service].Profiles, []string{profile})
	}
}

func TestStartIntervalNeedsTheEngine(t *testing.T) {
	web := ct.Deployment("web", "", "readinessProbe: {exec: {command: [ready]}, initialDelaySeconds: 30}")
	for settings, fast := range map[string]bool{"": false, "engine: 20.10": false, "engine: 24": false, "engine: 26": true} {
		_, p := ct.Convert(t, settings, web)
		ct.Equal(t, settings, p.Services["web"].HealthCheck.StartInterval != nil, fast)
	}
}
