//go:build e2e

package release_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dekube/pkg/config"
	"dekube/test/lab"
)

const idle = "exec sleep 999"

func TestAFailureNamesItsCause(t *testing.T) {
	a := newApp(t, "")
	const env = "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: s, key: token}}}], "
	a.pipe(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {token: hunter2hunter2}}`,
		pod("crashing", `echo "refused $TOKEN"; exit 3`, env),
		pod("unready", idle, env+`readinessProbe: {exec: {command: [sh, -c, 'echo "no luck with $TOKEN"; false']}}`))
	a.compose("create").Must(t) // A busy machine must not spend the timeout on that.
	said := a.fails([]string{"up", "--timeout", "15s"}, "pod crashing", "container main", "refused ***", "pod unready", "no luck with ***")
	status := a.status()
	if strings.Contains(said+fmt.Sprint(status), "hunter2") || status.Ready || status.Pods[0].Restarts == 0 || status.Pods[1].Reason != "container main fails its probe: no luck with ***" {
		t.Errorf("%s\n%+v", said, status)
	}
}

func TestAnImagesOwnVolumeAndHealthcheck(t *testing.T) {
	a := newApp(t, "")
	image := func(version string) string {
		name := a.name + ":" + version
		a.docker("run", "--name", a.name, busybox, "sh", "-c", "mkdir /app && echo "+version+" >/app/version")
		a.docker("commit", "-c", "VOLUME /app", "-c", "HEALTHCHECK --interval=1s --retries=1 CMD false", a.name, name)
		a.docker("rm", a.name)
		return name
	}
	volume := func(service string) string {
		return a.docker("inspect", "--format", `{{range .Mounts}}{{if eq .Destination "/app"}}{{.Name}}{{end}}{{end}}`, a.name+"-"+service+"-1")
	}
	var volumes []string
	for _, version := range []string{"1", "2"} {
		name := image(version)
		a.write("dekube.yaml", fmt.Sprintf("{name: %s, services: {own: {image: %q, command: [sleep, '999'], stop_signal: SIGKILL}}}", a.name, name))
		a.pipe(strings.Replace(pod("web", idle, ""), busybox, name, 1))
		a.must("up")
		a.equal("the pod's copy", a.exec("web", "cat /app/version"), version)
		a.equal("the user's own service's", a.exec("own", "cat /app/version"), "1")
		volumes = append(volumes, volume("web"))
	}
	own := volume("own")
	a.must("down")
	if left := a.docker("volume", "ls", "--quiet"); strings.Contains(left, volumes[0]) || strings.Contains(left, volumes[1]) || !strings.Contains(left, own) {
		t.Errorf("of the pods' %v and the service's %s, these are left:\n%s", volumes, own, left)
	}
	a.docker("volume", "rm", own)
}

func TestUpMends(t *testing.T) {
	a := newApp(t, "")
	a.pipe(job("gate", "helm.sh/hook: pre-install", "", "touch /d/waiting; until [ -e /d/go ]; do sleep 0.1; done; echo gate >>/d/log"),
		`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 0, containers: [
		  {name: main, image: "`+busybox+`", command: [sleep, "999"]},
		  {name: side, image: "`+busybox+`", command: [httpd, -f, -p, "8080", -h, /etc], readinessProbe: {tcpSocket: {port: 8080}}}]}}`)
	up := a.command("up").Start(t)
	up.Await(t, func() error { _, err := os.Stat(filepath.Join(a.dir, "data/data/waiting")); return err })
	if err := syscall.Kill(up.PID(), syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, func() error {
		if up.Running() {
			return errors.New("up goes on")
		}
		return nil
	})
	a.has(up.Output(), "interrupted")
	a.write("data/data/go", "")
	a.must("up")
	a.equal("the hook after Ctrl-C", a.read(logFile), "gate")

	a.docker("kill", a.name+"-web-pod-1")
	a.must("up")
	a.equal("the pod's network after its sandbox died", a.exec("web", "wget -qO- $(hostname -i):8080/group | head -n 1; ls /sys/class/net | head -n 1"), "root:x:0:\neth0")
}

func TestPreStopCountsWithinTheGracePeriod(t *testing.T) {
	a := newApp(t, "")
	// The container counts the seconds from its signal to its end.
	a.pipe(strings.Replace(pod("web", `trap 'while :; do echo tick >>/d/ticks; sleep 1; done' TERM; while :; do sleep 0.1; done`,
		`lifecycle: {preStop: {exec: {command: [sh, -c, 'echo hook >>/d/log; sleep 99']}}}`), "Seconds: 0", "Seconds: 8", 1))
	a.must("up")
	a.must("down")
	a.equal("the hook", a.read(logFile), "hook")
	if ticks := strings.Count(a.read("data/data/ticks"), "tick"); ticks < 1 || ticks > 5 {
		t.Errorf("it ran for %d seconds after its hook had used up the period, want about 2", ticks)
	}
}

func TestATakenPort(t *testing.T) {
	a := newApp(t, `publish: ["18231:web:80"]`)
	a.docker("run", "--detach", "--name", a.name, "--publish", "127.0.0.1:18231:80", busybox, "sleep", "999")
	t.Cleanup(func() { a.docker("rm", "--force", a.name) })
	a.chart("app", pod("web", idle, ""))
	a.fails([]string{"up", "./app"}, "port 18231", "the container "+a.name, "publish")
	a.equal("the Compose file", a.read("compose.yml"), "")

	a.write("dekube.yaml", "{name: "+a.name+`, publish: ["18232:web:80"]}`)
	server := a.engine.Inside("busybox", "httpd", "-f", "-p", "127.0.0.1:18232", "-h", a.dir).Start(t)
	server.Await(t, func() error {
		connection, err := a.engine.Dial(t.Context(), "tcp", "127.0.0.1:18232")
		if err == nil {
			err = connection.Close()
		}
		return err
	})
	a.fails([]string{"up", "./app"}, "port 18232", "another program")
}

func TestDownDataAsAnotherUser(t *testing.T) {
	a := newApp(t, "volumes: {photos: {host_path: ./photos}}")
	a.write("photos/cat.jpg", "mine")
	lab.Program("install", lab.Binary(), filepath.Join(a.dir, "dekube")).Must(t)
	lab.Program("chown", "-R", "4321", filepath.Dir(a.dir)).Must(t)
	socket := strings.TrimPrefix(a.engine.Env()[1], "DOCKER_HOST=unix://")
	group := strings.TrimSpace(lab.Program("stat", "--format=%g", socket).Must(t).Stdout)
	a.program = func(args ...string) lab.Command {
		return lab.Program(append([]string{"setpriv", "--reuid=4321", "--regid=4321", "--groups=" + group, "./dekube"}, args...)...).With("HOME="+a.dir, "DOCKER_CONFIG="+a.dir)
	}
	a.pipe(job("fill", "", "", "mkdir -m 700 /d/closed; touch /d/closed/file; ln -s ../../photos /d/link; chown -R 999 /d/closed; chmod 700 /d"),
		strings.Replace(pod("viewer", idle, ""), "claimName: data", "claimName: photos", 1))
	a.must("up")
	a.write("data/notes.txt", "mine too")
	a.has(a.must("down", "--data", "--yes").Stderr, "photos")
	a.equal("what is left", lab.Program("find", "data", "photos", "-mindepth", "1", "!", "-name", ".gitignore").In(a.dir).Must(t).Stdout, "data/notes.txt\nphotos/cat.jpg")
}

func TestAStack(t *testing.T) {
	t.Parallel()
	a := &app{t: t, engine: lab.Swarm(t), dir: t.TempDir(), program: lab.Dekube}
	a.engine.EnsureImages(t, busybox, config.Default().HelperImages.Busybox)
	a.chart("app", `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: c, image: "`+busybox+`", command: [sleep, "999"]}]}}`)
	a.must("up", "./app", "--target", "swarm")
	a.equal("the stack", a.docker("service", "ls", "--format", "{{.Name}} {{.Replicas}}"), "app_web 1/1")
	a.fails([]string{"status"}, "docker stack ps app")
	a.must("down")
	a.equal("what is left", a.docker("service", "ls", "--quiet"), "")
}
