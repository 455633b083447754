//go:build e2e

package release_test

import (
	"os"
	"path/filepath"
	"testing"
)

// server logs each start, and is ready once it has.
func server(name, word string) string {
	return pod(name, "echo "+word+" >>/d/log; touch /tmp/up; exec sleep 999", "readinessProbe: {exec: {command: [test, -e, /tmp/up]}, periodSeconds: 1}")
}

func TestReleasesTakeTurns(t *testing.T) {
	a := newApp(t, "sources: [{chart: ./first, values: [v.yaml]}, {chart: ./second, values: [v.yaml, mended.yaml]}]")
	a.write("v.yaml", "{v: 1, fail: false}")
	a.write("mended.yaml", "{}")
	a.chart("first", server("first", "first{{ .Values.v }}"), hook("first-after", "post-upgrade", "after-first"))
	a.chart("second",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {v: "{{ .Values.v }}"} }`,
		`{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {terminationGracePeriodSeconds: 0, volumes: [{name: c, configMap: {name: conf} }],
		  containers: [{name: c, image: "`+busybox+`", command: [sleep, "999"], volumeMounts: [{name: c, mountPath: /c}] }] } }`,
		server("second", "second{{ .Values.v }}"),
		job("second-before", `helm.sh/hook: "pre-install,pre-upgrade"`, "backoffLimit: 0,", "echo before-second >>/d/log; [ {{ .Values.fail }} = false ]"))
	a.must("up")
	log := "first1 before-second second1"
	a.equal("an install", a.read(logFile), log)

	a.write("v.yaml", "{v: 2, fail: true}")
	a.fails([]string{"up"}, "Job default/second-before")
	log += " first2 after-first before-second"
	a.equal("an upgrade whose second release fails", a.read(logFile), log)
	a.equal("the file that its old pod has mounted", a.exec("reader", "cat /c/v"), "1")

	a.write("second/templates/more.yaml", hook("new-seed", "post-install", "never"))
	a.write("mended.yaml", "{fail: false}")
	a.must("up")
	log += " before-second second2"
	a.equal("its mending", a.read(logFile), log)
	a.equal("the file", a.exec("reader", "cat /c/v"), "2")
	a.compose("up", "--wait").Must(t)
	a.equal("plain Compose after it", a.read(logFile), log)
}

func TestUpTakesOverFromPlainCompose(t *testing.T) {
	a := newApp(t, "")
	a.chart("app", server("web", "web{{ .Values.v }}"), hook("seed", "pre-install", "seed{{ .Values.v }}"), hook("migrate", "pre-upgrade", "migrate{{ .Values.v }}"))
	a.must("chart", "./app", "--set", "v=1")
	a.compose("up", "--wait").Must(t)
	a.must("chart", "./app", "--set", "v=2")
	a.must("up")
	a.equal("an upgrade that was converted beforehand", a.read(logFile), "seed1 web1 migrate2 web2")

	a.must("down")
	a.must("up", "--set", "v=3")
	a.equal("an upgrade of a project that is down", a.read(logFile), "seed1 web1 migrate2 web2 web2 migrate3 web3")

	a.must("down")
	if err := os.RemoveAll(filepath.Join(a.dir, "data", "data")); err != nil {
		t.Fatal(err)
	}
	a.must("up", "--set", "v=4")
	a.equal("after the data was wiped", a.read(logFile), "seed4 web4")
}

func TestPlainComposeRunsAJobAgainOnlyForAWipedClaim(t *testing.T) {
	a := newApp(t, "")
	for _, word := range []string{"first", "second"} {
		a.pipe(hook("seed", "post-install", word))
		a.compose("up", "--wait").Must(t)
	}
	a.equal("after a change", a.read(logFile), "first")
	if err := os.Remove(filepath.Join(a.dir, logFile)); err != nil {
		t.Fatal(err)
	}
	a.compose("up", "--wait").Must(t)
	a.equal("after a wipe", a.read(logFile), "second")
}

func TestArgoHooks(t *testing.T) {
	a := newApp(t, "")
	input := func(word, check string) []string {
		argo := func(name, phase, script string) string {
			return job(name, "argocd.argoproj.io/hook: "+phase, "backoffLimit: 0,", "echo "+name+" >>/d/log; "+script)
		}
		return []string{server("web", word), argo("pre", "PreSync", check), argo("post", "PostSync", ""), argo("fail", "SyncFail", ""), argo("delete", "PostDelete", "")}
	}
	a.pipe(input("web1", "")...)
	a.must("up")
	a.pipe(input("web2", "false")...)
	a.fails([]string{"up"})
	a.pipe(input("web3", "")...)
	a.must("up")
	a.must("up")
	a.equal("what has run", a.read(logFile), "pre web1 post pre fail pre web3 post")
}

func TestDeadlines(t *testing.T) {
	a := newApp(t, "")
	a.pipe(job("slow", "", "activeDeadlineSeconds: 2, backoffLimit: 2,", "echo try >>/d/log; sleep 170; echo late >>/d/log"))
	if result := a.compose("up", "--wait").Run(t); result.ExitCode != 1 {
		t.Fatalf("exit %d:\n%s", result.ExitCode, result.Output())
	}
	a.has(a.compose("logs").Must(t).Stdout, "DeadlineExceeded")
	a.equal("tries under plain Compose", a.read(logFile), "try")
	a.fails([]string{"up"}, "DeadlineExceeded", "Job default/slow")
	a.equal("tries after another start", a.read(logFile), "try try")
}
