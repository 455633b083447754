//go:build e2e

// Package develop_test builds an application's image, and runs it on Docker.
package develop_test

import (
	"crypto/rand"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

const manifests = `
apiVersion: v1
kind: Pod
metadata: {name: api}
spec:
  terminationGracePeriodSeconds: 0
  initContainers: [{name: copy, image: "example.com/shop/api:1", command: [cp, /version, /shared/init], volumeMounts: [{name: shared, mountPath: /shared}]}]
  containers: [{name: main, image: "example.com/shop/api:2", imagePullPolicy: Always, command: [sleep, "999"], volumeMounts: [{name: shared, mountPath: /shared}]}]
  volumes: [{name: shared, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: worker}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: example.com/shop/api, command: [sleep, "999"]}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.com/shop/api, command: [cat, /version]}]}}}
`

func TestBuild(t *testing.T) {
	engine := lab.SharedEngine(t)
	engine.EnsureImages(t, "busybox:stable", "busybox:1.37-musl")
	dir := sourcetest.Folder(t, map[string]string{
		"in.yaml": manifests, "api/Dockerfile": "FROM busybox:stable\nCOPY version /\n", "api/version": "one\n", "api/src/main": "",
		"dekube.yaml": "name: lab-" + strings.ToLower(rand.Text()[:8]) + "\nbuild: {example.com/shop/api: {context: ./api, sync: [{path: ./api/src, target: /app}]}}",
	})
	// The lab has no buildx.
	in := func(c lab.Command) lab.Command { return c.In(dir).With(append(engine.Env(), "DOCKER_BUILDKIT=0")...) }
	compose := func(args ...string) lab.Command {
		return in(lab.Program(append([]string{"docker-compose"}, args...)...))
	}
	versions := func() string {
		return compose("exec", "-T", "api", "cat", "/version", "/shared/init").Must(t).Stdout + compose("exec", "-T", "worker", "cat", "/version").Must(t).Stdout
	}
	t.Cleanup(func() { compose("down", "--volumes", "--timeout=0").Run(t) })

	in(lab.Dekube("convert", "-f", "in.yaml")).Must(t)
	output := compose("up", "--wait").Must(t).Output()
	ct.Equal(t, "builds", strings.Count(output, "COPY version"), 1)
	ct.Equal(t, "with plain Compose", versions(), "one\none\none\n")
	ct.Equal(t, "the log's limit", strings.TrimSpace(engine.Docker("inspect", "--format={{.HostConfig.LogConfig.Config}}",
		strings.TrimSpace(compose("ps", "-q", "api").Must(t).Stdout)).Must(t).Stdout), "map[max-file:5 max-size:10m]")

	for _, version := range []string{"two\n", "three\n"} {
		sourcetest.Write(t, dir, map[string]string{"api/version": version})
		in(lab.Dekube("up")).Must(t)
		ct.Equal(t, "after an edit", versions(), strings.Repeat(version, 3))
	}
	ct.Equal(t, "images with the input's name", engine.Docker("images", "-q", "example.com/shop/api").Must(t).Stdout, "")
}
