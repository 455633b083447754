package kube_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

const twoContainers = `{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: demo, labels: {app: app}, annotations: {}}, spec: {containers: [
  {name: reloader, image: reloader, ports: [{name: metrics, containerPort: 9100}]},
  {name: server, image: server, ports: [{name: http, containerPort: 9090}]}]}}`

func TestWhichContainerHasTheWorkloadsName(t *testing.T) {
	served, metrics := "ports: [{port: 80, targetPort: http}]", ct.Service("metrics", "app", "ports: [{port: 9100}]")
	annotated := strings.Replace(twoContainers, "annotations: {}", "annotations: {kubectl.kubernetes.io/default-container: server}", 1)
	for want, inputs := range map[string][][]string{
		"reloader": {{twoContainers}, {twoContainers, ct.Service("api", "app", served), metrics}},
		"server":   {{annotated, metrics}, {twoContainers, ct.Service("api", "app", served)}, {twoContainers, ct.Service("app", "app", served), metrics}},
	} {
		for _, input := range inputs {
			_, p := ct.Convert(t, "", input...)
			ct.Equal(t, strings.Join(input, "\n"), p.Services["app"].Image, want)
			other := map[string]string{"reloader": "server", "server": "reloader"}[want]
			ct.Equal(t, "`up app` starts the other", ct.Waits(p.Services["app"])["app-sidecar-"+other], "started")
		}
	}
}

func TestAProjectKeepsItsNames(t *testing.T) {
	service := ct.Service("api", "app", "ports: [{port: 9090}]")
	f, _ := ct.Convert(t, "", twoContainers)
	ct.Equal(t, "with a lock", f.Convert(twoContainers, service).Services["app"].Image, "reloader")
	if err := os.Remove(filepath.Join(f.Dir, "dekube.lock")); err != nil {
		t.Fatal(err)
	}
	ct.Equal(t, "from before there was one", f.Convert(twoContainers, service).Services["app"].Image, "reloader")
}
