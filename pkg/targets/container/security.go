package container

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var (
	// HostAccessWithheld is the diagnostic for anything that would reach the user's own machine.
	HostAccessWithheld = report.Code{
		ID: "host-access-withheld", Severity: report.Warning,
		Title:  "A workload asks for access to its node, which here is your machine, and does not get it",
		Remedy: "If you trust the workload, list it under allow_host_access in dekube.yaml. An init container that only tunes the node can go under exclude instead.",
	}
	groupWithoutUser = report.Code{
		ID: "group-without-user", Severity: report.Warning,
		Title:  "Docker cannot set a main group without a user, so runAsGroup is only a supplementary group",
		Remedy: "Set runAsUser too.",
	}
	profileDropped = report.Code{
		ID: "security-profile", Severity: report.Warning,
		Title:  "A container names a security profile of its node, and gets Docker's default one",
		Remedy: "Set security_opt under overrides in dekube.yaml.",
	}
)

// containedCapabilities act only within the container's own namespaces and limits. They are
// Docker's defaults and a few more.
var containedCapabilities = []string{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE",
	"NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	"IPC_LOCK", "IPC_OWNER", "LEASE", "NET_ADMIN", "NET_BROADCAST", "SYS_NICE", "SYS_PTRACE", "SYS_RESOURCE",
}

// mayReachHost tells whether the pod gets what a field asks for, and reports it if not.
func (p Pod) mayReachHost(field, what string) bool {
	if !p.Workload.HostAccess {
		p.Warn(HostAccessWithheld, field, "%s", what)
	}
	return p.Workload.HostAccess
}

// User gives a container's user key, which is empty where the image decides.
func User(pod *kube.Pod, c *kube.Container) string {
	user, group := pod.RunAs(c)
	switch {
	case user == nil:
		return ""
	case group == nil:
		return strconv.FormatInt(*user, 10)
	}
	return strconv.FormatInt(*user, 10) + ":" + strconv.FormatInt(*group, 10)
}

// secure applies the security contexts. The container's wins over the pod's.
func (p Pod) secure(c *kube.Container, service *model.Service) {
	own, shared := ptr.Deref(c.SecurityContext, corev1.SecurityContext{}), p.Security()
	service.User = User(p.Pod, c)
	groups := slices.Clone(shared.SupplementalGroups)
	if shared.FSGroup != nil {
		groups = append(groups, *shared.FSGroup)
	}
	if user, group := p.RunAs(c); user == nil && group != nil {
		groups = append(groups, *group)
		p.Warn(groupWithoutUser, c.Field("securityContext.runAsGroup"), "")
	}
	slices.Sort(groups)
	for _, group := range slices.Compact(groups) {
		service.GroupAdd = append(service.GroupAdd, strconv.FormatInt(group, 10))
	}
	service.ReadOnly = model.Flag(ptr.Deref(own.ReadOnlyRootFilesystem, false))
	service.Privileged = model.Flag(ptr.Deref(own.Privileged, false) && p.mayReachHost(c.Field("securityContext.privileged"), ""))
	if !ptr.Deref(own.AllowPrivilegeEscalation, true) {
		service.SecurityOpt = append(service.SecurityOpt, "no-new-privileges:true")
	}
	if own.Capabilities != nil {
		for _, name := range capabilityNames(own.Capabilities.Add) {
			if slices.Contains(containedCapabilities, name) || p.mayReachHost(c.Field("securityContext.capabilities"), name) {
				service.CapAdd = append(service.CapAdd, name)
			}
		}
		service.CapDrop = capabilityNames(own.Capabilities.Drop)
	}
	if profile := cmp.Or(own.SeccompProfile, shared.SeccompProfile); profile != nil {
		p.confine(c, service, "seccomp", "seccompProfile", string(profile.Type))
	}
	if profile := cmp.Or(own.AppArmorProfile, shared.AppArmorProfile); profile != nil {
		p.confine(c, service, "apparmor", "appArmorProfile", string(profile.Type))
	}
	if p.Spec.HostPID && p.mayReachHost("hostPID", "") {
		service.Pid = "host"
	}
	if p.Spec.HostIPC && p.mayReachHost("hostIPC", "") {
		service.Ipc = "host"
	}
}

func (p Pod) confine(c *kube.Container, service *model.Service, option, field, profile string) {
	switch field = c.Field("securityContext." + field); profile {
	case string(corev1.SeccompProfileTypeUnconfined):
		if p.mayReachHost(field, "Unconfined") {
			service.SecurityOpt = append(service.SecurityOpt, option+"=unconfined")
		}
	case string(corev1.SeccompProfileTypeLocalhost):
		p.Warn(profileDropped, field, "")
	}
}

func capabilityNames(capabilities []corev1.Capability) []string {
	var names []string
	for _, capability := range capabilities {
		if name := strings.TrimPrefix(strings.ToUpper(string(capability)), "CAP_"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
