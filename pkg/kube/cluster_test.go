package kube_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/source/listed"
	"dekube/pkg/source/sourcetest"
)

func withImage(name, image string) string {
	return strings.Replace(ct.Deployment(name, "", ""), "image: app", "image: '"+image+"'", 1)
}

func TestFirstRunExcludesClusterOnlySoftware(t *testing.T) {
	f, p := ct.Convert(t, "",
		withImage("edge", "example.com:5000/ingress-nginx/controller:v1@sha256:00"), withImage("certs", "jetstack/cert-manager-controller"),
		withImage("ingress-docs", "nginx"), withImage("cert-manager-fan", "my-reflector"),
		ct.Deployment("hook", "", ""), ct.Service("hook", "hook", "ports: [{port: 443}]"),
		ct.Object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "v", "webhooks: [{clientConfig: {service: {namespace: demo, name: hook}}}]"))
	ct.Equal(t, "services", p.ServiceNames(), []string{"cert-manager-fan", "ingress-docs"})
	_, listed, _ := strings.Cut(f.Read("dekube.yaml"), "exclude:")
	ct.Equal(t, "exclude", strings.Fields(listed), []string{"-", "certs", "-", "edge", "-", "hook"})

	f.Write("dekube.yaml", "exclude: []")
	ct.Equal(t, "a later run", f.Convert(withImage("certs", "jetstack/cert-manager-controller")).ServiceNames(), []string{"certs"})
}

func TestTheHooksOfClusterOnlySoftwareGoWithIt(t *testing.T) {
	const hook = `{apiVersion: batch/v1, kind: Job, metadata: {name: {{ .Release.Name }}-hook, annotations: {helm.sh/hook: pre-install} },
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: app, command: [x]}]} } } }`
	var charts []config.Source
	for name, more := range map[string]string{"alone": "", "mixed": ct.Deployment("web", "", "")} {
		charts = append(charts, config.Source{Release: name, Namespace: "demo", Chart: sourcetest.Folder(t, map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/hook.yaml": hook, "templates/more.yaml": more,
			"templates/operator.yaml": withImage(name, "prometheus-operator"),
		})})
	}
	f := ct.New(t, "")
	f.Conversion.Source, f.Conversion.Pipeline = listed.Source{Given: charts}, f.Pipeline()
	_, err := f.Conversion.Do(t.Context())
	ct.Equal(t, "the error", err, nil)
	_, excluded, _ := strings.Cut(f.Read("dekube.yaml"), "exclude:")
	ct.Equal(t, "exclude", slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(excluded, "- ", ""))), []string{"alone", "alone-hook", "mixed"})
}

func TestExclude(t *testing.T) {
	pod := strings.Replace(ct.Workload("StatefulSet", "db", "replicas: 2", "initContainers: [{name: tune, image: app, envFrom: [{secretRef: {name: absent}}]}]", ""),
		"{name: main,", "{name: first, image: app}, {name: metrics,", 1)
	f, p := ct.Convert(t, "exclude: ['*-sidecar-metrics', db-init-tune, 'w[!x]b']", pod, ct.Deployment("web", "", ""))
	ct.Equal(t, "services", p.ServiceNames(), []string{"db", "db-1"})

	err := f.Try(ct.Deployment("web", "", ""))
	ct.Equal(t, "nothing to run", errors.Is(err, convert.ErrNothingToRun), true)
	ct.Fails(t, err, "all workloads are excluded")
	ct.Fails(t, f.Try(ct.Object("v1", "ConfigMap", "c", "")), "has no workload")
}

func TestClashingNames(t *testing.T) {
	input := []string{ct.Workload("Job", "db", "suspend: true", "", ""), ct.Workload("StatefulSet", "db", "replicas: 2", "", ""), ct.Deployment("db-1", "", ""), ct.Deployment("far/db", "", "")}
	_, p := ct.Convert(t, "", input...)
	ct.Equal(t, "services", p.ServiceNames(), []string{"db", "db-1", "db-1-replica", "db-far", "db-job"})
	ct.Equal(t, "the ordinal keeps its hostname", p.Services["db-1-replica"].Hostname, "db-1")
}

func TestDumpOfAClusterRunsEachWorkloadOnce(t *testing.T) {
	owned := strings.Replace(ct.Workload("ReplicaSet", "web-abc", "", "", ""), "namespace: demo", "namespace: demo, ownerReferences: [{kind: Deployment, name: web, controller: true}]", 1)
	_, p := ct.Convert(t, "", ct.Deployment("web", "", ""), owned)
	ct.Equal(t, "services", p.ServiceNames(), []string{"web"})
}

func TestServiceLinksThatAContainerMentions(t *testing.T) {
	const script = `args: ["echo $MY_DB_SERVICE_HOST ${MY_DB_SERVICE_PORT_SQL} $MY_DB_PORT $OTHER_SERVICE_HOST"]`
	_, p := ct.Convert(t, "", ct.Deployment("web", "", script), ct.Deployment("quiet", "enableServiceLinks: false", script),
		ct.Service("my-db", "x", "ports: [{name: sql, port: 5432}]"), ct.Service("far/other", "x", "ports: [{port: 1}]"))
	ct.Equal(t, "links", ct.Environment(p.Services["web"]), map[string]string{"MY_DB_SERVICE_HOST": "my-db", "MY_DB_SERVICE_PORT_SQL": "5432", "MY_DB_PORT": "tcp://my-db:5432"})
	ct.Equal(t, "switched off", len(p.Services["quiet"].Environment), 0)
}

func TestAPIClientsAreNamed(t *testing.T) {
	f, _ := ct.Convert(t, "",
		ct.Deployment("operator", "serviceAccountName: robot", ""),
		ct.Deployment("tokenless", "serviceAccountName: robot, automountServiceAccountToken: false", ""),
		ct.Deployment("curl", "", "args: ['https://kubernetes.default.svc/api']"),
		ct.Object("rbac.authorization.k8s.io/v1", "RoleBinding", "rights", "subjects: [{kind: ServiceAccount, name: robot}]"))
	ct.Equal(t, "reported", len(f.Reported("needs-api-server")), 2)
	f.WantReported("needs-api-server", "demo/operator", "demo/curl")
}

func TestLimitsRefuseQuickly(t *testing.T) {
	ct.Fails(t, ct.New(t, "").Try(ct.Workload("StatefulSet", "db", "replicas: 2000000000", "", "")), "StatefulSet demo/db", "the limit is 1000")
	doubling := "{name: A, value: xx}" + strings.Repeat(", {name: A, value: $(A)$(A)}", 64)
	ct.Fails(t, ct.New(t, "").Try(ct.Deployment("web", "", "env: ["+doubling+"]")), "Deployment demo/web", "4 MiB")
}
