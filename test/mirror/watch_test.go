//go:build e2e

package mirror

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dekube/test/lab"
)

func TestWatch(t *testing.T) {
	runAll(t, lab.StartCluster(t, lab.ClusterOptions{}), map[string]func(*world){
		"follows":          follows,
		"conflicts":        conflictsEnd,
		"two watchers":     watchersLeaveEachOtherAlone,
		"renaming":         watcherFollowsNamesAndLabels,
		"rule file":        ruleFileIsFollowed,
		"kill -9":          catchesUpAfterACrash,
		"silent watch":     silentWatch,
		"runaway template": runawayTemplate,
		"leader election":  leaderElection,
		"observable":       observable,
		"chart":            chartGivesLeastRights,
	})
}

func follows(w *world) {
	process := w.watch()
	w.awaitLog(process, "watching")
	w.source("Secret", "db", "@*")
	w.await("secrets @b/db", "data KEY", "value")

	w.patch("secrets @src/db", `{"stringData": {"KEY": "new"}, "data": {"tls.key": null}, "metadata": {"labels": {"l": "v"}}}`)
	w.await("secrets @a/db", "data", map[string]any{"KEY": "new", "PASSWORD": "hunter2hunter2"})
	w.patch("secrets @src/db", `{"metadata": {"labels": null}}`)
	w.await("secrets @a/db", "metadata labels l", nil)
	w.annotate("secrets @src/db", "km/transform", "rules: [{path: data.PASSWORD, delete: true}]")
	w.await("secrets @a/db", "data PASSWORD", nil)

	w.patch("secrets @a/db", `{"stringData": {"KEY": "by hand", "NEW": "x"}}`)
	w.await("secrets @a/db", "data", map[string]any{"KEY": "new"})
	w.remove("secrets @a/db")
	w.await("secrets @a/db", "data KEY", "new")

	w.namespaces("@late")
	w.await("secrets @late/db", "data KEY", "new")
	w.patch("namespaces /@late", `{"metadata": {"labels": {"km/allow-mirrors": "false"}}}`)
	w.await("secrets @late/db", "", nil)

	w.remove("secrets @src/db")
	w.await("secrets @a/db", "", nil)
	w.await("secrets @b/db", "", nil)
	w.source("Secret", "db", "@a")
	w.await("secrets @a/db", "data KEY", "value")

	if listening := listeningSockets(w, process); listening > 0 {
		w.Errorf("it listens on %d ports", listening)
	}
	if code := process.Stop(); code != 0 {
		w.Errorf("exit code %d", code)
	}
}

func listeningSockets(w *world, process *lab.Process) (count int) {
	var table string
	for _, name := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", process.PID(), name)) // A machine may lack IPv6.
		table += string(text)
	}
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", process.PID()))
	w.must(nil, err)
	for _, file := range files {
		target, _ := os.Readlink(file)
		for line := range strings.Lines(table) {
			const listenState, stateColumn, inodeColumn = "0A", 3, 9
			if columns := strings.Fields(line); columns[stateColumn] == listenState && target == "socket:["+columns[inodeColumn]+"]" {
				count++
			}
		}
	}
	return count
}

func conflictsEnd(w *world) {
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: "@a"}, data: {KEY: mine}}`)
	w.source("ConfigMap", "c", "@a")
	w.patch("configmaps @src/c", `{"metadata": {"labels": {"test": "@x"}}}`)
	// The selector keeps this watcher from the sources of the other tests.
	process := w.watch("-A", "-l", "test=@x")
	w.awaitLog(process, "state=conflict")
	w.remove("configmaps @a/c")
	w.await("configmaps @a/c", "data KEY", "value")

	version := w.field("configmaps @a/c", "metadata resourceVersion")
	w.apply(`{apiVersion: v1, kind: ConfigMap, data: {KEY: rival},
  metadata: {name: c, namespace: "@b", labels: {test: "@x"}, annotations: {km/sync: "true", km/target-namespaces: "@a"}}}`)
	w.awaitLog(process, "taken by a copy of @src/c")
	w.want("configmaps @a/c", "metadata resourceVersion", version)
	w.remove("configmaps @src/c")
	w.await("configmaps @a/c", "data KEY", "rival")
}

func ruleFileIsFollowed(w *world) {
	dir := w.TempDir()
	w.source("Secret", "db", "")
	process := w.watch("secret/db", "--to", "@a", "--rules", w.file(dir, "rules.yaml", "rules: [{path: data.PASSWORD, value: one}]"))
	w.await("secrets @a/db", "data PASSWORD", "one")
	w.file(dir, "rules.yaml", "")
	w.awaitLog(process, "has no rules")
	w.want("secrets @a/db", "data PASSWORD", "one")
	w.file(dir, "rules.yaml", "rules: [{path: data.PASSWORD, value: two}]")
	w.await("secrets @a/db", "data PASSWORD", "two")
}

func catchesUpAfterACrash(w *world) {
	w.source("ConfigMap", "kept", "@a,@b")
	w.source("ConfigMap", "deleted", "@a")
	process := w.watch()
	for _, place := range []string{"@a/kept", "@b/kept", "@a/deleted"} {
		w.await("configmaps "+place, "data KEY", "value")
	}
	process.Kill()
	w.remove("configmaps @src/deleted")
	w.annotate("configmaps @src/kept", "km/target-namespaces", "@a")
	w.patch("configmaps @a/kept", `{"data": {"KEY": "by hand"}}`)
	w.watch()
	w.await("configmaps @a/deleted", "", nil)
	w.await("configmaps @b/kept", "", nil)
	w.await("configmaps @a/kept", "data KEY", "value")
}

func silentWatch(w *world) {
	w, proxy := w.proxied()
	w.source("ConfigMap", "c", "@*")
	w.watch("--watch-timeout", "3s")
	w.await("configmaps @a/c", "data KEY", "value")
	proxy.mute()
	w.patch("configmaps @src/c", `{"data": {"KEY": "new"}}`)
	w.namespaces("@late")
	w.await("configmaps @late/c", "data KEY", "new")
}

func runawayTemplate(w *world) {
	w.source("ConfigMap", "runaway", "@*", transform(`rules:
- {path: data.A, template: '{{range 9999999999}}{{range 9999999999}}{{end}}{{end}}'}
- {path: data.B, template: '{{$x := "x"}}{{range 99}}{{$x = print $x $x}}{{end}}'}
- {path: data.C, template: '{{define "a"}}{{template "a"}}{{end}}{{template "a"}}'}`))
	process := w.watch()
	w.await("configmaps @a/runaway", "data", map[string]any{"KEY": "value", "OTHER": "other"})
	w.await("configmaps @b/runaway", "data KEY", "value")
	w.source("ConfigMap", "c", "@a")
	w.await("configmaps @a/c", "data KEY", "value")

	before := cpuTime(w, process)
	time.Sleep(2 * time.Second)
	if used := cpuTime(w, process) - before; used > 200*time.Millisecond || peakMiB(w, process) > 100 {
		w.Errorf("it used %v of CPU while idle, and %.0f MiB at its peak", used, peakMiB(w, process))
	}
}

func leaderElection(w *world) {
	w.source("ConfigMap", "c", "@a")
	leader := w.watch("--leader-elect")
	w.awaitLog(leader, "copy created")
	health := lab.FreeAddress(w)
	second := w.watch("--leader-elect", "--health-probe-bind-address", health)
	awaitPage(w, second, health+"/readyz", "ok")
	w.patch("configmaps @src/c", `{"data": {"KEY": "new"}}`)
	w.awaitLog(leader, "copy updated")
	if strings.Contains(second.Output(), "leading") {
		w.Error("both lead")
	}
	leader.Kill()
	w.patch("configmaps @src/c", `{"data": {"KEY": "newer"}}`)
	w.await("configmaps @a/c", "data KEY", "newer")
}

func awaitPage(w *world, process *lab.Process, address string, texts ...string) (page string) {
	w.Helper()
	process.Await(w, func() error {
		response, err := http.Get("http://" + address)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		page = string(body)
		for _, text := range texts {
			if !strings.Contains(page, text) || response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s, and no %q in %s", address, response.Status, text, page)
			}
		}
		return err
	})
	return page
}

func awaitEvents(w *world, reasons ...string) {
	w.Helper()
	lab.Eventually(w, func() error {
		events := w.cluster.Kubectl("get", "events", "-n", w.expand("@src")).Must(w).Stdout
		w.noPassword(events)
		for _, reason := range reasons {
			if !strings.Contains(events, reason) {
				return fmt.Errorf("no %s in:\n%s", reason, events)
			}
		}
		return nil
	})
}

func observable(w *world) {
	w.source("Secret", "db", "@a,@absent", transform("rules: [{path: metadata.labels.l, value: '-'}]"))
	w.source("Secret", "broken", "@a", transform("rule: []"))
	address := lab.FreeAddress(w)
	process := w.watch("--metrics-bind-address", address, "--health-probe-bind-address", address)
	awaitPage(w, process, address+"/healthz", "ok")
	awaitPage(w, process, address+"/readyz", "ok")
	check := lab.Program("promtool", "check", "metrics")
	check.Stdin = awaitPage(w, process, address+"/metrics", `dekube_mirror_writes_total{action="created"} 1`,
		`dekube_mirror_targets{state="synced"} 1`, `dekube_mirror_targets{state="unavailable"} 1`, `dekube_mirror_sources{state="refused"} 1`)
	check.Must(w)
	if listening := listeningSockets(w, process); listening != 1 {
		w.Errorf("it listens on %d ports", listening)
	}
	awaitEvents(w, "Mirrored", "RuleSkipped", "TargetUnavailable", "MirrorRefused")
}

// chartGivesLeastRights runs the Deployment's own arguments as its ServiceAccount.
func chartGivesLeastRights(w *world) {
	const account = "system:serviceaccount:@src:dekube-mirror"
	w.namespaces("@outside")
	lab.Program(w.expandAll([]string{"helm", "install", "dekube-mirror", lab.Path("deploy", "chart"), "-n", "@src", "--kubeconfig", w.kubeconfig,
		"--set", "targetNamespaces={@a,@b}", "--set", "resourceTypes[0].resource=services"})...).Must(w)
	w.awaitRight(account, "update", "secrets", "@b")
	for _, right := range [][3]string{{"update", "secrets", "@src"}, {"get", "secrets", "@outside"}, {"create", "pods", "@a"}} {
		if w.may(account, right[0], right[1], right[2]) {
			w.Errorf("it may %v", right)
		}
	}
	args := strings.Fields(w.cluster.Kubectl("get", "deploy", "dekube-mirror", "-n", w.expand("@src"),
		"-o", "jsonpath={.spec.template.spec.containers[0].args[*]}").Must(w).Stdout)
	w.source("Secret", "db", "@a,@b")
	process := w.watch(append(args[1:], "--as", account, "--health-probe-bind-address", lab.FreeAddress(w))...)
	w.await("secrets @b/db", "data KEY", "value")
	w.patch("secrets @b/db", `{"stringData": {"KEY": "by hand"}}`)
	w.await("secrets @b/db", "data KEY", "value")
	awaitEvents(w, "Mirrored")
	w.remove("secrets @src/db")
	w.await("secrets @a/db", "", nil)
	if strings.Contains(process.Output(), "forbidden") {
		w.Error("it lacks a right")
	}
}

func TestAPIServerRestart(t *testing.T) {
	w := newWorld(t, lab.StartCluster(t, lab.ClusterOptions{}))
	w.source("ConfigMap", "c", "@a")
	w.source("Secret", "db", "")
	plain, elected := w.watch("cm/c"), w.watch("secret/db", "--to", "@a", "--leader-elect")
	w.await("configmaps @a/c", "data KEY", "value")
	w.await("secrets @a/db", "data KEY", "value")

	w.cluster.StopAPIServer()
	w.awaitLog(plain, "cannot watch")
	// The server stays away until the lease is lost.
	elected.Await(w, func() error {
		if strings.Count(elected.Output(), "standing by") < 2 {
			return fmt.Errorf("it still leads:\n%s", elected.Output())
		}
		return nil
	})
	w.cluster.StartAPIServer(t)
	w.remove("configmaps @src/c")
	w.patch("secrets @src/db", `{"stringData": {"KEY": "new"}}`)
	w.await("configmaps @a/c", "", nil)
	w.await("secrets @a/db", "data KEY", "new")
}

func TestImage(t *testing.T) {
	engine := lab.SharedEngine(t)
	engine.Docker("build", "--file", lab.Path("deploy", "Dockerfile"), "--tag", "dekube:local", lab.Path()).Must(t)
	t.Cleanup(func() { engine.Docker("rmi", "dekube:local").Run(t) })
	help := engine.Docker("run", "--rm", "--read-only", "--cap-drop", "ALL", "--network", "none", "dekube:local", "mirror", "--help").Must(t)
	if !strings.Contains(help.Output(), "--leader-elect") {
		t.Errorf("the image printed:\n%s", help.Output())
	}
}
