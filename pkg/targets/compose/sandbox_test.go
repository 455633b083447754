package compose_test

import (
	"testing"

	ct "dekube/internal/converttest"
)

func TestContainersJoinTheSandboxOnlyIfTheyCouldTell(t *testing.T) {
	initContainer := func(fields string) string { return "initContainers: [{name: i, image: app, " + fields + "}]" }
	for _, c := range []struct {
		name, pod, service string
		joins              bool
	}{
		{name: "an init container", pod: initContainer("args: [cp a b]")},
		{name: "that reads its address", pod: initContainer("args: ['echo $(hostname -i)']"), joins: true},
		{name: "that asks for the pod's IP", pod: initContainer("env: [{name: A, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]"), joins: true},
		{name: "that sets up the network", pod: initContainer("securityContext: {capabilities: {add: [NET_ADMIN]}}"), joins: true},
		{name: "that peers can look up", pod: initContainer(""), service: "publishNotReadyAddresses: true", joins: true},
		{name: "a sidecar", pod: initContainer("restartPolicy: Always"), joins: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, p := ct.Convert(t, "", ct.Deployment("web", c.pod, ""), ct.Service("peers", "web", "clusterIP: None, "+c.service))
			owner := "web"
			if c.joins {
				owner = "web-pod"
			}
			ct.Equal(t, "the owner of the network", ct.Answering(p, "peers"), []string{owner})
			ct.Equal(t, "waits for the sandbox", ct.Waits(p.Services["web-init-i"])["web-pod"], "started")
			ct.Equal(t, "hostnames", p.Services["web-init-i"].Hostname, p.Services["web"].Hostname)
		})
	}
}
