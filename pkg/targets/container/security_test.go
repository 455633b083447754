package container_test

import (
	"testing"

	ct "dekube/internal/converttest"
)

var reaching = ct.Deployment("agent",
	`hostNetwork: true, hostPID: true, hostIPC: true,
	 volumes: [{name: logs, hostPath: {path: /var/log}}, {name: socket, hostPath: {path: /run/docker.sock}}]`,
	`ports: [{containerPort: 9100}],
	 volumeMounts: [{name: logs, mountPath: /logs}, {name: socket, mountPath: /docker.sock}],
	 securityContext: {privileged: true, seccompProfile: {type: Unconfined}, capabilities: {add: [cap_sys_admin, ALL, NET_ADMIN]}}`)

func TestHostAccessIsWithheld(t *testing.T) {
	f, p := ct.Convert(t, "", reaching)
	s := p.Services["agent"]
	ct.Equal(t, "namespaces", s.NetworkMode+s.Pid+s.Ipc, "")
	ct.Equal(t, "privileged", s.Privileged, false)
	ct.Equal(t, "options", s.SecurityOpt, nil)
	ct.Equal(t, "capabilities", s.CapAdd, []string{"NET_ADMIN"})
	ct.Equal(t, "mounts", ct.Mounts(s), map[string]string{"/logs": "./data/_host_var_log"})
	ct.Equal(t, "ports", ct.Ports(s), []string{"127.0.0.1:9100:9100/tcp"})
	f.WantReported("host-access-withheld", "hostNetwork", "hostPID", "hostIPC", "privileged", "SYS_ADMIN", "ALL", "Unconfined", "/var/log", "docker.sock")
}

func TestHostAccessWhenAllowed(t *testing.T) {
	f, p := ct.Convert(t, "allow_host_access: [ag*]", reaching, ct.Service("agent", "agent", "ports: [{port: 9100}]"))
	s := p.Services["agent"]
	ct.Equal(t, "namespaces", []string{s.NetworkMode, s.Pid, s.Ipc}, []string{"host", "host", "host"})
	ct.Equal(t, "privileged", s.Privileged, true)
	ct.Equal(t, "capabilities", s.CapAdd, []string{"SYS_ADMIN", "ALL", "NET_ADMIN"})
	ct.Equal(t, "mounts", ct.Mounts(s), map[string]string{"/logs": "/var/log", "/docker.sock": "/run/docker.sock"})
	ct.Equal(t, "withheld", f.Reported("host-access-withheld"), nil)
}

func TestSysctlsGoToTheOwnerOfTheNetwork(t *testing.T) {
	f, p := ct.Convert(t, "", ct.Deployment("db", `initContainers: [{name: i, image: app, restartPolicy: Always}],
		securityContext: {sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: vm.max_map_count, value: "1"}]}`, ""))
	ct.Equal(t, "sysctls", p.Services["db-pod"].Sysctls, map[string]string{"net.core.somaxconn": "1024"})
	f.WantReported("sysctl-dropped", "vm.max_map_count")
}
