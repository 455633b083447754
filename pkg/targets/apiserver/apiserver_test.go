package apiserver_test

import (
	"fmt"
	"testing"

	ct "dekube/internal/converttest"
)

func role(kind, name, rule string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, rules: [%s]}", kind, name, rule)
}

func binding(kind, name, subject string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: %s, name: %q}, subjects: [%s]}", kind, name, subject)
}

const (
	account  = "{kind: ServiceAccount, name: app}"
	readPods = `{apiGroups: [""], resources: [pods], verbs: [list]}`
)

func TestItAppearsWhereRightsMatter(t *testing.T) {
	app := ct.Deployment("app", "serviceAccountName: app", "")
	reader := []string{role("Role", "r", readPods), binding("Role", "r", account)}
	for name, c := range map[string]struct {
		config         string
		objects        []string
		server, warned bool
	}{
		"no rights":       {"", []string{app}, false, false},
		"asked for":       {"api_server: true", []string{app}, true, false},
		"a role":          {"", append(reader, app), true, false},
		"switched off":    {"api_server: false", append(reader, app), false, true},
		"no cluster DNS":  {"cluster_dns: false", append(reader, app), false, true},
		"outside network": {"network: theirs", append(reader, app), false, true},
		"no token":        {"", append(reader, ct.Deployment("app", "serviceAccountName: app, automountServiceAccountToken: false", "")), false, false},
		"another account": {"", append(reader, ct.Deployment("app", "", "")), false, false},
		"excluded":        {"exclude: [app]", append(reader, app, ct.Deployment("other", "", "")), false, false},
		"a built-in role": {"", []string{app, binding("ClusterRole", "view", account)}, true, false},
		"a group":         {"", []string{app, binding("ClusterRole", "view", `{kind: Group, name: "system:serviceaccounts:demo"}`)}, true, false},
		"an absent role":  {"", []string{app, binding("Role", "r", account)}, false, true},
		"an empty role":   {"", []string{app, role("Role", "r", ""), binding("Role", "r", account)}, false, false},
		"a policy alone": {"", []string{
			app, role("ClusterRole", "r", "{apiGroups: [policy], resources: [podsecuritypolicies], verbs: [use]}"), binding("ClusterRole", "r", account),
		}, false, false},
	} {
		f, p := ct.Convert(t, c.config, c.objects...)
		ct.Equal(t, name+": a server", p.Services["api-server"].Image != "", c.server)
		ct.Equal(t, name+": a warning", len(f.Reported("needs-api-server")) > 0, c.warned)
	}
}

func TestOnlyClientsWaitAndTokensArePrivateAndLast(t *testing.T) {
	objects := []string{role("Role", "r", readPods), binding("Role", "r", account), ct.Deployment("app", "serviceAccountName: app", ""), ct.Deployment("other", "", "")}
	f, p := ct.Convert(t, "", objects...)
	address := p.Services["api-server"].Networks["default"].Ipv4Address
	for name, waits := range map[string]bool{"app": true, "other": false} {
		ct.Equal(t, name+" waits", ct.Waits(p.Services[name])["api-objects"] != "", waits)
		ct.Equal(t, name+"'s host", ct.Environment(p.Services[name])["KUBERNETES_SERVICE_HOST"], address)
	}
	ct.Equal(t, "published ports", len(p.Services["api-server"].Ports), 0)
	const file = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	token, loaded := f.Mounted(p.Services["app"], file), f.Read("secrets/_api-server/objects/objects")
	f.WantHidden(token, "PRIVATE KEY", "client-key-data")
	ct.Equal(t, "another account has the same token", f.Mounted(p.Services["other"], file) == token, false)

	ct.Equal(t, "the token of the next run", f.Mounted(f.Convert(objects...).Services["app"], file), token)
	ct.Equal(t, "the objects of the next run", f.Read("secrets/_api-server/objects/objects"), loaded)
	clone, p := ct.Convert(t, "", objects...)
	ct.Equal(t, "a clone has the same token", clone.Mounted(p.Services["app"], file) == token, false)
	ct.Equal(t, "a clone's Compose file", clone.Read("compose.yml"), f.Read("compose.yml"))
}

func TestWhatNoControllerDoesIsReported(t *testing.T) {
	f, _ := ct.Convert(t, "", role("Role", "r", `{apiGroups: [""], resources: [pods, secrets], verbs: [create]}`), binding("Role", "r", account),
		ct.Workload("Job", "setup", "", "serviceAccountName: app", ""),
		ct.Deployment("web", "", "envFrom: [{secretRef: {name: made}}]"))
	f.WantReported("no-controllers", "Job demo/setup")
	f.WantReported("workload-incomplete", "Job demo/setup may create it")
}
