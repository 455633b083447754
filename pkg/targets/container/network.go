package container

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var (
	sysctlDropped = report.Code{
		ID: "sysctl-dropped", Severity: report.Warning,
		Title:  "A sysctl belongs to the whole machine, so a container cannot set it",
		Remedy: "Set it on the host with sysctl -w.",
	}
	onHostNetwork = report.Code{
		ID: "host-network", Severity: report.Warning,
		Title:  "A pod is on the host's network, where the names of Services neither work nor lead to it",
		Remedy: "Take the workload off allow_host_access to have its ports published instead.",
	}
)

// KeepShortNames has Docker answer at once that it does not know a name of one label, where it would
// ask the host's resolver. It does so for any container that sets ndots.
func KeepShortNames(service *model.Service) { service.DNSOpt = []string{"ndots:1"} }

// AllowPort lets any user of a service bind a port, as Docker does by itself and Podman does not.
func AllowPort(service *model.Service, port int32) {
	const name, firstFree = "net.ipv4.ip_unprivileged_port_start", 1024
	if _, set := service.Sysctls[name]; !set && port > 0 && port < firstFree {
		setSysctl(service, name, "0")
	}
}

func setSysctl(service *model.Service, name, value string) {
	if service.Sysctls == nil {
		service.Sysctls = map[string]string{}
	}
	service.Sysctls[name] = value
}

// Identify gives a service that has a network of its own the pod's names and settings.
func (p Pod) Identify(owner *model.Service) {
	owner.ExtraHosts = model.Hosts{}
	for _, alias := range p.Spec.HostAliases {
		for _, name := range alias.Hostnames {
			owner.ExtraHosts[name] = append(owner.ExtraHosts[name], alias.IP)
		}
	}
	p.setSysctls(owner)
	if p.Spec.HostNetwork && p.mayReachHost("hostNetwork", "its ports are published instead") {
		owner.NetworkMode = "host"
		p.Warn(onHostNetwork, "hostNetwork", "")
		return
	}
	owner.Hostname, owner.Domainname = p.Hostname, p.Domain()
	const longestHostname = 64
	switch full := p.Hostname + "." + p.Domain(); {
	case p.Spec.HostnameOverride != nil:
		owner.Hostname, owner.Domainname = kube.Hostname(*p.Spec.HostnameOverride), ""
	case ptr.Deref(p.Spec.SetHostnameAsFQDN, false) && p.Subdomain != "" && len(full) <= longestHostname:
		owner.Hostname, owner.Domainname = full, ""
	}
	// With cluster DNS, the pod gets the kubelet's whole file, unless it starts from the node's.
	if dns := p.Spec.DNSConfig; dns != nil && (p.Plan.DNS == "" || p.Spec.DNSPolicy == corev1.DNSDefault) {
		if p.Spec.DNSPolicy == corev1.DNSNone {
			owner.DNS = dns.Nameservers // Docker asks them for what is not a name of the project.
		}
		owner.DNSSearch = dns.Searches
		for _, option := range dns.Options {
			// Aliases give every form of a name, and Docker's resolver stalls on a higher ndots.
			if option.Name != "ndots" {
				owner.DNSOpt = append(owner.DNSOpt, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
			}
		}
	}
}

func (p Pod) setSysctls(owner *model.Service) {
	for _, sysctl := range p.Security().Sysctls {
		name := strings.ReplaceAll(sysctl.Name, "/", ".")
		ofNetwork := strings.HasPrefix(name, "net.") && !p.OnHostNetwork()
		ofIPC := slices.ContainsFunc([]string{"kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if !ofNetwork && !ofIPC {
			p.Warn(sysctlDropped, "securityContext.sysctls", "%s", name)
			continue
		}
		setSysctl(owner, name, sysctl.Value)
	}
}
