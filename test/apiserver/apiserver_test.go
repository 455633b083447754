//go:build e2e

package apiserver

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

const manifests = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: reader}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: client}
spec:
  selector: {matchLabels: {app: client}}
  template:
    metadata: {labels: {app: client}}
    spec:
      serviceAccountName: reader
      terminationGracePeriodSeconds: 0
      priorityClassName: not-in-the-input
      containers:
      - {name: main, image: "kubectl:test", command: [sleep, "%[1]d000"], env: [{name: TWICE, value: a}, {name: TWICE, value: b}]}
---
apiVersion: v1
kind: Pod
metadata: {name: stranger}
spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: "curl:test", command: [sleep, "1000"]}]}
---
{apiVersion: v1, kind: Service, metadata: {name: client}, spec: {selector: {app: client}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: twin}, spec: {selector: {app: client}, ports: [{port: 81}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: "%[1]d", only-%[1]d: x}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: only-%[1]d}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {version: "%[1]d"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: state}, data: {leader: nobody}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: faulty}, spec: {minAvailable: 1, maxUnavailable: 1}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: example.com/v1, kind: Thing, metadata: {name: one}, spec: {size: %[1]d}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: absent}
webhooks:
- name: absent.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  rules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
  clientConfig: {service: {name: absent, namespace: default}}
`

func TestAPIServerAcrossAnUpgrade(t *testing.T) {
	engine, in, out := lab.SharedEngine(t), t.TempDir(), t.TempDir()
	project := engine.Project(t, out)
	sourcetest.Write(t, out, map[string]string{"dekube.yaml": "name: api-upgrade\npublish: [\"26443:kubernetes\"]\n"})
	deploy := func(version int) {
		sourcetest.Write(t, in, map[string]string{"all.yaml": fmt.Sprintf(manifests, version)})
		lab.Dekube("convert", "--from-dir", in, "--output-dir", out).Must(t)
		project.Up(t)
	}
	want := func(service, script, want string) {
		t.Helper()
		if got := strings.TrimSpace(project.Exec(t, service, "sh", "-c", script)); got != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
	admin := func(args ...string) string {
		kubectl := []string{"kubectl", "--kubeconfig", filepath.Join(out, "secrets/_api-server/kubeconfig"), "--cache-dir", t.TempDir()}
		return engine.Inside(append(kubectl, args...)...).Must(t).Stdout
	}
	const addresses = `own=$(hostname -i); for got in "$(kubectl get pod "$HOSTNAME" -o jsonpath={.status.podIP})" \
		"$(kubectl get service client -o jsonpath={.spec.clusterIP})" \
		"$(kubectl get endpointslices -l kubernetes.io/service-name=twin -o jsonpath={..addresses[0]})"; do [ "$got" = "$own" ] || echo "[$got]"; done`

	deploy(1)
	want("client", addresses, "")
	want("client", `[ "$(kubectl get service kubernetes -o jsonpath={.spec.clusterIP})" = "$KUBERNETES_SERVICE_HOST" ] && echo same`, "same")
	want("client", "kubectl rollout status deployment/client --timeout 5s", `deployment "client" successfully rolled out`)
	project.Exec(t, "client", "sh", "-ec", `kubectl create configmap made --from-literal a=b
		kubectl patch configmap state -p '{"data":{"leader":"me"}}'; kubectl patch configmap settings -p '{"data":{"added":"y"}}'`)

	const ask = `cd /var/run/secrets/kubernetes.io/serviceaccount; curl -s -o /dev/null -w '%{http_code}' --cacert ca.crt `
	want("stranger", ask+"https://kubernetes.default.svc/version", "401")
	want("stranger", ask+`-H "Authorization: Bearer $(cat token)" https://kubernetes.default.svc/version`, "200")
	want("stranger", ask+`-H "Authorization: Bearer $(cat token)" https://kubernetes.default.svc/api/v1/secrets`, "403")
	want("stranger", "nc api-etcd 2379 </dev/null && echo open; curl -sk https://api-etcd:2379/version || echo refused", "open\nrefused")
	if log := project.Logs(t, "api-objects"); !strings.Contains(log, "refuses PodDisruptionBudget.policy/faulty default") || strings.Count(log, "refuses") != 1 {
		t.Errorf("the loader's log:\n%s", log)
	}

	project.Compose("down").Must(t)
	deploy(2)
	want("client", addresses, "")
	want("client", "kubectl get configmaps -o jsonpath={..name}", "fixed kube-root-ca.crt made only-2 settings state")
	want("client", "kubectl get configmaps fixed settings state -o jsonpath={..data}", `{"version":"2"} {"added":"y","only-2":"x","version":"2"} {"leader":"me"}`)
	want("client", `kubectl get pod "$HOSTNAME" -o jsonpath={..command[1]}`, "2000")
	if got := admin("get", "things,nodes,validatingwebhookconfigurations", "-o", "jsonpath={.items[*].metadata.name} {..size}"); got != "one dekube 2" {
		t.Errorf("the administrator sees %q", got)
	}
}
