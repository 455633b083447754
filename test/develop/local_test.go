//go:build e2e

package develop_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

const threeTiers = `
apiVersion: v1
kind: Pod
metadata: {name: api, labels: {app: api}}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsUser: 1001}
  containers:
  - name: main
    image: example.com/shop/api
    args: [serve]
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    readinessProbe: {httpGet: {path: /never, port: 9000}}
    env: [{name: DB_URL, value: "http://db:5432/rows"}, {name: KEY_FILE, value: /keys/key}, {name: PASSWORD, valueFrom: {secretKeyRef: {name: keys, key: key}}}]
    volumeMounts: [{name: keys, mountPath: /keys}]
  volumes: [{name: keys, secret: {secretName: keys}}]
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {key: "it's $ecret"}}
---
{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8080}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}, ports: [{port: 5432}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: db, labels: {app: db}}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "busybox:stable", command: [sh, -c, "echo teapot >/tmp/rows; exec httpd -f -p 5432 -h /tmp"]}]
`

func TestLocal(t *testing.T) {
	engine := lab.PrivateEngine(t)
	engine.EnsureImages(t, "busybox:stable", "busybox:1.37-musl", "haproxy:3.2-alpine", "coredns/coredns:1.12.1")
	for _, settings := range []string{"", "allow_egress: false\npublish: ['15432:db']"} {
		dir := sourcetest.Folder(t, map[string]string{
			"in.yaml": threeTiers, "www/.keep": "", "dekube.yaml": "name: lab-" + strings.ToLower(rand.Text()[:8]) + "\nlocal: {api: 3000}\n" + settings,
		})
		in := func(c lab.Command) lab.Command { return c.In(dir).With(engine.Env()...) }
		in(lab.Dekube("convert", "-f", "in.yaml")).Must(t)
		in(lab.Dekube("up")).Must(t)

		// The program reads its database and its file, and listens on the loopback address alone.
		program := "set -ae; " + in(lab.Dekube("env", "api")).Must(t).Stdout +
			`echo "$(curl -sS --retry 9 --retry-all-errors "$DB_URL"), $(cat "$KEY_FILE"), $PASSWORD" >www/index.html; exec busybox httpd -f -p 127.0.0.1:3000 -h www`
		process := engine.Inside("sh", "-c", program).In(dir).Start(t)
		var page lab.Result
		process.Await(t, func() error {
			if page = in(lab.Program("docker-compose", "exec", "-T", "db", "wget", "-qO-", "http://api/")).Run(t); page.ExitCode != 0 {
				return fmt.Errorf("%s", page.Output())
			}
			return nil
		})
		ct.Equal(t, "the page", page.Stdout, "teapot, it's $ecret, it's $ecret\n")
		process.Stop()
		in(lab.Dekube("down")).Must(t)
	}
}
