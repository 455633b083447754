//go:build e2e

package release_test

import (
	"strings"
	"testing"

	"dekube/pkg/config"
	"dekube/test/lab"
)

func TestThePodsOfAReleaseOnPodman(t *testing.T) {
	t.Parallel()
	a := &app{t: t, engine: lab.StartEngine(t, lab.Podman), dir: t.TempDir(), name: "app", program: lab.Dekube}
	a.engine.EnsureImages(t, busybox, config.Default().HelperImages.Busybox)
	container := `{name: NAME, image: "` + busybox + `", command: [sleep, "999"], env: [{name: V, value: "{{ .Values.v }}"}], volumeMounts: [{name: e, mountPath: /var}]}`
	a.chart("app", `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 0, volumes: [{name: e, emptyDir: {} }],
		containers: [`+strings.Replace(container, "NAME", "main", 1)+", "+strings.Replace(container, "NAME", "side", 1)+`]} }`)
	a.must("chart", "./app", "--set", "v=0")
	a.compose("up", "--wait").Must(t)
	for _, v := range []string{"1", "2"} {
		a.must("up", "--set", "v="+v)
		a.equal("the sidecar", a.exec("web-sidecar-side", "echo $V $(hostname) $(ls /var)"), v+" web")
	}
	started := a.started("web")
	a.must("up")
	a.equal("the container", a.started("web"), started)
	a.chart("app", pod("crashing-at-first", "echo try >>/d/log; [ $(wc -l </d/log) -gt 8 ]; exec sleep 999", ""))
	a.must("up")
	a.equal("the tries", a.exec("crashing-at-first", "wc -l </d/log"), "9")
	a.must("down")
	a.equal("what is left", a.docker("ps", "--all", "--quiet"), "")
}
