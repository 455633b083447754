package compose

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets/container"
)

// This file undoes what some engines and clients do, and a kubelet does not.

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY"}

// withoutClientProxies empties the variables that Compose sets from the Docker client's `proxies`.
// NO_PROXY would not do: it would have to list every Service, and not every program reads it.
func (p *project) withoutClientProxies() {
	text := "# Written by dekube. It keeps the Docker client's proxies from pods, as on Kubernetes.\n"
	for _, name := range proxyVariables {
		text += name + "=\n" + strings.ToLower(name) + "=\n"
	}
	for _, service := range p.Project.Services {
		if !slices.Contains([]model.Role{model.RoleMain, model.RoleInit, model.RoleSidecar, model.RoleProxy}, service.Origin.Role) {
			continue
		}
		files := model.Literal([]string{p.Project.AddFile(model.SupportFolder+"/no-proxy.env", []byte(text))})
		if own, set := service.Other["env_file"]; set {
			files.Content = append(files.Content, own.Content...)
		} else {
			files.Style = yaml.FlowStyle
		}
		_ = service.Set("env_file", files) // The key has no field, so it takes any value.
		// To Python, an empty http_proxy also cancels the pod's own HTTP_PROXY.
		for _, name := range proxyVariables {
			lower := strings.ToLower(name)
			if _, set := service.Environment[lower]; !set && service.Environment[name] != "" {
				if service.Environment[lower] = service.Environment[name]; service.Private["environment."+name] {
					service.Hide("environment." + lower)
				}
			}
		}
	}
}

// shareHostnames sets $HOSTNAME in the containers of a sandbox, which only Docker does by itself.
func (p *project) shareHostnames() {
	for _, pod := range p.Plan.Pods {
		for _, c := range pod.Containers {
			if service := p.Project.Services[c.Service]; p.hasSandboxHostname(pod, service) && service.Environment != nil {
				if _, set := service.Environment["HOSTNAME"]; !set {
					service.Environment["HOSTNAME"] = p.Project.Services[pod.Sandbox].Hostname
				}
			}
		}
	}
}

func (p *project) hasSandboxHostname(pod *kube.Pod, service *model.Service) bool {
	sandbox := p.Project.Services[pod.Sandbox]
	return sandbox != nil && service != nil && p.Project.NetworkOwner(service) == sandbox && sandbox.Hostname != ""
}

// followNetwork has Compose replace the containers when it makes their network again. Those that it
// keeps would lose their aliases, and it overlooks those that are there by network_mode.
func (p *project) followNetwork() {
	network := p.Project.Networks[model.DefaultNetwork]
	if network == nil || network.External {
		return
	}
	settings := kube.Hash(8, fmt.Sprint(network.Internal, network.IPAM))
	for _, service := range p.Project.Services {
		if service.NetworkMode != "none" && service.NetworkMode != "host" {
			service.Label("dekube.network", settings)
		}
	}
}

// labelMounts has SELinux let containers use the files and folders that dekube has made. A folder
// that the user has named keeps its label, which other programs may need.
func (p *project) labelMounts() {
	ours, theirs := map[string]bool{}, map[string]bool{}
	for _, folder := range slices.Concat(p.Project.DataFolders, p.Project.ScratchFolders) {
		ours[folder] = true
	}
	for name := range p.Project.Files {
		for source := range parents("./" + name) {
			ours[source] = source != "." && source != "./"+model.SupportFolder
		}
	}
	for _, v := range p.Config.Volumes {
		if v.HostPath != "" && strings.ContainsAny(v.HostPath, `/\.~$`) {
			theirs[p.Config.Folder(v.HostPath)] = true
		}
	}
	for _, service := range p.Project.Services {
		for i, m := range service.Volumes {
			label := false
			for source := range parents(m.Source) {
				if label = label || ours[source]; theirs[source] {
					label = false
					break
				}
			}
			if label && m.Option == "" && m.Type == "" {
				service.Volumes[i].Option = model.SharedLabel
			}
		}
	}
}

// parents yields a path, and then each folder above it.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path != "" && yield(path) {
			path = path[:max(strings.LastIndexByte(path, '/'), 0)]
		}
	}
}

func mustNotBeRoot(pod *kube.Pod, c *kube.Container) bool {
	own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	return ptr.Deref(own.RunAsNonRoot, ptr.Deref(pod.Security().RunAsNonRoot, false))
}

// allowLowPorts lets a container without root's rights bind the low ports that its pod is known to
// serve. Docker and containerd allow that anyway, and Podman does not.
func (p *pod) allowLowPorts(owner *model.Service) {
	unprivileged := func(c *kube.Container) bool {
		user, _ := p.RunAs(c)
		return ptr.Deref(user, 0) != 0 || mustNotBeRoot(p.Pod.Pod, c) || len(p.services[c].CapDrop) > 0
	}
	if p.OnHostNetwork() || !slices.ContainsFunc(p.Containers, unprivileged) {
		return
	}
	for _, c := range p.Containers {
		for _, port := range c.Ports {
			container.AllowPort(owner, port.ContainerPort)
		}
	}
	for _, s := range p.Services {
		for _, port := range s.Spec.Ports {
			container.AllowPort(owner, s.TargetPort(port, p.Pod.Pod))
		}
	}
}
