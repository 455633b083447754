package compose_test

import (
	"slices"
	"testing"

	ct "dekube/internal/converttest"
)

func TestOnlyOurOwnFoldersAreRelabelled(t *testing.T) {
	volumes := `volumes: [{name: a, persistentVolumeClaim: {claimName: ours}}, {name: b, persistentVolumeClaim: {claimName: theirs}},
	  {name: c, configMap: {name: settings}}, {name: d, hostPath: {path: /etc}}]`
	mounts := `volumeMounts: [{name: a, mountPath: /ours}, {name: b, mountPath: /theirs}, {name: b, mountPath: /part, subPath: x},
	  {name: c, mountPath: /settings}, {name: d, mountPath: /host}]`
	_, p := ct.Convert(t, "volumes: {theirs: {host_path: ./photos}}\nallow_host_access: [web]", ct.Deployment("web", volumes, mounts),
		ct.Object("v1", "PersistentVolumeClaim", "ours", "spec: {}"), ct.Object("v1", "PersistentVolumeClaim", "theirs", "spec: {}"),
		ct.Object("v1", "ConfigMap", "settings", "data: {a: b}"))
	labels := map[string]string{}
	for _, v := range p.Services["web"].Volumes {
		labels[v.Target] = v.Bind.SELinux
	}
	ct.Equal(t, "labels", labels, map[string]string{"/ours": "z", "/settings": "z", "/theirs": "", "/part": "", "/host": ""})
}

func TestAPodsOwnProxyStays(t *testing.T) {
	_, p := ct.Convert(t, "overrides: {web: {env_file: mine.env}}", ct.Deployment("web", "", "env: [{name: HTTPS_PROXY, value: 'http://proxy'}]"))
	web := p.Services["web"]
	ct.Equal(t, "files", []string{web.EnvFiles[0].Path, web.EnvFiles[1].Path}, []string{"./.dekube/no-proxy.env", "mine.env"})
	ct.Equal(t, "variables", ct.Environment(web), map[string]string{"HTTPS_PROXY": "http://proxy", "https_proxy": "http://proxy"})
}

func TestANamesakeOfItsServiceNeedsOneHelper(t *testing.T) {
	for _, settings := range []string{"", "allow_egress: false\npublish: [web]"} {
		_, p := ct.Convert(t, settings, ct.Deployment("web", "", ""), ct.Service("web", "web", "ports: [{port: 80, targetPort: 8080}]"))
		ct.Equal(t, "services", slices.DeleteFunc(p.ServiceNames(), func(name string) bool { return name == "edge" }), []string{"web", "web-service"})
		ct.Equal(t, "who answers", ct.Answering(p, "web"), []string{"web-service"})
	}
}
